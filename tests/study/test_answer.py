import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from se_cli.commands.eval.study_printing import show_report
from se_cli.report.claims import Contest, on_the_lead
from se_cli.report.formats import to_csv
from se_cli.report.study import documents, records
from se_cli.report.study.answer.phrases import SPOKEN
from se_cli.report.study.sections import build_report
from se_cli.study import built_in
from se_cli.study.analysis.findings import findings
from tests.screen import lines_on_screen
from tests.study.invented import SIGNIFICANT, Condition, report_of

NO_EVIDENCE = "there is no evidence that"


def answer(*conditions, **options):
    return report_of(*conditions, **options).sections[0].answer


@pytest.mark.parametrize(
    ("scores", "sentence"),
    [
        ({"a": 50}, "a scores 50.00 in exact-match."),
        ({"a": 0, "b": 0, "c": 0}, "all 3 systems score 0.00 in exact-match."),
        ({"a": 9, "b": 20}, "b has the highest exact-match (20.00) and significantly beats a."),
        (
            {"a": 50, "b": 49, "c": 10},
            "a has the highest exact-match (50.00) and significantly beats c, but "
            f"{NO_EVIDENCE} it is better than b.",
        ),
        (
            {"a": 50, "b": 50, "c": 49},
            f"a and b share the highest exact-match (50.00), but {NO_EVIDENCE} they are better "
            "than c.",
        ),
        (
            {f"m{n}": n for n in range(30)},
            "m29 has the highest exact-match (29.00) and significantly beats 25 of the 29 other "
            f"systems, but {NO_EVIDENCE} it is better than the remaining 4.",
        ),
    ],
)
def test_which_system_is_best(scores, sentence):
    assert answer(Condition("d", scores))[0] == f"On d, {sentence}"


def test_nothing_is_claimed_of_a_pair_that_was_not_tested():
    first = answer(Condition("d", {"a": 50, "b": 10}), untested=[{"a", "b"}])[0]
    assert first == "On d, a has the highest exact-match (50.00), but it is not tested against b."


def test_the_highest_score_can_lose_on_shared_examples():
    contest = Contest("pass@1", {"a": 50, "b": 40}, {frozenset("ab"): "b"})
    assert on_the_lead(contest).endswith("(50.00), but on shared examples the test favours b.")


@pytest.mark.parametrize(
    ("baseline", "sentence"),
    [
        (None, "No trivial baseline is shown: they need the inputs or training examples."),
        (0, "No trivial baseline wins: a and b significantly beat the strongest, {}."),
        (35, "A trivial baseline wins: {} significantly beats b, though a significantly beats it."),
        (90, "A trivial baseline wins: {} significantly beats a and b."),
        (
            22,
            "The strongest trivial baseline, {}, loses significantly to a. There is no evidence "
            "that b beats it.",
        ),
    ],
)
def test_whether_a_baseline_wins(baseline, sentence):
    found = answer(Condition("d", {"a": 50, "b": 20}, baseline=baseline))[1]
    assert found == sentence.format(f'"copy the input" ({baseline or 0:.2f})')


def generalization():
    return report_of(
        Condition("B on B", {"a": 30, "b": 31}, None, "java", "java", 20),
        Condition("F on B", {"a": 10, "b": 12}, "B on B", "funcom", "java", 20),
        Condition("F on F", {"a": 40, "b": 20}, None, "funcom", "funcom", 0),
        Condition("B on F", {"a": 39, "b": 21}, "F on F", "java", "funcom", 0),
    )


def test_generalization_speaks_in_the_names_of_its_datasets():
    report = generalization()
    assert report.sections[0].answer[1:] == [
        "When trained and tested on funcom, a has the highest exact-match (40.00) and "
        "significantly beats b.",
        "Tested on java, training on funcom instead of java significantly lowers exact-match "
        "for a and b (by 19.00 to 20.00).",
        "Tested on funcom, there is no evidence that training on java instead of funcom changes "
        "exact-match.",
        'A trivial baseline wins when trained on funcom, tested on java: "copy the input" (20.00) '
        "significantly beats a and b. Every system significantly beats the strongest baseline in "
        "the 3 other conditions.",
    ]
    for document in (documents.markdown(report), documents.latex(report)):
        assert not re.search(r"\b[BF] on [BF]\b", document)


def test_the_few_conditions_in_which_a_baseline_loses_are_named():
    found = answer(
        Condition("B on B", {"a": 50}, None, "java", "java", 20),
        Condition("F on B", {"a": 20}, "B on B", "funcom", "java", 20),
        Condition("mix on B", {"a": 50}, "B on B", "both", "java", 20),
        Condition("F on F", {"a": 20}, None, "funcom", "funcom", 20),
        Condition("B on F", {"a": 20}, "F on F", "java", "funcom", 20),
    )
    assert found[-1] == (
        "Every system significantly beats the strongest baseline when trained and tested on java, "
        "and when trained on both, tested on java. No system significantly beats the strongest "
        "baseline in the 3 other conditions."
    )


