"""Several requests at a time."""

import threading
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.pool import ThreadPool
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def side_by_side(
    work: Callable[[Job], Result], jobs: Iterable[Job], count: int, stopped: threading.Event
) -> Iterator[Result]:
    """Results as they come. After a failure nothing starts, and what is under way may finish."""
    failures: list[Exception] = []

    def guarded(job: Job) -> list[Result]:
        try:
            return [] if stopped.is_set() else [work(job)]
        except Exception as error:
            failures.append(error)
            stopped.set()
            return []

    # Unlike an executor's, this pool's threads are daemons, so Ctrl-C waits for no slow reply.
    with ThreadPool(count) as pool:
        for results in pool.imap_unordered(guarded, jobs):
            yield from results
    if failures:
        raise failures[0]
