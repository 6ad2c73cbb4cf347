"""Tables as people save them: delimited text or a workbook, with title rows above the header."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from survey.errors import SurveyError
from survey.reading.textfiles import MAX_TEXT_BYTES, check_file, read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ROWS_ABOVE_HEADER = 20

Row = tuple[int, list[str]]
"""A row's first line, and its cells."""


@dataclass(frozen=True)
class Sheet:
    path: Path
    preamble: str  # the rows above the header
    header: Sequence[str]  # as written
    names: Sequence[str]  # the same in lower case, with underscores
    rows: Sequence[Row]

    def named(self, cells: Sequence[str]) -> dict[str, str]:
        """Cells by column name. Those beyond the header's are joined under the name ""."""
        named = dict(zip(self.names, cells, strict=False))
        return {**named, "": "".join(cells[len(self.names) :])}

    def refuse_repeated(self, used: Collection[str]) -> None:
        for name in self.names:
            if name in used and self.names.count(name) > 1:
                raise SurveyError(
                    f"{self.path} has two columns named '{name}'. Rename or remove one."
                )


def column_name(header: str) -> str:
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], needs: str) -> Sheet:
    """The table under the first row that `is_header`. `needs` tells a user what that takes."""
    readings = _workbook(path) if path.suffix.lower() in WORKBOOKS else _delimited(path)
    candidates, widest = [], [""]
    for rows in readings:
        above = ""
        try:
            for _, cells in islice(rows, _ROWS_ABOVE_HEADER):
                if is_header([column_name(cell) for cell in cells]):
                    candidates.append((above, cells, rows))
                    break
                if not above:
                    widest = max(cells, widest, key=len)
                above += " ".join(cells).strip() + "\n"
        except SurveyError:  # quotes make no sense under a wrong delimiter
            continue
    if not candidates:
        columns = ", ".join(cell[:40] for cell in widest[:40]) or "none"
        raise SurveyError(f"{path} {needs}. Its columns are: {columns}.")
    preamble, header, rows = max(candidates, key=lambda found: (len(found[1]), -len(found[0])))
    names = [column_name(cell) or f"column_{i}" for i, cell in enumerate(header, 1)]
    # Exports that were joined end to end repeat their header.
    body = [row for row in rows if not _repeats(header, row[1])]
    return Sheet(path, preamble, header, names, body)


def _repeats(header: Sequence[str], cells: Sequence[str]) -> bool:
    pairs = zip(header, cells, strict=False)
    return len(header) == len(cells) and all(column_name(a) == column_name(b) for a, b in pairs)


def _delimited(path: Path) -> list[Iterator[Row]]:
    lines = io.StringIO(read_text(path)).readlines()
    if lines and lines[0].startswith("PT\t"):  # Web of Science quotes nothing
        rows = (re.sub(r'(?<![^\t])"([^\t"]*)"(?![^\t\n])', r"\1", line) for line in lines)
        return [_filled(enumerate((row.split("\t") for row in rows), 1))]
    return [_filled(_rows(path, lines, delimiter)) for delimiter in ",;\t|"]


def _rows(path: Path, lines: list[str], delimiter: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_TEXT_BYTES)  # Scopus puts a paper's reference list in one cell
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    reader, line = read(lines), 1
    try:
        for cells in reader:
            # A quote that is never closed would silently swallow the rows below it.
            if reader.line_num > line:
                list(read(lines[line - 1 : reader.line_num], strict=True))
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise SurveyError(f"{path}, line {line}: a quote is not closed. Mend that row.") from error


def _workbook(path: Path) -> list[Iterator[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    check_file(path)
    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [book.get_sheet_by_name(name).to_python(False) for name in book.sheet_names]
    except CalamineError as error:
        raise SurveyError(f"{path} cannot be read as a workbook. Save it as CSV.") from error
    return [_filled(enumerate(([*map(text, row)] for row in sheet), 1)) for sheet in sheets]


def _filled(rows: Iterator[Row]) -> Iterator[Row]:
    for line, cells in rows:
        if any(re.search(r"\w", cell) for cell in cells):
            yield line, [cell.strip() for cell in cells]
