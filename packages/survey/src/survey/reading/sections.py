"""Finding a paper's headings, and what kind of section each one opens."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple


class Section(NamedTuple):
    start: int
    heading: str
    kind: str


# Any other numbered heading opens the paper's own work, which has the kind "body".
_KINDS = {
    "introduction": r"introduction",
    "related work": r"related (?:work|research|stud|lit)|(?:prior|previous) (?:work|research)"
    r"|literature review$|state of the art",
    "background": r"background|preliminaries|foundations|basic concepts|^motivati\w+( examples?)?$",
    "conclusion": r"conclu|future|final remarks|^summary",
    "discussion": r"^discussion|threats|limitation|implication|lessons",
    "acknowledgments": r"acknowledg|availab|declaration",
    "references": r"^(?:bibliographical )?references$|^bibliography$",
}
_KNOWN = re.compile(r"approach|method|evaluation|experiment|result|design|implementation|study")
_HEADING = re.compile(
    r"""\n(?:
      (?P<number>\d{1,2}|[IVX]{1,5})(?P<dot>\.?)\ +(?:\|\ +)?
      (?P<title>[A-Z][^\n;={}<>\[\]@]{2,80})(?=\n)
    | (?P<inline>Abstract|ABSTRACT|A\ ?B\ S\ T\ R\ A\ C\ T|a\ b\ s\ t\ r\ a\ c\ t|Keywords|KEYWORDS
        |Key\ [Ww]ords|Index\ Terms|INDEX\ TERMS|Additional\ Key\ Words|CCS\ CONCEPTS|CCS\ Concepts
        |ACM\ Reference\ [Ff]ormat|Acknowledge?ments?|Permission\ to\ make\ digital)
      (?=\ *[\n.:—–-]|\ [A-Z]|\ and\ Phrases|\ or\ hard)
    | (?P<alone>[A-Z][A-Za-z\ ]{5,40})\ *(?=\n)
    )""",
    re.VERBOSE,
)
_UNNUMBERED = re.compile(
    r"introduction|background|related works?|(?:materials and )?method(?:s|ology)?|approach"
    r"|evaluation|experiments?|results(?: and discussion)?|discussion|threats to validity"
    r"|conclusions?(?: and future work)?|future work"
)
_BACK_MATTER = re.compile(
    r"(?P<references>references|bibliography|literature cited)|(?P<appendix>appendix(?: \w)?)"
    r"|(?P<acknowledgments>acknowledge?ments?|declaration of .*|credit authorship.*)"
)
_SUBHEADING = re.compile(
    r"""\n(?:
      (?P<number>\d{1,2}(?:\.\d{1,2}){0,2}\.?|[A-H]\.|[IVX]{1,4}\.|\d\))[ ]
      (?P<title>[A-Z][A-Za-z&,\ -]{3,60})(?=[\n.:])
    | (?:•\ )?(?P<run_in>[A-Z][a-z-]{3,}(?:\ (?:and\ |&\ )?[A-Za-z-]{3,}){0,2})[.:](?=\ [A-Z(\d])
    )""",
    re.VERBOSE,
)
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV"]


def find_sections(text: str) -> list[Section]:
    """Sections in order. Text before the first heading has the kind "front"."""
    matches = list(_HEADING.finditer("\n" + text + "\n"))
    numbered = list(_numbered(matches))
    body_start = numbered[0].start if numbered else len(text)
    sections = [Section(0, "Front matter", "front"), *numbered]
    for match in matches:
        if match["inline"]:
            section = _inline(match)
            if section.kind == "acknowledgments" or match.start() < min(body_start, 9000):
                sections.append(section)
        elif heading := (match["alone"] or "").strip():
            if back := _BACK_MATTER.fullmatch(heading.lower()):
                sections.append(Section(match.start(), heading.capitalize(), back.lastgroup or ""))
            elif len(numbered) < 2 and _UNNUMBERED.fullmatch(heading.lower()):
                sections.append(Section(match.start(), heading.capitalize(), _kind(heading)))
    # A numbered reference can look like the next heading.
    end = max((s.start for s in sections if s.kind == "references"), default=0)
    kept = (s for s in sections if not (len(text) * 0.6 < end < s.start and s.kind == "body"))
    return sorted(kept, key=lambda section: section.start)


def _inline(match: re.Match[str]) -> Section:
    word = match["inline"].lower().replace(" ", "")
    if word == "abstract":
        return Section(match.start(), "Abstract", "abstract")
    if "key" in word or "index" in word:
        return Section(match.start(), "Keywords", "keywords")
    if word.startswith("ack"):
        return Section(match.start(), "Acknowledgments", "acknowledgments")
    return Section(match.start(), "Front matter", "front")


def _numbered(matches: list[re.Match[str]]) -> Iterator[Section]:
    """Headings that count up in one style, unlike list items and lines of listings."""
    candidates = [match for match in matches if match["number"]]
    opening = next((m for m in candidates if m["title"].lower().startswith("introduction")), None)
    style, last = _style(opening) if opening else None, 0
    for match in candidates:
        label, title = match["number"], match["title"].strip()
        number = (
            int(label) if label.isdigit() else _ROMAN.index(label) + 1 if label in _ROMAN else 0
        )
        kind = _kind(title)
        short = len(title.split()) <= 5 and title[-1] not in ".,"
        familiar = short and (kind != "body" or bool(_KNOWN.search(title.lower())))
        if opening and match.start() < opening.start():
            continue
        if style and _style(match) != style and not (familiar and _style(match)[:2] == style[:2]):
            continue
        if (number == last + 1 and _reads_as_heading(title)) or (
            familiar and last - 2 <= number <= last + 3
        ):
            style, last = style or _style(match), number
            name = title.title() if title.isupper() else title
            yield Section(match.start(), f"{label} {name}", kind)


def _style(match: re.Match[str]) -> tuple[bool, str, bool]:
    return match["number"].isdigit(), match["dot"], match["title"][:12].isupper()


def _reads_as_heading(title: str) -> bool:
    words = title.split()
    capitalised = sum(not word[0].islower() for word in words)
    if re.search(r" \d+ ", title):  # a row of a table
        return False
    return title[-1] not in ".," and (len(words) <= 6 or capitalised > len(words) / 2)


def _kind(heading: str) -> str:
    lowered = heading.lower()
    return next((kind for kind, words in _KINDS.items() if re.search(words, lowered)), "body")


def find_subsections(text: str) -> list[tuple[str, int, int]]:
    """Each lesser heading, with the start and end of its text. One may run into its paragraph."""
    found = list(_SUBHEADING.finditer(text))
    numbered = [match.start() for match in found if match["number"]] + [len(text)]
    spans = []
    for match, following in zip_longest(found, found[1:]):
        end = following.start() if following else len(text)
        if match["number"]:  # it holds the paragraphs with headings of their own
            end = numbered[bisect_right(numbered, match.start())]
        spans.append((match["title"] or match["run_in"], match.start() + 1, end))
    return spans
