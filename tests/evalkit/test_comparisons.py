import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalkit
from evalkit import EvalError
from tests.evalkit.rows import scored

approx = pytest.approx


def right(outcomes, metric="exact-match"):
    return scored(metric, ["a" if outcome else "b" for outcome in outcomes], "a" * len(outcomes))


def test_tied_ranks_are_exact():
    assert evalkit.wilcoxon([1, 1, 2, -2, 3, 4], [0] * 6).p == approx(0.1875)


def test_rounding_noise_is_a_zero_or_a_tie():
    assert evalkit.wilcoxon([0.1 + 0.2] * 30, [0.3] * 30).p == 1
    noisy = evalkit.wilcoxon([0.2, 0.8, 0.3, 0.6, 0.9, 0.5], [0.1, 0.7, 0.1, 0.8, 0.6, 0.1])
    assert noisy.p == approx(0.1875)


def test_zeros_do_not_make_a_few_differences_significant():
    assert evalkit.wilcoxon([1] * 4 + [0] * 96, [0] * 100).p == approx(2 / 2**4)


@given(st.lists(st.integers(-40, 40).filter(bool), min_size=14, max_size=70))
def test_wilcoxon_equals_scipy(gaps):
    from scipy.stats import wilcoxon

    assert evalkit.wilcoxon(gaps, [0] * len(gaps)).p == approx(wilcoxon(gaps).pvalue)


def test_mcnemar_uses_the_pairing():
    a, b = [1] * 58 + [0] * 42, [1] * 50 + [0] * 50
    assert evalkit.mcnemar(a, b).p == approx(2 / 2**8)
    (result,) = evalkit.compare({"A": right(a), "B": right(b)})
    assert (result.test, result.p, result.effect_size) == ("exact McNemar", approx(2 / 2**8), 1)
    assert 0 < result.interval[0] < result.difference == approx(8)
    assert result.verdict.startswith("A beats B on exact-match by 8.00 points")


@pytest.mark.parametrize("test", [evalkit.wilcoxon, evalkit.mcnemar])
@pytest.mark.parametrize(("a", "b"), [([1], [1, 0]), ([], []), ([np.nan], [1]), (["x"], [1])])
def test_unusable_pairs(test, a, b):
    with pytest.raises(EvalError):
        test(a, b)


@pytest.mark.parametrize("metric", ["exact-match", "rouge-l", "bleu-corpus"])
@pytest.mark.parametrize("test", ["auto", "wilcoxon", "wilcoxon-blocks", "bootstrap"])
def test_a_run_against_itself(metric, test):
    run = right([1, 0, 1] * 10, metric)
    (result,) = evalkit.compare({"a": run, "b": run}, test=test, resamples=200)
    assert (result.p, result.difference, result.interval, result.winner) == (1, 0, (0, 0), None)
    assert result.verdict.startswith("No evidence of a difference")


@pytest.mark.parametrize(
    ("metric", "n", "test"),
    [
        ("exact-match", 20, "exact McNemar"),
        ("rouge-l", 20, "paired t test"),
        ("bleu-corpus", 20, "jackknife t test"),
    ],
)
def test_the_test_fits_the_metric(metric, n, test):
    (result,) = evalkit.compare({"a": right([0] * n, metric), "b": right([1] * n, metric)})
    assert (result.test, result.winner, result.effect_size) == (test, "b", -1)


def test_blocks_are_consecutive_and_the_last_takes_the_rest():
    a = right([1] * 10 + [0] * 28 + [1] * 7)
    (result,) = evalkit.compare({"a": a, "b": right([0] * 45)}, test="wilcoxon-blocks")
    assert result.p == approx(2 / 2**6)


def test_holm():
    systems = {str(k): right([1] * k + [0] * (20 - k)) for k in (0, 6, 7, 10)}
    apart = [evalkit.compare(systems, pairs=[(k, "0")])[0] for k in ("6", "7", "10")]
    together = evalkit.compare(systems, pairs=[(k, "0") for k in ("6", "7", "10")])
    assert [c.p_adjusted for c in together] == approx([2 / 2**6, 2 * 2 / 2**7, 3 * 2 / 2**10])
    assert evalkit.adjust(apart) == together
    assert apart[0].winner == "6"
    assert evalkit.adjust(apart[:1] * 2)[0].verdict.startswith("No evidence")


