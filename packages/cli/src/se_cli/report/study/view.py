"""One task of a study, as its tables, charts and sentences look at it."""

from dataclasses import dataclass
from functools import cached_property

from se_cli.report.table import Source
from se_cli.study import Outcome
from se_cli.study.analysis.condition_names import condition_names
from se_cli.study.analysis.evidence import CellEvidence, Quote
from se_cli.study.analysis.results import Measure, Row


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
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(row.condition for row in self.rows))

    @cached_property
    def metrics(self) -> dict[str, str]:
        """The heading of each metric, main first: accuracy@beam is named by K if K is one value."""
        headings: dict[str, str] = {}
        for label in self.cell(self.rows[0]).metrics:
            names = {row.measures[label].metric for row in self.rows if row.measures}
            heading = names.pop() if len(names) == 1 else label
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

    def place(self, row: Row) -> int:
        """A row's place among the rows of the whole study."""
        return self._places[row.cells[0]]

    def source(self, row: Row) -> Source:
        """The examples behind a row's main score."""
        return Source(self.place(row), self.main_label)

    def quote(self, row: Row, metric: str) -> Quote | None:
        return next((quote for quote in self.cell(row).published if quote.metric == metric), None)

    def condition_name(self, condition: str, *, short: bool = False) -> str:
        """Such as "trained on scipy, tested on numpy", or in short "scipy → numpy"."""
        return self._condition_names[short][condition] if self.is_for_people else condition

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
