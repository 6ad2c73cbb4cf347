"""Where jobs run: in this process, in one process per GPU or core, or on a cluster."""

import logging
import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait as wait_for_handles
from pathlib import Path
from typing import Any, Protocol

from se_cli.errors import StudyError
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.study.store.machine import cores, gpus

Failures = dict[str, str]
"""Why outputs could not be made, by the id of each."""

_POLL_SECONDS = 0.2
_CLUSTER_POLL_SECONDS = 2
_MINUTES_BEFORE_REQUEUE = 240
_REQUEUES = 100


class Job(Protocol):
    """Picklable work that writes to the run store, so that running it again resumes it."""

    @property
    def outputs(self) -> Sequence[str]: ...

    def __call__(self, progress: Progress) -> Failures: ...


Runner = Callable[[Sequence[Job]], Iterator[Failures]]
"""Runs jobs that do not depend on one another, and yields as each ends."""


@dataclass(frozen=True)
class Compute:
    """`jobs` cells at once here (None: one per GPU or core), or a submitit `cluster`."""

    jobs: int | None = 1
    cluster: str | None = None
    cluster_options: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.cluster not in (None, "slurm", "local"):
            raise StudyError(f"There is no cluster {self.cluster!r}. Choose from: slurm, local.")
        if self.cluster_options and not self.cluster:
            raise StudyError("Cluster options need a cluster. Choose from: slurm, local.")


@contextmanager
def runner(
    compute: Compute, *, small_models: bool, on_gpus: bool, logs: Path, progress: Progress
) -> Iterator[Runner]:
    if compute.cluster:
        yield _cluster_runner(compute.cluster, compute.cluster_options, logs)
        return
    # A small model cannot keep several cores busy, and a large one can.
    count = compute.jobs or (on_gpus and len(gpus())) or (cores() if small_models else 1)
    if count == 1:
        yield lambda jobs: (job(progress) for job in jobs)
        return
    with in_processes(count, progress) as run:
        yield run


@contextmanager
def in_processes(count: int, progress: Progress) -> Iterator[Runner]:
    workers = _Workers(count, progress)
    try:
        yield workers.run
    finally:
        workers.stop()


def _lost(job: Job, reason: str) -> Failures:
    return dict.fromkeys(job.outputs, reason)


class _Workers:
    """Each worker is a pool of one, so that it keeps its GPU and its death costs only its job."""

    def __init__(self, count: int, progress: Progress) -> None:
        self._context = multiprocessing.get_context("spawn")
        self._events = self._context.Queue()
        self._progress = progress
        self._count = count
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._others = set(multiprocessing.active_children())

    def run(self, jobs: Sequence[Job]) -> Iterator[Failures]:
        waiting = list(jobs)
        running: dict[Future[Failures], tuple[int, Job]] = {}
        while waiting or running:
            idle = set(range(self._count)) - {slot for slot, _ in running.values()}
            for slot in sorted(idle)[: len(waiting)]:
                job = waiting.pop(0)
                with _holding_ctrl_c():
                    running[self._pool(slot).submit(_work, job)] = slot, job
            ended, _ = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
            with suppress(queue.Empty):
                while True:
                    self._progress(*self._events.get_nowait())
            for future in ended:
                slot, job = running.pop(future)
                if isinstance(future.exception(), BrokenProcessPool):
                    del self._pools[slot]
                    yield _lost(job, "Its process was killed, perhaps for want of memory.")
                else:
                    yield future.result()

    def _pool(self, slot: int) -> ProcessPoolExecutor:
        if slot not in self._pools:
            environment = {"OMP_NUM_THREADS": str(max(cores() // self._count, 1))}
            if cards := list(gpus()):
                environment["CUDA_VISIBLE_DEVICES"] = cards[slot % len(cards)]
            self._pools[slot] = ProcessPoolExecutor(
                1, self._context, initializer=_start_worker, initargs=(environment, self._events)
            )
        return self._pools[slot]

    def stop(self) -> None:
        # After Ctrl-C a worker is mid-job, and all that it has done is in the store.
        for process in set(multiprocessing.active_children()) - self._others:
            process.kill()
        for pool in self._pools.values():
            pool.shutdown(cancel_futures=True)


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """A new worker inherits the hold, so Ctrl-C cannot reach it before it learns to ignore it."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


_events: Any = None


def _start_worker(environment: Mapping[str, str], events: Any) -> None:
    global _events
    _events = events
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """An orphan would hold the store's locks against the rerun."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait_for_handles([parent.sentinel])
    os._exit(1)


def _work(job: Job) -> Failures:
    last = 0.0

    def progress(label: str, done: int, total: int | None) -> None:
        nonlocal last
        if done == total or time.monotonic() - last >= _POLL_SECONDS:
            last = time.monotonic()
            _events.put((label, done, total))

    return job(progress)


@dataclass(frozen=True)
class _Requeued:
    """submitit calls `checkpoint` when the cluster preempts a job or its time is nearly up."""

    job: Job

    def __call__(self) -> Failures:
        return self.job(no_progress)

    def checkpoint(self) -> Any:
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(self)


def _cluster_runner(cluster: str, options: Mapping[str, Any], logs: Path) -> Runner:
    import submitit
    from submitit.core.utils import FailedJobError, UncompletedJobError

    # submitit also logs to standard output, which is kept for results.
    log = logging.getLogger("submitit")
    log.handlers = [handler for handler in log.handlers if handler.name != "submitit_out"]
    try:
        executor = submitit.AutoExecutor(logs, cluster=cluster, slurm_max_num_timeout=_REQUEUES)
        executor.update_parameters(
            **{"name": "se", "timeout_min": _MINUTES_BEFORE_REQUEUE, **options}
        )
    except (RuntimeError, NameError, AssertionError) as error:  # how submitit refuses its options
        raise StudyError(f"Cannot use the cluster: {error}") from error

    def run(jobs: Sequence[Job]) -> Iterator[Failures]:
        try:
            submitted = executor.submit_array([_Requeued(job) for job in jobs]) if jobs else []
        except FailedJobError as error:
            raise StudyError(f"The cluster refused the jobs: {error}") from error
        pending = {handle.job_id: job for handle, job in zip(submitted, jobs, strict=True)}
        for handle in submitit.helpers.as_completed(
            submitted, poll_frequency=_CLUSTER_POLL_SECONDS
        ):
            try:
                yield handle.result()
            except UncompletedJobError:
                yield _lost(
                    pending[handle.job_id], f"Its job ended early: see {handle.paths.stderr}."
                )

    return run
