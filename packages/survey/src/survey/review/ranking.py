"""Ranking unread records by how much they resemble the included ones."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer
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
        counts = count_terms(documents, rarest=2 if len(documents) >= _MANY_RECORDS else 1)
        self._features = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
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


def count_terms(documents: Sequence[str], rarest: int) -> Any:
    """A sparse matrix of the words and pairs of words that at least `rarest` documents have.

    CountVectorizer gives the same counts in thrice the time, since it makes a string of each pair.
    """
    numbers: dict[str, int] = defaultdict(count(1).__next__)
    texts = [[*map(numbers.__getitem__, re.findall(r"\w\w+", text.lower()))] for text in documents]
    words = np.fromiter(chain.from_iterable(texts), dtype=np.int64)
    rows = np.repeat(np.arange(len(texts)), list(map(len, texts)))
    within = rows[:-1] == rows[1:]
    pairs = (words[:-1] * (len(numbers) + 1) + words[1:])[within]
    _, columns = np.unique(np.concatenate([words, pairs]), return_inverse=True)
    counts = csr_matrix(
        (np.ones(len(columns)), (np.concatenate([rows, rows[1:][within]]), columns))
    )
    return counts[:, np.bincount(counts.indices) >= rarest]
