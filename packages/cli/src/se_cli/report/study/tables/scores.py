"""Every score of one task, with its interval."""

from dataclasses import replace

from se_cli.pipeline.scoring import AT_BEAM
from se_cli.report.study.tables.notes import data_notes, quote_notes
from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Source, Table, Traced, is_best, table_of
from se_cli.study.analysis.results import Interval, Row
from se_cli.study.published import COSTS
from se_cli.wording import listed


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
            columns[f"Clean {heading}"] = [clean_score(view, row) for row in view.rows]
        quotes = [m and view.quote(r, m.metric) for r, m in zip(view.rows, measures, strict=True)]
        if any(quotes):
            columns[f"Quoted {heading}"] = [quote.value if quote else None for quote in quotes]

    notes = [*data_notes(view), "Brackets hold 95% intervals over the choice of test examples."]
    judged = {(m.n, row.n): None for row in measured for m in row.measures.values() if m.n}
    notes += [f"Test results are out of {n:,} judged bugs, of {total:,}." for n, total in judged]
    if not any(row.is_baseline for row in view.rows):
        notes.append("No trivial baseline is shown: they need the inputs or training examples.")
    if seeds := sorted({row.seeds for row in measured} - {1}):
        covered = ", which the intervals cover too" * (view.outcome.evidence.method > 1)
        counts = " or ".join(map(str, seeds))
        notes.append(f"Scores are means of {counts} seeds ± their standard deviation{covered}.")
    for label in (label for label, heading in view.metrics.items() if heading.endswith(AT_BEAM)):
        widths = {row.model: row.measures[label].metric for row in view.scored_models}
        if len(set(widths.values())) > 1:
            own = listed(f"{metric} for {model}" for model, metric in widths.items())
            notes.append(f"The systems gave unlike numbers of candidates: {label} is {own}.")
    if folds := len({cell.fold for cell in view.outcome.evidence.cells} - {None}):
        notes.append(f"Predictions are pooled over {folds} folds.")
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
    marks = "the highest score on each test set, whether or not its lead is significant"
    headings = [*view.leading(), *columns]
    return table_of(f"{view.task}-scores", title, headings, rows, notes, marks=marks)


def _score(view: TaskView, row: Row, label: str) -> Cell:
    if not (measure := row.measures.get(label)):
        return "failed"
    test = view.cell(row).test
    rivals = [
        r.measures[label].value for r in view.rows if r.measures and view.cell(r).test == test
    ]
    text = with_interval(measure.value, measure.interval, measure.spread)
    return Traced(text, Source(view.place(row), label), is_best(measure.value, rivals))


def clean_score(view: TaskView, row: Row) -> Traced | None:
    """The main score without the test examples that occur in training data."""
    if not row.measures:
        return None
    value = view.main(row).clean if row.leaked else view.main(row).value
    return None if value is None else Traced(value, replace(view.source(row), clean=True))
