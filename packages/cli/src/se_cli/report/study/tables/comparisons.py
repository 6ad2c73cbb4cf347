"""The paired tests of one task's main metric."""

from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Source, Table, Traced, table_of
from se_cli.study.analysis.results import Test
from se_cli.wording import listed


def _clear_of_zero(end: float) -> str:
    """Whether an interval holds 0 must show in its ends."""
    return f"{end:.2f}" if abs(end) >= 0.005 or not end else f"{end:.1g}"


def shown_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def comparison_table(view: TaskView) -> Table:
    results = view.outcome.results
    tests = [test for test in results.comparisons if test.task == view.task and test.is_main]

    def line(test: Test) -> list[Cell]:
        a, b = (view.full_name(results.rows[place]) for place in test.rows)
        ranked = [] if test.wilcoxon_p is None else [shown_p(test.wilcoxon_p)]
        low, high = map(_clear_of_zero, test.interval)
        source = Source(test.rows[0], view.main_label, against=test.rows[1])
        difference = Traced(f"{test.difference:.2f} [{low}, {high}]", source)
        return [a, b, difference, shown_p(test.p), shown_p(test.p_adjusted), *ranked]

    with_ranks = any(test.wilcoxon_p is not None for test in tests)

    return table_of(
        f"{view.task}-tests",
        f"{view.title}: paired tests of {view.main_heading}",
        ["A", "B", "A minus B", "p", "Adjusted p", *["Wilcoxon p"] * with_ranks],
        list(map(line, tests)),
        [
            f"Test: {listed(dict.fromkeys(test.test for test in tests))}. Holm's correction spans "
            "the tests of one kind: across conditions, between models, or against a baseline.",
            "Intervals are of the difference, and are not corrected. Where few examples differ, p "
            "is at least the chance that as many coins all fall alike.",
            *["Wilcoxon's signed-rank test asks who wins more examples. It is not corrected."]
            * with_ranks,
        ]
        if tests
        else [],
    )
