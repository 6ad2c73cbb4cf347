"""Computing a bundle's numbers again."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import evalkit
from se_cli.errors import StudyError
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.study.analysis.evidence import METHOD, CellEvidence
from se_cli.study.analysis.example_scores import agree
from se_cli.study.analysis.results import Results
from se_cli.study.analysis.rows import analyse
from se_cli.study.bundle.earlier import is_superseded, recorded_method
from se_cli.study.bundle.reading import read_bundle, read_index

_WORDS = {"verdict", "warnings"}


@dataclass(frozen=True)
class Verification:
    cells: int
    comparisons: int
    differences: Sequence[str]
    corrections: Sequence[str] = ()  # what this release would compute otherwise; no failure
    failed: int = 0  # the cells that have no predictions, and so no numbers


def verify(folder: Path, progress: Progress = no_progress) -> Verification:
    """Check every file's hash, and compute every number again by the method that was recorded.

    Sentences are not compared: a report words them anew from the numbers.
    """
    stored = read_bundle(folder)
    if stored.evidence.method > METHOD:
        raise StudyError(
            f"{folder} was computed by method {stored.evidence.method}, and this release knows up "
            f"to {METHOD}. Upgrade t4se."
        )
    cells, differences = stored.evidence.cells, damaged_files(folder)
    for metric in dict.fromkeys(name for scores in stored.results.scores for name in scores):
        try:
            evalkit.check_metric(metric)
        except evalkit.EvalError as error:
            raise StudyError(
                f"{folder} was scored with {metric}, which is not installed. Install the package "
                "that adds it, or upgrade t4se."
            ) from error
    try:
        fresh = analyse(stored.evidence, folder, progress, recorded_method(stored))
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
        differences += _example_differences(stored.results, fresh)
    corrections = []
    if not differences and is_superseded(stored):
        today = stored.evidence.model_copy(update={"method": METHOD})
        corrections = list(_corrections(stored.results, analyse(today, folder, progress)))
    tests, failed = len(stored.results.comparisons), sum(bool(cell.error) for cell in cells)
    return Verification(len(cells), tests, differences, corrections, failed)


def damaged_files(folder: Path) -> list[str]:
    """A sentence on each file that is not as the bundle's index records it."""
    index = read_index(folder)
    cells, hashes = index.evidence.cells, index.sha256
    present = {file for cell in cells for file in cell.files if (folder / file).is_file()}
    changed = {file for file in present if _hash(folder / file) != hashes.get(file.as_posix())}
    return [
        f"{cell.label}: {file.as_posix()} {'has changed' if file in present else 'is missing'}."
        for cell in cells
        for file in cell.files
        if file in changed or file not in present
    ]


def _corrections(stored: Results, today: Results) -> Iterator[str]:
    for old, new in zip(stored.rows, today.rows, strict=True):
        for label, was in old.measures.items():
            now = new.measures[label]
            what = f"{old.task}, {old.model}, {old.condition}: {was.metric}"
            if not _same(was.value, now.value):
                yield f"{what} was {was.value:.2f}, and is now {now.value:.2f}."
            elif _shown(was.interval) != _shown(now.interval):
                yield f"{what} had the interval {_shown(was.interval)}, now {_shown(now.interval)}."
    tests = {(test.question, test.rows, test.metric): test for test in today.comparisons}
    for test in stored.comparisons:
        later = tests.get((test.question, test.rows, test.metric))
        if later and later.winner != test.winner:
            winner = {"a": test.a, "b": test.b, None: "none"}[test.winner]
            yield f"The stored winner ({test.test}) is {winner}. Now: {later.verdict}"


def _shown(interval: tuple[float, float]) -> str:
    return f"[{interval[0]:.1f}, {interval[1]:.1f}]"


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
        "examples": lambda example: f"The shown example {example.id!r}",
    }
    for part, name in parts.items():
        old_items, new_items = getattr(stored, part), getattr(fresh, part)
        if len(old_items) != len(new_items):
            yield f"There are {len(old_items)} stored {part} and {len(new_items)} computed."
            continue
        for old_item, new_item in zip(old_items, new_items, strict=True):
            pair = (item.model_dump(mode="json", exclude=_WORDS) for item in (old_item, new_item))
            if not _same(*pair):
                yield f"{name(old_item)} differs from what its predictions give."


def _example_differences(stored: Results, fresh: Results) -> Iterator[str]:
    if not stored.example_scores:
        return
    for row, old, new in zip(fresh.rows, stored.example_scores, fresh.example_scores, strict=False):
        for label, lines in new.items():
            was = old.get(label, [])
            if len(was) != len(lines) or not all(map(agree, was, lines)):
                yield (
                    f"The examples' own {label} scores for {row.model} in {row.task}, "
                    f"{row.condition} differ from what the predictions give."
                )


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=1e-7, abs_tol=1e-11)  # machines round differently
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(a == b)
