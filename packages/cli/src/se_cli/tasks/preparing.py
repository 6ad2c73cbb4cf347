"""References and predictions in the form in which they are compared: one row for each function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import datasets_se
import evalkit
from se_cli.errors import StudyError
from se_cli.tasks.forms import Answers, check_forms, is_edit, repaired
from se_cli.tasks.task import Task

Row = Mapping[str, Any]


def function_id(example: Row) -> str:
    """A hunk goes by its function's id."""
    return str(_meta(example).get("hunk_of", example["id"]))


def prepare_references(
    examples: Sequence[Row], *, whole_functions: bool = False
) -> list[dict[str, Any]]:
    """Join hunks. With `whole_functions`, apply each edit; one that does not apply is left out."""
    joined = datasets_se.regroup(examples, [])[0] if _has_hunks(examples) else map(dict, examples)
    if not whole_functions:
        return list(joined)
    return [{**row, "target": fixed} for row in joined if (fixed := _as_function(row))]


def prepare_predictions(
    task: Task,
    examples: Sequence[Row],
    predictions: Iterable[Row],
    *,
    language: str | None = None,
    whole_functions: bool = False,
) -> list[dict[str, Any]]:
    """The predictions for `examples`, to be scored against what `prepare_references` gives.

    A candidate in another form than its reference is converted. Where that cannot be done, the
    predictions are refused, since they would score 0 however right they are.
    """
    rows = [dict(evalkit.place_unanswered(row)) for row in predictions]
    if own := task.prepare:
        rows = _changed(examples, rows, lambda example: lambda value, _: own(value, example))
    if task.kind != "generation":
        return rows
    references = prepare_references(examples, whole_functions=whole_functions)
    if "target" in task.code:
        check_forms(examples if _has_hunks(examples) else references, rows)
    if _has_hunks(examples):
        return datasets_se.regroup(examples, rows)[1]
    targets = {row["id"]: str(row["target"]) for row in references}
    if whole_functions:
        rows = [row for row in rows if row["id"] in targets]
    if "target" not in task.code:
        return rows
    spoken = language or task.language or "c"
    return _changed(examples, rows, lambda row: Answers(row, spoken, targets[row["id"]]).converted)


def _meta(example: Row) -> Mapping[str, Any]:
    return example.get("meta") or {}


def _has_hunks(examples: Sequence[Row]) -> bool:
    return any("hunk_of" in _meta(example) for example in examples)


def _as_function(example: Row) -> str:
    target = str(example["target"])
    if not is_edit(target):
        return target
    if not example.get("input"):
        raise StudyError("To compare whole functions, the references need their inputs.")
    return repaired(example["input"], target)


def _changed(
    examples: Sequence[Row],
    predictions: Sequence[dict[str, Any]],
    changer: Callable[[Row], Callable[[Any, int], Any]],
) -> list[dict[str, Any]]:
    """`changer` gives, for an example, the function from a candidate and its place to a new one."""
    by_id = {str(example["id"]): example for example in examples}
    changed = []
    for prediction in predictions:
        example = by_id.get(str(prediction["id"]))
        if example is None or "outputs" not in prediction:  # scoring says what is wrong with it
            changed.append(prediction)
            continue
        change = changer(example)
        outputs = [
            each if each["value"] is None else {**each, "value": change(each["value"], place)}
            for place, each in enumerate(prediction["outputs"])
        ]
        changed.append({**prediction, "outputs": outputs})
    return changed
