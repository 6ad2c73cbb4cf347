"""The identity of an output: its settings, its stage's version and, if it is cheap, its code."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from se_cli.files import value_hash
from se_cli.plugins import offered

# Raise the number of a dear stage (model, predictions, cost, verdicts) whenever a fix changes its
# results. Later stages follow by themselves, and cheap ones follow their code.
STAGE_VERSIONS = {
    "data": 1,
    "model": 1,
    "predictions": 1,
    "prepared": 1,
    "verdicts": 1,
    "cost": 2,
    "references": 1,
    "scores": 1,
}

_PLUGIN_GROUPS = ("t4se.tasks", "t4se.systems", "t4se.metrics", "t4se.datasets")


@dataclass(frozen=True)
class Key:
    """What one output is made from. Only `stage` and `settings` make its id.

    `label` is for people. `earlier` holds other settings under which a release stored the same
    output. `code` is from `code_of`: an output that other code made is made again, under its id.
    `rows` is the least number of predictions, by which a cut shows where a manifest lists no files.
    """

    stage: str
    label: str
    settings: Mapping[str, Any]
    earlier: Sequence[Mapping[str, Any]] = ()
    code: str | None = None
    rows: int = 0

    @property
    def id(self) -> str:
        return self._id_of(self.settings)

    @property
    def ids(self) -> list[str]:
        """Its own id, then those of `earlier`."""
        return [self._id_of(settings) for settings in (self.settings, *self.earlier)]

    def _id_of(self, settings: Mapping[str, Any]) -> str:
        return value_hash([self.stage, STAGE_VERSIONS[self.stage], settings])[:20]


def code_of(*modules: str, plugins: bool = False) -> str:
    """A hash of the source and data files of packages or modules, none of which is imported.

    With `plugins` it covers the installed plugins: their versions and the code that they name.
    """
    hashes = {name: _source_hash(name) for name in modules}
    return value_hash([hashes, _plugins() if plugins else None])[:20]


@cache
def _plugins() -> list[tuple[str, ...]]:
    found = []
    for group in _PLUGIN_GROUPS:
        for entry in offered(group).values():
            version = entry.dist.version if entry.dist else ""
            # A plugin that is being written changes without a new version.
            package = entry.module.partition(".")[0]
            source = _source_hash(package) if find_spec(package) else ""
            found.append((group, entry.name, entry.value, version, source))
    return sorted(found)


@cache
def _source_hash(module: str) -> str:
    top, *inner = module.split(".")
    spec = find_spec(top)
    for name in inner:
        folders = spec and spec.submodule_search_locations
        spec = PathFinder.find_spec(name, list(folders)) if folders else None
    if spec is None:
        raise ModuleNotFoundError(f"No module named {module!r}")
    digest = hashlib.sha256()
    for place in map(Path, spec.submodule_search_locations or [str(spec.origin)]):
        for path in sorted(place.rglob("*")) if place.is_dir() else [place]:
            name = path.relative_to(place).as_posix()
            if path.is_file() and "__pycache__" not in name and not path.name.startswith("."):
                digest.update(name.encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
