"""Which of a study's metrics each test belongs to."""

from collections.abc import Iterable, Iterator, Sequence

from se_cli.pipeline.cutoffs import shared_name
from se_cli.study.analysis.results import Row, Test


def labelled(rows: Sequence[Row], tests: Iterable[Test]) -> Iterator[tuple[str, Test]]:
    """Each test after its metric's key in the rows' measures.

    A test records only the metric's name, and with one candidate accuracy@beam is named accuracy@1
    too. Such tests come in the order of their metrics.
    """
    taken = set()
    for test in tests:
        a, b = (rows[place].measures for place in test.rows)
        # The baseline that a system is tested against can change with the metric.
        sides = test.rows[0] if test.question == "baselines" else test.rows
        for number, label in enumerate(a):
            name = shared_name((a[label].metric, b[label].metric), label)
            key = (test.question, sides, label)
            if name == test.metric and test.is_main == (number == 0) and key not in taken:
                taken.add(key)
                yield label, test
                break
