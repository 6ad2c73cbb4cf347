"""Training a model for a task."""

import random
from collections.abc import Callable, Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import datasets_se
import models_se
from se_cli.errors import StudyError
from se_cli.pipeline.cutoffs import metric_at
from se_cli.pipeline.scoring import Scoring, language_of
from se_cli.pipeline.systems.system import Row
from se_cli.tasks import Task


def train_model(
    task: Task,
    spec: models_se.ModelSpec,
    settings: models_se.TrainSettings,
    examples: Sequence[Row],
    valid: Sequence[Row],
    out: Path,
    *,
    select: str,
    language: str | None,
    about: dict[str, Any],
    **options: Any,
) -> models_se.TrainResult:
    """`select` picks the best epoch: "loss", or a metric. `options` go to `models_se.train`."""
    valid = valid[: settings.validation_size]
    side = task.code[0] if task.code else "input"
    form = datasets_se.form_of([str(example[side]) for example in examples])
    own_name = {} if task.like == task.name else {"task_name": task.name}
    return models_se.train(
        spec,
        task.for_libraries,
        examples,
        valid,
        settings,
        out,
        validate=_validator(task, valid, select, language) if valid and select != "loss" else None,
        about={
            **about,
            **own_name,
            "language": language,
            "form": asdict(form),
            "select_by": select,
        },
        **options,
    )


def train_on_dataset(
    task: Task,
    spec: models_se.ModelSpec,
    settings: models_se.TrainSettings,
    dataset: datasets_se.Dataset,
    out: Path,
    *,
    split: str = "train",
    limit: int | None = None,
    select: str = "loss",
    **options: Any,
) -> models_se.TrainResult:
    """Train on the first `limit` examples of a split, and validate on a sample of `valid`."""
    valid = []
    if "valid" in dataset.splits and split != "valid":
        valid = list(dataset.read("valid"))
        # A split's first rows often come from one project.
        valid = random.Random(0).sample(valid, min(len(valid), settings.validation_size))
    if not valid and (settings.patience or select != "loss"):
        raise StudyError("--patience and --select-by need a valid split that is not trained on.")
    return train_model(
        task,
        spec,
        settings,
        list(islice(dataset.read(split), limit)),
        valid,
        out,
        select=select,
        language=language_of(None, dataset.language),
        about={"dataset": dataset.name, "split": split},
        **options,
    )


def right_answers(task: Task, references: Sequence[Row]) -> list[Row]:
    """Perfect predictions, to try a metric on before the work that it is to judge."""
    place = {"rank": 1, "pool": len(references)} if task.kind == "ranking" else {}
    right = "id" if task.kind == "ranking" else "target"
    return [
        {"id": row["id"], "outputs": [{"value": row[right]}], "complete": True, **place}
        for row in references
    ]


def _validator(
    task: Task, valid: Sequence[Row], metric: str, language: str | None
) -> Callable[[Sequence[Row]], float]:
    metric = task.check_metric(metric_at(metric, 1))
    Scoring(valid[:1], language, task.language).score(right_answers(task, valid[:1]), metric)
    scoring = Scoring(valid, language, task.language)
    return lambda predictions: scoring.score(predictions, metric).value
