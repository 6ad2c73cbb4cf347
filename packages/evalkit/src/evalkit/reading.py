"""References and predictions from the files that people have."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from evalkit.errors import EvalError
from evalkit.layouts import TEXT, Record, field_name, read_records
from evalkit.records import Example, Prediction, Row, check_outputs, join, listing

# The names that a field goes by, in order of preference.
_ID = ("id", "idx", "example_id", "index")
_TARGET = ("target", "reference", "gold", "fixed", "label", "summary")
_INPUT = ("input", "source", "buggy", "func", "query")
_DOCSTRING = ("docstring_tokens", "docstring")
_CODE = ("code_tokens", "function_tokens", "code", "function")
_PREDICTION = (
    *("outputs", "prediction", "predictions", "raw_predictions", "pred", "output"),
    *("hypothesis", "candidate", "candidates", "answers"),
)
_LONGEST_META_TEXT = 500

_field_name = lru_cache(maxsize=1024)(field_name)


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
    ids are numbered from 0. `task` tells which way round CodeSearchNet's fields are meant.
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
    answer, question = (_CODE, _DOCSTRING) if task == "code-search" else (_DOCSTRING, _CODE)
    targets = _named(column, (*_TARGET, *answer, TEXT))
    inputs = _named(input_column, (*_INPUT, *question))
    position, blank_line = 0, None
    for line, id_, fields in _identified(path, read_records(path, format, targets), id_column):
        key = _required(path, line, fields, targets)
        _refuse_rivals(path, line, [name for name in targets if name in fields])
        value = _joined(fields.pop(key))
        if id_ is None and not fields and isinstance(value, str) and not value.strip():
            blank_line = blank_line or line
            continue
        if blank_line:
            raise EvalError(
                f"{path}, line {blank_line}: a blank line among references that have no ids, so "
                "they cannot be matched with predictions safely. Remove it."
            )
        if not isinstance(value, str | int | float) or value != value:
            raise EvalError(f"{path}, line {line}: {key!r} must be one text or label.")
        source = _required(path, line, fields, inputs) if input_column else _first(fields, inputs)
        example: Example = {
            "id": str(position) if id_ is None else id_,
            "input": str(_joined(fields.pop(source)) or "") if source else "",
            "target": value if isinstance(value, str) else _plain_number(value),
        }
        if meta := _meta(fields):
            example["meta"] = meta
        position += 1
        yield example
    if not position:
        raise EvalError(f"{path} has no references.")


def read_predictions(
    path: str | Path,
    *,
    references: Sequence[Row] | None = None,
    format: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
) -> list[Prediction]:
    """Read predictions from any of the layouts of `read_references`.

    With `references`, rows without ids take the references' ids in order, and the file must have
    exactly one row for each reference. Without, such rows are numbered from 0.
    """
    path = Path(path)
    names = _named(column, (*_PREDICTION, TEXT, "rank"))
    rows = list(_identified(path, read_records(path, format, names), id_column))
    if not rows:
        raise EvalError(f"{path} has no predictions.")
    if rows[0][1] is not None:
        ids = [str(id_) for _, id_, _ in rows]
    elif all("url" in fields and "answers" in fields for _, _, fields in rows):
        ids = _ids_from_urls(path, [fields for _, _, fields in rows], references or ())
    elif references is None:
        ids = [str(position) for position in range(len(rows))]
    else:
        rows = _without_padding(path, rows, len(references))
        ids = [str(reference["id"]) for reference in references]

    predictions = []
    for id_, (line, _, fields) in zip(ids, rows, strict=True):
        prediction = _prediction(id_, _candidates(path, line, fields, names), fields)
        try:
            check_outputs(prediction)
        except EvalError as error:
            raise EvalError(f"{path}, line {line}: {error}") from None
        predictions.append(prediction)
    if references is not None:
        try:
            join(predictions, references)
        except EvalError as error:
            raise EvalError(f"{path}: {error}") from None
    return predictions


_Identified = tuple[int, str | None, dict[str, Any]]


def _identified(
    path: Path, records: Iterable[Record], id_column: str | None
) -> Iterator[_Identified]:
    """Each record's line, id and other fields. Either every row has an id, or none has."""
    lines: dict[str, int] = {}
    has_ids = None
    for line, record in records:
        fields = {_field_name(name): value for name, value in record.items()}
        if id_column and not fields.keys() <= {"id", TEXT}:
            key: str | None = _required(path, line, fields, [field_name(id_column)])
        else:
            key = _first(fields, _ID)
        value = fields.pop(key) if key else None
        has_ids = key is not None if has_ids is None else has_ids
        if not has_ids and key is None:
            yield line, None, fields
            continue
        id_ = str(_plain_number(value) if isinstance(value, float) else value).strip()
        if not has_ids or not isinstance(value, str | int | float) or not id_:
            raise EvalError(f"{path}, line {line}: some rows lack an id. Give every row one.")
        if lines.setdefault(id_, line) != line:
            raise EvalError(
                f"{path}, line {line}: the id {id_!r} is repeated from line {lines[id_]}. "
                "Keep one row for each id."
            )
        yield line, id_, fields


