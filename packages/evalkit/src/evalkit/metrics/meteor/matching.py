"""Every way in which the words of a prediction could match those of its reference."""

from collections import defaultdict
from collections.abc import Iterator, Set
from typing import NamedTuple

from evalkit.errors import EvalError
from evalkit.metrics.meteor import lexicon
from evalkit.metrics.meteor.lexicon import Paraphrases, Phrase

EXACT, STEM, SYNONYM, PARAPHRASE = range(4)
_LONGEST_PHRASE = 7
MAX_TOKENS = 5000
MAX_MATCHES = 50_000


class Match(NamedTuple):
    reference_start: int
    reference_length: int
    start: int
    length: int
    matcher: int


class Matcher:
    def __init__(self, vocabulary: Set[str], paraphrases: Paraphrases) -> None:
        self._stems = lexicon.stems(vocabulary)
        self._synsets = {word: lexicon.synsets(word) for word in vocabulary}
        self._paraphrases = paraphrases

    def matches(self, prediction: Phrase, reference: Phrase) -> list[list[Match]]:
        """The matches that start at each reference token, in the order that breaks ties."""
        if max(len(prediction), len(reference)) > MAX_TOKENS:
            raise _too_long(max(prediction, reference, key=len), f"{MAX_TOKENS:,} tokens")
        stems, synsets = self._stems, self._synsets
        by_word, by_stem = defaultdict(list), defaultdict(list)
        for i, word in enumerate(prediction):
            by_word[word].append(i)
            by_stem[stems[word]].append(i)
        senses = frozenset().union(*map(synsets.__getitem__, by_word))
        inexact = prediction != reference

        found, total = [], 0
        for j, word in enumerate(reference):
            here = [Match(j, 1, i, 1, EXACT) for i in by_word[word]] if word in by_word else []
            if inexact and stems[word] in by_stem:
                others = [i for i in by_stem[stems[word]] if prediction[i] != word]
                here += [Match(j, 1, i, 1, STEM) for i in others]
            if inexact and not (own := synsets[word]).isdisjoint(senses):
                here += [
                    Match(j, 1, i, 1, SYNONYM)
                    for i, other in enumerate(prediction)
                    if other != word and not own.isdisjoint(synsets[other])
                ]
            found.append(here)
            if (total := total + len(here)) > MAX_MATCHES:
                raise _too_long(prediction, f"{MAX_MATCHES:,} possible word matches")
        if inexact and self._paraphrases:
            for j, a, i, b in self._rephrased(reference, prediction):
                found[j].append(Match(j, a, i, b, PARAPHRASE))
            for i, b, j, a in self._rephrased(prediction, reference):
                found[j].append(Match(j, a, i, b, PARAPHRASE))
        return found

    def _rephrased(self, source: Phrase, target: Phrase) -> Iterator[tuple[int, int, int, int]]:
        """The start and length of a phrase in `source`, and those of its paraphrase in `target`."""
        places = defaultdict(list)
        for place, word in enumerate(target):
            places[word].append(place)
        for start in range(len(source)):
            for length in range(1, min(_LONGEST_PHRASE, len(source) - start) + 1):
                for phrase in self._paraphrases.get(source[start : start + length], ()):
                    for place in places.get(phrase[0], ()):
                        if target[place : place + len(phrase)] == phrase:
                            yield start, length, place, len(phrase)


def _too_long(text: Phrase, limit: str) -> EvalError:
    return EvalError(
        f"The text that begins {' '.join(text[:8])[:60]!r} has over {limit}, the limit for METEOR, "
        "which is meant for summaries. Shorten it, or use another metric."
    )
