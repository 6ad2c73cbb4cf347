"""Binding a planned cell to real data and a model revision, which gives its stages their keys."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datasets_se import Dataset
from models_se import ModelInfo
from se_cli.errors import StudyError
from se_cli.pipeline.scoring import language_of
from se_cli.study.analysis.evidence import Quote
from se_cli.study.definition.cell import Cell, Trained
from se_cli.study.definition.recipes import changes
from se_cli.study.published import quotes
from se_cli.study.running.data import Datasets, Sample
from se_cli.study.running.references import References
from se_cli.study.running.stages import Predicting, Profiling, Training
from se_cli.tasks import Task


@dataclass(frozen=True)
class Work:
    cell: Cell
    trained_on: Sequence[Sample]
    test: Sample
    language: str | None
    predictions: Predicting
    cost: Profiling | None
    published: list[Quote]

    @property
    def training(self) -> Training | None:
        return self.predictions.training


def bind(
    cell: Cell, datasets: Datasets, models: Mapping[str, ModelInfo], hardware: Mapping[str, Any]
) -> Work | None:
    """None where the cell's data is not made yet, as can happen only in a dry run."""
    found = [datasets.find(data) for data in (*cell.train, cell.test)]
    if not all(found):
        return None
    *training_sets, test_set = [dataset for dataset in found if dataset]
    _check(cell, training_sets, test_set)
    test = Sample(test_set, "test", cell.test_limit)
    trained_on = [Sample(dataset, "train", cell.limit) for dataset in training_sets]
    language = language_of(cell.language, test_set.language)

    task, training, cost = cell.definition, None, None
    if cell.trained:
        training = _training(cell, cell.trained, trained_on, models[cell.model].revision, language)
        task = training.task
    predictions = Predicting(
        task, cell.system, training, trained_on[-1], cell.test.name, test, language, cell.seed
    )
    if training and cell.trained and cell.trained.profile:
        cost = Profiling(training, predictions, cell.trained.decoding, hardware)
    sources = [
        d.inputs[0] if changes(cell.condition.transform) else d for d in (*cell.train, cell.test)
    ]
    *plain_training_sets, plain_test_set = [each for d in sources if (each := datasets.find(d))]
    published = quotes(cell, plain_training_sets, plain_test_set)
    return Work(cell, trained_on, test, language, predictions, cost, published)


def _training(
    cell: Cell,
    system: Trained,
    samples: Sequence[Sample],
    revision: str | None,
    language: str | None,
) -> Training:
    training = None
    for stage, sample in zip(system.stages, samples, strict=True):
        size = min(stage.settings.validation_size, cell.limit or stage.settings.validation_size)
        training = Training(
            task=_for_workers(cell.definition),
            spec=system.spec,
            revision=revision,
            data_name=stage.data.name,
            train=sample,
            valid=dataclasses.replace(sample, split="valid", limit=size),
            settings=stage.settings,
            select=system.select,
            language=language,
            after=training,
            device=system.device,
        )
    assert training is not None
    return training


def _for_workers(task: Task) -> Task:
    """A function may not travel to another process, and no model's job prepares predictions."""
    return dataclasses.replace(task, prepare=None)


def _check(cell: Cell, training_sets: Sequence[Dataset], test_set: Dataset) -> None:
    needs = [(cell.test.name, test_set, "test")]
    if cell.trained:
        needs += [(d.name, s, "train") for d, s in zip(cell.train, training_sets, strict=True)]
    for name, dataset, split in needs:
        # Only a fraction of 0 leaves a training split that is there and empty.
        if dataset.splits.get(split) is None or (split == "test" and not dataset.splits[split]):
            raise StudyError(
                f"{name} has no {split} examples. Make new splits with "
                f"`se data split {dataset.folder} --out DIR`, and give DIR as the data."
            )
        # A model can first learn to write any text, such as restored code.
        is_usable = split == "train" and dataset.kind in ("generation", cell.definition.kind)
        if not (is_usable or cell.definition.fits(dataset)):
            raise StudyError(
                f"{name} is data for {dataset.task}, not for {cell.task}. Check --task and --data."
            )


def shared_references(works: Sequence[Work]) -> list[References]:
    """For each cell, the references that it shares with all cells on the same test examples."""

    def test_of(work: Work) -> str:
        cell = work.cell
        return repr((cell.task, cell.test.name, work.test.identity, cell.whole_functions))

    groups: dict[str, list[Work]] = {}
    for work in works:
        groups.setdefault(test_of(work), []).append(work)
    references = {}
    for test, (first, *others) in groups.items():
        samples = {repr(s.identity): s for work in (first, *others) for s in work.trained_on}
        references[test] = References(
            task=first.cell.definition,
            name=first.cell.test.name,
            test=first.test,
            trained_on=list(samples.values()),
            baseline_data=first.trained_on[-1],
            whole_functions=first.cell.whole_functions,
        )
    return [references[test_of(work)] for work in works]
