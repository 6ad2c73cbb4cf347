"""CSV and TSV files, with any usual separator and perhaps a title above the headings."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from datasets_se.errors import DataError
from datasets_se.files.columns import column_name, require
from datasets_se.files.reading import MAX_LINE, lines

_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER = 20
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class _Layout:
    path: Path
    header_line: int
    header_text: str
    separator: str
    header: tuple[str, ...]
    needed: int
    """How many cells a row must have, to reach each required column."""

    def body(self) -> Iterator[str]:
        return islice(lines(self.path, newline=""), self.header_line, None)


def delimited(
    path: Path, required: Collection[str]
) -> Iterator[tuple[int, tuple[str, ...], Iterable[str]]]:
    """Each row's line, headings and cells, below the first line that names the required columns."""
    csv.field_size_limit(MAX_LINE)  # the whole program's, so other code may have changed it
    layout = _layout(path, required)
    for number, cells in _rows(layout, is_raw=_is_raw(layout)):
        yield number, layout.header[: len(cells)], cells[: len(layout.header)]


def _layout(path: Path, required: Collection[str]) -> _Layout:
    readings = [
        (number, line, separator, tuple(map(column_name, cells)))
        for number, line in enumerate(islice(lines(path, newline=""), _LINES_ABOVE_HEADER), 1)
        for separator in _SEPARATORS
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
    ]
    if not readings:
        raise DataError(f"{path} is empty.")
    number, line, separator, header = max(
        readings, key=lambda reading: (sum(c in reading[3] for c in required), len(reading[3]) > 1)
    )
    require(path, required, header)
    return _Layout(path, number, line, separator, header, 1 + max(map(header.index, required)))


def _rows(layout: _Layout, *, is_raw: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        layout.body(),
        delimiter=layout.separator,
        quoting=csv.QUOTE_NONE if is_raw else csv.QUOTE_MINIMAL,
        skipinitialspace=f"{layout.separator} " in layout.header_text,
        strict=True,
    )
    width, surpluses = len(layout.header), set()
    try:
        for cells in reader:
            number = layout.header_line + reader.line_num
            if not any(cell.strip(" \t") for cell in cells):
                continue
            # Empty cells may trail every row. In some rows only, they mean a cell was cut in two.
            surplus = cells[width:]
            surpluses.add(len(surplus))
            if len(cells) < layout.needed or len(surpluses) > 1 or any(map(str.strip, surplus)):
                raise DataError(
                    f"{layout.path}, line {number}: {len(cells)} cells under {width} headings. "
                    f"Put quotes around each cell that holds {layout.separator!r} or a line break."
                )
            yield number, cells
    except csv.Error as error:
        place = f"{layout.path}, line {layout.header_line + reader.line_num}"
        cause = f"a cell of over {MAX_LINE:,} characters, or " * ("limit" in str(error))
        raise DataError(f"{place}: {cause}broken quoting ({error}).") from None


def _is_raw(layout: _Layout) -> bool:
    """Whether cells were just joined with tabs, so that a quotation mark is part of their text."""
    if layout.separator != "\t" or '"' in layout.header_text:
        return False
    has_loose_quote = False
    try:
        for _, cells in _rows(layout, is_raw=True):
            has_loose_quote |= any('"' in c and not _QUOTED_CELL.fullmatch(c) for c in cells)
    except DataError:
        return False
    if not has_loose_quote:
        return False
    try:
        rows = _rows(layout, is_raw=False)
        joined = [n for n, cells in rows if any("\n" in c or "\r" in c for c in cells)]
    except DataError:
        return True
    if joined:
        raise DataError(
            f"{layout.path}, line {joined[0]}: a quotation mark here may close a cell of several "
            "lines, or each line may be a row. Save the table as CSV or JSON Lines."
        )
    return True
