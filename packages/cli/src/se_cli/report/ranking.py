"""The table of systems by metrics, the highest first, for files and for studies alike."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from se_cli.report.table import HIGHEST, Cell, Score, Table, marked, table_of
from se_cli.wording import left_out

_MOST_SYSTEMS = 14
_MOST_METRICS = 6


@dataclass(frozen=True)
class Standing:
    """One system's results. Its interval, spread and clean score are of the main metric."""

    name: str
    is_baseline: bool
    scores: Mapping[str, Score] = field(default_factory=dict)  # by metric; none where it failed
    interval: tuple[float, float] | None = None
    spread: float | None = None
    clean: Score | None = None
    quoted: Mapping[str, float] = field(default_factory=dict)


def ranking_table(
    title: str, metrics: Sequence[str], standings: Sequence[Standing], notes: Sequence[str]
) -> Table:
    main = metrics[0]

    def rank(each: Standing) -> tuple[bool, float]:
        return (False, -each.scores[main].value) if main in each.scores else (True, 0)

    everyone = sorted(standings, key=rank)
    systems = [each for each in everyone if not each.is_baseline]
    shown = [*systems[:_MOST_SYSTEMS], *(each for each in everyone if each.is_baseline)]
    columns: dict[str, list[Cell]] = {
        "System": [each.name + " (baseline)" * each.is_baseline for each in shown]
    }
    for metric in metrics[:_MOST_METRICS]:
        among = [each.scores.get(metric) for each in everyone]
        columns[metric] = [
            marked(each.scores.get(metric), among) if each.scores else "failed" for each in shown
        ]
        if metric == main:
            columns["95% interval"] = [
                "{:.1f} to {:.1f}".format(*each.interval) if each.interval else None
                for each in shown
            ]
            columns["SD of seeds"] = [each.spread for each in shown]
            cleaned = [each.clean for each in everyone]
            columns["Clean"] = [marked(each.clean, cleaned) for each in shown]
        columns[f"Quoted {metric}"] = [each.quoted.get(metric) for each in shown]
    columns = {k: cells for k, cells in columns.items() if any(c is not None for c in cells)}
    clean = f"Clean is {main} without the examples that occur in training data."
    return table_of(
        "summary",
        title,
        list(columns),
        list(zip(*columns.values(), strict=True)),
        [
            *[clean] * ("Clean" in columns),
            *left_out(len(systems), _MOST_SYSTEMS, "highest scoring systems"),
            *left_out(len(metrics), _MOST_METRICS, "first metrics"),
            *notes,
        ],
        marks=HIGHEST.format("column"),
    )
