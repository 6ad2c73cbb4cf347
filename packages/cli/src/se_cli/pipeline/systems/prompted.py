"""A chat model behind an endpoint."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial

import models_se
from models_se import ChatSettings
from se_cli.errors import StudyError
from se_cli.pipeline.systems.system import Request, Row, System
from se_cli.tasks import Task, prepare_references

_TRANSPORT = ("concurrency", "key_variable", "retries", "timeout")


def prompted(name: str, task: Task, settings: ChatSettings) -> System:
    if task.kind == "ranking":
        raise StudyError(f"A chat model cannot take part in {task.name}.")
    settings = replace(settings, instruction=settings.instruction or task.prompt)
    if not (task.like or settings.instruction):
        raise StudyError(f"A chat model needs a prompt for {task.name}. Give the task one.")
    chat = {key: value for key, value in asdict(settings).items() if key not in _TRANSPORT}
    return System(
        name,
        partial(_predict, settings),
        {"chat": chat},
        kind="chat",
        reads=("task", "language", *["training"] * bool(settings.shots)),
        candidates=settings.samples,
        # Replies are kept apart, so a new prompt or reader of replies pays only for what is new.
        remade_with=("models_se.prompting", __name__),
        settings={"chat": chat},
        warnings=_warnings,
    )


def _predict(settings: ChatSettings, request: Request) -> Iterable[Row]:
    shown: Sequence[Row] = list(request.training) if settings.shots else []
    return models_se.chat(
        _asked_like(request.task),
        request.examples,
        settings,
        demonstrations=prepare_references(shown, whole_functions=True)
        if request.task.edits
        else shown,
        language=request.language,
        cache=request.cache,
        progress=request.progress,
    )


def _asked_like(task: Task) -> str:
    """The built-in task whose replies are read in the same way."""
    if task.kind == "classification":
        return "bug-detection"
    return task.like or ("bug-fixing" if "target" in task.code else "summarization")


def _warnings(predictions: Sequence[Row]) -> list[str]:
    outputs = [output for row in predictions for output in row["outputs"]]
    counts = {
        "got no answer": sum(len(row.get("unanswered", ())) for row in predictions),
        "were cut off at max_tokens": sum(o.get("finish_reason") == "length" for o in outputs),
    }
    return [f"{count} requests {what}." for what, count in counts.items() if count]
