"""The stage that runs candidates' tests, for systems and baselines alike."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import evalkit
from evalkit import ExecutionSettings
from se_cli.errors import StudyError, StudyFailed
from se_cli.files import file_hash, write_jsonl
from se_cli.pipeline.predicting import read_rows
from se_cli.pipeline.systems.system import Progress
from se_cli.study.running.references import REFERENCES, References, prepared
from se_cli.study.running.work import Work
from se_cli.study.store import Key, Store

Row = Mapping[str, Any]

_JUDGED = "predictions.jsonl"


@dataclass(frozen=True)
class Judging:
    label: str
    predictions: Path
    references: Path
    settings: ExecutionSettings
    toolchains: Sequence[str]

    @cached_property
    def key(self) -> Key:
        settings = {
            "predictions": file_hash(self.predictions),
            "references": file_hash(self.references),
            "toolchains": list(self.toolchains),
            **self.settings.identity,
        }
        return Key("verdicts", self.label, settings)

    def make(self, store: Store, progress: Progress) -> Path:
        def judge(work: Path) -> dict[str, Any]:
            rows = read_rows(self.predictions)
            done = evalkit.execute(
                rows,
                read_rows(self.references),
                self.settings,
                cache=store.verdicts_cache,
                progress=lambda what, *count: progress(f"{self.label}: {what}", *count),
            )
            stopping = done.failures or (done.unjudged if len(done.unjudged) == len(rows) else {})
            for id, reason in stopping.items():
                raise StudyFailed(f"{len(stopping)} bugs could not be judged. {id}: {reason}")
            write_jsonl(work / _JUDGED, done.predictions)
            return done.summary

        store.ensure(self.key, judge)
        return self.file(store)

    def file(self, store: Store) -> Path:
        return store.folder(self.key) / _JUDGED


class Judges:
    """Finds the stage for a file of predictions. Made before any training, it checks the set-up."""

    def __init__(
        self, store: Store, works: Sequence[Work], references: Sequence[References]
    ) -> None:
        self._store, self._cells = store, list(zip(works, references, strict=True))
        self._toolchains = cache(
            lambda file, settings: evalkit.execution_toolchains(read_rows(file), settings)
        )
        for work, shared in self._cells:
            try:
                if work.cell.execute:
                    self._toolchains(shared.make(store) / REFERENCES, work.cell.execute)
            except evalkit.EvalError as error:
                raise StudyError(f"execute: {error}") from error

    def of(self, name: str, predictions: Path, work: Work, shared: References) -> Judging | None:
        if not (settings := work.cell.execute):
            return None
        file = self._store.folder(shared.key) / REFERENCES
        toolchains = self._toolchains(file, settings)
        return Judging(f"{name}, for {shared.name}", predictions, file, settings, toolchains)

    def missing(self) -> list[Judging]:
        stages = {stage.key.id: stage for stage in self._all() if stage}
        return [stage for stage in stages.values() if not self._store.has(stage.key)]

    def _all(self) -> Iterator[Judging | None]:
        store = self._store
        for work, shared in (each for each in self._cells if each[0].cell.execute):
            baselines: Mapping[str, str] = store.manifest(shared.key)["result"]["baselines"]
            for name, file in baselines.items():
                yield self.of(name, store.folder(shared.key) / file, work, shared)
            if store.is_current(work.predictions.key):
                with suppress(StudyError):  # the cell's evidence will tell why
                    ready = prepared(store, work.predictions.file(store), shared, work.language)
                    yield self.of(work.cell.model, ready.file, work, shared)


def as_if_judged(predictions: Sequence[Row], *, anew: bool) -> list[Row]:
    """For trying a metric before any test has run. Without `anew`, a missing verdict stays so."""

    def marked(output: Row) -> Row:
        return {**output, "verdict": "fails"} if anew or "verdict" in output else output

    return [{**row, "outputs": list(map(marked, row.get("outputs", ())))} for row in predictions]
