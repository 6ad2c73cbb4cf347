"""The method by which a bundle's numbers were computed, which may not be today's."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import evalkit
from evalkit import Comparison, Score
from evalkit.superseded import metrics, statistics
from se_cli.errors import StudyError
from se_cli.pipeline.scoring import Method
from se_cli.study.analysis.example_scores import fit
from se_cli.study.analysis.results import Outcome
from se_cli.study.analysis.rows import analyse


def recorded_versions(outcome: Outcome) -> dict[str, int]:
    """Each metric's version, by its name up to any @K."""
    found = {}
    for scores in outcome.results.scores:
        for name, score in scores.items():
            if version := re.search(r"\|v:(\d{1,9})\|", score.signature):
                found[_family(name)] = int(version[1])
    return found


def is_superseded(outcome: Outcome) -> bool:
    names = {name for scores in outcome.results.scores for name in scores}
    versions = recorded_versions(outcome)

    def is_older(name: str) -> bool:
        try:
            return versions.get(_family(name)) != evalkit.metric_version(name)
        except evalkit.EvalError:  # a plugin's metric, which a report does not need
            return False

    return outcome.evidence.method == 1 or any(map(is_older, names))


def recorded_method(outcome: Outcome) -> Method:
    versions = recorded_versions(outcome)

    def score(predictions: Any, references: Any, metric: str, *, language: str | None) -> Score:
        version = versions.get(_family(metric)) or evalkit.metric_version(metric)
        return metrics.score(predictions, references, metric, version, language=language)

    if outcome.evidence.method > 1:
        return Method(score=score)
    return Method(score, statistics.interval, statistics.slices, _compare_one_by_one)


def with_example_scores(outcome: Outcome) -> Outcome:
    """An older bundle did not store each example's own score, so that is computed as it was."""
    if stored := outcome.results.example_scores:
        if not all(map(fit, outcome.results.rows, stored)):
            raise StudyError("The examples' scores in results.json are damaged.")
        return outcome
    fresh = analyse(outcome.evidence, outcome.root, method=recorded_method(outcome))
    results = outcome.results.model_copy(update={"example_scores": fresh.example_scores})
    return replace(outcome, results=results)


def _family(metric: str) -> str:
    return re.sub(r"@\d+$", "@K", metric)


def _compare_one_by_one(
    systems: Mapping[str, Sequence[Score]],
    *,
    pairs: Sequence[tuple[str, str]],
    same_references: bool,
    **_: Any,
) -> list[Comparison]:
    return [
        statistics.compare({a: systems[a], b: systems[b]}, same_references=same_references)[0]
        for a, b in pairs
    ]
