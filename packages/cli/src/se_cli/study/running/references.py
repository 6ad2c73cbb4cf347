"""The stage that every system on one test set shares: references, leak marks and baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import datasets_se
import evalkit
from se_cli.files import write_jsonl
from se_cli.study.running.data import Sample, function_id
from se_cli.study.running.scored_form import scored_predictions, scored_references
from se_cli.study.store import Key, Store

REFERENCES = "references.jsonl"


@dataclass(frozen=True)
class References:
    """`trained_on` is all that any model scored here saw; the baselines see `baseline_data`.

    An example is marked if it occurs in any of these, so the clean part is the same for all.
    """

    task: str
    name: str
    test: Sample
    trained_on: Sequence[Sample]
    baseline_data: Sample
    whole_functions: bool

    @cached_property
    def key(self) -> Key:
        settings = {
            "task": self.task,
            "test": self.test.identity,
            "trained_on": [sample.identity for sample in self.trained_on],
            "baseline_data": self.baseline_data.identity,
            "whole_functions": self.whole_functions,
        }
        return Key("references", self.name, settings)

    def make(self, store: Store) -> Path:
        return store.ensure(self.key, self._write)

    def _write(self, work: Path) -> dict[str, Any]:
        examples = list(self.test)
        if any(sample.dataset.splits.get(sample.split) for sample in self.trained_on):
            leaked = datasets_se.leaked_ids(chain(*self.trained_on), examples)
            for example in examples:
                example["meta"] = example.get("meta", {}) | {"in_train": example["id"] in leaked}
        whole = self.whole_functions
        write_jsonl(work / REFERENCES, scored_references(examples, whole_functions=whole))
        files: dict[str, str] = {}
        for name, rows in evalkit.baselines(self.task, examples, self.baseline_data).items():
            files[name] = f"baseline-{len(files) + 1}.jsonl"
            write_jsonl(
                work / files[name], scored_predictions(examples, rows, whole_functions=whole)
            )
        functions = set(map(function_id, self.test.dataset.read(self.test.split)))
        return {"baselines": files, "test_size": len(functions)}
