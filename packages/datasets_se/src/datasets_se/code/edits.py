"""The tagged repair format: encoding a fix as edits with three tokens of context, and back."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from heapq import nsmallest
from itertools import accumulate, islice
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from datasets_se.code.lexing import END_BUG, MOD_END, MOD_START, NULL, START_BUG, lex_lines
from datasets_se.errors import DataError

CONTEXT = 3
UNKNOWN_CWE = "CWE-000"
MAX_OUTCOMES = 1000
MAX_TOKENS = 250_000
_MAX_TRIALS = 200_000  # for one edit; only code that is a few tokens over and over needs more
_MAX_PAIRS, _MAX_EQUAL_PAIRS = 10**6, 50_000
_PADDING = (NULL,) * CONTEXT
_TAG = re.compile(r"\s*((?:NVD-)?CWE-\w+|MUT-[\w-]+)(?:\s+|$)")

Span = tuple[int, int]


class TooLong(DataError):
    pass


class Change(NamedTuple):
    """The tokens from `start` up to `end` become `new`."""

    start: int
    end: int
    new: tuple[str, ...]


class _Edit(NamedTuple):
    before: tuple[str, ...]
    new: tuple[str, ...]
    after: tuple[str, ...] | None  # None for an insertion


def split_tag(text: str) -> tuple[str, str]:
    """The leading CWE or mutation tag, or "", and the rest."""
    match = _TAG.match(text)
    return (match[1], text[match.end() :]) if match else ("", text)


@dataclass(frozen=True)
class Marked:
    """An input: its tag, the function's tokens, and the spans of the marked lines."""

    tag: str
    tokens: tuple[str, ...]
    marks: tuple[Span, ...]

    @classmethod
    def parse(cls, source: str) -> "Marked":
        tag, code = split_tag(source)
        tokens: list[str] = []
        marks, start = [], None
        for token in code.split():
            if token not in (START_BUG, END_BUG):
                tokens.append(token)
                continue
            if start is not None:
                marks.append((start, len(tokens)))
            start = len(tokens) if token == START_BUG else None
        if start is not None:
            marks.append((start, len(tokens)))
        return cls(tag, tuple(tokens), tuple(marks))

    def __str__(self) -> str:
        parts, done = [self.tag] if self.tag else [], 0
        for start, end in self.marks:
            parts += [*self.tokens[done:start], START_BUG, *self.tokens[start:end], END_BUG]
            done = end
        return " ".join([*parts, *self.tokens[done:]])

    def keeping(self, positions: Sequence[int]) -> "Marked":
        """Only the tokens at these ascending positions."""
        spans = [(bisect_left(positions, a), bisect_left(positions, b)) for a, b in self.marks]
        kept = tuple(self.tokens[position] for position in positions)
        return Marked(self.tag, kept, tuple((a, b) for a, b in spans if a < b))


def encode_edit(
    buggy: str, fixed: str, language: str, *, cwe: str = UNKNOWN_CWE
) -> tuple[str, str]:
    """The source and target for a function and its fix. The target is "" if no token differs."""
    if cwe and split_tag(cwe) != (cwe, ""):
        raise DataError(f"Write the CWE like CWE-787, not {cwe!r}.")
    old_lines, new_lines = lex_lines(buggy, language), lex_lines(fixed, language)
    tokens = tuple(token for line in old_lines for token in line)
    if max(len(tokens), sum(map(len, new_lines))) > MAX_TOKENS:
        raise TooLong(f"A function has over {MAX_TOKENS:,} tokens, the limit for encoding a fix.")
    line_ends = list(accumulate(map(len, old_lines)))
    changes, marks = [], set()
    if list(tokens) != [token for line in new_lines for token in line]:
        for line, change in _differences(old_lines, new_lines):
            changes.append(change)
            if old_lines:
                line = min(line, len(old_lines) - 1)
                marks.add((line_ends[line] - len(old_lines[line]), line_ends[line]))
    return str(Marked(cwe, tokens, tuple(sorted(marks)))), write_target(tokens, changes)


def _differences(
    old_lines: list[list[str]], new_lines: list[list[str]]
) -> Iterator[tuple[int, Change]]:
    """Each change, with the line on which it begins. Line ends take part, to align whole lines."""
    starts = [0, *accumulate(map(len, old_lines))]
    # Lines first, then the tokens of the lines that differ: long functions stay quick.
    for first, last, new_first, new_last in _unequal(
        list(map(tuple, old_lines)), list(map(tuple, new_lines))
    ):
        old = [token for line in old_lines[first:last] for token in (*line, "\n")]
        new = [token for line in new_lines[new_first:new_last] for token in (*line, "\n")]
        breaks = [0, *accumulate(token == "\n" for token in old)]
        for i, j, k, m in _unequal(old, new):
            start, end = starts[first] + i - breaks[i], starts[first] + j - breaks[j]
            added = tuple(token for token in new[k:m] if token != "\n")
            if start < end or added:
                yield first + breaks[i], Change(start, end, added)


