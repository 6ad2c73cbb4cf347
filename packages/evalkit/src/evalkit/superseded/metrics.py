"""Each metric in the version that a stored result names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, empty_warnings, first_texts, mean_of
from evalkit.metrics.table import find_metric
from evalkit.records import Row, candidates, texts
from evalkit.statistics import scores
from evalkit.tokens import length_tokens


def _accuracy_1(predictions: Sequence[Row], references: Sequence[Row], k: int) -> Counts:
    """Comments counted, indentation did not, and an unanswered sample was an empty text."""
    predicted, wanted = texts(predictions, references)
    right = []
    for prediction, reference in zip(predictions, wanted, strict=True):
        given = first_texts("accuracy@K", k, prediction) + [""] * (
            None in candidates(prediction)[:k]
        )
        characters = "".join(reference.split())
        alike = [text for text in given if "".join(text.split()) == characters]
        right.append(any(length_tokens(text) == length_tokens(reference) for text in alike))
    warnings = empty_warnings(predicted, wanted)
    return mean_of(right, "variant:any-of-first-k|tok:code", binary=True, warnings=warnings)


_SUPERSEDED = {("accuracy@K", 1): _accuracy_1}


def score(
    predictions: Iterable[Row],
    references: Iterable[Row],
    metric: str,
    version: int,
    *,
    language: str | None = None,
) -> scores.Score:
    """The score that this version of the metric gives, be it the current one or an earlier one.

    Version 1 began by passing over a prediction's `unanswered` list, so here it always does. To be
    verified, new results must therefore store their predictions as `place_unanswered` gives them.
    """
    current = find_metric(metric)
    if version == 1:
        predictions = [{**row, "unanswered": None} for row in predictions]
    if version == current.version:
        return scores.score(predictions, references, metric, language=language)
    if (current.name, version) not in _SUPERSEDED:
        advice = "Upgrade" if version > current.version else "Install the release of"
        raise EvalError(
            f"This release computes version {current.version} of {metric}, and does not know "
            f"version {version}. {advice} the package that has it."
        )
    earlier = replace(
        current, count=_SUPERSEDED[current.name, version], options=(), version=version
    )
    options: dict[str, Any] = {"k": int(k)} if (k := metric.partition("@")[2]) else {}
    return scores.score(predictions, references, earlier, **options)
