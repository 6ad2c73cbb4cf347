"""The default tests and the intervals of release 352d977, for verifying the bundles it made."""

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace

from evalkit.metrics.base import Floats
from evalkit.records import Row
from evalkit.statistics import comparisons, differences
from evalkit.statistics.differences import LEVEL, Finding
from evalkit.statistics.resampling import bootstrap, middle_95
from evalkit.statistics.scores import Score
from evalkit.statistics.slicing import Slice, group_ids
from evalkit.statistics.variation import System, Uncertainty


class Comparison(comparisons.Comparison):
    @property
    def winner(self) -> str | None:
        """The interval had no say."""
        if self.p_adjusted >= LEVEL or not self.difference or self.direction * self.difference < 0:
            return None
        return self.a if self.difference > 0 else self.b


def compare(
    systems: Mapping[str, Score | Sequence[Score]], *, same_references: bool = True
) -> list[Comparison]:
    """The one comparison of two systems. `evalkit.adjust` keeps its rule for the winner."""
    [today] = comparisons.compare(systems, same_references=same_references)
    a, b = (System([s] if isinstance(s, Score) else s) for s in systems.values())
    drawn = bootstrap(a.counts + b.counts, 10_000, 0)
    drawn_a, drawn_b = drawn[: len(a.runs)], drawn[len(a.runs) :]
    gaps = differences.without_noise(drawn_a.mean(axis=0) - drawn_b.mean(axis=0))
    if len(drawn) > 2:
        found = _over_seeds(today.difference, gaps, [(a, drawn_a), (b, drawn_b)])
    elif a.counts[0].kind == "pooled" and (a.mean_rows != b.mean_rows).any(axis=1).sum() >= 100:
        found = differences.bootstrap_test(gaps)
    else:
        test = {"binary": "mcnemar", "mean": "wilcoxon", "pooled": "permutation"}[a.counts[0].kind]
        [found] = differences.run_test(test, [(a, b)], 10_000, 0)
        found = replace(found, interval=middle_95(gaps))
    direction = int(found.lean > 0) - int(found.lean < 0)
    then = replace(today, test=found.test, interval=found.interval, direction=direction)
    return [replace(Comparison(**asdict(then)), p=found.p, p_adjusted=found.p)]


def _over_seeds(seen: float, gaps: Floats, sides: Sequence[tuple[System, Floats]]) -> Finding:
    name, n = "t test over seeds and examples", len(sides[0][0].runs[0].ids)
    variance = float(gaps.var()) * n / max(n - 1, 1)
    terms = [(variance, max(n - 1, 1))]
    for system, drawn in sides:
        if (k := len(system.runs)) > 1:
            between = statistics.variance(run.value for run in system.runs) / k
            counted = float((drawn - drawn.mean(axis=0)).var(axis=1).mean()) / (k - 1)
            variance += max(0.0, between - counted)
            terms.append((between, k - 1))
    if math.sqrt(variance) <= 1e-10:
        return Finding(name, min(1.0, 2.0 ** (1 - n)) if seen else 1.0, (seen, seen), seen)
    freedom = max(1.0, variance**2 / sum(term**2 / df for term, df in terms))
    doubt = Uncertainty(math.sqrt(variance), freedom)
    return Finding(name, doubt.p(seen), (seen - doubt.margin(), seen + doubt.margin()), seen)


def interval(scores: Sequence[Score]) -> tuple[float, float]:
    """The mean of the seeds' own intervals."""
    lows, highs = zip(*map(_interval_of_run, scores), strict=True)
    return statistics.fmean(lows), statistics.fmean(highs)


def _interval_of_run(score: Score) -> tuple[float, float]:
    if score._counts.kind == "binary" or len(score.ids) == 1:
        return score.interval()
    low, high = middle_95(bootstrap([score._by_id()], 2000, 0)[0])
    return max(low, 100 * score._counts.lowest), min(high, 100.0)


def slices(scores: Sequence[Score], references: Iterable[Row], by: str) -> list[Slice]:
    found = []
    for name, ids in group_ids(scores[0].ids, references, by).items():
        parts = [score.subset(ids) for score in scores]
        value = statistics.fmean(part.value for part in parts)
        found.append(Slice(name, len(ids), value, interval(parts), parts[0].ids))
    return found
