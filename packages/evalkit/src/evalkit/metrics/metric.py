"""The record that describes a metric, and the two short ways to make one."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from evalkit.errors import EvalError
from evalkit.metrics import labels, ranks
from evalkit.metrics.base import Counts, Floats, empty_warnings, first_texts, mean_of
from evalkit.records import Row, best, target, texts
from evalkit.tasks import KINDS

_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]*(@K)?")


@dataclass(frozen=True)
class Metric:
    """A way to score predictions. Make your own with `Metric.per_example` or `Metric.pooled`.

    A name that ends in `@K` stands for a family, such as `accuracy@1` and `accuracy@5`. `options`
    names the keyword arguments of `score` that the metric takes, such as "language". Raise
    `version` whenever a change alters the metric's values; it is part of every signature.
    """

    name: str
    count: Callable[..., Counts]  # of the predictions, the references, the options and any `k`
    kinds: tuple[str, ...] = ("generation",)
    options: tuple[str, ...] = ()
    version: int = 1
    reads_verdicts: bool = False  # it needs each candidate's tests to have been run

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise EvalError(
                f"{self.name!r} cannot name a metric. Use lower-case letters, digits and hyphens, "
                "with @K at the end for a family."
            )
        if not self.kinds or not set(self.kinds) <= set(KINDS):
            raise EvalError(f"The kinds of {self.name} must be among: {', '.join(KINDS)}.")

    @classmethod
    def per_example(
        cls,
        name: str,
        function: Callable[..., float],
        *,
        kinds: str | Iterable[str] = "generation",
        options: Iterable[str] = (),
        version: int = 1,
    ) -> "Metric":
        """The mean of `function(prediction, reference)`, which gives a bool or a number in 0..1.

        For generation it gets two texts, or a list of the first K texts and the reference if the
        name ends in `@K`. For classification it gets two labels, 0 or 1, and for ranking only the
        answer's rank. A metric of several kinds gets the values as they are stored.
        """
        fitting = _tuple(kinds)
        return cls(name, partial(_mean, name, fitting, function), fitting, _tuple(options), version)

    @classmethod
    def pooled(
        cls,
        name: str,
        counts: Callable[..., Sequence[float]],
        formula: Callable[..., Any],
        *,
        kinds: str | Iterable[str] = "generation",
        options: Iterable[str] = (),
        version: int = 1,
    ) -> "Metric":
        """`formula` of the sums of each example's `counts`, as F1 is of hits and misses.

        `counts` is called as the function of `per_example` is, and gives a few numbers. `formula`
        gets the sum of each as a NumPy array and gives a score in 0..1, where 0 / 0 counts as 0.
        """
        fitting = _tuple(kinds)
        count = partial(_pooled, name, fitting, counts, formula)
        return cls(name, count, fitting, _tuple(options), version)


def _tuple(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _mean(
    name: str,
    kinds: tuple[str, ...],
    function: Callable[..., float],
    predictions: Sequence[Row],
    references: Sequence[Row],
    **options: Any,
) -> Counts:
    values, variant, warnings = _call(name, kinds, function, predictions, references, **options)
    for value, row in zip(values, references, strict=True):
        if not isinstance(value, int | float | np.number | np.bool_) or not 0 <= value <= 1:
            raise EvalError(
                f"{name} gave {value!r:.60} for example {row['id']!r}. A metric's function must "
                "give True, False or a number from 0 to 1."
            )
    binary = all(isinstance(value, bool | np.bool_) for value in values)
    return mean_of(values, f"variant:mean{variant}", binary=binary, warnings=warnings)


def _pooled(
    name: str,
    kinds: tuple[str, ...],
    counts: Callable[..., Sequence[float]],
    formula: Callable[..., Any],
    predictions: Sequence[Row],
    references: Sequence[Row],
    **options: Any,
) -> Counts:
    values, variant, warnings = _call(name, kinds, counts, predictions, references, **options)
    try:
        rows = np.array(values, dtype=np.float64).reshape(len(values), -1)
    except (TypeError, ValueError) as error:
        raise EvalError(f"{name} must count the same few numbers for every example.") from error
    of_totals = partial(_apply, formula)
    if not np.isfinite(rows).all() or not -1e-9 <= of_totals(rows.sum(axis=0)) <= 1 + 1e-9:
        raise EvalError(f"{name} must have finite counts, and a formula that gives 0 to 1.")
    return Counts(rows, of_totals, f"variant:pooled{variant}", warnings=warnings)


def _apply(formula: Callable[..., Any], totals: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        values = np.asarray(formula(*np.moveaxis(totals, -1, 0)), dtype=np.float64)
    return np.where(np.isnan(values), 0.0, values)


def _call(
    name: str,
    kinds: tuple[str, ...],
    function: Callable[..., Any],
    predictions: Sequence[Row],
    references: Sequence[Row],
    k: int | None = None,
    **options: Any,
) -> tuple[list[Any], str, list[str]]:
    """The function's result for each example, the signature's further fields, and warnings."""
    variant = "".join(f"|{key}:{value}" for key, value in options.items() if value is not None)
    columns: Sequence[Sequence[Any]]
    if kinds == ("ranking",):
        places, pool, warnings = ranks.answer_ranks(name, predictions, k)
        columns, variant = [places.tolist()], f"{variant}|{pool}"
        options |= {"k": k} if k else {}
    elif kinds == ("classification",):
        said, truth, warnings = labels.read_labels(predictions, references)
        columns = said.astype(int).tolist(), truth.astype(int).tolist()
    elif kinds == ("generation",) or k:
        predicted, wanted = texts(predictions, references)
        warnings = empty_warnings(predicted, wanted)
        columns = [first_texts(name, k, row) for row in predictions] if k else predicted, wanted
    else:
        given = [best(row) for row in predictions]
        columns = ["" if value is None else value for value in given], list(map(target, references))
        warnings = empty_warnings(*(list(map(str, column)) for column in columns))
    values = []
    for row, *arguments in zip(references, *columns, strict=True):
        try:
            values.append(function(*arguments, **options))
        except Exception as error:
            raise EvalError(f"{name} failed on example {row['id']!r}: {error!r}") from error
    return values, variant, warnings
