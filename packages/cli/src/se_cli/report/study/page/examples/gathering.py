"""One test set's examples, with all the systems that were scored on it.

Rows can see one test set in different forms, such as with abstracted names, or as samples of
different sizes. An example is known by its id in all of them.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import evalkit
from evalkit.metrics.labels import true_label
from evalkit.statistics.slicing import group_ids
from se_cli.pipeline.predicting import read_rows
from se_cli.pipeline.scoring import Scoring
from se_cli.report.study.page.examples.runs import Answer, Run
from se_cli.report.study.page.examples.systems import seeds_of
from se_cli.report.study.page.links import slice_key
from se_cli.report.study.tables.slices import slice_title
from se_cli.report.study.view import TaskView
from se_cli.report.table import shown
from se_cli.study.analysis.evidence import CellEvidence
from se_cli.study.analysis.example_scores import from_line
from se_cli.study.analysis.results import Row
from se_cli.study.bundle.earlier import recorded_method

Files = tuple[Path, ...]  # of references, one for each fold

_LONGEST_DETAIL = 200
_SHOWN_OTHERWISE = ("in_train", "in_train_by")


@dataclass(frozen=True)
class TestSet:
    view: TaskView
    rows: Sequence[Row]
    most_candidates: int | None

    def index(self) -> dict[str, Any]:
        """All that sorting and filtering need, but for the texts. Examples go by their places."""
        slicings: dict[tuple[Files, tuple[str, ...]], int] = {}
        systems = {}
        for row, runs in zip(self.rows, self._answers, strict=True):
            lines = self._lines(row)
            scored = tuple(self._scores(row, lines[self.view.main_label][0])) if row.slices else ()
            systems[self.view.place(row)] = {
                "form": list(self._forms).index(self._files(row)),
                "slicing": slicings.setdefault((self._files(row), scored), len(slicings)),
                "scores": lines,
                "verdicts": self._by_verdict(runs),
            }
        return {
            "ids": list(self._places),
            "forms": list(map(self._members, self._forms.values())),
            "slicings": [self._groups(*key) for key in slicings],
            "systems": systems,
        }

    def examples(self) -> Iterator[dict[str, Any]]:
        """Each example's texts in every form, and every system's answers for each of its seeds."""
        forms = [{str(row["id"]): row for row in each.references} for each in self._forms.values()]
        for id in self._places:
            yield {
                "forms": [_texts(form[id]) if id in form else None for form in forms],
                "answers": [[run.get(id) for run in runs] for runs in self._answers],
            }

    @cached_property
    def _forms(self) -> dict[Files, Scoring]:
        outcome, forms = self.view.outcome, {}
        usual, method = outcome.evidence.task(self.view.task).language, recorded_method(outcome)
        for row in self.rows:
            if (files := self._files(row)) not in forms:
                references = [each for file in files for each in read_rows(outcome.root / file)]
                forms[files] = Scoring(
                    references, self.view.cell(row).language, usual, method=method
                )
        return forms

    @cached_property
    def _places(self) -> dict[str, int]:
        ids = (str(row["id"]) for form in self._forms.values() for row in form.references)
        return {id: place for place, id in enumerate(dict.fromkeys(ids))}

    @cached_property
    def _answers(self) -> list[list[dict[str, Answer]]]:
        return [[run.answers(self.most_candidates) for run in self._runs(row)] for row in self.rows]

    def _cells(self, row: Row) -> list[CellEvidence]:
        return [self.view.outcome.evidence.cells[place] for place in row.cells]

    def _files(self, row: Row) -> Files:
        return tuple(dict.fromkeys(cell.references for cell in self._cells(row)))

    def _lines(self, row: Row) -> dict[str, list[str]]:
        return self.view.outcome.results.example_scores[self.view.place(row)]

    def _scores(self, row: Row, line: str) -> dict[str, float]:
        pairs = zip(self._forms[self._files(row)].references, from_line(line), strict=True)
        return {str(example["id"]): score for example, score in pairs if score is not None}

    def _runs(self, row: Row) -> Iterator[Run]:
        is_generation = self.view.outcome.evidence.task(self.view.task).kind == "generation"
        for number, seed in enumerate(seeds_of(self.view, row)):
            solved = {
                measure.metric: [
                    id
                    for id, score in self._scores(row, self._lines(row)[label][number]).items()
                    if score == 100
                ]
                for label, measure in row.measures.items()
                if is_generation and _takes_any_match(measure.metric)
            }
            cells = [cell for cell in self._cells(row) if cell.seed == seed]
            yield Run(self.view.outcome, cells, self._forms[self._files(row)], solved)

    def _members(self, form: Scoring) -> dict[str, list[int]]:
        ids = [str(row["id"]) for row in form.references]
        members = {
            "places": [self._places[id] for id in ids],
            "leaked": [self._places[id] for id in ids if id not in form.clean_ids],
        }
        if self.view.outcome.evidence.task(self.view.task).kind == "classification":
            members["labels"] = list(map(true_label, form.references))
        return members

    def _by_verdict(self, runs: Sequence[Mapping[str, Answer]]) -> dict[str, list[int]]:
        """The examples on which some candidate got each verdict."""
        found: dict[str, set[int]] = {}
        for run in runs:
            for id, answer in run.items():
                for verdict in answer.get("verdicts", ()):
                    found.setdefault(verdict, set()).add(self._places[id])
        return {verdict: sorted(places) for verdict, places in sorted(found.items())}

    def _groups(self, files: Files, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
        """The scored examples of each group. As in the tables, all examples shape the groups."""
        slices = self.view.outcome.evidence.slices.get(self.view.task, ()) if ids else ()
        references, scored = self._forms[files].references, set(ids)
        everyone = [str(row["id"]) for row in references]
        return {
            slice_key(by, name): {
                "name": shown(f"{slice_title(by)}: {name}"),
                "places": [self._places[id] for id in members if id in scored],
            }
            for by in slices
            for name, members in group_ids(everyone, references, by).items()
            if not scored.isdisjoint(members)
        }


def _takes_any_match(metric: str) -> bool:
    """Whether one of several candidates earns the score, and no verdict tells which."""
    width = metric.partition("@")[2]
    return width.isdecimal() and int(width) > 1 and not evalkit.find_metric(metric).reads_verdicts


def _texts(example: Mapping[str, Any]) -> dict[str, Any]:
    meta = {
        name: ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in (example.get("meta") or {}).items()
        if name not in _SHOWN_OTHERWISE and not isinstance(value, Mapping | None)
    }
    return {
        "input": str(example.get("input") or ""),
        "target": str(example.get("target", "")),
        "details": {name: text for name, text in meta.items() if len(text) <= _LONGEST_DETAIL},
    }
