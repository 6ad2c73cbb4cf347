"""Taking off a page what is printed around its text: line numbers, running heads and stamps."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

Page = list[str]  # its lines; one that is taken off stays as an empty line

# By the step between numbers: the most lines between two of them, and the fewest that make a run.
_COUNTING = {1: (4, 8), 5: (12, 4)}
_LONG_RUN, _LONG_GAP = 20, 60  # a figure or a formula may interrupt a run that is this long
_NUMBER_AFTER_HYPHEN = re.compile(r"\ufffe(?=\d{1,4} )")  # PDFium joins hyphenated lines
_EDGE = 3  # lines at the top and at the bottom of a page
_FEWEST_PAGES = 3
_SHORTEST_HEAD = 12  # letters; "Table 1" also opens many pages
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789 ")
_ARXIV_STAMP = re.compile(r"arXiv:\S+v\d+ +\[[\w.-]+\] +\d+ \w+ \d{4}")


def strip_margins(texts: Sequence[str]) -> tuple[list[Page], list[str]]:
    """The pages' lines, and one copy of each running head and stamp."""
    stamp = _ARXIV_STAMP.search(texts[0])
    texts = [texts[0].replace(stamp[0], "") if stamp else texts[0], *texts[1:]]
    pages = [_NUMBER_AFTER_HYPHEN.sub("\ufffe\r\n", text).split("\r\n") for text in texts]
    _drop_line_numbers(pages)
    return pages, [*_take_running_heads(pages), *([stamp[0]] if stamp else [])]


def _drop_line_numbers(pages: list[Page]) -> None:
    """Numbers that count up from line to line, at either end of the lines."""
    lines = [(page, i) for page in pages for i in range(len(page))]
    numbers = list(_edge_numbers([page[i].strip() for page, i in lines]))
    found = {place for step in _COUNTING for place in _counting(numbers, step)}
    for row, at_start in found:
        page, i = lines[row]
        line = page[i].strip()
        page[i] = line.partition(" ")[2] if at_start else line.rpartition(" ")[0]


def _edge_numbers(lines: Sequence[str]) -> Iterator[tuple[int, bool, int]]:
    for row, line in enumerate(lines):
        if not (line[:1].isdecimal() or line[-1:].isdecimal()):
            continue
        first, gap, _ = line.partition(" ")
        if first.isdecimal() and len(first) < 5:
            yield row, True, int(first)
        if gap and (last := line.rpartition(" ")[2]).isdecimal() and len(last) < 5:
            yield row, False, int(last)


def _counting(numbers: Sequence[tuple[int, bool, int]], step: int) -> list[tuple[int, bool]]:
    widest, shortest = _COUNTING[step]
    runs: list[list[tuple[int, bool]]] = []
    awaited: dict[tuple[bool, int], list[tuple[int, bool]]] = {}
    for row, at_start, number in numbers:
        if number % step:
            continue
        run = awaited.pop((at_start, number), [])
        if not run or row - run[-1][0] > (_LONG_GAP if len(run) >= _LONG_RUN else widest):
            runs.append(run := [])
        run.append((row, at_start))
        # The heading "2 Method" must not break the count of the lines around it.
        if len(run) >= min(len(awaited.get((at_start, number + step), [])), _LONG_RUN) or (
            row - awaited[at_start, number + step][-1][0] > widest
        ):
            awaited[at_start, number + step] = run
    return [place for run in runs if len(run) >= shortest for place in run]


def _take_running_heads(pages: list[Page]) -> list[str]:
    """Lines that recur, but for their numbers, at the edges of pages and nowhere else."""
    edges = []
    for number, page in enumerate(pages):
        rows = [i for i, line in enumerate(page) if line.strip()]
        if len(rows) > 3 * _EDGE:
            for i in (*rows[:_EDGE], *rows[-_EDGE:]):
                edges.append((number, i, page[i].translate(_WITHOUT_DIGITS), i in rows[:_EDGE]))
    uses = Counter(shape for _, shape in {(number, shape) for number, _, shape, _ in edges})
    fewest = max(_FEWEST_PAGES, len(pages) // 4) if len(pages) > 5 else 2
    text = "\n".join(line for page in pages for line in page)
    heads: dict[str, str] = {}
    for number, i, shape, at_top in edges:
        line = pages[number][i]
        if uses[shape] < fewest or len(shape) < _SHORTEST_HEAD or _is_sentence(line):
            continue
        if shape not in heads:
            if text.count(line) > len(pages):
                uses[shape] = 0
                continue
            heads[shape] = line.strip()
        if number or not at_top:  # the first page's may be the title itself
            pages[number][i] = ""
    return list(heads.values())


def _is_sentence(line: str) -> bool:
    is_dated = re.search(r"\b20\d\d\b", line)
    return line.endswith(".") and sum(map(str.islower, line.split())) > 2 and not is_dated
