"""A task's answer, in the order in which people ask."""

from se_cli.report.study.answer.caveats import caveats
from se_cli.report.study.answer.question import on_conditions, on_costs, on_slices
from se_cli.report.study.answer.systems import on_baselines, on_systems
from se_cli.report.study.view import TaskView


def answer(view: TaskView) -> list[str]:
    """Two to six short statements, whatever the study's size."""
    doubts = " ".join(caveats(view))
    if not view.scored_models:
        return list(filter(None, ["No system has a score.", doubts]))
    question = [*on_conditions(view), *on_slices(view), *on_costs(view)]
    question[1:] = [" ".join(question[1:])]
    return list(filter(None, [*on_systems(view), *question, on_baselines(view), doubts]))
