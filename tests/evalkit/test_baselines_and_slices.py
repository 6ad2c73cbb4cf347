import math

import pytest

import evalkit
from tests.evalkit.rows import predictions, references, scored


def examples(*pairs):
    return [{"id": str(i), "input": a, "target": b} for i, (a, b) in enumerate(pairs)]


def answers(rows):
    return [row["outputs"][0]["value"] for row in rows]


def test_the_majority_label_has_high_accuracy_and_no_f1():
    wanted = references(*[0] * 95, *[1] * 5)
    rows = evalkit.baselines("bug-detection", wanted)["majority label"]
    assert [evalkit.score(rows, wanted, m).value for m in ("accuracy", "f1")] == [95, 0]
    from_train = evalkit.baselines("bug-detection", wanted, references(1, 1, 0))
    assert set(answers(from_train["majority label"])) == {1}


def test_copy_and_lookup():
    wanted = examples(("f(a);", "f(b);"), ("g();", "h();"))
    train = examples(("f ( a ) ;", "f(c);"), ("f(a);", "f(b);"), ("f(a) ;", "f(b);"))
    found = evalkit.baselines("bug-fixing", wanted, iter(train))
    assert answers(found["copy the input"]) == ["f(a);", "g();"]
    assert answers(found["training-set lookup"]) == ["f(b);", ""]
    assert evalkit.score(found["training-set lookup"], wanted, "accuracy@50").value == 50
    assert list(evalkit.baselines("bug-fixing", wanted, references("f(b);"))) == ["copy the input"]


def test_the_constant_summary_is_the_best_on_train():
    summaries = ["close it now", "get the user name", "get the file name", "get the the user id"]
    wanted = references("close it now")
    found = evalkit.baselines("summarization", wanted, iter(references(*summaries)))
    best = max(summaries, key=lambda text: scored("bleu-smoothed", [text] * 4, summaries).value)
    assert answers(found["best constant summary"]) == [best] == ["get the user name"]
    assert evalkit.baselines("summarization", wanted) == {}


def test_the_constant_summary_draws_on_all_of_a_long_training_set():
    train = references(*["first rows"] * 2000, *["later rows"] * 6000)
    found = evalkit.baselines("summarization", references("x"), iter(train))
    assert answers(found["best constant summary"]) == ["later rows"]


def test_bm25():
    wanted = examples(("user name", "getUserName"), ("close", "close_file"), ("sort", "a b c d"))
    rows = evalkit.baselines("code-search", wanted)["BM25"]
    assert [(row["rank"], row["pool"]) for row in rows] == [(1, 3), (1, 3), (3, 3)]
    assert rows[0]["outputs"][0] == {"value": "0", "score": pytest.approx(2 * math.log(8 / 3))}
    assert evalkit.baselines("code-search", wanted[2:], pool=wanted)["BM25"] == rows[2:]


def sliced(by, metas, **options):
    wanted = [
        {"id": str(i), "input": "x " * (i + 1), "target": "a", "meta": meta}
        for i, meta in enumerate(metas)
    ]
    result = evalkit.score(predictions("a", *"b" * (len(metas) - 1)), wanted, "exact-match")
    parts = evalkit.slices(result, wanted, by, **options)
    assert all(part.interval[0] <= part.value <= part.interval[1] for part in parts)
    return [(part.name, part.n, part.value) for part in parts]


def test_missing_metadata_is_a_slice():
    metas = [{"cwe": ["CWE-787"]}, {"cwe": []}, {}]
    assert sliced("cwe", metas) == [("CWE-787", 1, 100), ("unknown", 2, 0)]
    assert sliced("cwe", [{"cwe": ["A", "B"]}, {"cwe": "B"}]) == [("B", 2, 50), ("A", 1, 100)]


def test_slices_by_leakage():
    metas = [{"in_train": True}, {"in_train": "FALSE"}, {}]
    assert sliced("in_train", metas) == [("not in train", 2, 0), ("in train", 1, 100)]
    assert sliced("in_train", [{}, {}]) == [("unknown", 2, 50)]


def test_slices_by_length():
    assert sliced("length", [{}] * 10)[::4] == [("1-2 tokens", 2, 50), ("9-10 tokens", 2, 0)]
    assert sliced("length", [{}] * 9, edges=[4]) == [("1-4 tokens", 4, 25), ("5-9 tokens", 5, 0)]
