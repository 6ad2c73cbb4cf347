"""The table of conditions, tasks or groups of examples by systems, laid out to fit a screen."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from se_cli.report.table import HIGHEST, Cell, Score, Table, Traced, Value, fits, marked, table_of
from se_cli.wording import left_out, listed

_MOST_ROWS = 14
_MOST_COLUMNS = 7
_BASELINE = "Baseline"


@dataclass(frozen=True)
class Line:
    """The scores of some systems on the same examples, in one metric."""

    labels: Mapping[str, Value]  # what it is as a row, by heading
    heading: str  # and as a column
    scores: Mapping[str, Score | None]  # by system; None where it failed
    baseline: tuple[str, Score] | None = None  # the strongest
    quoted: Mapping[str, float] = field(default_factory=dict)

    def cell(self, system: str | None) -> Cell:
        """None stands for the baseline."""
        baseline = self.baseline[1] if self.baseline else None
        among = [*self.scores.values(), baseline]
        if system is None:
            return marked(baseline, among)
        return marked(self.scores[system], among) or "failed" if system in self.scores else None


def grid_table(title: str, lines: Sequence[Line], notes: Sequence[str] = ()) -> Table:
    """A column for each system. Where they are too many or too wide, a row for each."""
    shown, systems = lines[:_MOST_ROWS], _systems(lines)
    baselines = list(dict.fromkeys(f'"{x.baseline[0]}"' for x in shown if x.baseline))
    named = f": {listed(baselines, 'or')}" if 0 < len(baselines) <= 2 else " in each case"

    def table(is_turned: bool) -> Table:
        most = _MOST_ROWS if is_turned else _MOST_COLUMNS
        kept = _leading(shown, systems, most)
        lay_out = _systems_as_rows if is_turned else _systems_as_columns
        columns, rows = lay_out(shown, [*kept, *[None] * bool(baselines)])
        own = [
            *[f"{_BASELINE} is the strongest trivial one{named}."] * bool(baselines),
            *left_out(len(systems), most, "leading systems"),
            *left_out(len(lines), _MOST_ROWS, "first rows"),
        ]
        marks = HIGHEST.format("column" if is_turned else "row")
        return table_of("summary", title, columns, rows, [*own, *notes], marks=marks)

    upright, turned = table(is_turned=False), table(is_turned=True)
    is_whole = fits(upright) and len(systems) <= _MOST_COLUMNS
    return upright if is_whole or len(lines) > _MOST_COLUMNS or not fits(turned) else turned


def _systems(lines: Sequence[Line]) -> list[str]:
    return list(dict.fromkeys(name for line in lines for name in line.scores))


def _leading(lines: Sequence[Line], systems: Sequence[str], most: int) -> list[str]:
    """Those that lead somewhere, and then those with the highest means, in the given order."""

    def merit(name: str) -> tuple[bool, float]:
        own = [(score, x) for x in lines if (score := x.scores.get(name))]
        leads = any(isinstance(cell := x.cell(name), Traced) and cell.is_best for _, x in own)
        return leads, statistics.fmean([score.value for score, _ in own] or [0])

    kept = sorted(systems, key=merit, reverse=True)[:most]
    return [name for name in systems if name in kept]


def _systems_as_columns(
    lines: Sequence[Line], systems: Sequence[str | None]
) -> tuple[list[str], list[list[Cell]]]:
    rows: list[list[Cell]] = []
    for line in lines:
        rows.append([*line.labels.values(), *map(line.cell, systems)])
        rows += _quoted(len(line.labels), [line.quoted.get(name or "") for name in systems])
    return [*lines[0].labels, *(name or _BASELINE for name in systems)], rows


def _systems_as_rows(
    lines: Sequence[Line], systems: Sequence[str | None]
) -> tuple[list[str], list[list[Cell]]]:
    rows: list[list[Cell]] = []
    for name in systems:
        rows.append([name or _BASELINE, *(line.cell(name) for line in lines)])
        rows += _quoted(1, [line.quoted.get(name or "") for line in lines])
    return ["System", *(line.heading for line in lines)], rows


def _quoted(labels: int, values: Sequence[float | None]) -> list[list[Cell]]:
    row: list[Cell] = ["(quoted)", *[""] * (labels - 1), *values]
    return [row] if any(value is not None for value in values) else []
