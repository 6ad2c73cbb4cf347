"""Streams of lines and records from files, compressed or not, with errors that name the place."""

import bz2
import gzip
import hashlib
import io
import json
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import zip_longest
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import ijson

from datasets_se.errors import DataError

MAX_LINE = 16 * 2**20
"""Characters in one line, table cell or record."""
_MAX_DEPTH = 100  # the streaming parser's memory grows with the square of the depth

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}
_STEPS = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}

Record = dict[str, Any]


def plain_name(path: Path) -> str:
    """A file's name without its compression suffix."""
    return path.stem if path.suffix.lower() in _OPENERS else path.name


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_web_page(start: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype html|html|\?xml)", start, re.IGNORECASE))


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            if is_web_page(file.peek(64)[:64]):
                raise DataError(f"{path} is a web page, not data. Download the file again.")
            yield file
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        if getattr(error, "errno", None):
            raise
        raise DataError(
            f"{path} is cut off or is not a {path.suffix} file ({error}). Download it again."
        ) from None


@contextmanager
def open_text(path: Path, *, newline: str = "\n", errors: str = "strict") -> Iterator[IO[str]]:
    with open_bytes(path) as file:
        try:
            yield io.TextIOWrapper(file, encoding="utf-8-sig", errors=errors, newline=newline)
        except UnicodeDecodeError:
            raise DataError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def lines(
    path: Path, *, newline: str = "\n", errors: str = "strict", limit: int = MAX_LINE
) -> Iterator[str]:
    """Lines with their ends. By default a lone carriage return, common in code, ends none."""
    with open_text(path, newline=newline, errors=errors) as text:
        for number, line in enumerate(iter(partial(text.readline, limit + 1), ""), 1):
            if len(line) > limit:
                raise DataError(f"{path}, line {number}: over {limit:,} characters, the limit.")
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


def _not_a_number(_: str) -> None:
    """Python writes NaN for a missing value, and JSON has no such word."""


_decode = json.JSONDecoder(parse_constant=_not_a_number).decode


def parsed(text: str, place: object) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{place}: not valid JSON ({getattr(error, 'msg', error)}).") from None


def json_lines(path: Path) -> Iterator[tuple[int, Record]]:
    name = str(path)
    for number, line in enumerate(lines(path, newline=""), 1):
        if line.isspace():
            continue
        if line.lstrip().startswith("["):
            raise DataError(f"{path}, line {number}: expected one object per line, not an array.")
        record = parsed(line, f"{name}, line {number}")
        if not isinstance(record, dict):
            raise DataError(f"{path}, line {number}: expected one JSON object per line.")
        yield number, record


def json_members(path: Path) -> Iterator[tuple[str, Any]]:
    """The members of one large JSON object."""
    yield from ijson.kvitems(ijson.parse(_json_events(path)), "")


def json_array(path: Path) -> Iterator[tuple[int, Record]]:
    for number, record in enumerate(ijson.items(ijson.parse(_json_events(path)), "item"), 1):
        if not isinstance(record, dict):
            raise DataError(f"{path}, record {number}: expected a JSON object.")
        yield number, record


def _json_events(path: Path) -> Iterator[tuple[str, Any]]:
    """The parser's events, with each record held to the limits of a line."""
    depth = size = 0

    def read(count: int) -> bytes:
        nonlocal size
        if size > MAX_LINE + count:
            raise DataError(f"{path} has a record of over {MAX_LINE:,} bytes, the limit.")
        block = file.read(count).encode()
        size += len(block)
        return block

    with open_text(path) as file:
        try:
            for event in ijson.basic_parse(SimpleNamespace(read=read), use_float=True):
                depth += _STEPS.get(event[0], 0)
                if depth > _MAX_DEPTH:
                    raise DataError(f"{path} is nested over {_MAX_DEPTH} levels deep, the limit.")
                if depth <= 1:
                    size = 0
                yield event
        except ijson.JSONError as error:
            raise DataError(f"{path} is not valid JSON: {str(error).splitlines()[0]}") from None
