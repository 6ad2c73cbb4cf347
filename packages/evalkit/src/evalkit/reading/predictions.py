"""Reading a system's output, and matching it with the references."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

from evalkit.errors import EvalError
from evalkit.reading import fields as known
from evalkit.reading.fields import TEXT, Identified, Wanted
from evalkit.reading.layouts import read_records
from evalkit.reading.tables import literal_list
from evalkit.records import Prediction, Row, check_outputs, join, place_unanswered

FORMAT = 1  # of the predictions that `se` writes, as their manifest gives it
_BESIDE_A_TEXT = {TEXT, "score", "complete", "unnamed"}


def read_predictions(
    path: str | Path,
    *,
    references: Sequence[Row] | None = None,
    format: str | None = None,
    column: str | None = None,
    id_column: str | None = None,
    candidates: int = 1,
) -> list[Prediction]:
    """Read predictions from any of the layouts of `read_references`.

    With `references`, rows without ids take the references' ids in order, and the file must cover
    each reference once. Without, such rows are numbered from 0. `candidates` is for files without
    ids that give each example that many rows, best first.
    """
    path = Path(path)
    _check_version(path)
    if candidates < 1:
        raise EvalError(
            f"An example needs at least one candidate, not {candidates}.", setting="candidates"
        )
    names = known.named(column, (*known.PREDICTION, *known.PROBABILITY, TEXT, "rank"))
    layout, records = read_records(path, format, Wanted(names, known.named(id_column, known.ID)))
    rows = list(known.identified(path, records, id_column))
    if not rows:
        raise EvalError(f"{path} has no predictions.")
    ids, rows = _ids(path, rows, references, candidates)
    values = [_candidates(path, row, names) for row in rows]
    key = known.first(rows[0].fields, names)
    if key and not column and len(rows[0].fields) > 1 and all(own == [None] for own in values):
        raise known.no_values(str(path), key, "null in every row", rows[0].fields)
    if layout == "csv":
        values = _lists_in_cells(values) or values
    if _are_class_probabilities(values):
        values = [own[1:] for own in values]
    if len(rows) > len(ids):
        starts = range(0, len(rows), candidates)
        values = [[v for own in values[i : i + candidates] for v in own] for i in starts]
        rows = rows[::candidates]

    predictions = []
    for id_, row, own in zip(ids, rows, values, strict=True):
        predictions.append(_prediction(id_, own, row.fields))
        try:
            check_outputs(predictions[-1])
            predictions[-1] = cast(Prediction, place_unanswered(predictions[-1]))
        except EvalError as error:
            raise error.at(f"{path}, {row.place}") from None
    if references is not None:
        try:
            join(predictions, references)
        except EvalError as error:
            raise error.at(path) from None
    return predictions


def _check_version(path: Path) -> None:
    """Other people's files have no manifest, or one that is not ours."""
    manifest = path.parent / f"{path.stem}.manifest.json"
    try:
        version = json.loads(manifest.read_bytes())["format"]
    except (OSError, ValueError, RecursionError, KeyError, TypeError):
        return
    if isinstance(version, int) and version > FORMAT:
        raise EvalError(
            f"{manifest} has format {version}, and this release reads up to format {FORMAT}. "
            "Upgrade t4se."
        )


