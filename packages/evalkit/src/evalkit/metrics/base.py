"""What a metric is: counts for each example, and a formula over their sums."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalkit.errors import EvalError
from evalkit.records import Row, as_text, candidates

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

Formula = Callable[[Floats], Floats]
"""From counts along the last axis to a score from 0 to 1, for any number of rows at once."""


@dataclass(frozen=True, eq=False)
class Counts:
    rows: Floats  # one for each example
    formula: Formula
    variant: str  # all that decides the number, for the signature
    # "binary" is a share of right answers, "mean" any other mean, and "pooled" neither.
    kind: Literal["binary", "mean", "pooled"] = "pooled"
    warnings: Sequence[str] = ()
    parts: Callable[[Floats], dict[str, Floats]] | None = None
    example_formula: Formula | None = None  # where `formula` says nothing about one example
    lowest: float = 0.0
    is_share: bool = False  # of each example's samples
    left_out: frozenset[str] = frozenset()  # the ids of examples that have no row


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, or 0 where it is undefined."""
    result = np.zeros(np.broadcast(numerator, denominator).shape)
    np.divide(numerator, denominator, out=result, where=denominator != 0)
    return result


def mean_of(
    values: ArrayLike, variant: str, *, binary: bool = False, warnings: Sequence[str] = ()
) -> Counts:
    column = np.asarray(values, dtype=np.float64)
    rows = np.column_stack([column, np.ones_like(column)])
    return Counts(rows, _mean, variant, "binary" if binary else "mean", warnings)


def _mean(totals: Floats) -> Floats:
    return ratio(totals[..., 0], totals[..., 1])


def empty_warnings(predicted: Sequence[str], wanted: Sequence[str]) -> list[str]:
    return [
        f"{empty} of {len(texts)} {kind} are empty; they are scored, not skipped."
        for kind, texts in (("predictions", predicted), ("references", wanted))
        if (empty := texts.count("") + sum(map(str.isspace, texts)))
    ]


def first_texts(family: str, k: int, prediction: Row) -> list[str]:
    """The answers among the first k samples. One that gave no answer uses up its place."""
    values = candidates(prediction)
    if 0 < len(values) < k and not prediction.get("complete"):
        raise too_few_candidates(family.replace("@K", f"@{k}"), prediction)
    return [as_text(value, prediction) for value in values[:k] if value is not None]


def too_few_candidates(metric: str, prediction: Row) -> EvalError:
    stored = len(candidates(prediction))
    return EvalError(
        f"{metric} needs more candidates than the {stored} stored for id {prediction['id']!r}. "
        f'Use a K up to {stored}, decode with a wider beam, or add "complete": true to the '
        "prediction if the system has no more."
    )
