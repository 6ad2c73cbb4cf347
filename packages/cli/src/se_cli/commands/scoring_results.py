"""Scoring the systems and the baselines of one command, and testing their differences."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from statistics import fmean
from typing import Any

import evalkit
from evalkit import Comparison, EvalError, Prediction, Score
from se_cli.commands.scoring_inputs import Job
from se_cli.commands.terminal import progress, warn

Row = Mapping[str, Any]

_RESAMPLES_FOR_BASELINES = 2000
_MOST_BM25_PAIRS = 50_000**2  # it scores each query against each target


@dataclass(frozen=True)
class Results:
    job: Job
    systems: dict[str, dict[str, list[Score]]]  # by metric and name; a score for each seed
    baselines: dict[str, dict[str, Score]]  # by metric and name
    baselines_ahead: list[Comparison]  # `a` is a baseline that scores higher than the system `b`


def evaluate(job: Job, *, with_baselines: bool) -> Results:
    files = job.sources.systems
    runs = {
        path: job.layout.predictions(path, job.references)
        for paths in files.values()
        for path in paths
    }
    metrics = job.metrics or _default_metrics(job.task, list(runs.values()))
    if "codebleu" in metrics and job.language is None:
        usual = "C" if job.task == "vulnerability-repair" else "Java"
        warn(f"CodeBLEU reads the code as {usual}. For other code, give --language.")
        job = replace(job, language=usual)
    trivial = _trivial_systems(job) if with_baselines else {}

    systems: dict[str, dict[str, list[Score]]] = {}
    baselines: dict[str, dict[str, Score]] = {}
    notes = [note for path, rows in runs.items() for note in _doubts(job.task, path, rows)]
    with progress() as report:
        done, total = count(), len(metrics) * (len(runs) + len(trivial))
        for metric in metrics:
            scores = {}
            for path, rows in runs.items():
                report("Scoring", next(done), total)
                scores[path] = _score(job, rows, metric, path)
            notes += [f"{path}: {warning}" for path, s in scores.items() for warning in s.warnings]
            systems[metric] = {name: [scores[path] for path in own] for name, own in files.items()}
            baselines[metric] = {}
            for name, rows in trivial.items():
                report("Scoring", next(done), total)
                try:
                    baselines[metric][name] = _baseline(job, rows, next(iter(scores.values())))
                except EvalError as error:
                    notes.append(f"The baseline {name!r} is left out. {error}")
    for note in dict.fromkeys(notes):
        warn(note)
    return Results(job, systems, baselines, _baselines_ahead(systems, baselines))


def compare_systems(results: Results, *, test: str, resamples: int, seed: int) -> list[Comparison]:
    """Every pair on every metric, corrected as one family."""
    family = []
    with progress() as report:
        for done, systems in enumerate(results.systems.values()):
            report("Testing metrics", done, len(results.systems))
            family += evalkit.compare(systems, test=test, resamples=resamples, seed=seed)
    return evalkit.adjust(family)


def mean_value(runs: Sequence[Score]) -> float:
    return fmean(run.value for run in runs)


def _score(job: Job, rows: Sequence[Row], metric: str, path: Path | None = None) -> Score:
    try:
        return evalkit.score(
            rows, job.references, metric, language=job.language, paraphrases=job.sources.paraphrases
        )
    except EvalError as error:
        if path is None:
            raise
        raise EvalError(f"Scoring {path} against {job.sources.references}: {error}") from None


def _baseline(job: Job, rows: Sequence[Row], model: Score) -> Score:
    """A baseline's score on the same terms as a model's, whose lists may have been cut short."""
    if cutoff := re.search(r"\|cutoff:(\d+)", model.signature):
        rows = [{**row, "cutoff": int(cutoff[1])} for row in rows]
    result = _score(job, rows, model.metric)
    if result.signature != model.signature:
        raise EvalError(f"It ranks all {len(job.pool):,} targets, and the model had another pool.")
    return result


def _doubts(task: str, path: Path, rows: Sequence[Prediction]) -> list[str]:
    """A list of tokens looks just like a list of candidates."""
    if task in ("bug-detection", "code-search") or len({len(row["outputs"]) for row in rows}) < 2:
        return []
    if any(len(str(output["value"]).split()) > 1 for row in rows for output in row["outputs"]):
        return []
    return [
        f"{path}: every candidate is one word. Lists are read as candidates, best first; if they "
        "are tokens, join them with spaces."
    ]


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


def _trivial_systems(job: Job) -> dict[str, list[Prediction]]:
    if job.task == "code-search" and len(job.references) * len(job.pool) > _MOST_BM25_PAIRS:
        warn("BM25 is left out, as it would take minutes. `evalkit.baselines` has no such limit.")
        return {}
    train = job.layout.examples(job.sources.train, job.task) if job.sources.train else None
    found = evalkit.baselines(job.task, job.references, train, pool=job.pool)
    if not found:
        warn("There are no baselines, as the references have no inputs. Give --inputs for them.")
    taken = job.sources.systems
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
    size = sum(len(trivial) * len(systems[metric]) for metric, trivial in baselines.items())
    for metric, trivial in baselines.items():
        family += evalkit.compare(
            {**trivial, **systems[metric]},
            pairs=[(baseline, system) for baseline in trivial for system in systems[metric]],
            # The smallest p that resampling can give must survive the correction.
            resamples=max(_RESAMPLES_FOR_BASELINES, 200 * size),
        )
    return [comparison for comparison in evalkit.adjust(family) if comparison.difference > 0]
