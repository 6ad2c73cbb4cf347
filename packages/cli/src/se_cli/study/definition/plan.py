"""From a study to its cells. Planning reads no data and needs no network."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import evalkit
from models_se import ChatSettings, DecodeSettings, ModelSpec, TrainSettings
from se_cli.errors import StudyError
from se_cli.study.analysis.evidence import BEAM_ACCURACY, metric_at
from se_cli.study.definition.loading import Experiment, Study
from se_cli.study.definition.recipes import Data, Names
from se_cli.study.definition.schema import Condition, Predictions, Task, WantedDevice

_NOT_DECODED = ("bug-detection", "code-search")


@dataclass(frozen=True)
class Stage:
    data: Data
    settings: TrainSettings


@dataclass(frozen=True)
class Trained:
    """A model that the study trains, in one stage or in several."""

    spec: ModelSpec
    stages: Sequence[Stage]
    select: str
    decoding: DecodeSettings
    profile: bool
    device: WantedDevice


@dataclass(frozen=True)
class Cell:
    """One system, trained on one thing and tested on one thing, with one seed."""

    task: Task
    model: str
    system: Trained | ChatSettings | Predictions
    condition: Condition
    train: Sequence[Data]
    test: Data
    seed: int | None
    fold: int | None
    limit: int | None
    test_limit: int | None
    whole_functions: bool  # repairs are applied to the input before they are compared
    candidates: int
    metrics: Sequence[str]
    language: str | None

    @property
    def train_name(self) -> str | None:
        trained = isinstance(self.system, Trained)
        return " then ".join(data.name for data in self.train) if trained else None

    def settings(self) -> dict[str, Any]:
        """What sets this cell apart, as plain values."""
        plain: dict[str, Any] = {"transform": self.condition.transform}
        if isinstance(self.system, Trained):
            plain["model"] = dataclasses.asdict(self.system.spec)
            plain["training"] = dataclasses.asdict(self.system.stages[-1].settings)
            plain["select"] = self.system.select
            if self.task not in _NOT_DECODED:
                plain["decoding"] = dataclasses.asdict(self.system.decoding)
        elif isinstance(self.system, ChatSettings):
            plain["chat"] = chat_identity(self.system)
        else:
            plain["file"] = self.system.file.name
        return plain | {
            "limit": self.limit,
            "test_limit": self.test_limit,
            "whole_functions": self.whole_functions,
        }


def chat_identity(settings: ChatSettings) -> dict[str, Any]:
    """The settings that decide a chat model's replies."""
    transport = ("concurrency", "key_variable", "retries", "timeout")
    return {k: v for k, v in dataclasses.asdict(settings).items() if k not in transport}


def plan(study: Study) -> list[Cell]:
    """Every cell of the study, in the order of its tables."""
    cells = [
        cell
        for experiment in study.experiments
        for cell in _cells(experiment, study.optional_conditions)
    ]
    for cell in cells:
        _check_candidates(cell)
    return cells


def _check_candidates(cell: Cell) -> None:
    for metric in () if isinstance(cell.system, Predictions) else cell.metrics:
        k = metric.removeprefix("accuracy@")
        if k.isdecimal() and int(k) > cell.candidates:
            raise StudyError(
                f"metrics: {metric} needs more than the {cell.candidates} candidates of "
                f"{cell.condition.name!r}. Raise decoding.beam, or use {BEAM_ACCURACY}."
            )


def _cells(experiment: Experiment, with_optional: bool) -> Iterator[Cell]:
    settings = experiment.settings
    conditions = _conditions(experiment, with_optional)
    _check_systems(experiment, conditions)
    folds: Sequence[int | None] = range(settings.folds) if settings.folds else [None]
    for condition in conditions:
        for model, seed, fold in product(settings.models, settings.seeds, folds):
            yield _trained_cell(experiment, condition, model, seed, fold)
        for outside in settings.predictions:
            if condition.name == (outside.condition or conditions[0].name):
                yield _cell(experiment, condition, outside.name, outside, None, None)
    if settings.chat:
        yield from _chat_cells(experiment, conditions[0], folds[0])


def _conditions(experiment: Experiment, with_optional: bool) -> list[Condition]:
    settings = experiment.settings
    if not settings.data and not settings.conditions:
        raise StudyError("data: name at least one dataset, or choose a preset: quick or paper.")
    if not settings.conditions:
        names = [Names(experiment).resolve(data).name for data in settings.data]
        labels = names if len(set(names)) == len(names) else settings.data
        return [
            Condition(name=label, train=[data], test=data)
            for label, data in zip(labels, settings.data, strict=True)
        ]

    room = max(len(settings.roles), 1)
    used = {name for each in settings.conditions for name in (*each.train, each.test)}
    if unused := [data for data in settings.data[room:] if data not in used]:
        raise StudyError(f"data: this study takes {room} at most, so {unused[0]!r} has no use.")
    first = next(iter(settings.roles or settings.data), None)
    conditions = []
    for condition in settings.conditions:
        if not (test := condition.test or first):
            raise StudyError(f"conditions: {condition.name!r} has no test data. Set test or data.")
        if with_optional or not condition.optional:
            filled = {"train": condition.train or [test], "test": test}
            conditions.append(condition.model_copy(update=filled))
    names = [condition.name for condition in conditions]
    for condition in conditions:
        if names.count(condition.name) > 1:
            raise StudyError(f"conditions: two are named {condition.name!r}.")
        others = [name for name in names if name != condition.name]
        if condition.against not in (None, *others):
            raise StudyError(
                f"conditions.against: {condition.against!r} is not another condition. "
                f"Choose from: {', '.join(others)}."
            )
    return conditions