def _ids(
    path: Path, rows: list[Identified], references: Sequence[Row] | None, candidates: int
) -> tuple[list[str], list[Identified]]:
    """The id of each example, and the rows that hold their candidates."""
    if rows[0].id is not None:
        return [str(row.id) for row in rows], rows
    if all("url" in row.fields and "answers" in row.fields for row in rows):
        return _ids_from_urls(path, rows, references or ()), rows
    if references is None:
        count = max(1, len(rows) // candidates)
        return list(map(str, range(count))), _without_padding(path, rows, count, candidates)
    rows = _without_padding(path, rows, len(references), candidates)
    _check_order(path, rows[::candidates], references)
    return [str(reference["id"]) for reference in references], rows


def _without_padding(
    path: Path, rows: list[Identified], examples: int, candidates: int
) -> list[Identified]:
    """A blank line is an empty prediction, unless the count shows it to be only spacing."""
    wanted = examples * candidates
    filled = [row for row in rows if any(str(value).strip() for value in row.fields.values())]
    if len(filled) == wanted:
        return filled
    if len(rows) >= wanted and (not filled or filled[-1].place <= rows[wanted - 1].place):
        return rows[:wanted]
    advice = f"it needs exactly {candidates} for each, in the references' order"
    if divides := examples and len(rows) % examples == 0:
        advice += f". If each has {len(rows) // examples} candidates, give that number"
    raise EvalError(
        f"{path} has {len(rows)} predictions for {examples} references. Without ids, {advice}.",
        setting="candidates" if divides else None,
    )


def _check_order(path: Path, rows: Sequence[Identified], references: Sequence[Row]) -> None:
    """Matching by position is wrong if some column shows the same examples in another order."""
    ids = [str(reference["id"]) for reference in references]
    for name in rows[0].fields:
        if name in (*known.PREDICTION, TEXT, "rank"):
            continue
        own = [str(row.fields.get(name)).strip() for row in rows]
        field = "input" if name in known.INPUT else "target" if name in known.TARGET else None
        same_field = [
            str(row.get(field) if field else (row.get("meta") or {}).get(name)).strip()
            for row in references
        ]
        if own == same_field:
            continue
        if sorted(own) == sorted(same_field) or (own != ids and sorted(own) == sorted(ids)):
            raise EvalError(
                f"{path} has no ids, and its column {name!r} shows that the rows are not in the "
                "references' order. Say which column holds the ids, or restore the order.",
                setting="id_column",
            )


def _ids_from_urls(path: Path, rows: list[Identified], references: Sequence[Row]) -> list[str]:
    """CodeXGLUE's search output names a query by its URL and ranks the whole test set."""
    ids = {str((row.get("meta") or {}).get("url")): str(row["id"]) for row in references}
    if not ids.keys() - {"None"}:
        raise EvalError(f"{path} names its queries by URL. Give references with 'url' and 'idx'.")
    for row in rows:
        row.fields.setdefault("pool", len(references))
    return [ids.get(url, url) for url in (str(row.fields["url"]) for row in rows)]


def _candidates(path: Path, row: Identified, names: Sequence[str]) -> list[Any]:
    place, _, fields = row
    if present := [name for name in names if name in fields and name != "rank"]:
        known.refuse_rivals(path, place, present)
        value = fields[present[0]]
        value = known.joined(value) if present[0].endswith("tokens") else value
        if isinstance(value, list):
            return value
        if str(fields.get("score")).strip().lower() == "nan":
            return [{"value": value, "score": math.nan}]
        if present[0] != TEXT or names == (TEXT,) or fields.keys() <= _BESIDE_A_TEXT:
            return [value]
        raise EvalError(
            f"{path}, {place}: beside other columns, {TEXT!r} could be the input as well as "
            "the prediction. Say which column to read.",
            setting="column",
        )
    # A table holds several candidates as prediction_1, prediction_2 and so on.
    numbered = {
        int(match[2]): value
        for name, value in fields.items()
        if (match := re.fullmatch(r"(.*?)_?(\d{1,9})", name)) and match[1] in names
    }
    if not numbered:
        known.required(path, place, fields, names)
    return [numbered[place] for place in sorted(numbered)]


def _lists_in_cells(values: list[list[Any]]) -> list[list[Any]] | None:
    """A data frame saves a column of ranked ids or of outputs as a list in every row."""
    lists = []
    for own in values:
        cell = own[0].strip() if len(own) == 1 and isinstance(own[0], str) else ""
        if (found := literal_list(cell)) is None:
            return None
        lists.append(found)
    return lists


def _are_class_probabilities(values: list[list[Any]]) -> bool:
    """A softmax gives that of 0 first, which as the best candidate would reverse every label."""
    try:
        pairs = [(float(first), float(second)) for first, second in values]
    except (TypeError, ValueError, OverflowError):
        return False
    return all(abs(sum(pair) - 1) < 0.02 for pair in pairs) and any(0 < p < 1 for p, _ in pairs)


def _prediction(id_: str, values: list[Any], fields: Mapping[str, Any]) -> Prediction:
    outputs = [value if isinstance(value, dict) else {"value": value} for value in values]
    prediction: dict[str, Any] = {"id": id_, "outputs": outputs}
    for name in ("rank", "pool", "cutoff"):
        if (value := fields.get(name)) is not None:
            digits = isinstance(value, str) and re.fullmatch(r"\s*(\d{1,15})(\.0{1,2})?\s*", value)
            prediction[name] = int(digits[1]) if digits else value
    if str(fields.get("complete")).strip().lower() in ("true", "1"):
        prediction["complete"] = True
    if isinstance(fields.get("unanswered"), list) and fields["unanswered"]:
        prediction["unanswered"] = fields["unanswered"]
    return cast(Prediction, prediction)
