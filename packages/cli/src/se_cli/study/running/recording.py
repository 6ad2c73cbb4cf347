"""Describing what the run store holds for each cell, as the evidence that is scored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import models_se
from se_cli.errors import StudyError
from se_cli.study.analysis.evidence import CellEvidence, Cost
from se_cli.study.running.compute.job import Failures
from se_cli.study.running.jobs import failure_of
from se_cli.study.running.references import REFERENCES, Prepared, References, prepared
from se_cli.study.running.verdicts import Judges
from se_cli.study.running.work import Work
from se_cli.study.store import Key, Store


@dataclass(frozen=True)
class Recorder:
    store: Store
    models: Mapping[str, models_se.ModelInfo]
    failures: Failures
    judges: Judges

    def cells(
        self, works: Sequence[Work], references: Sequence[References]
    ) -> Iterator[CellEvidence]:
        with_baselines = set()
        for work, shared in zip(works, references, strict=True):
            cell = self._cell(work, shared)
            yield self._judged(cell, work, shared)
            # With verdicts from files alone, the baselines have none.
            if work.cell.needs_verdicts and not work.cell.execute:
                continue
            if shared.key.id not in with_baselines:
                with_baselines.add(shared.key.id)
                for baseline in self._baselines(cell, work, shared):
                    yield self._judged(baseline, work, shared)

    def _judged(self, cell: CellEvidence, work: Work, shared: References) -> CellEvidence:
        """The cell with the verdicts of its tests, where the study runs them."""
        file = cell.predictions and self.store.root / cell.predictions
        if not file or not (stage := self.judges.of(cell.model, file, work, shared)):
            return cell
        if not self.store.has(stage.key):
            error = self.failures.get(stage.key.id, "Its tests were not run.")
            return cell.model_copy(update={"predictions": None, "error": error})
        provenance = {**cell.provenance, "verdicts": self._use(stage.key)}
        judged = self._relative(stage.file(self.store))
        return cell.model_copy(update={"predictions": judged, "provenance": provenance})

    def _relative(self, path: Path) -> Path:
        return path.relative_to(self.store.root)

    def _use(self, key: Key) -> dict[str, Any]:
        self.store.mark_used(key)
        return self.store.manifest(key)

    def _prepared(self, work: Work, shared: References) -> tuple[Prepared | None, str | None]:
        """The cell's predictions as they are scored, and why it failed, if it did."""
        error = failure_of(work, self.failures)
        if not self.store.is_current(work.predictions.key):
            return None, error
        try:
            raw = work.predictions.file(self.store)
            return prepared(self.store, raw, shared, work.language), error
        except StudyError as refusal:
            return None, str(refusal)

    def _cell(self, work: Work, shared: References) -> CellEvidence:
        cell = work.cell
        ready, error = self._prepared(work, shared)
        chain = work.training.chain if work.training else []
        trainings = [self._use(each.key) for each in chain if self.store.has(each.key)]
        datasets = [sample.dataset for sample in (*work.trained_on, work.test)]
        provenance: dict[str, Any] = {
            "test": {"name": work.test.dataset.name, **work.test.identity},
            "checkpoint": self.models[cell.model].checkpoint if chain else None,
            "revision": self.models[cell.model].revision if chain else cell.system.revision(),
            "trainings": trainings,
            "predictions": self._use(work.predictions.key) if ready else None,
            "data": {d.name: {"origin": d.origin, "notes": list(d.notes)} for d in datasets},
        }
        said = [
            text
            for manifest in (*trainings, provenance["predictions"] or {})
            for text in manifest.get("result", {}).get("warnings", ())
        ]
        stored = ready.candidates if ready and cell.system.candidates is None else None
        raw = work.predictions.file(self.store)
        # A prompted model's outputs hold its replies already.
        keeps_raw = ready and ready.file != raw and cell.system.kind != "chat"
        return CellEvidence(
            task=cell.task,
            condition=cell.condition.name,
            against=cell.condition.against,
            at=cell.condition.at,
            model=cell.model,
            kind=cell.system.kind,
            train=cell.train_name,
            test=cell.test.name,
            seed=cell.seed,
            fold=cell.fold,
            settings=cell.settings(),
            language=work.language,
            metrics=list(cell.metrics),
            candidates=min(cell.candidates, stored or cell.candidates),
            references=self._relative(self.store.folder(shared.key) / REFERENCES),
            predictions=self._relative(ready.file) if ready else None,
            raw=self._relative(raw) if keeps_raw else None,
            error=error,
            train_sizes=[sample.size for sample in work.trained_on] if chain else [],
            test_size=self.store.manifest(shared.key)["result"]["test_size"],
            synthetic=any(dataset.synthetic for dataset in datasets),
            unverified_data=list(dict.fromkeys(d.name for d in datasets if d.is_unverified)),
            provenance=provenance,
            warnings=[*said, *(ready.warnings if ready else ())],
            cost=self._cost(work, trainings),
            published=work.published,
        )

    def _cost(self, work: Work, trainings: Sequence[Mapping[str, Any]]) -> Cost | None:
        if not (work.cost and trainings and self.store.has(work.cost.key)):
            return None
        measured = self._use(work.cost.key)["result"]
        return Cost.model_validate(
            {name: value for name, value in measured.items() if name in Cost.model_fields}
            | {
                "training_seconds": sum(each["result"]["seconds"] for each in trainings),
                "parameters": trainings[-1]["result"]["parameters"],
            }
        )

    def _baselines(
        self, like: CellEvidence, work: Work, shared: References
    ) -> Iterator[CellEvidence]:
        manifest = self.store.manifest(shared.key)
        for name, file in manifest["result"]["baselines"].items():
            own: dict[str, Any] = {
                "model": name,
                "kind": "baseline",
                "train": work.cell.train[-1].name,
                "against": None,
                "train_sizes": [],
                "seed": None,
                "settings": {},
                "predictions": self._relative(self.store.folder(shared.key) / file),
                "raw": None,
                "error": None,
                "provenance": {"test": like.provenance["test"], "predictions": manifest},
                "warnings": [],
                "cost": None,
                "published": [],
            }
            yield like.model_copy(update=own)
