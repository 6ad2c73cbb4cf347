"""Reading examples: the right answers, with their inputs and metadata where the file has them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading import fields as known
from evalkit.reading.fields import TEXT, field_name, first, joined, named, required
from evalkit.reading.layouts import read_records
from evalkit.records import Example
from evalkit.tasks import is_ranking

_LONGEST_META_TEXT = 500


def read_references(
    path: str | Path,
    *,
    task: str | None = None,
    format: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
    input_column: str | None = None,
) -> list[Example]:
    """Read examples from JSON Lines, a table, `id<TAB>text` lines or one text a line.

    `format` (jsonl, csv, tsv or lines) and the columns are recognised unless given. Rows without
    ids are numbered from 0. `task`, a name or a kind, tells which way round CodeSearchNet's
    fields are meant.
    """
    return list(
        stream_references(
            path,
            task=task,
            format=format,
            column=column,
            id_column=id_column,
            input_column=input_column,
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
) -> Iterator[Example]:
    """As `read_references`, one example at a time, for training sets."""
    path = Path(path)
    search = is_ranking(task)
    answer, question = (known.CODE, known.DOCSTRING) if search else (known.DOCSTRING, known.CODE)
    targets = named(column, (*known.TARGET, *answer, TEXT))
    inputs = named(input_column, (*known.INPUT, *question))
    layout, records = read_records(path, format, targets)
    position = 0
    blank_lines: list[int] = []
    for line, id_, fields in known.identified(path, records, id_column):
        key = required(path, line, fields, targets)
        known.refuse_rivals(path, line, [name for name in targets if name in fields])
        value = _target(path, line, key, fields.pop(key))
        if id_ is None and not fields and not str(value).strip():
            blank_lines.append(line)
            continue
        if blank_lines and format != "lines":
            raise EvalError(
                f"{path}, line {blank_lines[0]}: a blank line among references that have no ids. "
                "Remove it or, if it is an empty reference, give the file's format as 'lines'.",
                setting="format",
            )
        while blank_lines:
            blank_lines.pop()
            yield {"id": str(position), "input": "", "target": ""}
            position += 1
        if layout == "lines" and not format and not position:
            _refuse_header(path, line, str(value))
        source = (
            required(path, line, fields, inputs, "input_column")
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


def _target(path: Path, line: int, key: str, value: Any) -> str | int:
    """A list under any other name could as well be several references as one in tokens."""
    if isinstance(value, list) and (key.endswith("tokens") or len(value) == 1):
        value = joined(value)
    if not isinstance(value, str | int | float) or value != value:
        raise EvalError(
            f"{path}, line {line}: {key!r} must be one text or label. Several references for one "
            "example are not supported; a list of tokens needs a name that ends in 'tokens'."
        )
    return value if isinstance(value, str) else known.plain_number(value)


def _refuse_header(path: Path, line: int, text: str) -> None:
    if field_name(text[:100]).removesuffix("s") in known.TARGET:
        raise EvalError(
            f"{path}, line {line}: {text!r} could be a header or a reference. Give the file's "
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
