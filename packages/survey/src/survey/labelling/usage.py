"""Telling what a paper uses from what it only mentions.

Each passage gets a weight from its wording and its section. A name is used where its weights add up
to the threshold, and is a close call where they come near it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from survey.labelling.hits import Hit
from survey.labelling.taxonomy import Name
from survey.labelling.wording import ENOUGH, IN_SETUP, NAMED, OWN_VOICE, PLAIN_STATEMENT, ROW, weigh
from survey.papers import Evidence, Kind, Role
from survey.reading.document import Document

_ABSTRACT_THRESHOLD = 1.0
_FULL_LENGTH = 20_000  # characters, or about four pages
_CLOSE = (0.6, 1.4)  # of the threshold
_TELLING = 1.0  # a passage of this weight is shown as one of use
_LONGEST_SETUP = 3000  # characters
_SETUP = {
    "model": re.compile(
        r"baseline|implementation|set-?up|setting|configuration|^(?:llm|model)s$"
        r"|(?:llm|model) selec"
        r"|(?:studied|subject|target|base|selected|evaluated|victim|and) (?:llm|model)"
    ),
    "dataset": re.compile(
        r"^(?!exist|related).*(?:data ?set|benchmark|corpus|subject"
        r"|data (?:coll|prep|sour)|set-?up)"
    ),
}
_TABLE = 700  # characters from a caption to its last row
_OTHER_DATA = re.compile(
    r"(?i)(?:existing|previous|prior|comparison (?:of|between|with))\s(?:[\w-]+\s){0,4}"
    r"(?:benchmarks|datasets)"
)
_LINEAGE = re.compile(
    r"(?:based on|buil(?:t|ds) (?:up)?on|same (?:\w+ ){0,2}as|(?:variant|version|extension) of"
    r"|extends|derived from|successor (?:of|to)|powered by|improves (?:over|on))(?: [\w-]+){0,3} $"
)
_AT_WORK = re.compile(
    r"\b(?:(?:we|our) (?:[\w-]+ ){0,3}(?:use|utili[sz]|employ|adopt|leverag|appl|fine-?tun|train"
    r"|pre-?train|prompt|quer|ask|propos|present|design|implement|buil|extend|select|cho|feed"
    r"|evaluat)\w*|(?:is|are) (?:based|built) on|uses|employs|leverages|queries|prompts)"
    r"(?: [\w-]+,?){0,5} $"
)
_AS_DESIGN = re.compile(r"(?: \[\d+\])?(?:-based| architecture| family| backbone)")
_PLAIN_ARCHITECTURE = re.compile(r"(?:vanilla|plain|standard|basic|naive|baseline|scratch) $")


@dataclass(frozen=True)
class Verdict:
    role: Role
    strength: float  # the sum of the weights, as a share of the threshold
    evidence: tuple[Evidence, ...]

    @property
    def is_close(self) -> bool:
        return self.role != "coincidence" and _CLOSE[0] <= self.strength < _CLOSE[1]


def judge(
    document: Document, hits: Mapping[str, Sequence[Hit]], names: Mapping[str, Name], kind: Kind
) -> dict[str, Verdict]:
    threshold, setups = _threshold(document), _setups(document, kind) if hits else []
    weights = {
        name: [_weigh(document, hit, kind, setups) for hit in found] for name, found in hits.items()
    }
    totals = {name: _total(hits[name], weights[name]) for name in hits if not names[name].generic}
    best = max(totals.values(), default=0)
    # A paper that announces "an LLM" in its opening has one, so less will do to say which.
    if PLAIN_STATEMENT <= best < threshold and _announces_a_class(hits, names):
        threshold = best
    used = [name for name, total in totals.items() if total >= threshold]
    verdicts = {}
    # Classes are weighed in the taxonomy's order, since each yields to those before it.
    for name in (name for name in names if name in hits):
        found = hits[name]
        heirs = [other for other in hits if name in _ancestors(other, names)]
        weighed = [
            _as_forebear(hit, weight, heirs, any(heir in used for heir in heirs))
            for hit, weight in zip(found, weights[name], strict=True)
        ]
        if any(names[other].family == name for other in used):
            weighed = [_as_family(weight) for weight in weighed]
        if names[name].generic:
            weighed = [_as_class(*pair, bool(used)) for pair in zip(found, weighed, strict=True)]
        strength = _total(found, weighed) / threshold
        if names[name].generic and len(document.text) > _FULL_LENGTH:
            strength = min(strength, _CLOSE[0]) if _is_all_talk(found, weighed) else strength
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


def _threshold(document: Document) -> float:
    """A short paper has fewer sentences in which to say what it uses, so a third less will do."""
    if not document.page_starts:
        return _ABSTRACT_THRESHOLD
    return ENOUGH * (2 + min(1, len(document.text) / _FULL_LENGTH)) / 3


def _announces_a_class(hits: Mapping[str, Sequence[Hit]], names: Mapping[str, Name]) -> bool:
    """A Transformer may well be the paper's own, but an LLM is someone else's."""
    return any(
        hit.section.kind in ("title", "abstract")
        and not (hit.coincidence or hit.spelled.lower().startswith("transformer"))
        for name, found in hits.items()
        if names[name].generic
        for hit in found
    )


def _weigh(
    document: Document, hit: Hit, kind: Kind, setups: Sequence[tuple[int, int]]
) -> tuple[float, str]:
    weight, cue = weigh(hit, kind, any(low <= hit.start < high for low, high in setups))
    # A paper that brings a new dataset first lists those that it finds wanting.
    is_listed = (
        kind == "dataset" and cue in (ROW, IN_SETUP) and not OWN_VOICE.search(hit.before.lower())
    )
    if is_listed and _OTHER_DATA.search(document.text, max(0, hit.start - _TABLE), hit.start):
        return 0, "among other people's datasets"
    return weight, cue


def _is_all_talk(hits: Sequence[Hit], weights: Sequence[tuple[float, str]]) -> bool:
    """Whether no passage but the title tells of use, as in a position paper."""
    pairs = zip(hits, weights, strict=True)
    return all(weight < _TELLING or hit.section.kind == "title" for hit, (weight, _) in pairs)


def _setups(document: Document, kind: Kind) -> list[tuple[int, int]]:
    """The passages that say which models, or which data, the experiments have."""
    return [
        (start, min(end, start + _LONGEST_SETUP))
        for heading, start, end in document.subsections
        if _SETUP[kind].search(heading.lower()) and document.section_at(start).kind == "body"
    ]


def _role(hit: Hit, weight: float) -> Role:
    return "coincidence" if hit.coincidence else "used" if weight >= _TELLING else "mentioned"


def _total(hits: Sequence[Hit], weights: Sequence[tuple[float, str]]) -> float:
    """A sentence counts once, however often it has the name."""
    sentences: dict[str, float] = {}
    for hit, (weight, _) in zip(hits, weights, strict=True):
        sentence = hit.before + hit.spelled + hit.after
        sentences[sentence] = max(sentences.get(sentence, 0), weight)
    return sum(sentences.values())


def _as_forebear(
    hit: Hit, weight: tuple[float, str], heirs: Sequence[str], heir_is_used: bool
) -> tuple[float, str]:
    """Explaining that CodeBERT is built on RoBERTa is no use of RoBERTa."""
    if not heirs or not weight[0] or weight[1] == ROW:
        return weight
    sentence = f"{hit.before} {hit.after}".lower()
    about_heir = any(heir.lower() in sentence for heir in heirs) or (
        heir_is_used and not OWN_VOICE.search(sentence)
    )
    if about_heir and (_LINEAGE.search(hit.before.lower()) or _AS_DESIGN.match(hit.after)):
        return 0, "what another model is built on"
    return (weight[0] / 2, weight[1]) if heir_is_used and weight[1] == NAMED else weight


def _as_family(weight: tuple[float, str]) -> tuple[float, str]:
    """Beside GPT-4, a bare "GPT" is mostly short for it."""
    return weight if weight[1] == ROW else (weight[0] / 4, weight[1])


def _as_class(hit: Hit, weight: tuple[float, str], has_member: bool) -> tuple[float, str]:
    """Beside a named model, "Transformer" counts only as a system of its own."""
    if not weight[0]:
        return weight
    if not has_member:
        # Any paper may talk of a class of models at length. One that uses it can say so.
        is_row = weight[1] == ROW and not hit.spelled.islower()
        is_talk = hit.page and not is_row and not _AT_WORK.search(hit.before.lower())
        return (
            (weight[0] / (2 if hit.section.kind == "title" else 10), weight[1])
            if is_talk
            else weight
        )
    if hit.spelled.lower() == "transformer":
        if weight[1] == ROW:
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
