"""The one compact table that answers a study's question, for one task or for several."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from se_cli.pipeline.cutoffs import AT_BEAM
from se_cli.report.grid import Line, grid_table
from se_cli.report.ranking import Standing, ranking_table
from se_cli.report.study.tables.costs import MeanCost, costs, quoted_costs, search_notes
from se_cli.report.study.tables.notes import quote_notes
from se_cli.report.study.tables.slices import shown_parts, slice_title
from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Score, Table, Traced, Value, is_best, marked, table_of
from se_cli.study.analysis.evidence import Quote
from se_cli.wording import capitalized, counted, few, left_out


def summary_table(views: Sequence[TaskView], notes: Sequence[str]) -> Table:
    view = views[0]
    if any(any(costs(each)) for each in views):
        table = _costs(views)
    elif len(views) > 1 or len(view.conditions) > 1:
        table = _conditions(views)
    elif by := view.asked_slices:
        table = _groups(view, by)
    else:
        table = _ranking(view)
    name, title = f"{view.task}-summary", view.title
    if len(views) > 1:
        name, title = "summary", view.outcome.evidence.title
    return replace(table, name=name, title=f"{title}: {table.title}", notes=[*table.notes, *notes])


def _ranking(view: TaskView) -> Table:
    standings: list[Standing] = []
    quotes: list[Quote] = []
    for row in view.rows:
        if not row.measures:
            standings.append(Standing(row.model, row.is_baseline))
            continue
        scores = {heading: view.score(row, label) for label, heading in view.metrics.items()}
        own = {h: q for k, h in view.metrics.items() if (q := view.quote(row, k))}
        main, clean = view.main(row), view.clean_score(row) if row.leaked else None
        standings.append(
            Standing(
                row.model, row.is_baseline, scores, main.interval, main.spread, clean, _values(own)
            )
        )
        quotes += own.values()
    first = view.rows[0]
    title = f"scores on {view.cell(first).test} ({counted(first.n, 'example')})"
    return ranking_table(title, list(view.metrics.values()), standings, quote_notes(quotes))


def _values(quotes: Mapping[str, Quote]) -> dict[str, float]:
    return {key: quote.value for key, quote in quotes.items()}


def _conditions(views: Sequence[TaskView]) -> Table:
    title = "main score of each task" if len(views) > 1 else views[0].main_heading
    lines = [_condition(views, view, each) for view in views for each in view.conditions]
    return grid_table(title, lines, quote_notes(_main_quotes(views)))


def _main_quotes(views: Sequence[TaskView]) -> list[Quote]:
    return [q for v in views for row in v.scored_models if (q := v.quote(row, v.main_label))]


def _condition(views: Sequence[TaskView], view: TaskView, condition: str) -> Line:
    rows = [row for row in view.rows if row.condition == condition and not row.is_baseline]
    scored = view.models_in(condition)
    labels = _labels(views, view, condition)
    named = [view.title] * (len(views) > 1)
    named += [view.condition_name(condition, short=True)] * (len(view.conditions) > 1)
    facts = []
    if len(views) > 1 or view.main_heading.endswith(AT_BEAM):
        labels["Metric"] = view.metric_of(scored)
        facts.append(view.metric_of(scored))
    if len(views) == 1:
        labels["Examples"] = rows[0].n
        facts.append(counted(rows[0].n, "example"))
    baseline = view.strongest_baseline(scored[0]) if scored else None
    return Line(
        labels,
        f"{', '.join(named)} ({', '.join(facts)})",
        {row.model: view.score(row) if row.measures else None for row in rows},
        (baseline.model, view.score(baseline)) if baseline else None,
        _values({row.model: q for row in scored if (q := view.quote(row, view.main_label))}),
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


def _groups(view: TaskView, by: str) -> Table:
    whole, first = _condition([view], view, view.conditions[0]), view.scored_models[0]
    failed = {name: None for name, score in whole.scores.items() if not score}

    def named(line: Line, group: str, size: int) -> Line:
        labels: dict[str, Value] = {capitalized(slice_title(by)): group, "Examples": size}
        return replace(line, labels=labels, heading=f"{group} ({counted(size, 'example')})")

    lines = [named(whole, "all", first.n)]
    for group in shown_parts(first, by):
        found = [
            (row, Score(part.value, replace(view.source(row), group=(by, group.name))))
            for row in view.rows
            for part in row.slices.get(by, ())
            if part.name == group.name
        ]
        baselines = [(row.model, score) for row, score in found if row.is_baseline]
        scores = {row.model: score for row, score in found if not row.is_baseline}
        strongest = max(baselines, key=lambda each: each[1].value, default=None)
        lines.append(named(Line({}, "", scores | failed, strongest), group.name, group.n))
    notes = left_out(len(first.slices[by]), len(lines) - 1, "largest groups")
    notes += quote_notes(_main_quotes([view]))
    return grid_table(f"{view.main_heading} by {slice_title(by)}", lines, notes)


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
        [
            f"Score is {scored}. Measured on {few(devices)} after warm-up.",
            *search_notes([cost for _, own in measured for cost in own]),
            *quote_notes(quotes),
        ],
        marks="the highest score, least time and least memory on the same data, significant or not",
    )


def _cost(
    view: TaskView, cost: MeanCost, alike: Sequence[MeanCost], quoted: bool
) -> dict[str, Cell]:
    baseline = view.strongest_baseline(cost.row)
    among = [view.score(row) for row in (*view.models_in(cost.row.condition), baseline) if row]
    time, memory = cost.milliseconds, round(cost.megabytes)
    line: dict[str, Cell] = {
        "System": cost.row.model,
        "Score": marked(view.score(cost.row), among),
        "Baseline": marked(view.score(baseline), among) if baseline else None,
        "ms per example": Traced(time, None, is_best(-time, (-c.milliseconds for c in alike))),
        "Peak MB": Traced(memory, None, is_best(-memory, (-round(c.megabytes) for c in alike))),
    }
    values = [quote.value if quote else None for quote in quoted_costs(view, cost)]
    return line | dict(zip(("Quoted s", "Quoted GB"), values, strict=True)) if quoted else line
