"""From rows of cells under a header to records, whichever file the cells came from."""

import ast
import json
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from evalkit.errors import EvalError
from evalkit.reading.fields import Place, Record, Wanted, field_name

_ROWS_TO_INSPECT = 200
_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
_STRINGS = re.compile(rf"\[\s*(?:(?:{_STRING}|\.\.\.)\s*,?\s*)*+\]")


def named_rows(
    path: Path, rows: Iterator[tuple[Place, list[str]]], wanted: Wanted
) -> Iterator[Record]:
    """The first row is the header. A column of lists, as pandas saves them, is read as lists."""
    records = _records(path, rows, wanted)
    head = list(islice(records, _ROWS_TO_INSPECT))
    columns = head[0][1] if head else ()
    of_lists = [name for name in columns if _holds_lists(name, [row[name] for _, row in head])]
    for place, record in chain(head, records):
        for name in of_lists:
            if _STRINGS.fullmatch(cell := record[name].strip()):
                record[name] = _strings(path, place, name, cell)
            elif (others := literal_list(cell)) is not None:
                record[name] = others
        yield place, record


def _records(
    path: Path, rows: Iterator[tuple[Place, list[str]]], wanted: Wanted
) -> Iterator[Record]:
    header = [cell.strip().strip('"') for cell in next(rows)[1]]
    width = max((i for i, name in enumerate(header, 1) if name), default=0)
    if not header[0]:
        header[0] = "unnamed"  # a data frame's index, which can show that rows were reordered
    names = list(map(field_name, header))
    firsts = [names.index(name) for name in names]
    columns = [(name, i) for i, name in enumerate(header) if name and firsts[i] == i]
    read = wanted.among(names)
    repeats = [i for i, first in enumerate(firsts) if first != i and names[i] in read]
    for place, cells in rows:
        if len(header) == 1 and len(cells) <= 1:
            yield place, {header[0]: "".join(cells)}  # here a blank row is an empty text
        elif any(cell.strip() for cell in cells):
            if any(cell.strip() for cell in cells[width:]) or len(cells) < width - 1:
                raise EvalError(
                    f"{path}, {place}: {len(cells)} cells under {width} column names. Put texts "
                    "that hold the separator or a line break in double quotes."
                )
            cells += [""] * (width - len(cells))
            for i in repeats:
                if cells[i] != cells[firsts[i]]:
                    raise EvalError(
                        f"{path}, {place}: two columns have the same name, {header[i]!r}, and "
                        "differ here. Rename one of them."
                    )
            yield place, {name: cells[i] for name, i in columns}


def _holds_lists(name: str, cells: Sequence[str]) -> bool:
    """One cell that looks like a list may be code. A few odd cells among lists are failed runs."""
    filled = [cell for cell in map(str.strip, cells) if cell not in ("", "[]")]
    lists = sum(bool(_STRINGS.fullmatch(cell)) for cell in filled)
    return lists > 0 and (lists >= 0.9 * len(filled) or field_name(name).endswith("tokens"))


def _strings(path: Path, place: Place, name: str, cell: str) -> list[Any] | str:
    """NumPy prints no commas, and Python would read `['a' 'b']` as one string."""
    if "..." in re.sub(_STRING, "", cell):
        raise EvalError(
            f"{path}, {place}: the list in {name!r} was shortened with '...' when it was saved. "
            "Save the table as JSON Lines or Parquet."
        )
    strings = literal_list(f"[{','.join(re.findall(_STRING, cell))}]")
    return cell if strings is None else strings


def literal_list(cell: str) -> list[Any] | None:
    """The list that a text spells in JSON or in Python, if it does."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[") else ():
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            return value if isinstance(value := parse(cell), list) else None
    return None
