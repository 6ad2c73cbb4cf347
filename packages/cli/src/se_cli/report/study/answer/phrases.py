"""A study's conditions in the words that a person would use."""

from collections.abc import Sequence
from itertools import pairwise

from se_cli.report.study.view import TaskView
from se_cli.wording import few

Move = tuple[str, str]
"""From the condition that another is held against, to that other."""

# By the command of each built-in study. A name that is left out reads well as it is.
SPOKEN: dict[str, dict[str, str]] = {
    "ablation abstraction": {},
    "ablation beam": {},
    "ablation context": {
        "whole function": "the whole function as input",
        "flawed lines only": "only the flawed lines",
    },
    "ablation data-size": {"100%": "all of the training data"},
    "ablation pretraining": {
        "pre-trained": "pre-trained weights",
        "denoising first": "a first stage of denoising",
    },
    "ablation representation": {
        "tag": "the tag format",
        "diff": "the diff format",
        "prompt": "the prompt format",
    },
    "ablation tags": {
        "no location": "no location tags",
        "no CWE": "no CWE tag",
        "neither": "neither tag",
    },
    "ablation tokenization": {"subwords": "subword tokens", "words": "word tokens"},
}


def setting(view: TaskView, condition: str) -> str:
    """Such as "on scipy", "with word tokens" or "when trained on numpy, tested on scipy"."""
    test = view.typical_cell(condition).test
    if len(view.conditions) == 1 or condition == test:
        return f"on {test}"
    if view.is_by_roles(condition):
        train = view.typical_cell(condition).train
        if train and any(not view.cell(row).train for row in view.models_in(condition)):
            return f"on {test} (with any training on {train})"
        return f"when {view.condition_name(condition)}"
    return f"with {_spoken(view, condition)}"


def moving(view: TaskView, moves: Sequence[Move], word: str) -> str:
    """The subject of a sentence about some changes of condition. `word` is "each" or "any"."""
    if all(view.is_by_roles(condition) for move in moves for condition in move):
        return few([_retraining(view, move, not tested_on(view, moves)) for move in moves], "or")
    starts, ends = ([_spoken(view, move[side]) for move in moves] for side in (0, 1))
    if len(set(starts)) == 1:
        return f"going from {starts[0]} to {few(ends, 'or', 5)}"
    if all(before[1] == after[0] for before, after in pairwise(moves)):
        return f"{word} step from {starts[0]} to {ends[-1]}"
    return "going " + few([f"from {a} to {b}" for a, b in zip(starts, ends, strict=True)], "or")


def tested_on(view: TaskView, moves: Sequence[Move]) -> str:
    """What opens a sentence on changes of the training data that share one test set."""
    tests = {view.typical_cell(after).test for _, after in moves}
    is_by_roles = all(view.is_by_roles(condition) for move in moves for condition in move)
    return f"tested on {tests.pop()}, " if is_by_roles and len(tests) == 1 else ""


def _retraining(view: TaskView, move: Move, with_test: bool) -> str:
    before, after = map(view.typical_cell, move)
    test = f" (tested on {after.test})" * with_test
    return f"training on {after.train} instead of {before.train}{test}"


def _spoken(view: TaskView, condition: str) -> str:
    spoken = SPOKEN.get(view.command)
    if spoken is None:
        return f'"{view.condition_name(condition)}"'
    return spoken.get(condition, condition)