def _named(column: str | None, usual: tuple[str, ...]) -> tuple[str, ...]:
    return (field_name(column),) if column else usual


def _first(fields: Mapping[str, Any], names: Sequence[str]) -> str | None:
    return next((name for name in names if name in fields), None)


def _required(path: Path, line: int, fields: Mapping[str, Any], names: Sequence[str]) -> str:
    key = _first(fields, names)
    if key is None:
        raise EvalError(
            f"{path}, line {line}: no field is named {names[0]!r}. Say which column to read; "
            f"the others are: {listing(fields, 12) or 'none'}."
        )
    return key


def _refuse_rivals(path: Path, line: int, present: Sequence[str]) -> None:
    """Our own field name settles it; between two other usual names, a guess could be wrong."""
    rivals = [name for name in present if name in _TARGET or name in _PREDICTION]
    if len(rivals) > 1 and rivals[0] not in ("target", "outputs"):
        raise EvalError(
            f"{path}, line {line}: the text could be {rivals[0]!r} or {rivals[1]!r}. "
            "Say which column to read."
        )


def _joined(value: Any) -> Any:
    """CodeSearchNet stores texts as lists of tokens."""
    is_tokens = isinstance(value, list) and all(isinstance(token, str) for token in value)
    return " ".join(value) if is_tokens else value


def _plain_number(value: float) -> Any:
    return int(value) if isinstance(value, int) or value.is_integer() else str(value)


def _meta(fields: dict[str, Any]) -> dict[str, Any]:
    """The example's own `meta`, and its other short fields, to slice by."""
    own = fields.pop("meta", None)
    others = {
        name: value
        for name, value in fields.items()
        if name not in (*_CODE, *_DOCSTRING) and len(str(value)) <= _LONGEST_META_TEXT
    }
    return others | own if isinstance(own, dict) else others


def _without_padding(path: Path, rows: list[_Identified], wanted: int) -> list[_Identified]:
    """A blank line is an empty prediction, unless the count shows it to be only spacing."""
    filled = [row for row in rows if any(str(value).strip() for value in row[2].values())]
    if len(filled) == wanted:
        return filled
    if len(rows) >= wanted and (not filled or filled[-1][0] <= rows[wanted - 1][0]):
        return rows[:wanted]
    raise EvalError(
        f"{path} has {len(rows)} predictions for {wanted} references. Without ids, it needs "
        "exactly one row for each, in the references' order."
    )


def _ids_from_urls(path: Path, rows: list[dict[str, Any]], references: Sequence[Row]) -> list[str]:
    """CodeXGLUE's search output names a query by its URL and ranks the whole test set."""
    known = {(row.get("meta") or {}).get("url"): str(row["id"]) for row in references}
    if not known.keys() - {None}:
        raise EvalError(f"{path} names its queries by URL. Give references with 'url' and 'idx'.")
    for fields in rows:
        fields.setdefault("pool", len(references))
    return [known.get(str(fields["url"]), str(fields["url"])) for fields in rows]


def _candidates(path: Path, line: int, fields: dict[str, Any], names: Sequence[str]) -> list[Any]:
    texts = [name for name in names if name != "rank"]
    if present := [name for name in texts if name in fields]:
        _refuse_rivals(path, line, present)
        value = fields[present[0]]
        if isinstance(value, list):
            return value
        if str(fields.get("score")).strip().lower() == "nan":
            return [{"value": value, "score": math.nan}]
        return [value]
    # A table holds several candidates as prediction_1, prediction_2 and so on.
    numbered = {
        int(match[2]): value
        for name, value in fields.items()
        if (match := re.fullmatch(r"(.*?)_?(\d{1,9})", name)) and match[1] in texts
    }
    if not numbered:
        _required(path, line, fields, names)
    return [numbered[place] for place in sorted(numbered)]


def _prediction(id_: str, values: list[Any], fields: Mapping[str, Any]) -> Prediction:
    outputs = [value if isinstance(value, dict) else {"value": value} for value in values]
    prediction: dict[str, Any] = {"id": id_, "outputs": outputs}
    for name in ("rank", "pool"):
        if (value := fields.get(name)) is not None:
            digits = isinstance(value, str) and re.fullmatch(r"\s*(\d{1,15})(\.0{1,2})?\s*", value)
            prediction[name] = int(digits[1]) if digits else value
    if str(fields.get("complete")).strip().lower() in ("true", "1"):
        prediction["complete"] = True
    return cast(Prediction, prediction)
