"""A system outside any study, as `se model predict` runs it: with its task and its manifest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import datasets_se
import models_se
from datasets_se import Dataset, Form
from se_cli.errors import StudyError
from se_cli.pipeline.predicting import predict, warnings_of
from se_cli.pipeline.scoring import language_of
from se_cli.pipeline.systems.added import added
from se_cli.pipeline.systems.embedding import embedding
from se_cli.pipeline.systems.fine_tuned import fine_tuned
from se_cli.pipeline.systems.prompted import model_for, prompted
from se_cli.pipeline.systems.system import Progress, Request, Row, System, no_progress
from se_cli.tasks import Task, find_task, task_names


@dataclass(frozen=True)
class Predictor:
    system: System
    task: Task
    language: str | None
    settings: Mapping[str, Any]  # all that decides its predictions, for their manifest
    model: Path | None = None
    cache: Path | None = None
    seed: int = 0
    form: Form = field(default_factory=Form)  # how it wants its code

    def check_install(self) -> None:
        if self.system.needs_torch:
            models_se.require_stack()

    def request(self, dataset: Dataset | None, **parts: Any) -> Request:
        learns = "training" in self.system.reads and dataset and "train" in dataset.splits
        return Request(
            self.task,
            training=list(dataset.read("train")) if dataset and learns else (),
            language=self.language,
            seed=self.seed,
            model=self.model,
            cache=self.cache,
            **parts,
        )


def task_of(asked: str | None, dataset: Dataset | None) -> Task:
    """The task that the user names, or else the dataset's."""
    if dataset and asked in (None, dataset.task) and dataset.task != "unknown":
        return _known_or_plain(dataset.task, dataset.kind)
    if asked is None:
        raise StudyError("Nothing says what the task is. Give --task.")
    return find_task(asked)


def _known_or_plain(name: str, kind: str) -> Task:
    """A task that only a study file or a dataset defines is known here by its kind alone."""
    return find_task(name if name in task_names() else kind)


def trained_predictor(
    folder: Path,
    decoding: models_se.DecodeSettings,
    task: str | None,
    language: str | None,
    **loading: Any,
) -> Predictor:
    record = models_se.read_record(folder)
    about = record["about"]
    own = about.get("task_name", record["task"])
    if task not in (None, own, record["task"]):
        raise StudyError(f"{folder} was trained for {own}, not for {task}.")
    settings = {
        "model": record["model"]["name"],
        **{key: record[key] for key in ("revision", "weights_hash")},
        "seed": record["settings"]["seed"],
        **{key: record["vocabulary"][key] for key in ("source_length", "target_length")},
        "beam": decoding.beam,
        "length_penalty": decoding.length_penalty,
    }
    precision = loading.get("precision") or record["model"].get("precision", "float32")
    # Files from before there was a choice name none, and must go on.
    if precision != "float32":
        settings["precision"] = precision
    return Predictor(
        fine_tuned(record["model"]["name"], decoding, **loading),
        _known_or_plain(own, record["task"]),
        language or about.get("language"),
        settings,
        model=folder,
        form=Form(**about.get("form", {})),
    )


def chat_predictor(
    sampling: models_se.ChatSettings,
    dataset: Dataset | None,
    task: str | None,
    language: str | None,
    cache: Path | None,
    budget: models_se.SpendingLimit | None = None,
) -> Predictor:
    definition = task_of(task, dataset)
    system = prompted(sampling.model, definition, sampling, budget)
    language = language_of(language, dataset.language if dataset else None)
    settings = {**system.identity["chat"], "language": language}
    if sampling.shots:
        if dataset is None:
            raise StudyError("--shots takes its demonstrations from a dataset. Give --data.")
        dataset.read("train")  # says what to do if there is none
        settings["demonstrations_hash"] = dataset.hashes["train"]
    return Predictor(system, definition, language, settings, cache=cache)


def embedding_predictor(
    settings: models_se.EmbeddingSettings,
    dataset: Dataset | None,
    task: str | None,
    cache: Path | None,
    budget: models_se.SpendingLimit | None = None,
) -> Predictor:
    definition = task_of(task, dataset)
    system = embedding(settings.model, definition, settings, budget)
    return Predictor(system, definition, None, system.identity["embedding"], cache=cache)


def local_retriever(name: str | None, device: str = "auto") -> models_se.EmbeddingSettings | None:
    if name is None or name.upper() == "BM25":
        return None
    return models_se.EmbeddingSettings(None, name, device=device)


def find_example(examples: Sequence[Row], wanted: str | None, split: str) -> Row:
    """The one with this id, or with None the first."""
    for example in examples:
        if wanted in (None, example["id"]):
            return example
    some = ", ".join(repr(example["id"]) for example in examples[:3])
    raise StudyError(
        f"The {split} split has no example {wanted!r}. Its ids start with: {some}."
        if examples
        else f"The {split} split is empty. Give another --split."
    )


def messages_for(
    predictor: Predictor,
    settings: models_se.ChatSettings,
    dataset: Dataset | None,
    example: Row,
    pool: Sequence[Row],
) -> tuple[list[dict[str, str]], list[str]]:
    """What a chat model would be sent, and what is amiss with that."""
    model = model_for(settings, predictor.request(dataset, examples=[example], pool=pool))
    return model.messages(example), model.notes(example)


def forecast_split(
    predictor: Predictor, dataset: Dataset, split: str, limit: int | None
) -> models_se.Demand:
    assert predictor.system.forecast is not None
    pool = list(dataset.read(split))
    return predictor.system.forecast(predictor.request(dataset, examples=pool[:limit], pool=pool))


def added_predictor(
    name: str,
    options: Mapping[str, Any],
    dataset: Dataset | None,
    task: str | None,
    language: str | None,
    seed: int,
) -> Predictor:
    system = added(name, options)
    language = language_of(language, dataset.language if dataset else None)
    given = {
        "language": language,
        "seed": seed,
        "training": dataset and dataset.hashes.get("train"),
    }
    settings = {**system.identity, **{key: given[key] for key in system.reads if key in given}}
    return Predictor(system, task_of(task, dataset), language, settings, seed=seed)


def predict_split(
    predictor: Predictor,
    dataset: datasets_se.Dataset,
    split: str,
    limit: int | None,
    out: Path,
    *,
    progress: Progress = no_progress,
    notify: Callable[[str], None] = lambda message: None,
) -> list[Row]:
    """Predict the first `limit` examples of a split into the file `out`, or go on there."""
    task = predictor.task
    if out.is_dir():
        raise StudyError(f"{out} is a folder. --out names a file, such as predictions.jsonl.")
    predictor.check_install()
    if not task.fits(dataset):
        notify(f"Warning: the model is for {task.name}, and the data for {dataset.task}.")
    pool = list(dataset.read(split))
    data = {"data": dataset.name, "split": split, "data_hash": dataset.hashes[split]}
    settings = {"task": task.name, **predictor.settings, **data, "limit": limit}
    if revision := predictor.system.revision():
        settings["revision"] = revision
    request = predictor.request(dataset, examples=pool[:limit], pool=pool, split=pool)
    rows = predict(
        predictor.system, replace(request, progress=progress, notify=notify), out, settings
    )
    for warning in warnings_of(predictor.system, rows):
        notify(warning)
    return rows
