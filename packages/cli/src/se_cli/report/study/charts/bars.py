"""Scores as bars with intervals. The bars lie flat, so that long names can be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from se_cli.report.study.charts.style import GREY, add_legend, colour, models, new_figure, wrapped
from se_cli.report.study.tables.slices import shown_groups
from se_cli.report.study.view import TaskView
from se_cli.study.analysis.results import Measure, Part

_NAME_WIDTH = 24


@dataclass(frozen=True)
class _Series:
    name: str
    colour: str
    scores: Mapping[str, Measure | Part]  # for some of the groups


def score_bars(view: TaskView) -> Figure:
    if len(view.conditions) == 1:
        return _one_bar_each(view)
    series = [
        _Series(
            model,
            colour(view, model),
            {row.condition: view.main(row) for row in view.scored_models if row.model == model},
        )
        for model in models(view)
    ]
    rivals = {row.condition: view.strongest_baseline(row) for row in view.scored_models}
    if baselines := {condition: view.main(row) for condition, row in rivals.items() if row}:
        series.append(_Series("strongest baseline", GREY, baselines))
    groups = {condition: view.condition_name(condition) for condition in view.conditions}
    return _grouped(groups, series, view.main_heading)


def slice_bars(view: TaskView, by: str) -> Figure:
    first = view.scored_models[0]
    names = shown_groups(first, by)
    groups = {p.name: f"{p.name} ({p.n:,})" for p in first.slices[by] if p.name in names}
    series = [
        _Series(row.model, colour(view, row.model), {part.name: part for part in row.slices[by]})
        for row in view.scored_models
        if row.condition == first.condition
    ]
    where = f", {view.condition_name(first.condition)}" * (len(view.conditions) > 1)
    return _grouped(groups, series, view.main_heading + where)


def _one_bar_each(view: TaskView) -> Figure:
    rows = sorted((row for row in view.rows if row.measures), key=lambda r: -view.main(r).value)
    names = [view.name(row) for row in rows]
    figure, axes = _frame(names, 0.26, view.main_heading)
    colours = [GREY if row.is_baseline else colour(view, row.model) for row in rows]
    _draw(axes, dict(enumerate(map(view.main, rows))), 0.62, colours)
    return figure


def _grouped(groups: Mapping[str, str], series: Sequence[_Series], metric: str) -> Figure:
    figure, axes = _frame(list(groups.values()), 0.14 + 0.15 * len(series), metric)
    step = 1 / (len(series) + 0.9)
    for number, each in enumerate(series):
        offset = (number - (len(series) - 1) / 2) * step
        scores = {y + offset: each.scores[g] for y, g in enumerate(groups) if g in each.scores}
        _draw(axes, scores, 0.9 * step, [each.colour], each.name)
    add_legend(figure, axes)
    return figure


def _frame(names: Sequence[str], inches_each: float, metric: str) -> tuple[Figure, Axes]:
    labels = [wrapped(name, _NAME_WIDTH) for name in names]
    lines = max(label.count("\n") + 1 for label in labels)
    figure = new_figure(0.6 + len(labels) * max(inches_each, 0.16 * lines))
    axes = figure.subplots()
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel=wrapped(metric, 44), ylim=(len(labels) - 0.5, -0.5))
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    return figure, axes


def _draw(
    axes: Axes,
    scores: Mapping[float, Measure | Part],
    thickness: float,
    colours: Sequence[str],
    name: str = "",
) -> None:
    """Each score at its height, with its value after its interval."""
    axes.barh(
        list(scores), [s.value for s in scores.values()], thickness, color=colours, label=name
    )
    lows, highs = ([score.interval[end] for score in scores.values()] for end in (0, 1))
    axes.hlines(list(scores), lows, highs, color="#222222", linewidth=0.9)
    for y, score in scores.items():
        end = max(score.interval[1], score.value, 0)
        axes.text(end, y, f"\N{NO-BREAK SPACE}{score.value:.2f}", va="center_baseline", size=8)
