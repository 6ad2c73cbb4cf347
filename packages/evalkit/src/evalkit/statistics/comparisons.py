"""Comparing systems on the same examples: choosing a test, and saying what it found."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, zip_longest

import numpy as np

from evalkit.errors import EvalError
from evalkit.scores import Score
from evalkit.statistics import differences
from evalkit.statistics.differences import System
from evalkit.statistics.resampling import bootstrap
from evalkit.statistics.significance import holm, wilcoxon

_LEVEL = 0.05


@dataclass(frozen=True, kw_only=True)
class Comparison:
    a: str
    b: str
    metric: str
    difference: float  # a minus b
    interval: tuple[float, float]  # 95%, of the difference, not corrected
    test: str
    p: float
    p_adjusted: float
    effect_size: float  # rank-biserial correlation of the per-example scores, from -1 to 1
    spread_a: float | None = None  # standard deviation over seeds, where there are several
    spread_b: float | None = None
    # Whether the test found a above (1) or below (-1) b. Ranks can disagree with the means.
    direction: int = 0

    @property
    def winner(self) -> str | None:
        """The better system, where the corrected test and the scores agree on one."""
        if self.p_adjusted >= _LEVEL or not self.difference or self.direction * self.difference < 0:
            return None
        return self.a if self.difference > 0 else self.b

    @property
    def verdict(self) -> str:
        p = "p < 0.001" if self.p_adjusted < 0.001 else f"p = {self.p_adjusted:.3f}"
        evidence = f"({self.test}, adjusted {p})"
        if self.p_adjusted >= _LEVEL:
            return (
                f"No evidence of a difference between {self.a} and {self.b} on {self.metric} "
                f"{evidence}."
            )
        if self.winner is None:
            ahead, behind = (self.a, self.b) if self.direction > 0 else (self.b, self.a)
            return (
                f"No clear winner on {self.metric}: {ahead} tends to score above {behind} "
                f"{evidence}, yet its overall score is no higher."
            )
        loser = self.b if self.winner == self.a else self.a
        gap = abs(self.difference)
        points = f"{gap:.2f}" if gap >= 0.005 else "under 0.01"
        return f"{self.winner} beats {loser} on {self.metric} by {points} points {evidence}."


def compare(
    systems: Mapping[str, Score | Sequence[Score]],
    *,
    pairs: Iterable[tuple[str, str]] | None = None,
    same_references: bool = True,
    test: str = "auto",
    resamples: int = 10_000,
    seed: int = 0,
) -> list[Comparison]:
    """Compare systems on one metric, with Holm's correction over the pairs.

    A sequence of scores is one system under several seeds. `pairs` defaults to all of them. With
    `same_references=False`, examples are paired by id though their targets differ.
    """
    differences.check_test(test)
    if resamples < 100:
        raise EvalError(f"{resamples} resamples are too few for an interval. Use at least 100.")
    runs = {name: [s] if isinstance(s, Score) else list(s) for name, s in systems.items()}
    if pairs is None and len(runs) < 2:
        raise EvalError("A comparison needs at least two systems.")
    chosen = list(combinations(runs, 2) if pairs is None else pairs)
    for pair in chosen:
        for name in pair:
            if not runs.get(name):
                raise EvalError(f"There is no score for the system {name!r}.")
        _check_alike([(name, run) for name in pair for run in runs[name]], same_references)

    used = {name: runs[name] for pair in chosen for name in pair}
    resampled = _resample(used, resamples, seed)
    return adjust(_compare(a, b, resampled[a], resampled[b], test, seed) for a, b in chosen)


def adjust(comparisons: Iterable[Comparison]) -> list[Comparison]:
    """Apply Holm's correction to a family of comparisons, which may come from several calls."""
    family = list(comparisons)
    adjusted = holm([comparison.p for comparison in family])
    return [replace(c, p_adjusted=p) for c, p in zip(family, adjusted, strict=True)]


def _check_alike(runs: Sequence[tuple[str, Score]], same_references: bool) -> None:
    first_name, first = runs[0]
    for name, run in runs[1:]:
        fields = zip_longest(first.signature.split("|"), run.signature.split("|"), fillvalue="none")
        unlike = [
            f"{ours} against {theirs}"
            for ours, theirs in fields
            if ours != theirs and (same_references or not ours.startswith("refs:"))
        ]
        if unlike:
            raise EvalError(
                f"{first_name} and {name} cannot be compared, as their signatures differ: "
                f"{unlike[0]}. Score both with the same metric, references and pool."
            )
        if set(first.ids) != set(run.ids):
            raise EvalError(
                f"{first_name} and {name} were scored on different ids. Compare a subset of each."
            )


def _resample(runs: Mapping[str, Sequence[Score]], resamples: int, seed: int) -> dict[str, System]:
    """Draw once for all the systems of one shape: the drawing is most of the cost."""
    groups: dict[tuple[int, ...], list[str]] = {}
    for name, scores in runs.items():
        groups.setdefault(scores[0]._counts.rows.shape, []).append(name)
    systems = {}
    for names in groups.values():
        rows = iter(bootstrap([s._by_id() for name in names for s in runs[name]], resamples, seed))
        for name in names:
            systems[name] = System(runs[name], np.array([next(rows) for _ in runs[name]]))
    return systems


def _compare(name_a: str, name_b: str, a: System, b: System, test: str, seed: int) -> Comparison:
    finding = differences.run_test(test, a, b, seed)
    return Comparison(
        a=name_a,
        b=name_b,
        metric=a.runs[0].metric,
        difference=differences.difference(a, b),
        interval=finding.interval,
        test=finding.test,
        p=finding.p,
        p_adjusted=finding.p,
        effect_size=wilcoxon(a.per_example, b.per_example).effect_size,
        spread_a=_spread(a),
        spread_b=_spread(b),
        direction=int(np.sign(finding.lean)),
    )


def _spread(system: System) -> float | None:
    return statistics.stdev(run.value for run in system.runs) if len(system.runs) > 1 else None
