"""How candidates are run."""

import math
from dataclasses import dataclass
from pathlib import Path

from evalkit.errors import EvalError


@dataclass(frozen=True, kw_only=True)
class ExecutionSettings:
    """A candidate may take `factor` times the fixed program's processor time, or `min_seconds`."""

    min_seconds: float = 1.0
    factor: float = 5.0
    memory_mb: int = 1024
    java_level: int | None = None  # compile with this --release; None for the benchmark's level
    junit: Path | None = None  # a folder with the jars of JUnit 4 and Hamcrest, or one of them
    wrapper: str | None = None  # a command that confines another, in the place of bubblewrap
    unconfined: bool = False
    fresh: bool = False  # new processes for every candidate, as a cross-check

    def __post_init__(self) -> None:
        for name, least in (("min_seconds", 0.01), ("factor", 1), ("memory_mb", 64)):
            if not least <= getattr(self, name) < math.inf:
                raise EvalError(f"{name} must be a number from {least}.", setting=name)
        if self.wrapper and self.unconfined:
            raise EvalError("Choose either a wrapper or running unconfined.", setting="wrapper")

    @property
    def limits(self) -> dict[str, float]:
        """The settings that decide verdicts, beside the toolchain."""
        return {name: float(getattr(self, name)) for name in ("min_seconds", "factor", "memory_mb")}

    def seconds_for(self, of_reference: float) -> float:
        return float(max(self.min_seconds, math.ceil(10 * self.factor * of_reference) / 10))
