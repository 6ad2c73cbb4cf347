"""From prepared predictions to scores, and from a system's seeds to one measure."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import evalkit
from evalkit import Comparison, EvalError, Score, Slice
from se_cli.pipeline.warnings import merged
from se_cli.wording import listed

Row = Mapping[str, Any]
Interval = tuple[float, float]

_MARKED = ("true", "1", "1.0", "yes")
_WITHOUT_INPUTS = {
    "target": "The references or the training examples have no inputs, so an example counts as "
    "occurring in training if its target does. Give both their inputs for the true overlap.",
    "nothing": "The references or the training examples have no inputs, so their overlap is not "
    "known and there are no clean scores.",
}


@dataclass(frozen=True)
class Method:
    """How numbers are computed. Only verifying an older bundle takes another than the default."""

    score: Callable[..., Score] = evalkit.score
    interval: Callable[[Sequence[Score]], Interval] = evalkit.interval
    slices: Callable[[Sequence[Score], Sequence[Row], str], list[Slice]] = evalkit.slices
    compare: Callable[..., Sequence[Comparison]] = evalkit.compare


@dataclass(frozen=True)
class Measured:
    """One metric of one system, over its seeds."""

    runs: Sequence[Score]
    scoring: "Scoring"

    @property
    def value(self) -> float:
        return statistics.fmean(run.value for run in self.runs)

    @property
    def interval(self) -> Interval:
        return self.scoring.method.interval(self.runs)

    @property
    def spread(self) -> float | None:
        return statistics.stdev(run.value for run in self.runs) if len(self.runs) > 1 else None

    @property
    def clean(self) -> float | None:
        """The score on the examples that occur in no training set, if only some do."""
        ids = self.scoring.clean_ids.intersection(*(run.ids for run in self.runs))
        if not ids or len(self.scoring.clean_ids) == len(self.scoring.references):
            return None
        return statistics.fmean(run.subset(ids).value for run in self.runs)

    @property
    def parts(self) -> dict[str, float]:
        names = self.runs[0].parts
        return {name: statistics.fmean(run.parts[name] for run in self.runs) for name in names}

    @property
    def warnings(self) -> list[str]:
        return merged(warning for run in self.runs for warning in run.warnings)

    def slices(self, by: str) -> list[Slice]:
        return self.scoring.method.slices(self.runs, self.scoring.references, by)


@dataclass(frozen=True)
class Scoring:
    """The terms on which all the systems of one table are scored."""

    references: Sequence[Row]
    language: str | None = None
    usual_language: str | None = None  # taken, with a warning, by a metric that needs one
    paraphrases: Path | None = None
    method: Method = field(default_factory=Method)
    notify: Callable[[str], None] = lambda message: None

    @cached_property
    def clean_ids(self) -> frozenset[str]:
        marks = ((row["id"], (row.get("meta") or {}).get("in_train")) for row in self.references)
        return frozenset(str(id) for id, mark in marks if str(mark).lower() not in _MARKED)

    @property
    def overlap_warnings(self) -> list[str]:
        bases = {str((row.get("meta") or {}).get("in_train_by")) for row in self.references}
        return [warning for basis, warning in _WITHOUT_INPUTS.items() if basis in bases]

    def score(self, predictions: Sequence[Row], metric: str) -> Score:
        def scored(language: str | None) -> Score:
            return self.method.score(
                predictions, self.references, metric, language=language, **options
            )

        options = {"paraphrases": self.paraphrases} if self.paraphrases else {}
        try:
            return scored(self.language)
        except EvalError as error:
            if error.setting != "language" or self.language or not self.usual_language:
                raise
        self.notify(
            f"{metric} reads the code as {self.usual_language.capitalize()}. Give the language if "
            f"it is another of {listed(evalkit.LANGUAGES)}. For any other, ignore this score."
        )
        return scored(self.usual_language)

    def measure(self, runs: Sequence[Score]) -> Measured:
        """Seeds may differ in the bugs that could be judged, and their mean needs one set."""
        shared = set(runs[0].ids).intersection(*(run.ids for run in runs[1:]))
        if shared and any(len(run.ids) > len(shared) for run in runs):
            self.notify("A bug that is unjudged in one seed of a system is left out of all.")
            runs = [run.subset(shared) for run in runs]
        return Measured(runs, self)


def language_of(asked: str | None, of_data: str | None) -> str | None:
    """A dataset may say "mixed" or "unknown", which no metric can read."""
    return asked or (of_data if of_data in evalkit.LANGUAGES else None)
