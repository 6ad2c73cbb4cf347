"""Checksums: SHA-256 in hex, or else `md5:`, `sha1:` or `git:` and hex.

The last is the id that git gives a file's content, as `git hash-object` prints it.
"""

import hashlib
import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from datasets_se.errors import DataError

_FORM = r"[0-9a-f]{64}|md5:[0-9a-f]{32}|(sha1|git):[0-9a-f]{40}"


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
    digest = hashlib.new({"": "sha256", "git": "sha1"}.get(algorithm, algorithm))
    if algorithm == "git":
        digest.update(b"blob %d\0" % path.stat().st_size)
    with opener(path) as file:
        while block := file.read(2**20):
            digest.update(block)
    return None if digest.hexdigest() == expected else algorithm + colon + digest.hexdigest()
