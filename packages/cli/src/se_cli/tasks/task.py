"""The record of a task."""

import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, get_args

import evalkit
from datasets_se import Dataset
from se_cli.errors import StudyError

Kind = Literal["generation", "classification", "ranking"]
Side = Literal["input", "target"]
KINDS: tuple[Kind, ...] = get_args(Kind)

NAME = r"[a-z0-9][a-z0-9-]{0,59}"  # it becomes a part of file names


@dataclass(frozen=True)
class Task:
    """A question put to a system.

    A generation task asks for a text, a classification task for 0 or 1, and a ranking task for the
    target that has the input's id among all the targets.
    """

    name: str
    kind: Kind
    _: KW_ONLY
    code: tuple[Side, ...] = ("input",)  # the sides that are source code
    metrics: tuple[str, ...] = ()  # the main one first; empty for the usual ones
    baselines: tuple[str, ...] | None = None  # None for all that fit
    prompt: str | None = None  # the instruction that a prompted model gets
    language: str | None = None  # for metrics that need one, where the data names none
    tries: bool = False  # a system may give several answers, and one right one is enough
    edits: bool = False  # targets are edits in the tagged format, and inputs have its tags
    labels: tuple[str, str] = ("no", "yes")  # what 0 and 1 mean, in classification
    # From a candidate and its example to the candidate as it is compared.
    prepare: Callable[[Any, Mapping[str, Any]], Any] | None = None
    like: str | None = None  # the built-in task whose usual settings the libraries apply

    def __post_init__(self) -> None:
        if not re.fullmatch(NAME, self.name):
            raise StudyError(
                f"{self.name!r} cannot name a task. Use lower-case letters, digits and hyphens."
            )
        if self.kind not in KINDS:
            raise StudyError(f"The kind of {self.name} must be one of: {', '.join(KINDS)}.")
        fitting = evalkit.baseline_names(self.for_libraries)
        if unfit := [name for name in self.baselines or () if name not in fitting]:
            raise StudyError(
                f"{unfit[0]!r} is no baseline for {self.name}. Choose from: {', '.join(fitting)}."
            )

    @property
    def for_libraries(self) -> str:
        """What the four libraries call it. They know the built-in tasks, and the kinds."""
        return self.like or self.kind

    @property
    def default_metrics(self) -> tuple[str, ...]:
        return self.metrics or evalkit.default_metrics(self.for_libraries)

    @property
    def identity(self) -> dict[str, Any]:
        """What decides its prepared files besides its name. For a built-in task, nothing does."""
        if self.like == self.name:
            return {}
        return {"definition": [self.kind, self.code, self.baselines, self.edits, self.language]}

    def fits(self, dataset: Dataset) -> bool:
        """A task of one's own can take any data of its kind."""
        is_own = self.like != self.name
        return dataset.task in (self.name, "unknown") or (is_own and dataset.kind == self.kind)

    def check_metric(self, metric: str) -> str:
        """The metric's name as scores spell it. Raises if it is unknown or does not fit."""
        return evalkit.check_metric(metric, self.for_libraries)
