"""References and predictions in the form in which they are compared: one row per function."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import datasets_se

Row = Mapping[str, Any]


def scored_references(examples: Sequence[Row], *, whole_functions: bool) -> list[dict[str, Any]]:
    if not whole_functions:
        return datasets_se.regroup(examples, [])[0]
    return [
        {**row, "target": fixed} for row in examples if (fixed := _repaired(row, row["target"]))
    ]


def scored_predictions(
    examples: Sequence[Row], predictions: Iterable[Row], *, whole_functions: bool
) -> list[dict[str, Any]]:
    """Join hunks, or apply each candidate edit to its input."""
    if not whole_functions:
        return datasets_se.regroup(examples, predictions)[1]
    return [
        _with_values(row, [_repaired(example, output["value"]) for output in row["outputs"]])
        for example, row in _repairable(examples, predictions)
    ]


def lexed_functions(
    examples: Sequence[Row], predictions: Iterable[Row], language: str
) -> list[dict[str, Any]]:
    """Spell a chat model's whole functions as the repaired references are spelled."""
    return [
        _with_values(row, [" ".join(datasets_se.lex(o["value"], language)) for o in row["outputs"]])
        for _, row in _repairable(examples, predictions)
    ]


def _repaired(example: Row, edit: str) -> str:
    return next(iter(datasets_se.apply_edit(example["input"], edit)), "")


def _repairable(examples: Sequence[Row], predictions: Iterable[Row]) -> list[tuple[Row, Row]]:
    """An example whose own edit does not apply has no repaired function to compare with."""
    by_id = {row["id"]: row for row in predictions}
    return [(row, by_id[row["id"]]) for row in examples if _repaired(row, row["target"])]


def _with_values(prediction: Row, values: Sequence[str]) -> dict[str, Any]:
    pairs = zip(prediction["outputs"], values, strict=True)
    return {**prediction, "outputs": [{**output, "value": value} for output, value in pairs]}
