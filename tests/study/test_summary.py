from pathlib import Path

from datasets_se import Dataset
from se_cli.commands.eval.study_printing import show_report
from se_cli.pipeline.cutoffs import metric_at
from se_cli.study import built_in, load_study, published
from se_cli.study.analysis.evidence import Cost
from se_cli.study.definition.plan import plan
from tests.screen import lines_on_screen
from tests.study.invented import Condition, report_of

HUB_NAMES = [
    "Salesforce/codet5p-770m-py",
    "deepseek-ai/deepseek-coder-6.7b-instruct",
    "meta-llama/Meta-Llama-3.1-8B-Instruct",
    "microsoft/CodeGPT-small-java-adaptedGPT2",
    "Qwen/Qwen2.5-Coder-32B-Instruct",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "microsoft/graphcodebert-base",
]


def printed(capsys, report):
    show_report(report, as_json=False, everything=False)
    return capsys.readouterr().out


def starred(table):
    return {(table.rows[y][0], table.columns[x]) for y, x in table.best}


def papers_performance():
    """The paper preset's own cells and quotations, scoring one point over each quoted number."""
    conditions = {}
    for cell in plan(load_study(built_in("performance"), preset="paper")):
        name = cell.test.name
        data = Dataset(Path(), name, cell.task, "java", published._papers()["sizes"][name], {})
        main = metric_at(cell.metrics[0], cell.candidates)
        own = conditions.setdefault(
            name, Condition(name, {}, None, name, name, 1, task=cell.task, metric=main)
        )
        own.quotes[cell.model] = quotes = published.quotes(cell, [data], data)
        own.scores[cell.model] = 1 + next((q.value for q in quotes if q.metric == main), 9)
    return report_of(*conditions.values(), title="Performance")


def test_the_papers_five_tasks_share_one_table_with_each_quotation_under_its_score(capsys):
    report = papers_performance()
    table = report.summary
    assert len(table.columns) == 7 and "Bug fixing, bfp-small (exact-match)" in table.columns
    quoted = [
        (above, value)
        for y, row in enumerate(table.rows)
        if row[0] == "(quoted)"
        for above, value in zip(table.rows[y - 1][1:], row[1:], strict=True)
        if value is not None
    ]
    assert len(quoted) >= 20 and all(above == value + 1 for above, value in quoted)
    for (y, x), source in table.sources.items():
        row = report.outcome.results.rows[source.row]
        assert row.measures[source.metric].value == table.rows[y][x]
    assert lines_on_screen(printed(capsys, report)) <= 50


def test_long_names_become_rows_and_stay_whole(capsys):
    scores = {name: float(n) for n, name in enumerate(HUB_NAMES)}
    report = report_of(*(Condition(name, scores, baseline=1) for name in ("x", "y", "z")))
    assert [row[0] for row in report.summary.rows] == [*HUB_NAMES, "Baseline"]
    assert max(len(line) for line in printed(capsys, report).splitlines() if "─" in line) <= 100


def test_long_names_over_many_conditions_leave_the_numbers_whole(capsys):
    scores = dict.fromkeys(HUB_NAMES, 12.34)
    report = report_of(*(Condition(f"beam {n}", scores, "beam 0" * (n > 0)) for n in range(13)))
    text = printed(capsys, report)
    assert all(f"[{n}] {name}" in text for n, name in enumerate(HUB_NAMES, 1))
    lines = [line for line in text.splitlines() if line.startswith("beam ")]
    assert [line.count("12.34") for line in lines] == [7] * 13


def test_a_system_that_leads_somewhere_is_never_left_out():
    usual = {f"m{n}": 50.0 for n in range(8)} | {"specialist": 1.0}
    conditions = [Condition(f"c{n}", usual | {"m0": 51.0}) for n in range(8)]
    table = report_of(*conditions, Condition("odd", usual | {"specialist": 60.0})).summary
    assert ("odd", "specialist") in starred(table)


def test_scores_that_print_alike_are_marked_alike():
    table = report_of(Condition("d", {"a": 13.226, "b": 13.234, "c": 13.22})).summary
    assert starred(table) == {("a", "exact-match"), ("b", "exact-match")}


def test_the_best_clean_score_is_marked_and_no_metric_is_dropped_unsaid():
    others = {f"metric-{n}": {"a": 1, "b": 1} for n in range(6)}
    own = Condition("d", {"a": 50, "b": 40}, clean={"a": 9, "b": 20}, leaked=30, others=others)
    table = report_of(own).summary
    assert starred(table) == {("a", "exact-match"), ("b", "Clean")}
    assert "These are the 6 first metrics, of 7." in table.notes


def test_each_row_names_its_own_number_of_candidates():
    beams = [Condition(f"c{k}", {"a": k}, metrics={"a": f"accuracy@{k}"}) for k in (1, 50)]
    table = report_of(*beams, metric="accuracy@beam").summary
    assert [row[1] for row in table.rows] == ["accuracy@1", "accuracy@50"]


def test_a_sample_does_not_take_the_mark_from_its_whole_test_set():
    report = report_of(
        Condition("all", {"a": 30, "b": 20}), Condition("sample", {"a": 40, "b": 9}, n=10)
    )
    assert starred(report.sections[0].tables[0]) == {(c, "exact-match") for c in ("all", "sample")}


def test_times_under_unlike_searches_keep_their_caveat_and_a_tie_has_no_winner():
    cost = Cost(
        latency_seconds=1,
        examples_per_second=1,
        peak_memory_bytes=10**9,
        device="cpu",
        training_seconds=1,
        parameters=1,
        search="generate()",
    )
    report = report_of(Condition("d", {"a": 2, "b": 1}, cell={"cost": cost}))
    assert any("do not compare the models alone" in note for note in report.summary.notes)
    assert "least" not in report.sections[0].answer[1]
