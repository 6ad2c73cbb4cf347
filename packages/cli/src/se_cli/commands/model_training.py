"""The work of `se model train`."""

import os
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import datasets_se
import evalkit
import models_se
from datasets_se import form_of
from se_cli.commands.terminal import print_json, progress, say, warn
from se_cli.errors import StudyError

_Rows = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Data:
    folder: Path
    task: str | None
    split: str
    limit: int | None


def train(
    spec: models_se.ModelSpec,
    data: Data,
    settings: models_se.TrainSettings,
    out: Path,
    select_by: str,
    start_from: Path | None,
    device: Any,
) -> models_se.TrainResult:
    dataset = datasets_se.load(data.folder)
    task = data.task or dataset.task
    if task == "unknown":
        raise StudyError(f"{data.folder} does not say what its task is. Give --task.")
    examples = list(islice(dataset.read(data.split), data.limit))
    valid = []
    if "valid" in dataset.splits and data.split != "valid":
        valid = list(dataset.read("valid"))
        # A split's first rows often come from one project.
        valid = random.Random(0).sample(valid, min(len(valid), settings.validation_size))
    if not valid and (settings.patience or select_by != "loss"):
        raise StudyError("--patience and --select-by need a valid split that is not trained on.")
    language = None if dataset.language == "unknown" else dataset.language
    code = [str(example["target" if task == "code-search" else "input"]) for example in examples]
    chosen = models_se.choose_device(device)
    if _is_first_process():
        warn(f"Training on {chosen.kind}: {chosen.name}.")
    with progress() as report:
        return models_se.train(
            spec,
            task,
            examples,
            valid,
            settings,
            out,
            validate=None if select_by == "loss" else _scorer(select_by, valid, task, language),
            start_from=start_from,
            progress=report,
            notify=warn,
            device=device,
            about={
                "dataset": dataset.name,
                "split": data.split,
                "language": language,
                "form": asdict(form_of(code)),
                "select_by": select_by,
            },
        )


def _scorer(metric: str, valid: _Rows, task: str, language: str | None) -> Callable[[_Rows], float]:
    def score(predictions: _Rows) -> float:
        return evalkit.score(predictions, valid, metric, language=language).value

    # A metric that does not suit the task should fail now, and not after the first epoch.
    place = {"rank": 1, "pool": len(valid)} if task == "code-search" else {}
    right = "id" if task == "code-search" else "target"
    score([{"id": row["id"], "outputs": [{"value": row[right]}], **place} for row in valid])
    return score


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def show(result: models_se.TrainResult, out: Path, select_by: str, *, as_json: bool) -> None:
    if not _is_first_process():
        return
    if as_json:
        print_json({"out": str(out), **asdict(result)})
        return
    say(
        f"Trained {result.trained_parameters:,} parameters for {result.steps:,} steps "
        f"in {result.seconds:,.0f} s on {result.device}."
    )
    if result.best_score is None:
        say("Nothing was validated, so the last weights are kept.")
    else:
        value = -result.best_score if select_by == "loss" else result.best_score
        say(f"Kept step {result.best_step:,}, with a validation {select_by} of {value:.2f}.")
    say(f"The model is in {out}. Next: se model predict {out} --data DIR --out FILE")
