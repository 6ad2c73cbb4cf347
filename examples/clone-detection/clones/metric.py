"""The mean of the two classes' recalls, which always giving one answer cannot raise above 50."""

from typing import Any

from evalkit import Metric


def _counts(said: int, truth: int) -> tuple[int, int, int, int]:
    return said * truth, truth, (1 - said) * (1 - truth), 1 - truth


def _formula(clones_found: Any, clones: Any, others_found: Any, others: Any) -> Any:
    return (clones_found / clones + others_found / others) / 2


BALANCED_ACCURACY = Metric.pooled("balanced-accuracy", _counts, _formula, kinds="classification")
