"""The layouts that files of texts come in, each read as records with named fields."""

import gzip
import lzma
import zlib
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading import delimited, json_files, packed
from evalkit.reading.delimited import MAX_LINE_LENGTH
from evalkit.reading.fields import TEXT, Place, Record, Wanted
from evalkit.reading.recognition import recognise

FORMATS = ("jsonl", "csv", "tsv", "lines")

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".xz": lzma.open}
_LINES_TO_INSPECT = 50


def read_records(
    path: Path, format: str | None, wanted: Wanted, split: str | None = None
) -> tuple[str, Iterator[Record]]:
    """The file's layout and its rows. `format` tells apart only the layouts that are text."""
    if format is not None and format not in FORMATS:
        raise EvalError(
            f"Unknown format {format!r}. Choose from: {', '.join(FORMATS)}.", setting="format"
        )
    suffix = (path.with_suffix("") if path.suffix.lower() in _OPENERS else path).suffix.lower()
    if path.is_dir():
        return "arrow", packed.folder(path, split)
    if suffix in packed.ARROW:
        return "arrow", packed.arrow([path])
    if suffix in packed.WORKBOOKS:
        return "csv", packed.workbook(path, wanted)

    rest = _lines(path, limited=suffix != ".json")  # a JSON array is often one long line
    head = list(islice(rest, _LINES_TO_INSPECT))
    lines = chain(head, rest)
    chosen = format or recognise(path, suffix, head, wanted.texts)
    if chosen == "jsonl":
        return chosen, json_files.records(path, head, lines, wanted)
    if chosen == "csv":
        return chosen, delimited.table(path, head, lines, wanted)
    if chosen == "tsv":
        return chosen, delimited.ids_and_texts(path, list(lines), guessed=format is None)
    numbered = enumerate(lines, 1)
    return chosen, ((Place("line", n), {TEXT: line.removesuffix("\n")}) for n, line in numbered)


def _lines(path: Path, *, limited: bool) -> Iterator[str]:
    most = MAX_LINE_LENGTH + 1 if limited else -1
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rt", encoding="utf-8-sig") as file:
            for number, line in enumerate(iter(lambda: file.readline(most), ""), 1):
                if len(line) == most:
                    raise EvalError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE_LENGTH:,} "
                        "characters. Write one example a line."
                    )
                yield line
    except UnicodeError as error:
        raise EvalError(
            f"{path} is not UTF-8 text. Save it with the UTF-8 encoding or, if it is Parquet or a "
            "workbook, give its name the ending .parquet or .xlsx."
        ) from error
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise EvalError(f"Cannot read {path}: {cause}. Check the path and the file.") from error
