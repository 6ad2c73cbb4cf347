"""Records from a table in any of its usual formats, found by their columns' names."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from datasets_se.errors import DataError
from datasets_se.files.columns import column_name, require
from datasets_se.files.delimited import delimited
from datasets_se.files.reading import Record, json_array, json_lines, open_text, plain_name

TABLE = r"\.(csv|tsv|jsonl|ndjson|json|parquet|arrow|feather)"
_NOT_READ = {
    **dict.fromkeys(
        (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"),
        "a workbook. Save it as CSV, in UTF-8",
    ),
    **dict.fromkeys(
        (".pkl", ".pickle"), "a pickle, which can run code. Save it as Parquet or JSON Lines"
    ),
}

_Rows = Iterator[tuple[int, tuple[str, ...], Iterable[Any]]]
"""Each row's number, headings and cells. A heading may occur twice."""


def refuse_other_formats(paths: Iterable[Path]) -> None:
    """Name a file that holds a table in a format that is not read."""
    for path in paths:
        if what := _NOT_READ.get(Path(plain_name(path)).suffix.lower()):
            raise DataError(f"{path} is {what}.")


def records(
    path: Path, required: Sequence[str], *, optional: Collection[str] = (), suffix: str = ""
) -> Iterator[tuple[str, Record]]:
    """Each record of a table, after a name for its place.

    Of the required and optional columns, one that occurs twice must hold the same both times.
    """
    unit, rows = _rows(path, required, suffix or Path(plain_name(path)).suffix.lower())
    known, names = tuple[str, ...](), list[str]()
    for number, headings, cells in rows:
        if headings != known:
            known, names = headings, list(map(column_name, headings))
        place, record = f"{path}, {unit} {number}", dict(zip(names, cells, strict=True))
        require(place, required, record)
        if number == 1 and all(isinstance(cell, dict) for cell in cells):
            raise DataError(
                f"{path} holds one object for each column. Save one for each row, "
                'as pandas does with to_json(orient="records").'
            )
        for name, cell in zip(names, cells, strict=True) if len(record) < len(names) else ():
            if (name in required or name in optional) and str(cell) != str(record[name]):
                raise DataError(f"{place}: the two columns named {name!r} differ. Rename one.")
        yield place, record


def _rows(path: Path, required: Collection[str], suffix: str) -> tuple[str, _Rows]:
    refuse_other_formats([path])
    if suffix in (".parquet", ".pq", ".arrow", ".feather"):
        return "row", _columnar(path, is_parquet=suffix in (".parquet", ".pq"))
    if suffix not in (".json", ".jsonl", ".ndjson"):
        return "line", delimited(path, required)
    with open_text(path) as file:
        start = file.read(4096).lstrip()
    if start.partition("\n")[0].rstrip() == "{":
        raise DataError(
            f"{path} spreads a JSON object over several lines. "
            "Save an array of records, or one record on each line."
        )
    unit, found = ("record", json_array(path)) if start[:1] == "[" else ("line", json_lines(path))
    return unit, ((number, tuple(row), row.values()) for number, row in found)


def _columnar(path: Path, *, is_parquet: bool) -> _Rows:
    import pyarrow

    number = 0
    try:
        for batch in _parquet_batches(path) if is_parquet else _arrow_batches(path):
            headings = tuple(batch.schema.names)
            for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                number += 1
                yield number, headings, cells
    except (pyarrow.ArrowInvalid, OSError) as error:
        if getattr(error, "errno", None):
            raise
        form = "Parquet" if is_parquet else "Arrow"
        raise DataError(f"{path} is cut off or is not {form}. Download it again.") from None


def _parquet_batches(path: Path) -> Iterator[Any]:
    import pyarrow.parquet

    yield from pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256)


def _arrow_batches(path: Path) -> Iterator[Any]:
    import pyarrow.ipc

    with path.open("rb") as file:
        # Feather is Arrow's file format, and `save_to_disk` writes its stream format.
        if file.peek(6).startswith(b"ARROW1"):
            reader = pyarrow.ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))
        else:
            yield from pyarrow.ipc.open_stream(file)
