"""The time and memory that one task's models take."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from se_cli.report.study.tables.notes import quote_notes
from se_cli.report.study.view import TaskView
from se_cli.report.table import Cell, Table, Traced, table_of
from se_cli.study.analysis.evidence import Quote
from se_cli.study.analysis.results import Row
from se_cli.study.published import COSTS

_ON_SEARCHES = (
    "generate() is the beam search of transformers, for families that se's own does not cover. It "
    "is slower, so times under different searches do not compare the models alone."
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


def quoted_costs(view: TaskView, cost: MeanCost) -> list[Quote | None]:
    published = view.cell(cost.row).published
    return [next((q for q in published if q.metric == metric), None) for metric in COSTS]


def search_notes(measured: Sequence[MeanCost]) -> list[str]:
    return [_ON_SEARCHES] * any("generate()" in cost.search for cost in measured)


def cost_table(view: TaskView) -> Table:
    measured = list(costs(view))
    quotes = [quoted_costs(view, cost) for cost in measured]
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
    lines: list[list[Cell]] = [
        [
            *view.leading(cost.row),
            Traced(view.main(cost.row).value, view.source(cost.row)),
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
    return table_of(
        f"{view.task}-cost",
        f"{view.title}: time and memory",
        [*view.leading(), *columns, *(["Quoted s", "Quoted GB"] if given else ())],
        lines,
        [
            f"Measured on {devices} after warm-up: time per example alone, throughput in batches.",
            *search_notes(measured),
            *quote_notes(given),
        ],
    )
