"""The charts of one task of a study, chosen by what the study varies."""

import io
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from textwrap import fill
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from se_cli.report.study.tables.costs import costs
from se_cli.report.study.tables.slices import shown_groups, slice_title
from se_cli.report.study.view import TaskView
from se_cli.report.table import shown
from se_cli.study.analysis.results import Interval, Row

# Okabe and Ito's colours, which stay apart under colour blindness.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_MARKERS = "osD^vPX"
_GREY = "#777777"
_SIZE = (8.0, 3.6)
_STYLE = {
    "text.parse_math": False,  # a $ in a name is only a $
    "svg.fonttype": "none",
    "svg.hashsalt": "t4se",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    svg: str
    pdf: bytes


def charts(view: TaskView) -> list[Chart]:
    if not view.scored_models:
        return []
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        return [
            Chart(
                f"{view.task}-{name}",
                caption,
                _saved(figure, "svg").decode(),
                _saved(figure, "pdf"),
            )
            for name, caption, figure in _figures(view)
        ]


def _saved(figure: Figure, kind: Literal["svg", "pdf"]) -> bytes:
    file = io.BytesIO()
    undated = {"Date": None} if kind == "svg" else {"CreationDate": None}
    with warnings.catch_warnings():
        # A browser draws the SVG's text in its own fonts; the PDF shows a box.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=kind, metadata=undated)
    return file.getvalue()


def _figures(view: TaskView) -> Iterator[tuple[str, str, Figure]]:
    cells = [view.cell(row) for row in view.scored_models]
    metric = view.main_heading
    if (
        any(cell.train not in (None, cell.test) for cell in cells)
        and len({c.test for c in cells}) > 1
    ):
        yield "heat-map", f"{metric} by training and test data.", _heat_maps(view)
    if all(cell.at is not None for cell in cells):
        yield "curve", f"{metric}, with 95% intervals as bands.", _curves(view)
    else:
        yield "scores", f"{metric}, with 95% intervals.", _score_bars(view)
    for number, by in enumerate(view.scored_models[0].slices, 1):
        caption = f"{metric} by {slice_title(by)}, with 95% intervals and the number of examples."
        yield f"slices-{number}", caption, _slice_bars(view, by)
    if any(costs(view)):
        yield "cost", f"{metric} against time and against memory.", _quality_and_cost(view)


def _axes() -> tuple[Figure, Axes]:
    figure = Figure(_SIZE, layout="constrained")
    return figure, figure.subplots()


def _models(view: TaskView) -> list[str]:
    return list(dict.fromkeys(row.model for row in view.scored_models))


def _colour(view: TaskView, model: str) -> str:
    return _COLOURS[_models(view).index(model) % len(_COLOURS)]


def _marker(view: TaskView, model: str) -> str:
    return _MARKERS[_models(view).index(model) % len(_MARKERS)]


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    named = dict(zip(labels, handles, strict=True))
    figure.legend(named.values(), [fill(shown(n), 28) for n in named], loc="outside right center")


def _heat_maps(view: TaskView) -> Figure:
    rows = [row for row in view.scored_models if view.cell(row).train]
    models = list(dict.fromkeys(row.model for row in rows))
    trains = list(dict.fromkeys(str(view.cell(row).train) for row in rows))
    tests = list(dict.fromkeys(view.cell(row).test for row in rows))
    values = [view.main(row).value for row in rows]
    low, high = min(values), max(values)
    figure = Figure(
        (max(_SIZE[0], 2.2 * len(models)), 1.3 + 0.6 * len(trains)), layout="constrained"
    )
    panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for model, axes in zip(models, panels, strict=True):
        grid = np.full((len(trains), len(tests)), np.nan)
        for row in (row for row in rows if row.model == model):
            cell = view.cell(row)
            grid[trains.index(str(cell.train)), tests.index(cell.test)] = view.main(row).value
        margin = (high - low) / 5 or 1
        axes.imshow(grid, cmap="Blues", vmin=low - margin, vmax=high + margin, aspect="auto")
        for (y, x), value in np.ndenumerate(grid):
            colour = "white" if value > (low + high) / 2 else "black"
            text = "not run" if np.isnan(value) else f"{value:.2f}"
            axes.text(x, y, text, ha="center", va="center", color=colour)
        axes.set_xticks(range(len(tests)), [fill(shown(name), 14) for name in tests])
        axes.set_yticks(range(len(trains)), [fill(shown(name), 22) for name in trains])
        axes.set(title=shown(model), xlabel="Tested on")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    panels[0].set_ylabel("Trained on")
    return figure


def _strongest_baseline(view: TaskView, like: Row) -> Row | None:
    references = view.cell(like).references
    rivals = (r for r in view.rows if r.is_baseline and view.cell(r).references == references)
    return max(rivals, key=lambda row: view.main(row).value, default=None)


def _curves(view: TaskView) -> Figure:
    figure, axes = _axes()
    places = sorted({view.cell(row).at or 0 for row in view.scored_models})
    for model in _models(view):
        own = [row for row in view.scored_models if row.model == model]
        points = sorted(
            (view.cell(r).at or 0, view.main(r).value, *view.main(r).interval) for r in own
        )
        x, y, low, high = zip(*points, strict=True)
        axes.plot(x, y, marker=_marker(view, model), color=_colour(view, model), label=model)
        axes.fill_between(x, low, high, color=_colour(view, model), alpha=0.12, linewidth=0)
    if baseline := _strongest_baseline(view, view.scored_models[0]):
        axes.axhline(
            view.main(baseline).value, color=_GREY, linestyle="--", label=view.name(baseline)
        )
    if places[0] > 0 and places[-1] / places[0] >= 20:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_xticks(places)
    axes.set(xlabel=shown(view.outcome.evidence.axis), ylabel=view.main_heading)
    _legend(figure, axes)
    return figure


def _bars(
    axes: Axes,
    groups: Sequence[str],
    series: Sequence[tuple[str, str, dict[str, tuple[float, Interval]]]],
) -> None:
    """Each series is a name, a colour, and a value with its interval for some of the groups."""
    width = 0.8 / len(series)
    for offset, (name, colour, values) in enumerate(series):
        for group, (value, (low, high)) in values.items():
            x = groups.index(group) - 0.4 + (offset + 0.5) * width
            axes.bar(x, value, width * 0.92, color=colour, label=name)
            axes.plot([x, x], [low, high], color="#222222", linewidth=0.9)
    axes.set_xticks(range(len(groups)))
    axes.set_xlim(-0.6, len(groups) - 0.4)


def _score_bars(view: TaskView) -> Figure:
    def bar(row: Row) -> tuple[float, Interval]:
        return view.main(row).value, view.main(row).interval

    series = [
        (
            model,
            _colour(view, model),
            {r.condition: bar(r) for r in view.scored_models if r.model == model},
        )
        for model in _models(view)
    ]
    baselines = {row.condition: _strongest_baseline(view, row) for row in view.scored_models}
    series.append(("strongest baseline", _GREY, {c: bar(r) for c, r in baselines.items() if r}))
    figure, axes = _axes()
    _bars(axes, view.conditions, series)
    axes.set_xticklabels([fill(shown(name), 18) for name in view.conditions])
    axes.set_ylabel(view.main_heading)
    _legend(figure, axes)
    return figure


def _slice_bars(view: TaskView, by: str) -> Figure:
    first = view.scored_models[0]
    groups = shown_groups(first, by)
    series = [
        (
            row.model,
            _colour(view, row.model),
            {p.name: (p.value, p.interval) for p in row.slices[by] if p.name in groups},
        )
        for row in view.scored_models
        if row.condition == first.condition
    ]
    figure, axes = _axes()
    _bars(axes, groups, series)
    labels = [f"{shown(part.name)} ({part.n})" for part in first.slices[by][: len(groups)]]
    axes.set_xticklabels(labels, rotation=30, ha="right", rotation_mode="anchor")
    axes.set(ylabel=view.main_heading, title=shown(first.condition))
    _legend(figure, axes)
    return figure


def _quality_and_cost(view: TaskView) -> Figure:
    figure = Figure(_SIZE, layout="constrained")
    by_time, by_memory = figure.subplots(1, 2, sharey=True)
    for cost in costs(view):
        model, measure = cost.row.model, view.main(cost.row)
        for axes, x in ((by_time, cost.milliseconds), (by_memory, cost.megabytes)):
            axes.plot([x, x], measure.interval, color=_colour(view, model), linewidth=0.9)
            axes.plot(
                x, measure.value, _marker(view, model), color=_colour(view, model), label=model
            )
            if len(view.conditions) > 1:
                label = shown(cost.row.condition)
                axes.annotate(label, (x, measure.value), (4, 4), textcoords="offset points", size=7)
    by_time.set(xlabel="Milliseconds per example", ylabel=view.main_heading)
    by_memory.set(xlabel="Peak memory (MB)")
    for axes in (by_time, by_memory):
        axes.set_xlim(0, 1.1 * axes.get_xlim()[1])
    _legend(figure, by_time)
    return figure
