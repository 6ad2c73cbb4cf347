"""One task of a study, as its tables, charts and sentences look at it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from se_cli.pipeline.cutoffs import shared_name
from se_cli.report.table import Score, Source
from se_cli.study import Outcome
from se_cli.study.analysis.condition_names import condition_names, typical_cells
from se_cli.study.analysis.evidence import CellEvidence, Quote
from se_cli.study.analysis.labelling import labelled
from se_cli.study.analysis.results import Measure, Row, Test

# The built-in studies whose question is how scores differ between groups of examples.
_ABOUT_SLICES = ("ablation cwe", "ablation length")


@dataclass(frozen=True)
class TaskView:
    outcome: Outcome
    task: str
    is_for_people: bool = True  # programs get the conditions' names as the study gave them

    @property
    def title(self) -> str:
        return self.task.replace("-", " ").capitalize()

    @cached_property
    def rows(self) -> list[Row]:
        return [row for row in self.outcome.results.rows if row.task == self.task]

    @cached_property
    def scored_models(self) -> list[Row]:
        return [row for row in self.rows if row.measures and not row.is_baseline]

    @cached_property
    def systems(self) -> list[str]:
        return list(dict.fromkeys(row.model for row in self.rows if not row.is_baseline))

    def models_in(self, condition: str) -> list[Row]:
        return [row for row in self.scored_models if row.condition == condition]

    def strongest_baseline(self, like: Row) -> Row | None:
        """In the main metric, on a row's own examples."""
        for test in self.tests("baselines"):
            if test.rows[0] == self.place(like):
                return self.outcome.results.rows[test.rows[1]]
        references = self.cell(like).references
        rivals = [r for r in self.rows if r.is_baseline and self.cell(r).references == references]
        return max(
            (r for r in rivals if r.measures), key=lambda r: self.main(r).value, default=None
        )

    def tests(self, question: str, label: str | None = None) -> list[Test]:
        """Those of one metric, which is the main one by default."""
        label = label or self.main_label
        return [t for own, t in self.labelled_tests if (own, t.question) == (label, question)]

    @cached_property
    def labelled_tests(self) -> list[tuple[str, Test]]:
        results = self.outcome.results
        return list(labelled(results.rows, (t for t in results.comparisons if t.task == self.task)))

    def leaves_some_out(self, test: Test) -> bool:
        """Whether a test of the main metric is on fewer examples than one of its two scores."""
        rows = (self.outcome.results.rows[place] for place in test.rows)
        return any(test.n < (self.main(row).n or row.n) for row in rows)

    @property
    def command(self) -> str:
        """What ran the study, such as "ablation beam". A user's own has "run" and its file."""
        return self.outcome.evidence.real_study.removeprefix("se eval ").partition(" --")[0]

    @property
    def asked_slices(self) -> str | None:
        """What the examples are grouped by, in a study that is about those groups."""
        is_asked = self.command in _ABOUT_SLICES and len(self.conditions) == 1
        slices = self.outcome.evidence.slices.get(self.task)
        return slices[0] if is_asked and slices and self.scored_models else None

    @cached_property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(row.condition for row in self.rows))

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The heading of each metric, main first: accuracy@beam is named by K if K is one value."""
        headings: dict[str, str] = {}
        for label in self.cell(self.rows[0]).metrics:
            heading = shared_name(
                (r.measures[label].metric for r in self.rows if r.measures), label
            )
            if heading not in headings.values():
                headings[label] = heading
        return headings

    @property
    def main_heading(self) -> str:
        return next(iter(self.metrics.values()))

    @property
    def main_label(self) -> str:
        """The main metric's key in a row's measures."""
        return next(iter(self.metrics))

    def main(self, row: Row) -> Measure:
        return row.measures[self.main_label]

    def counts_later_candidates(self, row: Row) -> bool:
        family, _, k = self.main(row).metric.partition("@")
        is_of_several = family in ("pass", "compile-rate") or k not in ("", "1")
        return is_of_several and self.cell(row).candidates > 1

    def metric_of(self, rows: Sequence[Row], label: str | None = None) -> str:
        """A metric's name for some rows: accuracy@5, where all gave 5 candidates."""
        label = label or self.main_label
        return shared_name((row.measures[label].metric for row in rows), self.metrics[label])

    def place(self, row: Row) -> int:
        """A row's place among the rows of the whole study."""
        return self._places[row.cells[0]]

    def source(self, row: Row) -> Source:
        """The examples behind a row's main score."""
        return Source(self.place(row), self.main_label)

    def score(self, row: Row, label: str | None = None) -> Score:
        label = label or self.main_label
        return Score(row.measures[label].value, Source(self.place(row), label))

    def clean_score(self, row: Row) -> Score | None:
        """The main score without the test examples that occur in training data."""
        if not row.measures:
            return None
        value = self.main(row).clean if row.leaked else self.main(row).value
        return None if value is None else Score(value, replace(self.source(row), clean=True))

    def quote(self, row: Row, label: str) -> Quote | None:
        metric = row.measures[label].metric if row.measures else None
        return next((quote for quote in self.cell(row).published if quote.metric == metric), None)

    def condition_name(self, condition: str, *, short: bool = False) -> str:
        """Such as "trained on scipy, tested on numpy", or in short "scipy → numpy"."""
        return self._condition_names[short][condition] if self.is_for_people else condition

    def is_by_roles(self, condition: str) -> bool:
        """Whether a condition is no more than a choice of training and test data."""
        return self._condition_names[False][condition] != condition

    def typical_cell(self, condition: str) -> CellEvidence:
        return typical_cells(map(self.cell, self.rows))[condition]

    def cell(self, row: Row) -> CellEvidence:
        return self.outcome.evidence.cells[row.cells[0]]

    def name(self, row: Row) -> str:
        return f"{row.model} (baseline)" if row.is_baseline else row.model

    def full_name(self, row: Row) -> str:
        return ", ".join(reversed(self.leading(row)))

    def leading(self, row: Row | None = None) -> list[str]:
        """The columns that say what a row is, or their headings."""
        both = ["Condition", "Model"]
        if row:
            both = [self.condition_name(row.condition, short=True), self.name(row)]
        return both if len(self.conditions) > 1 else both[1:]

    @cached_property
    def _places(self) -> dict[int, int]:
        return {row.cells[0]: place for place, row in enumerate(self.outcome.results.rows)}

    @cached_property
    def _condition_names(self) -> dict[bool, dict[str, str]]:
        cells = [self.cell(row) for row in self.rows]
        return {short: condition_names(cells, short=short) for short in (False, True)}
