"""The layouts that files of texts come in, each read as numbered records with named fields."""

import csv
import gzip
import json
import lzma
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError

Record = tuple[int, dict[str, Any]]
"""A line number, and the fields of the row that starts there."""

FORMATS = ("jsonl", "csv", "tsv", "lines")
TEXT = "text"  # the field that holds the text in layouts without names
MAX_LINE_LENGTH = 16_000_000

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
_LINES_TO_INSPECT = 50
_ID_AND_TAB = re.compile(r" *\w\S* *\t")


def field_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().lower())


def read_records(path: Path, format: str | None, names: Collection[str]) -> Iterator[Record]:
    """`names` are the fields that may hold the text; a row with one of them is a table's header."""
    if format is not None and format not in FORMATS:
        raise EvalError(f"Unknown format {format!r}. Choose from: {', '.join(FORMATS)}.")
    rest = _lines(path)
    head = list(islice(rest, _LINES_TO_INSPECT))
    lines = chain(head, rest)
    chosen = format or _recognise(path, head, names)
    if chosen == "jsonl":
        return _json_lines(path, lines)
    if chosen == "csv":
        return _table(path, head, lines, names)
    if chosen == "tsv":
        return _ids_and_texts(path, lines, guessed=format is None)
    return ((number, {TEXT: line.removesuffix("\n")}) for number, line in enumerate(lines, 1))


def _lines(path: Path) -> Iterator[str]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
                if len(line) > MAX_LINE_LENGTH:
                    raise EvalError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} "
                        "characters. Write one example a line."
                    )
                if number == 1 and "\0" in line:
                    raise UnicodeError  # UTF-16 without a byte-order mark decodes, but wrongly
                yield line
    except UnicodeError as error:
        raise EvalError(f"{path} is not UTF-8 text. Save it with the UTF-8 encoding.") from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise EvalError(f"Cannot read {path}: {cause}. Check the path and the file.") from error


def _recognise(path: Path, head: list[str], names: Collection[str]) -> str:
    suffix = (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()
    filled = [line for line in head if line.strip()]
    if suffix in (".jsonl", ".json", ".ndjson") or (filled and _is_object(filled[0])):
        return "jsonl"
    if suffix == ".csv" or _has_header(head, names):
        return "csv"
    tabbed = sum(bool(_ID_AND_TAB.match(line)) for line in filled)
    several_words = sum(len(line.split()) > 1 for line in filled)
    return "tsv" if suffix == ".tsv" or 2 * tabbed > several_words else "lines"


def _is_object(line: str) -> bool:
    return re.match(r'\s*\{\s*"[^"]+"\s*:', line) is not None


def _has_header(head: list[str], names: Collection[str]) -> bool:
    """Whether a file of any name is a table. A text can be "output" too, so this asks for more."""
    found = _find_header(head, names)
    if found is None:
        return False
    place, separator = found
    cells = [field_name(cell) for cell in _cells(head[place], separator)]
    if not all(re.fullmatch(r"[\w.:@]*", cell) for cell in cells):
        return False
    if separator != "\t":
        return len(cells) > 1 and bool({"id", "idx"} & set(cells))
    above = any(_ID_AND_TAB.match(line) and len(line.split()) > 1 for line in head[:place])
    return len(cells) > 1 and not above and not re.search(r"\d", cells[0])


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip().strip('"') for cell in line.split(separator)]


def _find_header(head: list[str], names: Collection[str]) -> tuple[int, str] | None:
    """The header's place and separator. A title above it may be one of the names, too."""
    alone = None
    for place, line in enumerate(head):
        for separator in "\t,;|":
            cells = [field_name(cell) for cell in _cells(line, separator) if cell]
            if any(re.sub(r"_?\d+$", "", cell) in names or cell in names for cell in cells):
                if len(cells) > 1:
                    return place, separator
                alone = alone or (place, next((s for s in "\t;|" if s in line), ","))
    return alone


def _json_lines(path: Path, lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deeply nested or too long a number")
            raise EvalError(
                f"{path}, line {number}: not valid JSON ({cause}). Write one whole object a line."
            ) from error
        if not isinstance(row, dict):
            raise EvalError(f"{path}, line {number}: not a JSON object. Write one object a line.")
        yield number, row


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(MAX_LINE_LENGTH)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def _table(
    path: Path, head: list[str], lines: Iterable[str], names: Collection[str]
) -> Iterator[Record]:
    found = _find_header(head, names)
    if found is None:
        raise EvalError(
            f"{path} has no header row with a column named {' or '.join(names)}. "
            "Add one, or say which column to read."
        )
    skipped, separator = found
    reader = csv.reader(islice(lines, skipped, None), delimiter=separator, strict=True)
    header: list[str] = []
    while True:
        number = skipped + reader.line_num + 1
        try:
            with _long_cells():
                cells = next(reader, None)
        except csv.Error as error:
            raise EvalError(
                f"{path}, line {number}: broken quoting ({error}). Put such a text in double "
                "quotes, and double the quotes inside it."
            ) from error
        if cells is None:
            return
        if not header:
            header = [cell.strip().strip('"') for cell in cells]
            named = [field_name(cell) for cell in header if cell]
            if len(set(named)) < len(named):
                raise EvalError(f"{path}, line {number}: two columns have the same name.")
        elif len(header) == 1 and len(cells) <= 1:
            yield number, {header[0]: "".join(cells)}  # here a blank row is an empty text
        elif any(cell.strip() for cell in cells):
            width = max(i for i, name in enumerate(header, 1) if name)
            if any(cell.strip() for cell in cells[width:]) or len(cells) < width - 1:
                raise EvalError(
                    f"{path}, line {number}: {len(cells)} cells under {width} column names. "
                    f"Put texts that hold {separator!r} or a line break in double quotes."
                )
            cells += [""] * (width - len(cells))
            yield number, {name: cell for name, cell in zip(header, cells, strict=False) if name}


def _ids_and_texts(path: Path, lines: Iterable[str], *, guessed: bool) -> Iterator[Record]:
    rows = with_more_tabs = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        id_, tab, text = line.removesuffix("\n").partition("\t")
        if not tab and len(id_.split()) > 1:
            raise EvalError(
                f"{path}, line {number}: no tab after an id. Write id<TAB>text on every line or, "
                "if the file has no ids, give its format as 'lines'."
            )
        rows += 1
        with_more_tabs += "\t" in text.strip()
        yield number, {"id": id_, TEXT: text}
    if guessed and rows == with_more_tabs > 0:
        raise EvalError(
            f"{path} has more than two columns and no header that names them. Add a header or, "
            "if the further tabs are part of the texts, give its format as 'tsv'."
        )
