"""A study as a folder that a reviewer can check: references, predictions, settings and hashes."""

import hashlib
import math
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

import evalkit
from se_cli import predictions
from se_cli.errors import StudyError
from se_cli.files import file_hash, read_manifest, write_json
from se_cli.study.analysis import analyse
from se_cli.study.compute import Progress, no_progress
from se_cli.study.evidence import CellEvidence, Evidence, Record
from se_cli.study.machine import versions
from se_cli.study.results import Outcome, Results

FORMAT = 1

_INDEX, _RESULTS = "bundle.json", "results.json"

R = TypeVar("R", bound=Record)


class _Index(Record):
    format: int
    versions: dict[str, str]
    sha256: dict[str, str]
    evidence: Evidence


@dataclass(frozen=True)
class Verification:
    cells: int
    comparisons: int
    differences: Sequence[str]


def check_destination(folder: Path) -> None:
    """Refuse a folder in which a bundle could overwrite someone's files."""
    if folder.exists() and not (folder / _INDEX).is_file():
        if not folder.is_dir():
            raise StudyError(f"{folder} is a file. Choose a new folder for the bundle.")
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise StudyError(f"{folder} is not empty and not a bundle. Choose a new folder.")


def write_bundle(outcome: Outcome, folder: Path) -> Outcome:
    """Copy a study out of the run store, without weights. An earlier bundle there is replaced."""
    check_destination(folder)
    earlier = _index(folder).sha256 if (folder / _INDEX).exists() else {}
    names: dict[Path, Path] = {}
    for cell in outcome.evidence.cells:
        names.setdefault(cell.references, _file_name("references", names, cell.task, cell.test))
        if cell.predictions:
            names.setdefault(cell.predictions, _file_name("predictions", names, cell.label))
    cells = [
        cell.model_copy(
            update={
                "references": names[cell.references],
                "predictions": names[cell.predictions] if cell.predictions else None,
            }
        )
        for cell in outcome.evidence.cells
    ]
    index = _Index(
        format=FORMAT,
        versions=versions(),
        sha256={new.as_posix(): file_hash(outcome.root / old) for old, new in names.items()},
        evidence=outcome.evidence.model_copy(update={"cells": cells}),
    )

    for stale in map(Path, earlier.keys() - index.sha256.keys()):
        (folder / stale).unlink(missing_ok=True)
        predictions.manifest_path(folder / stale).unlink(missing_ok=True)
    # The index comes first: a bundle cut short then fails verification and can be written again.
    write_json(folder / _INDEX, index.model_dump(mode="json"))
    for old, new in names.items():
        (folder / new).parent.mkdir(exist_ok=True)
        if not (folder / new).exists() or not (folder / new).samefile(outcome.root / old):
            shutil.copyfile(outcome.root / old, folder / new)
    for cell in cells:
        if cell.predictions:
            described = {"model": cell.model, "seed": cell.seed, **cell.settings}
            manifest = {"settings": described, "provenance": cell.provenance}
            path = predictions.manifest_path(folder / cell.predictions)
            write_json(path, {"format": predictions.FORMAT, **manifest})
    write_json(folder / _RESULTS, {"format": FORMAT, **outcome.results.model_dump(mode="json")})
    return Outcome(folder, index.evidence, outcome.results)


def _file_name(kind: str, taken: Mapping[Path, Path], *words: str) -> Path:
    number = 1 + sum(path.parent.name == kind for path in taken.values())
    slug = re.sub(r"[^a-z0-9]+", "-", " ".join(words).lower()).strip("-")[:80]
    return Path(kind, f"{number:03}-{slug}.jsonl")


def read_bundle(folder: Path) -> Outcome:
    """A bundle with its stored results, unchecked."""
    evidence = _index(folder).evidence
    stored = read_manifest(folder / _RESULTS, FORMAT)
    del stored["format"]
    results = _parse(Results, stored, folder / _RESULTS)
    if len(results.scores) != len(evidence.cells):
        raise StudyError(
            f"{folder / _RESULTS} does not belong to {_INDEX}. Write the bundle again."
        )
    return Outcome(folder, evidence, results)


def _index(folder: Path) -> _Index:
    path = folder / _INDEX
    if not path.is_file():
        raise StudyError(f"{folder} has no {_INDEX}. Give a folder that a study wrote with --out.")
    index = _parse(_Index, read_manifest(path, FORMAT), path)
    for file in [*map(Path, index.sha256), *(f for c in index.evidence.cells for f in c.files)]:
        if not (folder / file).resolve().is_relative_to(folder.resolve()):
            raise StudyError(f"{path} names {file}, which lies outside the bundle.")
    return index


def _parse(kind: type[R], value: Any, path: Path) -> R:
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise StudyError(f"{path} is damaged at {place}: {first['msg']}.") from error


def verify(folder: Path, progress: Progress = no_progress) -> Verification:
    """Check every file's hash, and compute every score, test and finding again."""
    stored = read_bundle(folder)
    cells, hashes = stored.evidence.cells, _index(folder).sha256
    present = {file for cell in cells for file in cell.files if (folder / file).is_file()}
    changed = {file for file in present if _hash(folder / file) != hashes.get(file.as_posix())}
    differences = [
        f"{cell.label}: {file.as_posix()} {'has changed' if file in present else 'is missing'}."
        for cell in cells
        for file in cell.files
        if file in changed or file not in present
    ]
    try:
        fresh = analyse(stored.evidence, folder, progress)
    except (
        StudyError,
        evalkit.EvalError,
        OSError,
        LookupError,
        TypeError,
        AttributeError,
    ) as error:
        if not differences:
            raise
        differences.append(f"The changed files cannot be scored: {error}")
    else:
        differences += _differences(cells, stored.results, fresh)
    return Verification(len(cells), len(stored.results.comparisons), differences)


def _hash(path: Path) -> str:
    """The file's hash as we wrote it, even after git on Windows has changed its line ends."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _differences(cells: Sequence[CellEvidence], stored: Results, fresh: Results) -> Iterator[str]:
    for cell, old, new in zip(cells, stored.scores, fresh.scores, strict=True):
        for metric in dict.fromkeys([*old, *new]):
            if metric not in old or metric not in new:
                yield f"{cell.label}: {metric} is only {'stored' if metric in old else 'computed'}."
            elif not _same(old[metric].value, new[metric].value):
                yield (
                    f"{cell.label}: {metric} is stored as {old[metric].value:.6f} and comes to "
                    f"{new[metric].value:.6f}."
                )
            elif old[metric].signature != new[metric].signature:
                yield (
                    f"{cell.label}: the signature is stored as {old[metric].signature} and is now "
                    f"{new[metric].signature}."
                )
    parts: dict[str, Any] = {
        "rows": lambda row: f"The table row of {row.model} in {row.task}, {row.condition}",
        "comparisons": lambda test: f"The test of {test.a} against {test.b} on {test.metric}",
        "findings": lambda finding: f"The finding {finding.text!r}",
        "examples": lambda example: f"The shown example {example.id!r}",
    }
    for part, name in parts.items():
        old_items, new_items = getattr(stored, part), getattr(fresh, part)
        if len(old_items) != len(new_items):
            yield f"There are {len(old_items)} stored {part} and {len(new_items)} computed."
            continue
        for old_item, new_item in zip(old_items, new_items, strict=True):
            if not _same(old_item.model_dump(mode="json"), new_item.model_dump(mode="json")):
                yield f"{name(old_item)} differs from what its predictions give."


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-11)  # machines round differently
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(a == b)
