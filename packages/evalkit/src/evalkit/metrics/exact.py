"""Right-or-wrong metrics for generated text."""

from collections.abc import Sequence

from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, empty_warnings, mean_of
from evalkit.records import Row, as_text, candidates, target, texts
from evalkit.tokens import code_tokens


def exact_match(predicted: Sequence[str], wanted: Sequence[str]) -> Counts:
    right = [a.strip() == b.strip() for a, b in zip(predicted, wanted, strict=True)]
    return mean_of(
        right, "variant:stripped-text", binary=True, warnings=empty_warnings(predicted, wanted)
    )


def accuracy_at(k: int, predictions: Sequence[Row], references: Sequence[Row]) -> Counts:
    right = []
    for prediction, reference in zip(predictions, references, strict=True):
        values = candidates(prediction)
        if 0 < len(values) < k and not prediction.get("complete"):
            raise too_few_candidates(f"accuracy@{k}", prediction)
        given = [as_text(value, prediction) for value in values[:k]]
        right.append(_any_equal(given, as_text(target(reference), reference)))
    warnings = empty_warnings(*texts(predictions, references))
    return mean_of(right, "variant:any-of-first-k|tok:code", binary=True, warnings=warnings)


def too_few_candidates(metric: str, prediction: Row) -> EvalError:
    stored = len(candidates(prediction))
    return EvalError(
        f"{metric} needs more candidates than the {stored} stored for id {prediction['id']!r}. "
        f'Use a K up to {stored}, decode with a wider beam, or add "complete": true to the '
        "prediction if the system has no more."
    )


def _any_equal(given: Sequence[str], wanted: str) -> bool:
    # Equal tokens imply equal characters outside whitespace, which is much quicker to test.
    characters = "".join(wanted.split())
    return any(
        "".join(text.split()) == characters and code_tokens(text) == code_tokens(wanted)
        for text in given
    )
