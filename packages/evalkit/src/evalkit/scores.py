"""Scoring predictions, and what can be asked of a score without scoring again."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from statistics import NormalDist

import numpy as np

from evalkit import metrics
from evalkit.errors import EvalError
from evalkit.metrics.base import Counts, Floats
from evalkit.records import Row, check_outputs, join, listing
from evalkit.statistics.resampling import bootstrap, middle_95

# Part of every signature. Raise it when a fix changes any metric's value.
_VERSION = 1
_INTERVAL_RESAMPLES = 2000


@dataclass(frozen=True, eq=False, repr=False)
class Score:
    """One metric's result for one run, from 0 to 100. Made by `score`."""

    metric: str
    ids: tuple[str, ...]
    _counts: Counts = field(kw_only=True)
    _targets: tuple[str, ...] = field(kw_only=True)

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
            f"{self.metric}|{self._counts.variant}|v:{_VERSION}|n:{len(pairs)}|refs:{fingerprint}"
        )

    def subset(self, ids: Iterable[str]) -> "Score":
        """The score of these examples alone, which keep their order."""
        wanted = set(map(str, ids))
        if unknown := wanted - self._places.keys():
            raise EvalError(f"The score has no example with the id {listing(sorted(unknown))}.")
        if not wanted:
            raise EvalError("A subset needs at least one example.")
        places = sorted(self._places[id_] for id_ in wanted)
        return Score(
            self.metric,
            tuple(self.ids[i] for i in places),
            _counts=replace(self._counts, rows=self._counts.rows[places]),
            _targets=tuple(self._targets[i] for i in places),
        )

    def interval(self, *, seed: int = 0) -> tuple[float, float]:
        """A 95% interval over the choice of test examples."""
        if self._counts.kind == "binary":
            # Resampling would give 0 of 5 an interval of no width.
            return _wilson(self.value / 100, len(self.ids))
        if len(self.ids) == 1:
            return 100 * self._counts.lowest, 100.0
        low, high = middle_95(bootstrap([self._by_id()], _INTERVAL_RESAMPLES, seed)[0])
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
    predictions: Iterable[Row],
    references: Iterable[Row],
    metric: str,
    *,
    language: str | None = None,
    paraphrases: str | Path | None = None,
) -> Score:
    """Score predictions against the references with the same ids.

    `language` (java, c or python) is for `codebleu`, and `paraphrases`, the path of METEOR's
    paraphrase table, for `meteor`. Other metrics ignore them.
    """
    name = metrics.check_metric(metric)
    references = list(references)
    predictions = join(list(predictions), references)
    for prediction in predictions:
        check_outputs(prediction)
    table = None if paraphrases is None else Path(paraphrases)
    counts = metrics.count(name, predictions, references, language=language, paraphrases=table)
    return _new_score(name, references, counts)


def _new_score(name: str, references: Sequence[Row], counts: Counts) -> Score:
    ids = tuple([str(row["id"]) for row in references])
    targets = tuple([str(row.get("target", "")) for row in references])
    return Score(name, ids, _counts=counts, _targets=targets)


def _wilson(share: float, n: int) -> tuple[float, float]:
    z = NormalDist().inv_cdf(0.975)
    centre = (share + z**2 / (2 * n)) / (1 + z**2 / n)
    half = z * math.sqrt(share * (1 - share) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    low = 0.0 if share == 0 else centre - half
    high = 1.0 if share == 1 else centre + half
    return 100 * low, 100 * high
