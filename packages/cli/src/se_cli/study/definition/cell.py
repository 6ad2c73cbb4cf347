"""The unit of a study."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import evalkit
from models_se import DecodeSettings, ModelSpec, TrainSettings
from se_cli.pipeline.cutoffs import reads_verdicts
from se_cli.pipeline.systems.system import System
from se_cli.study.definition.recipes import Data
from se_cli.study.definition.schema import Condition, WantedDevice
from se_cli.tasks import Task


@dataclass(frozen=True)
class Stage:
    data: Data
    settings: TrainSettings


@dataclass(frozen=True)
class Trained:
    """A model that the study trains, in one stage or in several."""

    spec: ModelSpec
    stages: Sequence[Stage]
    select: str
    decoding: DecodeSettings
    profile: bool
    device: WantedDevice


@dataclass(frozen=True)
class Cell:
    """One system, trained on one thing and tested on one thing, with one seed."""

    definition: Task
    system: System
    trained: Trained | None
    condition: Condition
    train: Sequence[Data]
    test: Data
    seed: int | None
    fold: int | None
    limit: int | None
    test_limit: int | None
    whole_functions: bool  # repairs are applied to the input before they are compared
    candidates: int
    metrics: Sequence[str]
    language: str | None
    execute: evalkit.ExecutionSettings | None = None

    @property
    def needs_verdicts(self) -> bool:
        return any(map(reads_verdicts, self.metrics))

    @property
    def task(self) -> str:
        return self.definition.name

    @property
    def model(self) -> str:
        return self.system.name

    @property
    def train_name(self) -> str | None:
        return " then ".join(data.name for data in self.train) if self.trained else None

    def settings(self) -> dict[str, Any]:
        """What sets this cell apart, as plain values."""
        plain: dict[str, Any] = {"transform": self.condition.transform}
        if self.trained:
            plain["model"] = dataclasses.asdict(self.trained.spec)
            plain["training"] = dataclasses.asdict(self.trained.stages[-1].settings)
            plain["select"] = self.trained.select
        if not self.trained or self.definition.kind == "generation":
            plain |= self.system.settings
        return plain | {
            "limit": self.limit,
            "test_limit": self.test_limit,
            "whole_functions": self.whole_functions,
        }
