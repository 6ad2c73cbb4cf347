"""What papers use most, beside what scored best here."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from se_cli.errors import StudyError
from se_cli.files import read_manifest
from se_cli.report.claims import highest
from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Table, Traced, table_of
from se_cli.study.analysis.results import Row

Literature = Mapping[str, Sequence[Sequence[str]]]
"""For each task, the models that each included paper on it uses."""

MOST_USED = "most-used-and-best"
_SURVEY_FORMAT = 1

# The survey's name for each task.
APPLICATIONS = {
    "summarization": "Code Summarization",
    "bug-fixing": "Bug Fixing",
    "bug-detection": "Bug Detection",
    "code-search": "Code Search",
    "vulnerability-repair": "Vulnerability Repair",
}


def read_literature(path: Path) -> Literature:
    """Read the folder that `se survey count --out` wrote, or its --json output."""
    file = path / "survey.json" if path.is_dir() else path
    survey = read_manifest(file, _SURVEY_FORMAT)
    try:
        papers = [p for p in survey["papers"] if p["status"] == "included"]
        return {
            task: [list(p["models_used"]) for p in papers if application in p["applications"]]
            for task, application in APPLICATIONS.items()
        }
    except (LookupError, TypeError) as error:
        raise StudyError(f"{file} is not the output of `se survey count`.") from error


def most_used_table(views: Sequence[TaskView], literature: Literature) -> Table:
    rows: list[list[Cell]] = []
    for view in views:
        papers = literature.get(view.task, ())
        uses = Counter(model for models in papers for model in set(models))
        most = max(uses.values(), default=0)
        favourites = sorted(model for model, count in uses.items() if count == most)
        for condition in view.conditions:
            models = [row for row in view.scored_models if row.condition == condition]
            if not models or view.cell(models[0]).against:
                continue
            best = highest({row.model: view.main(row).value for row in models})
            ran = [r for r in models if _plain(r.model) in map(_plain, favourites)]
            rows.append(
                [
                    view.title,
                    ", ".join(favourites) or None,
                    f"{most} of {len(papers)}",
                    _highest(view, ran) if ran else None,
                    ", ".join(best),
                    _highest(view, models),
                    f"{view.metric_of(models)} on {view.cell(models[0]).test}",
                ]
            )
    return table_of(
        MOST_USED,
        "The most used model beside the highest scoring one",
        ["Task", "Most used", "Papers", "Its score", "Highest scoring", "Score", "Measure"],
        rows,
        [
            "Highest scoring is among the models that ran here; the paired tests say whether its "
            "lead is evidence. The most used model has a score only if it ran."
        ],
    )


def _highest(view: TaskView, rows: Sequence[Row]) -> Traced:
    row = max(rows, key=lambda row: view.main(row).value)
    return Traced(view.main(row).value, view.source(row))


def _plain(model: str) -> str:
    return re.sub(r"\W", "", model.casefold())
