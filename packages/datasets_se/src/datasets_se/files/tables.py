"""Records from a table in any of its usual formats, found by their columns' names."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from datasets_se.errors import DataError
from datasets_se.files.reading import (
    MAX_LINE,
    Record,
    json_array,
    json_lines,
    lines,
    open_bytes,
    plain_name,
)

TABLE = r"\.(csv|tsv|jsonl|ndjson|json|parquet)"
_SEPARATORS = ",\t;|"
_LINES_ABOVE_HEADER, _LONGEST_HEADER = 20, 100_000
_SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


class MissingColumn(DataError):
    pass


def _parquet(path: Path) -> Iterator[tuple[int, Record]]:
    import pyarrow.parquet

    try:
        batches = pyarrow.parquet.ParquetFile(path).iter_batches(batch_size=256)
        yield from enumerate((record for batch in batches for record in batch.to_pylist()), 1)
    except pyarrow.ArrowInvalid:
        raise DataError(f"{path} is cut off or is not Parquet. Download it again.") from None


def column_name(header: str) -> str:
    """Headers match whatever their letter case and spacing: `CWE ID` is `cwe_id`."""
    return re.sub(r"[\s_-]+", "_", header.strip().lower())


def _table(path: Path, required: Collection[str]) -> Iterator[tuple[int, Record]]:
    """Rows below the first line that names all the required columns, whatever separates them."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    stream = lines(path, newline="")
    top = list(islice(stream, _LINES_ABOVE_HEADER))
    readings = [
        (above, separator, [column_name(cell) for cell in cells])
        for above, line in enumerate(top)
        for separator in _SEPARATORS
        for cells in csv.reader(
            [line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True
        )
    ]
    if not readings:
        raise DataError(f"{path} is empty.")
    above, separator, header = max(
        readings, key=lambda reading: (sum(c in reading[2] for c in required), len(reading[2]) > 1)
    )
    require(path, required, header)
    _refuse_twins(path, required, header)
    padded = f"{separator} " in top[above]
    reader = csv.reader(
        chain(top[above + 1 :], stream), delimiter=separator, skipinitialspace=padded, strict=True
    )
    needed, surpluses = 1 + max(header.index(name) for name in required), set()
    try:
        for cells in reader:
            number = above + 1 + reader.line_num
            if not any(cell.strip(" \t") for cell in cells):
                continue
            # Empty cells may trail every row. In some rows only, they mean a cell was cut in two.
            surplus = cells[len(header) :]
            surpluses.add(len(surplus))
            if len(cells) < needed or len(surpluses) > 1 or any(map(str.strip, surplus)):
                raise DataError(
                    f"{path}, line {number}: {len(cells)} cells under {len(header)} headings. "
                    f"Put quotes around each cell that holds {separator!r} or a line break."
                )
            yield number, dict(zip(header, cells, strict=False))
    except csv.Error as error:
        number = above + 1 + reader.line_num
        cause = f"a cell of over {MAX_LINE:,} characters, or " * ("limit" in str(error))
        raise DataError(f"{path}, line {number}: {cause}broken quoting ({error}).") from None


def _refuse_twins(path: Path, required: Collection[str], names: list[str]) -> None:
    if twice := [name for name in required if names.count(name) > 1]:
        raise DataError(f"{path} has two columns named {twice[0]!r}. Rename one.")


def require(place: object, required: Collection[str], found: Collection[str]) -> None:
    if missing := [name for name in required if name not in found]:
        columns = ", ".join(name[:40] for name in islice(filter(None, found), 30))
        raise MissingColumn(f"{place} has no column {missing[0]!r}. Its columns are: {columns}.")


def records(
    path: Path, required: Sequence[str], *, suffix: str = ""
) -> Iterator[tuple[str, Record]]:
    """Each record of a CSV, TSV, JSON, JSON Lines or Parquet file, after a name for its place."""
    suffix = suffix or Path(plain_name(path)).suffix.lower()
    if suffix in _SPREADSHEETS:
        raise DataError(f"{path} is a spreadsheet. Save it as CSV, in UTF-8.")
    if suffix == ".parquet":
        unit, rows = "row", _parquet(path)
    elif suffix in (".json", ".jsonl", ".ndjson"):
        with open_bytes(path) as file:
            is_array = file.read(4096).lstrip().startswith(b"[")
        unit, rows = ("record", json_array(path)) if is_array else ("line", json_lines(path))
    else:
        unit, rows = "line", _table(path, required)
    names: dict[str, str] = {}
    for number, row in rows:
        if not row.keys() <= names.keys():
            names = {key: column_name(key) for key in row}
            _refuse_twins(path, required, list(names.values()))
        record = {names[key]: value for key, value in row.items()}
        place = f"{path}, {unit} {number}"
        require(place, required, record)
        yield place, record
