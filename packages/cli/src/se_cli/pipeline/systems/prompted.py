"""A chat model, behind an endpoint or on this machine."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import cache, partial
from pathlib import Path

import models_se
from models_se import ChatSettings, PromptedModel, SpendingLimit
from se_cli.errors import StudyError
from se_cli.pipeline.systems.system import Request, Row, System
from se_cli.tasks import Task, prepare_references


def prompted(
    name: str, task: Task, settings: ChatSettings, budget: SpendingLimit | None = None
) -> System:
    settings = _fitted(settings, task)
    for paid in (settings, settings.retriever):
        if budget and paid and paid.endpoint and not paid.prices:
            raise StudyError(f"A budget needs the prices of {paid.model}. Give --prices.")
    # What is wrong with the prompt shows now, before anything is trained or paid for.
    model = model_for(settings, Request(task, ()))
    chat = settings.deciding()
    return System(
        name,
        partial(_predict, settings, budget),
        {"chat": chat},
        kind="chat",
        reads=("task", "language", *["training"] * bool(settings.shots)),
        candidates=settings.rerank if task.kind == "ranking" else settings.samples,
        # Replies are kept apart, so a new prompt or reader of replies pays only for what is new.
        remade_with=("models_se.prompting", "models_se.systems", __name__),
        settings={"chat": chat} | ({"prices": asdict(settings.prices)} if settings.prices else {}),
        warnings=_warnings,
        revision=cache(partial(_revision, model, settings)),
        checkpoint=None if settings.endpoint else settings.model,
        forecast=lambda request: model_for(settings, request).forecast(request.examples),
        needs_torch=any(each and not each.endpoint for each in (settings, settings.retriever)),
    )


def model_for(settings: ChatSettings, request: Request) -> PromptedModel:
    task = request.task
    shown: Sequence[Row] = list(request.training) if settings.shots else []
    return PromptedModel(
        task.for_libraries,
        _fitted(settings, task),
        demonstrations=prepare_references(shown, whole_functions=True) if task.edits else shown,
        language=request.language,
        code=task.code,
        labels=task.labels,
        pool=request.pool,
        cache=request.cache,
    )


def read_template(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise StudyError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise StudyError(f"The template {path} cannot be read: {error.strerror}.") from error


def _fitted(settings: ChatSettings, task: Task) -> ChatSettings:
    retriever = settings.retriever if task.kind == "ranking" else None
    return replace(settings, instruction=settings.instruction or task.prompt, retriever=retriever)


def _predict(
    settings: ChatSettings, budget: SpendingLimit | None, request: Request
) -> Iterable[Row]:
    model = model_for(settings, request)
    return model.predict(request.examples, budget=budget, progress=request.progress)


def _revision(model: PromptedModel, settings: ChatSettings) -> str | None:
    first = models_se.EmbeddingModel(settings.retriever).revision if settings.retriever else None
    return " after ".join(filter(None, (model.revision, first))) or None


def _warnings(predictions: Sequence[Row]) -> list[str]:
    notes = Counter(note for row in predictions for note in row.get("notes", ()))
    return [
        *models_se.account_of(predictions).warnings(),
        *(f"For {n:,} of {len(predictions):,} examples, {note}." for note, n in notes.items()),
    ]
