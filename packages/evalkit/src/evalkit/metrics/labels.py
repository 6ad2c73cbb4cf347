"""Metrics for bug detection, where 1 means buggy."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, Floats, mean_of, ratio
from evalkit.records import Row, best, target

_VARIANT = "positive:1|threshold:0.5"


def true_label(reference: Row) -> int:
    number = _number(target(reference))
    if number not in (0, 1):
        raise EvalError(
            f"Reference {reference['id']!r} has {reference['target']!r:.60} where a label, 0 or 1, "
            "is needed. For generated text, use exact-match or accuracy@K."
        )
    return int(number)


def _number(value: Any) -> float:
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
    try:
        return float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _predicted(prediction: Row) -> float:
    """A label or the probability of 1; NaN where the system gave no answer."""
    value = best(prediction)
    if value is None or (isinstance(value, str) and not value.strip()):
        return math.nan
    number = _number(value)
    if not 0 <= number <= 1:
        raise EvalError(
            f"Prediction {prediction['id']!r} has {value!r:.60} where 0, 1 or a probability "
            "such as 0.75 is needed." + " Write decimals with a point." * ("," in str(value))
        )
    return number


def read_labels(
    predictions: Sequence[Row], references: Sequence[Row]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_], list[str]]:
    """What the system said, what is true, and warnings. No answer counts as the wrong one."""
    truth = np.array([true_label(row) for row in references], dtype=bool)
    given = np.array([_predicted(row) for row in predictions])
    unanswered = np.isnan(given)
    said = np.where(unanswered, ~truth, given > 0.5)
    warnings = []
    if unanswered.any():
        warnings.append(f"{unanswered.sum()} predictions are empty and count as wrong.")
    if ((given > 0) & (given < 1)).any():
        warnings.append("The predictions are probabilities; those above 0.5 count as buggy.")
    return said, truth, warnings


def classification(name: str, predictions: Sequence[Row], references: Sequence[Row]) -> Counts:
    said, truth, warnings = read_labels(predictions, references)
    if name == "accuracy":
        return mean_of(said == truth, _VARIANT, binary=True, warnings=warnings)

    formula, defined = {
        "precision": (_precision, said.any()),
        "recall": (_recall, truth.any()),
        "f1": (_f1, said.any() or truth.any()),
        "mcc": (_mcc, said.any() and truth.any() and not said.all() and not truth.all()),
    }[name]
    if not defined:
        warnings.append(f"{name} is undefined, as only one label occurs, and is reported as 0.")
    cells = [said & truth, said & ~truth, ~said & truth, ~said & ~truth]
    return Counts(
        np.column_stack(cells).astype(np.float64),
        formula,
        _VARIANT,
        warnings=warnings,
        example_formula=_correct,
        lowest=-1.0 if name == "mcc" else 0.0,
    )


def _precision(totals: Floats) -> Floats:
    tp, fp, _, _ = np.moveaxis(totals, -1, 0)
    return ratio(tp, tp + fp)


def _recall(totals: Floats) -> Floats:
    tp, _, fn, _ = np.moveaxis(totals, -1, 0)
    return ratio(tp, tp + fn)


def _f1(totals: Floats) -> Floats:
    tp, fp, fn, _ = np.moveaxis(totals, -1, 0)
    return ratio(2 * tp, 2 * tp + fp + fn)


def _mcc(totals: Floats) -> Floats:
    tp, fp, fn, tn = np.moveaxis(totals, -1, 0)
    return ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))


def _correct(rows: Floats) -> Floats:
    return rows[..., 0] + rows[..., 3]
