"""The expected numbers were printed by release 352d977."""

import pytest

import evalkit
from evalkit.superseded import statistics
from tests.evalkit.rows import scored


def run(metric, n, step):
    if metric == "f1":
        return scored(metric, [int(i % step == 0) for i in range(n)], [i % 2 for i in range(n)])
    texts = [" ".join("abcdef"[: 6 - i % step]) for i in range(n)]
    return scored(metric, texts, ["a b c d e f"] * n)


@pytest.mark.parametrize(
    ("metric", "n", "steps", "test", "p", "interval"),
    [
        ("exact-match", 1200, ([2], [3]), "exact McNemar", 2.392578e-16, (12.833333, 20.583333)),
        ("rouge-l", 30, ([4], [5]), "Wilcoxon signed-rank", 0.07644209, (-0.402441, 16.736666)),
        ("f1", 40, ([3], [5]), "paired permutation", 0.49965, (-18.75, 43.27957)),
        ("bleu-corpus", 200, ([4], [5]), "paired bootstrap", 0.00059994, (5.645416, 16.719394)),
        ("rouge-l", 30, ([3, 4], [5, 6, 6]), "t test over", 0.02052715, (4.161513, 28.829429)),
    ],
)
def test_the_released_comparisons(metric, n, steps, test, p, interval):
    a, b = ([run(metric, n, step) for step in own] for own in steps)
    [found] = statistics.compare({"a": a, "b": b})
    assert found.test.startswith(test)
    assert (found.p, *found.interval) == pytest.approx((p, *interval), rel=1e-5, abs=0)
    assert found.winner == ("a" if p < 0.05 else None)


def test_the_released_winner_ignores_the_interval_even_after_the_correction():
    wanted = ["a b c d e f g h i j"] * 40
    often = scored("rouge-l", wanted[:37] + ["x"] * 3, wanted)
    steady = scored("rouge-l", ["a b c d e f g h i x"] * 40, wanted)
    [found] = evalkit.adjust(statistics.compare({"often": often, "steady": steady}))
    assert found.interval[0] < 0
    assert found.winner == "often"


def test_the_released_intervals_over_seeds():
    seeds = [run("rouge-l", 30, step) for step in (3, 5)]
    assert statistics.interval(seeds) == pytest.approx((76.754092, 86.932137))
    rows = [{"id": str(i), "meta": {"early": i < 10}} for i in range(30)]
    assert statistics.slices(seeds, rows, "early")[1].interval == pytest.approx(
        (73.757361, 91.132446)
    )
