"""A dataset on disk: one JSON Lines file per split, described by dataset.json."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from datasets_se.errors import DataError
from datasets_se.examples import (
    SPLIT_WORD,
    SPLITS,
    UNKNOWN,
    Example,
    Row,
    meta_of,
    split_named,
)
from datasets_se.files.reading import MAX_LINE, json_lines, lines, parsed, plain_name
from datasets_se.files.tables import TABLE
from datasets_se.tasks import TASKS, Task, task_named

FORMAT = 1
MANIFEST = "dataset.json"

_encode = json.JSONEncoder(default=str).encode  # Parquet has dates, and JSON has none


@dataclass(frozen=True)
class Dataset:
    """A handle on a dataset's folder. The examples stay on disk until they are read."""

    folder: Path
    name: str
    task: str
    language: str
    splits: Mapping[str, int]
    hashes: Mapping[str, str]
    dropped: Mapping[str, int] = field(default_factory=dict)
    synthetic: bool = False
    split_by: str = UNKNOWN
    """One of published, given (by the user) and row, or the meta field that was kept together."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    kind: str = UNKNOWN
    """One of generation, classification and ranking. A built-in task's name decides it."""

    def __post_init__(self) -> None:
        if self.task in TASKS:
            object.__setattr__(self, "kind", TASKS[self.task].kind)

    @property
    def is_unverified(self) -> bool:
        """Whether any of it came from a mirror, with no published checksum to vouch for it."""
        return _is_unverified(self.origin)

    def read(self, split: str) -> Iterator[Example]:
        if split not in self.splits:
            raise DataError(
                f"{self.name} has no {split} split, only {', '.join(self.splits)}. "
                f"Make new splits with: se data split {self.folder} --out DIR"
            )
        return _examples(self.folder / f"{split}.jsonl", task_of(self))


def _is_unverified(origin: Mapping[str, Any]) -> bool:
    own = origin.get("mirror", {}).get("published") is False
    return own or any(map(_is_unverified, origin.get("parts", ())))


def task_of(dataset: Dataset) -> Task:
    return TASKS.get(dataset.task) or Task(dataset.task, dataset.kind)


def as_line(row: Row) -> bytes:
    """The one spelling of an example that hashes are taken of. The audit's mark is left out."""
    plain = {"id": row["id"], "input": row["input"], "target": row["target"]}
    meta = meta_of(row)
    if kept := {key: meta[key] for key in sorted(meta) if key != "in_train"}:
        plain["meta"] = kept
    return _encode(plain).encode() + b"\n"


def _examples(path: Path, task: Task) -> Iterator[Example]:
    for number, row in json_lines(path):
        if problem := problem_with(row, task):
            raise DataError(f"{path}, line {number}: {problem}.")
        yield conformed(row, task)


def conformed(row: dict[str, Any], task: Task) -> Example:
    """A sound row, changed in place to have text for its id and a number for its label."""
    row["id"] = str(row["id"])
    row["meta"] = row.get("meta") or {}
    if task.has_labels or not isinstance(row["target"], str):
        row["target"] = int(row["target"])
    return cast(Example, row)


def problem_with(row: Row, task: Task) -> str | None:
    if not isinstance(row.get("id"), str | int):
        return 'the example needs an "id"'
    if not isinstance(row.get("input"), str):
        return 'the example needs an "input" that is text'
    target = row.get("target")
    if task.has_labels:
        if target not in (0, 1, "0", "1"):
            return 'the example needs a "target" of 0 or 1'
    elif not isinstance(target, str) and not (task.kind == UNKNOWN and target in (0, 1)):
        return 'the example needs a "target" that is text'
    if not isinstance(meta_of(row), dict):
        return '"meta" must be an object'
    return None


