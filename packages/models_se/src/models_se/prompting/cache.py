"""Replies and vectors on disk, one file each, so that a rerun pays only for what is missing."""

import hashlib
import json
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from models_se.errors import ModelError

FORMAT = 1


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str
    model: str
    usage: Mapping[str, int] | None = None
    refusal: str | None = None
    dropped: Sequence[str] | None = None  # request fields that the server would not take


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def entry_path(folder: Path, request: object) -> Path:
    name = digest(request)
    return folder / name[:2] / f"{name}.json"


def read_entry(path: Path) -> dict[str, Any]:
    """Empty if it is absent or damaged, and must be asked for again."""
    try:
        entry: dict[str, Any] = json.loads(path.read_bytes())
        if entry["format"] > FORMAT:
            raise ModelError(
                f"{path} has chat cache format {entry['format']}, and this release reads up to "
                f"format {FORMAT}. Upgrade t4se."
            )
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return {}
    return entry


def write_entry(path: Path, entry: Mapping[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    given = {name: value for name, value in entry.items() if value is not None}
    try:
        partial.write_text(json.dumps({"format": FORMAT, **given}), encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def read(path: Path) -> Reply | None:
    entry = read_entry(path)
    needed = [entry.get(name) for name in ("text", "finish_reason", "model")]
    # Release 0.1 stored replies that broke off with an error.
    if not all(isinstance(each, str) for each in needed) or entry["finish_reason"] == "error":
        return None
    return Reply(**{name: entry[name] for name in Reply.__dataclass_fields__ if name in entry})


def write(path: Path, reply: Reply) -> None:
    write_entry(path, asdict(reply))
