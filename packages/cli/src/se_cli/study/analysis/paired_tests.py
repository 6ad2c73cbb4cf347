"""Which rows of a study are compared, and which tests are corrected together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal

import evalkit
from evalkit import Comparison
from se_cli.errors import StudyError
from se_cli.pipeline.comparing import Testing, shared_ids, wilcoxon_p
from se_cli.pipeline.cutoffs import shared_name
from se_cli.pipeline.scoring import Method
from se_cli.study.analysis.evidence import Evidence
from se_cli.study.analysis.results import Test
from se_cli.study.analysis.scored_row import ScoredRow

Question = Literal["conditions", "models", "baselines"]
Pair = tuple[int, int]


def paired_tests(rows: Sequence[ScoredRow], evidence: Evidence, method: Method) -> list[Test]:
    """Holm's correction spans the tests that answer one question on one metric of one task."""
    tests: list[Test] = []
    testing = Testing(evidence.test, method=method)
    for task in dict.fromkeys(each.row.task for each in rows):
        scored = [i for i, each in enumerate(rows) if each.row.task == task and each.scores]
        metrics = rows[scored[0]].cell.metrics if scored else []
        for metric in metrics:
            families: dict[Question, list[Pair]] = {
                "conditions": list(_across_conditions(rows, scored)),
                "models": list(_between_models(rows, scored)),
                "baselines": list(_with_baselines(rows, scored, metric, evidence)),
            }
            pairs = [pair for family in families.values() for pair in family]
            compared = _compare(rows, pairs, metric, testing)
            # The Transformer study's own test stands beside ours in its tables.
            is_main = metric == metrics[0]
            ranked = is_main and evidence.preset == "paper" and evidence.method > 1
            for question, family in families.items():
                own = {pair: compared[pair] for pair in family if pair in compared}
                for pair, comparison in zip(own, evalkit.adjust(own.values()), strict=True):
                    tests.append(_test(rows, pair, comparison, question, metric, is_main, ranked))
    return tests


def _across_conditions(rows: Sequence[ScoredRow], scored: Sequence[int]) -> Iterator[Pair]:
    models = {(rows[i].row.model, rows[i].row.condition): i for i in scored if _is_model(rows[i])}
    for (model, _), a in models.items():
        if (b := models.get((model, str(rows[a].cell.against)))) is not None:
            yield a, b


def _between_models(rows: Sequence[ScoredRow], scored: Sequence[int]) -> Iterator[Pair]:
    leading = [i for i in scored if _is_model(rows[i]) and not rows[i].cell.against]
    for a, b in combinations(leading, 2):
        if rows[a].row.condition == rows[b].row.condition:
            yield a, b


def _with_baselines(
    rows: Sequence[ScoredRow], scored: Sequence[int], metric: str, evidence: Evidence
) -> Iterator[Pair]:
    """Each model, in every condition, against the strongest baseline on its test examples."""
    baselines = [i for i in scored if not _is_model(rows[i])]
    for a in (i for i in scored if _is_model(rows[i])):
        cell, pool = rows[a].cell, rows[a].scores[metric][0].settings.get("pool")
        rivals = [
            i
            for i in baselines
            if rows[i].cell.references == cell.references
            and rows[i].scores[metric][0].settings.get("pool") == pool
        ]
        if evidence.method == 1:  # only in the conditions that others were held against
            own = [i for i in baselines if rows[i].row.condition == cell.condition]
            rivals = [] if cell.against else own
        elif evidence.ranks_a_larger_pool(cell, rows[a].row.n):
            continue
        if rivals:
            yield a, max(rivals, key=lambda i: rows[i].row.measures[metric].value)


def _is_model(each: ScoredRow) -> bool:
    return not each.row.is_baseline


def _compare(
    rows: Sequence[ScoredRow], pairs: Sequence[Pair], metric: str, testing: Testing
) -> dict[Pair, Comparison]:
    """Rows that have no example in common, as on two datasets, are not compared."""
    places = {_name(rows[i]): i for pair in pairs for i in pair}
    systems = {name: rows[i].scores[metric] for name, i in places.items()}
    found: dict[Pair, Comparison] = {}
    # A variant of a dataset, such as its abstract form, rewrites the targets and keeps the ids.
    for same in (True, False):
        named = [
            (_name(rows[a]), _name(rows[b]))
            for a, b in pairs
            if rows[a].cell.test == rows[b].cell.test
            and (rows[a].cell.references == rows[b].cell.references) == same
        ]
        try:
            compared = testing.compare(systems, named, same_references=same)
        except evalkit.EvalError as error:
            raise StudyError(f"Comparing on {metric}: {error}") from error
        found |= {(places[a], places[b]): each for (a, b), each in compared.items()}
    return found


def _test(
    rows: Sequence[ScoredRow],
    pair: Pair,
    comparison: Comparison,
    question: Question,
    metric: str,
    is_main: bool,
    with_wilcoxon: bool,
) -> Test:
    a, b = (rows[i].scores[metric] for i in pair)
    name = shared_name((rows[i].row.measures[metric].metric for i in pair), metric)
    comparison = replace(comparison, metric=name)
    sides: dict[str | None, Literal["a", "b"]] = {comparison.a: "a", comparison.b: "b"}
    return Test(
        task=rows[pair[0]].row.task,
        question=question,
        rows=pair,
        a=comparison.a,
        b=comparison.b,
        metric=comparison.metric,
        is_main=is_main,
        n=len(shared_ids(a, b)),
        difference=comparison.difference,
        interval=comparison.interval,
        test=comparison.test,
        p=comparison.p,
        p_adjusted=comparison.p_adjusted,
        effect_size=comparison.effect_size,
        winner=sides.get(comparison.winner),
        verdict=comparison.verdict,
        wilcoxon_p=wilcoxon_p(a, b) if with_wilcoxon else None,
    )


def _name(each: ScoredRow) -> str:
    row = each.row
    return f"{row.model} ({'baseline, ' if row.is_baseline else ''}{row.condition})"
