"""What the training data alone gives: trivial systems, and the test examples that it holds."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import datasets_se
import evalkit
from evalkit import Score
from se_cli.pipeline.scoring import Scoring
from se_cli.tasks import Task, prepare_predictions

Row = Mapping[str, Any]


def with_overlap_marked(examples: Sequence[Row], training: Iterable[Row]) -> list[Row]:
    def with_inputs(rows: Iterable[Row]) -> Iterator[Row]:
        return ({"input": "", **row} for row in rows)

    leaked = datasets_se.leaked_ids(with_inputs(training), list(with_inputs(examples)))
    return [
        {**row, "meta": {**(row.get("meta") or {}), "in_train": row["id"] in leaked}}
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
