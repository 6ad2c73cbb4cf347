"""Ranking unread records by how much they resemble the included ones."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

# Both are those of ASReview's default model, whose authors tuned them on the SYNERGY reviews.
_REGULARISATION = 0.11
_WEIGHT_OF_INCLUDED = 9.8  # of all included records together, against all excluded ones
_MANY_RECORDS = 100
_WEIGHT_OF_HINTS = 0.5  # divided by the number of decisions

Scores = NDArray[np.float64]


class Ranker:
    def __init__(self, texts: Iterable[tuple[str, str]], hints: Sequence[float] = ()) -> None:
        """`texts` are titles and abstracts. `hints`, from 0 to 1, lead until decisions do."""
        # The title counts twice. The first word keeps the vocabulary from being empty.
        documents = [f"record {title} {title} {abstract}" for title, abstract in texts]
        rarest = 2 if len(documents) >= _MANY_RECORDS else 1
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=rarest)
        self._features = words.fit_transform(documents)
        self._hints = np.array(hints or [0.0] * len(documents))

    def scores(self, read: Sequence[int], included: Sequence[bool]) -> Scores:
        """A score for every record, from the places of those that were read and their verdicts."""
        found, features = sum(included), self._features[list(read)]
        if not found:
            return self._hints.copy()
        if found == len(read):
            weights = np.asarray(features.mean(axis=0)).ravel()
        else:
            share = len(read) / (1 + _WEIGHT_OF_INCLUDED)
            balance = {1: _WEIGHT_OF_INCLUDED * share / found, 0: share / (len(read) - found)}
            model = LinearSVC(
                C=_REGULARISATION, class_weight=balance, dual=True, tol=0.01, random_state=0
            )
            weights = model.fit(features, np.array(included, dtype=int)).coef_[0]
        scores: Scores = self._features @ weights + self._hints * _WEIGHT_OF_HINTS / len(read)
        return scores
