"""Metrics for code search. The answer to a query is the candidate with the query's own id."""

import hashlib
import math
from collections.abc import Sequence
from numbers import Integral

import numpy as np

from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, Floats, mean_of, too_few_candidates
from evalkit.records import Row, candidates


def mrr(predictions: Sequence[Row], references: Sequence[Row]) -> Counts:
    ranks, variant, warnings = answer_ranks("MRR", predictions)
    return mean_of(1 / ranks, variant, warnings=warnings)


def recall_at(predictions: Sequence[Row], references: Sequence[Row], k: int) -> Counts:
    ranks, variant, _ = answer_ranks("recall@K", predictions, k)
    return mean_of(ranks <= k, variant, binary=True)


def answer_ranks(
    metric: str, predictions: Sequence[Row], k: int | None = None
) -> tuple[Floats, str, list[str]]:
    """The ranks, variant and warnings for a metric that looks at the first k places, or at all."""
    ranks, variant = _ranks(predictions)
    if k:
        for prediction, rank in zip(predictions, ranks, strict=True):
            could_be_next = rank == math.inf and not prediction.get("complete")
            if could_be_next and 0 < _cutoff(prediction, rank) < k:
                raise too_few_candidates(metric.replace("@K", f"@{k}"), prediction)
        return ranks, variant, []
    warnings = []
    if missing := int(np.isinf(ranks).sum()):
        warnings.append(
            f"The answers to {missing} queries are not in their lists and count as 0, so {metric} "
            "is a lower bound. Store each answer's 'rank' and the 'pool' size for the true value."
        )
    if cutoff := max(map(_cutoff, predictions, ranks)):
        variant += f"|cutoff:{cutoff}"
    return ranks, variant, warnings


def _cutoff(prediction: Row, rank: float) -> int:
    """The last place at which the answer could have been found, or 0 where there is none."""
    if "cutoff" in prediction:
        return _whole_number(prediction, "cutoff")
    listed = len(candidates(prediction))
    is_cut = rank == math.inf or listed < prediction.get("pool", 0)
    return listed if is_cut and "rank" not in prediction else 0


def _ranks(predictions: Sequence[Row]) -> tuple[Floats, str]:
    """Each answer's rank, infinite where it is not listed, and the variant with the pool."""
    ranks = np.array([_rank(prediction) for prediction in predictions], dtype=np.float64)
    # A list without a pool size is the whole pool, unless a missing answer shows it to be cut.
    cut = any(r == math.inf and candidates(p) for r, p in zip(ranks, predictions, strict=True))
    pools = []
    for prediction, rank in zip(predictions, ranks, strict=True):
        listed = len(candidates(prediction))
        if "pool" in prediction or "rank" in prediction:
            pools.append(_whole_number(prediction, "pool"))
            if pools[-1] < rank < math.inf:
                raise EvalError(
                    f"Prediction {prediction['id']!r} has rank {rank:.0f} in a pool of {pools[-1]}."
                )
        elif listed:
            pools.append(max(listed, len(predictions)) if cut else listed)
    for i, prediction in enumerate(predictions):
        if "cutoff" in prediction and ranks[i] > _whole_number(prediction, "cutoff"):
            ranks[i] = math.inf
    return ranks, f"ties:against|pool:{_describe(pools or [len(predictions)])}"


def _describe(pools: list[int]) -> str:
    if min(pools) == max(pools):
        return str(pools[0])
    digest = hashlib.sha256(str(sorted(pools)).encode()).hexdigest()[:6]
    return f"{min(pools)}-{max(pools)}-{digest}"


def _whole_number(prediction: Row, field: str) -> int:
    value = prediction.get(field)
    whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not whole or not 1 <= prediction[field] < 2**53:
        raise EvalError(
            f"Prediction {prediction['id']!r} needs a whole number from 1 as its {field!r}, "
            f"and has {value!r:.60}."
        )
    return int(prediction[field])


def _rank(prediction: Row) -> float:
    if "rank" in prediction:
        return _whole_number(prediction, "rank")
    # An empty place is no candidate, and a table pads short lists with them.
    listed = ["" if value is None else str(value).strip() for value in candidates(prediction)]
    named = list(filter(None, listed))
    if len(set(named)) < len(named):
        raise EvalError(f"Prediction {prediction['id']!r} lists a candidate twice.")
    if str(prediction["id"]) not in listed:
        return math.inf
    place = listed.index(str(prediction["id"]))
    scores = [output.get("score") for output in prediction["outputs"]]
    if None in scores:
        return place + 1
    if scores != sorted(scores, reverse=True):
        raise EvalError(
            f"Prediction {prediction['id']!r} does not list its candidates by falling score. "
            "Put the best first, and negate scores that are distances."
        )
    return int(sum(score >= scores[place] for score in scores))
