"""Metrics that count the verdicts of tests, and people's marks. They run nothing."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from math import comb

import numpy as np

from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, Floats, mean_of, ratio, too_few_candidates
from evalkit.records import Row, listing
from evalkit.verdicts import PLAUSIBLE, RELEASED, UNCOMPILABLE, UNJUDGED, VERDICTS

_MOST_NAMED = 10


def pass_at(predictions: Sequence[Row], references: Sequence[Row], k: int) -> Counts:
    """Chen et al.'s unbiased estimate of the chance that one of k samples is plausible."""

    def chance(prediction: Row) -> float:
        verdicts = [_verdict(each, prediction) for each in _outputs(f"pass@{k}", prediction, k)]
        n, drawn = len(verdicts), min(k, len(verdicts))
        return 1 - comb(n - verdicts.count(PLAUSIBLE), drawn) / comb(n, drawn)

    def count(judged: Sequence[Row]) -> Counts:
        values = list(map(chance, judged))
        binary = all(len(row["outputs"]) <= k for row in judged)
        warnings = []
        if not binary and all(map(_is_ranked, judged)):
            warnings.append(
                "pass@K is for independent samples, and these candidates are ranked by score, as "
                "from a beam. plausible@K counts the first K."
            )
        return mean_of(values, "variant:unbiased", binary=binary, warnings=warnings)

    return _of_judged(predictions, count)


def plausible_at(predictions: Sequence[Row], references: Sequence[Row], k: int) -> Counts:
    def found(prediction: Row) -> bool:
        outputs = _outputs(f"plausible@{k}", prediction, k)[:k]
        return PLAUSIBLE in [_verdict(each, prediction) for each in outputs]

    return _any_of(predictions, found)


def correct_at(predictions: Sequence[Row], references: Sequence[Row], k: int) -> Counts:
    """A plausible candidate among the first k that people have marked as correct."""

    def found(prediction: Row) -> bool:
        outputs = _outputs(f"correct@{k}", prediction, k)[:k]
        marks = [each.get("correct") for each in outputs if _verdict(each, prediction) == PLAUSIBLE]
        if True not in marks and not all(mark is False for mark in marks):
            raise EvalError(
                f"correct@{k} needs a person's mark on the plausible candidates of "
                f"{prediction['id']!r}. Write a sheet with `se eval sheet`, and read it back with "
                "`se eval marks`."
            )
        return True in marks

    return _any_of(predictions, found)


def compile_rate(predictions: Sequence[Row], references: Sequence[Row]) -> Counts:
    """Over all candidates. A sample that gave no code does not compile."""

    def count(judged: Sequence[Row]) -> Counts:
        verdicts = [[_verdict(each, row) for each in row["outputs"]] for row in judged]
        rows = [[len(own) - own.count(UNCOMPILABLE), len(own)] for own in verdicts]
        counts = Counts(np.array(rows, dtype=np.float64), _share, "variant:all-candidates")
        return replace(counts, kind="binary") if all(len(own) == 1 for own in verdicts) else counts

    return _of_judged(predictions, count)


def _share(totals: Floats) -> Floats:
    return ratio(totals[..., 0], totals[..., 1])


def _any_of(predictions: Sequence[Row], found: Callable[[Row], bool]) -> Counts:
    def count(judged: Sequence[Row]) -> Counts:
        return mean_of(list(map(found, judged)), "variant:any-of-first-k", binary=True)

    return _of_judged(predictions, count)


def _of_judged(predictions: Sequence[Row], count: Callable[[Sequence[Row]], Counts]) -> Counts:
    left_out = [
        str(row["id"])
        for row in predictions
        if any(each.get("verdict") == UNJUDGED for each in row.get("outputs", ()))
    ]
    if len(left_out) == len(predictions):
        raise EvalError("Every bug is unjudged. The outputs' messages say why.")
    unjudged = frozenset(left_out)
    counts = count([{"outputs": [], **r} for r in predictions if str(r["id"]) not in unjudged])
    warnings = list(counts.warnings)
    if left_out:
        warnings.append(
            f"{len(left_out)} of {len(predictions)} bugs are unjudged, so test results are out of "
            f"{len(counts.rows)}. Left out: {listing(left_out, _MOST_NAMED)}."
        )
    if empty := [str(row["id"]) for row in predictions if not row.get("outputs")]:
        warnings.append(
            f"{len(empty)} of {len(predictions)} bugs have no candidates, and count as not "
            f"repaired: {listing(empty)}."
        )
    if any(o.get("judged_with") == RELEASED for r in predictions for o in r.get("outputs", ())):
        warnings.append("These verdicts are as released. `se eval execute` checks them.")
    return replace(counts, warnings=warnings, left_out=unjudged, is_share=True)


def _outputs(metric: str, prediction: Row, k: int) -> Sequence[Row]:
    outputs: Sequence[Row] = prediction["outputs"]
    if 0 < len(outputs) < k and not prediction.get("complete"):
        raise too_few_candidates(metric, prediction)
    return outputs


def _verdict(output: Row, prediction: Row) -> str:
    verdict = output.get("verdict", UNCOMPILABLE if output["value"] is None else None)
    if verdict is None:
        raise EvalError(
            f"A candidate for {prediction['id']!r} has no verdict, and scoring runs no tests. Run "
            "`se eval execute` first, or set `execute = true` in the study.",
            setting="verdicts",
        )
    if verdict not in VERDICTS:
        raise EvalError(
            f"A candidate for {prediction['id']!r} has the verdict {verdict!r:.40}. The verdicts "
            f"are: {', '.join(VERDICTS)}."
        )
    return str(verdict)


def _is_ranked(prediction: Row) -> bool:
    scores = [each.get("score") for each in prediction["outputs"]]
    return None not in scores and all(a >= b for a, b in pairwise(scores))
