"""What all of a study's charts share: their width, colours, legend and file formats."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from textwrap import fill

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from se_cli.report.study.view import TaskView
from se_cli.report.table import shown

GREY = "#9aa3ad"

# Okabe and Ito's colours, then three of Tol's. They stay apart under colour blindness.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#999933", "#882255"),
)
_MARKERS = "osD^vPX*<>p"
_WIDTH = 5.2  # inches: the text stays legible on a phone, and in one column of a paper
_CHARACTERS_ACROSS = 72
_STYLE = {
    "text.parse_math": False,  # a $ in a name is only a $
    "svg.fonttype": "none",
    "svg.hashsalt": "t4se",
    "pdf.fonttype": 42,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e8ee",
    "legend.frameon": False,
}


@contextmanager
def house_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # A browser draws the SVG's text in its own fonts; the PDF shows a box.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(height: float) -> Figure:
    return Figure((_WIDTH, height), layout="constrained")


def saved(figure: Figure) -> tuple[str, bytes]:
    """As SVG and as PDF."""
    svg, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    figure.set_layout_engine(None)  # the layout stays, and finding it is most of the work
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return svg.getvalue().decode(), pdf.getvalue()


def wrapped(name: str, width: int) -> str:
    return fill(shown(name), width, max_lines=4, placeholder=" …", break_on_hyphens=False)


def models(view: TaskView) -> list[str]:
    return list(dict.fromkeys(row.model for row in view.scored_models))


def colour(view: TaskView, model: str) -> str:
    return _COLOURS[models(view).index(model) % len(_COLOURS)]


def marker(names: Sequence[str], name: str) -> str:
    return _MARKERS[names.index(name) % len(_MARKERS)]


def add_legend(figure: Figure, axes: Axes) -> None:
    """Above the chart, which grows to make room for it."""
    handles, labels = axes.get_legend_handles_labels()
    named = {wrapped(label, 60): handle for label, handle in zip(labels, handles, strict=True)}
    longest = max((len(line) for name in named for line in name.split("\n")), default=0)
    columns = max(1, min(len(named), _CHARACTERS_ACROSS // (longest + 6)))
    lines = sum(name.count("\n") + 1 for name in named)
    figure.set_figheight(figure.get_figheight() + 0.2 * -(-lines // columns))
    figure.legend(named.values(), named, loc="outside upper center", ncols=columns, columnspacing=1)
