"""The examples that some prediction files answer, as far as files and manifests tell."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import datasets_se
from se_cli import predictions
from se_cli.errors import StudyError
from se_cli.files import read_manifest
from se_cli.pipeline.reading import ExamplesFile, Layout
from se_cli.tasks import Task

Row = Mapping[str, Any]

_SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Answered:
    file: Path
    examples: Sequence[Row]  # those that were predicted
    pool: Sequence[Row]  # the whole split
    training: ExamplesFile | None
    language: str | None


def answered(
    task: Task,
    files: Iterable[Path],
    references: Path,
    layout: Layout,
    *,
    inputs: Path | None,
    train: Path | None,
    train_inputs: Path | None,
    notify: Callable[[str], None],
) -> Answered:
    """`references` and `train` are files or dataset folders."""
    made_with = {path: _settings(path) for path in files}
    split = next((s["split"] for s in made_with.values() if s.get("split") in _SPLITS), "test")
    if _has_split_files(references):
        own = references / "train.jsonl"
        if train is None and split != "train" and own.is_file() and own.stat().st_size:
            train = own
        references /= f"{split}.jsonl"
    if train_inputs and not train:
        raise StudyError("The training inputs need their targets. Give --train too.")
    if train and _has_split_files(train):
        train /= "train.jsonl"
    if dataset := _dataset(references, task):
        for path, settings in made_with.items():
            if settings.get("data_hash") not in (None, dataset.hashes.get(references.stem)):
                notify(f"{path} was predicted on data that differs from {references}.")

    pool = examples = list(ExamplesFile(references, task, layout, inputs, split))
    limit, *others = (settings.get("limit") for settings in made_with.values())
    if isinstance(limit, int) and 0 < limit < len(pool) and all(o == limit for o in others):
        notify(
            f"Scoring the first {limit:,} of {len(pool):,} references, as predicted with --limit."
        )
        examples = pool[:limit]
    training = ExamplesFile(train, task, layout, train_inputs, "train") if train else None
    return Answered(references, examples, pool, training, dataset.language if dataset else None)


def _has_split_files(path: Path) -> bool:
    """Any other folder, such as one of Parquet files, is for evalkit to read."""
    return any((path / f"{split}.jsonl").is_file() for split in _SPLITS)


def _settings(path: Path) -> Mapping[str, Any]:
    """What `se model predict` recorded beside the file, if it wrote it."""
    if not path.name or not (manifest := predictions.manifest_path(path)).is_file():
        return {}
    settings = read_manifest(manifest, predictions.FORMAT).get("settings")
    return settings if isinstance(settings, dict) else {}


def _dataset(references: Path, task: Task) -> datasets_se.Dataset | None:
    folder = references.parent
    is_split = references.suffix == ".jsonl" and references.stem in _SPLITS
    if not is_split or not (folder / "dataset.json").is_file():
        return None
    dataset = datasets_se.load(folder)
    if not task.fits(dataset):
        raise StudyError(f"{folder} is a dataset for {dataset.task}, and --task is {task.name}.")
    return dataset
