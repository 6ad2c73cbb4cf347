"""What the training data alone gives: trivial systems, and the test examples that it holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import datasets_se
import evalkit
from evalkit import Score
from se_cli.pipeline.scoring import Scoring
from se_cli.tasks import Task, prepare_predictions

Row = Mapping[str, Any]

_ROWS_THAT_SHOW_INPUTS = 100
_LABELS = {"0", "1", "0.0", "1.0", "true", "false"}


def with_overlap_marked(examples: Sequence[Row], training: Iterable[Row]) -> list[Row]:
    """Where a side has no inputs, `in_train_by` says what was compared instead."""
    rest = iter(training)
    head = list(islice(rest, _ROWS_THAT_SHOW_INPUTS))
    has_inputs = all(any(row.get("input") for row in side) for side in (examples, head))

    def compared(rows: Iterable[Row]) -> Iterator[Row]:
        return ({**row, "input": row.get("input", "") if has_inputs else ""} for row in rows)

    leaked = datasets_se.leaked_ids(compared(chain(head, rest)), list(compared(examples)))
    basis = {} if has_inputs or not head else {"in_train_by": "target"}
    if basis and {str(row["target"]).strip().lower() for row in examples} <= _LABELS:
        leaked, basis = frozenset(), {"in_train_by": "nothing"}
    return [
        {**row, "meta": {**(row.get("meta") or {}), "in_train": row["id"] in leaked, **basis}}
        for row in examples
    ]


def baselines(
    task: Task,
    examples: Sequence[Row],
    training: Iterable[Row] | None,
    *,
    pool: Sequence[Row] | None = None,
    whole_functions: bool = False,
) -> dict[str, list[dict[str, Any]]]:
    """Each trivial system's prepared predictions, by name."""
    found = evalkit.baselines(
        task.for_libraries, examples, training, pool=pool, names=task.baselines
    )
    # A baseline answers in the data's own form, so none of its answers is converted.
    plain = task if whole_functions else replace(task, code=(), prepare=None)
    return {
        name: prepare_predictions(plain, examples, rows, whole_functions=whole_functions)
        for name, rows in found.items()
    }


def score_like(scoring: Scoring, baseline: Sequence[Row], model: Score) -> Score:
    """A baseline's score on the same terms as a model's, whose lists may have been cut short."""
    if (cutoff := model.settings.get("cutoff", "")).isdecimal():
        baseline = [{**row, "cutoff": int(cutoff)} for row in baseline]
    return scoring.score(baseline, model.metric)
