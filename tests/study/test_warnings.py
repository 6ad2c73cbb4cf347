"""A study gives each kind of warning once."""

import pytest

from se_cli.report.study.warnings import task_warnings
from tests.study.invented import Condition, report_of


def test_a_warning_gives_shares_of_unlike_totals_and_names_its_conditions():
    def cut(name, *warnings):
        return Condition(name, {"a": 1}, cell={"warnings": warnings})

    report = report_of(
        cut("d", "156 of 201 inputs were cut."), cut("e", "240 of 400 inputs were cut."), cut("f")
    )
    assert report.sections[0].warnings == [
        'a: up to 78% of the inputs were cut. This concerns only "d" and "e".'
    ]


@pytest.mark.parametrize(
    ("warning", "first", "second", "merged"),
    [
        (
            "{} of 20 bugs have no candidates: {}.",
            (1, "'x'"),
            (5, "'u', 'v', 'w' and 2 more"),
            "a: up to 5 of 20 bugs have no candidates.",
        ),
        (
            "{} of 20 bugs are unjudged. Left out: {}.",
            (1, "'x'"),
            (2, "'u' and 'v'"),
            "a: up to 2 of 20 bugs are unjudged.",
        ),
    ],
)
def test_a_shared_warning_drops_each_systems_own_examples(warning, first, second, merged):
    def warned(name, parts):
        return Condition(name, {"a": 1}, cell={"warnings": [warning.format(*parts)]})

    assert report_of(warned("d", first), warned("e", second)).sections[0].warnings == [merged]


def test_few_systems_keep_their_own_counts_and_nothing_is_said_twice():
    report = report_of(Condition("d", {"a": 1, "b": 2}))
    for row, n in zip(report.outcome.results.rows, (4, 12), strict=True):
        row.warnings.append(f"{n} of 20 bugs have no candidates: 'x' and {n - 1} more.")
        row.warnings.append(f"{n} of 20 predictions are empty; they are scored, not skipped.")
    assert task_warnings(report.sections[0].view) == [
        "a: 4 of 20 bugs have no candidates. Likewise b (12 of 20)."
    ]


def test_one_warning_over_seeds_and_systems_is_given_once():
    report = report_of(Condition("d", {"a": 1, "b": 2}))
    for row, count in zip(report.outcome.results.rows, ("12 to 74", "8"), strict=True):
        row.warnings.append(f"{count} of 1706 predictions are empty.")
    assert task_warnings(report.sections[0].view) == [
        "a: up to 74 of 1706 predictions are empty. Likewise b (8 of 1706)."
    ]
