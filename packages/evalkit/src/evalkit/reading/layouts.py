"""The layouts that files of texts come in, each read as numbered records with named fields."""

import csv
import gzip
import json
import lzma
import zlib
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading.fields import ID, TEXT, Record, field_name
from evalkit.reading.recognition import find_header, is_quoted, recognise
from evalkit.records import listing

FORMATS = ("jsonl", "csv", "tsv", "lines")
MAX_LINE_LENGTH = 16_000_000
MAX_JSON_DEPTH = 100

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
_LINES_TO_INSPECT = 50


def read_records(
    path: Path, format: str | None, names: Collection[str]
) -> tuple[str, Iterator[Record]]:
    """The file's format and rows. A row with one of the `names` is a table's header."""
    if format is not None and format not in FORMATS:
        raise EvalError(
            f"Unknown format {format!r}. Choose from: {', '.join(FORMATS)}.", setting="format"
        )
    rest = _lines(path)
    head = list(islice(rest, _LINES_TO_INSPECT))
    lines = chain(head, rest)
    suffix = (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()
    chosen = format or recognise(path, suffix, head, names)
    if chosen == "jsonl":
        return chosen, _json_lines(path, lines)
    if chosen == "csv":
        return chosen, _table(path, head, lines, names)
    if chosen == "tsv":
        return chosen, _ids_and_texts(path, list(lines), guessed=format is None)
    return chosen, ((n, {TEXT: line.removesuffix("\n")}) for n, line in enumerate(lines, 1))


def _lines(path: Path) -> Iterator[str]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                if len(line) > MAX_LINE_LENGTH:
                    raise EvalError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} "
                        "characters. Write one example a line."
                    )
                if number == 1 and "\0" in line[:2]:
                    raise UnicodeError  # UTF-16 without a byte-order mark decodes, but wrongly
                yield line
    except UnicodeError as error:
        raise EvalError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise EvalError(f"Cannot read {path}: {cause}. Check the path and the file.") from error


def _json_lines(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            if line.count("[") + line.count("{") > MAX_JSON_DEPTH and _too_deep(row):
                raise RecursionError
        except RecursionError:
            raise EvalError(
                f"{path}, line {number}: nested deeper than the limit of {MAX_JSON_DEPTH} levels."
            ) from None
        except ValueError as error:
            cause = getattr(error, "msg", "too long a number")
            raise EvalError(
                f"{path}, line {number}: not valid JSON ({cause}). Write JSON Lines: one whole "
                "object a line, with no list around them."
            ) from error
        if not isinstance(row, dict):
            raise EvalError(f"{path}, line {number}: not a JSON object. Write one object a line.")
        yield number, row


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        level = [item for item in level if isinstance(item, dict | list)]
        if not level:
            return False
        level = list(chain.from_iterable(i.values() if isinstance(i, dict) else i for i in level))
    return True


def _cell_rows(
    path: Path, lines: Iterable[str], separator: str, *, skipped: int = 0, spaced: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        islice(lines, skipped, None), delimiter=separator, strict=True, skipinitialspace=spaced
    )
    while True:
        number = skipped + reader.line_num + 1
        before = csv.field_size_limit(MAX_LINE_LENGTH)  # the limit is the whole program's
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise EvalError(
                f"{path}, line {number}: broken quoting ({error}). Put such a text in double "
                "quotes, and double the quotes inside it."
            ) from error
        finally:
            csv.field_size_limit(before)
        if cells is None:
            return
        yield number, cells


def _table(
    path: Path, head: list[str], lines: Iterable[str], names: Collection[str]
) -> Iterator[Record]:
    found = find_header(head, names)
    if found is None:
        if start := next((line.strip() for line in head if line.strip()), None):
            raise EvalError(
                f"{path} has no header row with a column named {listing(names)}; it begins "
                f"{start[:60]!r}. Add a header, or say which column to read.",
                setting="column",
            )
        return
    skipped, separator = found
    spaced = f"{separator} " in head[skipped]
    rows = _cell_rows(path, lines, separator, skipped=skipped, spaced=spaced)
    number, cells = next(rows)
    header = [cell.strip().strip('"') for cell in cells]
    named = [field_name(cell) for cell in header if cell]
    if len(set(named)) < len(named):
        raise EvalError(f"{path}, line {number}: two columns have the same name.")
    width = max((i for i, name in enumerate(header, 1) if name), default=0)
    if not header[0]:
        header[0] = "unnamed"  # a data frame's index, which can show that rows were reordered
    for number, cells in rows:
        if len(header) == 1 and len(cells) <= 1:
            yield number, {header[0]: "".join(cells)}  # here a blank row is an empty text
        elif any(cell.strip() for cell in cells):
            if any(cell.strip() for cell in cells[width:]) or len(cells) < width - 1:
                raise EvalError(
                    f"{path}, line {number}: {len(cells)} cells under {width} column names. "
                    f"Put texts that hold {separator!r} or a line break in double quotes."
                )
            cells += [""] * (width - len(cells))
            yield number, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _ids_and_texts(path: Path, lines: list[str], *, guessed: bool) -> Iterator[Record]:
    split = ((n, line.removesuffix("\n").split("\t")) for n, line in enumerate(lines, 1))
    quoted = guessed and is_quoted(path, "".join(lines))
    every_row = _cell_rows(path, lines, "\t") if quoted else split
    rows = [(number, cells) for number, cells in every_row if any(map(str.strip, cells))]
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
    for number, (id_, *text) in rows:
        if not text and len(id_.split()) > 1:
            raise EvalError(
                f"{path}, line {number}: no tab after an id. Write id<TAB>text on every line or, "
                "if the file has no ids, give its format as 'lines'.",
                setting="format",
            )
        yield number, {"id": id_, TEXT: "\t".join(text)}


def _below_the_title(path: Path, rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    """Above numbered rows, a row of one cell is a title, and one of two an unknown header."""
    numbered = [cells[0].strip().isdecimal() for _, cells in rows]
    start = numbered.index(True) if any(numbered) else 0
    start = start if all(numbered[start:]) and 2 * start < len(rows) else 0
    for place, (number, cells) in enumerate(rows[: start + 1]):
        is_header = place < start or field_name(cells[0]) in ID
        if is_header and any(map(str.strip, cells[1:])):
            raise EvalError(
                f"{path}, line {number}: this looks like a header, but none of {listing(cells)} "
                "is a usual name. Say which column to read or, if the line is an example, give "
                "the file's format as 'tsv'.",
                setting="column",
            )
    return rows[start:]
