"""What `se model predict` prints."""

import json
import math
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import typer

import datasets_se
from se_cli.commands.terminal import print_json, progress, say, warn
from se_cli.errors import StudyError
from se_cli.pipeline.asking import Question, ask
from se_cli.pipeline.predictors import Predictor, predict_split
from se_cli.predictions import manifest_path
from se_cli.tasks import Task, task_names


def json_object(flag: str, text: str) -> dict[str, Any]:
    try:
        return {**json.loads(text)}
    except (ValueError, TypeError) as error:
        raise StudyError(f'{flag} must be a JSON object, such as {{"top_p": 0.9}}.') from error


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
    if as_json:
        counts = {
            "n": len(rows),
            "truncated": sum(bool(row.get("truncated")) for row in rows),
            "unanswered": sum(len(row.get("unanswered", ())) for row in rows),
        }
        print_json({"out": str(out), "manifest": str(manifest_path(out)), **counts})
        return
    say(f"Wrote {len(rows):,} predictions to {out}.")
    task = predictor.task
    name = task.name if task.name in task_names() else task.kind
    scoring = ["se", "eval", "score", out, "--task", name, "--references", dataset.folder]
    say(f"Next: {shlex.join(map(str, scoring))}")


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