def test_baselines_are_told_by_test_set_where_they_fare_differently():
    found = answer(
        Condition("java", {"a": 30}, test="java", baseline=1),
        Condition("c", {"a": 30}, test="c", baseline=29),
    )
    assert found[-1] == (
        "Every system significantly beats the strongest baseline when tested on java. No system "
        "significantly beats the strongest baseline when tested on c."
    )


def test_a_prompted_model_is_not_said_to_be_trained():
    report = report_of(
        Condition("B on B", {"a": 30, "chat": 60}, None, "java", "java"),
        Condition("F on B", {"a": 29}, "B on B", "funcom", "java"),
    )
    lead, change = report.sections[0].answer[:2]
    assert lead.startswith("On java (with any training on java), chat has the highest")
    assert change.endswith(", for the systems that ran both ways.")
    assert "Not trained here: chat." in report.summary.notes


def test_json_keeps_the_conditions_names_and_gains_the_answer():
    report = generalization()
    found = records.as_json(report)
    assert found["answer"] == {"bug-fixing": report.sections[0].answer}
    assert found["rows"][0]["condition"] == "B on B"
    assert found["tables"]["bug-fixing-scores"]["rows"][0]["Condition"] == "B on B"
    assert found["tables"]["bug-fixing-tests"]["rows"][0]["A"] == "a, B on B"


def test_the_summary_marks_and_traces_its_scores():
    report = generalization()
    table, rows = report.summary, report.outcome.results.rows
    assert to_csv(table).splitlines()[:3] == [
        "Trained on,Tested on,Examples,a,b,Baseline",
        "java,java,100,30.0,31.0,20.0",
        "funcom,java,100,10.0,12.0,20.0",
    ]
    assert table.best == {(0, 4), (1, 5), (2, 3), (3, 3)}
    assert len(table.sources) == 12
    for (y, x), source in table.sources.items():
        assert rows[source.row].measures[source.metric].value == table.rows[y][x]


def test_a_change_that_helps_one_system_and_hurts_another():
    found = answer(
        Condition("subwords", {"a": 30, "b": 30, "c": 30}),
        Condition("words", {"a": 40, "b": 10, "c": 31}, "subwords"),
        command="ablation tokenization",
    )
    assert found[1] == (
        "Going from subword tokens to word tokens significantly raises exact-match for a "
        "(by 10.00) and lowers it for b (by 20.00)."
    )


def test_a_long_series_is_summed_up_by_its_tested_steps():
    scores = [10, 20, 30, 40, 41, 42]
    beams = [
        Condition(f"beam {n + 1}", {"a": score}, f"beam {n}" if n else None)
        for n, score in enumerate(scores)
    ]
    assert answer(*beams, command="ablation beam")[1:3] == [
        "Each step from beam 1 to beam 4 significantly raises exact-match for a (by 10.00).",
        "There is no evidence that any step from beam 4 to beam 6 changes exact-match.",
    ]


def test_what_changes_the_reading_is_in_the_answer():
    condition = Condition(
        "d",
        {"a": 50, "b": 40, "c": None},
        metrics={"a": "accuracy@50", "b": "accuracy@1"},
        clean={"a": 30, "b": 38},
        leaked=25,
    )
    assert answer(condition, metric="accuracy@beam")[-1] == (
        "The systems gave unlike numbers of candidates, which favours those with more. Training "
        "data also holds 25 of the 100 test examples. Without them a scores 30.00, and b is "
        "highest (38.00). Left out, as a run failed: c."
    )


def test_a_lead_that_only_the_correction_takes_away_is_said_to_be_that():
    pair = frozenset("ab")
    contest = Contest("pass@1", {"a": 50, "b": 40}, {pair: None}, lost_to_holm=[pair])
    assert on_the_lead(contest).endswith(
        "better than b. The gap to b would be significant without Holm's correction."
    )


def test_spoken_names_are_those_of_the_built_in_studies():
    for command, spoken in SPOKEN.items():
        text = built_in(command.replace(" ", "/")).read_text()
        assert all(f'name = "{condition}"' in text for condition in spoken)


def test_a_users_study_keeps_its_own_words_under_a_built_in_title():
    conditions = Condition("100%", {"a": 30}), Condition("half", {"a": 10}, "100%")
    assert answer(*conditions, title="Amount of training data")[0].startswith('With "100%", ')
    assert answer(*conditions, command="ablation data-size")[0].startswith("With all of the")


def test_a_users_condition_is_not_taken_for_a_choice_of_data():
    found = answer(Condition("full on C", {"a": 30}), Condition("LoRA on C", {"a": 9}, "full on C"))
    assert found[1].startswith('Going from "full on C" to "LoRA on C" significantly lowers')


def test_another_metric_that_reverses_the_lead_or_decides_it_is_named():
    others = {"meteor": {"a": 30, "b": 10}, "codebleu": {"a": 10, "b": 30}, "f1": {"a": 1, "b": 2}}
    assert answer(Condition("d", {"a": 50, "b": 49}, others=others))[0].endswith(
        "better than b. But in codebleu, b significantly beats a. In meteor, a significantly "
        "beats b."
    )
    agreeing = Condition("d", {"a": 50, "b": 9}, others={"meteor": others["meteor"]})
    assert "meteor" not in answer(agreeing)[0]