def test_ranks_that_contradict_the_means_name_no_winner():
    wanted = ["a b c d e f g h i j"] * 40
    often = scored("rouge-l", wanted[:35] + ["x"] * 5, wanted)
    steady = scored("rouge-l", ["a b c d e f g h i x"] * 40, wanted)
    (result,) = evalkit.compare({"often": often, "steady": steady}, test="wilcoxon")
    assert result.difference < 0 < result.effect_size
    assert result.p < 0.05
    assert result.verdict.startswith("No clear winner")


def test_runs_are_paired_by_id():
    rows = [{"id": i, "outputs": [{"value": "ab"[i % 3 == 0]}]} for i in range(30)]
    wanted = [{"id": i, "target": "a"} for i in range(30)]
    a, b = (evalkit.score(rows, order, "rouge-l") for order in (wanted, wanted[::-1]))
    assert evalkit.compare({"a": a, "b": b})[0].interval == (0, 0)


def test_unlike_scores_are_refused():
    a, b = scored("rouge-l", "ab", "ab"), scored("rouge-l", "ab", "ac")
    with pytest.raises(EvalError, match="refs:"):
        evalkit.compare({"a": a, "b": b})
    assert evalkit.compare({"a": a, "b": b}, same_references=False)[0].difference == 50
    with pytest.raises(EvalError, match="different ids"):
        evalkit.compare({"a": a.subset("0"), "b": a.subset("1")}, same_references=False)
    with pytest.raises(EvalError, match="bleu-smoothed against bleu-corpus"):
        evalkit.compare({m: scored(m, "a", "a") for m in ("bleu-smoothed", "bleu-corpus")})
    with pytest.raises(EvalError, match="right-or-wrong"):
        evalkit.compare({"a": a, "b": a}, test="mcnemar")
    f1 = scored("f1", [0, 1], [1, 1])
    with pytest.raises(EvalError, match="single example has no f1"):
        evalkit.compare({"a": f1, "b": f1}, test="wilcoxon")


def test_a_gap_within_the_spread_of_seeds_is_no_evidence():
    def seeds(*counts):
        return [right([1] * k + [0] * (400 - k)) for k in counts]

    base = seeds(198, 200, 202)
    (wide,) = evalkit.compare({"a": seeds(140, 240, 340), "b": base})
    (narrow,) = evalkit.compare({"a": seeds(238, 240, 242), "b": base})
    assert (wide.difference, wide.spread_a, wide.spread_b) == approx((10, 25, 0.5))
    assert (wide.winner, narrow.winner) == (None, "a")
    assert evalkit.compare({"a": base[:1] * 2, "b": base[:1] * 2})[0].p == 1


def equal_systems(random, metric, n, runs=1, seed_effect=0.0):
    """Two systems of one skill, on examples that differ in difficulty."""
    ease = random.uniform(0.3, 0.8, n)
    words = np.array(list("abcdefgh"))

    def run():
        chance = ease + random.normal(0, seed_effect)
        if metric == "exact-match":
            return right(random.random(n) < chance)
        if metric == "f1":
            truth = np.arange(n) % 2
            return scored("f1", (truth ^ (random.random(n) > chance)).tolist(), truth.tolist())
        kept = np.where(random.random((n, 8)) < chance[:, None], words, "x")
        return scored(metric, list(map(" ".join, kept.tolist())), [" ".join(words)] * n)

    return {name: [run() for _ in range(runs)] for name in "ab"}


@pytest.mark.parametrize(
    ("test", "setting"),
    [
        ("mcnemar", ("exact-match", 200)),
        ("wilcoxon", ("rouge-l", 60)),
        ("wilcoxon-blocks", ("rouge-l", 60)),
        ("bootstrap", ("bleu-corpus", 110)),
        ("permutation", ("f1", 60)),
        ("auto", ("exact-match", 100, 3, 0.1)),
    ],
)
def test_each_test_rejects_a_true_null_at_about_its_level(test, setting):
    random = np.random.default_rng(0)
    results = [
        evalkit.compare(equal_systems(random, *setting), test=test, resamples=200, seed=trial)[0]
        for trial in range(500)
    ]
    assert 0.02 <= np.mean([result.p < 0.05 for result in results]) <= 0.08
    assert np.mean([c.interval[0] <= 0 <= c.interval[1] for c in results]) >= 0.9
