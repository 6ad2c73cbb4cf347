"""Scores and comparisons as `--json` gives them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from evalkit import Comparison
from se_cli.pipeline import Evaluation
from se_cli.pipeline.scoring import Measured

Entries = dict[str, dict[str, dict[str, Any]]]
"""By system and metric, a score as `--json` gives it."""


def shared_fields(results: Evaluation, baselines: Entries) -> dict[str, Any]:
    replies = {name: asdict(account) for name, account in results.accounts.items()}
    return {
        "task": results.task.name,
        "n": len(results.references),
        "baselines": baselines,
        **({"replies": replies} if replies else {}),
        "baselines_ahead": list(map(comparison_fields, results.baselines_ahead)),
    }


def comparison_fields(comparison: Comparison) -> dict[str, Any]:
    derived = ("winner", "lost_to_correction", "verdict")
    return {**asdict(comparison), **{name: getattr(comparison, name) for name in derived}}


def score_entries(results: Evaluation) -> tuple[Entries, Entries]:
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
