"""A paper's text as one string, with the page, section and sentence of any place in it."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

from survey.reading.byline import Line, find_authors, find_title
from survey.reading.cleaning import clean_pages, plain
from survey.reading.margins import strip_margins
from survey.reading.records import title_key
from survey.reading.sections import Section, find_sections, find_subsections

_REACH = 320  # tables and listings have no full stops, so a sentence is cut this far from its hit
_SENTENCE_END = re.compile(
    r"[.?!](?<!\bal\.)(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\bcf\.)(?<!Fig\.)(?<!\b[A-Z]\.)"
    r"[”\")]?\s+(?=[A-Z“\"(\[•\d])|\s(?=•)"
)
_UNSPACED_LINES = 3
_LONGEST_LINE = 500


@dataclass(frozen=True)
class Document:
    title: str
    text: str  # keeps its line breaks
    page_starts: Sequence[int]  # empty for a record's title and abstract
    sections: Sequence[Section]
    authors: Sequence[str] = ()
    margins: Sequence[str] = ()  # running heads and stamps, which are not in the text
    metadata: Mapping[str, str] = field(default_factory=dict)  # what the file says of itself
    unspaced_pages: Sequence[int] = ()  # where the words run together, so that none is found

    @property
    def first_page(self) -> str:
        return self.text[: self.page_starts[1]] if len(self.page_starts) > 1 else self.text

    @cached_property
    def subsections(self) -> list[tuple[str, int, int]]:
        return find_subsections(self.text)

    def page_at(self, offset: int) -> int | None:
        return bisect_right(self.page_starts, offset) or None

    def section_at(self, offset: int) -> Section:
        return self.sections[self._section_index(offset)]

    def spans(self, *kinds: str) -> list[tuple[int, int]]:
        """Where the sections of these kinds start and end."""
        return [self._span(i) for i, section in enumerate(self.sections) if section.kind in kinds]

    def sentence_at(self, start: int, end: int) -> tuple[int, int]:
        low, high = self._span(self._section_index(start))
        heading = self.section_at(start).heading
        line, _, _ = self.text[low : min(start, low + 100)].partition("\n")
        if low + len(line) < start and title_key(line) == title_key(heading):
            low += len(line) + 1
        if start - _REACH > low:
            low = self.text.find(" ", start - _REACH, start) + 1 or start
        if end + _REACH < high:
            high = max(end, self.text.rfind(" ", end, end + _REACH))
        for stop in _SENTENCE_END.finditer(self.text, low, high):
            if stop.end() <= start:
                low = stop.end()
            elif stop.start() >= end:
                return low, stop.end()
        return low, max(high, end)

    def _section_index(self, offset: int) -> int:
        return bisect_right(self.sections, offset, key=lambda section: section.start) - 1

    def _span(self, index: int) -> tuple[int, int]:
        start, *following = (section.start for section in self.sections[index : index + 2])
        return start, following[0] if following else len(self.text)


def from_abstract(title: str, abstract: str) -> Document:
    heading = plain(title) + "\n"
    sections = [Section(0, "Title", "title"), Section(len(heading), "Abstract", "abstract")]
    return Document(title, heading + plain(abstract), (), sections)


def from_pages(
    raw: Sequence[str], sizes: Sequence[float], metadata: Mapping[str, str] | None = None
) -> Document:
    """`sizes` are the type sizes of the first lines. Authors in `metadata` are one a line."""
    metadata = metadata or {}
    stripped, margins = strip_margins(raw)
    lines = [[line for line in page if line.strip()] for page in stripped]
    pages = [re.sub(r"  +", " ", page) + "\n" for page in clean_pages([*map("\n".join, lines)])]
    text = "".join(pages)
    starts = list(accumulate(map(len, pages[:-1]), initial=0))
    sized = zip(stripped[0], sizes, strict=False)
    top = [Line(line[:_LONGEST_LINE], size) for line, size in sized if line.strip()]
    title = find_title(top, metadata.get("title", ""))
    sections = find_sections(text)
    if span := _locate(title, pages[0][:3000]):
        sections = [section for section in sections if not span[0] <= section.start < span[1]]
        sections.append(Section(span[0], "Title", "title"))
        if not any(span[1] <= section.start <= span[1] + 1 for section in sections):
            sections.append(Section(span[1], "Front matter", "front"))
        sections.sort(key=lambda section: section.start)
    return Document(
        title,
        text,
        starts,
        _with_unheaded_text(text, sections),
        find_authors(top, title, metadata.get("authors", "").splitlines()),
        [plain(head) for head in margins],
        metadata,
        [number for number, page in enumerate(lines, 1) if _lacks_spaces(page)],
    )


def _lacks_spaces(lines: Sequence[str]) -> bool:
    """Addresses and long identifiers also have none, but they have more marks or capitals."""
    long = (line for line in lines if " " not in line[5:30] and len(line) > 35)
    marks = ("".join(c for c in line if not "a" <= c <= "z") for line in long)
    prose = sum(len(each) < 8 and set(each).isdisjoint("/_#:=") for each in marks)
    return prose >= _UNSPACED_LINES


def _locate(title: str, page: str) -> tuple[int, int] | None:
    words = re.findall(r"\w+", title)
    match = re.search(r"\W*".join(words), page, re.IGNORECASE) if words else None
    return match.span() if match else None


def _with_unheaded_text(text: str, sections: list[Section]) -> list[Section]:
    """Give a section to running text that no heading announces, as ACM journals' abstracts."""
    if not any(section.kind == "abstract" for section in sections):
        start = next((s.start for s in reversed(sections[:3]) if s.kind == "title"), 0)
        front = [i for i, s in enumerate(sections) if s.kind == "front" and s.start >= start][:1]
        for i in front:
            end = sections[i + 1].start if i + 1 < len(sections) else len(text)
            if (prose := _first_prose(text, sections[i].start, end)) is not None:
                sections.insert(i + 1, Section(prose, "Abstract", "abstract"))
    # Without the heading that should follow it, the opening would swallow the whole paper.
    ends = [*(section.start for section in sections[1:]), len(text)]
    overflow = [
        Section(text.find("\n", section.start + 2500) + 1, "Body", "body")
        for section, end in zip(sections, ends, strict=True)
        if section.kind in ("front", "abstract", "keywords")
        and "\n" in text[section.start + 2500 : end - 2000]
        and end - section.start > 4500
    ]
    return sorted(sections + overflow, key=lambda section: section.start)


def _first_prose(text: str, start: int, end: int) -> int | None:
    for line in text[start:end].split("\n"):
        words = line.split()
        if len(words) >= 3 and "@" not in line and sum(map(str.islower, words)) > len(words) / 2:
            return start
        start += len(line) + 1
    return None
