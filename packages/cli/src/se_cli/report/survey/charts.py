"""Bar charts of applications, models and years, as PNG and SVG."""

import io
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from se_cli.report.survey.summary import Summary
from se_cli.report.survey.tallies import UNKNOWN, included, noun
from se_cli.report.table import Value, shown

_FORMATS = ("png", "svg")
_MOST_BARS = 25
_COLOURS = ("#1f5fa8", "#b9c7d6")
_STYLE: Any = {"text.parse_math": False, "svg.hashsalt": "survey", "font.size": 9}


def charts(summary: Summary) -> Iterator[tuple[str, bytes]]:
    """Each chart's file name and content."""
    applications = [row for row in summary.tables["applications"].rows if row[0] != UNKNOWN]
    models = [row for row in summary.tables["models"].rows if row[1] or row[2]]
    years = Counter(str(paper.year or UNKNOWN) for paper in included(summary.survey))
    plans: dict[str, tuple[Sequence[Sequence[Value]], dict[str, int]]] = {
        "applications": (applications, {"Papers": 1}),
        "models": (models, {"Used": 1, "Only mentioned": 2}),
        "years": (sorted(years.items()), {"Papers": 1}),
    }
    for name, (rows, series) in plans.items():
        title = (f"{noun(summary.survey)}s" if name == "models" else name).capitalize()
        top = rows if name == "years" else rows[:_MOST_BARS]
        if len(top) < len(rows):
            title += f": the first {len(top)} of {len(rows)}"
        values = {label: [int(row[i] or 0) for row in top] for label, i in series.items()}
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = _bars(title, [shown(row[0])[:50] for row in top], values)
            files = {f"{name}.{ending}": _saved(figure, ending) for ending in _FORMATS}
        yield from files.items()


def _bars(title: str, labels: Sequence[str], series: Mapping[str, Sequence[int]]) -> Figure:
    figure = Figure(figsize=(6.5, 1.2 + 0.24 * len(labels)), layout="constrained")
    axes = figure.subplots()
    left = [0] * len(labels)
    for (name, values), colour in zip(series.items(), _COLOURS, strict=False):
        bars = axes.barh(range(len(labels)), values, left=left, color=colour, label=name)
        texts = [str(value or "") for value in values]
        if len(series) == 1:
            axes.bar_label(bars, texts, padding=3)
        else:
            ink = "white" if colour == _COLOURS[0] else "black"
            axes.bar_label(bars, texts, label_type="center", color=ink, fontsize=8)
        left = [a + b for a, b in zip(left, values, strict=True)]
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlim=(0, 1.08 * max([1, *left])), ylim=(len(labels) - 0.4, -0.6))
    axes.set_xlabel("Included papers")
    axes.set_title(title, loc="left", fontweight="bold")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    if len(series) > 1 and labels:
        figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return figure


def _saved(figure: Figure, ending: str) -> bytes:
    content = io.BytesIO()
    undated = {"Date": None} if ending == "svg" else None
    figure.savefig(content, format=ending, dpi=200, metadata=undated)
    return content.getvalue()
