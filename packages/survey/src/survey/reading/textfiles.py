"""Reading the text files and tables that people hand us, and writing files whole."""

import csv
import io
import os
import re
import threading
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from survey.errors import SurveyError

MAX_TEXT_BYTES = 200_000_000
MAX_LINE_LENGTH = 1_000_000
_ROWS_ABOVE_HEADER = 20

Row = tuple[int, dict[str, str]]
"""A row's first line, and its cells by column name."""


def read_text(path: Path) -> str:
    if not path.is_file():
        raise SurveyError(f"{path} is not a file. Check the path.")
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise SurveyError(f"{path} is over {MAX_TEXT_BYTES // 10**6} MB. Split it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise SurveyError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from error
    if "\0" in text:
        raise SurveyError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    for line, content in enumerate(text.split("\n"), 1):
        if len(content) > MAX_LINE_LENGTH:
            raise SurveyError(
                f"{path}, line {line}: over {MAX_LINE_LENGTH:,} characters. Is this the right file?"
            )
    return unicodedata.normalize("NFC", text)


def column_name(header: str) -> str:
    return re.sub(r"[\W_]+", "_", header.lower()).strip("_")


def read_table(
    path: Path, text: str, is_header: Callable[[list[str]], bool]
) -> tuple[list[str], list[Row]] | None:
    """The header and rows of a delimited file, or None if no row is its header.

    Cells beyond the header's are joined under the name "".
    """
    candidates = []
    for delimiter in ",;\t|":
        rows = _rows(path, text, delimiter)
        try:
            for _, (line, cells) in zip(range(_ROWS_ABOVE_HEADER), rows, strict=False):
                names = [column_name(cell) for cell in cells]
                if is_header(names):
                    candidates.append((-len(names), line, delimiter, names, rows))
                    break
        except SurveyError:  # quotes make no sense under a wrong delimiter
            continue
    if not candidates:
        return None
    _, _, _, header, rows = min(candidates, key=lambda candidate: candidate[:3])
    names = [name or f"column_{i + 1}" for i, name in enumerate(header)]
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise SurveyError(f"{path} has two columns named '{repeated[0]}'. Rename or remove one.")
    return names, [
        (line, {**dict(zip(names, cells, strict=False)), "": "".join(cells[len(names) :])})
        for line, cells in rows
        if [column_name(cell) for cell in cells] != header  # exports joined end to end
    ]


def _rows(path: Path, text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # Scopus puts a paper's whole reference list in one cell.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    lines = io.StringIO(text).readlines()
    read = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    reader, line = read(lines), 1
    try:
        for cells in reader:
            # A quote that is never closed would silently swallow the rows below it.
            if reader.line_num > line:
                list(read(lines[line - 1 : reader.line_num], strict=True))
            if any(re.search(r"\w", cell) for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise SurveyError(f"{path}, line {line}: a quote is not closed. Mend that row.") from error


def write_whole(path: Path, content: bytes) -> None:
    """Write a file that takes its name only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}.{threading.get_ident()}.partial")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
