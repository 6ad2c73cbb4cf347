"""Scores against a number: the one that a study varies, or time and memory."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from se_cli.report.study.charts.style import (
    GREY,
    add_legend,
    colour,
    marker,
    models,
    new_figure,
)
from se_cli.report.study.tables.costs import costs
from se_cli.report.study.view import TaskView
from se_cli.report.table import shown

_HEIGHT = 3.0


def curves(view: TaskView) -> Figure:
    figure = new_figure(_HEIGHT)
    axes = figure.subplots()
    places = sorted({view.cell(row).at or 0 for row in view.scored_models})
    for model in models(view):
        own = [row for row in view.scored_models if row.model == model]
        points = sorted(
            (view.cell(r).at or 0, view.main(r).value, *view.main(r).interval) for r in own
        )
        x, y, low, high = zip(*points, strict=True)
        axes.plot(x, y, marker=marker(models(view), model), color=colour(view, model), label=model)
        axes.fill_between(x, low, high, color=colour(view, model), alpha=0.12, linewidth=0)
    if baseline := view.strongest_baseline(view.scored_models[0]):
        value = view.main(baseline).value
        axes.axhline(value, color=GREY, linestyle="--", label=view.name(baseline))
    if places[0] > 0 and places[-1] / places[0] >= 20:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xticks(places)
    axes.set(xlabel=shown(view.outcome.evidence.axis), ylabel=view.main_heading)
    axes.grid(axis="y")
    add_legend(figure, axes)
    return figure


def quality_and_cost(view: TaskView) -> Figure:
    figure = new_figure(_HEIGHT)
    by_time, by_memory = figure.subplots(1, 2, sharey=True)
    measured = list(costs(view))
    conditions = list(dict.fromkeys(cost.row.condition for cost in measured))
    for cost in measured:
        model, measure = cost.row.model, view.main(cost.row)
        # Colours tell the models apart, and shapes the conditions if there are several.
        shape = marker(conditions, cost.row.condition) if conditions[1:] else "o"
        for axes, x in ((by_time, cost.milliseconds), (by_memory, cost.megabytes)):
            axes.plot([x, x], measure.interval, color=colour(view, model), linewidth=0.9)
            axes.plot(x, measure.value, shape, color=colour(view, model))
    for model in dict.fromkeys(cost.row.model for cost in measured):
        by_time.plot([], [], color=colour(view, model), linewidth=6, label=model)
    for condition in conditions if conditions[1:] else ():
        name = view.condition_name(condition, short=True)
        by_time.plot([], [], marker(conditions, condition), color="#566271", label=name)
    by_time.set(xlabel="Milliseconds per example", ylabel=view.main_heading)
    by_memory.set(xlabel="Peak memory (MB)")
    for axes in (by_time, by_memory):
        axes.set_xlim(0, 1.1 * axes.get_xlim()[1])
        axes.grid(axis="y")
    add_legend(figure, by_time)
    return figure
