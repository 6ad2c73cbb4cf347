"""From a dataset's name in a study to the steps that make it. Nothing is built here."""

import dataclasses
import importlib.util
import sysconfig
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import datasets_se
from se_cli.errors import StudyError
from se_cli.study.definition.loading import Experiment
from se_cli.study.definition.schema import Recipe

# Tests, other people's packages and vendored copies are not the library's own code.
_NOT_THE_LIBRARY = ("__pycache__", "_vendor", "dist-packages", "site-packages", "idle_test")
_TEST_FOLDERS = ("test", "tests")


@dataclass(frozen=True)
class Data:
    """One step towards a dataset. `paths` are read by it, and `inputs` are made before it."""

    name: str
    step: Literal["folder", "references", "build", "mine", "mix", "split", "transform"]
    options: Mapping[str, Any] = field(default_factory=dict)
    paths: Mapping[str, Path] = field(default_factory=dict)
    inputs: tuple["Data", ...] = ()

    def transformed(self, change: Mapping[str, Any]) -> "Data":
        """A change of nothing adds no step, so that its models are shared with other studies."""
        options = changes(change)
        return Data(self.name, "transform", options, inputs=(self,)) if options else self


def changes(transform: Mapping[str, Any]) -> dict[str, Any]:
    nothing = dataclasses.asdict(datasets_se.Transform())
    return {key: value for key, value in transform.items() if value != nothing[key]}


@dataclass(frozen=True)
class Names:
    """Resolves the names that an experiment uses for data: roles, recipes, catalogue, folders."""

    experiment: Experiment
    fold: int | None = None

    def resolve(self, name: str, through: tuple[str, ...] = ()) -> Data:
        settings = self.experiment.settings
        given = dict(zip(settings.roles, settings.data, strict=False)).get(name)
        if given is None and name in settings.roles and name not in settings.datasets:
            needed = [role for role in settings.roles if role not in settings.datasets]
            raise StudyError(
                f"data: this study needs {len(needed)} datasets ({', '.join(needed)}), and has "
                f"{len(settings.data)}. Give --data once for each."
            )
        data = self._named(given or name, through)
        # Folds are cut before mixing, or a mixture would train on its parts' test folds.
        if self.fold is not None and (given or name) in settings.data:
            return data.transformed({"fold": self.fold, "folds": settings.folds})
        return data

    def _named(self, name: str, through: tuple[str, ...]) -> Data:
        recipes = self.experiment.settings.datasets
        catalogue = datasets_se.catalogue()
        published, _, copy = name.partition("=")
        if name in recipes:
            if name in through:
                raise StudyError(f"datasets.{name}: it is made from itself.")
            return self._from_recipe(name, recipes[name], (*through, name))
        if published in catalogue:
            return _build(published, Path(copy).expanduser().resolve() if copy else None)
        folder = self.experiment.data_folder / Path(name).expanduser()
        if folder.is_dir():
            return Data(folder.resolve().name, "folder", paths={"folder": folder.resolve()})
        raise StudyError(
            f"data: {name!r} is neither a dataset folder nor one of: "
            f"{', '.join([*recipes, *catalogue])}. `se data build` makes a folder from a file."
        )

    def _from_recipe(self, name: str, recipe: Recipe, through: tuple[str, ...]) -> Data:
        data = self._origin(name, recipe, through)
        if recipe.split_by:
            data = Data(data.name, "split", {"by": recipe.split_by}, inputs=(data,))
        return data.transformed(recipe.transform)

    def _origin(self, name: str, recipe: Recipe, through: tuple[str, ...]) -> Data:
        task = self.experiment.definition.for_libraries
        if recipe.folder:
            return Data(name, "folder", paths={"folder": _existing(recipe.folder)})
        if recipe.references:
            files = {
                "test": recipe.references,
                "test inputs": recipe.inputs,
                "train": recipe.training_examples,
                "train inputs": recipe.training_inputs,
            }
            paths = {role: _existing(path) for role, path in files.items() if path}
            layout = recipe.layout.model_dump(exclude_defaults=True)
            return Data(name, "references", {"task": task, **layout}, paths)
        if recipe.build:
            if recipe.build not in datasets_se.catalogue():
                known = ", ".join(datasets_se.catalogue())
                raise StudyError(f"datasets.{name}.build: choose from {known}.")
            return _build(recipe.build, recipe.source)
        if recipe.mix:
            parts = tuple(self.resolve(part, through) for part in recipe.mix)
            label = f"{name} of {' and '.join(part.name for part in parts)}"
            return Data(label, "mix", {"share": recipe.share}, inputs=parts)
        if recipe.base:
            base = self.resolve(recipe.base, through)
            return dataclasses.replace(base, name=f"{base.name} ({name})")
        not_own = (*_NOT_THE_LIBRARY, *_TEST_FOLDERS) if recipe.installed else ()
        options = {
            "task": task,
            "language": recipe.language or "python",
            "mutate": recipe.mutate,
            "max_tokens": recipe.max_tokens,
            "exclude": [*recipe.exclude, *not_own],
        }
        tree = _existing(recipe.mine) if recipe.mine else _installed(str(recipe.installed))
        return Data(name, "mine", options, {"tree": tree})


def _build(name: str, copy: Path | None) -> Data:
    return Data(name, "build", {"name": name}, {"source": _existing(copy)} if copy else {})


def _existing(path: Path) -> Path:
    if not path.exists():
        raise StudyError(f"{path} does not exist. Check the path.")
    return path


def _installed(package: str) -> Path:
    if package == "stdlib":
        return Path(sysconfig.get_path("stdlib"))
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        raise StudyError(f"The package {package} is not installed. Install it, or give --data.")
    return Path(spec.origin).parent
