"""How a study's dry run looks in a terminal."""

import dataclasses
from collections import Counter
from typing import TYPE_CHECKING

from se_cli.commands.terminal import print_json, print_table, say, size_text
from se_cli.report.table import Table, Value

if TYPE_CHECKING:
    from se_cli.study.definition.loading import Study
    from se_cli.study.running.budget import Budget
    from se_cli.study.running.dry_run import Forecast

_STATES = {
    "nothing": "cached",
    "timing": "to time",
    "predictions": "to predict",
    "training": "to train",
}


def show_forecast(
    study: "Study", forecast: "Forecast", budget: "Budget | None", as_json: bool
) -> None:
    from se_cli.report.replies import demand_fields, demand_table

    asked = [
        {"task": each.cell.task, "condition": each.cell.condition.name, "model": each.cell.model}
        | (demand_fields(each.demand) if each.demand else {"requests": each.requests})
        for each in forecast.demands
    ]
    cells = [
        {
            "task": cell.task,
            "condition": cell.condition.name,
            "model": cell.model,
            "train": cell.train_name,
            "test": cell.test.name,
            "seed": cell.seed,
            "fold": cell.fold,
            "steps": steps,
            "state": _STATES[need],
            "settings": cell.settings(),
        }
        for cell, need, steps in zip(forecast.cells, forecast.needs, forecast.steps, strict=True)
    ]
    if as_json:
        downloads = list(map(dataclasses.asdict, forecast.downloads))
        plan = {"cells": cells, "comparisons": [], "trainings": forecast.trainings}
        plan["requests"] = asked
        if budget:
            totals = ("hours", "peak_memory_bytes", "disk_bytes")
            plan["budget"] = dataclasses.asdict(budget) | {t: getattr(budget, t) for t in totals}
        print_json({"title": study.title, "preset": study.preset, **plan, "downloads": downloads})
        return

    columns = [
        key for key in cells[0] if key != "settings" and any(c[key] is not None for c in cells)
    ]
    states = ", ".join(f"{n} {state}" for state, n in Counter(c["state"] for c in cells).items())
    summary = f"{len(cells)} cells: {states}. Models to train: {forecast.trainings}."
    rows = [[cell[key] for key in columns] for cell in cells]
    headings = [key.capitalize() for key in columns]
    print_table(Table("plan", f"{study.title}: plan", headings, rows, [summary]))  # type: ignore[arg-type]
    if asked:
        print_table(demand_table(("task", "condition", "model"), asked))
    _show_downloads(forecast)
    if budget:
        _show_budget(budget)


def _show_budget(budget: "Budget") -> None:
    if not budget.expenses:
        say("Nothing to measure: no model is left to train or decode.")
        return
    device = budget.device
    notes = [
        f"In all about {_hours(budget.hours)} on one {device.name}, "
        f"{size_text(budget.peak_memory_bytes)} of its {size_text(device.memory_bytes)} of memory, "
        f"and {size_text(budget.disk_bytes)} of the {size_text(budget.free_disk_bytes)} of free "
        "disk.",
        "Early stopping and short answers make a study quicker. Loading, saving and scoring are "
        "not counted.",
    ]
    if budget.disk_bytes > budget.free_disk_bytes:
        notes.append("The disk is too small. Set SE_HOME to a folder on a larger one.")
    if device.warning:
        notes.append(device.warning)
    rows: list[list[Value]] = [
        [
            *(each.what, each.label, each.examples, each.steps, _hours(each.hours)),
            *(size_text(each.peak_memory_bytes), size_text(each.kept_bytes)),
        ]
        for each in budget.expenses
    ]
    columns = ["To", "What", "Examples", "Steps", "Time", "Memory", "Disk"]
    print_table(Table("budget", "Forecast from measured steps", columns, rows, notes))


def _hours(hours: float) -> str:
    return f"{hours:,.1f} hours" if hours >= 1 else f"{60 * hours:.1f} minutes"


def _show_downloads(forecast: "Forecast") -> None:
    if not forecast.downloads:
        say("Nothing to download.")
        return
    sizes = [download.size_bytes for download in forecast.downloads]
    total = size_text(sum(size or 0 for size in sizes))
    bound = "at least" if None in sizes else "about"
    print_table(
        Table(
            "downloads",
            "To download",
            ["Kind", "Name", "Size"],
            [
                [each.kind, each.name, size_text(each.size_bytes) if each.size_bytes else "unknown"]
                for each in forecast.downloads
            ],
            [f"In all {bound} {total}, less what is in a cache."],
        )
    )
