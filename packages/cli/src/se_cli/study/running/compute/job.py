"""A piece of work that can run anywhere, and what comes back from it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

from se_cli.pipeline.systems.system import Progress

Failures = dict[str, str]
"""Why outputs could not be made, by the id of each."""


class Job(Protocol):
    """Picklable work that writes to the run store, so that running it again resumes it."""

    @property
    def outputs(self) -> Sequence[str]: ...

    def __call__(self, progress: Progress) -> Failures: ...


Runner = Callable[[Sequence[Job]], Iterator[Failures]]
"""Runs jobs that do not depend on one another, and yields as each ends."""


def lost(job: Job, reason: str) -> Failures:
    return dict.fromkeys(job.outputs, reason)
