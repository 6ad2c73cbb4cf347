"""Finished studies with invented scores and tests, for checking what a report says of them."""

from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from se_cli.report.study.sections import build_report
from se_cli.study.analysis import results
from se_cli.study.analysis.evidence import METHOD, CellEvidence, Evidence

BASELINE = "copy the input"
SIGNIFICANT = 5  # the points from which a gap counts as significant here


@dataclass
class Condition:
    name: str
    scores: dict  # by system, with None where it failed
    against: str | None = None
    train: str = "d"
    test: str = "d"
    baseline: float | None = None
    cell: dict = field(default_factory=dict)  # further fields of the systems' cells
    metrics: dict = field(default_factory=dict)  # of systems whose metric has another name
    clean: dict = field(default_factory=dict)
    leaked: int = 0
    task: str = "bug-fixing"
    metric: str | None = None  # in the place of the report's
    others: dict = field(default_factory=dict)  # by further metric, the scores by system
    quotes: dict = field(default_factory=dict)  # by system
    judged: dict = field(default_factory=dict)  # by system
    n: int = 100


def report_of(
    *conditions, command="run mine.toml", title="Invented", metric="exact-match", untested=()
):
    cells, rows = [], []
    for each in conditions:
        baselines = {} if each.baseline is None else {BASELINE: each.baseline}
        for name, score in (each.scores | baselines).items():
            cells.append(_cell(each, name, score, each.metric or metric))
            rows.append(_row(each, name, score, each.metric or metric, len(rows)))
    tests = [
        _test(rows, question, pair, label)
        for question, pair in _pairs(cells)
        if all(rows[i].measures for i in pair) and {rows[i].model for i in pair} not in untested
        for label in rows[pair[0]].measures
    ]
    real_study = f"se eval {command} --preset paper"
    evidence = Evidence(
        title=title, preset=None, real_study=real_study, slices={}, cells=cells, method=METHOD
    )
    found = results.Results(
        scores=[{}] * len(cells), rows=rows, comparisons=tests, findings=[], examples=[]
    )
    return build_report(results.Outcome(Path("nowhere"), evidence, found))


def _cell(condition, name, score, metric):
    is_baseline = name == BASELINE
    return CellEvidence(
        task=condition.task,
        condition=condition.name,
        against=condition.against,
        model=name,
        kind="baseline" if is_baseline else "chat" if name.startswith("chat") else "trained",
        train=None if name.startswith("chat") else condition.train,
        test=condition.test,
        language="java",
        metrics=[metric, *condition.others],
        candidates=1,
        references=Path(condition.name),
        predictions=None,
        error="Out of memory." if score is None else None,
        train_sizes=[1000],
        test_size=100,
        synthetic=False,
        published=condition.quotes.get(name, []),
        **{} if is_baseline else condition.cell,
    )


def _row(condition, name, score, metric, place):
    measures = {}
    if score is not None:
        measures[metric] = results.Measure(
            metric=condition.metrics.get(name, metric),
            value=score,
            interval=(score - 2, score + 2),
            spread=None,
            clean=condition.clean.get(name),
            signature="",
            n=condition.judged.get(name),
        )
        for label, scores in condition.others.items():
            own = {"metric": label, "value": scores.get(name, 0)}
            measures[label] = measures[metric].model_copy(update=own)
    return results.Row(
        task=condition.task,
        condition=condition.name,
        model=name,
        cells=[place],
        is_baseline=name == BASELINE,
        n=condition.n,
        leaked=condition.leaked,
        seeds=1,
        measures=measures,
        slices={},
        warnings=[],
    )


def _pairs(cells):
    for (i, a), (j, b) in combinations(enumerate(cells), 2):
        if a.task != b.task:
            continue
        if a.condition != b.condition:
            if a.model == b.model != BASELINE and b.against == a.condition:
                yield "conditions", (j, i)
        elif b.model == BASELINE:
            yield "baselines", (i, j)
        elif not a.against:
            yield "models", (i, j)


def _test(rows, question, pair, metric):
    a, b = (rows[i] for i in pair)
    gap = a.measures[metric].value - b.measures[metric].value
    is_real = abs(gap) >= SIGNIFICANT
    return results.Test(
        task=a.task,
        question=question,
        rows=pair,
        a=f"{a.model} ({a.condition})",
        b=f"{b.model} ({b.condition})",
        metric=metric,
        is_main=metric == next(iter(a.measures)),
        n=100,
        difference=gap,
        interval=(gap - SIGNIFICANT + 0.01, gap + SIGNIFICANT - 0.01),
        test="invented",
        p=0.01 if is_real else 0.5,
        p_adjusted=0.01 if is_real else 0.5,
        effect_size=0,
        winner=("a" if gap > 0 else "b") if is_real else None,
        verdict="",
    )
