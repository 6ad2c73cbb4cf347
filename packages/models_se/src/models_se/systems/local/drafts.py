"""Guessing how a reply goes on, from where its last tokens stood before."""

from collections.abc import Sequence

# By how many of the last tokens were found: how many of those that followed are worth trying.
_WORTH_TRYING = {24: 12, 12: 6, 6: 3, 3: 1, 2: 0, 1: 0}
_LONGEST_DRAFT = 16


class Drafter:
    """It holds a character for each token, since Python searches strings fast."""

    def __init__(self, prompt: Sequence[int]) -> None:
        self._text = "".join(map(chr, prompt))

    def extend(self, tokens: Sequence[int]) -> None:
        self._text += "".join(map(chr, tokens))

    def draft(self, most: int, spare: int) -> list[int]:
        """`spare` tokens cost next to nothing, and are tried even on a weak match."""
        text = self._text
        for matched, worth in _WORTH_TRYING.items():
            if (found := text.rfind(text[-matched:], 0, -1)) >= 0:
                size = min(max(worth, min(spare, 2 * matched)), most, _LONGEST_DRAFT)
                return [ord(token) for token in text[found + matched : found + matched + size]]
        return []
