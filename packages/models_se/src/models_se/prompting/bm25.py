"""Which texts share the most telling words with a query. The constants are evalkit's baseline's."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

_K1, _B = 1.2, 0.75
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\da-zA-Z_]+")


def _words(text: str) -> Counter[str]:
    return Counter(word.lower() for word in _WORD.findall(text))


class Bm25:
    def __init__(self, texts: Iterable[str]) -> None:
        found: dict[str, list[tuple[int, int]]] = defaultdict(list)
        sizes = []
        for place, bag in enumerate(map(_words, texts)):
            sizes.append(bag.total())
            for word, count in bag.items():
                found[word].append((place, count))
        self._size = len(sizes)
        damping = _K1 * (1 - _B + _B * np.array(sizes) / (sum(sizes) / max(len(sizes), 1) or 1))
        self._weights = {}
        for word, pairs in found.items():
            places, counts = np.array(pairs).T
            rarity = math.log1p((self._size - len(pairs) + 0.5) / (len(pairs) + 0.5))
            self._weights[word] = places, counts * rarity * (_K1 + 1) / (counts + damping[places])

    def scores(self, query: str) -> NDArray[np.float64]:
        scores = np.zeros(self._size)
        for word, count in _words(query).items():
            if word in self._weights:
                places, weights = self._weights[word]
                scores[places] += count * weights
        return scores
