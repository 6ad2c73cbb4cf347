"""Reading examples: the right answers, with their inputs and metadata where the file has them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading import fields as known
from evalkit.reading.fields import TEXT, Place, Wanted, field_name, first, joined, named, required
from evalkit.reading.layouts import read_records
from evalkit.records import Example
from evalkit.tasks import is_ranking

_LONGEST_META_TEXT = 500
_MOSTLY_FILLED = 20  # among fewer lines for each blank one, blank lines may be spacing


def read_references(
    path: str | Path,
    *,
    task: str | None = None,
    format: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
    input_column: str | None = None,
    split: str | None = None,
) -> list[Example]:
    """Read examples from JSON, a table, Parquet, `id<TAB>text` lines or one text a line.

    `format` (jsonl, csv, tsv or lines) and the columns are recognised unless given. Rows without
    ids are numbered from 0. `task`, a name or a kind, tells which way round CodeSearchNet's fields
    are meant. `split` chooses within a folder of Parquet files or one that `save_to_disk` wrote.
    """
    return list(
        stream_references(
            path,
            task=task,
            format=format,
            column=column,
            id_column=id_column,
            input_column=input_column,
            split=split,
        )
    )


def stream_references(
    path: str | Path,
    *,
    task: str | None = None,
    format: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
    input_column: str | None = None,
    split: str | None = None,
) -> Iterator[Example]:
    """As `read_references`, one example at a time, for training sets."""
    path = Path(path)
    search = is_ranking(task)
    answer, question = (known.CODE, known.DOCSTRING) if search else (known.DOCSTRING, known.CODE)
    targets = named(column, (*known.TARGET, *answer, TEXT))
    inputs = named(input_column, (*known.INPUT, *question))
    layout, records = read_records(
        path, format, Wanted(targets, named(id_column, known.ID), inputs), split
    )
    position = answered = 0
    blank_lines: list[Place] = []
    empty: list[Place] = []
    for place, id_, fields in known.identified(path, records, id_column):
        key = required(path, place, fields, targets)
        known.refuse_rivals(path, place, [name for name in targets if name in fields])
        value = _target(path, place, key, fields)
        others = list(fields)
        answered += bool(str(value).strip())
        if id_ is None and not fields and not str(value).strip():
            blank_lines.append(place)
            continue
        for blank in blank_lines:
            empty.append(blank)
            yield {"id": str(position), "input": "", "target": ""}
            position += 1
        blank_lines.clear()
        if layout == "lines" and not format and not position:
            _refuse_header(path, place, str(value))
        source = (
            required(path, place, fields, inputs, "input_column")
            if input_column
            else first(fields, inputs)
        )
        example: Example = {
            "id": str(position) if id_ is None else id_,
            "input": str(joined(fields.pop(source)) or "") if source else "",
            "target": value,
        }
        if meta := _meta(fields):
            example["meta"] = meta
        position += 1
        yield example
    if not position:
        raise EvalError(f"{path} has no references.")
    if not answered and others and not column and not search:
        raise known.no_values(str(path), key, "empty in every row", others)
    if len(empty) * _MOSTLY_FILLED > position and format != "lines":
        raise EvalError(
            f"{path}, {empty[0]}: a blank line among references that have no ids. Remove it or, "
            "if it is an empty reference, give the file's format as 'lines'.",
            setting="format",
        )


def _target(path: Path, place: Place, key: str, fields: dict[str, Any]) -> str | int:
    """A list under any other name could as well be several references as one in tokens."""
    value = fields.pop(key)
    if value is None or value != value:
        raise known.no_values(f"{path}, {place}", key, "null", fields)
    if isinstance(value, list) and (key.endswith("tokens") or len(value) == 1):
        value = joined(value)
    if not isinstance(value, str | int | float):
        raise EvalError(
            f"{path}, {place}: {key!r} must be one text or label. Several references for one "
            "example are not supported; a list of tokens needs a name that ends in 'tokens'."
        )
    return value if isinstance(value, str) else known.plain_number(value)


def _refuse_header(path: Path, place: Place, text: str) -> None:
    if field_name(text[:100]).removesuffix("s") in known.TARGET:
        raise EvalError(
            f"{path}, {place}: {text!r} could be a header or a reference. Give the file's "
            "format as 'csv' for the one, or 'lines' for the other.",
            setting="format",
        )


def _meta(fields: dict[str, Any]) -> dict[str, Any]:
    """The example's own `meta`, and its other short fields, to slice by."""
    own = fields.pop("meta", None)
    others = {
        name.removeprefix("meta."): value
        for name, value in fields.items()
        if name not in (*known.CODE, *known.DOCSTRING) and len(str(value)) <= _LONGEST_META_TEXT
    }
    return others | own if isinstance(own, dict) else others
