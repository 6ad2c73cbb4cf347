"""The charts of one task of a study. matplotlib is loaded only to draw one."""

from dataclasses import dataclass

from se_cli.report.study.view import TaskView


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    svg: str
    pdf: bytes


def charts(view: TaskView) -> list[Chart]:
    if not view.scored_models:
        return []
    from se_cli.report.study.charts.choosing import figures
    from se_cli.report.study.charts.style import house_style, saved

    with house_style():
        return [
            Chart(f"{view.task}-{name}", caption, *saved(figure))
            for name, caption, figure in figures(view)
        ]
