"""Ranking and the stopping test beside a live review, so that a reviewer never waits for them."""

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import numpy as np

from survey.papers import Paper
from survey.review.ranking import Ranker
from survey.review.stopping import p_value

_PATIENCE = 0.05  # seconds; after that the ranking from before the last decision serves


class Learner:
    def __init__(self, papers: Sequence[Paper]) -> None:
        texts = ((paper.title, paper.abstract or _quotations(paper)) for paper in papers)
        self._ranker = Ranker(texts, [_hint(paper) for paper in papers])
        self._scores = self._ranker.scores([], [])
        self._worker = ThreadPoolExecutor(1)
        self._latest: Future[None] | None = None
        self._is_behind = False
        self._found = 0
        self._tested = (0, 1.0)

    @property
    def p_value(self) -> float:
        """A test from before the latest inclusion might say too early that it is safe to stop."""
        found, p = self._tested
        return p if found == self._found else 1.0

    def learn(self, verdicts: Mapping[int, bool], ranked: Sequence[int], unread: int) -> None:
        """`ranked` are the places that the ranking offered, in order."""
        found = self._found = sum(verdicts.values())

        def work() -> None:
            draws = [verdicts[place] for place in ranked if place in verdicts]
            self._tested = found, p_value(draws, found, unread)
            self._scores = self._ranker.scores(list(verdicts), list(verdicts.values()))

        self._is_behind = bool(self._latest and not self._latest.done())
        if self._latest:
            self._latest.cancel()
        self._latest = self._worker.submit(work)

    def wait(self, seconds: float | None) -> None:
        if self._latest and wait([self._latest], seconds).done:
            self._latest.result()

    def best(self, places: Collection[int], most: int | None) -> list[int]:
        self.wait(0 if self._is_behind else _PATIENCE)
        candidates = np.sort(np.fromiter(places, dtype=int, count=len(places)))
        order = np.argsort(-self._scores[candidates], kind="stable")
        best: list[int] = candidates[order[:most]].tolist()
        return best


def _quotations(paper: Paper) -> str:
    return " ".join(dict.fromkeys(quote.sentence for quote in paper.evidence[:20]))


def _hint(paper: Paper) -> float:
    """How likely the labelling rules find it that the paper belongs."""
    if paper.status == "included":
        return 1.0
    return 0.6 if "status" in paper.close_calls else 0.3 if paper.models_mentioned else 0.0
