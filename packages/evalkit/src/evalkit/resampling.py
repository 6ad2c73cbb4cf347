"""Seeded resampling of examples' counts. No text is scored again."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalkit.metrics.base import Counts, Floats

_CELLS_AT_ONCE = 1 << 19


def _batches(resamples: int, n: int) -> Iterator[int]:
    step = max(8, _CELLS_AT_ONCE // max(n, 1))
    return (min(step, resamples - done) for done in range(0, resamples, step))


def bootstrap(runs: Sequence[Counts], resamples: int, seed: int) -> Floats:
    """Each run's score (a row) on the same resamples of the examples (the columns)."""
    random = np.random.default_rng(seed)
    rows = np.hstack([run.rows for run in runs])
    n = len(rows)
    batches = []
    for size in _batches(resamples, n):
        weights = np.empty((size, n))
        for i, drawn in enumerate(random.integers(n, size=(size, n))):
            weights[i] = np.bincount(drawn, minlength=n)
        batches.append(weights @ rows)
    totals = np.hsplit(np.concatenate(batches), len(runs))
    return 100 * np.array([run.formula(part) for run, part in zip(runs, totals, strict=True)])


def swapped_differences(a: Counts, b: Counts, resamples: int, seed: int) -> Floats:
    """The score of a minus that of b when a coin decides, for each example, who gave which."""
    random = np.random.default_rng(seed)
    gap = (b.rows - a.rows)[(a.rows != b.rows).any(axis=1)]
    moved = np.concatenate(
        [random.integers(2, size=(size, len(gap))) @ gap for size in _batches(resamples, len(gap))]
    )
    return 100 * (a.formula(a.rows.sum(axis=0) + moved) - b.formula(b.rows.sum(axis=0) - moved))


def middle_95(values: Floats) -> tuple[float, float]:
    low, high = np.percentile(values, [2.5, 97.5])
    return float(low), float(high)
