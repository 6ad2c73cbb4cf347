"""A study's results for programs: the --json object, and CSV tables with one number a field."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from se_cli.report.study.sections import Report, task_tables
from se_cli.report.study.tables import replies
from se_cli.report.table import Table
from se_cli.study import Outcome

_CELL_FIELDS = {"task", "model", "kind", "condition", "train", "test", "seed", "fold", "settings"}
_FURTHER_FIELDS = {"error", "synthetic", "cost", "published", "warnings"}


def as_json(report: Report) -> dict[str, Any]:
    outcome = report.outcome
    cells = [
        cell.model_dump(mode="json", include=_CELL_FIELDS | _FURTHER_FIELDS)
        | {
            "scores": {name: score.model_dump() for name, score in scores.items()},
            "replies": replies.cell_fields(cell, outcome.root),
            "revision": cell.provenance.get("revision"),
            "references": str(outcome.root / cell.references),
            "predictions": str(outcome.root / cell.predictions) if cell.predictions else None,
        }
        for cell, scores in zip(outcome.evidence.cells, outcome.results.scores, strict=True)
    ]
    views = [replace(section.view, is_for_people=False) for section in report.sections]
    tables = [table for view in views for table in task_tables(view, replies.spent_in(view))]
    tables += [report.literature] if report.literature else []
    return {
        "title": report.title,
        "preset": outcome.evidence.preset,
        "answer": {section.view.task: list(section.answer) for section in report.sections},
        "notices": list(report.notices),
        "cells": [cell for cell in cells if cell["kind"] != "baseline"],
        "baselines": [cell for cell in cells if cell["kind"] == "baseline"],
        "rows": [row.model_dump(mode="json", exclude={"cells"}) for row in outcome.results.rows],
        "comparisons": [test.model_dump(mode="json") for test in outcome.results.comparisons],
        "findings": [finding.model_dump() for finding in outcome.results.findings],
        "tables": {table.name: table.as_json() for table in tables},
    }


def numeric_tables(outcome: Outcome) -> Iterator[Table]:
    rows, cells = outcome.results.rows, outcome.evidence.cells
    yield Table(
        "scores",
        "Every score",
        [
            *("task", "condition", "model", "kind", "train", "test", "n", "in_train", "seeds"),
            *("metric", "value", "low", "high", "seed_sd", "clean", "signature"),
        ],
        [
            [
                *(row.task, row.condition, row.model, cell.kind, cell.train, cell.test),
                *(m.n or row.n, row.leaked, row.seeds),
                *(m.metric, m.value, *m.interval, m.spread, m.clean, m.signature),
            ]
            for row in rows
            for cell in [cells[row.cells[0]]]
            for m in row.measures.values()
        ],
    )
    yield Table(
        "comparisons",
        "Every paired test",
        [
            *("task", "question", "a", "b", "metric", "n", "difference", "low", "high"),
            *("test", "p", "p_adjusted", "effect_size", "verdict"),
        ],
        [
            [
                *(t.task, t.question, t.a, t.b, t.metric, t.n, t.difference, *t.interval),
                *(t.test, t.p, t.p_adjusted, t.effect_size, t.verdict),
            ]
            for t in outcome.results.comparisons
        ],
    )
    yield Table(
        "slices",
        "Every slice",
        ["task", "condition", "model", "by", "group", "n", "value", "low", "high"],
        [
            [row.task, row.condition, row.model, by, part.name, part.n, part.value, *part.interval]
            for row in rows
            for by, parts in row.slices.items()
            for part in parts
        ],
    )
