"""How far a system's score would move with other test examples and other training seeds."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.metrics.base import Counts, Floats
from evalkit.statistics import student
from evalkit.statistics.resampling import has_rare_outcome, jackknife
from evalkit.statistics.scores import Score


@dataclass(frozen=True, eq=False)
class System:
    """One run for each seed, and what all pairs need of them. Arrays follow the sorted ids."""

    runs: Sequence[Score]

    @cached_property
    def value(self) -> float:
        return statistics.fmean(run.value for run in self.runs)

    @cached_property
    def spread(self) -> float | None:
        return statistics.stdev(run.value for run in self.runs) if len(self.runs) > 1 else None

    @cached_property
    def counts(self) -> list[Counts]:
        return [run._by_id() for run in self.runs]

    @cached_property
    def per_example(self) -> Floats:
        mean: Floats = np.mean([np.array(run.per_example)[run._order()] for run in self.runs], 0)
        return mean

    @cached_property
    def mean_rows(self) -> Floats:
        mean: Floats = np.mean([run.rows for run in self.counts], axis=0)
        return mean

    @cached_property
    def influence(self) -> Floats:
        """How much each example pulls the mean over the seeds up or down."""
        mean: Floats = self._influences.mean(axis=0)
        return mean

    @cached_property
    def seed_variance(self) -> float:
        """Of the mean over the seeds, on these examples."""
        return (self.spread or 0.0) ** 2 / len(self.runs)

    @cached_property
    def chance_variance(self) -> float:
        """Luck on single examples, which both `seed_variance` and `influence` hold."""
        k = len(self.runs)
        return sum(map(variance_of_mean, self._influences - self.influence)) / (k * max(k - 1, 1))

    @cached_property
    def has_rare_outcome(self) -> bool:
        return any(map(has_rare_outcome, self.counts))

    @cached_property
    def _influences(self) -> Floats:
        return np.array([jackknife(run) for run in self.counts])


@dataclass(frozen=True)
class Uncertainty:
    error: float  # the standard error
    freedom: float

    def margin(self) -> float:
        """Half the width of the 95% interval."""
        return student.critical(self.freedom) * self.error

    def p(self, difference: float) -> float:
        if not self.error:
            return 0.0 if difference else 1.0
        return student.beyond(difference / self.error, self.freedom)


def uncertainty(a: System, b: System) -> Uncertainty:
    """Of the difference between two systems."""
    systems, influence = (a, b), a.influence - b.influence
    over_examples = variance_of_mean(influence) + _unseen_variance(a, b)
    variance = over_examples + sum(max(0.0, s.seed_variance - s.chance_variance) for s in systems)
    # Satterthwaite's degrees of freedom
    terms = [(over_examples, max(len(influence) - 1, 1))]
    terms += [(s.seed_variance, len(s.runs) - 1) for s in systems if s.spread]
    doubt = sum(term**2 / freedom for term, freedom in terms)
    return Uncertainty(math.sqrt(variance), max(1.0, variance**2 / doubt) if doubt else 1.0)


def _unseen_variance(a: System, b: System) -> float:
    """Where an outcome is rare, add half an example of each way in which detectors can disagree."""
    if not (a.has_rare_outcome or b.has_rare_outcome):
        return 0.0
    formula = a.counts[0].formula
    gains_a, gains_b = (
        100 * (formula(totals + np.eye(4)) - formula(totals))
        for totals in (a.mean_rows.sum(axis=0), b.mean_rows.sum(axis=0))
    )
    # The other answer to the same example is two places on: a true positive for a false negative.
    return float(np.square(gains_a - np.roll(gains_b, 2)).sum()) / 2


def variance_of_mean(centred: Floats) -> float:
    n = len(centred)
    return float(np.square(centred).sum()) / (n * max(n - 1, 1))
