"""Seeded resampling of examples' counts. No text is scored again."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalkit.metrics.base import Counts, Floats

_CELLS_AT_ONCE = 1 << 19
_MANY = 1000


def _batches(resamples: int, n: int) -> Iterator[int]:
    step = max(8, _CELLS_AT_ONCE // max(n, 1))
    return (min(step, resamples - done) for done in range(0, resamples, step))


def bootstrap(runs: Sequence[Counts], resamples: int, seed: int) -> Floats:
    """Each run's score (a row) on the same resamples of the examples (the columns)."""
    drawn = _resampled_totals(np.hstack([run.rows for run in runs]), resamples, seed)
    totals = np.hsplit(np.concatenate(list(drawn)), len(runs))
    return 100 * np.array([run.formula(part) for run, part in zip(runs, totals, strict=True)])


def _resampled_totals(rows: Floats, resamples: int, seed: int) -> Iterator[Floats]:
    random = np.random.default_rng(seed)
    n = len(rows)
    if n >= _MANY and ((rows == 0) | (rows == 1)).all():
        # Right-or-wrong outcomes form few patterns, and how often each is drawn is all that counts.
        _, first, counts = np.unique(
            np.packbits(rows == 1, axis=1), axis=0, return_index=True, return_counts=True
        )
        if 10 * len(first) <= n:
            for size in _batches(resamples, len(first)):
                yield random.multinomial(n, counts / n, size) @ rows[first]
            return
    for size in _batches(resamples, n):
        weights = np.empty((size, n))
        for i, drawn in enumerate(random.integers(n, size=(size, n))):
            weights[i] = np.bincount(drawn, minlength=n)
        yield weights @ rows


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
