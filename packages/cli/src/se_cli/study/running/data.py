"""Making a study's datasets in the run store, and drawing the examples that a cell uses."""

import heapq
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import datasets_se
from datasets_se import Dataset, Example
from se_cli.files import file_hash, value_hash, write_jsonl
from se_cli.pipeline.reading import ExamplesFile
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.study.definition.recipes import Data
from se_cli.study.definition.schema import ReferencesLayout
from se_cli.study.store import Key, Store, code_of
from se_cli.tasks import find_task
from se_cli.tasks.preparing import function_id

_DATASET = "dataset"


@dataclass(frozen=True)
class Sample:
    """A split, or `limit` of its functions, the same ones for every model and variant."""

    dataset: Dataset
    split: str
    limit: int | None = None

    @property
    def is_whole(self) -> bool:
        return self.limit is None or self.limit >= self.dataset.splits.get(self.split, 0)

    @property
    def size(self) -> int:
        rows = self.dataset.splits.get(self.split, 0)
        return min(rows, self.limit or rows)

    @property
    def identity(self) -> dict[str, Any]:
        content = self.dataset.hashes.get(self.split)
        return {"sha256": content, "limit": None if self.is_whole else self.limit}

    def __iter__(self) -> Iterator[Example]:
        if self.split not in self.dataset.splits:
            return iter(())
        if self.limit is None or self.is_whole:
            return self.dataset.read(self.split)
        functions = set(map(function_id, self.dataset.read(self.split)))
        chosen = set(heapq.nsmallest(self.limit, functions, key=value_hash))
        return (row for row in self.dataset.read(self.split) if function_id(row) in chosen)


@dataclass(frozen=True)
class Datasets:
    """Finds each dataset once. With `build` off, one that is not in the store is None."""

    store: Store
    build: bool = True
    progress: Progress = no_progress
    mirrors: Mapping[str, Mapping[str, datasets_se.Mirror]] = field(default_factory=dict)
    _found: dict[str, Dataset | None] = field(default_factory=dict)
    _hashes: dict[str, str] = field(default_factory=dict)

    def find(self, data: Data) -> Dataset | None:
        if repr(data) not in self._found:
            self._found[repr(data)] = self._find(data)
        return self._found[repr(data)]

    def has(self, source: Data) -> bool:
        """Whether the store holds a dataset that is made from no other."""
        return self.store.is_current(self._key(source, []))

    def _find(self, data: Data) -> Dataset | None:
        if data.step == "folder":
            return datasets_se.load(data.paths["folder"])
        inputs = [found for each in data.inputs if (found := self.find(each))]
        if len(inputs) < len(data.inputs):
            return None
        key = self._key(data, inputs)
        if not self.build:
            has = self.store.has(key)
            return datasets_se.load(self.store.folder(key) / _DATASET) if has else None
        folder = self.store.ensure(key, lambda work: self._make(data, inputs, work / _DATASET))
        return datasets_se.load(folder / _DATASET)

    def _key(self, data: Data, inputs: list[Dataset]) -> Key:
        settings: dict[str, Any] = {
            "name": data.name,
            "step": data.step,
            "options": data.options,
            "files": {role: self._content(path, data) for role, path in data.paths.items()},
            "inputs": [[each.name, each.task, each.language, each.hashes] for each in inputs],
        }
        readers = ("evalkit.reading", "se_cli.pipeline.reading") * (data.step == "references")
        code = [code_of("datasets_se", __name__, *readers, plugins=data.step == "build")]
        if data.step == "build" and not data.paths:
            code.append(datasets_se.source_fingerprint(data.name, mirrors=self.mirrors))
            if self._is_mirrored(data.name):  # kept beside the published data, not in its place
                settings["source"] = code[-1]
        return Key("data", f"{data.name} ({data.step})", settings, code=value_hash(code)[:20])

    def _is_mirrored(self, name: str) -> bool:
        return bool(self.mirrors.keys() & {name, *datasets_se.catalogue()[name].parts})

    def _make(self, data: Data, inputs: list[Dataset], out: Path) -> None:
        shutil.rmtree(out, ignore_errors=True)
        options, progress = data.options, self.progress
        match data.step:
            case "build":
                copy, mirrors = data.paths.get("source"), self.mirrors
                datasets_se.build(data.name, out, source=copy, mirrors=mirrors, progress=progress)
            case "mine":
                name = data.name
                datasets_se.mine(data.paths["tree"], out, name=name, progress=progress, **options)
            case "mix":
                parts = [(each, _shares(each, inputs[0], options["share"])) for each in inputs]
                datasets_se.mix(parts, out, name=data.name, progress=progress)
            case "split":
                datasets_se.split(inputs[0], out, by=options["by"], progress=progress)
            case "transform":
                change = datasets_se.Transform(**options)
                datasets_se.transform(inputs[0], out, change, progress=progress)
            case "references":
                task = find_task(options["task"])
                said = {key: value for key, value in options.items() if key != "task"}
                layout = ReferencesLayout(**said).for_reading()
                for split in data.paths.keys() & {"train", "test"}:
                    parallel = data.paths.get(f"{split} inputs")
                    rows = ExamplesFile(data.paths[split], task, layout, parallel, split)
                    write_jsonl(out / f"{split}.jsonl", ({"input": "", **row} for row in rows))

    def _content(self, path: Path, data: Data) -> str:
        if path.is_file():
            return file_hash(path)
        exclude = data.options.get("exclude", ())
        memo = repr((path, data.step, exclude, _reads_history(data)))
        if memo not in self._hashes:
            files = _files(path, exclude)
            if data.step == "mine":
                files = [file for file in files if datasets_se.language_of(file)]
            listing = {file.relative_to(path).as_posix(): file_hash(file) for file in files}
            if _reads_history(data):
                listing[".git"] = datasets_se.history_fingerprint(path)
            self._hashes[memo] = value_hash(listing)
        return self._hashes[memo]


def _reads_history(data: Data) -> bool:
    """Bugs that are not seeded come from commits. Summaries and queries come from the tree."""
    if data.step != "mine" or data.options["mutate"]:
        return False
    task = find_task(data.options["task"])
    return task.kind == "classification" or len(task.code) == 2


def _files(root: Path, exclude: tuple[str, ...]) -> list[Path]:
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in exclude and not name.startswith(".")]
        found += [Path(folder, name) for name in names]
    return [path for path in found if path.is_file()]


def _shares(part: Dataset, first: Dataset, share: float) -> dict[str, float]:
    """Each part gives `share` times as many rows as the first has, or all it has if fewer."""
    return {
        split: min(1.0, share * first.splits.get(split, 0) / rows)
        for split, rows in part.splits.items()
        if rows
    }
