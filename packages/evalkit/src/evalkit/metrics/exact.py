"""Right-or-wrong metrics for generated text."""

from collections.abc import Sequence

from evalkit.metrics.base import Counts, empty_warnings, first_texts, mean_of
from evalkit.records import Row, as_text, target, texts
from evalkit.tokens import code_tokens


def exact_match(predicted: Sequence[str], wanted: Sequence[str]) -> Counts:
    right = [a.strip() == b.strip() for a, b in zip(predicted, wanted, strict=True)]
    return mean_of(
        right, "variant:stripped-text", binary=True, warnings=empty_warnings(predicted, wanted)
    )


def accuracy_at(predictions: Sequence[Row], references: Sequence[Row], k: int) -> Counts:
    right = [
        _any_equal(first_texts("accuracy@K", k, prediction), as_text(target(reference), reference))
        for prediction, reference in zip(predictions, references, strict=True)
    ]
    warnings = empty_warnings(*texts(predictions, references))
    return mean_of(right, "variant:any-of-first-k|tok:code", binary=True, warnings=warnings)


def _any_equal(given: Sequence[str], wanted: str) -> bool:
    # Equal tokens imply equal characters outside whitespace, which is much quicker to test.
    characters = "".join(wanted.split())
    return any(
        "".join(text.split()) == characters and code_tokens(text) == code_tokens(wanted)
        for text in given
    )
