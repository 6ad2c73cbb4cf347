"""Every score, slice and paired test, as tables."""

from collections.abc import Sequence
from typing import Any

from evalkit import Comparison
from se_cli.pipeline import Evaluation
from se_cli.report.claims import judged_notes
from se_cli.report.replies import faults_note
from se_cli.report.scores.records import Entries
from se_cli.report.table import Table, Value
from se_cli.wording import counted


def score_tables(results: Evaluation, systems: Entries, baselines: Entries) -> list[Table]:
    labelled = systems | {f"baseline: {name}": entry for name, entry in baselines.items()}
    cells = [
        (metric, name, scores[metric])
        for metric in results.systems
        for name, scores in labelled.items()
        if metric in scores
    ]
    seeded = any("seeds" in entry for _, _, entry in cells)
    cleaned = any("clean" in entry for _, _, entry in cells)
    columns = ["metric", "system", "score", "95% low", "95% high"]
    rows: list[list[Value]] = []
    for metric, name, entry in cells:
        seeds = [len(entry.get("seeds", [0])), entry.get("spread")] if seeded else []
        clean = [entry.get("clean")] * cleaned
        rows.append([metric, name, *_value_and_interval(entry), *seeds, *clean])
    notes = [
        f"{metric} of {name}: " + ", ".join(f"{k} {v:.2f}" for k, v in entry["parts"].items())
        for metric, name, entry in cells
        if "parts" in entry
    ]
    notes += ["Clean leaves out the examples that also occur in training data."] * cleaned
    notes += cautions(results)
    notes += dict.fromkeys(entry["signature"] for _, _, entry in cells)
    title = f"{results.task.name.capitalize()}, {counted(len(results.references), 'example')}"
    further = ["seeds", "sd"] * seeded + ["clean"] * cleaned
    tables = [Table("scores", title, columns + further, rows, notes)]
    if results.by:
        rows = [
            [by, part["name"], part["n"], metric, name, *_value_and_interval(part)]
            for by in results.by
            for metric, name, entry in cells
            for part in entry["slices"][by]
        ]
        tables.append(
            Table("slices", "Slices", ["by", "slice", "n", *columns], rows, _on_samples(results))
        )
    return tables


def cautions(results: Evaluation) -> list[str]:
    """What changes how the scores read: bugs that were not judged, samples with no answer."""
    return [*on_judged_bugs(results), *_on_samples(results)]


def on_judged_bugs(results: Evaluation) -> list[str]:
    judged = {
        name: min(len(own[name].runs[0].ids) for own in results.systems.values())
        for name in next(iter(results.systems.values()))
    }
    return judged_notes(judged, len(results.references))


def _on_samples(results: Evaluation) -> list[str]:
    return [faults_note(name, account) for name, account in results.accounts.items()]


def _value_and_interval(entry: dict[str, Any]) -> list[Value]:
    return [entry["value"], *entry["interval"]]


def comparison_table(results: Evaluation, comparisons: Sequence[Comparison]) -> Table:
    columns = ("metric", "a", "b", "a - b", "95% low", "95% high", "effect", "test", "p", "Holm p")
    rows: list[list[Value]] = [
        [c.metric, c.a, c.b, c.difference, *c.interval, c.effect_size, c.test, *_p_values(c)]
        for c in comparisons
    ]
    note = "The effect is the rank-biserial correlation. Holm's correction covers this table."
    return Table("comparisons", "Paired comparisons", columns, rows, [note, *_on_samples(results)])


def _p_values(comparison: Comparison) -> list[str]:
    """As text, since two decimals would show most of them as 0."""
    return [f"{p:.3g}" if p >= 1e-300 else "<1e-300" for p in (comparison.p, comparison.p_adjusted)]


def example_table(results: Evaluation) -> Table:
    columns = {
        f"{name}{f' run {i}' if len(own.runs) > 1 else ''}: {metric}": dict(
            zip(run.ids, run.per_example, strict=True)
        )
        for metric, systems in results.systems.items()
        for name, own in systems.items()
        for i, run in enumerate(own.runs, 1)
    }
    ids = [example["id"] for example in results.references]
    rows = [[id, *(column.get(id) for column in columns.values())] for id in ids]
    return Table("examples", "Scores of each example", ["id", *columns], rows)
