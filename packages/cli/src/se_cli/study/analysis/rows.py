"""From evidence to results. Running a study and verifying its bundle both come through here."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import evalkit
from evalkit import Score
from se_cli.errors import StudyError
from se_cli.pipeline.baselines import score_like
from se_cli.pipeline.cutoffs import AT_BEAM, metric_at
from se_cli.pipeline.predicting import read_rows
from se_cli.pipeline.scoring import Measured, Method, Scoring
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.pipeline.warnings import merged
from se_cli.study.analysis.disagreements import disagreements
from se_cli.study.analysis.evidence import CellEvidence, Evidence
from se_cli.study.analysis.example_scores import as_line
from se_cli.study.analysis.findings import findings
from se_cli.study.analysis.paired_tests import paired_tests
from se_cli.study.analysis.results import CellScore, Measure, Part, Results, Row
from se_cli.study.analysis.scored_row import Examples, ScoredRow
from se_cli.tasks.slips import slips

_LARGER_POOL = (
    "This file ranked the whole test split, and BM25 and trained models rank only the sample, "
    "which is easier. Run without a limit to compare them."
)


def analyse(
    evidence: Evidence, root: Path, progress: Progress = no_progress, method: Method | None = None
) -> Results:
    places: dict[tuple[str, str, str, bool], list[int]] = {}
    for place, cell in enumerate(evidence.cells):
        is_baseline = cell.kind == "baseline"
        places.setdefault((cell.task, cell.condition, cell.model, is_baseline), []).append(place)

    method = method or Method()
    scorer = _Scorer(evidence, root, method)
    conditions = list(dict.fromkeys(key[:2] for key in places))
    order = sorted(places, key=lambda key: (conditions.index(key[:2]), key[3]))
    scored = []
    for done, key in enumerate(order):
        progress("Scoring", done, len(order))
        scored.append(scorer.row(places[key]))
    progress("Scoring", len(order), len(order))

    comparisons = paired_tests(scored, evidence, method)
    rows = [each.row for each in scored]
    return Results(
        scores=[scorer.cell_scores.get(place, {}) for place in range(len(evidence.cells))],
        rows=rows,
        comparisons=comparisons,
        findings=findings(rows, comparisons, evidence.cells),
        examples=disagreements(scored, evidence),
        example_scores=[each.example_scores for each in scored],
    )


class _Scorer:
    def __init__(self, evidence: Evidence, root: Path, method: Method) -> None:
        self._evidence, self._root, self._method = evidence, root, method
        self._read_references = cache(read_rows)
        self._widest: dict[str, int] = {}
        for cell in evidence.cells:
            self._widest[cell.task] = max(cell.candidates, self._widest.get(cell.task, 1))
        # The first model's score on each test set, whose terms the baselines take.
        self._first_scores: dict[tuple[Path, str], Score] = {}
        self.cell_scores: dict[int, dict[str, CellScore]] = {}

    def row(self, places: Sequence[int]) -> ScoredRow:
        cells = [self._evidence.cells[place] for place in places]
        first, notes = cells[0], list[str]()
        seeds = list(dict.fromkeys(cell.seed for cell in cells))
        scoring = self._scoring(cells, notes)
        if first.kind != "baseline":
            notes += scoring.overlap_warnings
        if self._evidence.ranks_a_larger_pool(first, len(scoring.references)):
            notes.append(_LARGER_POOL)
        # Seeds' files may hold unlike numbers of candidates, and their mean needs one K.
        width = min(cell.candidates for cell in cells)

        runs: dict[str, list[Score]] = {label: [] for label in first.metrics}
        compared: dict[str, list[Score]] = {label: [] for label in first.metrics}
        first_outputs: dict[str, str] = {}
        for seed in seeds:
            own = [place for place in places if self._evidence.cells[place].seed == seed]
            if run := self._run(own, width, scoring, notes):
                predictions, scores = run
                if first.kind != "baseline":
                    code = self._evidence.task(first.task).code
                    notes += slips(code, scoring.references, predictions)
                first_outputs = first_outputs or _first_outputs(predictions)
                for label, score in scores.items():
                    runs[label].append(score)
                    widest = self._widest[first.task]
                    compared[label].append(_comparable(label, score, predictions, scoring, widest))
        # A mean over the seeds that happened to work would mislead.
        if len(runs[first.metrics[0]]) < len(seeds):
            runs, compared = {}, {}

        measured = {label: scoring.measure(scores) for label, scores in runs.items()}
        slices = self._evidence.slices.get(first.task, []) if runs else []
        n = len(scoring.references)
        row = Row(
            task=first.task,
            condition=first.condition,
            model=first.model,
            cells=list(places),
            is_baseline=first.kind == "baseline",
            n=n,
            leaked=n - len(scoring.clean_ids),
            seeds=len(seeds),
            measures={label: _measure(each) for label, each in measured.items()},
            slices={by: _parts(measured[first.metrics[0]], by) for by in slices},
            warnings=merged(
                sorted({*notes, *(w for own in runs.values() for s in own for w in s.warnings)})
            ),
        )
        ids = [str(example["id"]) for example in scoring.references]
        lines = {label: [as_line(run, ids) for run in own.runs] for label, own in measured.items()}
        return ScoredRow(row, first, scoring.references, compared, first_outputs, lines)

    def _scoring(self, cells: Sequence[CellEvidence], notes: list[str]) -> Scoring:
        files = dict.fromkeys(self._root / cell.references for cell in cells)
        return Scoring(
            [row for file in files for row in self._read_references(file)],
            cells[0].language,
            self._evidence.task(cells[0].task).language,
            method=self._method,
            notify=notes.append,
        )

    def _run(
        self, places: Sequence[int], width: int, scoring: Scoring, notes: list[str]
    ) -> tuple[Examples, dict[str, Score]] | None:
        """Score one seed's cells, then their folds together. None if one of them failed."""
        pooled: list[Mapping[str, Any]] = []
        scores: dict[str, Score] = {}
        for place in places:
            cell = self._evidence.cells[place].model_copy(update={"candidates": width})
            if cell.predictions:
                predictions = read_rows(self._root / cell.predictions)
                scores = self._scores(cell, predictions, self._scoring([cell], notes))
                self.cell_scores[place] = {
                    score.metric: CellScore(value=score.value, signature=score.signature)
                    for score in scores.values()
                }
                pooled += predictions
        if len(pooled) < len(scoring.references):
            return None
        return pooled, scores if len(places) == 1 else self._scores(cell, pooled, scoring)

    def _scores(
        self, cell: CellEvidence, predictions: Examples, scoring: Scoring
    ) -> dict[str, Score]:
        # Under a beam of 1, accuracy@beam and accuracy@1 are one metric.
        @cache
        def score(metric: str) -> Score:
            model = self._first_scores.get((cell.references, metric))
            if cell.kind == "baseline" and model:
                return score_like(scoring, predictions, model)
            found = scoring.score(predictions, metric)
            self._first_scores.setdefault((cell.references, metric), found)
            return found

        try:
            return {label: score(metric_at(label, cell.candidates)) for label in cell.metrics}
        except evalkit.EvalError as error:
            raise StudyError(f"{cell.label}: {error}") from error


def _comparable(
    label: str, score: Score, predictions: Examples, scoring: Scoring, widest: int
) -> Score:
    """Beams of unlike width are compared under one signature: is any candidate right?"""
    if not label.endswith(AT_BEAM) or score.metric == metric_at(label, widest):
        return score
    width = int(score.metric.partition("@")[2])
    own = [{**p, "outputs": p["outputs"][:width], "complete": True} for p in predictions]
    return scoring.score(own, metric_at(label, widest))


def _first_outputs(predictions: Examples) -> dict[str, str]:
    firsts = {p["id"]: p["outputs"][0]["value"] if p.get("outputs") else None for p in predictions}
    return {id: "" if value is None else str(value) for id, value in firsts.items()}


def _measure(measured: Measured) -> Measure:
    return Measure(
        metric=measured.runs[0].metric,
        value=measured.value,
        interval=measured.interval,
        spread=measured.spread,
        clean=measured.clean,
        signature=measured.runs[0].signature,
        n=n if (n := len(measured.runs[0].ids)) < len(measured.scoring.references) else None,
    )


def _parts(measured: Measured, by: str) -> list[Part]:
    return [
        Part(name=part.name, n=part.n, value=part.value, interval=part.interval)
        for part in measured.slices(by)
    ]
