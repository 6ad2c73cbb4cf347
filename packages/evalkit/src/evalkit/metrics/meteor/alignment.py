"""METEOR's beam search for an alignment. Its way of breaking ties is part of the metric."""

from collections.abc import Sequence
from operator import itemgetter

from evalkit.metrics.meteor.matching import EXACT, Match

_WIDTH = 40
# One integer orders alignments: by gain (negated), then by chunks, then by distance.
_CHUNK = 1 << 64
_GAIN = _CHUNK << 32
_CLOSED = -1

# The cost; where in the prediction the open chunk ends; the used prediction tokens, as bits;
# the first reference token not yet covered; and the matches taken.
_Partial = tuple[int, int, int, int, tuple[Match, ...]]
_cost = itemgetter(0)


def align(matches: Sequence[Sequence[Match]]) -> tuple[Sequence[Match], int]:
    """The chosen matches, and the number of chunks that they form."""
    fixed = _uncontested(matches)
    beam: list[_Partial] = [(0, _CLOSED, 0, 0, ())]
    settled = True
    for j, options in enumerate(matches):
        if settled and not options:
            continue
        if len(beam) > 1:
            beam = sorted(beam, key=_cost)[:_WIDTH]
        beam = _extend(beam, j, options, forced=j in fixed)
        settled = not options and all(partial[1] == _CLOSED for partial in beam)
    finished = [
        (cost + _CHUNK * (end != _CLOSED), taken)
        for cost, end, _, _, taken in sorted(beam, key=_cost)[:_WIDTH]
    ]
    cost, taken = min(finished, key=_cost)
    return taken, cost % _GAIN // _CHUNK


def _bits(start: int, length: int) -> int:
    return ((1 << length) - 1) << start


def _uncontested(matches: Sequence[Sequence[Match]]) -> set[int]:
    """Where the matches start that share no token with another, and so are always taken."""
    seen = contested = seen_reference = contested_reference = 0
    alone = []
    for options in matches:
        for j, a, i, b, _ in options:
            bits, reference_bits = _bits(i, b), _bits(j, a)
            contested |= seen & bits
            contested_reference |= seen_reference & reference_bits
            seen |= bits
            seen_reference |= reference_bits
            if len(options) == 1:
                alone.append((j, bits, reference_bits))
    return {j for j, own, other in alone if not (own & contested or other & contested_reference)}


def _extend(
    beam: Sequence[_Partial], j: int, options: Sequence[Match], *, forced: bool
) -> list[_Partial]:
    extended: list[_Partial] = []
    for partial in beam:
        cost, end, used, covered, taken = partial
        if j < covered:
            extended.append(partial)
            continue
        for match in options:
            _, a, i, b, matcher = match
            bits = _bits(i, b)
            if used & bits:
                continue
            gain = a + b if matcher == EXACT else a // 2 + b // 2
            change = _CHUNK * (end not in (_CLOSED, i)) - _GAIN * gain + forced * abs(j - i)
            extended.append((cost + change, i + b, used | bits, j + a, (*taken, match)))
            # The Java program charges a free match's distance to the alignments that follow it.
            cost += abs(j - i)
        if not forced:
            extended.append((cost + _CHUNK * (end != _CLOSED), _CLOSED, used, covered, taken))
    return extended
