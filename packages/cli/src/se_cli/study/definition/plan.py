"""From a study to its cells. Planning reads no examples and needs no network."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import evalkit
import models_se
from models_se import DecodeSettings, ModelSpec, SpendingLimit, TrainSettings
from se_cli.errors import StudyError
from se_cli.pipeline.cutoffs import AT_BEAM, metric_at
from se_cli.pipeline.systems.added import added, added_names
from se_cli.pipeline.systems.fine_tuned import fine_tuned
from se_cli.pipeline.systems.from_file import from_file
from se_cli.pipeline.systems.system import System
from se_cli.study.definition.cell import Cell, Stage, Trained
from se_cli.study.definition.checks import check_cells, check_systems
from se_cli.study.definition.conditions import conditions_of
from se_cli.study.definition.loading import Experiment, Study
from se_cli.study.definition.prompted import chat_system, untrained_systems
from se_cli.study.definition.recipes import Data, Names
from se_cli.study.definition.schema import Added, Condition


def plan(study: Study) -> list[Cell]:
    """Every cell of the study, in the order of its tables."""
    amount = study.experiments[0].settings.budget
    budget = None if amount is None else SpendingLimit(amount)
    cells = [
        cell
        for experiment in study.experiments
        for cell in _cells(experiment, study.optional_conditions, budget)
    ]
    check_cells(study, cells)
    return cells


def _cells(
    experiment: Experiment, with_optional: bool, budget: SpendingLimit | None
) -> Iterator[Cell]:
    settings = experiment.settings
    conditions = conditions_of(experiment, with_optional)
    check_systems(experiment, conditions)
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