def _check_systems(experiment: Experiment, conditions: Sequence[Condition]) -> None:
    settings = experiment.settings
    if not (settings.models or settings.predictions or settings.chat):
        raise StudyError("models: name a model or add predictions, or choose a preset.")
    names = [condition.name for condition in conditions]
    taken = set(product(settings.models, names))
    for outside in settings.predictions:
        if outside.condition not in (None, *names):
            raise StudyError(f"predictions.condition: choose from {', '.join(names)}.")
        if not outside.file.is_file():
            raise StudyError(f"predictions.file: {outside.file} is not a file.")
        place = (outside.name, outside.condition or names[0])
        if place in taken:
            raise StudyError(f"predictions.name: two systems are named {outside.name!r}.")
        taken.add(place)
    if settings.predictions and settings.folds:
        raise StudyError("predictions: they answer one test split, so they cannot go with folds.")
    if settings.chat and experiment.task == "code-search":
        raise StudyError("chat: a chat model cannot take part in code-search.")


def _trained_cell(
    experiment: Experiment, condition: Condition, model: str, seed: int, fold: int | None
) -> Cell:
    settings = experiment.settings
    stages = [
        Stage(
            data,
            TrainSettings(**experiment.training(model, data.name) | condition.training, seed=seed),
        )
        for data in _training_data(experiment, condition, fold)
    ]
    system = Trained(
        spec=ModelSpec(model, **settings.model_options | condition.model_options),
        stages=stages,
        select=settings.select,
        decoding=DecodeSettings(**settings.decoding | condition.decoding),
        profile=settings.profile,
        device=settings.device,
    )
    return _cell(experiment, condition, model, system, seed, fold)


def _training_data(experiment: Experiment, condition: Condition, fold: int | None) -> list[Data]:
    names = Names(experiment, fold)
    return [names.resolve(name).transformed(condition.transform) for name in condition.train]


def _cell(
    experiment: Experiment,
    condition: Condition,
    model: str,
    system: Trained | ChatSettings | Predictions,
    seed: int | None,
    fold: int | None,
) -> Cell:
    settings = experiment.settings
    limits = [limit for limit in (settings.limit, settings.test_limit) if limit]
    return Cell(
        task=experiment.task,
        model=model,
        system=system,
        condition=condition,
        train=_training_data(experiment, condition, fold),
        test=Names(experiment, fold).resolve(str(condition.test)).transformed(condition.transform),
        seed=seed,
        fold=fold,
        limit=settings.limit,
        test_limit=min(limits, default=None),
        whole_functions=False,
        candidates=DecodeSettings(**settings.decoding | condition.decoding).beam,
        metrics=_metrics(experiment),
        language=settings.language,
    )


def _metrics(experiment: Experiment) -> list[str]:
    task, settings = experiment.task, experiment.settings

    def checked(key: str, metric: str) -> str:
        try:
            name = evalkit.check_metric(metric_at(metric, 1), task)
        except evalkit.EvalError as error:
            raise StudyError(f"{key}: {error}") from error
        return metric if metric == BEAM_ACCURACY else name

    if settings.select not in ("loss", "last"):
        checked('select (or "loss", or "last")', settings.select)
    names = settings.metrics or evalkit.default_metrics(task)
    return list(dict.fromkeys(checked("metrics", metric) for metric in names))


def _chat_cells(experiment: Experiment, first: Condition, fold: int | None) -> Iterator[Cell]:
    """The chat model on a sample, beside the trained models with as many candidates each."""
    settings, chat = experiment.settings, experiment.settings.chat
    assert chat is not None
    update = {"name": "chat sample", "against": None, "decoding": {"beam": chat.samples}}
    condition = first.model_copy(update=update)
    system = ChatSettings(chat.endpoint, chat.model, chat.samples, **chat.options)
    cells = [
        _trained_cell(experiment, condition, model, seed, fold)
        for model, seed in product(settings.models, settings.seeds)
    ]
    cells.append(_cell(experiment, condition, f"{chat.model} (chat)", system, None, fold))
    for cell in cells:
        yield dataclasses.replace(
            cell,
            test_limit=min(chat.examples, settings.limit or chat.examples),
            whole_functions=experiment.task == "vulnerability-repair",
        )
