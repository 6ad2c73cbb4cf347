"""The cheap stages that put a test set and its predictions in the form in which they are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from pathlib import Path
from typing import Any

from se_cli.files import file_hash, write_jsonl
from se_cli.pipeline.baselines import baselines, with_overlap_marked
from se_cli.pipeline.cutoffs import stored_candidates
from se_cli.pipeline.evaluating import doubts
from se_cli.pipeline.predicting import read_rows
from se_cli.study.running.data import Sample
from se_cli.study.store import Key, Store, code_of
from se_cli.tasks import Task, prepare_predictions, prepare_references
from se_cli.tasks.preparing import function_id

REFERENCES, _PREPARED = "references.jsonl", "predictions.jsonl"


def _code() -> str:
    modules = ("se_cli.tasks", "se_cli.pipeline", __name__, "datasets_se", "evalkit")
    return code_of(*modules, plugins=True)


@dataclass(frozen=True)
class References:
    """What every system on one test set shares: references, marks of overlap, and baselines.

    `trained_on` is all that any model scored here saw; the baselines see `baseline_data`. An
    example is marked if it occurs in any of these, so the clean part is the same for all.
    """

    task: Task
    name: str
    test: Sample
    trained_on: Sequence[Sample]
    baseline_data: Sample
    whole_functions: bool

    @cached_property
    def key(self) -> Key:
        settings = {
            "task": self.task.name,
            "test": self.test.identity,
            "trained_on": [sample.identity for sample in self.trained_on],
            "baseline_data": self.baseline_data.identity,
            "whole_functions": self.whole_functions,
            **self.task.identity,
        }
        return Key("references", self.name, settings, code=_code())

    def make(self, store: Store) -> Path:
        return store.ensure(self.key, self._write)

    def _write(self, work: Path) -> dict[str, Any]:
        examples: Sequence[Mapping[str, Any]] = list(self.test)
        if any(sample.size for sample in self.trained_on):
            examples = with_overlap_marked(examples, chain(*self.trained_on))
        whole = self.whole_functions
        write_jsonl(work / REFERENCES, prepare_references(examples, whole_functions=whole))
        files: dict[str, str] = {}
        found = baselines(self.task, examples, self.baseline_data, whole_functions=whole)
        for name, rows in found.items():
            files[name] = f"baseline-{len(files) + 1}.jsonl"
            write_jsonl(work / files[name], rows)
        functions = set(map(function_id, self.test.dataset.read(self.test.split)))
        return {"baselines": files, "test_size": len(functions)}


@dataclass(frozen=True)
class Prepared:
    file: Path
    candidates: int | None  # the largest K that it can answer; None for any
    warnings: Sequence[str]


@cache
def _hash_of(path: Path, size: int, changed: int) -> str:
    """Several stages of one run prepare the same file, which is large for a wide beam."""
    return file_hash(path)


def prepared(store: Store, raw: Path, shared: References, language: str | None) -> Prepared:
    task, whole, status = shared.task, shared.whole_functions, raw.stat()
    settings = {
        "predictions": _hash_of(raw, status.st_size, status.st_ctime_ns),
        "test": shared.test.identity,
        "task": task.name,
        "language": language,
        "whole_functions": whole,
        **task.identity,
    }

    def make(work: Path) -> dict[str, Any]:
        given = read_rows(raw)
        rows = prepare_predictions(
            task, list(shared.test), given, language=language, whole_functions=whole
        )
        # Wide beams are large, and most tasks score the raw predictions as they are.
        if rows != given:
            write_jsonl(work / _PREPARED, rows)
        return {"candidates": stored_candidates([rows]), "warnings": doubts(task, given)}

    key = Key("prepared", f"predictions for {shared.name}", settings, code=_code())
    own = store.ensure(key, make) / _PREPARED
    return Prepared(own if own.exists() else raw, **store.manifest(key)["result"])
