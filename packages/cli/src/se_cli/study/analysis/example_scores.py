"""Each example's own score, in the form that results store: one line of text for a run."""

import math
from collections.abc import Mapping, Sequence

from evalkit import Score
from se_cli.study.analysis.results import Row

_NOT_SCORED = "-"


def as_line(score: Score, ids: Sequence[str]) -> str:
    """The scores in the order of `ids`. A bug that was left unjudged has none."""
    own = dict(zip(score.ids, score.per_example, strict=True))
    return " ".join([f"{own[id]:.8g}" if id in own else _NOT_SCORED for id in ids])


def from_line(line: str) -> list[float | None]:
    return [None if word == _NOT_SCORED else float(word) for word in line.split()]


def fit(row: Row, stored: Mapping[str, Sequence[str]]) -> bool:
    """Whether there is a score for each of the row's metrics, seeds and examples."""
    try:
        sizes = {label: [len(from_line(line)) for line in own] for label, own in stored.items()}
    except ValueError:
        return False
    return sizes == {label: [row.n] * row.seeds for label in row.measures}


def agree(stored: str, fresh: str) -> bool:
    """Machines round differently, so the last digit may differ."""
    try:
        return stored == fresh or all(
            a is b if a is None or b is None else math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9)
            for a, b in zip(from_line(stored), from_line(fresh), strict=True)
        )
    except ValueError:
        return False
