"""An embedding model that searches as it is, behind an endpoint or on this machine."""

from collections.abc import Iterable
from dataclasses import asdict
from functools import partial

from models_se import Demand, EmbeddingModel, EmbeddingSettings, SpendingLimit
from se_cli.errors import StudyError
from se_cli.pipeline.systems.system import Request, Row, System
from se_cli.tasks import Task

_LISTED = 10


def embedding(
    name: str, task: Task, settings: EmbeddingSettings, budget: SpendingLimit | None = None
) -> System:
    if task.kind != "ranking":
        raise StudyError(f"An embedding model can only search, so it cannot run {task.name}.")
    if budget and settings.endpoint and not settings.prices:
        raise StudyError(f"A budget needs the price of {settings.model}. Give --prices.")
    identity, model = {"embedding": settings.deciding()}, EmbeddingModel(settings)
    return System(
        name,
        partial(_predict, settings, budget),
        identity,
        kind="embedding",
        reads=(),
        candidates=_LISTED,
        remade_with=("models_se.systems", __name__),  # the vectors are kept apart
        settings=identity | ({"prices": asdict(settings.prices)} if settings.prices else {}),
        revision=lambda: model.revision,
        checkpoint=None if settings.endpoint else settings.model,
        forecast=partial(_forecast, settings),
        needs_torch=not settings.endpoint,
    )


def _predict(
    settings: EmbeddingSettings, budget: SpendingLimit | None, request: Request
) -> Iterable[Row]:
    return EmbeddingModel(settings, cache=request.cache).search(
        request.examples, request.pool, listed=_LISTED, budget=budget, progress=request.progress
    )


def _forecast(settings: EmbeddingSettings, request: Request) -> Demand:
    return EmbeddingModel(settings, cache=request.cache).forecast(request.examples, request.pool)
