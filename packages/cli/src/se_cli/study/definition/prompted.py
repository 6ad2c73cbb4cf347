"""A study's prompted and embedding models, as systems."""

from collections.abc import Iterator, Mapping
from typing import Any

from models_se import ChatSettings, EmbeddingSettings, ModelError, SpendingLimit
from se_cli.errors import StudyError
from se_cli.pipeline.systems.embedding import embedding
from se_cli.pipeline.systems.prompted import prompted
from se_cli.pipeline.systems.system import System
from se_cli.study.definition.loading import Experiment
from se_cli.study.definition.schema import Condition, Layer

Entry = Mapping[str, Any]


def untrained_systems(
    experiment: Experiment, condition: Condition, budget: SpendingLimit | None
) -> Iterator[System]:
    """Embedding models sit out the tasks that are no search."""
    settings, task = experiment.settings, experiment.definition
    for entry in settings.embedders if task.kind == "ranking" else ():
        yield embedding(_name(entry), task, _embedder(entry, settings), budget)
    for entry in settings.prompted:
        yield chat_system(entry, experiment, condition, budget)


def chat_system(
    entry: Entry, experiment: Experiment, condition: Condition, budget: SpendingLimit | None
) -> System:
    settings, task = experiment.settings, experiment.definition
    chosen = {"endpoint": None, "device": settings.device, **settings.prompting, **entry}
    chosen |= condition.prompting
    chosen.pop("name", None)
    if first := chosen.get("retriever"):
        chosen["retriever"] = _retriever(first, settings)
    try:
        return prompted(_name(entry), task, ChatSettings(**chosen), budget)
    except ModelError as error:
        raise StudyError(f"{_name(entry)} on {task.name}, {condition.name}: {error}") from error


def _name(entry: Entry) -> str:
    return str(entry.get("name") or entry["model"])


def _embedder(entry: Entry, settings: Layer) -> EmbeddingSettings:
    chosen = {"endpoint": None, "device": settings.device, **entry}
    chosen.pop("name", None)
    return EmbeddingSettings(**chosen)


def _retriever(name: str, settings: Layer) -> EmbeddingSettings | None:
    known = {_name(entry): entry for entry in settings.embedders}
    if name in known:
        return _embedder(known[name], settings)
    if name.upper() != "BM25":
        raise StudyError(
            f"retriever: {name!r} is none of the study's embedders. "
            f"Choose from: {', '.join(['BM25', *known])}."
        )
    return None
