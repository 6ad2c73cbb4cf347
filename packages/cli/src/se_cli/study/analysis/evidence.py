"""All that a study's numbers are computed from. A bundle stores it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_serializer

from se_cli.study.definition.schema import Task

BEAM_ACCURACY = "accuracy@beam"


def metric_at(metric: str, candidates: int) -> str:
    """The metric's own name, for a system that gives so many candidates."""
    return f"accuracy@{candidates}" if metric == BEAM_ACCURACY else metric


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

    task: Task
    condition: str
    against: str | None = None
    at: float | None = None
    model: str
    kind: Literal["trained", "chat", "outside", "baseline"]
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
        return [path for path in (self.references, self.predictions) if path]

    @property
    def devices(self) -> list[dict[str, Any]]:
        """What torch really used, in each stage that recorded it."""
        stages = [*self.provenance.get("trainings", ()), self.provenance.get("predictions") or {}]
        return [device for stage in stages if (device := stage.get("result", {}).get("ran_on"))]

    @property
    def label(self) -> str:
        runs = [f"{k} {v}" for k, v in (("seed", self.seed), ("fold", self.fold)) if v is not None]
        return ", ".join([self.task, self.model, self.condition, *runs])

    @field_serializer("references", "predictions")
    def _with_forward_slashes(self, path: Path | None) -> str | None:
        return path.as_posix() if path else None


class Evidence(Record):
    title: str
    preset: str | None
    real_study: str
    slices: dict[str, list[str]]  # by task
    axis: str = ""
    cells: list[CellEvidence]
