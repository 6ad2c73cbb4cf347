"""JSON Lines, and JSON documents that hold a table: by rows, by columns or by ids."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading.fields import ID, TEXT, Place, Record, Wanted, field_name


def records(path: Path, head: list[str], lines: Iterable[str], wanted: Wanted) -> Iterator[Record]:
    filled = [line.strip() for line in head if line.strip()]
    if filled and (len(filled) == 1 or filled[0].startswith("[") or _opens_document(filled)):
        document = _parse(path, "".join(lines), 1)
        if (rows := _rows(path, document, wanted)) is None:
            yield Place("line", 1), document
        for number, row in enumerate(rows or (), 1):
            yield Place("row", number), _fields(row)
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            if not isinstance(row := _parse(path, line.rstrip(), number), dict):
                raise EvalError(
                    f"{path}, line {number}: not a JSON object. Write one object a line."
                )
            yield Place("line", number), row


def _opens_document(filled: list[str]) -> bool:
    return filled[0].startswith("{") and filled[0].endswith(("{", "[", ","))


def _parse(path: Path, text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise EvalError(
            f"{path}, line {line}: not valid JSON ({getattr(error, 'msg', error)}). Write one "
            "object a line, or one array of objects."
        ) from error


def _fields(row: Any) -> dict[str, Any]:
    return row if isinstance(row, dict) else {TEXT: row}


def _rows(path: Path, document: Any, wanted: Wanted) -> list[Any] | None:
    """None where the document is itself one example."""
    if isinstance(document, list):
        if any(isinstance(row, list) and {str, int} <= set(map(type, row)) for row in document):
            raise EvalError(f"The rows of {path} have no field names. Write each as an object.")
        return document
    if not isinstance(document, dict):
        raise EvalError(f"{path}, line 1: not a JSON object. Write one object a line.")
    names, values = set(map(field_name, document)), list(document.values())
    if names.isdisjoint((*wanted.texts, *wanted.ids)):
        tables = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if len(tables) == 1:
            return tables[0]
        has_ids = any(isinstance(v, dict) and not v.keys().isdisjoint(ID) for v in values)
        return values if has_ids else [{"id": id_, **_fields(v)} for id_, v in document.items()]
    if all(isinstance(v, dict) and v.keys() == values[0].keys() for v in values):
        # As pandas writes by default. Its index can show that rows were reordered.
        return [{"unnamed": i, **{name: v[i] for name, v in document.items()}} for i in values[0]]
    in_columns = all(isinstance(v, list) and len(v) == len(values[0]) for v in values)
    if in_columns and len(values) > 1 and not all(name.endswith("tokens") for name in names):
        return [dict(zip(document, row, strict=True)) for row in zip(*values, strict=True)]
    return None
