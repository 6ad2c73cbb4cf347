"""Which charts a task gets, by what its study varies."""

from collections.abc import Iterator

from matplotlib.figure import Figure

from se_cli.report.study.charts.bars import score_bars, slice_bars
from se_cli.report.study.charts.heat_maps import heat_maps
from se_cli.report.study.charts.points import curves, quality_and_cost
from se_cli.report.study.tables.costs import costs
from se_cli.report.study.tables.slices import slice_title
from se_cli.report.study.view import TaskView


def figures(view: TaskView) -> Iterator[tuple[str, str, Figure]]:
    """Each with its name and caption."""
    cells = [view.cell(row) for row in view.scored_models]
    metric = view.main_heading
    if all(cell.at is not None for cell in cells):
        yield "curve", f"{metric}, with 95% intervals as bands.", curves(view)
    else:
        yield "scores", f"{metric}, with 95% intervals. Baselines are grey.", score_bars(view)
    is_crossed = any(cell.train not in (None, cell.test) for cell in cells)
    if is_crossed and len({cell.test for cell in cells}) > 1:
        yield "heat-map", f"{metric} by training and test data.", heat_maps(view)
    for number, by in enumerate(view.scored_models[0].slices, 1):
        caption = f"{metric} by {slice_title(by)}, with 95% intervals and the number of examples."
        yield f"slices-{number}", caption, slice_bars(view, by)
    if any(costs(view)):
        yield "cost", f"{metric} against time and against memory.", quality_and_cost(view)
