"""The tables of one task of a study."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from se_cli.pipeline.scoring import AT_BEAM
from se_cli.report.table import Table, Value
from se_cli.study import Outcome
from se_cli.study.analysis.evidence import CellEvidence, Quote
from se_cli.study.analysis.results import Interval, Measure, Row, Test
from se_cli.study.published import COSTS
from se_cli.tasks.registry import BUILT_IN
from se_cli.wording import listed

_LARGEST_GROUPS = 10
_ON_SEARCHES = (
    "generate() is the beam search of transformers, for families that se's own does not cover. It "
    "is slower, so times under different searches do not compare the models alone."
)
_SLICE_TITLES = {"cwe": "CWE", "length": "input length", "in_train": "overlap with training data"}


@dataclass(frozen=True)
class TaskView:
    outcome: Outcome
    task: str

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

    def main(self, row: Row) -> Measure:
        return row.measures[next(iter(self.metrics))]

    def cell(self, row: Row) -> CellEvidence:
        return self.outcome.evidence.cells[row.cells[0]]

    def name(self, row: Row) -> str:
        return f"{row.model} (baseline)" if row.is_baseline else row.model

    def full_name(self, row: Row) -> str:
        return f"{self.name(row)}, {row.condition}" if len(self.conditions) > 1 else self.name(row)

    def leading(self, row: Row | None = None) -> list[str]:
        """The columns that say what a row is, or their headings."""
        both = [row.condition, self.name(row)] if row else ["Condition", "Model"]
        return both if len(self.conditions) > 1 else both[1:]


def _with_interval(value: float, interval: Interval, spread: float | None = None) -> str:
    seeds = "" if spread is None else f" ± {spread:.2f}"
    return f"{value:.2f}{seeds} [{interval[0]:.1f}, {interval[1]:.1f}]"


def _clear_of_zero(end: float) -> str:
    """Whether an interval holds 0 must show in its ends."""
    return f"{end:.2f}" if abs(end) >= 0.005 or not end else f"{end:.1g}"


def _quote(view: TaskView, row: Row, metric: str) -> Quote | None:
    return next((quote for quote in view.cell(row).published if quote.metric == metric), None)


def score_table(view: TaskView) -> Table:
    measured = [row for row in view.rows if row.measures]
    columns: dict[str, list[Value]] = {}
    for label, heading in view.metrics.items():
        measures = [row.measures.get(label) for row in view.rows]
        columns[heading] = [
            _with_interval(m.value, m.interval, m.spread) if m else "failed" for m in measures
        ]
        if heading == view.main_heading and any(m and m.clean is not None for m in measures):
            columns[f"Clean {heading}"] = [
                (m.clean if row.leaked else m.value) if m else None
                for row, m in zip(view.rows, measures, strict=True)
            ]
        quotes = [m and _quote(view, r, m.metric) for r, m in zip(view.rows, measures, strict=True)]
        if any(quotes):
            columns[f"Quoted {heading}"] = [quote.value if quote else None for quote in quotes]

    notes = [*data_notes(view), "Brackets hold 95% intervals over the choice of test examples."]
    judged = {(m.n, row.n): None for row in measured for m in row.measures.values() if m.n}
    notes += [f"Test results are out of {n:,} judged bugs, of {total:,}." for n, total in judged]
    if not any(row.is_baseline for row in view.rows):
        notes.append("No trivial baseline is shown: they need the inputs or training examples.")
    if seeds := sorted({row.seeds for row in measured} - {1}):
        covered = ", which the intervals cover too" * (view.outcome.evidence.method > 1)
        counts = " or ".join(map(str, seeds))
        notes.append(f"Scores are means of {counts} seeds ± their standard deviation{covered}.")
    for label in (label for label, heading in view.metrics.items() if heading.endswith(AT_BEAM)):
        widths = {row.model: row.measures[label].metric for row in view.scored_models}
        if len(set(widths.values())) > 1:
            own = listed(f"{metric} for {model}" for model, metric in widths.items())
            notes.append(f"The systems gave unlike numbers of candidates: {label} is {own}.")
    if folds := len({cell.fold for cell in view.outcome.evidence.cells} - {None}):
        notes.append(f"Predictions are pooled over {folds} folds.")
    if f"Clean {view.main_heading}" in columns:
        notes.append("Clean leaves out the test examples that also occur in training data.")
    notes += _quote_notes(
        [q for r in measured for q in view.cell(r).published if q.metric not in COSTS]
    )
    rows = [
        [*view.leading(row), *values]
        for row, *values in zip(view.rows, *columns.values(), strict=True)
    ]
    title = f"{view.title}: scores"
    return Table(f"{view.task}-scores", title, [*view.leading(), *columns], rows, notes)


def data_notes(view: TaskView) -> Iterator[str]:
    uses: dict[str, dict[str, None]] = {}
    for condition in view.conditions:
        rows = [row for row in view.rows if row.condition == condition]
        cells = [view.cell(row) for row in rows]
        n, size = rows[0].n, cells[0].test_size
        count = f"{n:,} examples" if n >= size else f"{n:,} of its {size:,} test examples"
        parts = []
        if trained := next((cell for cell in cells if cell.kind == "trained"), None):
            sizes = " then ".join(f"{size:,}" for size in trained.train_sizes)
            parts.append(f"trained on {trained.train} ({sizes} examples)")
        parts.append(f"tested on {cells[0].test} ({count})")
        uses.setdefault(", ".join(parts), {})[condition] = None
    for use, conditions in uses.items():
        yield f"{listed(conditions)}: {use}." if len(uses) > 1 else f"{use[0].upper()}{use[1:]}."
    cells = [view.outcome.evidence.cells[place] for row in view.rows for place in row.cells]
    if devices := dict.fromkeys(device["name"] for cell in cells for device in cell.devices):
        yield f"The models ran on {listed(devices)}."
    if mirrored := dict.fromkeys(name for cell in cells for name in cell.unverified_data):
        yield f"From a mirror, and not known to be the published data: {listed(mirrored)}."
    if any(view.cell(row).synthetic for row in view.rows):
        is_built_in = view.task in BUILT_IN
        yield "The data is synthetic" + (
            ": bugs were seeded into working code." if is_built_in else "."
        )
    if applied := dict.fromkeys(c.condition for c in cells if c.settings.get("whole_functions")):
        yield f"Edits are applied and whole functions compared in: {listed(applied)}."


def _quote_notes(quotes: Sequence[Quote]) -> list[str]:
    if not quotes:
        return []
    sources = listed(dict.fromkeys(quote.source for quote in quotes))
    notes = dict.fromkeys(note for quote in quotes for note in quote.notes)
    return [f"Quoted numbers were not computed here. They are from {sources}.", *notes]


def shown_p(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def test_table(view: TaskView) -> Table:
    results = view.outcome.results
    tests = [test for test in results.comparisons if test.task == view.task and test.is_main]

    def line(test: Test) -> list[Value]:
        a, b = (view.full_name(results.rows[place]) for place in test.rows)
        ranked = [] if test.wilcoxon_p is None else [shown_p(test.wilcoxon_p)]
        low, high = map(_clear_of_zero, test.interval)
        difference = f"{test.difference:.2f} [{low}, {high}]"
        return [a, b, difference, shown_p(test.p), shown_p(test.p_adjusted), *ranked]

    with_ranks = any(test.wilcoxon_p is not None for test in tests)

    return Table(
        f"{view.task}-tests",
        f"{view.title}: paired tests of {view.main_heading}",
        ["A", "B", "A minus B", "p", "Adjusted p", *["Wilcoxon p"] * with_ranks],
        list(map(line, tests)),
        [
            f"Test: {listed(dict.fromkeys(test.test for test in tests))}. Holm's correction spans "
            "the tests of one kind: across conditions, between models, or against a baseline.",
            "Intervals are of the difference, and are not corrected. Where few examples differ, p "
            "is at least the chance that as many coins all fall alike.",
            *["Wilcoxon's signed-rank test asks who wins more examples. It is not corrected."]
            * with_ranks,
        ]
        if tests
        else [],
    )


def slice_title(by: str) -> str:
    return _SLICE_TITLES.get(by, by)


def shown_groups(row: Row, by: str) -> list[str]:
    return [part.name for part in row.slices[by][:_LARGEST_GROUPS]]


def slice_tables(view: TaskView) -> Iterator[Table]:
    for number, by in enumerate(view.outcome.evidence.slices.get(view.task, ()), 1):
        rows = [row for row in view.rows if row.slices]
        groups = dict.fromkeys(name for row in rows for name in shown_groups(row, by))
        lines: list[list[Value]] = [
            [group, part.n, *view.leading(row), _with_interval(part.value, part.interval)]
            for group in groups
            for row in rows
            for part in row.slices[by]
            if part.name == group
        ]
        total = len({part.name for row in rows for part in row.slices[by]})
        yield Table(
            f"{view.task}-by-{by if by in _SLICE_TITLES else number}",
            f"{view.title}: {view.main_heading} by {slice_title(by)}",
            ["Group", "Examples", *view.leading(), view.main_heading],
            lines,
            [f"The {len(groups)} largest of {total} groups; slices.csv has all."]
            * (total > len(groups)),
        )


@dataclass(frozen=True)
class MeanCost:
    row: Row
    milliseconds: float
    examples_per_second: float
    megabytes: float
    training_seconds: float
    million_parameters: float
    device: str
    search: str


def costs(view: TaskView) -> Iterator[MeanCost]:
    for row in view.scored_models:
        if own := [cost for i in row.cells if (cost := view.outcome.evidence.cells[i].cost)]:
            yield MeanCost(
                row,
                1000 * statistics.fmean(cost.latency_seconds for cost in own),
                statistics.fmean(cost.examples_per_second for cost in own),
                statistics.fmean(cost.peak_memory_bytes for cost in own) / 1e6,
                statistics.fmean(cost.training_seconds for cost in own),
                own[0].parameters / 1e6,
                own[0].device,
                own[0].search,
            )


def cost_table(view: TaskView) -> Table:
    measured = list(costs(view))
    quotes = [[_quote(view, cost.row, metric) for metric in COSTS] for cost in measured]
    given = [quote for pair in quotes for quote in pair if quote]
    columns = [
        view.main_heading,
        "ms per example",
        "Examples per s",
        "Peak MB",
        "Training s",
        "Parameters (M)",
    ]
    decoded = any(cost.search for cost in measured)
    columns += ["Beam search"] * decoded
    lines: list[list[Value]] = [
        [
            *view.leading(cost.row),
            view.main(cost.row).value,
            cost.milliseconds,
            cost.examples_per_second,
            round(cost.megabytes),
            round(cost.training_seconds),
            cost.million_parameters,
            *[cost.search] * decoded,
            *([quote.value if quote else None for quote in pair] if given else ()),
        ]
        for cost, pair in zip(measured, quotes, strict=True)
    ]
    devices = ", ".join(dict.fromkeys(cost.device for cost in measured))
    return Table(
        f"{view.task}-cost",
        f"{view.title}: time and memory",
        [*view.leading(), *columns, *(["Quoted s", "Quoted GB"] if given else ())],
        lines,
        [
            f"Measured on {devices} after warm-up: time per example alone, throughput in batches.",
            *[_ON_SEARCHES] * any("generate()" in cost.search for cost in measured),
            *_quote_notes(given),
        ],
    )
