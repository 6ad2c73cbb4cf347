"""Running a study: data, training, predictions, then scores. A rerun does only what is missing."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import evalkit
import models_se
from se_cli.errors import StudyError
from se_cli.files import file_hash, value_hash, write_json
from se_cli.outputs import Notify, log_note
from se_cli.pipeline.cutoffs import metric_at
from se_cli.pipeline.predicting import read_rows
from se_cli.pipeline.scoring import Scoring
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.pipeline.training import right_answers
from se_cli.study.analysis.evidence import METHOD, Evidence, TaskFacts
from se_cli.study.analysis.results import Outcome, Results
from se_cli.study.analysis.rows import analyse
from se_cli.study.definition.cell import Cell
from se_cli.study.definition.loading import Study
from se_cli.study.definition.plan import plan
from se_cli.study.running.compute import Compute
from se_cli.study.running.data import Datasets
from se_cli.study.running.jobs import make_missing, run_tests
from se_cli.study.running.preflight import check_needs, check_stack
from se_cli.study.running.recording import Recorder
from se_cli.study.running.references import REFERENCES, References, prepared
from se_cli.study.running.verdicts import Judges, as_if_judged
from se_cli.study.running.work import Work, bind, shared_references
from se_cli.study.store import Key, Store, code_of
from se_cli.study.store.machine import gpus, hardware

_RESULTS = "results.json"


def run_study(
    study: Study,
    *,
    store: Store | None = None,
    compute: Compute | None = None,
    progress: Progress = no_progress,
    notify: Notify = log_note,
) -> Outcome:
    """Run what the store lacks, and score it all. A failed cell is a hole with a reason.

    `notify` hears which device will be used, and any warning about it, before the training.
    """
    store, compute = store or Store.default(notify), compute or Compute()
    cells = plan(study)
    with store.in_use():
        works, models = bound_cells(study, cells, store, compute, progress)
        for work in works:
            work.predictions.forget_if_incomplete(store)
        references = shared_references(works)
        _try_scoring(works, references, store)
        judges = Judges(store, works, references)

        small = all(info.checkpoint is None for info in models.values())
        on_gpus = _announce_device(study, works, store, compute, notify)
        failures = make_missing(
            works, store, compute, small_models=small, on_gpus=on_gpus, progress=progress
        )
        failures |= run_tests(judges.missing(), store, compute, progress)
        evidence = Evidence(
            title=study.title,
            preset=study.preset,
            real_study=study.real_study,
            slices={each.task: each.settings.slices for each in study.experiments},
            axis=study.experiments[0].settings.axis,
            cells=list(Recorder(store, models, failures, judges).cells(works, references)),
            tasks={each.task: TaskFacts.of(each.definition) for each in study.experiments},
            method=METHOD,
            test=study.test,
        )
        return Outcome(store.root, evidence, _scores(evidence, store, progress))


def bound_cells(
    study: Study, cells: Sequence[Cell], store: Store, compute: Compute, progress: Progress
) -> tuple[list[Work], dict[str, models_se.ModelInfo]]:
    """The cells with their data made, and what each model's name stands for."""
    datasets = Datasets(store, progress=progress, mirrors=study.mirrors())
    machine = timing_hardware(study, compute)
    check_stack(cells, datasets, machine)
    models = check_needs(cells, datasets)
    return [work for cell in cells if (work := bind(cell, datasets, models, machine))], models


def timing_hardware(study: Study, compute: Compute) -> Mapping[str, Any]:
    """A cluster's nodes are known only by what is asked of them."""
    if compute.cluster:
        return {"cluster": compute.cluster, "device": study.device, **compute.cluster_options}
    is_timed = any(each.settings.profile for each in study.experiments)
    if is_timed and gpus() and models_se.has_stack():
        return hardware(dataclasses.asdict(models_se.choose_device(study.device)))
    return hardware()


def _announce_device(
    study: Study,
    works: Sequence[Work],
    store: Store,
    compute: Compute,
    notify: Notify,
) -> bool:
    """Whether this machine's GPUs will be used. A study with no model to run loads no torch."""
    stages = (stage for work in works if work.training for stage in (work.predictions, work.cost))
    if compute.cluster or all(store.has(stage.key) for stage in stages if stage):
        return False
    device = models_se.choose_device(study.device)
    notify(f"Warning: {device.warning}" if device.warning else f"Running on {device.name}.")
    return device.kind == "cuda"


def _try_scoring(works: Sequence[Work], references: Sequence[References], store: Store) -> None:
    """Meet what would stop the scoring before hours of training."""
    read = cache(read_rows)
    tried = set()
    for work, shared in zip(works, references, strict=True):
        cell, task = work.cell, work.cell.definition
        first = read(shared.make(store) / REFERENCES)[:1]
        if not first:
            raise StudyError(f"None of the test examples of {shared.name} can be scored.")
        scoring = Scoring(first, work.language, task.language)
        for metric in (metric_at(name, cell.candidates) for name in cell.metrics):
            if (shared.key.id, metric) not in tried:
                tried.add((shared.key.id, metric))
                scoring.score(as_if_judged(right_answers(task, first), anew=True), metric)
        for file in cell.system.files:
            try:
                raw = work.predictions.make(store, no_progress)
                ready = prepared(store, raw, shared, work.language)
                own = [row for row in read_rows(ready.file) if row["id"] == first[0]["id"]]
                own = as_if_judged(own, anew=bool(cell.execute))
                width = min(cell.candidates, ready.candidates or 1)
                for metric in cell.metrics:
                    scoring.score(own, metric_at(metric, width))
            except (evalkit.EvalError, StudyError) as error:
                named = str(error) if file.name in str(error) else f"{file}: {error}"
                raise StudyError(named) from error


def _scores(evidence: Evidence, store: Store, progress: Progress) -> Results:
    files = {path for cell in evidence.cells for path in cell.files}
    settings = {
        "evidence": value_hash(evidence.model_dump(mode="json")),
        "files": value_hash(sorted(file_hash(store.root / path) for path in files)),
    }

    code = code_of("evalkit", "se_cli.pipeline", "se_cli.study.analysis", plugins=True)

    def score(work: Path) -> None:
        write_json(work / _RESULTS, analyse(evidence, store.root, progress).model_dump(mode="json"))

    folder = store.ensure(Key("scores", evidence.title, settings, code=code), score)
    return Results.model_validate(json.loads((folder / _RESULTS).read_bytes()))
