"""Running a study: data, training, predictions, then scores. A rerun does only what is missing."""

import dataclasses
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import evalkit
import models_se
from se_cli.errors import StudyError
from se_cli.files import file_hash, value_hash, write_json
from se_cli.study.analysis.evidence import CellEvidence, Cost, Evidence, metric_at
from se_cli.study.analysis.results import Outcome, Results
from se_cli.study.analysis.rows import analyse
from se_cli.study.definition.loading import Study
from se_cli.study.definition.plan import plan
from se_cli.study.running.compute import Compute, Failures, Progress, no_progress
from se_cli.study.running.data import Datasets, is_unverified
from se_cli.study.running.jobs import failure_of, make_missing
from se_cli.study.running.preflight import check_needs
from se_cli.study.running.references import REFERENCES, References
from se_cli.study.running.stages import PREDICTIONS, Chatting, Importing
from se_cli.study.running.work import Work, bind, shared_references
from se_cli.study.store import Key, Store
from se_cli.study.store.machine import gpus, hardware

_RESULTS = "results.json"


def run_study(
    study: Study,
    *,
    store: Store | None = None,
    compute: Compute | None = None,
    progress: Progress = no_progress,
    notify: Callable[[str], None] = lambda message: None,
) -> Outcome:
    """Run what the store lacks, and score it all. A failed cell is a hole with a reason.

    `notify` hears which device will be used, and any warning about it, before the training.
    """
    store, compute = store or Store.default(), compute or Compute()
    works, models = bound_cells(study, store, compute, progress)
    references = shared_references(works)
    signatures = _try_scoring(works, references, store)

    small = all(info.checkpoint is None for info in models.values())
    on_gpus = _announce_device(study, works, store, compute, notify)
    failures = make_missing(
        works, store, compute, small_models=small, on_gpus=on_gpus, progress=progress
    )

    recorder = _Recorder(store, models, failures)
    evidence = Evidence(
        title=study.title,
        preset=study.preset,
        real_study=study.real_study,
        slices={each.task: each.settings.slices for each in study.experiments},
        axis=study.experiments[0].settings.axis,
        cells=list(recorder.cells(works, references)),
    )
    return Outcome(store.root, evidence, _scores(evidence, signatures, store, progress))


def bound_cells(
    study: Study, store: Store, compute: Compute, progress: Progress
) -> tuple[list[Work], dict[str, models_se.ModelInfo]]:
    """The cells with their data made, and what each model's name stands for."""
    cells = plan(study)
    datasets = Datasets(store, progress=progress, mirrors=study.mirrors())
    models = check_needs(cells, datasets)
    machine = timing_hardware(study, compute)
    return [work for cell in cells if (work := bind(cell, datasets, models, machine))], models


def timing_hardware(study: Study, compute: Compute) -> Mapping[str, Any]:
    """A cluster's nodes are known only by what is asked of them."""
    if compute.cluster:
        return {"cluster": compute.cluster, "device": study.device, **compute.cluster_options}
    if gpus() and any(each.settings.profile for each in study.experiments):
        return hardware(dataclasses.asdict(models_se.choose_device(study.device)))
    return hardware()


def _announce_device(
    study: Study,
    works: Sequence[Work],
    store: Store,
    compute: Compute,
    notify: Callable[[str], None],
) -> bool:
    """Whether this machine's GPUs will be used. A study with no model to run loads no torch."""
    stages = (stage for work in works if work.training for stage in (work.predictions, work.cost))
    if compute.cluster or all(store.has(stage.key) for stage in stages if stage):
        return False
    device = models_se.choose_device(study.device)
    notify(f"Warning: {device.warning}" if device.warning else f"Running on {device.name}.")
    return device.kind == "cuda"


def _try_scoring(
    works: Sequence[Work], references: Sequence[References], store: Store
) -> list[str]:
    """Meet what would stop the scoring before hours of training. Returns the signatures seen."""
    signatures: dict[tuple[str, str], str] = {}
    for work, shared in zip(works, references, strict=True):
        file = shared.make(store) / REFERENCES
        with file.open("rb") as lines:
            first = json.loads(lines.readline() or "null")
        if first is None:
            raise StudyError(f"None of the test examples of {shared.name} can be scored.")
        answer = first["id"] if work.cell.task == "code-search" else first["target"]
        right = {"id": first["id"], "outputs": [{"value": answer}], "complete": True}
        for metric in (metric_at(name, work.cell.candidates) for name in work.cell.metrics):
            if (shared.key.id, metric) not in signatures:
                trial = evalkit.score([right], [first], metric, language=work.language)
                signatures[shared.key.id, metric] = trial.signature
            if isinstance(work.predictions, Importing):
                _try_outside(work.predictions, file, metric, work.language, store)
    return list(signatures.values())


