"""Grouping the missing stages into jobs, and running them so that one failure stops no other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import models_se
from se_cli.pipeline.systems.system import Progress
from se_cli.study.running.compute import Compute, runner
from se_cli.study.running.compute.job import Failures, Job, Runner
from se_cli.study.running.compute.workers import in_processes
from se_cli.study.running.stages import Predicting, Profiling, Training
from se_cli.study.running.verdicts import Judging
from se_cli.study.running.work import Work
from se_cli.study.store import Store

Stage = Training | Predicting | Profiling | Judging


@dataclass(frozen=True)
class _Job:
    """A model's training followed by its decodings, or one stage that needs no training."""

    store: Store
    stages: Sequence[Stage]

    @property
    def outputs(self) -> Sequence[str]:
        return [stage.key.id for stage in self.stages]

    def __call__(self, progress: Progress) -> Failures:
        failures = {}
        for stage in self.stages:
            try:
                stage.make(self.store, progress)
            except models_se.BudgetReachedError as stop:
                failures[stage.key.id] = str(stop)
            except Exception as error:  # whatever went wrong, it is this cell's result
                failures[stage.key.id] = self.store.explain_failure(stage.key, error)
                if isinstance(stage, Training):
                    break
        return failures


def failure_of(work: Work, failures: Failures) -> str | None:
    stages = [*(work.training.chain if work.training else ()), work.predictions, work.cost]
    return next((failures[s.key.id] for s in stages if s and s.key.id in failures), None)


def make_missing(
    works: Sequence[Work],
    store: Store,
    compute: Compute,
    *,
    small_models: bool,
    on_gpus: bool,
    progress: Progress,
) -> Failures:
    failures: Failures = {}
    missing = [work for work in works if not store.is_current(work.predictions.key)]

    def run(run_jobs: Runner, label: str, groups: Sequence[Sequence[Stage]]) -> None:
        jobs = [_Job(store, stages) for stages in groups]
        if jobs:
            progress(label, 0, len(jobs))
        for done, failed in enumerate(run_jobs(jobs), 1):
            failures.update(failed)
            progress(label, done, len(jobs))

    logs = store.logs
    depth = max((len(work.training.chain) for work in missing if work.training), default=0)
    running = partial(runner, compute, on_gpus=on_gpus, logs=logs, progress=progress)
    with running(small_models=small_models) as run_jobs:
        # A model that starts from another waits for a later round, so no job idles on a lock.
        for round_ in range(depth):
            healthy = [work for work in missing if not failure_of(work, failures)]
            run(run_jobs, "Models", _round(healthy, round_, store))

    # An endpoint may be out of a cluster's reach, and other code may not travel there.
    others = {work.predictions.key.id: [work.predictions] for work in missing if not work.training}
    run(lambda jobs: (job(progress) for job in jobs), "Other systems", list(others.values()))

    def one_by_one(jobs: Sequence[Job]) -> Iterator[Failures]:
        """A timing needs the machine to itself, and a peak of memory needs a fresh process."""
        for job in jobs:
            models_se.release_memory()
            with in_processes(1, progress) as run_alone:
                yield from run_alone([job])

    costs = {w.cost.key.id: w.cost for w in works if w.cost and not failure_of(w, failures)}
    timings = [[cost] for cost in costs.values() if not store.has(cost.key)]
    if compute.cluster:
        with running(small_models=False) as run_jobs:
            run(run_jobs, "Timings", timings)
    else:
        run(one_by_one, "Timings", timings)
    return failures


def run_tests(
    stages: Sequence[Judging], store: Store, compute: Compute, progress: Progress
) -> Failures:
    """One stage keeps all of a machine's cores busy, so only a cluster runs several at once."""
    failures: Failures = {}
    if not stages:
        return failures
    where = compute if compute.cluster else Compute()
    with runner(
        where, small_models=False, on_gpus=False, logs=store.logs, progress=progress
    ) as run:
        for done, failed in enumerate(run([_Job(store, [stage]) for stage in stages]), 1):
            failures.update(failed)
            progress("Tests", done, len(stages))
    return failures


def _round(works: Sequence[Work], position: int, store: Store) -> list[list[Stage]]:
    """One group for each model that is at this position in a chain of trainings."""
    groups: dict[str, dict[str, Stage]] = {}
    for work in works:
        if (last := work.training) is None:
            continue
        for training in last.chain[position : position + 1]:
            if training is last or not (store.has(training.key) or store.has(last.key)):
                group = groups.setdefault(training.key.id, {training.key.id: training})
                if training is last:
                    group[work.predictions.key.id] = work.predictions
    return [list(group.values()) for group in groups.values()]
