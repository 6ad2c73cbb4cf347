"""From the arguments of `se eval score` and `se eval compare` to references and predictions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import evalkit
from evalkit import EvalError, Example, Prediction
from se_cli import predictions
from se_cli.files import read_manifest


@dataclass(frozen=True)
class Layout:
    """What the user said of the files. None leaves it to be recognised."""

    format: str | None
    references_format: str | None
    prediction_column: str | None
    reference_column: str | None
    input_column: str | None
    id_column: str | None

    def examples(self, path: Path, task: str) -> Iterator[Example]:
        return evalkit.stream_references(
            path,
            task=task,
            format=self.references_format,
            column=self.reference_column,
            id_column=self.id_column,
            input_column=self.input_column,
        )

    def predictions(self, path: Path, references: Sequence[Example]) -> list[Prediction]:
        if path.name and (manifest := predictions.manifest_path(path)).is_file():
            read_manifest(manifest, predictions.FORMAT)  # refuses a newer format
        return evalkit.read_predictions(
            path,
            references=references,
            format=self.format,
            column=self.prediction_column,
            id_column=self.id_column,
        )


@dataclass(frozen=True)
class Job:
    task: str
    references: list[Example]
    layout: Layout
    metrics: tuple[str, ...]  # empty where the user named none
    language: str | None
    train: Path | None
    paraphrases: Path | None
    by: tuple[str, ...]


def load_job(
    task: str,
    references: Path,
    layout: Layout,
    metrics: Sequence[str] | None,
    language: str | None,
    train: Path | None,
    paraphrases: Path | None,
    by: Sequence[str] | None,
) -> Job:
    evalkit.default_metrics(task)  # refuses an unknown task before any file is read
    chosen = tuple(dict.fromkeys(evalkit.check_metric(name, task) for name in metrics or ()))
    folder = references if references.is_dir() else references.parent
    is_split = references.name in ("train.jsonl", "valid.jsonl", "test.jsonl")
    if (references.is_dir() or is_split) and (folder / "dataset.json").is_file():
        import datasets_se

        dataset = datasets_se.load(folder)
        if dataset.task != task:
            raise EvalError(f"{folder} is a dataset for {dataset.task}, and --task is {task}.")
        language = language or dataset.language
    if references.is_dir():
        references = folder / "test.jsonl"
        has_train = (folder / "train.jsonl").is_file() and (folder / "train.jsonl").stat().st_size
        train = train or (folder if has_train else None)
    if train and train.is_dir():
        train = train / "train.jsonl"
    examples = list(layout.examples(references, task))
    fields = tuple(dict.fromkeys(_slicing_field(name, examples) for name in by or ()))
    return Job(task, examples, layout, chosen, language, train, paraphrases, fields)


def _slicing_field(name: str, examples: Sequence[Example]) -> str:
    known = ["length", *sorted({key for example in examples for key in example.get("meta", {})})]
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
