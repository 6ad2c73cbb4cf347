"""The options that all study commands share, declared once."""

import dataclasses
import functools
import inspect
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from se_cli.commands.eval.prompting_flags import with_prompting
from se_cli.commands.terminal import AllFlag, JsonFlag
from se_cli.errors import StudyError

SurveyOption = Annotated[
    Path | None,
    Option(help="The output of `se survey count`, to set the most used model beside the best."),
]


@dataclass(frozen=True)
class StudyOptions:
    task: Annotated[str | None, Option(help="One task of the study.")] = None
    preset: Annotated[
        str | None, Option(help="quick (small, offline, the default) or paper (as published).")
    ] = None
    model: Annotated[
        list[str] | None,
        Option(
            help="A short name, Hugging Face name or folder, in place of the preset's. Repeatable."
        ),
    ] = None
    no_training: Annotated[
        bool, Option("--no-training", help="Leave out the models that would be trained.")
    ] = False
    chat_model: Annotated[
        list[str] | None,
        Option(help="A model to prompt, at --endpoint or else on this machine. Repeatable."),
    ] = None
    embedder: Annotated[
        list[str] | None, Option(help="An embedding model for code search. Repeatable.")
    ] = None
    endpoint: Annotated[
        str | None,
        Option(help="The OpenAI-compatible API of the chat models, or with none of the embedders."),
    ] = None
    embedder_endpoint: Annotated[
        str | None, Option(help="The embedders' API, where there are chat models too.")
    ] = None
    key_variable: Annotated[
        str | None, Option(help="The environment variable that holds the endpoint's key.")
    ] = None
    template: Annotated[Path | None, Option(help="Chat: a file with your own prompt.")] = None
    samples: Annotated[int | None, Option(min=1, help="Chat: replies for each example.")] = None
    shots: Annotated[int | None, Option(help="Chat: demonstrations from the train split.")] = None
    temperature: Annotated[float | None, Option(help="Chat: 1 by default; 0 is greedy.")] = None
    max_tokens: Annotated[int | None, Option(help="Chat: the longest reply.")] = None
    rerank: Annotated[int | None, Option(help="Chat: search results to reorder.")] = None
    retriever: Annotated[
        str | None, Option(help="Chat: whose results are reordered: BM25, or an --embedder.")
    ] = None
    prices: Annotated[
        str | None, Option(metavar="IN,OUT", help="For a million input and output tokens.")
    ] = None
    budget: Annotated[
        float | None, Option(min=0, help="Stop before this run spends more, at those prices.")
    ] = None
    data: Annotated[
        list[str] | None,
        Option(help="A dataset's name, its folder, or NAME=PATH for a local copy. Repeatable."),
    ] = None
    metric: Annotated[
        list[str] | None,
        Option(help="In place of the task's metrics, the main one first. Repeatable."),
    ] = None
    seeds: Annotated[
        str | None, Option(help="How many seeds, such as 3, or which, such as 1,2,3.")
    ] = None
    limit: Annotated[
        int | None, Option(min=1, help="Use a seeded sample of this many examples of each split.")
    ] = None
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Any study-file key, such as training.epochs=3."),
    ] = None
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the cells and what they need. Do nothing.")
    ] = False
    measure: Annotated[
        bool,
        Option(
            "--measure", help="A dry run that times real steps, for the hours, memory and disk."
        ),
    ] = False
    device: Annotated[
        str | None, Option(help="auto (the default), cpu, or cuda to stop if no GPU can be used.")
    ] = None
    mirrors: Annotated[
        Path | None, Option(help="A TOML file of other places for the datasets' files.")
    ] = None
    out: Annotated[Path | None, Option(help="Write a bundle with the report to this folder.")] = (
        None
    )
    survey: SurveyOption = None
    jobs: Annotated[
        int | None,
        Option(min=1, help="Models at once. By default one per GPU, or per core for tiny models."),
    ] = None
    cluster: Annotated[str | None, Option(help="Run through submitit: slurm or local.")] = None
    cluster_option: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A submitit parameter, such as gpus_per_node=1."),
    ] = None
    everything: AllFlag = False
    as_json: JsonFlag = False

    def overrides(self, *, chat_on_a_sample: bool = False) -> dict[str, Any]:
        """The options that stand for keys of a study file."""
        if self.no_training and self.model:
            raise StudyError("--model names a model to train, so it cannot go with --no-training.")
        given = {
            "models": self.model,
            "data": self.data,
            "metrics": self.metric,
            "seeds": _seeds(self.seeds) if self.seeds is not None else None,
            "limit": self.limit,
            "device": self.device,
            "mirrors": self.mirrors,
        }
        keys = assignments(self.settings) | {key: value for key, value in given.items() if value}
        if self.no_training:
            keys["models"] = []
        if self.budget is not None:
            keys["budget"] = self.budget
        return with_prompting(keys, self, on_a_sample=chat_on_a_sample or "chat" in keys)


def with_study_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of StudyOptions in place of a command's first parameter."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(StudyOptions).parameters.values()

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {
            field.name: arguments.pop(field.name) for field in dataclasses.fields(StudyOptions)
        }
        command(StudyOptions(**given), **arguments)

    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapper


def assignments(texts: Sequence[str] | None) -> dict[str, Any]:
    """Read `a.b=3` as TOML would. A value that is not TOML is text, which spares the quotes."""
    table: dict[str, Any] = {}
    for text in texts or ():
        key, equals, value = text.partition("=")
        *outer, last = key.strip().split(".")
        inner = table
        for part in outer:
            inner = inner.setdefault(part, {}) if isinstance(inner, dict) else inner
        if not (equals and last and isinstance(inner, dict)):
            raise StudyError(f"Cannot use {text!r}. Write KEY=VALUE, and set each key once.")
        try:
            inner[last] = tomllib.loads(f"value = {value}")["value"]
        except tomllib.TOMLDecodeError:
            inner[last] = value
    return table


def _seeds(text: str) -> list[int]:
    parts = [part.strip() for part in text.split(",") if part.strip()]
    if not parts or not all(part.isdecimal() for part in parts) or text.strip() == "0":
        raise StudyError(
            f"--seeds takes a count, such as 3, or a list, such as 1,2,3; not {text!r}."
        )
    # The count starts from the default seed, so that its models are reused.
    return list(map(int, parts)) if "," in text else list(range(42, 42 + int(text)))
