"""Writing files so that a crash leaves the old content or the new, never a part."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from se_cli.errors import StudyError


@contextmanager
def replacing(path: Path) -> Iterator[TextIO]:
    """Open a text file that takes its name only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        # A file name in another encoding, or a lone surrogate from JSON, has no UTF-8 form.
        with partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(text)


def json_text(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False) + "\n"


def write_json(path: Path, value: object) -> None:
    write_text(path, json_text(value))


def write_jsonl(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with replacing(path) as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)


def read_manifest(path: Path, known_format: int) -> dict[str, Any]:
    """Read one of our JSON records, refusing a format newer than this release knows."""
    try:
        manifest = json.loads(path.read_bytes())
    except ValueError as error:
        raise StudyError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        raise StudyError(f"{path} has no format version, so se did not write it.")
    if manifest["format"] > known_format:
        raise StudyError(
            f"{path} has format {manifest['format']}, and this release reads up to format "
            f"{known_format}. Upgrade t4se."
        )
    return manifest


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_hash(value: object) -> str:
    """A hash of plain values that does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
