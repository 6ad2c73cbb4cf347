"""Each model's score for every pair of training and test data."""

from matplotlib.figure import Figure

from se_cli.report.study.charts.style import new_figure, wrapped
from se_cli.report.study.view import TaskView


def heat_maps(view: TaskView) -> Figure:
    """The maps lie one below another on a single pair of axes, which is much quicker to lay out."""
    cells = [(view.cell(row), view.main(row).value) for row in view.scored_models]
    scores = {(cell.model, cell.train, cell.test): value for cell, value in cells if cell.train}
    models, trains, tests = (list(dict.fromkeys(names)) for names in zip(*scores, strict=True))
    lines = [(model, train) for model in models for train in (None, *trains)]
    labels = {y: wrapped(train, 24) for y, (_, train) in enumerate(lines) if train}
    height = 0.1 + 0.16 * max(label.count("\n") + 1 for label in labels.values())

    figure = new_figure(0.6 + height * len(lines))
    axes = figure.subplots()
    low, high = min(scores.values()), max(scores.values())
    margin = (high - low) / 5 or 1
    nan = float("nan")
    grid = [[scores.get((m, train or "", test), nan) for test in tests] for m, train in lines]
    axes.pcolor(grid, cmap="Blues", vmin=low - margin, vmax=high + margin, edgecolors="white")
    for y, (model, train) in enumerate(lines):
        if train is None:
            axes.text(0, y + 0.85, wrapped(model, 200), size=10.5)
            continue
        for x, test in enumerate(tests):
            value = scores.get((model, train, test))
            text = "not run" if value is None else f"{value:.2f}"
            is_dark = value is not None and value > low + 0.65 * (high - low)
            ink = "white" if is_dark else "black" if value is not None else "#566271"
            axes.text(x + 0.5, y + 0.5, text, ha="center", va="center_baseline", color=ink)
    axes.set_xticks(
        [x + 0.5 for x in range(len(tests))], [wrapped(t, 44 // len(tests)) for t in tests]
    )
    axes.set_yticks([y + 0.5 for y in labels], labels.values())
    axes.set(xlabel="Tested on", ylabel="Trained on", xlim=(0, len(tests)), ylim=(len(lines), 0))
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    return figure
