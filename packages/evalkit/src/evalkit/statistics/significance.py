"""Paired tests on per-example values, and Holm's correction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from evalkit.errors import EvalError
from evalkit.metrics.base import Floats

Alternative = Literal["two-sided", "greater", "less"]

NOISE = 1e-12  # relative to the largest value: far above rounding error, far below any real gap
_EXACT_WITHOUT_TIES = 50
_EXACT_WITH_TIES = 13


@dataclass(frozen=True)
class PairedTest:
    statistic: float
    p: float
    effect_size: float  # rank-biserial: 1 if a wins every pair that differs, -1 if b does


def wilcoxon(a: ArrayLike, b: ArrayLike, *, alternative: Alternative = "two-sided") -> PairedTest:
    """The signed-rank test. Differences within floating-point noise count as zeros or ties."""
    if alternative not in ("two-sided", "greater", "less"):
        raise EvalError(f"Unknown alternative {alternative!r}. Use two-sided, greater or less.")
    first, second = _paired(a, b)
    noise = NOISE * max(np.abs(first).max(), np.abs(second).max())
    differences = first - second
    differences = differences[np.abs(differences) > noise]
    k = len(differences)
    if k == 0:
        return PairedTest(0.0, 1.0, 0.0)

    differences = differences[np.argsort(np.abs(differences))]
    group = np.concatenate([[0], np.cumsum(np.diff(np.abs(differences)) > noise)])
    sizes = np.bincount(group).astype(np.float64)
    ranks = (np.cumsum(sizes) - (sizes - 1) / 2)[group]
    plus, minus = float(ranks[differences > 0].sum()), float(ranks[differences < 0].sum())

    # Zeros carry no evidence, so a few differences among many zeros still get the exact test.
    untied = len(sizes) == len(first)
    if k <= _EXACT_WITH_TIES or (untied and k <= _EXACT_WITHOUT_TIES):
        less, greater = _exact_tails(ranks, plus)
    else:
        variance = k * (k + 1) * (2 * k + 1) / 24 - (sizes**3 - sizes).sum() / 48
        z = (plus - k * (k + 1) / 4) / math.sqrt(2 * variance)
        less, greater = math.erfc(-z) / 2, math.erfc(z) / 2
    p = {"two-sided": 2 * min(less, greater), "greater": greater, "less": less}[alternative]
    statistic = min(plus, minus) if alternative == "two-sided" else plus
    return PairedTest(statistic, min(p, 1.0), (plus - minus) / (plus + minus))


def _exact_tails(ranks: Floats, plus: float) -> tuple[float, float]:
    """The chances of a rank sum at most and at least `plus`, over all choices of signs."""
    doubled = np.rint(2 * ranks).astype(np.int64)  # tied ranks end in a half
    chances = np.zeros(doubled.sum() + 1)
    chances[0] = 1
    for rank in doubled:
        chances = (chances + np.roll(chances, rank)) / 2
    seen = round(2 * plus)
    return float(chances[: seen + 1].sum()), float(chances[seen:].sum())


def mcnemar(a: ArrayLike, b: ArrayLike) -> PairedTest:
    """The exact two-sided test for paired outcomes: 0 for wrong, and 1 or 100 for right."""
    first, second = _paired(a, b)
    if not np.isin([first, second], (0, 1, 100)).all():
        raise EvalError("McNemar's test needs right-or-wrong outcomes. Use wilcoxon for scores.")
    only_a = int(((first > 0) & (second == 0)).sum())
    only_b = int(((first == 0) & (second > 0)).sum())
    effect_size = (only_a - only_b) / max(only_a + only_b, 1)
    return PairedTest(float(min(only_a, only_b)), mcnemar_p(only_a, only_b), effect_size)


def mcnemar_p(only_a: int, only_b: int) -> float:
    """Twice the binomial tail, summed in whole numbers until its terms no longer show."""
    n, k = int(only_a + only_b), int(min(only_a, only_b))
    tail, ways = 0, math.comb(n, k)
    while ways > tail >> 80:
        tail += ways
        ways, k = ways * k // (n - k + 1), k - 1
    return min(1.0, 2 * tail / (1 << n))


def _paired(a: ArrayLike, b: ArrayLike) -> tuple[Floats, Floats]:
    try:
        first, second = np.asarray(a, dtype=np.float64), np.asarray(b, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise EvalError(f"A paired test needs two lists of numbers: {error}.") from error
    if first.ndim != 1 or first.shape != second.shape or not first.size:
        raise EvalError(
            "A paired test needs two flat lists with one value for each example, and got "
            f"{first.size} and {second.size} values."
        )
    if (unusable := np.flatnonzero(~np.isfinite(first) | ~np.isfinite(second))).size:
        raise EvalError(f"The pair at index {unusable[0]} has a NaN or infinite value.")
    return first, second


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, largest = [1.0] * len(p_values), 0.0
    for place, i in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        largest = max(largest, (len(p_values) - place) * p_values[i])
        adjusted[i] = min(1.0, largest)
    return adjusted