def load(folder: Path | str) -> Dataset:
    """Open a dataset. Counts and hashes always describe the files as they are now.

    A folder written by hand needs no dataset.json; its task, kind and language are then "unknown".
    """
    folder = Path(folder)
    manifest, files = _manifest(folder / MANIFEST), _split_files(folder)
    try:
        task = task_named(manifest.get("task", UNKNOWN), manifest.get("kind"))
    except DataError as error:
        raise DataError(f"{folder / MANIFEST}: {error}") from None
    recorded = manifest.get("hashes", {})
    splits, hashes = {}, {}
    for split, path in files.items():
        splits[split], hashes[split] = _lines_and_hash(path)
        if hashes[split] != recorded.get(split):
            splits[split], hashes[split] = _measure(path, task)
    name, notes = manifest.get("name") or folder.resolve().name, manifest.get("notes", [])
    if recorded and (changed := [s for s in SPLITS if recorded.get(s) != hashes.get(s)]):
        # Other rows must not pass under a published name.
        name += "-edited"
        notes = [*notes, f"Changed since the dataset was written: {', '.join(changed)}."]
    return Dataset(
        folder=folder,
        name=name,
        task=task.name,
        kind=task.kind,
        language=manifest.get("language", UNKNOWN),
        splits=splits,
        hashes=hashes,
        dropped=manifest.get("dropped", {}),
        synthetic=manifest.get("synthetic", False),
        split_by=manifest.get("split_by", UNKNOWN),
        origin=manifest.get("origin", {}),
        notes=tuple(notes),
    )


def _split_files(folder: Path) -> dict[str, Path]:
    advice = "Make a dataset with `se data build` or `se data mine`."
    if not folder.is_dir():
        problem = "is not a folder" if folder.exists() else "does not exist"
        raise DataError(f"{folder} {problem}. {advice}")
    files = {split: path for split in SPLITS if (path := folder / f"{split}.jsonl").is_file()}
    for path in sorted(folder.iterdir()):
        # To pass over such a file would hide a whole split from the audit.
        is_a_split = re.fullmatch(SPLIT_WORD + TABLE, plain_name(path), re.IGNORECASE)
        if is_a_split and (split := split_named(path.name)) not in files:
            raise DataError(
                f"{folder} has {path.name}, where a dataset has {split}.jsonl. "
                f"Convert it: se data build NAME --from {folder} --task T --language L --out DIR"
            )
    if not files:
        raise DataError(f"{folder} has no train.jsonl, valid.jsonl or test.jsonl. {advice}")
    return files


def _lines_and_hash(path: Path) -> tuple[int, str]:
    """What `_measure` gives, without parsing, if the file is just as we wrote it."""
    count, digest = 0, hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            count += block.count(b"\n")
            digest.update(block)
    return count, digest.hexdigest()


def _measure(path: Path, task: Task) -> tuple[int, str]:
    digest, ids = hashlib.sha256(), set()
    for row in _examples(path, task):
        if row["id"] in ids:
            raise DataError(f"{path} has the id {row['id']!r} twice. Give each example its own.")
        ids.add(row["id"])
        digest.update(as_line(row))
    return len(ids), digest.hexdigest()


_FIELD_TYPES = {
    **dict.fromkeys(("name", "task", "kind", "language", "split_by"), str),
    **dict.fromkeys(("splits", "hashes", "dropped", "origin"), dict),
    "format": int,
    "synthetic": bool,
    "notes": list,
}


_TYPE_NAMES = {
    str: "text",
    dict: "an object",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
}


def _manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    if path.stat().st_size > MAX_LINE:
        raise DataError(f"{path} is too large to be a dataset's description. Give it another name.")
    manifest = parsed("".join(lines(path)), path)
    if not isinstance(manifest, dict):
        raise DataError(f"{path} must hold one JSON object.")
    if isinstance(version := manifest.get("format"), int) and version > FORMAT:
        raise DataError(
            f"{path} has dataset format {version}, and this release reads up to {FORMAT}. "
            "Upgrade t4se."
        )
    manifest = {key: value for key, value in manifest.items() if value is not None}
    for key, kind in _FIELD_TYPES.items():
        if key in manifest and not isinstance(manifest[key], kind):
            raise DataError(f'{path}: "{key}" must be {_TYPE_NAMES[kind]}.')
    for key in manifest.keys() & {"task", "kind", "language"}:
        manifest[key] = manifest[key].strip().lower()
    return manifest
