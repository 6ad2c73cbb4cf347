"""Checksums: SHA-256 in hex, or `md5:` or `sha1:` and hex where only that was published."""

import hashlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from datasets_se.errors import DataError

_FORM = r"[0-9a-f]{64}|md5:[0-9a-f]{32}|sha1:[0-9a-f]{40}"


def normal(checksum: str) -> str:
    """The one spelling of a checksum, so that equal ones compare equal."""
    text = checksum.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(_FORM, text):
        raise DataError(
            f"Give the checksum as SHA-256 in hex, or as md5:HEX or sha1:HEX, not {checksum!r}."
        )
    return text


def mismatch(
    path: Path,
    checksum: str,
    opener: Callable[[Path], AbstractContextManager[IO[bytes]]] = lambda path: path.open("rb"),
) -> str | None:
    """The file's real checksum if it is not the expected one."""
    algorithm, colon, expected = normal(checksum).rpartition(":")
    digest = hashlib.new(algorithm or "sha256")
    with opener(path) as file:
        while block := file.read(2**20):
            digest.update(block)
    return None if digest.hexdigest() == expected else algorithm + colon + digest.hexdigest()
