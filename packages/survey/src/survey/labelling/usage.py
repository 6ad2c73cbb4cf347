"""Telling what a paper uses from what it only mentions.

Each passage gets a weight from its wording and its section. A name is used where its weights add up
to the threshold, and is a close call where they come near it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from survey.labelling.hits import Hit
from survey.labelling.taxonomy import Name
from survey.papers import Evidence, Kind, Role
from survey.reading.document import Document

_FULL_TEXT_THRESHOLD = 3.0
_ABSTRACT_THRESHOLD = 1.0
_FULL_LENGTH = 20_000  # characters, or about four pages
_PLAIN_STATEMENT = 2.3  # the weight of a statement of use that is less direct than "we use X"
_CLOSE = (0.6, 1.4)  # of the threshold
_TELLING = 1.0  # a passage of this weight is shown as one of use

# How much a statement of use counts in each kind of section, and how much a bare naming does.
_SECTION_WEIGHTS = {
    "abstract": (1.5, 0.7),
    "keywords": (0.0, 0.5),
    "introduction": (1.0, 0.1),
    "background": (0.8, 0.1),
    "related work": (0.4, 0.0),
    "body": (1.0, 0.4),
    "discussion": (0.7, 0.15),
    "conclusion": (1.0, 0.3),
    "appendix": (0.5, 0.1),
}
_USING = (
    r"us(?:e|es|ed|ing)|utili[sz]\w+|employ\w*|adopt\w*|leverag\w+|appl(?:y|ied|ies|ying)"
    r"|fine-? ?tun\w+|(?:pre-?|re-?)?train(?:s|ed|ing)?|select\w*|cho(?:oses?|se|sen)"
    r"|initiali[sz]\w+|buil[dt]\w*|implement\w*|evaluat\w+|compar\w+|experiment\w*"
    r"|prompt(?:ed|ing)?|based on|adapt\w*|takes? advantage of|integrat\w+|incorporat\w+"
    r"|f(?:eeds?|ed)|r[au]ns?|quer(?:y|ied)|rel(?:y|ies|ied)|instantiat\w+|includ(?:e|ed)"
    r"|consider(?:ed)?|test(?:ed)?|assess\w*|investigat\w+|stud(?:y|ied)|explor\w+|propos\w+"
    r"|present|introduce|design(?:ed)?|develop(?:ed)?|combin\w+|exploit\w*|ask(?:ed)?|collect\w*"
    r"|extend\w*|conduct\w*|opted|examin\w+|harness\w*|benchmark(?:ed)?|analy[sz]ed?"
)
_VERB = re.compile(rf"\b(?:{_USING})\b")
_DIRECT_USE = re.compile(
    r"\bwe (?!can )(?:\w+ ){0,2}(?:used?|utili[sz]ed?|employ(?:ed)?|adopt(?:ed)?|leveraged?"
    r"|appl(?:y|ied)|fine-? ?tuned?|train(?:ed)?) (?:the |an? )?(?:pre-?trained )?$"
    r"|\bwe (?:also )?(?:evaluate|train|test|experiment)(?:e?d)? (?:\w+ ){0,3}on (?:the )?$"
)
OWN_VOICE = re.compile(r"\b(?:we|our|this (?:paper|work|study|article|research)|the proposed)\b")
_OTHERS = re.compile(
    r"\bet al\b|\b(?:they|their|others|researchers|authors)\b"
    r"|\b(?:previous|prior|existing|recent|earlier|other|several|many|some) "
    r"(?:\w+ )?(?:works?|stud\w+|research|approaches|methods|techniques)\b|\brecently\b"
)
_NOT_DONE = re.compile(
    r"\bfuture\b|\bplans? to\b|\bintend to\b|\bhope\b|\b(?:could|might|may|would)\b(?! like)"
    r"|\b(?:do|did|does|have|was|were|is|are) not (?:\w+ )?"
    r"(?:us|includ|consider|compar|evaluat|select|cho|employ|adopt|experiment)|\bexclud|\bleave\b"
    r"|\b(?:cannot|never) \w+ (?:the |an? )?$"
)
_CONTRAST = re.compile(
    r"(?:unlike|rather than|instead of|similar(?:ly)? to|inspired by|different from|as in"
    r"|in contrast to|as opposed to|akin to|same (?:\w+ ){0,3}as|following|follow)\b[^,;]{0,45}$"
)
_EXAMPLE = re.compile(r"(?:such as|e\.g\.|\blike\b|for (?:example|instance))[^;)]{0,110}$")
_WRITING_AID = re.compile(
    r"grammar|grammatical|proofread|polish|spelling|wording|manuscript|readability of (?:the|this)"
    r" (?:paper|text)|preparation of this|writing (?:of|assist|process)|rephras"
)
_PART_ONLY = re.compile(
    r"(?:['’]s)?(?: \[\d+\])?[ -]?(?:tokeni[sz]|repositor|vocabular|paper|score|style|like)"
)
_AS_LIKENESS = re.compile(r"['’]s |(?: \[\d+\])?(?:-based| architecture)")
_LINEAGE = re.compile(
    r"(?:based on|buil(?:t|ds) (?:up)?on|same (?:\w+ ){0,2}as|(?:variant|version|extension) of"
    r"|extends|derived from|successor (?:of|to)|powered by|improves (?:over|on))(?: [\w-]+){0,3} $"
)
_AS_DESIGN = re.compile(r"(?: \[\d+\])?(?:-based| architecture| family| backbone)")
_TABLE_ROW = re.compile(
    r"\S*(?: (?![a-z]{2,} )\S+){0,3}?"
    r"(?: \(?[+-]?\d*\.\d+[%*†↑↓)]*(?: ?± ?[\d.]+)?(?![\w.,])| \d[\d,/]*(?:%|(?= \(?\d))){2}"
)
_COMPARISON = re.compile(
    r"baseline|outperform|\bcompared? (?:to|with|against)|better than|worse than|\bachiev\w+ .*\d"
    r"|\bperforms? (?:the )?(?:best|better|worse)|\bon par\b|\bsurpass|\bablation|\d ?%"
)
_PASSIVE_USE = re.compile(
    r"\b(?:is|are|was|were) (?:\w+ )?(?:used|employed|adopted|applied|fine-?tuned|selected|chosen"
    r"|utili[sz]ed|initiali[sz]ed|prompted|evaluated|fed|built)\b"
)
# Methods are often told without "we". These wordings put the name itself to work.
_PART = r"(?:model|llm|encoder|backbone|baseline|generator|classifier|judge|subject)s?"
_IN_A_LIST = r"(?:[\w.+-]+(?: \[\d+\])?(?:,|,? and) ){0,6}"
_WORK_BEFORE = re.compile(
    r"(?:\b(?:is|are|was|were) (?:\w+ )?(?:\w+ed|sent|fed|built|run|given)(?: [\w-]+){0,5}"
    r" (?:with|by|to|using|via|from|through|against|on top of)"
    r"|\b(?:uses|employs|adopts|leverages|utili[sz]es|queries|prompts|invokes|calls|asks"
    r"|fine-?tunes|relies on|powered by|we (?:had|have|let))"
    rf"|\b{_PART}(?: (?:is|are|was|were|include)|:|,? namely|(?<=baselines),))"
    rf" (?:the |an? )?(?:pre-?trained |frozen |fine-?tuned )?{_IN_A_LIST}$"
)
_WORK_AFTER = re.compile(
    r"\S*(?: \[\d+\])?(?: model)? (?:(?:serves? |served |acts? |acted )?as (?:the|an?|our) "
    rf"(?:\w+ ){{0,2}}{_PART}\b|(?:is|was|are|were) (?:also |then )?"
    r"(?:used|employed|adopted|included|chosen|selected|prompted|queried|served|run)\b)"
)
_CHECKPOINT = re.compile(r"[\w.-]*?[- ](?:\d+(?:\.\d)?[bm]|base|large|small|turbo|\d{4})\b")
_CITED_SUBJECT = re.compile(r"\[\d+\],? (?:\w+ly |also )?[a-z]+(?:s|ed)\b")
_AFTER_THE_EXAMPLE_OF = re.compile(r"^(?:following|as in|in line with|similar to)\b[^,]*,")
_PLAIN_ARCHITECTURE = re.compile(r"(?:vanilla|plain|standard|basic|naive|baseline|scratch) $")


@dataclass(frozen=True)
class Verdict:
    role: Role
    strength: float  # the sum of the weights, as a share of the threshold
    evidence: tuple[Evidence, ...]

    @property
    def is_close(self) -> bool:
        return self.role != "coincidence" and _CLOSE[0] <= self.strength < _CLOSE[1]


def threshold_for(document: Document) -> float:
    """A short paper has fewer sentences in which to say what it uses, so a third less will do."""
    if not document.page_starts:
        return _ABSTRACT_THRESHOLD
    return _FULL_TEXT_THRESHOLD * (2 + min(1, len(document.text) / _FULL_LENGTH)) / 3


def judge(
    hits: Mapping[str, Sequence[Hit]], names: Mapping[str, Name], kind: Kind, threshold: float
) -> dict[str, Verdict]:
    weights = {name: [_weigh(hit) for hit in found] for name, found in hits.items()}
    used = [n for n in hits if not names[n].generic and _total(hits[n], weights[n]) >= threshold]
    verdicts = {}
    # Classes are weighed in the taxonomy's order, since each yields to those before it.
    for name in (name for name in names if name in hits):
        found = hits[name]
        heirs = [other for other in hits if name in _ancestors(other, names)]
        weighed = [
            _as_forebear(hit, weight, heirs, any(heir in used for heir in heirs))
            for hit, weight in zip(found, weights[name], strict=True)
        ]
        if names[name].generic:
            weighed = [_as_class(*pair, bool(used)) for pair in zip(found, weighed, strict=True)]
        strength = _total(found, weighed) / threshold
        if names[name].generic and strength >= 1:
            used.append(name)
        real = any(not hit.coincidence for hit in found)
        role: Role = "used" if strength >= 1 else "mentioned" if real else "coincidence"
        evidence = tuple(
            hit.quote(kind, _role(hit, weight), cue)
            for hit, (weight, cue) in zip(found, weighed, strict=True)
        )
        verdicts[name] = Verdict(role, strength, evidence)
    return verdicts


def _role(hit: Hit, weight: float) -> Role:
    return "coincidence" if hit.coincidence else "used" if weight >= _TELLING else "mentioned"


def _total(hits: Sequence[Hit], weights: Sequence[tuple[float, str]]) -> float:
    """A sentence counts once, however often it has the name."""
    sentences: dict[str, float] = {}
    for hit, (weight, _) in zip(hits, weights, strict=True):
        sentence = hit.before + hit.spelled + hit.after
        sentences[sentence] = max(sentences.get(sentence, 0), weight)
    return sum(sentences.values())


def _weigh(hit: Hit) -> tuple[float, str]:
    section = hit.section.kind
    if hit.coincidence:
        return 0, hit.coincidence
    if section == "title":
        return _FULL_TEXT_THRESHOLD, "in the title"
    if section not in _SECTION_WEIGHTS:
        return 0, f"in the {hit.section.heading.lower().lstrip('0123456789. ')}"
    statement, naming = _SECTION_WEIGHTS[section]
    # "Following Lee et al., X is used" tells of this paper, not of theirs.
    before, after = _AFTER_THE_EXAMPLE_OF.sub("", hit.before.lower()), hit.after.lower()
    sentence = f"{before} {after}"
    if _PART_ONLY.match(after):
        return 0, "only a part or a likeness of it"
    if _TABLE_ROW.match(after):
        return 3 * statement, "a row of results"
    own = OWN_VOICE.search(before) or (len(before) < 60 and OWN_VOICE.search(after))
    if own and _WRITING_AID.search(sentence):
        return 0, "help with writing"
    if _NOT_DONE.search(before):
        return 0, "not done, or future work"
    if _CONTRAST.search(before):
        return naming / 2, "a contrast or likeness"
    if _EXAMPLE.search(before):
        return (statement / 2 if own else 0), "given as an example"
    if _DIRECT_USE.search(before) and not _AS_LIKENESS.match(after):
        return _FULL_TEXT_THRESHOLD * statement, "the authors say that they use it"
    is_method = section in ("body", "abstract") and not _CITED_SUBJECT.search(before)
    if is_method and (own or not _OTHERS.search(sentence)) and _is_put_to_work(before, after):
        return _PLAIN_STATEMENT * statement, "said to be used"
    if own and _VERB.search(sentence):
        close = _VERB.search(before[-90:]) and len(before) - own.end() < 200
        return (_PLAIN_STATEMENT if close else 1) * statement, "the authors say that they use it"
    if not own and _OTHERS.search(sentence):
        return 0, "other people's work"
    if section in ("body", "abstract", "conclusion") or own:
        if _COMPARISON.search(sentence):
            return statement, "compared in the evaluation"
        if _PASSIVE_USE.search(sentence) or (section == "abstract" and _VERB.search(before[-40:])):
            return statement, "said to be used"
    if is_method and _CHECKPOINT.match(after):
        return statement, "a particular size or version"
    return naming, "named"


def _is_put_to_work(before: str, after: str) -> bool:
    if _AS_LIKENESS.match(after):
        return False
    return bool(_WORK_AFTER.match(after) or _WORK_BEFORE.search(before[-160:]))


def _as_forebear(
    hit: Hit, weight: tuple[float, str], heirs: Sequence[str], heir_is_used: bool
) -> tuple[float, str]:
    """Explaining that CodeBERT is built on RoBERTa is no use of RoBERTa."""
    if not heirs or not weight[0] or weight[1] == "a row of results":
        return weight
    sentence = f"{hit.before} {hit.after}".lower()
    about_heir = any(heir.lower() in sentence for heir in heirs) or (
        heir_is_used and not OWN_VOICE.search(sentence)
    )
    if about_heir and (_LINEAGE.search(hit.before.lower()) or _AS_DESIGN.match(hit.after)):
        return 0, "what another model is built on"
    return (weight[0] / 2, weight[1]) if heir_is_used and weight[1] == "named" else weight


def _as_class(hit: Hit, weight: tuple[float, str], has_member: bool) -> tuple[float, str]:
    """Beside a named model, "Transformer" counts only as a system of its own."""
    if not weight[0]:
        return weight
    if not has_member:
        # Any paper may talk of a class of models at length, so that says less than a name does.
        is_talk = weight[1] == "named" and hit.section.kind != "abstract"
        return (weight[0] / 2, weight[1]) if is_talk else weight
    if hit.spelled.lower() == "transformer":
        if weight[1] == "a row of results":
            return weight
        if _PLAIN_ARCHITECTURE.search(hit.before.lower()) and hit.section.kind == "body":
            return max(weight[0], 0.7), weight[1]
    return 0, "the class of a model that is named"


def _ancestors(name: str, names: Mapping[str, Name]) -> set[str]:
    found: set[str] = set()
    waiting = [name]
    while waiting:
        if model := names.get(waiting.pop()):
            parents = {*model.built_on, model.family} - found - {"", name}
            found |= parents
            waiting += parents
    return found
