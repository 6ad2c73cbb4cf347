"""The tables, sentences and JSON of `se eval score` and `se eval compare`."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evalkit import Comparison
from se_cli.outputs import Notify, log_note, writing_to
from se_cli.pipeline import Evaluation
from se_cli.pipeline.scoring import Measured
from se_cli.report.replies import faults_note
from se_cli.report.table import Table, Value, to_csv, write_tables

Entries = dict[str, dict[str, dict[str, Any]]]
"""By system and metric, a score as `--json` gives it."""


@dataclass(frozen=True)
class ScoreReport:
    evaluation: Evaluation
    fields: dict[str, Any]
    tables: Sequence[Table]
    sentences: Sequence[str]

    def write(self, folder: Path, *, notify: Notify = log_note) -> None:
        with writing_to(folder, kind="scores", inputs=self.evaluation.files, notify=notify) as out:
            write_tables(self.tables, out)
            out.text("examples.csv", to_csv(_example_table(self.evaluation)))


def score_report(results: Evaluation) -> ScoreReport:
    systems, baselines = _entries(results)
    (scores,) = systems.values()
    fields = {**_shared_fields(results, baselines), "scores": scores}
    sentences = list(map(_baseline_sentence, results.baselines_ahead))
    return ScoreReport(results, fields, _tables(results, systems, baselines), sentences)


def comparison_report(results: Evaluation, comparisons: Sequence[Comparison]) -> ScoreReport:
    systems, baselines = _entries(results)
    fields = {
        **_shared_fields(results, baselines),
        "systems": systems,
        "comparisons": list(map(_comparison_fields, comparisons)),
    }
    tables = [*_tables(results, systems, baselines), _comparison_table(results, comparisons)]
    ahead = map(_baseline_sentence, results.baselines_ahead)
    return ScoreReport(results, fields, tables, [*ahead, *(c.verdict for c in comparisons)])


def _baseline_sentence(comparison: Comparison) -> str:
    if comparison.winner:
        return f"A trivial baseline wins: {comparison.verdict}"
    return f"A trivial baseline scores {comparison.difference:.2f} higher. {comparison.verdict}"


def _shared_fields(results: Evaluation, baselines: Entries) -> dict[str, Any]:
    replies = {name: asdict(account) for name, account in results.accounts.items()}
    return {
        "task": results.task.name,
        "n": len(results.references),
        "baselines": baselines,
        **({"replies": replies} if replies else {}),
        "baselines_ahead": list(map(_comparison_fields, results.baselines_ahead)),
    }


def _comparison_fields(comparison: Comparison) -> dict[str, Any]:
    derived = ("winner", "lost_to_correction", "verdict")
    return {**asdict(comparison), **{name: getattr(comparison, name) for name in derived}}


def _entries(results: Evaluation) -> tuple[Entries, Entries]:
    systems: Entries = {}
    baselines: Entries = {}
    for entries, by_metric in ((systems, results.systems), (baselines, results.baselines)):
        for metric, by_name in by_metric.items():
            for name, measured in by_name.items():
                entries.setdefault(name, {})[metric] = _entry(measured, results.by)
    return systems, baselines


def _entry(measured: Measured, slices: Sequence[str]) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "value": measured.value,
        "n": len(measured.runs[0].ids),
        "signature": measured.runs[0].signature,
        "interval": measured.interval,
        "warnings": measured.warnings,
    }
    if len(measured.runs) > 1:
        entry |= {"seeds": [run.value for run in measured.runs], "spread": measured.spread}
    if (clean := measured.clean) is not None:
        entry["clean"] = clean
    if parts := measured.parts:
        entry["parts"] = parts
    for by in slices:
        entry.setdefault("slices", {})[by] = [
            {"name": part.name, "n": part.n, "value": part.value, "interval": part.interval}
            for part in measured.slices(by)
        ]
    return entry


def _tables(results: Evaluation, systems: Entries, baselines: Entries) -> list[Table]:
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
    total = len(results.references)
    fewer = dict.fromkeys(entry["n"] for _, _, entry in cells if entry["n"] < total)
    notes += [f"Test results are out of {n:,} judged bugs, of {total:,}." for n in fewer]
    notes += _on_samples(results)
    notes += dict.fromkeys(entry["signature"] for _, _, entry in cells)
    title = f"{results.task.name.capitalize()}, {len(results.references):,} examples"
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


def _on_samples(results: Evaluation) -> list[str]:
    return [faults_note(name, account) for name, account in results.accounts.items()]


def _value_and_interval(entry: dict[str, Any]) -> list[Value]:
    return [entry["value"], *entry["interval"]]


def _comparison_table(results: Evaluation, comparisons: Sequence[Comparison]) -> Table:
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


def _example_table(results: Evaluation) -> Table:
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
