"""Texts separated by commas or tabs: tables with a header, and `id<TAB>text` lines."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from evalkit.errors import EvalError
from evalkit.reading.fields import ID, TEXT, Place, Record, Wanted, field_name
from evalkit.reading.recognition import find_header, is_quoted, quotes_are_text
from evalkit.reading.tables import named_rows
from evalkit.records import listing

MAX_LINE_LENGTH = 16_000_000


def table(path: Path, head: list[str], lines: Iterable[str], wanted: Wanted) -> Iterator[Record]:
    found = find_header(head, wanted.texts)
    if found is None:
        if start := next((line.strip() for line in head if line.strip()), None):
            raise EvalError(
                f"{path} has no header row with a column named {listing(wanted.texts)}; it begins "
                f"{start[:60]!r}. Add a header, or say which column to read.",
                setting="column",
            )
        return iter(())
    skipped, separator = found
    spaced = f"{separator} " in head[skipped]
    body = islice(lines, skipped, None)
    if separator != "\t":
        return named_rows(path, _cell_rows(path, body, separator, skipped, spaced), wanted)
    tabbed = list(body)
    if quotes_are_text(tabbed, rf"[^\t]*\S[^\t]*(?:\t[^\t]*){{{tabbed[0].count(separator)}}}"):
        return named_rows(path, _split_rows(tabbed, skipped), wanted)
    return named_rows(path, _cell_rows(path, tabbed, separator, skipped, spaced), wanted)


def _split_rows(lines: Sequence[str], skipped: int = 0) -> Iterator[tuple[Place, list[str]]]:
    for number, line in enumerate(lines, skipped + 1):
        yield Place("line", number), line.removesuffix("\n").split("\t")


def _cell_rows(
    path: Path, lines: Iterable[str], separator: str, skipped: int = 0, spaced: bool = False
) -> Iterator[tuple[Place, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=spaced)
    while True:
        place = Place("line", skipped + reader.line_num + 1)
        before = csv.field_size_limit(MAX_LINE_LENGTH)  # the limit is the whole program's
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise EvalError(
                f"{path}, {place}: broken quoting ({error}). Put such a text in double "
                "quotes, and double the quotes inside it."
            ) from error
        finally:
            csv.field_size_limit(before)
        if cells is None:
            return
        yield place, cells


def ids_and_texts(path: Path, lines: list[str], *, guessed: bool) -> Iterator[Record]:
    quoted = guessed and is_quoted(path, "".join(lines))
    quoted = quoted and not quotes_are_text(lines, r" *\w\S* *\t.*| *\d+ *")
    every_row = _cell_rows(path, lines, "\t") if quoted else _split_rows(lines)
    rows = [(place, cells) for place, cells in every_row if any(map(str.strip, cells))]
    if guessed and rows:
        rows = _below_the_title(path, rows)
        if all(any(map(str.strip, cells[2:])) and cells[1].strip() for _, cells in rows):
            raise EvalError(
                f"{path} has more than two columns and no header that names them. Add a header "
                "or, if the further tabs are part of the texts, give its format as 'tsv'.",
                setting="format",
            )
        if 2 * sum(len(cells) > 1 and " " in cells[0].strip() for _, cells in rows) > len(rows):
            raise EvalError(
                f"The first column of {path} holds texts, where ids are expected. Add a header, "
                "such as input<TAB>target, or, if they are ids, give its format as 'tsv'.",
                setting="format",
            )
    for place, (id_, *text) in rows:
        if not text and len(id_.split()) > 1:
            raise EvalError(
                f"{path}, {place}: no tab after an id. Write id<TAB>text on every line or, "
                "if the file has no ids, give its format as 'lines'.",
                setting="format",
            )
        yield place, {"id": id_, TEXT: "\t".join(text)}


def _below_the_title(
    path: Path, rows: list[tuple[Place, list[str]]]
) -> list[tuple[Place, list[str]]]:
    """Above numbered rows, a row of one cell is a title, and one of two an unknown header."""
    numbered = [cells[0].strip().isdecimal() for _, cells in rows]
    start = numbered.index(True) if any(numbered) else 0
    start = start if all(numbered[start:]) and 2 * start < len(rows) else 0
    for i, (place, cells) in enumerate(rows[: start + 1]):
        is_header = i < start or field_name(cells[0]) in ID
        if is_header and any(map(str.strip, cells[1:])):
            raise EvalError(
                f"{path}, {place}: this looks like a header, but none of {listing(cells)} "
                "is a usual name. Say which column to read or, if the line is an example, give "
                "the file's format as 'tsv'.",
                setting="column",
            )
    return rows[start:]
