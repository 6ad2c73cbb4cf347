"""What stands under the table that answers a study."""

import pytest

from se_cli.report.study.sections import build_report
from se_cli.study.analysis.evidence import Quote
from tests.study.invented import Condition, report_of


def test_folds_are_noted_for_their_own_task_alone():
    folded = Condition("d", {"a": 1}, cell={"fold": 0})
    report = report_of(folded, Condition("e", {"a": 1}, task="summarization"))
    assert [bool(section.cautions) for section in report.sections] == [True, False]


def test_a_small_overlap_is_a_note_of_the_table():
    report = report_of(Condition("d", {"a": 50}, clean={"a": 49.5}, leaked=1))
    assert "raining data" not in " ".join(report.sections[0].answer)
    assert "Test examples that also occur in training data: 1 of 100 in d." in report.summary.notes


@pytest.mark.parametrize("conditions", [["d"], ["d", "e"]])
def test_a_quoted_number_stands_beside_ours_with_its_caveat(conditions):
    quote = Quote(source="Table 2", metric="exact-match", value=44.4, notes=["It leaked."])
    table = report_of(
        *(Condition(name, {"a": 50}, quotes={"a": [quote]}) for name in conditions)
    ).summary
    assert any(44.4 in row for row in table.rows)
    assert "It leaked." in table.notes


def test_a_table_says_what_baselines_learned_from_where_systems_learned_from_more():
    report = report_of(Condition("d", {"a": 30}, baseline=1))
    assert not any("learn from" in note for note in report.summary.notes)
    cells = report.outcome.evidence.cells
    cells[0] = cells[0].model_copy(update={"train": "other"})
    assert (
        "Baselines always learn from the training split of the dataset that they are tested on."
        in build_report(report.outcome).summary.notes
    )


@pytest.mark.parametrize("system", ["a", "chat"])
def test_code_that_was_reduced_to_words_is_said_to_be(system):
    data = {"d": {"origin": {"steps": [{"step": "transform", "words": True}]}, "notes": []}}
    report = report_of(Condition("d", {system: 1}, cell={"provenance": {"data": data}}))
    [note] = (note for note in report.summary.notes if "lower-case words" in note)
    assert ("no fair test" in note) == (system == "chat")


def test_one_seed_is_said_only_of_the_models_that_had_one():
    outcome = report_of(Condition("d", {"a": 50, "b": 40})).outcome
    outcome.results.rows[0] = outcome.results.rows[0].model_copy(update={"seeds": 3})
    assert any(
        n.startswith("Some models were trained") for n in build_report(outcome).summary.notes
    )


def test_systems_that_were_judged_on_unlike_bugs_are_named_with_their_counts():
    report = report_of(Condition("d", {"a": 50, "b": 40, "c": 1}, judged={"a": 80, "b": 90}))
    assert any("of 100: 80 for a and 90 for b. A paired" in n for n in report.summary.notes)
