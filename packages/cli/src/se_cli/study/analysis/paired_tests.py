"""Which rows of a study are compared, and which tests are corrected together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal

import evalkit
from se_cli.study.analysis.results import Test
from se_cli.study.analysis.scored_row import ScoredRow

Question = Literal["conditions", "models", "baselines"]
Pair = tuple[int, int]


def paired_tests(rows: Sequence[ScoredRow]) -> list[Test]:
    """Holm's correction spans the tests that answer one question on one metric of one task."""
    tests: list[Test] = []
    for task in dict.fromkeys(each.row.task for each in rows):
        scored = [i for i, each in enumerate(rows) if each.row.task == task and each.scores]
        metrics = rows[scored[0]].cell.metrics if scored else []
        for metric in metrics:
            families: dict[Question, list[Pair]] = {
                "conditions": list(_across_conditions(rows, scored)),
                "models": list(_between_models(rows, scored)),
                "baselines": list(_with_baselines(rows, scored, metric)),
            }
            for question, pairs in families.items():
                tests += _family(rows, pairs, question, metric, is_main=metric == metrics[0])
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
    rows: Sequence[ScoredRow], scored: Sequence[int], metric: str
) -> Iterator[Pair]:
    """Each model against the strongest baseline, in the conditions that others are held against."""
    for a in scored:
        own = rows[a].row
        rivals = [
            i for i in scored if rows[i].row.is_baseline and rows[i].row.condition == own.condition
        ]
        if rivals and _is_model(rows[a]) and not rows[a].cell.against:
            yield a, max(rivals, key=lambda i: rows[i].row.measures[metric].value)


def _is_model(each: ScoredRow) -> bool:
    return not each.row.is_baseline


def _family(
    rows: Sequence[ScoredRow],
    pairs: Sequence[Pair],
    question: Question,
    metric: str,
    *,
    is_main: bool,
) -> Iterator[Test]:
    compared = {pair: found for pair in pairs if (found := _compare(rows, pair, metric))}
    adjusted = evalkit.adjust(comparison for comparison, _ in compared.values())
    for (pair, (_, n)), comparison in zip(compared.items(), adjusted, strict=True):
        sides: dict[str | None, Literal["a", "b"]] = {comparison.a: "a", comparison.b: "b"}
        yield Test(
            task=rows[pair[0]].row.task,
            question=question,
            rows=pair,
            a=comparison.a,
            b=comparison.b,
            metric=comparison.metric,
            is_main=is_main,
            n=n,
            difference=comparison.difference,
            interval=comparison.interval,
            test=comparison.test,
            p=comparison.p,
            p_adjusted=comparison.p_adjusted,
            effect_size=comparison.effect_size,
            winner=sides.get(comparison.winner),
            verdict=comparison.verdict,
        )


def _compare(
    rows: Sequence[ScoredRow], pair: Pair, metric: str
) -> tuple[evalkit.Comparison, int] | None:
    """None where the rows have no example in common, as on two datasets."""
    a, b = (rows[i] for i in pair)
    ids = set(a.scores[metric][0].ids) & set(b.scores[metric][0].ids)
    if not ids or a.cell.test != b.cell.test:
        return None
    systems = {_name(each): [score.subset(ids) for score in each.scores[metric]] for each in (a, b)}
    # A variant of a dataset, such as its abstract form, rewrites the targets and keeps the ids.
    [comparison] = evalkit.compare(systems, same_references=a.cell.references == b.cell.references)
    names = {each.row.measures[metric].metric for each in (a, b)}
    return replace(comparison, metric=names.pop() if len(names) == 1 else metric), len(ids)


def _name(each: ScoredRow) -> str:
    row = each.row
    return f"{row.model} ({'baseline, ' if row.is_baseline else ''}{row.condition})"
