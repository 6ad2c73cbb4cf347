import json
from pathlib import Path

import pytest

TASK = ("--task", "bug-fixing", "--references", "bugs.jsonl", "--language", "python")
BUGS = range(30)


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def judged(name, verdict_of, value="pass"):
    rows = ({"id": f"b{n}", "outputs": [{"value": value, "verdict": verdict_of(n)}]} for n in BUGS)
    write(name, rows)


@pytest.fixture(autouse=True)
def bugs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "def f(a, b):\n    return a {} b + {}"
    write(
        "bugs.jsonl",
        (
            {"id": f"b{n}", "input": code.format("-", n), "target": code.format("+", n)}
            for n in BUGS
        ),
    )


def test_the_answer_counts_only_the_bugs_that_were_judged(se):
    judged("a.jsonl", lambda n: "unjudged" if n < 10 else "plausible")
    judged("b.jsonl", lambda n: "fails")
    alone = se("eval", "score", "a.jsonl", *TASK, "--json").json
    assert alone["answer"][0] == "On 20 judged examples, a scores 100.00 in plausible@1."
    assert list(alone["scores"]) == ["plausible@1", "exact-match", "bleu-corpus", "codebleu"]
    both = se("eval", "compare", "a.jsonl", "b.jsonl", *TASK).out
    assert both.startswith("- On their own judged examples, a has the highest")
    assert "On the examples that they share, the gap is 100.00" in both and "20 for a." in both


def test_a_baseline_without_verdicts_is_shown_where_it_wins_on_text(se):
    judged("a.jsonl", lambda n: "plausible")
    done = se("eval", "score", "a.jsonl", *TASK, "--out", "out")
    assert 'But in bleu-corpus, "copy the input"' in done.out
    assert "copy the input (baseline)" in done.out
    assert "se eval run FILE" in done.out.splitlines()[-1]


@pytest.mark.parametrize("verdict", ["unjudged", "looks good"])
def test_verdicts_that_cannot_be_scored_leave_the_usual_metrics(se, verdict):
    judged("a.jsonl", lambda n: verdict)
    assert (
        next(iter(se("eval", "score", "a.jsonl", *TASK, "--json").json["scores"])) == "exact-match"
    )


def test_a_leader_by_leakage_alone_is_said_to_lose_its_place(se):
    bugs = [json.loads(line) for line in Path("bugs.jsonl").read_text().splitlines()]
    write("train.jsonl", bugs[:20])
    for name, right in (("memory", bugs[:20]), ("skill", bugs[20:])):
        rows = [{"id": b["id"], "outputs": [{"value": b["target"] * (b in right)}]} for b in bugs]
        write(f"{name}.jsonl", rows)
    flags = ("--train", "train.jsonl", "--metric", "exact-match")
    done = se("eval", "compare", "memory.jsonl", "skill.jsonl", *TASK, *flags)
    assert "Without them memory scores 0.00, and skill is highest (100.00)." in done.out
    assert "up to 20 of 30 predictions are empty" in done.err
