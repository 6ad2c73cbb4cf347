"""The compact tables that follow the answer of scoring and comparing."""

from collections.abc import Iterator, Mapping, Sequence

from se_cli.pipeline import Evaluation
from se_cli.pipeline.scoring import Measured
from se_cli.report.table import HIGHEST, Cell, Table, Traced, is_best, table_of
from se_cli.wording import counted, left_out

_MOST_SYSTEMS = 14
_MOST_METRICS = 6
_MOST_GROUPS = 10
_MOST_SYSTEM_COLUMNS = 5


def summary_table(results: Evaluation, notes: Sequence[str]) -> Table:
    """Systems by metrics, the highest first."""
    main, *others = list(results.systems)[:_MOST_METRICS]
    leading = _ranked(results, main, _MOST_SYSTEMS)
    columns: dict[str, list[Cell]] = {"System": list(leading)}
    for metric in (main, *others):
        found = _everyone(results, metric)
        values = [each.value for each in found.values()]
        columns[metric] = [
            _marked(found[name].value, values) if name in found else None for name in leading
        ]
        if metric != main:
            continue
        columns["95% interval"] = ["{:.1f} to {:.1f}".format(*m.interval) for m in leading.values()]
        further: dict[str, list[Cell]] = {
            "SD of seeds": [each.spread for each in leading.values()],
            "Clean": [each.clean for each in leading.values()],
        }
        columns |= {k: cells for k, cells in further.items() if any(c is not None for c in cells)}
    clean = f"Clean is {main} without the examples that occur in training data."
    return table_of(
        "summary",
        f"{results.task.name.capitalize()}, {counted(len(results.references), 'example')}",
        list(columns),
        list(zip(*columns.values(), strict=True)),
        [
            *[clean] * ("Clean" in columns),
            *left_out(len(results.systems[main]), _MOST_SYSTEMS, "highest scoring systems"),
            *left_out(len(results.systems), _MOST_METRICS, "first metrics"),
            *notes,
        ],
        marks=HIGHEST.format("column"),
    )


def slice_summaries(results: Evaluation) -> Iterator[Table]:
    """For each field that was asked for, its groups by systems, in the main metric."""
    main = next(iter(results.systems))
    leading = _ranked(results, main, _MOST_SYSTEM_COLUMNS, baselines=1)
    for number, by in enumerate(results.by, 1):
        parts = [{part.name: part for part in each.slices(by)} for each in leading.values()]
        rows = []
        for group in list(parts[0].values())[:_MOST_GROUPS]:
            values = [own[group.name].value if group.name in own else None for own in parts]
            among = [value for value in values if value is not None]
            rows.append([group.name, group.n, *(_marked(value, among) for value in values)])
        notes = [
            *left_out(len(parts[0]), _MOST_GROUPS, "largest groups"),
            *left_out(len(results.systems[main]), _MOST_SYSTEM_COLUMNS, "highest scoring systems"),
        ]
        columns, marks = [by, "Examples", *leading], HIGHEST.format("row")
        yield table_of(f"summary-by-{number}", f"{main} by {by}", columns, rows, notes, marks=marks)


def _marked(value: float | None, among: Sequence[float]) -> Cell:
    return None if value is None else Traced(value, is_best=is_best(value, among))


def _baselines(results: Evaluation, metric: str) -> dict[str, Measured]:
    return {f"{name} (baseline)": each for name, each in results.baselines.get(metric, {}).items()}


def _everyone(results: Evaluation, metric: str) -> dict[str, Measured]:
    return {**results.systems[metric], **_baselines(results, metric)}


def _ranked(
    results: Evaluation, metric: str, systems: int, baselines: int | None = None
) -> dict[str, Measured]:
    def highest(found: Mapping[str, Measured], most: int | None) -> dict[str, Measured]:
        return dict(sorted(found.items(), key=lambda item: -item[1].value)[:most])

    return highest(results.systems[metric], systems) | highest(
        _baselines(results, metric), baselines
    )