def _try_outside(
    stage: Importing, references: Path, metric: str, language: str | None, store: Store
) -> None:
    given = evalkit.read_predictions(stage.make(store, no_progress))
    try:
        evalkit.score(given[:1], evalkit.read_references(references)[:1], metric, language=language)
    except evalkit.EvalError as error:
        raise StudyError(f"{stage.file}: {error} The study's `metrics` can name others.") from error


def _scores(evidence: Evidence, signatures: list[str], store: Store, progress: Progress) -> Results:
    files = {path for cell in evidence.cells for path in cell.files}
    settings = {
        "evidence": value_hash(evidence.model_dump(mode="json")),
        "files": value_hash(sorted(file_hash(store.root / path) for path in files)),
        "signatures": signatures,
    }

    def score(work: Path) -> None:
        write_json(work / _RESULTS, analyse(evidence, store.root, progress).model_dump(mode="json"))

    folder = store.ensure(Key("scores", evidence.title, settings), score)
    return Results.model_validate(json.loads((folder / _RESULTS).read_bytes()))


@dataclass(frozen=True)
class _Recorder:
    """Describes what the store holds for each cell."""

    store: Store
    models: Mapping[str, models_se.ModelInfo]
    failures: Failures

    def cells(
        self, works: Sequence[Work], references: Sequence[References]
    ) -> Iterator[CellEvidence]:
        with_baselines = set()
        for work, shared in zip(works, references, strict=True):
            cell = self._cell(work, shared)
            yield cell
            if shared.key.id not in with_baselines:
                with_baselines.add(shared.key.id)
                yield from self._baselines(cell, work, shared)

    def _relative(self, key: Key, name: str) -> Path:
        return self.store.folder(key).relative_to(self.store.root) / name

    def _use(self, key: Key) -> dict[str, Any]:
        self.store.mark_used(key)
        return self.store.manifest(key)

    def _cell(self, work: Work, shared: References) -> CellEvidence:
        cell, key = work.cell, work.predictions.key
        made = self.store.has(key)
        kind: Literal["trained", "chat", "outside"] = "trained"
        if not work.training:
            kind = "chat" if isinstance(work.predictions, Chatting) else "outside"
        chain = work.training.chain if work.training else []
        trainings = [self._use(each.key) for each in chain if self.store.has(each.key)]
        datasets = [sample.dataset for sample in (*work.trained_on, work.test)]
        provenance: dict[str, Any] = {
            "test": {"name": work.test.dataset.name, **work.test.identity},
            "checkpoint": self.models[cell.model].checkpoint if chain else None,
            "revision": self.models[cell.model].revision if chain else None,
            "trainings": trainings,
            "predictions": self._use(key) if made else None,
        }
        return CellEvidence(
            task=cell.task,
            condition=cell.condition.name,
            against=cell.condition.against,
            at=cell.condition.at,
            model=cell.model,
            kind=kind,
            train=cell.train_name,
            test=cell.test.name,
            seed=cell.seed,
            fold=cell.fold,
            settings=cell.settings(),
            language=work.language,
            metrics=list(cell.metrics),
            candidates=cell.candidates,
            references=self._relative(shared.key, REFERENCES),
            predictions=self._relative(key, PREDICTIONS) if made else None,
            error=failure_of(work, self.failures),
            train_sizes=[sample.size for sample in work.trained_on] if chain else [],
            test_size=self.store.manifest(shared.key)["result"]["test_size"],
            synthetic=any(dataset.synthetic for dataset in datasets),
            unverified_data=list(dict.fromkeys(d.name for d in datasets if is_unverified(d))),
            provenance=provenance,
            warnings=[
                text
                for manifest in (*trainings, provenance["predictions"] or {})
                for text in manifest.get("result", {}).get("warnings", ())
            ],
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
                "predictions": self._relative(shared.key, file),
                "error": None,
                "provenance": {"test": like.provenance["test"], "predictions": manifest},
                "warnings": [],
                "cost": None,
                "published": [],
            }
            yield like.model_copy(update=own)
