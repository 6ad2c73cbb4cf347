import numpy as np
import pytest

import evalkit
from evalkit import EvalError
from tests.evalkit.rows import references, scored

approx = pytest.approx


def right(outcomes):
    return evalkit.score(np.array(outcomes, dtype=int), [1] * len(outcomes), "accuracy")


def valued(values):
    return evalkit.score(list(map(str, values)), ["x"] * len(values), lambda a, b: float(a))


def test_one_seed_has_its_own_interval():
    run = scored("rouge-l", ["a b", "a", "c"], ["a b"] * 3)
    assert evalkit.interval([run]) == run.interval()


def test_seeds_that_differ_widen_the_interval():
    steady, wild = (
        evalkit.interval([right([1] * k + [0] * (400 - k)) for k in counts])
        for counts in [(200, 200, 200), (160, 200, 240)]
    )
    assert steady == approx(right([1, 0] * 200).interval(), abs=0.05)
    assert wild[0] < 30 < 70 < wild[1]


def test_no_success_still_has_an_interval():
    assert evalkit.interval([right([0] * 20)] * 3) == right([0] * 20).interval()
    missed = scored("recall", [0] * 50, [1] * 4 + [0] * 46)
    # Jeffreys' upper bound for 0 of 4 is 44.5.
    assert missed.interval() == evalkit.interval([missed] * 2) == approx((0, 44.5), abs=3)


def test_unlike_seeds_are_refused():
    with pytest.raises(EvalError, match="no score"):
        evalkit.interval([])
    with pytest.raises(EvalError, match="n:2 against n:3"):
        evalkit.interval([right([1, 0]), right([1, 0, 1])])


def test_slices_of_several_seeds():
    rows = [row | {"meta": {"p": "xxxyy"[i]}} for i, row in enumerate(references(*"11111"))]
    seeds = [right([1, 1, 1, 0, 0]), right([1, 0, 0, 0, 1])]
    x, y = evalkit.slices(seeds, rows, "p")
    assert (x.n, x.value, y.n, y.value) == approx((3, 200 / 3, 2, 25))
    assert x.interval == evalkit.interval([seed.subset("012") for seed in seeds])


def skewed_scores(random):
    return [valued(random.beta(2, 6, 15))], 25


def three_seeds(random):
    ease = random.uniform(0.2, 0.6, 150)
    return [right(random.random(150) < ease + random.normal(0, 0.06)) for _ in range(3)], 40


def few_bugs(random):
    truth = np.arange(60) < 6
    return [evalkit.score((truth & (random.random(60) < 0.3)) * 1, truth * 1, "recall")], 30


@pytest.mark.parametrize("draw", [skewed_scores, three_seeds, few_bugs])
def test_intervals_cover_the_true_score(draw):
    random = np.random.default_rng(0)
    covered = []
    for _ in range(400):
        seeds, truth = draw(random)
        low, high = evalkit.interval(seeds)
        covered.append(low <= truth <= high)
    assert 0.92 <= np.mean(covered) <= 0.995
