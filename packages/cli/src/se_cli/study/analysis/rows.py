"""From evidence to results. Running a study and verifying its bundle both come through here."""

import json
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import evalkit
from evalkit import Score
from se_cli.errors import StudyError
from se_cli.study.analysis.disagreements import disagreements
from se_cli.study.analysis.evidence import BEAM_ACCURACY, CellEvidence, Evidence, metric_at
from se_cli.study.analysis.findings import findings
from se_cli.study.analysis.paired_tests import paired_tests
from se_cli.study.analysis.results import CellScore, Interval, Measure, Part, Results, Row
from se_cli.study.analysis.scored_row import Examples, ScoredRow
from se_cli.study.running.compute import Progress, no_progress


def analyse(evidence: Evidence, root: Path, progress: Progress = no_progress) -> Results:
    places: dict[tuple[str, str, str, bool], list[int]] = {}
    widest: dict[str, int] = {}
    for place, cell in enumerate(evidence.cells):
        is_baseline = cell.kind == "baseline"
        places.setdefault((cell.task, cell.condition, cell.model, is_baseline), []).append(place)
        widest[cell.task] = max(cell.candidates, widest.get(cell.task, 1))

    scorer = _Scorer(evidence, root, cache(_read), widest)
    conditions = list(dict.fromkeys(key[:2] for key in places))
    order = sorted(places, key=lambda key: (conditions.index(key[:2]), key[3]))
    scored = []
    for done, key in enumerate(order):
        progress("Scoring", done, len(order))
        scored.append(scorer.row(places[key]))
    progress("Scoring", len(order), len(order))

    comparisons = paired_tests(scored)
    rows = [each.row for each in scored]
    return Results(
        scores=[scorer.cell_scores.get(place, {}) for place in range(len(evidence.cells))],
        rows=rows,
        comparisons=comparisons,
        findings=findings(rows, comparisons),
        examples=disagreements(scored),
    )


def _read(path: Path) -> list[dict[str, Any]]:
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    except ValueError as error:
        raise StudyError(f"{path} is not JSON Lines: {error}.") from error


class _Scorer:
    def __init__(
        self,
        evidence: Evidence,
        root: Path,
        read_references: Callable[[Path], Examples],
        widest_beam: Mapping[str, int],
    ) -> None:
        self._evidence, self._root = evidence, root
        self._read_references, self._widest_beam = read_references, widest_beam
        self.cell_scores: dict[int, dict[str, CellScore]] = {}

    def row(self, places: Sequence[int]) -> ScoredRow:
        cells = [self._evidence.cells[place] for place in places]
        first = cells[0]
        seeds = list(dict.fromkeys(cell.seed for cell in cells))
        files = dict.fromkeys(self._root / cell.references for cell in cells)
        references = [row for file in files for row in self._read_references(file)]

        runs: list[dict[str, Score]] = []
        compared: dict[str, list[Score]] = {label: [] for label in first.metrics}
        first_outputs: dict[str, str] = {}
        for seed in seeds:
            own = [place for place in places if self._evidence.cells[place].seed == seed]
            if run := self._run(own, references):
                predictions, scores = run
                runs.append(scores)
                first_outputs = first_outputs or _first_outputs(predictions)
                for label, score in scores.items():
                    compared[label].append(
                        self._comparable(label, score, first, predictions, references)
                    )
        if len(runs) < len(seeds):  # a mean over the seeds that happened to work would mislead
            runs, compared = [], {}

        clean = [row["id"] for row in references if not row.get("meta", {}).get("in_train")]
        by_metric = {label: [run[label] for run in runs] for label in first.metrics if runs}
        slices = self._evidence.slices.get(first.task, []) if runs else []
        row = Row(
            task=first.task,
            condition=first.condition,
            model=first.model,
            cells=list(places),
            is_baseline=first.kind == "baseline",
            n=len(references),
            leaked=len(references) - len(clean),
            seeds=len(seeds),
            measures={label: _measure(scores, clean) for label, scores in by_metric.items()},
            slices={by: _parts(by_metric[first.metrics[0]], references, by) for by in slices},
            warnings=sorted({w for run in runs for score in run.values() for w in score.warnings}),
        )
        return ScoredRow(row, first, references, compared, first_outputs)

    def _run(
        self, places: Sequence[int], references: Examples
    ) -> tuple[Examples, dict[str, Score]] | None:
        """Score one seed's cells, then their folds together. None if one of them failed."""
        pooled: list[Mapping[str, Any]] = []
        scores: dict[str, Score] = {}
        for place in places:
            cell = self._evidence.cells[place]
            if cell.predictions:
                predictions = _read(self._root / cell.predictions)
                own = self._read_references(self._root / cell.references)
                scores = _score(cell, predictions, own)
                self.cell_scores[place] = {
                    score.metric: CellScore(value=score.value, signature=score.signature)
                    for score in scores.values()
                }
                pooled += predictions
        if len(pooled) < len(references):
            return None
        return pooled, scores if len(places) == 1 else _score(cell, pooled, references)

    def _comparable(
        self,
        label: str,
        score: Score,
        cell: CellEvidence,
        predictions: Examples,
        references: Examples,
    ) -> Score:
        """Beams of unlike width are compared under one signature: is any candidate right?"""
        widest = self._widest_beam[cell.task]
        if label != BEAM_ACCURACY or cell.candidates == widest:
            return score
        own = [
            {**p, "outputs": p["outputs"][: cell.candidates], "complete": True} for p in predictions
        ]
        return evalkit.score(own, references, metric_at(label, widest))


def _score(cell: CellEvidence, predictions: Examples, references: Examples) -> dict[str, Score]:
    # Under a beam of 1, accuracy@beam and accuracy@1 are one metric.
    names = {label: metric_at(label, cell.candidates) for label in cell.metrics}
    try:
        scores = {
            name: evalkit.score(predictions, references, name, language=cell.language)
            for name in set(names.values())
        }
    except evalkit.EvalError as error:
        raise StudyError(f"{cell.label}: {error}") from error
    return {label: scores[name] for label, name in names.items()}


def _first_outputs(predictions: Examples) -> dict[str, str]:
    return {p["id"]: str(p["outputs"][0]["value"]) if p.get("outputs") else "" for p in predictions}


def _mean_interval(intervals: Sequence[Interval]) -> Interval:
    lows, highs = zip(*intervals, strict=True)
    return statistics.fmean(lows), statistics.fmean(highs)


def _measure(seeds: Sequence[Score], clean: Sequence[str]) -> Measure:
    values = [score.value for score in seeds]
    has_both_parts = 0 < len(clean) < len(seeds[0].ids)
    return Measure(
        metric=seeds[0].metric,
        value=statistics.fmean(values),
        interval=_mean_interval([score.interval() for score in seeds]),
        spread=statistics.stdev(values) if len(values) > 1 else None,
        clean=statistics.fmean(s.subset(clean).value for s in seeds) if has_both_parts else None,
        signature=seeds[0].signature,
    )


def _parts(seeds: Sequence[Score], references: Examples, by: str) -> list[Part]:
    return [
        Part(
            name=same[0].name,
            n=same[0].n,
            value=statistics.fmean(part.value for part in same),
            interval=_mean_interval([part.interval for part in same]),
        )
        for same in zip(*(evalkit.slices(score, references, by) for score in seeds), strict=True)
    ]
