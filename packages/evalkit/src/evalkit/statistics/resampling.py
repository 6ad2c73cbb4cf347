"""Seeded resampling of examples' counts. No text is scored again."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalkit.metrics.base import Counts, Floats

_CELLS_AT_ONCE = 1 << 19
_MANY = 1000


def _batches(resamples: int, n: int) -> Iterator[int]:
    step = max(8, _CELLS_AT_ONCE // max(n, 1))
    return (min(step, resamples - done) for done in range(0, resamples, step))


def jackknife(run: Counts) -> Floats:
    """Each example's influence, from the score without it. For a mean: its distance from that."""
    without = 100 * run.formula(run.rows.sum(axis=0) - run.rows)
    influence: Floats = (len(without) - 1) * (without.mean() - without)
    return influence


def bootstrap_each(runs: Sequence[Counts], resamples: int, seed: int) -> list[Floats]:
    """Each run's scores on the resamples that its size and the seed alone decide."""
    totals: list[list[Floats]] = [[] for _ in runs]
    for n in {len(run.rows) for run in runs}:
        for weights in _weights(n, resamples, seed):
            for run, own in zip(runs, totals, strict=True):
                if len(run.rows) == n:
                    own.append(weights @ run.rows)
    return [100 * run.formula(np.concatenate(own)) for run, own in zip(runs, totals, strict=True)]


def bootstrap(runs: Sequence[Counts], resamples: int, seed: int) -> Floats:
    """Each run's score (a row) on the same resamples (the columns), which depend on all runs."""
    drawn = _resampled_totals(np.hstack([run.rows for run in runs]), resamples, seed)
    totals = np.hsplit(np.concatenate(list(drawn)), len(runs))
    return 100 * np.array([run.formula(part) for run, part in zip(runs, totals, strict=True)])


def _resampled_totals(rows: Floats, resamples: int, seed: int) -> Iterator[Floats]:
    n = len(rows)
    if n >= _MANY and ((rows == 0) | (rows == 1)).all():
        # Right-or-wrong outcomes form few patterns, and how often each is drawn is all that counts.
        _, first, counts = np.unique(
            np.packbits(rows == 1, axis=1), axis=0, return_index=True, return_counts=True
        )
        if 10 * len(first) <= n:
            random = np.random.default_rng(seed)
            for size in _batches(resamples, len(first)):
                yield random.multinomial(n, counts / n, size) @ rows[first]
            return
    for weights in _weights(n, resamples, seed):
        yield weights @ rows


def _weights(n: int, resamples: int, seed: int) -> Iterator[Floats]:
    """How often each example (a column) is drawn in each resample, a batch at a time."""
    random = np.random.default_rng(seed)
    for size in _batches(resamples, n):
        weights = np.empty((size, n))
        for i, drawn in enumerate(random.integers(n, size=(size, n))):
            weights[i] = np.bincount(drawn, minlength=n)
        yield weights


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
