"""The interval of a score's mean over several seeds."""

import math
from collections.abc import Sequence

from evalkit.errors import EvalError
from evalkit.statistics.pairing import check_alike
from evalkit.statistics.proportions import Z, wilson
from evalkit.statistics.scores import Score
from evalkit.statistics.variation import System, Uncertainty, variance_of_mean


def interval(scores: Score | Sequence[Score]) -> tuple[float, float]:
    """A 95% interval of the mean of one score for each seed, over examples and over seeds."""
    system = System(seeds_of(scores))
    first = system.runs[0]
    if len(system.runs) == 1:
        return first.interval()
    # Two margins cover better than one with Satterthwaite's degrees of freedom, on few seeds.
    over_seeds = Uncertainty(math.sqrt(system.seed_variance), len(system.runs) - 1)
    variance = max(0.0, variance_of_mean(system.influence) - system.chance_variance)
    over_examples = Uncertainty(math.sqrt(variance), max(len(first.ids) - 1, 1))
    margin = math.hypot(over_examples.margin(), over_seeds.margin())
    if first._counts.kind == "binary":
        # Wilson's interval, for as many independent answers as would give this margin.
        share, n = system.value / 100, len(first.ids)
        worth = share * (1 - share) * (100 * Z / margin) ** 2 if margin and n > 1 else n
        return wilson(share, min(worth, n * len(system.runs)))
    if not margin or len(first.ids) == 1:  # no variation to go by, as when no seed finds a bug
        return first.interval()
    return max(system.value - margin, 100 * first._counts.lowest), min(system.value + margin, 100.0)


def seeds_of(scores: Score | Sequence[Score]) -> list[Score]:
    runs = [scores] if isinstance(scores, Score) else list(scores)
    if not runs:
        raise EvalError("There is no score. Give one for each seed.")
    check_alike([(f"run {place}", run) for place, run in enumerate(runs, 1)])
    return runs
