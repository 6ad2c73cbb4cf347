"""A repair can be written as an edit, as the whole function or as hunks, with or without its names.

A candidate that means its reference in another form takes the reference's spelling, so that every
system is scored against the same references.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import datasets_se
from se_cli.errors import StudyError

Row = Mapping[str, Any]

_EDIT, _BETWEEN_HUNKS = "<S2SV_ModStart>", "<S2SV_hunk>"
_TAG_BEFORE_CODE = re.compile(r"\s*(?:(?:NVD-)?CWE-\w+|MUT-[\w-]+)\s")
_SHORTEST_HUNK = 8  # characters
_STATEMENT = r"(?:if|else|for|while|switch|do|try|catch|return|case|synchronized)\b"
# A name with parameters and a body, after any comments, annotations and types.
_FUNCTION = re.compile(
    rf"(?s)(?:\s|/\*.*?\*/|//[^\n]*\n|#[^\n]*\n|@[\w. ]+(?:\([^)]*\))?)*+(?!{_STATEMENT})"
    r"(?:(?:async\s+)?def\s|[^=;(){}]*+\([^;{}]*+\{.*\})"
)


def is_edit(text: str) -> bool:
    return _EDIT in text


def repaired(source: str, edit: str) -> str:
    """The function that an edit most likely means, or "" if it does not apply."""
    return next(iter(datasets_se.apply_edit(source, edit, limit=1)), "")


@dataclass(frozen=True)
class Answers:
    """Converts the candidates for one reference."""

    reference: Row
    language: str
    is_lexed: bool  # the reference is an edit that was applied

    def converted(self, candidate: Any, place: int) -> Any:
        if not isinstance(candidate, str) or candidate == self._target or not candidate.strip():
            return candidate
        if is_edit(self._target) and not is_edit(candidate) and self._input:
            return self._as_edit(candidate, place)
        if is_edit(candidate) and not is_edit(self._target) and self._input:
            return self._as_function(candidate)
        if self.is_lexed:
            return self._lexed(candidate)
        if self._names and candidate.split() != self._target.split():
            tagged = is_edit(self._target)
            if self._named(candidate, tagged).split() == self._named(self._target, tagged).split():
                return self._target
        return candidate

    def _as_edit(self, function: str, place: int) -> str:
        # A reference edit can fit several places, and an equal edit is right wherever it goes.
        if self._lexed(self._named(function)) in self._meanings:
            return self._target
        # Metrics of overlap read only the first candidate, and aligning is slow.
        if place or not _FUNCTION.match(function):
            return function
        return datasets_se.encode_edit(self._code, function, self.language)[1] or function

    def _as_function(self, edit: str) -> str:
        source = self._input if self._is_tagged else self._lexed(self._input)
        function = repaired(source, edit)
        if self.is_lexed:
            return function
        if function == self._lexed(self._target):
            return self._target
        return datasets_se.unlex(function) or edit

    def _lexed(self, code: str) -> str:
        # A literal that is spelled as in the tagged format must not be spelled twice.
        plain = datasets_se.unlex(code) if "<S2SV_blank>" in code else code
        return " ".join(datasets_se.lex(plain, self.language))

    def _named(self, text: str, tagged: bool = False) -> str:
        if not self._names:
            return text
        return datasets_se.restore(text, self._names, self.language, tagged=tagged)

    @cached_property
    def _meanings(self) -> set[str]:
        functions = datasets_se.apply_edit(self._input, self._target)
        # Published data was cut into tokens by other tools, so both sides pass through our lexer.
        return {self._lexed(datasets_se.unlex(self._named(each, True))) for each in functions}

    @cached_property
    def _code(self) -> str:
        tag = _TAG_BEFORE_CODE.match(self._input)
        return datasets_se.unlex(self._input[tag.end() if tag else 0 :])

    @property
    def _is_tagged(self) -> bool:
        return self.is_lexed or "<S2SV_" in self._input or bool(_TAG_BEFORE_CODE.match(self._input))

    @property
    def _names(self) -> Mapping[str, str]:
        names = (self.reference.get("meta") or {}).get("names")
        return names if isinstance(names, Mapping) else {}

    @property
    def _input(self) -> str:
        return str(self.reference.get("input") or "")

    @property
    def _target(self) -> str:
        return str(self.reference["target"])


def check_forms(references: Sequence[Row], predictions: Sequence[Row]) -> None:
    """Refuse predictions whose form differs from their references' and cannot be converted."""
    firsts = {str(p["id"]): p["outputs"][0]["value"] for p in predictions if p.get("outputs")}
    pairs = [
        (reference, first)
        for reference in references
        if isinstance(first := firsts.get(str(reference["id"])), str) and first.strip()
    ]
    answers = [answer for _, answer in pairs]
    targets = [str(reference["target"]) for reference, _ in pairs]
    has_inputs = any(reference.get("input") for reference, _ in pairs)

    def mostly(holds: Any, texts: Sequence[str]) -> bool:
        return 2 * sum(map(bool, map(holds, texts))) > len(texts)

    def refuse(theirs: str, ours: str, remedy: str) -> None:
        raise StudyError(
            f"The predictions are {theirs} and the references are {ours}, so none could match. "
            f"{remedy}"
        )

    by_inputs = "Give the references' inputs, and one will be converted to the other."
    by_hunks = "Put each hunk in its function, or score against references that are hunks."
    joined = [any(_BETWEEN_HUNKS in text for text in texts) for texts in (answers, targets)]
    if joined == [True, False]:
        refuse("hunks", "not", by_hunks)
    if mostly(is_edit, targets):
        if not (has_inputs or any(map(is_edit, answers))) and mostly(_FUNCTION.match, answers):
            refuse("whole functions", "edits", by_inputs)
    elif mostly(is_edit, answers):
        if not has_inputs:
            refuse("edits", "not", by_inputs)
        if joined[1]:
            refuse("edits", "hunks", "Score against the dataset from before it was cut.")
    elif _are_parts(answers, targets, pairs):
        refuse("hunks", "whole functions", by_hunks)
    elif _are_parts(targets, answers, pairs):
        refuse("whole functions", "hunks", "Score against references that are whole functions.")


def _are_parts(
    parts: Sequence[str], wholes: Sequence[str], pairs: Sequence[tuple[Row, str]]
) -> bool:
    """Whether one side is functions and the other their changed lines, as right ones show.

    Merely bad output is no function either, but it is not found in the fixed code alone.
    """
    if any(map(_FUNCTION.match, parts)) or 2 * sum(map(bool, map(_FUNCTION.match, wholes))) <= len(
        wholes
    ):
        return False

    def squeezed(text: str) -> str:
        return "".join(text.split())

    right = sum(
        squeezed(part) in squeezed(whole)[1:]
        and squeezed(part) not in squeezed(str(reference.get("input") or ""))
        and len(squeezed(part)) >= _SHORTEST_HUNK
        for part, whole, (reference, _) in zip(parts, wholes, pairs, strict=True)
    )
    return 10 * right >= len(parts)
