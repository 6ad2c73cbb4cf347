"""What this package knows of tasks. All other code asks these records, never a task's name."""

from dataclasses import dataclass
from typing import Literal

from datasets_se.errors import DataError
from datasets_se.examples import UNKNOWN, one_of

Side = Literal["input", "target"]
GENERATION, CLASSIFICATION, RANKING = KINDS = ("generation", "classification", "ranking")


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    code: tuple[Side, ...] = ()
    """The sides that are code. Empty for a task of the user's, where that is not known."""
    has_edits: bool = False
    """The input has tags, and the target is an edit of it."""

    @property
    def has_labels(self) -> bool:
        return self.kind == CLASSIFICATION

    @property
    def rewrites_code(self) -> bool:
        return len(self.code) == 2

    @property
    def takes_patches(self) -> bool:
        """Whether code before and after a change is an example as it stands."""
        return self.rewrites_code and not self.has_edits

    @property
    def prose(self) -> Side | None:
        """The side that describes the code on the other side."""
        if self.has_labels or len(self.code) != 1:
            return None
        return "target" if self.code == ("input",) else "input"


CODE_TO_CODE = Task("bug-fixing", GENERATION, ("input", "target"))
TASKS = {
    task.name: task
    for task in (
        Task("summarization", GENERATION, ("input",)),
        CODE_TO_CODE,
        Task("bug-detection", CLASSIFICATION, ("input",)),
        Task("code-search", RANKING, ("target",)),
        Task("vulnerability-repair", GENERATION, ("input", "target"), has_edits=True),
    )
}


def task_named(name: str, kind: str | None = None) -> Task:
    """The built-in task of this name, or else a task of which only the kind is known."""
    if task := TASKS.get(name):
        if kind not in (None, task.kind):
            raise DataError(f"The kind of {name} is {task.kind}, not {kind}.")
        return task
    if name == UNKNOWN and kind in (None, UNKNOWN):
        return Task(UNKNOWN, UNKNOWN)
    if kind is None:
        raise DataError(
            f"Unknown task {name!r}. Choose one of: {', '.join(TASKS)}. "
            f"For a task of your own, also give its kind: {', '.join(KINDS)}."
        )
    return Task(name, one_of(kind, KINDS, "kind"))
