"""The one table type: its values as people read them, which are best, and where they came from."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Value = str | int | float | None
Place = tuple[int, int]  # a row and a column of a table

WIDTH = 100  # of a screen
HIGHEST = "the highest score in each {}, whether or not its lead is significant"


@dataclass(frozen=True)
class Source:
    """The examples that a table's cell was computed from."""

    row: int  # a place in the study's rows
    metric: str  # a key of that row's measures
    against: int | None = None  # the other row, where the cell is a difference
    group: tuple[str, str] | None = None  # what a slice goes by, and its name
    clean: bool = False  # without the examples that occur in training data


@dataclass(frozen=True)
class Traced:
    """A value for `table_of`, with what a table knows about it."""

    value: Value
    source: Source | None = None
    is_best: bool = False


Cell = Value | Traced


@dataclass(frozen=True)
class Score:
    value: float
    source: Source | None = None


@dataclass(frozen=True)
class Table:
    name: str  # becomes a file name, so it never comes from a user's text
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Value]]
    notes: Sequence[str] = ()
    best: frozenset[Place] = frozenset()
    sources: Mapping[Place, Source] = field(default_factory=dict)
    marks: str = ""  # what the best values are, such as "the highest score in each row"

    def notes_with(self, mark: str) -> list[str]:
        """The notes, after one that explains how this format marks the best values."""
        return [*[f"{mark} marks {self.marks}."] * bool(self.best), *self.notes]

    def texts(self, text: Callable[[Value], str], bold: str) -> list[list[str]]:
        """The rows in some format. `bold` has a {} for a best value."""
        return [
            [(bold if (y, x) in self.best else "{}").format(text(v)) for x, v in enumerate(row)]
            for y, row in enumerate(self.rows)
        ]

    def is_numeric(self, column: int) -> bool:
        return not any(isinstance(row[column], str) for row in self.rows)

    def as_json(self) -> dict[str, Any]:
        return {
            "title": self.title,
            "rows": [dict(zip(self.columns, row, strict=True)) for row in self.rows],
            "notes": list(self.notes),
        }


def table_of(
    name: str,
    title: str,
    columns: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    notes: Sequence[str] = (),
    *,
    marks: str = "",
) -> Table:
    traced = {
        (y, x): cell
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if isinstance(cell, Traced)
    }
    values = [[cell.value if isinstance(cell, Traced) else cell for cell in row] for row in rows]
    best = frozenset(place for place, cell in traced.items() if cell.is_best)
    sources = {place: cell.source for place, cell in traced.items() if cell.source}
    return Table(name, title, columns, values, notes, best, sources, marks)


def is_best(value: float, among: Iterable[float]) -> bool:
    """Whether a value is the highest as shown, to two decimals. Where all tie, none is best."""
    rounded = {round(each, 2) for each in among}
    return len(rounded) > 1 and round(value, 2) == max(rounded)


def marked(score: Score | None, among: Iterable[Score | None]) -> Traced | None:
    if score is None:
        return None
    return Traced(score.value, score.source, is_best(score.value, (s.value for s in among if s)))


def heading_parts(heading: str) -> list[str]:
    """A heading may break after a space, a hyphen or a slash."""
    return re.split(r"(?<=[ /-])", shown(heading))


def fits(table: Table) -> bool:
    """Whether a table fits a screen with its cells whole."""
    columns = zip(*table.texts(shown, "{}*"), strict=True)
    widths = (
        max(len(text.rstrip()) for text in (*heading_parts(heading), *cells))
        for heading, cells in zip(table.columns, columns, strict=True)
    )
    return sum(width + 2 for width in widths) - 2 <= WIDTH


def shown(value: Value) -> str:
    """A value as people read it: two decimals, one line, no control characters."""
    if value is None:
        return "–"
    if isinstance(value, float):
        return f"{value:.2f}"
    text = str(value).encode(errors="backslashreplace").decode()  # for lone surrogates
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def printable(document: str) -> str:
    """A document for a terminal, with its lines and tabs, and other control characters spelled."""
    controls = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)"
    return re.sub(controls, lambda found: rf"\x{ord(found[0]):02x}", document)
