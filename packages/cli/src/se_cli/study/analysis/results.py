"""What is computed from a study's evidence."""

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from evalkit import Comparison
from se_cli.study.analysis.evidence import Evidence, Record

Interval = tuple[float, float]


class CellScore(Record):
    value: float
    signature: str


class Measure(Record):
    """One metric of one row: pooled over folds, then averaged over seeds."""

    metric: str
    value: float
    interval: Interval
    spread: float | None  # the standard deviation over seeds
    clean: float | None  # on the examples that occur in no training set, if some do
    signature: str
    n: int | None = None  # the bugs that were judged, where some were not


class Part(Record):
    name: str
    n: int
    value: float
    interval: Interval


class Row(Record):
    """One system under one condition."""

    task: str
    condition: str
    model: str
    cells: list[int]  # places in the evidence
    is_baseline: bool
    n: int
    leaked: int
    seeds: int
    measures: dict[str, Measure]  # the main metric first; empty where a cell failed
    slices: dict[str, list[Part]]
    warnings: list[str]


class Test(Record):
    """A paired comparison of two rows. `difference` is a minus b."""

    task: str
    question: Literal["conditions", "models", "baselines"]
    rows: tuple[int, int]
    a: str
    b: str
    metric: str
    is_main: bool
    n: int
    difference: float
    interval: Interval
    test: str
    p: float
    p_adjusted: float
    effect_size: float
    winner: Literal["a", "b"] | None
    verdict: str
    wilcoxon_p: float | None = None  # uncorrected; beside the tables of the paper preset

    def as_comparison(self) -> Comparison:
        """With a winner and a verdict by today's rule, from the numbers alone."""
        names = {field.name for field in fields(Comparison)}
        return Comparison(**{name: value for name, value in self if name in names})

    def as_judged(self) -> Comparison:
        """A rank test can lean against the difference, which only the stored winner shows."""
        comparison = self.as_comparison()
        if comparison.winner and not self.winner:
            return replace(comparison, direction=-1 if self.difference > 0 else 1)
        return comparison

    def reworded(self) -> "Test":
        comparison = self.as_judged()
        winner = self.winner if comparison.winner else None
        return self.model_copy(update={"winner": winner, "verdict": comparison.verdict})


class Finding(Record):
    task: str
    text: str


class Answer(Record):
    row: int
    output: str
    score: float


class Disagreement(Record):
    """A test example on which systems score far apart."""

    task: str
    test: str
    id: str
    input: str
    target: str
    in_train: bool
    metric: str
    answers: list[Answer]


class Results(Record):
    scores: list[dict[str, CellScore]]  # for each cell of the evidence
    rows: list[Row]
    comparisons: list[Test]
    findings: list[Finding]
    examples: list[Disagreement]
    # For each row, by metric, a line of example_scores.py for each seed. Older bundles have none.
    example_scores: list[dict[str, list[str]]] = Field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """A finished study. The evidence's paths start from `root`: the run store or a bundle."""

    root: Path
    evidence: Evidence
    results: Results

    @property
    def failed(self) -> bool:
        return any(cell.error for cell in self.evidence.cells)
