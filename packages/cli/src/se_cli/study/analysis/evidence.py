"""All that a study's numbers are computed from. A bundle stores it."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, field_serializer

from se_cli.study.definition.schema import TaskName
from se_cli.tasks import Task, find_task
from se_cli.tasks.task import Kind, Side

# Raise it when rows, intervals or tests are computed in another way, and keep the earlier way in
# bundle/earlier.py. In method 1 the default test of a mean was Wilcoxon's, the interval of several
# seeds was the mean of theirs, and only some conditions were held against a baseline.
METHOD = 2


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Quote(Record):
    """A number from one of the two papers."""

    source: str
    metric: str
    value: float
    notes: list[str] = []


class Cost(Record):
    latency_seconds: float
    examples_per_second: float
    peak_memory_bytes: int
    device: str
    training_seconds: float
    parameters: int
    search: str = ""  # whose beam search decoded: "se" or "generate()"


class CellEvidence(Record):
    """One system's predictions and the references that they answer. Paths are relative."""

    task: TaskName
    condition: str
    against: str | None = None
    at: float | None = None
    model: str
    kind: str  # trained, chat, outside, baseline, or what an added system says
    train: str | None
    test: str
    seed: int | None = None
    fold: int | None = None
    settings: dict[str, Any] = {}

    language: str | None
    metrics: list[str]
    candidates: int
    references: Path
    predictions: Path | None  # None where the cell failed
    raw: Path | None = None  # what the system gave, where preparing changed it
    error: str | None = None

    train_sizes: list[int] = []  # the examples that each stage of training had
    test_size: int  # of the whole test split, of which the references may be a sample
    synthetic: bool
    unverified_data: list[str] = []  # from a mirror, and not known to be the published data
    provenance: dict[str, Any] = {}
    warnings: list[str] = []
    cost: Cost | None = None
    published: list[Quote] = []

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.references, self.predictions, self.raw) if path]

    @property
    def devices(self) -> list[dict[str, Any]]:
        """What torch really used, in each stage that recorded it."""
        stages = [*self.provenance.get("trainings", ()), self.provenance.get("predictions") or {}]
        return [device for stage in stages if (device := stage.get("result", {}).get("ran_on"))]

    @property
    def label(self) -> str:
        runs = [f"{k} {v}" for k, v in (("seed", self.seed), ("fold", self.fold)) if v is not None]
        return ", ".join([self.task, self.model, self.condition, *runs])

    @field_serializer("references", "predictions", "raw")
    def _with_forward_slashes(self, path: Path | None) -> str | None:
        return path.as_posix() if path else None


class TaskFacts(Record):
    """Enough of a task to score and show it where its study file or package is not at hand."""

    kind: Kind
    code: list[Side]
    language: str | None
    labels: tuple[str, str] = ("no", "yes")

    @classmethod
    def of(cls, task: Task) -> "TaskFacts":
        return cls(kind=task.kind, code=list(task.code), language=task.language, labels=task.labels)


class Evidence(Record):
    title: str
    preset: str | None
    real_study: str
    slices: dict[str, list[str]]  # by task
    axis: str = ""
    cells: list[CellEvidence]
    tasks: dict[str, TaskFacts] = {}
    method: int = 1
    test: str = "auto"

    def task(self, name: str) -> TaskFacts:
        return self.tasks.get(name) or TaskFacts.of(find_task(name))

    def ranks_a_larger_pool(self, cell: CellEvidence, scored: int) -> bool:
        """A limit shrinks the pool of what the study runs, but not that of a file."""
        is_ranking = self.task(cell.task).kind == "ranking"
        return is_ranking and cell.kind == "outside" and scored < cell.test_size
