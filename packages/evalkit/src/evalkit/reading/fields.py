"""The names that fields go by, and finding them in a record."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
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


class Place(NamedTuple):
    unit: str  # "line" or "row"
    number: int

    def __str__(self) -> str:
        return f"{self.unit} {self.number}"


Record = tuple[Place, dict[str, Any]]
"""Where a row starts, and its fields."""


class Identified(NamedTuple):
    place: Place
    id: str | None
    fields: dict[str, Any]


@dataclass(frozen=True)
class Wanted:
    """The names under which a reader looks for each thing, in order of preference."""

    texts: tuple[str, ...]
    ids: tuple[str, ...]
    inputs: tuple[str, ...] = ()

    def is_text(self, name: str) -> bool:
        return name in self.texts or re.sub(r"_?\d+$", "", name) in self.texts

    def among(self, names: Collection[str]) -> set[str | None]:
        """Those of a file's columns that will be read."""
        chosen = {first(names, usual) for usual in (self.texts, self.ids, self.inputs)}
        return chosen if first(names, self.texts) else chosen | set(filter(self.is_text, names))


@lru_cache(maxsize=1024)
def field_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().lower())


def named(column: str | None, usual: tuple[str, ...]) -> tuple[str, ...]:
    return (field_name(column),) if column else usual


def identified(
    path: Path, records: Iterable[Record], id_column: str | None
) -> Iterator[Identified]:
    """Either every row has an id, or none has."""
    places: dict[str, Place] = {}
    has_ids = None
    for place, record in records:
        fields = {field_name(name): value for name, value in record.items()}
        if id_column and not fields.keys() <= {"id", TEXT}:
            key: str | None = required(path, place, fields, [field_name(id_column)], "id_column")
        else:
            key = first(fields, ID)
        value = fields.pop(key) if key else None
        has_ids = key is not None if has_ids is None else has_ids
        if not has_ids and key is None:
            yield Identified(place, None, fields)
            continue
        id_ = str(plain_number(value) if isinstance(value, float) else value).strip()
        if key and value is None:
            raise EvalError(
                f"{path}, {place}: {key!r} is null. Give every row an id, or say which column "
                "holds the ids.",
                setting="id_column",
            )
        if not has_ids or not isinstance(value, str | int | float) or not id_:
            raise EvalError(f"{path}, {place}: some rows lack an id. Give every row one.")
        if places.setdefault(id_, place) != place:
            raise EvalError(
                f"{path}, {place}: the id {id_[:60]!r} is repeated from {places[id_]}. "
                "Keep one row for each id."
            )
        yield Identified(place, id_, fields)


def first(fields: Collection[str], names: Sequence[str]) -> str | None:
    return next((name for name in names if name in fields), None)


def required(
    path: Path,
    place: Place,
    fields: Mapping[str, Any],
    names: Sequence[str],
    setting: str = "column",
) -> str:
    key = first(fields, names)
    if key is None:
        raise EvalError(
            f"{path}, {place}: no field is named {names[0]!r}. Say which column to read; "
            f"the others are: {listing(fields, 12) or 'none'}.",
            setting=setting,
        )
    return key


def refuse_rivals(path: Path, place: Place, present: Sequence[str]) -> None:
    """Our own field name settles it; between two other usual names, a guess could be wrong."""
    rivals = [name for name in present if name in TARGET or name in PREDICTION]
    if len(rivals) > 1 and rivals[0] not in ("target", "outputs"):
        raise EvalError(
            f"{path}, {place}: the text could be {rivals[0]!r} or {rivals[1]!r}. "
            "Say which column to read.",
            setting="column",
        )


def no_values(where: str, key: str, state: str, others: Iterable[str]) -> EvalError:
    return EvalError(
        f"{where}: {key!r} is {state}. Fill it in, or say which column to read; the others are: "
        f"{listing((name for name in others if name != key), 12) or 'none'}.",
        setting="column",
    )


def joined(value: Any) -> Any:
    """A list of tokens as one text."""
    is_tokens = isinstance(value, list) and all(isinstance(token, str) for token in value)
    return " ".join(value) if is_tokens else value


def plain_number(value: float) -> Any:
    return int(value) if isinstance(value, int) or value.is_integer() else str(value)
