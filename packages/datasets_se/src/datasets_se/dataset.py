"""A dataset on disk: one JSON Lines file per split, described by dataset.json."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from datasets_se.errors import DataError
from datasets_se.examples import DETECTION, SPLITS, Example, Row, meta_of
from datasets_se.reading import json_lines, lines, sha256

FORMAT = 1
MANIFEST = "dataset.json"
UNKNOWN = "unknown"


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
    """"published", "given" by the user, "row", or the meta field whose values each lie in one split."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def read(self, split: str) -> Iterator[Example]:
        if split not in self.splits:
            raise DataError(
                f"{self.name} has no {split} split, only {', '.join(self.splits)}. "
                f"Make new splits with: se data split {self.folder} --out DIR"
            )
        return _examples(self.folder / f"{split}.jsonl", self.task)


def as_line(row: Row) -> bytes:
    """The one spelling of an example that hashes are taken of. The audit's mark is left out."""
    plain = {"id": row["id"], "input": row["input"], "target": row["target"]}
    if meta := {key: value for key, value in meta_of(row).items() if key != "in_train"}:
        plain["meta"] = meta
    return json.dumps(plain).encode() + b"\n"


def _examples(path: Path, task: str) -> Iterator[Example]:
    for number, row in json_lines(path):
        if problem := _problem(row, task):
            raise DataError(f"{path}, line {number}: {problem}.")
        row["id"] = str(row["id"])
        row["meta"] = row.get("meta") or {}
        yield cast(Example, row)


def _problem(row: Row, task: str) -> str | None:
    if not isinstance(row.get("id"), str | int):
        return 'the example needs an "id"'
    if not isinstance(row.get("input"), str):
        return 'the example needs an "input" that is text'
    target = row.get("target")
    if task == DETECTION:
        if target not in (0, 1):
            return 'the example needs a "target" of 0 or 1'
    elif not isinstance(target, str) and not (task == UNKNOWN and target in (0, 1)):
        return 'the example needs a "target" that is text'
    if not isinstance(meta_of(row), dict):
        return '"meta" must be an object'
    return None


def load(folder: Path | str) -> Dataset:
    """Open a dataset. Counts and hashes always describe the files as they are now.

    A folder written by hand needs no dataset.json; its task and language are then "unknown".
    """
    folder = Path(folder)
    files = {split: path for split in SPLITS if (path := folder / f"{split}.jsonl").is_file()}
    if not files:
        problem = "has no train.jsonl, valid.jsonl or test.jsonl"
        if not folder.is_dir():
            problem = "is not a folder" if folder.exists() else "does not exist"
        raise DataError(
            f"{folder} {problem}. Make a dataset with `se data build` or `se data mine`."
        )
    manifest = _manifest(folder / MANIFEST)
    task = manifest.get("task", UNKNOWN)
    recorded, counts = manifest.get("hashes", {}), manifest.get("splits", {})
    splits, hashes = {}, {}
    for split, path in files.items():
        if isinstance(counts.get(split), int) and recorded.get(split) == sha256(path):
            splits[split], hashes[split] = counts[split], recorded[split]
        else:
            splits[split], hashes[split] = _measure(path, task)
    name, notes = manifest.get("name", folder.resolve().name), manifest.get("notes", [])
    if recorded and (changed := [s for s in SPLITS if recorded.get(s) != hashes.get(s)]):
        # Other rows must not pass under a published name.
        name += "-edited"
        notes = [*notes, f"Changed since the dataset was written: {', '.join(changed)}."]
    return Dataset(
        folder=folder,
        name=name,
        task=task,
        language=manifest.get("language", UNKNOWN),
        splits=splits,
        hashes=hashes,
        dropped=manifest.get("dropped", {}),
        synthetic=manifest.get("synthetic", False),
        split_by=manifest.get("split_by", UNKNOWN),
        origin=manifest.get("origin", {}),
        notes=tuple(notes),
    )


def _measure(path: Path, task: str) -> tuple[int, str]:
    digest, ids = hashlib.sha256(), set()
    for row in _examples(path, task):
        if row["id"] in ids:
            raise DataError(f"{path} has the id {row['id']!r} twice. Give each example its own.")
        ids.add(row["id"])
        digest.update(as_line(row))
    return len(ids), digest.hexdigest()


_FIELD_TYPES = {
    **dict.fromkeys(("name", "task", "language", "split_by"), str),
    **dict.fromkeys(("splits", "hashes", "dropped", "origin"), dict),
    "format": int,
    "synthetic": bool,
    "notes": list,
}


def _manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        manifest = json.loads("".join(lines(path)))
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not valid JSON ({error}).") from None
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
            raise DataError(f'{path}: "{key}" must be a {kind.__name__}.')
    return manifest
