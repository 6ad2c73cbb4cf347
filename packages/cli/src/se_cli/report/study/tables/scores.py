"""Every score of one task, with its interval."""

from se_cli.report.study.tables.notes import (
    data_notes,
    judged_notes,
    no_baseline,
    pooling_notes,
    quote_notes,
    seed_counts,
)
from se_cli.report.study.view import TaskView
from se_cli.report.table import HIGHEST, Cell, Source, Table, Traced, is_best, marked, table_of
from se_cli.study.analysis.results import Interval, Row
from se_cli.study.published import COSTS


def with_interval(value: float, interval: Interval, spread: float | None = None) -> str:
    seeds = "" if spread is None else f" ± {spread:.2f}"
    return f"{value:.2f}{seeds} [{interval[0]:.1f}, {interval[1]:.1f}]"


def score_table(view: TaskView) -> Table:
    measured = [row for row in view.rows if row.measures]
    columns: dict[str, list[Cell]] = {}
    for label, heading in view.metrics.items():
        columns[heading] = [_score(view, row, label) for row in view.rows]
        measures = [row.measures.get(label) for row in view.rows]
        if heading == view.main_heading and any(m and m.clean is not None for m in measures):
            columns[f"Clean {heading}"] = [marked(view.clean_score(row), ()) for row in view.rows]
        quotes = [view.quote(row, label) for row in view.rows]
        if any(quotes):
            columns[f"Quoted {heading}"] = [quote.value if quote else None for quote in quotes]

    notes = [*data_notes(view), "Brackets hold 95% intervals over the choice of test examples."]
    notes += judged_notes(view)
    if not any(row.is_baseline for row in view.rows):
        notes.append(no_baseline(view))
    if seeds := seed_counts(view):
        covered = ", which the intervals cover too" * (view.outcome.evidence.method > 1)
        notes.append(f"Scores are means of {seeds} seeds ± their standard deviation{covered}.")
    notes += pooling_notes(view)
    if f"Clean {view.main_heading}" in columns:
        notes.append("Clean leaves out the test examples that also occur in training data.")
    notes += quote_notes(
        [q for r in measured for q in view.cell(r).published if q.metric not in COSTS]
    )
    rows = [
        [*view.leading(row), *values]
        for row, *values in zip(view.rows, *columns.values(), strict=True)
    ]
    title = f"{view.title}: scores"
    marks = HIGHEST.format("column, on each test set")
    headings = [*view.leading(), *columns]
    return table_of(f"{view.task}-scores", title, headings, rows, notes, marks=marks)


def _score(view: TaskView, row: Row, label: str) -> Cell:
    if not (measure := row.measures.get(label)):
        return "failed"
    # A sample of a test set is another test set.
    alike = [r for r in view.rows if (view.cell(r).test, r.n) == (view.cell(row).test, row.n)]
    rivals = [r.measures[label].value for r in alike if r.measures]
    text = with_interval(measure.value, measure.interval, measure.spread)
    return Traced(text, Source(view.place(row), label), is_best(measure.value, rivals))
