"""What `se eval score` and `se eval compare` print and save."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import evalkit
from evalkit import Comparison, Score
from se_cli.commands.scoring_results import Results, mean_value
from se_cli.commands.terminal import print_json, print_table, say, warn
from se_cli.outputs import writing_to
from se_cli.report.table import Table, Value, to_csv, write_tables

Entries = dict[str, dict[str, dict[str, Any]]]
"""By system and metric, a score as `--json` gives it."""


def show_score(results: Results, out: Path | None, *, as_json: bool) -> None:
    systems, baselines = _entries(results)
    (scores,) = systems.values()
    fields = {"scores": scores, **_shared_fields(results, baselines)}
    _show(results, fields, _tables(results, systems, baselines), [], out, as_json)


def show_comparison(
    results: Results, comparisons: Sequence[Comparison], out: Path | None, *, as_json: bool
) -> None:
    systems, baselines = _entries(results)
    fields = {
        "systems": systems,
        "comparisons": list(map(_comparison_fields, comparisons)),
        **_shared_fields(results, baselines),
    }
    tables = [*_tables(results, systems, baselines), _comparison_table(comparisons)]
    _show(results, fields, tables, [c.verdict for c in comparisons], out, as_json)


def _show(
    results: Results,
    fields: dict[str, Any],
    tables: Sequence[Table],
    verdicts: Sequence[str],
    out: Path | None,
    as_json: bool,
) -> None:
    if out is not None:
        with writing_to(out, kind="scores", notify=warn) as files:
            write_tables(tables, files)
            files.text("examples.csv", to_csv(_example_table(results)))
        warn(f"Wrote the tables and examples.csv to {out}.")
    if as_json:
        print_json({"task": results.job.task, "n": len(results.job.references), **fields})
        return
    for table in tables:
        print_table(table)
    for sentence in (*map(_baseline_sentence, results.baselines_ahead), *verdicts):
        say(sentence)


def _baseline_sentence(comparison: Comparison) -> str:
    if comparison.winner:
        return f"A trivial baseline wins: {comparison.verdict}"
    return f"A trivial baseline scores {comparison.difference:.2f} higher. {comparison.verdict}"


def _shared_fields(results: Results, baselines: Entries) -> dict[str, Any]:
    ahead = list(map(_comparison_fields, results.baselines_ahead))
    return {"baselines": baselines, "baselines_ahead": ahead}


def _comparison_fields(comparison: Comparison) -> dict[str, Any]:
    return {**asdict(comparison), "winner": comparison.winner, "verdict": comparison.verdict}


def _entries(results: Results) -> tuple[Entries, Entries]:
    systems: Entries = {}
    baselines: Entries = {}
    for metric in results.systems:
        for name, runs in results.systems[metric].items():
            systems.setdefault(name, {})[metric] = _entry(results, runs)
        for name, run in results.baselines[metric].items():
            baselines.setdefault(name, {})[metric] = _entry(results, [run])
    return systems, baselines


def _entry(results: Results, runs: Sequence[Score]) -> dict[str, Any]:
    """One run has an interval over the examples; several have their spread instead."""
    first, alone = runs[0], len(runs) == 1
    entry: dict[str, Any] = {
        "value": mean_value(runs),
        "signature": first.signature,
        "interval": first.interval() if alone else None,
        "warnings": list(dict.fromkeys(warning for run in runs for warning in run.warnings)),
    }
    if not alone:
        entry["seeds"] = [run.value for run in runs]
        entry["spread"] = stdev(entry["seeds"])
    if first.parts:
        entry["parts"] = {part: fmean(run.parts[part] for run in runs) for part in first.parts}
    for by in results.job.by:
        groups = zip(*(evalkit.slices(r, results.job.references, by) for r in runs), strict=True)
        entry.setdefault("slices", {})[by] = [
            {
                "name": group[0].name,
                "n": group[0].n,
                "value": fmean(part.value for part in group),
                "interval": group[0].interval if alone else None,
            }
            for group in groups
        ]
    return entry


def _tables(results: Results, systems: Entries, baselines: Entries) -> list[Table]:
    labelled = systems | {f"baseline: {name}": entry for name, entry in baselines.items()}
    cells = [
        (metric, name, scores[metric])
        for metric in results.systems
        for name, scores in labelled.items()
        if metric in scores
    ]
    seeded = any("seeds" in entry for _, _, entry in cells)
    columns = ["metric", "system", "score", "95% low", "95% high"]
    rows: list[list[Value]] = []
    for metric, name, entry in cells:
        seeds = [len(entry.get("seeds", [0])), entry.get("spread")] if seeded else []
        rows.append([metric, name, *_value_and_interval(entry), *seeds])
    notes = [
        f"{metric} of {name}: " + ", ".join(f"{k} {v:.2f}" for k, v in entry["parts"].items())
        for metric, name, entry in cells
        if "parts" in entry
    ]
    notes += dict.fromkeys(entry["signature"] for _, _, entry in cells)
    title = f"{results.job.task.capitalize()}, {len(results.job.references):,} examples"
    tables = [Table("scores", title, columns + ["seeds", "sd"] * seeded, rows, notes)]
    if results.job.by:
        rows = [
            [by, part["name"], part["n"], metric, name, *_value_and_interval(part)]
            for by in results.job.by
            for metric, name, entry in cells
            for part in entry["slices"][by]
        ]
        tables.append(Table("slices", "Slices", ["by", "slice", "n", *columns], rows))
    return tables


def _value_and_interval(entry: dict[str, Any]) -> list[Value]:
    return [entry["value"], *(entry["interval"] or (None, None))]


def _comparison_table(comparisons: Sequence[Comparison]) -> Table:
    columns = ("metric", "a", "b", "a - b", "95% low", "95% high", "effect", "test", "p", "Holm p")
    rows: list[list[Value]] = [
        [c.metric, c.a, c.b, c.difference, *c.interval, c.effect_size, c.test, *_p_values(c)]
        for c in comparisons
    ]
    note = "The effect is the rank-biserial correlation. Holm's correction covers this table."
    return Table("comparisons", "Paired comparisons", columns, rows, [note])


def _p_values(comparison: Comparison) -> list[str]:
    """As text, since two decimals would show most of them as 0."""
    return [f"{p:.3g}" if p >= 1e-300 else "<1e-300" for p in (comparison.p, comparison.p_adjusted)]


def _example_table(results: Results) -> Table:
    columns = {
        f"{name}{f' run {i}' if len(runs) > 1 else ''}: {metric}": run.per_example
        for metric, systems in results.systems.items()
        for name, runs in systems.items()
        for i, run in enumerate(runs, 1)
    }
    ids = [example["id"] for example in results.job.references]
    rows = list(zip(ids, *columns.values(), strict=True))
    return Table("examples", "Scores of each example", ["id", *columns], rows)
