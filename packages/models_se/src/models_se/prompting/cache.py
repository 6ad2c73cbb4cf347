"""Replies on disk, one file each, so that a rerun pays only for what is missing."""

import hashlib
import json
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

from models_se.errors import ModelError

FORMAT = 1


@dataclass(frozen=True)
class Reply:
    text: str
    finish_reason: str
    model: str


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def entry_path(folder: Path, request: object) -> Path:
    name = digest(request)
    return folder / name[:2] / f"{name}.json"


def read(path: Path) -> Reply | None:
    """The stored reply, or None if it is absent or damaged and must be asked for again."""
    try:
        entry = json.loads(path.read_bytes())
        if entry["format"] > FORMAT:
            raise ModelError(
                f"{path} has chat cache format {entry['format']}, and this release reads up to "
                f"format {FORMAT}. Upgrade t4se."
            )
        return Reply(entry["text"], entry["finish_reason"], entry["model"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def write(path: Path, reply: Reply) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        partial.write_text(json.dumps({"format": FORMAT, **asdict(reply)}), encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
