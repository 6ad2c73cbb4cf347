"""Streams of lines and records from files, compressed or not, with errors that name the place."""

import bz2
import csv
import gzip
import hashlib
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import IO, Any

import ijson

from datasets_se.errors import DataError

MAX_LINE = 64 * 2**20
"""Characters in one line or one table cell."""

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER = 20

Record = dict[str, Any]


def plain_name(path: Path) -> str:
    """A file's name without its compression suffix."""
    return path.stem if path.suffix.lower() in _OPENERS else path.name


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_web_page(start: bytes) -> bool:
    return bool(re.match(rb"\s*<(!doctype html|html|\?xml)", start, re.IGNORECASE))


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            if is_web_page(file.peek(64)[:64]):
                raise DataError(f"{path} is a web page, not data. Download the file again.")
            if file.peek(3)[:3] == b"\xef\xbb\xbf":
                file.read(3)
            yield file
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "errno", None):
            raise
        raise DataError(
            f"{path} is cut off or is not a {path.suffix} file ({error}). Download it again."
        ) from None


def lines(
    path: Path, *, newline: str = "\n", errors: str = "strict", limit: int = MAX_LINE
) -> Iterator[str]:
    """Lines with their ends. By default a lone carriage return, common in code, ends none."""
    with open_bytes(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", errors=errors, newline=newline)
        while line := text.readline(limit + 1):
            if len(line) > limit:
                raise DataError(f"{path} has a line of over {limit:,} characters, the limit.")
            yield line


def aligned(*paths: Path) -> Iterator[tuple[str, ...]]:
    """Line n of each file, trimmed. Blank lines at the very end of the files do not count."""
    blank = 0
    for number, row in enumerate(zip_longest(*map(lines, paths))):
        texts = tuple((line or "").strip() for line in row)
        if not any(texts):
            blank += 1
            continue
        if None in row:
            longer = next(path for path, text in zip(paths, texts, strict=True) if text)
            raise DataError(
                f"Files of unequal length: {paths[row.index(None)]} has no line {number + 1}, "
                f"but {longer} has. Their lines must pair up; get both again."
            )
        yield from [("",) * len(paths)] * blank
        blank = 0
        yield texts


def json_lines(path: Path) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines(path), 1):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too deep or too long a value")
            raise DataError(f"{path}, line {number}: not valid JSON ({cause}).") from None
        if not isinstance(record, dict):
            raise DataError(f"{path}, line {number}: expected one JSON object per line.")
        yield number, record


def json_members(path: Path) -> Iterator[tuple[str, Any]]:
    """The members of one large JSON object."""
    with open_bytes(path) as file, _json_errors(path):
        yield from ijson.kvitems(file, "", use_float=True)


def _json_array(path: Path) -> Iterator[tuple[int, Record]]:
    with open_bytes(path) as file, _json_errors(path):
        for number, record in enumerate(ijson.items(file, "item", use_float=True), 1):
            if not isinstance(record, dict):
                raise DataError(f"{path}, record {number}: expected a JSON object.")
            yield number, record


@contextmanager
def _json_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except ijson.JSONError as error:
        raise DataError(f"{path} is not valid JSON: {str(error).splitlines()[0]}") from None


def _parquet(path: Path) -> Iterator[tuple[int, Record]]:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256)
        yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
    except pyarrow.ArrowInvalid:
        raise DataError(f"{path} is cut off or is not Parquet. Download it again.") from None


def column_name(header: str) -> str:
    """Headers match whatever their letter case and spacing: `CWE ID` is `cwe_id`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def _table(path: Path, required: Collection[str]) -> Iterator[tuple[int, Record]]:
    """Rows below the first line that names all the required columns, whatever separates them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    stream = lines(path, newline="")
    top = list(islice(stream, _LINES_ABOVE_HEADER))
    readings = [
        (above, separator, [column_name(cell) for cell in cells])
        for above, line in enumerate(top)
        for separator in _SEPARATORS
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
    ]
    if not readings:
        raise DataError(f"{path} is empty.")
    above, separator, header = max(
        readings, key=lambda reading: (sum(c in reading[2] for c in required), len(reading[2]) > 1)
    )
    require(path, required, header)
    if twice := [name for name in required if header.count(name) > 1]:
        raise DataError(f"{path} has two columns named {twice[0]!r}. Rename one.")
    padded = f"{separator} " in top[above]
    reader = csv.reader(
        chain(top[above + 1 :], stream), delimiter=separator, skipinitialspace=padded, strict=True
    )
    needed = 1 + max(header.index(name) for name in required)
    try:
        for cells in reader:
            number = above + 1 + reader.line_num
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) < needed or any(cell.strip() for cell in cells[len(header) :]):
                raise DataError(
                    f"{path}, line {number}: {len(cells)} cells under {len(header)} headings. "
                    f"Put quotes around each cell that holds {separator!r} or a line break."
                )
            yield number, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        number = above + 1 + reader.line_num
        raise DataError(f"{path}, line {number}: broken quoting ({error}).") from None


def require(place: object, required: Collection[str], found: Collection[str]) -> None:
    if missing := [name for name in required if name not in found]:
        columns = ", ".join(name[:40] for name in islice(filter(None, found), 30))
        raise DataError(f"{place} has no column {missing[0]!r}. Its columns are: {columns}.")


def records(
    path: Path, required: Sequence[str], *, suffix: str = ""
) -> Iterator[tuple[str, Record]]:
    """Each record of a CSV, TSV, JSON, JSON Lines or Parquet file, after a name for its place."""
    suffix = suffix or Path(plain_name(path)).suffix.lower()
    if suffix == ".parquet":
        unit, rows = "row", _parquet(path)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        with open_bytes(path) as file:
            is_array = file.read(4096).lstrip().startswith(b"[")
        unit, rows = ("record", _json_array(path)) if is_array else ("line", json_lines(path))
    else:
        unit, rows = "line", _table(path, required)
    names: dict[str, str] = {}
    for number, row in rows:
        if not row.keys() <= names.keys():
            names = {key: column_name(key) for key in row}
        record = {names[key]: value for key, value in row.items()}
        place = f"{path}, {unit} {number}"
        require(place, required, record)
        yield place, record
