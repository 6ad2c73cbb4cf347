"""Where jobs run: in this process, in one process per GPU or core, or on a cluster."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from se_cli.errors import StudyError
from se_cli.pipeline.systems.system import Progress
from se_cli.study.running.compute.cluster import cluster_runner
from se_cli.study.running.compute.job import Runner
from se_cli.study.running.compute.workers import in_processes
from se_cli.study.store.machine import cores, gpus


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
        yield cluster_runner(compute.cluster, compute.cluster_options, logs)
        return
    # A small model cannot keep several cores busy, and a large one can.
    count = compute.jobs or (on_gpus and len(gpus())) or (cores() if small_models else 1)
    if count == 1:
        yield lambda jobs: (job(progress) for job in jobs)
        return
    with in_processes(count, progress) as run:
        yield run
