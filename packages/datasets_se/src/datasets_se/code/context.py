"""Showing a model less of a function than all of it."""

from bisect import bisect_left
from dataclasses import replace

from datasets_se.code.edits.applying import best_placement
from datasets_se.code.edits.encoding import write_target
from datasets_se.code.edits.parts import Change, Marked


def without_context(marked: Marked, target: str) -> tuple[Marked, str]:
    """Only the marked lines, and the same edits anchored in them so that they still apply."""
    kept = [position for start, end in marked.marks for position in range(start, end)]
    if not kept:
        return marked, target
    shorter = marked.keeping(kept)
    moved = [
        Change(bisect_left(kept, start), bisect_left(kept, end), new)
        for start, end, new in best_placement(marked, target)
    ]
    visible = [change for change in moved if change.new or change.start < change.end]
    return shorter, write_target(shorter.tokens, visible) or target


def around_marks(marked: Marked, window: int) -> Marked:
    """At most `window` tokens, tags included: the marked lines, then what lies nearest to them."""
    room = window - bool(marked.tag)
    if len(marked.tokens) + 2 * len(marked.marks) <= room:
        return marked
    kept: list[int] = []
    for count, (start, end) in enumerate(marked.marks):
        if end - start + 2 > room:
            kept += range(start, start + room - 2)
            return replace(marked, marks=marked.marks[: count + 1]).keeping(kept)
        kept += range(start, end)
        room -= end - start + 2

    def distance(position: int) -> int:
        gaps = (max(start - position, position + 1 - end) for start, end in marked.marks)
        return min(gaps, default=position)

    others = sorted(set(range(len(marked.tokens))) - set(kept))
    return marked.keeping(sorted(kept + sorted(others, key=distance)[:room]))
