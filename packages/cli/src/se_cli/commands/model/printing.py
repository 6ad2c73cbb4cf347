"""What `se model predict` prints."""

import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer

import datasets_se
import models_se
from se_cli.commands.terminal import print_json, print_table, progress, say, warn
from se_cli.pipeline.asking import Question, ask
from se_cli.pipeline.predictors import Predictor, forecast_split, predict_split
from se_cli.predictions import manifest_path
from se_cli.report.replies import cost_of, demand_fields, demand_table, money
from se_cli.tasks import Task, task_names
from se_cli.wording import counted


def show_split(
    predictor: Predictor,
    dataset: datasets_se.Dataset,
    split: str,
    limit: int | None,
    out: Path,
    *,
    as_json: bool,
) -> None:
    with progress() as report:
        rows = predict_split(predictor, dataset, split, limit, out, progress=report, notify=warn)
    account, prices = models_se.account_of(rows), predictor.system.settings.get("prices")
    cost = cost_of(account, prices and models_se.Prices(**prices))
    if as_json:
        counts: dict[str, Any] = {
            "n": len(rows),
            "truncated": sum(bool(row.get("truncated")) for row in rows),
            "unanswered": sum(len(row.get("unanswered", ())) for row in rows),
        }
        if account != models_se.Account():
            counts["replies"] = asdict(account) | {"cost": cost}
        print_json({"out": str(out), "manifest": str(manifest_path(out)), **counts})
        return
    say(f"Wrote {counted(len(rows), 'prediction')} to {out}.")
    if account.input_tokens:
        priced = "" if cost is None else f", which cost {money(cost)}"
        say(f"Tokens: {account.input_tokens:,} in and {account.output_tokens:,} out{priced}.")
    if account.uncounted:
        warn(f"The server gave no token counts for {account.uncounted:,} of its replies.")
    task = predictor.task
    name = task.name if task.name in task_names() else task.kind
    scoring = ["se", "eval", "score", out, "--task", name, "--references", dataset.folder]
    say(f"Next: {shlex.join(map(str, scoring))}")


def show_forecast(
    predictor: Predictor,
    dataset: datasets_se.Dataset,
    split: str,
    limit: int | None,
    *,
    as_json: bool,
) -> None:
    demand = forecast_split(predictor, dataset, split, limit)
    fields = {"model": predictor.system.name, **demand_fields(demand)}
    if as_json:
        print_json(fields)
    else:
        print_table(demand_table(["model"], [fields]))


def show_answer(
    predictor: Predictor,
    question: Question,
    dataset: datasets_se.Dataset | None,
    split: str,
    *,
    as_json: bool,
) -> None:
    with progress() as report:
        given, outputs = ask(predictor, question, dataset, split, progress=report, notify=warn)
    if as_json:
        print_json({"task": predictor.task.name, "input": given, "outputs": outputs})
        return
    if not outputs:
        say("The model gave no answer that can be used.")
    for output in outputs:
        _show(predictor.task, output)


def _show(task: Task, output: Mapping[str, Any]) -> None:
    value, score = output["value"], output.get("score")
    if "diff" in output:
        # Spacing matters in a diff, so only what could steer the terminal is taken out.
        typer.echo(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "?", output["diff"]), nl=False)
    elif task.kind == "classification":
        sure = "" if score is None else f" (probability {math.exp(score):.2f})"
        say(task.labels[bool(value)] + sure)
    else:
        say(f"{score:.2f} {value}" if task.kind == "ranking" and score is not None else str(value))
