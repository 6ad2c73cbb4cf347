"""`se eval score` and `se eval compare`, as a user calls them."""

import csv
import json
import lzma
import subprocess
import sys
from pathlib import Path

import pytest

BUGGY = [f"int f ( int a ) {{ int b = a + {i} ; return a ; }}" for i in range(30)]
FIXED = [code.replace("return a", "return b") for code in BUGGY]
FIXING = ("--task", "bug-fixing", "--references", "test.jsonl")


def write(name, lines):
    rows = (line if isinstance(line, str) else json.dumps(line) for line in lines)
    Path(name).write_text("".join(row + "\n" for row in rows), encoding="utf-8")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(
        "test.jsonl",
        (
            {"id": str(i), "input": a, "target": b, "meta": {"project": "xy"[i // 15]}}
            for i, (a, b) in enumerate(zip(BUGGY, FIXED, strict=True))
        ),
    )
    write("half.txt", FIXED[:15] + ["return ;"] * 15)
    write("all.txt", FIXED)
    write("none.txt", BUGGY)


def test_score_with_baselines_and_slices(se):
    result = se("eval", "score", "half.txt", *FIXING, "--by", "Project", "--json").json
    assert (result["n"], list(result["scores"])) == (30, ["exact-match", "bleu-corpus", "codebleu"])
    exact = result["scores"]["exact-match"]
    assert exact["value"] == 50
    assert [(s["name"], s["n"], s["value"]) for s in exact["slices"]["project"]] == [
        ("x", 15, 100),
        ("y", 15, 0),
    ]
    assert "lang:java" in result["scores"]["codebleu"]["signature"]
    assert result["baselines"]["copy the input"]["exact-match"]["value"] == 0
    assert [c["metric"] for c in result["baselines_ahead"]] == ["bleu-corpus", "codebleu"]


def test_a_winning_baseline_is_called_out(se):
    result = se("eval", "score", "half.txt", *FIXING)
    assert "A trivial baseline wins: copy the input beats half on bleu-corpus" in result.out
    assert "reads the code as Java" in result.err
    assert "trivial" not in se("eval", "score", "all.txt", *FIXING).out


def test_the_training_set_feeds_the_lookup(se):
    result = se("eval", "score", "half.txt", *FIXING, "--train", "test.jsonl", "--json").json
    assert result["baselines"]["training-set lookup"]["exact-match"]["value"] == 100


def test_compare_corrects_over_pairs_and_metrics(se):
    metrics = ("--metric", "exact-match", "--metric", "rouge-l")
    result = se("eval", "compare", "half.txt", "all.txt", "none.txt", *FIXING, *metrics, "--json")
    found = result.json["comparisons"]
    assert [(c["a"], c["b"], c["difference"]) for c in found[:3]] == [
        ("half", "all", -50),
        ("half", "none", 50),
        ("all", "none", 100),
    ]
    assert found[2]["p_adjusted"] == pytest.approx(6 * 2 / 2**30)


def test_a_file_against_itself(se):
    result = se("eval", "compare", "half.txt", "half.txt", *FIXING, "--json").json
    assert {(c["p"], c["winner"]) for c in result["comparisons"]} == {(1, None)}
    last = se("eval", "compare", "half.txt", "half.txt", *FIXING).out.splitlines()[-1]
    assert last.startswith("No evidence of a difference")


def test_files_under_one_name_are_seeds(se):
    arguments = ("eval", "compare", "m=half.txt", "m=all.txt", "none.txt", *FIXING)
    entry = se(*arguments, "--json").json["systems"]["m"]["exact-match"]
    assert (entry["value"], entry["seeds"]) == (75, [50, 100])
    assert "35.36" in se(*arguments, "--by", "length").out


def test_out_holds_tables_and_every_example(se):
    write("=1+1.txt", FIXED)
    assert se("eval", "compare", "half.txt", "=1+1.txt", *FIXING, "--out", "out").status == 0
    with Path("out/examples.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["half: exact-match"]) for row in rows] == [100] * 15 + [0] * 15
    assert "'=1+1: codebleu" in rows[0]
    assert "exact McNemar" in Path("out/comparisons.tex").read_text()


def test_repair_reports_the_stored_beam(se):
    write("beams.jsonl", ({"id": i, "outputs": ["x", "y", fix]} for i, fix in enumerate(FIXED)))
    task = ("--task", "vulnerability-repair", "--references", "test.jsonl")
    scores = se("eval", "score", "beams.jsonl", *task, "--json").json["scores"]
    assert {name: s["value"] for name, s in scores.items()} == {"accuracy@1": 0, "accuracy@3": 100}


def test_search_and_its_pools(se):
    for pool in (30, 1000):
        write(f"{pool}.jsonl", ({"id": i, "rank": 2, "pool": pool} for i in range(30)))
    task = ("--task", "code-search", "--references", "test.jsonl", "--json")
    result = se("eval", "score", "30.jsonl", *task).json
    assert (result["scores"]["mrr"]["value"], list(result["baselines"])) == (50, ["BM25"])
    assert se("eval", "score", "1000.jsonl", *task).json["baselines"] == {}
    refused = se("eval", "compare", "30.jsonl", "1000.jsonl", *task)
    assert (refused.status, "pool:30 against pool:1000" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("score", "absent.txt"), "Cannot read absent.txt"),
        (("score", "."), "Cannot read ."),
        (("score", "half.txt", "--metric", "bleu"), "bleu-smoothed"),
        (("score", "half.txt", "--metric", "f1"), "does not measure bug-fixing"),
        (
            ("score", "half.txt", "--metric", "accuracy@5"),
            "half.txt against test.jsonl: accuracy@5",
        ),
        (("score", "half.txt", "--by", "cwe"), "Choose from: length, project"),
        (("score", "half.txt", "--language", "go"), "cannot read 'go'"),
        (("score", "half.txt", "--format", "xml"), "Unknown format"),
        (("compare", "half.txt"), "at least two"),
        (("compare", "half.txt", "all.txt", "--test", "t"), "Unknown test"),
    ],
)
def test_bad_input(se, arguments, message):
    result = se("eval", *arguments, *FIXING)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_an_unknown_task(se):
    result = se("eval", "score", "half.txt", "--task", "x", "--references", "test.jsonl")
    assert (result.status, "Choose from: summarization" in result.err) == (2, True)


def test_a_newer_format_is_refused(se):
    write("half.manifest.json", [{"format": 99}])
    result = se("eval", "score", "half.txt", *FIXING)
    assert (result.status, "format 99" in result.err) == (2, True)


def test_scoring_imports_no_torch():
    command = [sys.executable, "-X", "importtime", "-c", "from se_cli.commands import main; main()"]
    run = subprocess.run([*command, "eval", "score", "half.txt", *FIXING], capture_output=True)
    modules = {line.split()[-1] for line in run.stderr.decode().splitlines()}
    assert (run.returncode, "evalkit" in modules, "torch" in modules) == (0, True, False)


def test_copying_beats_a_real_model_on_codebleu_and_loses_on_exact_match(se, shared):
    with lzma.open(shared / "metrics/data/bugfix-small.jsonl.xz") as file:
        rows = list(map(json.loads, file))
    for name, field in [("model", "prediction"), ("copy", "buggy"), ("fixed", "reference")]:
        write(f"{name}.txt", (row[field] for row in rows))
    task = ("--task", "bug-fixing", "--references", "fixed.txt", "--resamples", 1000, "--json")
    found = se("eval", "compare", "model.txt", "copy.txt", *task).json["comparisons"]
    winners = {comparison["metric"]: comparison["winner"] for comparison in found}
    assert (winners["codebleu"], winners["exact-match"]) == ("copy", "model")
