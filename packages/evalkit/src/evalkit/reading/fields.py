"""The names that fields go by, and finding them in a record."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from evalkit.errors import EvalError
from evalkit.records import listing

# Each in order of preference.
ID = ("id", "idx", "example_id", "index")
TARGET = ("target", "reference", "gold", "fixed", "label", "summary", "ground_truth")
INPUT = ("input", "source", "buggy", "func", "query")
DOCSTRING = ("docstring_tokens", "docstring")
CODE = ("code_tokens", "function_tokens", "code", "function")
PREDICTION = (
    *("outputs", "prediction", "predictions", "raw_predictions", "pred", "output", "predicted"),
    *("predicted_label", "hypothesis", "candidate", "candidates", "answers"),
)
PROBABILITY = ("probability", "prob")
TEXT = "text"  # also the field that holds the text in layouts without names

Record = tuple[int, dict[str, Any]]
"""A line number, and the fields of the row that starts there."""


class Identified(NamedTuple):
    line: int
    id: str | None
    fields: dict[str, Any]


@lru_cache(maxsize=1024)
def field_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().lower())


def named(column: str | None, usual: tuple[str, ...]) -> tuple[str, ...]:
    return (field_name(column),) if column else usual


def identified(
    path: Path, records: Iterable[Record], id_column: str | None
) -> Iterator[Identified]:
    """Either every row has an id, or none has."""
    lines: dict[str, int] = {}
    has_ids = None
    for line, record in records:
        fields = {field_name(name): value for name, value in record.items()}
        if id_column and not fields.keys() <= {"id", TEXT}:
            key: str | None = required(path, line, fields, [field_name(id_column)], "id_column")
        else:
            key = first(fields, ID)
        value = fields.pop(key) if key else None
        has_ids = key is not None if has_ids is None else has_ids
        if not has_ids and key is None:
            yield Identified(line, None, fields)
            continue
        id_ = str(plain_number(value) if isinstance(value, float) else value).strip()
        if not has_ids or not isinstance(value, str | int | float) or not id_:
            raise EvalError(f"{path}, line {line}: some rows lack an id. Give every row one.")
        if lines.setdefault(id_, line) != line:
            raise EvalError(
                f"{path}, line {line}: the id {id_[:60]!r} is repeated from line {lines[id_]}. "
                "Keep one row for each id."
            )
        yield Identified(line, id_, fields)


def first(fields: Mapping[str, Any], names: Sequence[str]) -> str | None:
    return next((name for name in names if name in fields), None)


def required(
    path: Path, line: int, fields: Mapping[str, Any], names: Sequence[str], setting: str = "column"
) -> str:
    key = first(fields, names)
    if key is None:
        raise EvalError(
            f"{path}, line {line}: no field is named {names[0]!r}. Say which column to read; "
            f"the others are: {listing(fields, 12) or 'none'}.",
            setting=setting,
        )
    return key


def refuse_rivals(path: Path, line: int, present: Sequence[str]) -> None:
    """Our own field name settles it; between two other usual names, a guess could be wrong."""
    rivals = [name for name in present if name in TARGET or name in PREDICTION]
    if len(rivals) > 1 and rivals[0] not in ("target", "outputs"):
        raise EvalError(
            f"{path}, line {line}: the text could be {rivals[0]!r} or {rivals[1]!r}. "
            "Say which column to read.",
            setting="column",
        )


def joined(value: Any) -> Any:
    """A list of tokens as one text."""
    is_tokens = isinstance(value, list) and all(isinstance(token, str) for token in value)
    return " ".join(value) if is_tokens else value


def plain_number(value: float) -> Any:
    return int(value) if isinstance(value, int) or value.is_integer() else str(value)
