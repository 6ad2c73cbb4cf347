"""The record of a system, and what it is asked."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any

from models_se import Demand
from se_cli.tasks import Task

Row = Mapping[str, Any]
Progress = Callable[[str, int, int | None], None]


def no_progress(label: str, done: int, total: int | None) -> None:
    pass


def _no_warnings(predictions: Sequence[Row]) -> list[str]:
    return []


def _no_revision() -> None:
    return None


@dataclass(frozen=True)
class Request:
    task: Task
    examples: Sequence[Row]  # those to answer: after an interruption, only the rest
    _: KW_ONLY
    pool: Sequence[Row] = ()  # for ranking, the examples whose targets are the candidates
    split: Iterable[Row] = ()  # the whole split, of which `examples` may be a sample
    training: Iterable[Row] = ()
    language: str | None = None
    seed: int = 0
    model: Path | None = None  # the folder of a trained model
    cache: Path | None = None  # a folder for what should be paid for only once
    progress: Progress = no_progress
    notify: Callable[[str], None] = lambda message: None


@dataclass(frozen=True)
class System:
    """`predict` gives a prediction for each example of a request, in any order.

    A study stores those under `identity`, which must hold all that decides them as JSON values.
    """

    name: str
    predict: Callable[[Request], Iterable[Row]]
    identity: Mapping[str, Any] = field(default_factory=dict)
    _: KW_ONLY
    kind: str = "other"
    # The parts of a request that decide its answers, besides the examples. With "seed" too, a
    # study runs it once for each seed.
    reads: tuple[str, ...] = ("task", "language", "training")
    candidates: int | None = None  # how many answers it gives; None where only they can tell
    # For a system that is cheap to run again: the modules whose change makes it so.
    remade_with: tuple[str, ...] = ()
    # Identities under which a release stored the same predictions.
    earlier: Sequence[Mapping[str, Any]] = ()
    # From all its predictions to what a reader should know of them.
    warnings: Callable[[Sequence[Row]], list[str]] = _no_warnings
    settings: Mapping[str, Any] = field(default_factory=dict)  # as a report shows them
    # What its name stands for today, where only the Hub or the disk can tell. It joins `identity`.
    revision: Callable[[], str | None] = _no_revision
    forecast: Callable[[Request], Demand] | None = None  # what a request would take, unasked
    checkpoint: str | None = None  # the name of a model that it runs untrained on this machine
    files: Sequence[Path] = ()  # of the user's, which nothing may write over
    needs_torch: bool = False  # so that an install without it stops before any work is done