def _unequal(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[tuple[int, int, int, int]]:
    """The stretches that differ, by difflib as in the published data.

    Its time can grow with the cube of the length, so long or very repetitive sequences get a
    faster alignment.
    """
    opcodes: Sequence[tuple[str, int, int, int, int]]
    equal_pairs = sum(map(Counter(new).__getitem__, old))
    if len(old) * len(new) <= _MAX_PAIRS and equal_pairs <= _MAX_EQUAL_PAIRS:
        opcodes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    else:
        opcodes = Levenshtein.opcodes(old, new, score_hint=1).as_list()
    return [(i, j, k, m) for kind, i, j, k, m in opcodes if kind != "equal"]


def write_target(tokens: Sequence[str], changes: Iterable[Change]) -> str:
    merged: list[Change] = []
    for change in changes:
        if merged and change.start - merged[-1].end < CONTEXT:
            last = merged.pop()
            between = tokens[last.end : change.start]
            change = Change(last.start, change.end, (*last.new, *between, *change.new))
        merged.append(change)
    padded = (*_PADDING, *tokens, *_PADDING)
    parts: list[str] = []
    for start, end, new in merged:
        parts += [MOD_START, *padded[start : start + CONTEXT], *new]
        if start < end:
            parts += [MOD_END, *padded[end + CONTEXT : end + 2 * CONTEXT]]
    return " ".join(parts)


def _read_target(target: str) -> list[_Edit]:
    """The edits of a target; none if it is malformed."""
    before_first, *pieces = target.split(MOD_START)
    edits = []
    for piece in pieces:
        opening, closed, closing = piece.partition(MOD_END)
        head, after = tuple(opening.split()), tuple(closing.split())
        if len(head) < CONTEXT + (not closed) or (closed and len(after) != CONTEXT):
            return []
        edits.append(_Edit(head[:CONTEXT], head[CONTEXT:], after if closed else None))
    return [] if before_first.strip() else edits


def placements(marked: Marked, target: str, limit: int = MAX_OUTCOMES) -> list[tuple[Change, ...]]:
    """Where a target's edits can go, best first.

    If every edit can begin on a marked line, only such placements count.
    """
    edits = _read_target(target)
    if not edits:
        return []
    padded = (*_PADDING, *marked.tokens, *_PADDING)
    found: dict[tuple[str, ...], list[int]] = {}
    for position, context in enumerate(zip(padded, padded[1:], padded[2:], strict=False)):
        found.setdefault(context, []).append(position)
    size = len(marked.tokens)
    starts = [[p for p in found.get(edit.before, []) if p <= size] for edit in edits]
    ends = [
        None if edit.after is None else [p - CONTEXT for p in found.get(edit.after, [])]
        for edit in edits
    ]
    touching = {p for start, end in marked.marks for p in range(start, end + 1)}
    on_marks = [[p for p in options if p in touching] for options in starts]
    return _search(marked, edits, on_marks, ends, limit) or _search(
        marked, edits, starts, ends, limit
    )


def _search(
    marked: Marked,
    edits: list[_Edit],
    starts: list[list[int]],
    ends: list[list[int] | None],
    limit: int,
) -> list[tuple[Change, ...]]:
    """Rank by marked lines left untouched, then tokens removed, then edits off their line."""
    # From the last edit back, the latest end that still leaves room for the edits that follow.
    latest, bound = [], len(marked.tokens)
    for options, closings in zip(reversed(starts), reversed(ends), strict=True):
        latest.append(bound)
        if closings is not None:
            bound = max((end for end in closings if end <= bound), default=-1) - 1
        bound = max((start for start in options if start <= bound), default=-1) - CONTEXT
    mark_starts = [start for start, _ in marked.marks]
    mark_ends = [end for _, end in marked.marks]
    inside = {p for start, end in marked.marks for p in range(start, end)}

    def untouched(after: int, before: int) -> int:
        return max(0, bisect_left(mark_ends, before) - bisect_right(mark_starts, after))

    Ranked = tuple[int, int, int, tuple[Change, ...]]

    def extended(paths: list[Ranked], step: int) -> Iterator[Ranked]:
        bound, closings = latest[-1 - step], ends[step]
        for missed, removed, off_line, changes in paths:
            previous = changes[-1].end if changes else -CONTEXT
            for start in starts[step][bisect_left(starts[step], previous + CONTEXT) :]:
                for end in (
                    [start] if closings is None else closings[bisect_right(closings, start) :]
                ):
                    if end > bound:
                        break
                    left = untouched(end, len(marked.tokens) + 1) if step == len(edits) - 1 else 0
                    yield (
                        missed + untouched(previous, start) + left,
                        removed + end - start,
                        off_line + (start not in inside),
                        (*changes, Change(start, end, edits[step].new)),
                    )

    paths: list[Ranked] = [(0, 0, 0, ())]
    for step in range(len(edits)):
        paths = nsmallest(limit, islice(extended(paths, step), _MAX_TRIALS))
    return [changes for *_, changes in paths]


def best_placement(marked: Marked, target: str) -> tuple[Change, ...]:
    """The placement behind `apply_edit`'s first outcome; empty if the target does not apply."""
    return next(iter(placements(marked, target)), ())


def changed(tokens: Sequence[str], changes: Iterable[Change]) -> list[str]:
    result: list[str] = []
    done = 0
    for start, end, new in changes:
        result += [*tokens[done:start], *new]
        done = end
    return [*result, *tokens[done:]]


def outcomes(marked: Marked, target: str, limit: int = MAX_OUTCOMES) -> Iterator[str]:
    """The different functions that the best `limit` placements give."""
    seen = set()
    for changes in placements(marked, target, limit):
        if (repaired := " ".join(changed(marked.tokens, changes))) not in seen:
            seen.add(repaired)
            yield repaired


def apply_edit(source: str, target: str, *, limit: int = MAX_OUTCOMES) -> list[str]:
    """The repaired functions that a target can mean, best first, as tokens joined by spaces.

    More than one means that the target is ambiguous, and none that it does not apply. `limit`
    cuts the list short, and never changes its order.
    """
    return list(islice(outcomes(Marked.parse(source), target, max(limit, MAX_OUTCOMES)), limit))