def test_a_change_that_shows_only_in_another_metric_is_named():
    found = answer(
        Condition("x", {"a": 30}, others={"meteor": {"a": 30}}),
        Condition("y", {"a": 31}, "x", others={"meteor": {"a": 10}}),
    )
    assert found[1].endswith("In meteor, at least one system does change significantly.")


def test_further_results_in_other_metrics_are_not_passed_over_in_silence():
    others = {f"metric-{name}": {name: 30} for name in "abc"}
    first = answer(Condition("d", {"a": 50, "b": 49, "c": 49}, others=others))[0]
    assert first.endswith("The tests of the other metrics find more such differences.")


def test_models_that_tie_are_both_the_highest_beside_the_literature():
    outcome = report_of(Condition("d", {"a": 50, "b": 50})).outcome
    assert "a, b" in build_report(outcome, {"bug-fixing": [["a"]]}).literature.rows[0]


def test_the_lead_is_among_the_systems_that_ran():
    first = answer(Condition("d", {"a": 50, "b": 40, "c": None}))[0]
    assert first.startswith("On d, of the systems that ran, a has the highest")


def test_conditions_of_one_system_each_are_not_counted_as_contests():
    found = answer(*(Condition(name, {name: 10}) for name in "xyz"))
    assert found[0] == "No two systems have a score in the same condition, so none were compared."


@pytest.mark.parametrize(
    ("metric", "reason"),
    [
        ("plausible@5", "execute = true"),
        ("plausible@beam", "execute = true"),
        ("of-an-absent-plugin@5", "inputs or training examples"),
    ],
)
def test_the_metric_tells_why_no_baseline_is_shown(metric, reason):
    assert reason in answer(Condition("d", {"a": 50}), metric=metric)[1]


def test_a_finding_does_not_credit_the_leader_with_a_test_that_it_lost():
    outcome = report_of(Condition("d", {"a": 50, "b": 40})).outcome
    lost = [test.model_copy(update={"winner": "b"}) for test in outcome.results.comparisons]
    [finding] = findings(outcome.results.rows, lost, outcome.evidence.cells)
    assert finding.text.endswith("exact-match: on shared examples it loses to b (by 10.00).")


@st.composite
def studies(draw):
    systems = [f"system-{n}" for n in range(draw(st.sampled_from([1, 2, 3, 5, 30])))]
    score = st.sampled_from([0, 0, 10, 12, 20, 50, 50, 100, None])
    conditions = []
    for n in range(draw(st.sampled_from([1, 1, 2, 3, 6] + [20] * (len(systems) < 30)))):
        against = draw(st.sampled_from([None, "c0", f"c{n - 1}"])) if n else None
        scores = {name: draw(score) for name in systems}
        conditions.append(Condition(f"c{n}", scores, against, baseline=draw(score) or 0))
    return conditions


@given(studies())
def test_any_answer_is_short_and_claims_only_what_was_found(conditions):
    report = report_of(*conditions)
    sentences = report.sections[0].answer
    text = " ".join(sentences)
    assert 2 <= len(sentences) <= 6 and len(text) < 1500
    assert not re.search(r"\bequal|\bsame\b|None|  |\.\.", text)

    scored = [{k: v for k, v in c.scores.items() if v is not None} for c in conditions]
    pairs = list(zip(conditions, scored, strict=True))
    baseline_wins = any(c.baseline - v >= SIGNIFICANT for c, own in pairs for v in own.values())
    assert bool(re.search(r"\b[Aa] trivial baseline wins", text)) == baseline_wins
    assert ("failed" in text) == any(None in c.scores.values() for c in conditions)

    by_name = {c.name: own for c, own in pairs}
    changes = [
        own[name] - before[name]
        for c, own in pairs
        if (before := by_name.get(c.against))
        for name in own.keys() & before.keys()
    ]
    assert ("raises" in text) == any(change >= SIGNIFICANT for change in changes)
    assert ("lowers" in text) == any(change <= -SIGNIFICANT for change in changes)

    if lead := re.match(r"On d, (\S+) has the highest \S+ \((\S+)\)(.*)", sentences[0]):
        top = max(scored[0].values())
        assert scored[0][lead[1]] == float(lead[2]) == top
        gaps = [top - score for name, score in scored[0].items() if name != lead[1]]
        assert ("significantly beats" in lead[3]) == (max(gaps) >= SIGNIFICANT)
        assert (NO_EVIDENCE in lead[3]) == (min(gaps) < SIGNIFICANT)


@pytest.mark.parametrize("conditions", [1, 20])
def test_thirty_systems_fit_one_screen(capsys, conditions):
    scores = {f"organisation/system-{n}": float(n) for n in range(29)} | {"broken": None}
    report = report_of(
        *(Condition(f"c{n}", scores, "c0" if n else None, baseline=9) for n in range(conditions))
    )
    show_report(report, as_json=False, everything=False)
    printed = capsys.readouterr().out
    assert lines_on_screen(printed) <= 48
    assert max(len(line) for line in printed.splitlines() if "─" in line) <= 100
    assert "28.00*" in printed and "Out of memory." in printed
