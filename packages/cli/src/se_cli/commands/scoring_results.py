"""Scoring the systems and the baselines of one command, and testing their differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

import evalkit
from evalkit import Comparison, EvalError, Prediction, Score
from se_cli.commands.scoring_inputs import Job
from se_cli.commands.terminal import progress, warn

_RESAMPLES_FOR_BASELINES = 2000


@dataclass(frozen=True)
class Results:
    job: Job
    systems: dict[str, dict[str, list[Score]]]  # by metric and name; a score for each seed
    baselines: dict[str, dict[str, Score]]  # by metric and name
    baselines_ahead: list[Comparison]  # `a` is a baseline that scores higher than the system `b`


def evaluate(job: Job, files: Mapping[str, Sequence[Path]], *, with_baselines: bool) -> Results:
    runs = [
        (name, path, job.layout.predictions(path, job.references))
        for name, paths in files.items()
        for path in paths
    ]
    metrics = job.metrics or _default_metrics(job.task, [rows for _, _, rows in runs])
    if "codebleu" in metrics and job.language is None:
        warn("CodeBLEU reads the code as Java. For other code, give --language.")
        job = replace(job, language="java")
    trivial = _trivial_systems(job, files) if with_baselines else {}

    systems: dict[str, dict[str, list[Score]]] = {}
    baselines: dict[str, dict[str, Score]] = {}
    warnings = []
    with progress() as report:
        for done, metric in enumerate(metrics):
            report("Scoring metrics", done, len(metrics))
            systems[metric] = {name: [] for name in files}
            for name, path, rows in runs:
                try:
                    result = _score(job, rows, metric)
                except EvalError as error:
                    raise EvalError(f"Scoring {path}: {error}") from None
                systems[metric][name].append(result)
                warnings += [f"{path}: {warning}" for warning in result.warnings]
            baselines[metric] = {name: _score(job, rows, metric) for name, rows in trivial.items()}
            first = next(iter(systems[metric].values()))[0]
            for name, baseline in list(baselines[metric].items()):
                if baseline.signature != first.signature:
                    warnings.append(f"{name} is left out of {metric}: its pool or cutoff differs.")
                    del baselines[metric][name]
    for warning in dict.fromkeys(warnings):
        warn(warning)
    return Results(job, systems, baselines, _baselines_ahead(systems, baselines))


def compare_systems(results: Results, *, test: str, resamples: int, seed: int) -> list[Comparison]:
    """Every pair on every metric, corrected as one family."""
    return evalkit.adjust(
        comparison
        for systems in results.systems.values()
        for comparison in evalkit.compare(systems, test=test, resamples=resamples, seed=seed)
    )


def mean_value(runs: Sequence[Score]) -> float:
    return fmean(run.value for run in runs)


def _score(job: Job, rows: Sequence[Prediction], metric: str) -> Score:
    return evalkit.score(
        rows, job.references, metric, language=job.language, paraphrases=job.paraphrases
    )


def _default_metrics(task: str, runs: Sequence[Sequence[Prediction]]) -> tuple[str, ...]:
    """The task's metrics, with each K fitted to the candidates that were stored."""
    metrics = evalkit.default_metrics(task)
    open_ended = [row for rows in runs for row in rows if not row.get("complete")]
    if task == "vulnerability-repair":
        stored = min((len(row["outputs"]) for row in open_ended if row["outputs"]), default=1)
        return tuple(dict.fromkeys((*metrics, f"accuracy@{stored}")))
    if task == "code-search":
        depths = [
            len(row["outputs"])
            for row in open_ended
            if "rank" not in row and all(str(o["value"]) != row["id"] for o in row["outputs"])
        ]
        depth = min(filter(None, depths), default=None)
        return tuple(m for m in metrics if depth is None or int(m.partition("@")[2] or 0) <= depth)
    return metrics


def _trivial_systems(job: Job, taken: Mapping[str, object]) -> dict[str, list[Prediction]]:
    train = job.layout.examples(job.train, job.task) if job.train else None
    found = evalkit.baselines(job.task, job.references, train)
    return {f"{name} (baseline)" if name in taken else name: rows for name, rows in found.items()}


def _baselines_ahead(
    systems: Mapping[str, Mapping[str, Sequence[Score]]],
    baselines: Mapping[str, Mapping[str, Score]],
) -> list[Comparison]:
    if not any(
        baseline.value > mean_value(runs)
        for metric in systems
        for baseline in baselines[metric].values()
        for runs in systems[metric].values()
    ):
        return []
    # The family is every baseline against every system, not just the pairs that look bad.
    family = []
    for metric, trivial in baselines.items():
        family += evalkit.compare(
            {**trivial, **systems[metric]},
            pairs=[(baseline, system) for baseline in trivial for system in systems[metric]],
            resamples=_RESAMPLES_FOR_BASELINES,
        )
    return [comparison for comparison in evalkit.adjust(family) if comparison.difference > 0]
