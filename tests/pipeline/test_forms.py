"""An answer in another form than its reference is converted or refused, and never scored 0."""

import csv
import lzma

import pytest

import datasets_se
import evalkit
from se_cli.errors import StudyError
from se_cli.tasks import find_task, prepare_predictions, prepare_references

REPAIR = find_task("vulnerability-repair")
BUGGY = 'int get(int *a, int i) {\n  log("at i");\n  return a[i];\n}'
FIXED = 'int get(int *a, int i) {\n  log("at i");\n  if (i < 0) return 0;\n  return a[i];\n}'
WRONG = FIXED.replace("< 0", "> 0")
SOURCE, EDIT = datasets_se.encode_edit(BUGGY, FIXED, "c")
WRONG_EDIT = datasets_se.encode_edit(BUGGY, WRONG, "c")[1]


def scores(examples, answers, metric="accuracy@1", **options):
    rows = [
        {"id": row["id"], "outputs": [{"value": answer}]}
        for row, answer in zip(examples, answers, strict=True)
    ]
    prepared = prepare_predictions(REPAIR, examples, rows, language="c", **options)
    references = prepare_references(examples, **options)
    return list(evalkit.score(prepared, references, metric, language="c").per_example)


def copies(count, input, target, **meta):
    return [{"id": str(i), "input": input, "target": target, "meta": meta} for i in range(count)]


@pytest.mark.parametrize("whole_functions", [False, True])
@pytest.mark.parametrize("metric", ["accuracy@1", "exact-match"])
def test_functions_and_edits_against_an_edit(metric, whole_functions):
    answers = [FIXED, f"/* Checked. */ {FIXED}", EDIT, WRONG, BUGGY, WRONG_EDIT]
    found = scores(copies(6, SOURCE, EDIT), answers, metric, whole_functions=whole_functions)
    assert found == [100, 100, 100, 0, 0, 0]


@pytest.mark.parametrize("source", [SOURCE, BUGGY])
def test_edits_against_a_function(source):
    assert scores(copies(3, source, FIXED), [EDIT, WRONG_EDIT, FIXED]) == [100, 0, 100]


def test_real_names_against_abstract_ones():
    (source, edit), names = datasets_se.abstract([SOURCE, EDIT], "c", tagged=True)
    assert edit != EDIT
    answers = [edit, EDIT, FIXED, WRONG_EDIT, WRONG]
    assert scores(copies(5, source, edit, names=names), answers) == [100, 100, 100, 0, 0]


@pytest.mark.parametrize(
    ("source", "target", "answer", "words"),
    [
        ("", EDIT, FIXED, "whole functions and the references are edits"),
        ("", FIXED, EDIT, "are edits"),
        (BUGGY, FIXED, "if (i < 0) return 0;", "hunks and the references are whole functions"),
        ("return a[i];", "if (i < 0) return 0;", FIXED, "whole functions and the references are h"),
        (SOURCE, EDIT, "a ; <S2SV_hunk> b ;", "are hunks"),
    ],
)
def test_what_cannot_be_converted_is_refused(source, target, answer, words):
    with pytest.raises(StudyError, match=words):
        scores(copies(3, source, target), [answer] * 3)


@pytest.mark.parametrize("target", [EDIT, FIXED])
def test_merely_bad_output_is_scored(target):
    assert scores(copies(3, SOURCE, target), ["return a [ i ] ;", "( ( (", "x"]) == [0, 0, 0]


def test_the_whole_function_that_a_chat_model_wrote(se, shared):
    folder = shared / "faults/scoring/whole-function"
    task = ("--task", "vulnerability-repair", "--references", folder / "data", "--json")
    result = se("eval", "score", folder / "pred.jsonl", *task).json
    assert result["scores"]["accuracy@1"]["value"] == 100


def test_the_functions_of_real_fixing_commits(shared):
    with lzma.open(shared / "datasets/data/vulrepair/applied_patches.csv.xz", "rt") as file:
        rows = list(csv.DictReader(file))
    examples = [
        {"id": str(i), "input": row["source"], "target": row["target"]}
        for i, row in enumerate(rows)
    ]
    fixed = [datasets_se.unlex(row["fixed_tokens"]) for row in rows]
    assert scores(examples, fixed) == [100] * 66
    assert scores(examples, [row["source"].partition(" ")[2] for row in rows]) == [0] * 66
