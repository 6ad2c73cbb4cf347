"""Whether scores are of one metric on the same examples, so that they can be paired."""

from collections.abc import Sequence
from itertools import zip_longest

from evalkit.errors import EvalError
from evalkit.statistics.scores import Score


def check_alike(runs: Sequence[tuple[str, Score]], same_references: bool = True) -> None:
    first_name, first = runs[0]
    for name, run in runs[1:]:
        if run.signature == first.signature:  # which holds a hash of the ids
            continue
        if len(cutoffs := {each.settings.get("cutoff") for each in (first, run)}) > 1:
            shortest = min(int(cutoff) for cutoff in cutoffs if cutoff)
            raise EvalError(
                f"{first_name} and {name} cannot be compared, as only one's lists end after "
                f'{shortest} candidates. Use recall@K, or add "cutoff": {shortest} to each of the '
                "other's predictions."
            )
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
        if first._places.keys() != run._places.keys():
            raise EvalError(
                f"{first_name} and {name} were scored on different ids. Compare a subset of each."
            )
