"""Files that are not text: Parquet, Arrow, the folders that hold them, and workbooks.

Their libraries are slow to load, so each is imported on use.
"""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading.fields import Place, Record, Wanted, field_name, plain_number
from evalkit.reading.tables import named_rows
from evalkit.records import listing

ARROW = (".parquet", ".pq", ".arrow", ".feather")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")

_SPLIT = re.compile(r"(train|validation|valid|dev|test)\b")
_ROWS_AT_ONCE = 1000


def folder(path: Path, split: str | None) -> Iterator[Record]:
    """What `save_to_disk` wrote, or Parquet shards as the Hugging Face Hub keeps them."""
    if (path / "state.json").is_file():
        return arrow(_saved_shards(path))
    splits = {state.parent.name: [state.parent] for state in sorted(path.glob("*/state.json"))}
    if splits:
        return folder(_choose(path, splits, split)[0], None)
    for shard in sorted(path.glob("*.parquet")) or sorted(path.glob("data/*.parquet")):
        named = _SPLIT.match(shard.name)
        splits.setdefault(named[0] if named else "", []).append(shard)
    if not splits:
        raise EvalError(
            f"{path} is a folder with no Parquet files, and `save_to_disk` did not write it. "
            "Give the file that is meant."
        )
    return arrow(_choose(path, splits, split))


def _choose(path: Path, splits: dict[str, list[Path]], split: str | None) -> list[Path]:
    for name in (split, "validation" if split == "valid" else None):
        if name is not None and name in splits:
            return splits[name]
    if len(splits) > 1 or (split == "train" and "" not in splits):
        lacking = f", and none is {split!r}" if split else ""
        raise EvalError(
            f"{path} holds the splits {listing(splits, 8)}{lacking}. Give the path of one.",
            setting="split",
        )
    return next(iter(splits.values()))


def _saved_shards(path: Path) -> list[Path]:
    """The folder may also hold Arrow files that are only caches."""
    try:
        state = json.loads((path / "state.json").read_bytes())
        return [path / shard["filename"] for shard in state["_data_files"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise EvalError(f"Cannot read {path / 'state.json'}. Save the dataset again.") from error


def arrow(paths: Sequence[Path]) -> Iterator[Record]:
    import pyarrow

    numbers = count(1)
    for path in paths:
        try:
            for batch in _batches(path):
                # Through JSON, dates and decimals become texts and the rows can be stored again.
                for row in json.loads(json.dumps(batch.to_pylist(), default=_as_text)):
                    yield Place("row", next(numbers)), row
        except (OSError, pyarrow.ArrowException) as error:
            raise EvalError(f"Cannot read {path}: {error}. Check the path and the file.") from error


def _batches(path: Path) -> Iterator[Any]:
    from pyarrow import ipc, parquet

    with path.open("rb") as file:
        start = file.read(6)
        file.seek(0)
        if start == b"ARROW1":
            yield from ipc.open_file(file).read_all().to_batches(_ROWS_AT_ONCE)
        elif path.suffix.lower() == ".arrow":
            yield from ipc.open_stream(file)
        else:
            yield from parquet.ParquetFile(file).iter_batches(_ROWS_AT_ONCE)


def _as_text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def workbook(path: Path, wanted: Wanted) -> Iterator[Record]:
    """The one sheet that has a column to read."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except (OSError, CalamineError) as error:
        raise EvalError(f"Cannot read the workbook {path}: {error}.") from error
    tables = {name: rows for name, sheet in sheets.items() if (rows := _table(sheet, wanted))}
    if len(tables) > 1:
        raise EvalError(
            f"The workbook {path} has texts to read on the sheets {listing(tables)}. Save the one "
            "that is meant as a file of its own."
        )
    if not tables:
        raise EvalError(
            f"The workbook {path} has no header row with a column named {listing(wanted.texts)}. "
            "Add a header, or say which column to read.",
            setting="column",
        )
    return named_rows(path, iter(next(iter(tables.values()))), wanted)


def _table(sheet: list[list[Any]], wanted: Wanted) -> list[tuple[Place, list[str]]]:
    """The rows from the header on. A title above it may be one of the names, too."""
    rows = [[str(plain_number(c) if isinstance(c, float) else c) for c in row] for row in sheet]
    headers = [
        i for i, row in enumerate(rows[:50]) if any(wanted.is_text(field_name(c)) for c in row)
    ]
    if not headers:
        return []
    start = next((i for i in headers if sum(map(bool, rows[i])) > 1), headers[0])
    left = min(next(i for i, cell in enumerate(row) if cell) for row in rows[start:] if any(row))
    return [(Place("row", n), row[left:]) for n, row in enumerate(rows[start:], start + 1)]
