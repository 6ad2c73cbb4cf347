"""One task's main score on groups of its test examples."""

from collections.abc import Iterator
from dataclasses import replace

from se_cli.report.study.tables.scores import with_interval
from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Table, Traced, table_of
from se_cli.study.analysis.results import Part, Row

_LARGEST_GROUPS = 10
_SLICE_TITLES = {"cwe": "CWE", "length": "input length", "in_train": "overlap with training data"}


def slice_title(by: str) -> str:
    return _SLICE_TITLES.get(by, by)


def shown_parts(row: Row, by: str) -> list[Part]:
    return row.slices[by][:_LARGEST_GROUPS]


def shown_groups(row: Row, by: str) -> list[str]:
    return [part.name for part in shown_parts(row, by)]


def slice_tables(view: TaskView) -> Iterator[Table]:
    for number, by in enumerate(view.outcome.evidence.slices.get(view.task, ()), 1):
        rows = [row for row in view.rows if row.slices]
        groups = dict.fromkeys(name for row in rows for name in shown_groups(row, by))
        lines: list[list[Cell]] = [
            [
                group,
                part.n,
                *view.leading(row),
                Traced(
                    with_interval(part.value, part.interval),
                    replace(view.source(row), group=(by, group)),
                ),
            ]
            for group in groups
            for row in rows
            for part in row.slices[by]
            if part.name == group
        ]
        total = len({part.name for row in rows for part in row.slices[by]})
        yield table_of(
            f"{view.task}-by-{by if by in _SLICE_TITLES else number}",
            f"{view.title}: {view.main_heading} by {slice_title(by)}",
            ["Group", "Examples", *view.leading(), view.main_heading],
            lines,
            [f"The {len(groups)} largest of {total} groups; slices.csv has all."]
            * (total > len(groups)),
        )
