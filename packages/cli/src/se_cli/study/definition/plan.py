"""From a study to its cells. Planning reads no examples and needs no network."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import evalkit
import models_se
from models_se import DecodeSettings, ModelSpec, SpendingLimit, TrainSettings
from se_cli.errors import StudyError
from se_cli.pipeline.scoring import AT_BEAM, metric_at
from se_cli.pipeline.systems.added import added, added_names
from se_cli.pipeline.systems.fine_tuned import fine_tuned
from se_cli.pipeline.systems.from_file import from_file
from se_cli.pipeline.systems.system import System
from se_cli.study.definition.conditions import conditions_of
from se_cli.study.definition.loading import Experiment, Study
from se_cli.study.definition.prompted import chat_system, untrained_systems
from se_cli.study.definition.recipes import Data, Names
from se_cli.study.definition.schema import Added, Condition, WantedDevice
from se_cli.tasks import Task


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

    definition: Task
    system: System
    trained: Trained | None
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
    execute: evalkit.ExecutionSettings | None = None

    @property
    def needs_verdicts(self) -> bool:
        return any(evalkit.find_metric(metric_at(name, 1)).reads_verdicts for name in self.metrics)

    @property
    def task(self) -> str:
        return self.definition.name

    @property
    def model(self) -> str:
        return self.system.name

    @property
    def train_name(self) -> str | None:
        return " then ".join(data.name for data in self.train) if self.trained else None

    def settings(self) -> dict[str, Any]:
        """What sets this cell apart, as plain values."""
        plain: dict[str, Any] = {"transform": self.condition.transform}
        if self.trained:
            plain["model"] = dataclasses.asdict(self.trained.spec)
            plain["training"] = dataclasses.asdict(self.trained.stages[-1].settings)
            plain["select"] = self.trained.select
        if not self.trained or self.definition.kind == "generation":
            plain |= self.system.settings
        return plain | {
            "limit": self.limit,
            "test_limit": self.test_limit,
            "whole_functions": self.whole_functions,
        }


def plan(study: Study) -> list[Cell]:
    """Every cell of the study, in the order of its tables."""
    amount = study.experiments[0].settings.budget
    budget = None if amount is None else SpendingLimit(amount)
    cells = [
        cell
        for experiment in study.experiments
        for cell in _cells(experiment, study.optional_conditions, budget)
    ]
    _check_all_run(study, cells)
    rows: dict[tuple[str, str, str], list[Cell]] = {}
    for cell in cells:
        _check_candidates(cell)
        if cell.needs_verdicts and not (cell.execute or cell.system.files):
            raise StudyError("metrics: some need the results of tests. Set `execute = true`.")
        rows.setdefault((cell.task, cell.condition.name, cell.model), []).append(cell)
    for (*_, name), own in rows.items():
        runs, kinds = {(cell.seed, cell.fold) for cell in own}, {cell.system.kind for cell in own}
        if len(runs) < len(own) or len(kinds) > 1:
            raise StudyError(f"name: two systems are named {name!r}. Give each its own.")
    return cells


def _check_all_run(study: Study, cells: Sequence[Cell]) -> None:
    """A task may have no system where the study has one for another task, as for a search."""
    kinds = {cell.system.kind for cell in cells}
    if any(each.settings.embedders for each in study.experiments) and "embedding" not in kinds:
        raise StudyError("embedders: they can only search. Give --task code-search.")
    if not cells:
        raise StudyError("models: name a model or add predictions, or choose a preset.")
    if any(each.settings.prompting for each in study.experiments) and "chat" not in kinds:
        raise StudyError("prompting: no model is prompted. Add one to prompted, or --chat-model.")


def _check_candidates(cell: Cell) -> None:
    setting = f"the samples of {cell.model}" if cell.system.kind == "chat" else "decoding.beam"
    for metric in cell.metrics if cell.system.candidates else ():
        family, _, k = metric.partition("@")
        if cell.definition.kind == "generation" and k.isdecimal() and int(k) > cell.candidates:
            raise StudyError(
                f"metrics: {metric} needs more than the {cell.candidates} candidates of "
                f"{cell.condition.name!r}. Raise {setting}, or use {family}{AT_BEAM}."
            )


def _cells(
    experiment: Experiment, with_optional: bool, budget: SpendingLimit | None
) -> Iterator[Cell]:
    settings = experiment.settings
    conditions = conditions_of(experiment, with_optional)
    _check_systems(experiment, conditions)
    folds: Sequence[int | None] = range(settings.folds) if settings.folds else [None]
    for condition in conditions:
        yield from _own_cells(experiment, condition, folds)
        for system, fold in product(untrained_systems(experiment, condition, budget), folds):
            cell = _cell(experiment, condition, system, None, None, fold)
            # Demonstrations come from the whole split, so that a higher limit keeps the prompts.
            yield dataclasses.replace(cell, limit=None) if "training" in system.reads else cell
        for outside in settings.predictions:
            if condition.name == (outside.condition or conditions[0].name):
                for seed, file in outside.files_by_seed():
                    system = from_file(outside.name, file, outside.layout.for_reading())
                    yield _cell(experiment, condition, system, None, seed, None)
    if settings.chat:
        yield from _chat_cells(experiment, conditions[0], folds[0], budget)


def _check_systems(experiment: Experiment, conditions: Sequence[Condition]) -> None:
    settings = experiment.settings
    others = settings.predictions or settings.chat or settings.prompted or settings.embedders
    if not (settings.models or settings.systems or others or "models" in settings.model_fields_set):
        raise StudyError("models: name a model or add predictions, or choose a preset.")
    names = [condition.name for condition in conditions]
    for outside in settings.predictions:
        if outside.condition not in (None, *names):
            raise StudyError(f"predictions.condition: choose from {', '.join(names)}.")
        for file in outside.file:
            if not file.exists():
                raise StudyError(f"predictions.file: {file} is not a file or a folder.")
    if settings.predictions and settings.folds:
        raise StudyError("predictions: they answer one test split, so they cannot go with folds.")


def _own_cells(
    experiment: Experiment, condition: Condition, folds: Sequence[int | None]
) -> Iterator[Cell]:
    """The cells of the systems that the study runs itself."""
    settings = experiment.settings
    named = set(added_names()) - set(models_se.short_names())
    to_train = [model for model in settings.models if model not in named]
    for model, seed, fold in product(to_train, settings.seeds, folds):
        yield _trained_cell(experiment, condition, model, seed, fold)
    for entry in (*(Added(use=m) for m in settings.models if m in named), *settings.systems):
        system = dataclasses.replace(added(entry.use, entry.options), name=entry.name or entry.use)
        seeds: Sequence[int | None] = settings.seeds if "seed" in system.reads else [None]
        for own_seed, fold in product(seeds, folds):
            yield _cell(experiment, condition, system, None, own_seed, fold)


def _trained_cell(
    experiment: Experiment, condition: Condition, model: str, seed: int, fold: int | None
) -> Cell:
    settings, usual = experiment.settings, {}
    if model.lower() in models_se.short_names():
        usual["learning_rate"] = models_se.describe(model, offline=True).learning_rate
    stages = []
    for data in _training_data(experiment, condition, fold):
        chosen: dict[str, Any] = usual | experiment.training(model, data.name) | condition.training
        stages.append(Stage(data, TrainSettings(**chosen, seed=seed)))
    trained = Trained(
        spec=ModelSpec(model, **settings.model_options | condition.model_options),
        stages=stages,
        select=settings.select,
        decoding=DecodeSettings(**settings.decoding | condition.decoding),
        profile=settings.profile,
        device=settings.device,
    )
    trust = trained.spec.trust_remote_code
    system = fine_tuned(model, trained.decoding, trust_remote_code=trust, device=trained.device)
    return _cell(experiment, condition, system, trained, seed, fold)


def _training_data(experiment: Experiment, condition: Condition, fold: int | None) -> list[Data]:
    names = Names(experiment, fold)
    return [names.resolve(name).transformed(condition.transform) for name in condition.train]


def _cell(
    experiment: Experiment,
    condition: Condition,
    system: System,
    trained: Trained | None,
    seed: int | None,
    fold: int | None,
) -> Cell:
    settings = experiment.settings
    limits = [limit for limit in (settings.limit, settings.test_limit) if limit]
    beam = DecodeSettings(**settings.decoding | condition.decoding).beam
    return Cell(
        definition=experiment.definition,
        system=system,
        trained=trained,
        condition=condition,
        train=_training_data(experiment, condition, fold),
        test=Names(experiment, fold).resolve(str(condition.test)).transformed(condition.transform),
        seed=seed,
        fold=fold,
        limit=settings.limit,
        test_limit=min(limits, default=None),
        whole_functions=settings.whole_functions and experiment.definition.edits,
        candidates=system.candidates or beam,
        metrics=_metrics(experiment),
        language=settings.language,
        execute=settings.execute.settings if settings.execute else None,
    )


def _metrics(experiment: Experiment) -> list[str]:
    task, settings = experiment.definition, experiment.settings

    def checked(key: str, metric: str) -> str:
        try:
            name = task.check_metric(metric_at(metric, 1))
        except evalkit.EvalError as error:
            raise StudyError(f"{key}: {error}") from error
        return name.replace("@1", AT_BEAM) if metric.endswith(AT_BEAM) else name

    if settings.select not in ("loss", "last"):
        checked('select (or "loss", or "last")', settings.select)
    of_tests = (f"plausible{AT_BEAM}", "compile-rate") if settings.execute else ()
    names = settings.metrics or (*of_tests, *task.default_metrics)
    return list(dict.fromkeys(checked("metrics", metric) for metric in names))


def _chat_cells(
    experiment: Experiment, first: Condition, fold: int | None, budget: SpendingLimit | None
) -> Iterator[Cell]:
    """The chat models on a sample, beside the trained models with as many candidates each."""
    settings, chat, task = experiment.settings, experiment.settings.chat, experiment.definition
    assert chat is not None
    samples = chat.samples or settings.prompting.get("samples", 1 if task.kind == "ranking" else 10)
    decoding = first.decoding if task.kind == "ranking" else {"beam": samples}
    update = {"name": "chat sample", "against": None, "decoding": decoding}
    condition = first.model_copy(update=update)
    shared = {"endpoint": chat.endpoint, "samples": samples, **chat.options}
    entries = [{"model": model, "name": f"{model} (chat)", **shared} for model in chat.model]
    systems = [chat_system(entry, experiment, condition, budget) for entry in entries]
    for cell in (
        *_own_cells(experiment, condition, [fold]),
        *(_cell(experiment, condition, system, None, None, fold) for system in systems),
    ):
        yield dataclasses.replace(
            cell,
            test_limit=min(chat.examples, settings.limit or chat.examples),
            whole_functions=task.edits,
        )
