"""The one compact table that answers a study's question, for one task or for several."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from se_cli.report.study.tables.costs import MeanCost, costs, quoted_costs
from se_cli.report.study.tables.notes import quote_notes
from se_cli.report.study.tables.scores import clean_score
from se_cli.report.study.tables.slices import shown_groups, slice_title
from se_cli.report.study.view import TaskView
from se_cli.report.table import HIGHEST, Cell, Source, Table, Traced, Value, is_best, table_of
from se_cli.study.analysis.evidence import Quote
from se_cli.study.analysis.results import Row
from se_cli.wording import counted, few, left_out, listed

_MOST_ROWS = 14
_MOST_SYSTEM_COLUMNS = 7
_MOST_METRICS = 4


def summary_table(views: Sequence[TaskView], notes: Sequence[str]) -> Table:
    view = views[0]
    if any(any(costs(each)) for each in views):
        table = _costs(views)
    elif len(views) > 1 or len(view.conditions) > 1:
        title = "main score of each task" if len(views) > 1 else view.main_heading
        table = _grid(title, [_condition(views, v, c) for v in views for c in v.conditions])
    elif by := view.asked_slices:
        table = _grid(f"{view.main_heading} by {slice_title(by)}", _groups(view, by))
    else:
        table = _ranking(view)
    name, title = f"{view.task}-summary", view.title
    if len(views) > 1:
        name, title = "summary", view.outcome.evidence.title
    return replace(table, name=name, title=f"{title}: {table.title}", notes=[*table.notes, *notes])


def _ranking(view: TaskView) -> Table:
    """Systems by metrics, the highest first."""
    labels = list(view.metrics)[:_MOST_METRICS]
    models = sorted(view.scored_models, key=lambda row: -view.main(row).value)
    models += [row for row in view.rows if not row.measures and not row.is_baseline]
    baselines = [row for row in view.rows if row.is_baseline and row.measures]
    strongest = [max(baselines, key=lambda r: r.measures[m].value) for m in labels if baselines]
    rows = [*models[:_MOST_ROWS], *{row.model: row for row in strongest}.values()]

    def column(cell: Callable[[Row], Cell]) -> list[Cell]:
        return [cell(row) if row.measures else None for row in rows]

    columns: dict[str, list[Cell]] = {"System": [view.name(row) for row in rows]}
    quotes: list[Quote] = []
    for label in labels:
        heading = view.metrics[label]
        among = [row.measures[label].value for row in view.rows if row.measures]
        columns[heading] = [_score(view, row, label, among) for row in rows]
        if label == view.main_label:
            columns["95% interval"] = column(
                lambda row: "{:.1f} to {:.1f}".format(*view.main(row).interval)
            )
            if any(view.main(row).spread is not None for row in models if row.measures):
                columns["SD of seeds"] = column(lambda row: view.main(row).spread)
            if any(view.main(row).clean is not None for row in rows if row.measures):
                columns["Clean"] = column(lambda row: clean_score(view, row))
        own = [view.quote(r, r.measures[label].metric) if r.measures else None for r in rows]
        if any(own):
            columns[f"Quoted {heading}"] = [quote.value if quote else None for quote in own]
            quotes += filter(None, own)
    notes = [f"Clean is {view.main_heading} without the examples that occur in training data."]
    first = view.rows[0]
    return table_of(
        "",
        f"scores on {view.cell(first).test} ({counted(first.n, 'example')})",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        [
            *notes * ("Clean" in columns),
            *left_out(len(models), _MOST_ROWS, "highest scoring systems"),
            *quote_notes(quotes),
        ],
        marks=HIGHEST.format("column"),
    )


def _score(view: TaskView, row: Row, label: str, among: Sequence[float]) -> Cell:
    if not row.measures:
        return "failed"
    value = row.measures[label].value
    return Traced(value, Source(view.place(row), label), is_best(value, among))


@dataclass(frozen=True)
class _Line:
    """One row of a table that has a column for each system."""

    labels: Mapping[str, Value]  # by heading
    scores: Mapping[str, tuple[float, Source] | None]  # by system; None where it failed
    baseline: tuple[str, float, Source] | None
    quotes: Mapping[str, Quote]


def _condition(views: Sequence[TaskView], view: TaskView, condition: str) -> _Line:
    rows = [row for row in view.rows if row.condition == condition and not row.is_baseline]
    scored = view.models_in(condition)
    labels = _labels(views, view, condition)
    if len(views) > 1:
        labels["Metric"] = view.metric_of(scored)
    else:
        labels["Examples"] = next(row.n for row in view.rows if row.condition == condition)
    baseline = view.strongest_baseline(scored[0]) if scored else None
    return _Line(
        labels,
        {r.model: (view.main(r).value, view.source(r)) if r.measures else None for r in rows},
        (baseline.model, view.main(baseline).value, view.source(baseline)) if baseline else None,
        {r.model: quote for r in scored if (quote := view.quote(r, view.main(r).metric))},
    )


def _labels(views: Sequence[TaskView], view: TaskView, condition: str) -> dict[str, Value]:
    labels: dict[str, Value] = {"Task": view.title} if len(views) > 1 else {}
    cell = view.typical_cell(condition)
    if all(len(each.conditions) == 1 for each in views):
        return labels
    if all(each.is_by_roles(c) for each in views for c in each.conditions):
        return labels | {"Trained on": cell.train, "Tested on": cell.test}
    is_data = all(c == each.typical_cell(c).test for each in views for c in each.conditions)
    return labels | {
        "Dataset" if is_data else "Condition": view.condition_name(condition, short=True)
    }


def _groups(view: TaskView, by: str) -> list[_Line]:
    whole, first = _condition([view], view, view.conditions[0]), view.scored_models[0]
    heading = slice_title(by)[0].upper() + slice_title(by)[1:]
    lines = [replace(whole, labels={heading: "all", **whole.labels})]
    for group in shown_groups(first, by):
        found = [
            (row, part.value, replace(view.source(row), group=(by, group)))
            for row in view.rows
            for part in row.slices.get(by, ())
            if part.name == group
        ]
        baselines = [(row.model, value, source) for row, value, source in found if row.is_baseline]
        scores = {row.model: (value, source) for row, value, source in found if not row.is_baseline}
        failed = {name: None for name, score in whole.scores.items() if not score}
        size = next(part.n for part in first.slices[by] if part.name == group)
        strongest = max(baselines, key=lambda each: each[1], default=None)
        lines.append(_Line({heading: group, "Examples": size}, scores | failed, strongest, {}))
    return lines


def _grid(title: str, every_line: Sequence[_Line]) -> Table:
    """Conditions, tasks or groups of examples by systems."""
    lines = every_line[:_MOST_ROWS]
    systems = list(dict.fromkeys(name for line in lines for name in line.scores))

    def mean(name: str) -> float:
        return statistics.fmean([own[0] for x in lines if (own := x.scores.get(name))] or [0])

    kept = sorted(systems, key=mean, reverse=True)[:_MOST_SYSTEM_COLUMNS]
    shown = [name for name in systems if name in kept]
    baselines = list(dict.fromkeys(f'"{x.baseline[0]}"' for x in lines if x.baseline))
    rows: list[list[Cell]] = []
    quotes: list[Quote] = []
    for line in lines:
        baseline = line.baseline[1:] if line.baseline else None
        among = [score[0] for score in (*line.scores.values(), baseline) if score]
        cells: list[Cell] = [
            Traced(*score, is_best(score[0], among)) if score else None
            for score in (*map(line.scores.get, shown), *[baseline] * bool(baselines))
        ]
        for place, name in enumerate(shown):
            if name in line.scores and not line.scores[name]:
                cells[place] = "failed"
        rows.append([*line.labels.values(), *cells])
        if any(own := [line.quotes.get(name) for name in shown]):
            labels: list[Cell] = ["(quoted)", *[None] * (len(line.labels) - 1)]
            rows.append(
                [*labels, *(q.value if q else None for q in own), *[None] * bool(baselines)]
            )
            quotes += filter(None, own)
    named = f": {listed(baselines, 'or')}" if 0 < len(baselines) <= 2 else " in each row"
    notes = [
        *[f"Baseline is the strongest trivial one{named}."] * bool(baselines),
        *left_out(len(systems), _MOST_SYSTEM_COLUMNS, "systems with the highest mean scores"),
        *left_out(len(every_line), _MOST_ROWS, "first rows"),
        *quote_notes(quotes),
    ]
    columns = [*lines[0].labels, *shown, *["Baseline"] * bool(baselines)]
    return table_of("", title, columns, rows, notes, marks=HIGHEST.format("row"))


def _costs(views: Sequence[TaskView]) -> Table:
    measured = [(view, list(costs(view))) for view in views]
    quotes = [q for view, own in measured for c in own for q in quoted_costs(view, c) if q]
    lines: list[dict[str, Cell]] = []
    for view, own in measured:
        for condition in dict.fromkeys(cost.row.condition for cost in own):
            labels = _labels(views, view, condition)
            alike = [cost for cost in own if cost.row.condition == condition]
            lines += [{**labels, **_cost(view, cost, alike, bool(quotes))} for cost in alike]
    devices = list(dict.fromkeys(cost.device for _, own in measured for cost in own))
    scored = few(list(dict.fromkeys(view.main_heading for view in views)), "or", 5)
    return table_of(
        "",
        "each system's score and costs",
        list(lines[0]),
        [list(line.values()) for line in lines],
        [f"Score is {scored}. Measured on {few(devices)} after warm-up.", *quote_notes(quotes)],
        marks="the highest score, least time and least memory on each test set, tested or not",
    )


def _cost(
    view: TaskView, cost: MeanCost, alike: Sequence[MeanCost], quoted: bool
) -> dict[str, Cell]:
    baseline = view.strongest_baseline(cost.row)
    among = [view.main(row).value for row in (*(each.row for each in alike), baseline) if row]
    time, memory = cost.milliseconds, round(cost.megabytes)
    line: dict[str, Cell] = {
        "System": cost.row.model,
        "Score": _score(view, cost.row, view.main_label, among),
        "Baseline": _score(view, baseline, view.main_label, among) if baseline else None,
        "ms per example": Traced(time, None, is_best(-time, (-c.milliseconds for c in alike))),
        "Peak MB": Traced(memory, None, is_best(-memory, (-round(c.megabytes) for c in alike))),
    }
    values = [quote.value if quote else None for quote in quoted_costs(view, cost)]
    return line | dict(zip(("Quoted s", "Quoted GB"), values, strict=True)) if quoted else line
