"""Reading a study file, and laying a preset under it and the caller's overrides over it."""

import os
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

import datasets_se
from se_cli.errors import StudyError
from se_cli.study.definition.schema import FORMAT, PRESETS, Layer, StudyFile, WantedDevice
from se_cli.tasks import Task, find_task, task_names
from se_cli.tasks.task import Side

_HERE = Path(__file__).parent
_MERGED_BY_KEY = ("datasets", "decoding", "model_options", "prompting")

L = TypeVar("L", bound=Layer)


@dataclass(frozen=True)
class Experiment:
    """A study's settings for one task."""

    definition: Task
    settings: Layer
    layers: Sequence[Layer]
    data_folder: Path  # what a relative path in `data` starts from

    @property
    def task(self) -> str:
        return self.definition.name

    def training(self, model: str, data: str) -> dict[str, Any]:
        """Layer by layer, so that a file's general setting beats a preset's for one model."""
        merged: dict[str, Any] = {}
        for layer in self.layers:
            merged |= layer.training
            for pattern, settings in layer.training_for.items():
                if fnmatchcase(model, pattern) or fnmatchcase(f"{model} on {data}", pattern):
                    merged |= settings
        return merged


@dataclass(frozen=True)
class Study:
    title: str
    preset: str | None
    experiments: Sequence[Experiment]
    optional_conditions: bool = False
    real_study: str = "the same study with the paper preset"  # what a demonstration points to

    @property
    def device(self) -> WantedDevice:
        return self.experiments[0].settings.device

    @property
    def test(self) -> str:
        return self.experiments[0].settings.test

    def files(self) -> list[Path]:
        """The user's files that it reads, which nothing may write over."""
        found: list[Path | None] = []
        for settings in (each.settings for each in self.experiments):
            found += [file for outside in settings.predictions for file in outside.file]
            for own in settings.datasets.values():
                found += [own.references, own.inputs, own.training_examples, own.training_inputs]
        return [path for path in found if path]

    def mirrors(self) -> Mapping[str, Mapping[str, datasets_se.Mirror]]:
        path = self.experiments[0].settings.mirrors or os.environ.get("SE_MIRRORS")
        return datasets_se.read_mirrors(path) if path else {}


def built_in(name: str) -> Path:
    """The file of a study that ships with se, such as `transfer` or `ablation/beam`."""
    path = _HERE / "studies" / f"{name}.toml"
    known = sorted(sibling.stem for sibling in path.parent.glob("*.toml"))
    if path.stem not in known:
        kind = name.rpartition("/")[0] or "study"
        raise StudyError(f"There is no {kind} {path.stem!r}. Choose from: {', '.join(known)}.")
    return path


def load_study(
    path: Path,
    *,
    task: str | None = None,
    preset: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    optional_conditions: bool = False,
) -> Study:
    """Read and check a study file. `overrides` has the same keys as the file."""
    file = _read(StudyFile, path)
    if task is not None and task not in file.task:
        raise StudyError(f"This study has no task {task!r}. Choose from: {', '.join(file.task)}.")
    preset = preset or file.preset
    if preset is not None and preset not in PRESETS:
        raise StudyError(f"There is no preset {preset!r}. Choose from: {', '.join(PRESETS)}.")

    under = ["common", preset] if preset else ["common"]
    sources = [
        *(_read(Layer, _HERE / "presets" / f"{name}.toml") for name in under),
        file,
        _check(Layer, overrides or {}, Path.cwd(), "The options"),
    ]
    for source in sources:
        _check_when(source, [*task_names(), *file.task, *PRESETS], path)
    data_folder = Path.cwd() if "data" in (overrides or {}) else path.parent
    experiments = []
    for each in (each for each in file.task if task in (None, each)):
        layers = [layer for source in sources for layer in _applying(source, {each, preset})]
        settings = _merge(layers)
        settings = _over_prompted(settings, _merge(list(_applying(sources[-1], {each, preset}))))
        experiments.append(Experiment(_task(each, file, path), settings, layers, data_folder))
    for key in ("budget", "device", "mirrors", "test"):
        if len({getattr(each.settings, key) for each in experiments}) > 1:
            raise StudyError(f"{path}: {key} holds for the whole study, and not for one task.")
    title = experiments[0].settings.title or path.stem
    return Study(title, preset, experiments, optional_conditions)


def _task(name: str, file: StudyFile, path: Path) -> Task:
    if name in file.tasks and name in task_names():
        raise StudyError(f"{path}: tasks.{name}: that task exists. Give yours another name.")
    try:
        if (own := file.tasks.get(name)) is None:
            return find_task(name)
        usual: list[Side] = ["target" if own.kind == "ranking" else "input"]
        return Task(
            name,
            own.kind,
            code=tuple(usual if own.code is None else own.code),
            metrics=tuple(own.metrics),
            baselines=None if own.baselines is None else tuple(own.baselines),
            prompt=own.prompt,
        )
    except StudyError as error:
        raise StudyError(f"{path}: task: {error}") from error


def _check_when(layer: Layer, names: Sequence[str], path: Path) -> None:
    for name, inner in layer.when.items():
        if name not in names:
            known = ", ".join(dict.fromkeys(names))
            raise StudyError(f"{path}: when.{name}: choose from {known}.")
        _check_when(inner, names, path)


def _read(kind: type[L], path: Path) -> L:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise StudyError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise StudyError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError as error:
        raise StudyError(f"{path} is nested too deeply to be a study file.") from error
    if isinstance(version := table.get("format"), int) and version > FORMAT:
        raise StudyError(
            f"{path} has format {version}, and this release reads up to format {FORMAT}. "
            "Upgrade t4se."
        )
    return _check(kind, table, path.parent, str(path))


def _check(kind: type[L], table: Mapping[str, Any], folder: Path, origin: str) -> L:
    try:
        return kind.model_validate(table, context={"folder": folder})
    except ValidationError as error:
        mistakes = [
            f"{_key_path(mistake['loc'])}{mistake['msg'].removeprefix('Value error, ')}"
            for mistake in error.errors()
        ]
        raise StudyError(f"{origin}: " + "\n".join(mistakes)) from error


def _key_path(location: Sequence[str | int]) -> str:
    # Entries of a list are counted from 1, as people count them. Parts in brackets are pydantic's.
    parts = [str(part + 1) if isinstance(part, int) else part for part in location]
    path = ".".join(part for part in parts if "[" not in part)
    return f"{path}: " if path else ""


def _applying(layer: Layer, names: set[str | None]) -> Iterator[Layer]:
    yield layer
    for name, inner in layer.when.items():
        if name in names:
            yield from _applying(inner, names)


def _merge(layers: Sequence[Layer]) -> Layer:
    values: dict[str, Any] = {}
    for layer in layers:
        for key in layer.model_fields_set & Layer.model_fields.keys():
            value = getattr(layer, key)
            values[key] = values.get(key, {}) | value if key in _MERGED_BY_KEY else value
    return Layer.model_construct(**values)


def _over_prompted(settings: Layer, flags: Layer) -> Layer:
    """A flag such as --samples also beats what the file says of one model."""
    if flags.prompted or not flags.prompting:
        return settings
    return settings.model_copy(
        update={"prompted": [entry | flags.prompting for entry in settings.prompted]}
    )
