"""One table type, and its CSV, Markdown and LaTeX forms. Text stays text in each of them."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from se_cli.outputs import Output

Value = str | int | float | None
Place = tuple[int, int]  # a row and a column of a table

WIDTH = 100  # of a screen
HIGHEST = "the highest score in each {}, whether or not its lead is significant"

_IN_PLAIN_LATEX = re.compile(r"[ -~¡-·¹-ňŊ-žΑ-ΡΣ-Ωα-ω‐‒–—‘’“”„†‡•…‰′€™←-↕⇒⇔∀∃∈∑−∗∞∧∨∩∪≈≠≡≤≥⊂⊆]")
_T1_ONLY = "«»„ÐÞðþĄąĐđĘęĮįŊŋŲų"
_ROWS_ON_A_PAGE = 38
_CHARACTERS_IN_A_COLUMN = 44  # of a two-column article, at 10 points
_SHRINK = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
)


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


def to_csv(table: Table) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_no_formula, row) for row in (table.columns, *table.rows))
    return text.getvalue()


def _no_formula(value: Value) -> Value:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return value


def markdown_text(value: Value) -> str:
    return re.sub(r"([\\`*_\[\]<>|&$~#])", r"\\\1", shown(value))


def to_markdown(table: Table) -> str:
    def line(texts: Iterable[str]) -> str:
        return "| " + " | ".join(texts) + " |"

    rule = "".join("|--:" if table.is_numeric(i) else "|---" for i in range(len(table.columns)))
    rows = map(line, table.texts(markdown_text, "**{}**"))
    grid = "\n".join([line(map(markdown_text, table.columns)), rule + "|", *rows])
    notes = map(markdown_text, table.notes_with("Bold"))
    parts = [f"### {markdown_text(table.title)}", grid, *notes]
    return "\n\n".join(parts) + "\n"


def latex_text(value: Value) -> str:
    """Text for any LaTeX document. A character that would need a package shows its code point."""
    from pylatexenc.latexencode import unicode_to_latex

    def spelled(character: str) -> str:
        if not _IN_PLAIN_LATEX.match(character):
            return rf"\texttt{{U+{ord(character):04X}}}"
        command: str = unicode_to_latex(character, replacement_latex_protection="braces")
        return rf"{{\fontencoding{{T1}}\selectfont{command}}}" if character in _T1_ONLY else command

    plain = normalize("NFC", shown(value)).replace("\N{NON-BREAKING HYPHEN}", "-")
    text = re.sub(r"[^A-Za-z0-9 .,()]", lambda found: spelled(found[0]), plain)
    # After a row's end LaTeX would read [ or * as an option; | is a dash in the default fonts.
    return re.sub(r"^[\[*]", r"{\g<0>}", text).replace("|", r"\textbar{}")


def to_latex(table: Table) -> str:
    """Floats for a document that loads booktabs. A long table goes on in further ones."""
    floats = [replace(table, rows=table.rows[:_ROWS_ON_A_PAGE])]
    for part, start in enumerate(range(_ROWS_ON_A_PAGE, len(table.rows), _ROWS_ON_A_PAGE), 2):
        rows = table.rows[start : start + _ROWS_ON_A_PAGE]
        best = frozenset((y - start, x) for y, x in table.best)
        name, title = f"{table.name}-{part}", f"{table.title}, continued"
        floats.append(replace(table, name=name, title=title, rows=rows, notes=(), best=best))
    return "\n".join(map(_latex_float, floats))


def _latex_float(table: Table) -> str:
    """A wide table spans both columns. One that is still too wide shrinks, given graphicx."""

    def line(texts: Iterable[str]) -> str:
        return " & ".join(texts) + r" \\"

    alignment = "".join("r" if table.is_numeric(i) else "l" for i in range(len(table.columns)))
    columns = zip(table.columns, *table.rows, strict=True)
    width = sum(max(len(shown(cell)) for cell in cells) + 2 for cells in columns)
    environment = "table*" if width > _CHARACTERS_IN_A_COLUMN else "table"
    lines = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{latex_text(table.title)}}}",
        rf"\label{{tab:{table.name}}}",
        rf"\sbox0{{\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        line(map(latex_text, table.columns)),
        r"\midrule",
        *map(line, table.texts(latex_text, r"\textbf{{{}}}")),
        r"\bottomrule",
        r"\end{tabular}}%",
        _SHRINK + r"\usebox0",
        *(rf"\par{{\footnotesize {latex_text(note)}\par}}" for note in table.notes_with("Bold")),
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def write_tables(tables: Iterable[Table], out: Output, subfolder: str = "") -> None:
    """Write each table as NAME.csv, NAME.md and NAME.tex."""
    for table in tables:
        # Spreadsheets take a CSV file for UTF-8 only if it has a byte-order mark, but scripts
        # would then misread the first header, so there is none.
        out.text(Path(subfolder, f"{table.name}.csv"), to_csv(table))
        out.text(Path(subfolder, f"{table.name}.md"), to_markdown(table))
        out.text(Path(subfolder, f"{table.name}.tex"), to_latex(table))
