"""Binding a planned cell to real data and a model revision, which gives its stages their keys."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from datasets_se import Dataset
from models_se import ChatSettings, ModelInfo
from se_cli.errors import StudyError
from se_cli.study.analysis.evidence import Quote
from se_cli.study.definition.plan import Cell, Trained
from se_cli.study.definition.recipes import changes
from se_cli.study.published import quotes
from se_cli.study.running.data import Datasets, Sample
from se_cli.study.running.references import References
from se_cli.study.running.stages import Chatting, Decoding, Importing, Profiling, Training

_LANGUAGES = ("c", "java", "python")


@dataclass(frozen=True)
class Work:
    cell: Cell
    trained_on: Sequence[Sample]
    test: Sample
    language: str | None
    predictions: Decoding | Chatting | Importing
    cost: Profiling | None
    published: list[Quote]

    @property
    def training(self) -> Training | None:
        return self.predictions.training if isinstance(self.predictions, Decoding) else None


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
    language = cell.language or (test_set.language if test_set.language in _LANGUAGES else None)

    system, name, whole = cell.system, cell.test.name, cell.whole_functions
    cost = None
    predictions: Decoding | Chatting | Importing
    if isinstance(system, Trained):
        training = _training(cell, system, trained_on, models[cell.model].revision, language)
        predictions = Decoding(training, name, test, system.decoding, whole)
        cost = Profiling(predictions, hardware) if system.profile else None
    elif isinstance(system, ChatSettings):
        predictions = Chatting(cell.task, system, trained_on[-1], name, test, language, whole)
    else:
        predictions = Importing(
            cell.model, system.file, system.layout.model_dump(exclude_defaults=True), test
        )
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
            task=cell.task,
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


def _check(cell: Cell, training_sets: Sequence[Dataset], test_set: Dataset) -> None:
    needs = [(cell.test.name, test_set, "test")]
    if isinstance(cell.system, Trained):
        needs += [(d.name, s, "train") for d, s in zip(cell.train, training_sets, strict=True)]
    for name, dataset, split in needs:
        # Only a fraction of 0 leaves a training split that is there and empty.
        if dataset.splits.get(split) is None or (split == "test" and not dataset.splits[split]):
            raise StudyError(
                f"{name} has no {split} examples. Make new splits with "
                f"`se data split {dataset.folder} --out DIR`, and give DIR as the data."
            )
    labelled = {dataset.task for _, dataset, _ in needs} & {"bug-detection", "code-search"}
    for task in {test_set.task, *labelled} - {cell.task, "unknown"}:
        name = next(name for name, dataset, _ in needs if dataset.task == task)
        raise StudyError(
            f"{name} is data for {task}, not for {cell.task}. Check --task and --data."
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
            task=first.cell.task,
            name=first.cell.test.name,
            test=first.test,
            trained_on=list(samples.values()),
            baseline_data=first.trained_on[-1],
            whole_functions=first.cell.whole_functions,
        )
    return [references[test_of(work)] for work in works]
