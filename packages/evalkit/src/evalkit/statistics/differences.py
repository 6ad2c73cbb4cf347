"""The tests that can judge the difference between two systems, and the choice among them."""

import math
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalkit.errors import EvalError
from evalkit.metrics.base import Floats
from evalkit.scores import Score
from evalkit.statistics.resampling import middle_95, swapped_differences
from evalkit.statistics.significance import NOISE, mcnemar, wilcoxon

_BLOCKS = 20
_POINTS_OF_NOISE = 100 * NOISE
# With fewer differing examples than this, the bootstrap finds differences too readily.
_ENOUGH_TO_BOOTSTRAP = 100


@dataclass(frozen=True, eq=False)
class System:
    runs: Sequence[Score]  # one for each seed
    resampled: Floats  # a row for each run, on resamples that all systems share

    @cached_property
    def per_example(self) -> Floats:
        """The mean over the runs, in the order of the sorted ids."""
        mean: Floats = np.mean([np.array(run.per_example)[run._order()] for run in self.runs], 0)
        return mean


@dataclass(frozen=True)
class Finding:
    test: str
    p: float
    interval: tuple[float, float]
    lean: float  # positive if the test's own statistic favours the first system


def check_test(test: str) -> None:
    if test != "auto" and test not in _TESTS:
        raise EvalError(f"Unknown test {test!r}. Choose from: auto, {', '.join(_TESTS)}.")


def run_test(test: str, a: System, b: System, seed: int) -> Finding:
    if len(a.runs) > 1 or len(b.runs) > 1:
        if test != "auto":
            raise EvalError(
                f"The {test} test ignores the variation between seeds. Leave the choice of test "
                "open, or give one run for each system."
            )
        return _over_seeds(a, b)
    return _TESTS[_fitting_test(a, b) if test == "auto" else test](a, b, seed)


def difference(a: System, b: System) -> float:
    first, second = (statistics.fmean(run.value for run in system.runs) for system in (a, b))
    return first - second if abs(first - second) > _POINTS_OF_NOISE else 0.0


def _fitting_test(a: System, b: System) -> str:
    first, second = a.runs[0]._by_id(), b.runs[0]._by_id()
    if first.kind != "pooled":
        return "mcnemar" if first.kind == "binary" else "wilcoxon"
    differing = (first.rows != second.rows).any(axis=1).sum()
    return "bootstrap" if differing >= _ENOUGH_TO_BOOTSTRAP else "permutation"


def _resampled_gaps(a: System, b: System) -> Floats:
    gaps = a.resampled.mean(axis=0) - b.resampled.mean(axis=0)
    return np.where(np.abs(gaps) > _POINTS_OF_NOISE, gaps, 0.0)


def _interval(a: System, b: System) -> tuple[float, float]:
    return middle_95(_resampled_gaps(a, b))


def _mcnemar(a: System, b: System, seed: int) -> Finding:
    if a.runs[0]._counts.kind != "binary":
        raise EvalError(
            f"McNemar's test is for right-or-wrong metrics, and {a.runs[0].metric} is not one. "
            "Choose another metric or test."
        )
    result = mcnemar(a.per_example, b.per_example)
    return Finding("exact McNemar", result.p, _interval(a, b), result.effect_size)


def _wilcoxon(a: System, b: System, seed: int) -> Finding:
    if a.runs[0]._counts.example_formula:
        raise EvalError(
            f"A single example has no {a.runs[0].metric}, so Wilcoxon's test does not apply. "
            "Choose wilcoxon-blocks, bootstrap or permutation."
        )
    result = wilcoxon(a.per_example, b.per_example)
    return Finding("Wilcoxon signed-rank", result.p, _interval(a, b), result.effect_size)


def _wilcoxon_on_blocks(a: System, b: System, seed: int) -> Finding:
    ids = a.runs[0].ids
    size = len(ids) // _BLOCKS
    if not size:
        raise EvalError(f"{len(ids)} examples are too few for {_BLOCKS} blocks. Use another test.")
    blocks = [ids[i * size : (i + 1) * size if i < _BLOCKS - 1 else None] for i in range(_BLOCKS)]
    first, second = ([s.runs[0].subset(block).value for block in blocks] for s in (a, b))
    result = wilcoxon(first, second)
    name = f"Wilcoxon signed-rank on {_BLOCKS} blocks"
    return Finding(name, result.p, _interval(a, b), result.effect_size)


def _bootstrap(a: System, b: System, seed: int) -> Finding:
    gaps = _resampled_gaps(a, b)
    tail = int(min((gaps <= 0).sum(), (gaps >= 0).sum()))
    p = min(1.0, 2 * (tail + 1) / (len(gaps) + 1))
    return Finding("paired bootstrap", p, middle_95(gaps), float(np.median(gaps)))


def _permutation(a: System, b: System, seed: int) -> Finding:
    resamples = a.resampled.shape[1]
    gaps = swapped_differences(a.runs[0]._by_id(), b.runs[0]._by_id(), resamples, seed)
    seen = difference(a, b)
    as_large = int((np.abs(gaps) >= abs(seen) - _POINTS_OF_NOISE).sum())
    return Finding("paired permutation", (as_large + 1) / (resamples + 1), _interval(a, b), seen)


def _over_seeds(a: System, b: System) -> Finding:
    """A t test whose variance has both sources: the test examples and the training seeds."""
    from scipy.special import stdtr, stdtrit

    name, seen = "t test over seeds and examples", difference(a, b)
    n = len(a.runs[0].ids)
    variance = float(_resampled_gaps(a, b).var()) * n / max(n - 1, 1)
    terms = [(variance, max(n - 1, 1))]
    for system in (a, b):
        if (k := len(system.runs)) > 1:
            between = statistics.variance(run.value for run in system.runs) / k
            # Part of that spread is chance on single examples, which is counted already.
            deviations = system.resampled - system.resampled.mean(axis=0)
            counted = float(deviations.var(axis=1).mean()) / (k - 1)
            variance += max(0.0, between - counted)
            terms.append((between, k - 1))
    if math.sqrt(variance) <= _POINTS_OF_NOISE:
        # Every example and seed shows the same gap: all that is left is the sign test.
        return Finding(name, min(1.0, 2.0 ** (1 - n)) if seen else 1.0, (seen, seen), seen)
    freedom = max(1.0, variance**2 / sum(term**2 / df for term, df in terms))  # Satterthwaite
    error = math.sqrt(variance)
    half = float(stdtrit(freedom, 0.975)) * error
    p = 2 * float(stdtr(freedom, -abs(seen) / error))
    return Finding(name, p, (seen - half, seen + half), seen)


_TESTS: dict[str, Callable[[System, System, int], Finding]] = {
    "mcnemar": _mcnemar,
    "wilcoxon": _wilcoxon,
    "wilcoxon-blocks": _wilcoxon_on_blocks,
    "bootstrap": _bootstrap,
    "permutation": _permutation,
}
