"""A row of the study's tables as the page's scripts know it: its name and its numbers."""

import math
from statistics import fmean
from typing import Any

from se_cli.report.study.page.links import slice_key
from se_cli.report.study.view import TaskView
from se_cli.report.table import shown
from se_cli.study.analysis.example_scores import from_line
from se_cli.study.analysis.results import Row


def system(view: TaskView, row: Row) -> dict[str, Any]:
    """The numbers are the study's own, as its tables show them."""
    place = view.place(row)
    measures: dict[str, dict[str, Any]] = {}
    for label, measure in row.measures.items():
        clean = measure.clean if row.leaked else measure.value
        measures[label] = {
            "name": measure.metric,
            "value": shown(measure.value),
            "clean": None if clean is None else shown(clean),
            "slices": {},
            "differences": {
                test.rows[1]: shown(test.difference)
                for own, test in view.labelled_tests
                if (own, test.rows[0]) == (label, place)
            },
        }
    for by, parts in row.slices.items():
        measures[view.main_label]["slices"] |= {
            slice_key(by, p.name): shown(p.value) for p in parts
        }
    return {
        "row": place,
        "name": shown(view.full_name(row)),
        "model": shown(view.name(row)),
        "condition": shown(view.condition_name(row.condition)) if len(view.conditions) > 1 else "",
        "seeds": seeds_of(view, row),
        "measures": measures,
    }


def seeds_of(view: TaskView, row: Row) -> list[int | None]:
    return list(dict.fromkeys(view.outcome.evidence.cells[place].seed for place in row.cells))


def metrics(view: TaskView) -> dict[str, dict[str, Any]]:
    """How each metric's value comes from its examples' own scores."""
    found = {}
    for label in dict.fromkeys(label for row in view.rows for label in row.measures):
        is_mean = is_binary = True
        for row in (row for row in view.rows if label in row.measures):
            lines = view.outcome.results.example_scores[view.place(row)][label]
            runs = [[value for value in from_line(line) if value is not None] for line in lines]
            is_mean &= math.isclose(
                fmean(map(fmean, runs)), row.measures[label].value, abs_tol=1e-5
            )
            is_binary &= all({0, 100}.issuperset(run) for run in runs)
        # A pooled score of texts, such as compile-rate, has no right or wrong examples.
        is_binary &= is_mean or view.outcome.evidence.task(view.task).kind == "classification"
        found[label] = {"isMean": is_mean, "isBinary": is_binary}
    return found
