"""Scoring predictions, and what can be asked of a score without scoring again."""

import hashlib
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, Floats
from evalkit.metrics.metric import Metric
from evalkit.metrics.table import find_metric
from evalkit.plain import as_rows
from evalkit.records import check_outputs, join, listing, place_unanswered
from evalkit.statistics.proportions import wilson
from evalkit.statistics.resampling import interval_of_run
from evalkit.tasks import KINDS

_INTERVAL_RESAMPLES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """One metric's result for one run, from 0 to 100. Made by `score`."""

    metric: str
    ids: tuple[str, ...]
    _counts: Counts = field(kw_only=True)
    _targets: tuple[str, ...] = field(kw_only=True)
    _version: int = field(default=1, kw_only=True)

    @cached_property
    def value(self) -> float:
        return float(self._scaled(self._counts.formula(self._totals)))

    @cached_property
    def per_example(self) -> tuple[float, ...]:
        """Each example's own score, in the order of `ids`."""
        formula = self._counts.example_formula or self._counts.formula
        return tuple(self._scaled(formula(self._counts.rows)).tolist())

    @property
    def parts(self) -> dict[str, float]:
        """The components of a metric that has some, such as CodeBLEU's four."""
        parts = self._counts.parts(self._totals) if self._counts.parts else {}
        return {name: float(self._scaled(part)) for name, part in parts.items()}

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self._counts.warnings)

    @cached_property
    def signature(self) -> str:
        """All that the number depends on but the predictions. Only like signatures compare."""
        pairs = sorted(zip(self.ids, self._targets, strict=True))
        text = "".join([f"{id_}\0{target.strip()}\0" for id_, target in pairs])
        fingerprint = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:12]
        return (
            f"{self.metric}|{self._counts.variant}|v:{self._version}|n:{len(pairs)}"
            f"|refs:{fingerprint}"
        )

    @property
    def settings(self) -> Mapping[str, str]:
        """The signature's fields after the metric's name, such as `v`, `pool` and `cutoff`."""
        fields = (part.partition(":") for part in self.signature.split("|")[1:])
        return {name: value for name, _, value in fields}

    def subset(self, ids: Iterable[str]) -> "Score":
        """The score of these examples alone, which keep their order."""
        wanted = set(map(str, ids))
        if unknown := wanted - self._places.keys():
            raise EvalError(f"The score has no example with the id {listing(sorted(unknown))}.")
        if not wanted:
            raise EvalError("A subset needs at least one example.")
        places = sorted(self._places[id_] for id_ in wanted)
        return replace(
            self,
            ids=tuple(self.ids[i] for i in places),
            _counts=replace(self._counts, rows=self._counts.rows[places]),
            _targets=tuple(self._targets[i] for i in places),
        )

    def interval(self, *, seed: int = 0) -> tuple[float, float]:
        """A 95% interval over the choice of test examples."""
        if self._counts.kind == "binary":
            # Resampling would give 0 of 5 an interval of no width.
            return wilson(self.value / 100, len(self.ids))
        if len(self.ids) == 1:
            return 100 * self._counts.lowest, 100.0
        low, high = interval_of_run(self._by_id(), _INTERVAL_RESAMPLES, seed)
        if self._counts.is_share and math.isclose(low, high):
            return wilson(self.value / 100, len(self.ids))
        return max(low, 100 * self._counts.lowest), min(high, 100.0)

    def __repr__(self) -> str:
        return f"Score({self.value:.2f}, {self.signature!r})"

    @cached_property
    def _places(self) -> dict[str, int]:
        return {id_: i for i, id_ in enumerate(self.ids)}

    @cached_property
    def _totals(self) -> Floats:
        # An exact sum has the same last digit in any order of the rows.
        return np.array([math.fsum(column) for column in self._counts.rows.T.tolist()])

    def _scaled(self, values: Floats) -> Floats:
        return 100 * np.clip(values, self._counts.lowest, 1)

    def _order(self) -> list[int]:
        """Sorting by id pairs two runs, and keeps resampling independent of a file's order."""
        return sorted(range(len(self.ids)), key=self.ids.__getitem__)

    def _by_id(self) -> Counts:
        return replace(self._counts, rows=self._counts.rows[self._order()])


def score(
    predictions: Iterable[Any],
    references: Iterable[Any],
    metric: str | Metric | Callable[..., float],
    *,
    language: str | None = None,
    paraphrases: str | Path | None = None,
    **options: Any,
) -> Score:
    """Score predictions against references: rows by their ids, lists and arrays by position.

    `metric` is a name, a `Metric`, or a function from a prediction and its reference to a bool or
    a number from 0 to 1. `language` is for the metrics that read code, and `paraphrases`, the path
    of METEOR's paraphrase table, for `meteor`; other metrics ignore them. Further `options` go to
    a metric that names them, as `k` does to a `Metric` whose name ends in `@K`.
    """
    name, chosen, arguments = _choose(metric, options)
    common = {"language": language, "paraphrases": paraphrases}
    arguments |= {key: value for key, value in common.items() if key in chosen.options}
    given, wanted = as_rows(predictions, references, chosen.kinds)
    given = join(given, wanted)
    for prediction in given:
        check_outputs(prediction)
    counts = chosen.count(list(map(place_unanswered, given)), wanted, **arguments)
    if counts.left_out:
        wanted = [row for row in wanted if str(row["id"]) not in counts.left_out]
    return Score(
        name,
        tuple([str(row["id"]) for row in wanted]),
        _counts=counts,
        _targets=tuple([str(row.get("target", "")) for row in wanted]),
        _version=chosen.version,
    )


def _choose(
    metric: str | Metric | Callable[..., float], options: Mapping[str, Any]
) -> tuple[str, Metric, dict[str, Any]]:
    """The score's name, the metric's record, and its arguments."""
    arguments = dict(options)
    if isinstance(metric, str):
        chosen = find_metric(metric)
        if "@" in metric:
            arguments["k"] = int(metric.partition("@")[2])
    elif isinstance(metric, Metric):
        chosen = metric
    else:
        words = re.findall("[a-z0-9]+", getattr(metric, "__name__", "").lower())
        chosen = Metric.per_example("-".join(words) or "function", metric, kinds=KINDS)
    family = chosen.name.endswith("@K")
    if unknown := arguments.keys() - {*chosen.options, *(["k"] if family else [])}:
        raise EvalError(f"{chosen.name} has no option {listing(sorted(unknown))}.")
    if family and arguments.get("k", 0) < 1:
        raise EvalError(f"{chosen.name} needs a number from 1 as k.", setting="k")
    return chosen.name.replace("@K", f"@{arguments.get('k')}"), chosen, arguments
