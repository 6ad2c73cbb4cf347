"""From the arguments of `se eval score` and `se eval compare` to references and predictions."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import evalkit
from evalkit import EvalError, Example, Prediction
from se_cli import predictions
from se_cli.commands.terminal import warn
from se_cli.files import read_manifest

if TYPE_CHECKING:
    from datasets_se import Dataset

_SPLITS = ("train", "valid", "test")


@dataclass(frozen=True)
class Sources:
    systems: Mapping[str, Sequence[Path]]  # a file for each seed
    references: Path
    inputs: Path | None
    train: Path | None
    paraphrases: Path | None


@dataclass(frozen=True)
class Layout:
    """What the user said of the files. None leaves it to be recognised."""

    format: str | None
    candidates: int
    references_format: str | None
    prediction_column: str | None
    reference_column: str | None
    input_column: str | None
    id_column: str | None

    def examples(self, path: Path, task: str) -> Iterator[Example]:
        with _naming_flags("--references-format", "--reference-column"):
            yield from evalkit.stream_references(
                path,
                task=task,
                format=self.references_format,
                column=self.reference_column,
                id_column=self.id_column,
                input_column=self.input_column,
            )

    def predictions(self, path: Path, references: Sequence[Example]) -> list[Prediction]:
        with _naming_flags("--format", "--prediction-column"):
            return evalkit.read_predictions(
                path,
                references=references,
                format=self.format,
                column=self.prediction_column,
                id_column=self.id_column,
                candidates=self.candidates,
            )

    def inputs(self, path: Path, references: Sequence[Example]) -> dict[str, str]:
        with _naming_flags(
            "--references-format", "--input-column", "Reading --inputs as if predictions: "
        ):
            rows = evalkit.read_predictions(
                path,
                references=references,
                format=self.references_format,
                column=self.input_column,
                id_column=self.id_column,
            )
        return {row["id"]: " ".join(str(o["value"]) for o in row["outputs"]) for row in rows}


@contextmanager
def _naming_flags(format: str, column: str, prefix: str = "") -> Iterator[None]:
    """The library's advice knows no flags."""
    flags = {
        "format as": format,
        "column to read": column,
        "column holds the ids": "--id-column",
        "give that number": "--candidates",
    }
    try:
        yield
    except EvalError as error:
        named = [flag for advice, flag in flags.items() if advice in str(error)]
        hint = f" See {' and '.join(named)}." if named else ""
        raise EvalError(f"{prefix}{error}{hint}") from None


@dataclass(frozen=True)
class Job:
    task: str
    sources: Sources  # with files in place of folders
    layout: Layout
    references: list[Example]
    pool: list[Example]  # the whole split, of which the references may be the first rows
    metrics: tuple[str, ...]  # empty where the user named none
    language: str | None
    by: tuple[str, ...]


def load_job(
    task: str,
    sources: Sources,
    layout: Layout,
    metrics: Sequence[str] | None,
    language: str | None,
    by: Sequence[str] | None,
) -> Job:
    evalkit.default_metrics(task)  # refuses an unknown task before any file is read
    chosen = tuple(dict.fromkeys(evalkit.check_metric(name, task) for name in metrics or ()))
    made_with = {path: _settings(path) for paths in sources.systems.values() for path in paths}
    splits = [s["split"] for s in made_with.values() if s.get("split") in _SPLITS]
    sources = _in_folders(sources, splits[0] if splits else "test")
    if dataset := _dataset(sources.references, task):
        language = language or dataset.language
        for path, settings in made_with.items():
            if settings.get("data_hash") not in (None, dataset.hashes.get(sources.references.stem)):
                warn(f"{path} was predicted on data that differs from {sources.references}.")

    pool = examples = _examples(task, sources, layout)
    limit, *others = (settings.get("limit") for settings in made_with.values())
    if isinstance(limit, int) and 0 < limit < len(pool) and all(o == limit for o in others):
        warn(f"Scoring the first {limit:,} of {len(pool):,} references, as predicted with --limit.")
        examples = pool[:limit]
    fields = tuple(dict.fromkeys(_slicing_field(name, examples) for name in by or ()))
    return Job(task, sources, layout, examples, pool, chosen, language, fields)


def _settings(path: Path) -> Mapping[str, Any]:
    """What `se model predict` recorded beside the file, if it wrote it."""
    if not path.name or not (manifest := predictions.manifest_path(path)).is_file():
        return {}
    settings = read_manifest(manifest, predictions.FORMAT).get("settings")
    return settings if isinstance(settings, dict) else {}


def _in_folders(sources: Sources, split: str) -> Sources:
    references, train = sources.references, sources.train
    if references.is_dir():
        own = references / "train.jsonl"
        if train is None and split != "train" and own.is_file() and own.stat().st_size:
            train = own
        references /= f"{split}.jsonl"
    if train and train.is_dir():
        train /= "train.jsonl"
    return replace(sources, references=references, train=train)


def _dataset(references: Path, task: str) -> "Dataset | None":
    folder = references.parent
    is_split = references.suffix == ".jsonl" and references.stem in _SPLITS
    if not is_split or not (folder / "dataset.json").is_file():
        return None
    import datasets_se

    dataset = datasets_se.load(folder)
    if dataset.task not in (task, "unknown"):
        raise EvalError(f"{folder} is a dataset for {dataset.task}, and --task is {task}.")
    return dataset


def _examples(task: str, sources: Sources, layout: Layout) -> list[Example]:
    if sources.inputs is None:
        return list(layout.examples(sources.references, task))
    examples = list(replace(layout, input_column=None).examples(sources.references, task))
    texts = layout.inputs(sources.inputs, examples)
    return [{**example, "input": texts[example["id"]]} for example in examples]


def _slicing_field(name: str, examples: Sequence[Example]) -> str:
    known = ["length", *sorted({key for example in examples for key in example.get("meta", {})})]
    name = name.removeprefix("meta.")
    for spelling in (name, "_".join(name.lower().replace("-", " ").split())):
        if spelling in known:
            return spelling
    hint = " `se data audit` adds that mark." if name == "in_train" else ""
    raise EvalError(f"No reference has the field {name!r}.{hint} Choose from: {', '.join(known)}.")


def name_systems(arguments: Sequence[str]) -> dict[str, list[Path]]:
    """Each system's files. A file without a name goes by its stem, or its path if stems repeat."""
    given = []
    for argument in arguments:
        name, equals, file = argument.partition("=")
        named = name and equals and not Path(argument).exists()
        given.append((name, Path(file)) if named else ("", Path(argument)))
    uses = Counter(name or path.stem for name, path in given)
    systems: dict[str, list[Path]] = {}
    for place, (name, path) in enumerate(given, 1):
        if not name:
            name = path.stem if uses[path.stem] == 1 else str(path)
            name = f"{name} ({place})" if name in systems else name
        if path in systems.setdefault(name, []):
            raise EvalError(f"{path} is given twice for {name}. Give each seed's file once.")
        systems[name].append(path)
    if len(systems) < 2:
        raise EvalError("A comparison needs at least two systems. For one, use `se eval score`.")
    return systems
