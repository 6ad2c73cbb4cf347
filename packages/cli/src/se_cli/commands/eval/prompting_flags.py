"""From a study command's flags for prompted and embedding models to the keys of a study file."""

from typing import TYPE_CHECKING, Any

from se_cli.commands.terminal import warn
from se_cli.errors import StudyError

if TYPE_CHECKING:
    from se_cli.commands.eval.study_options import StudyOptions

REPAIR = "vulnerability-repair"


def prices_in(text: str) -> dict[str, float]:
    """One number is the price of both kinds of token."""
    try:
        first, *others = (float(part.strip().lstrip("$")) for part in text.split(","))
        (second,) = others or [first]
    except ValueError as error:
        raise StudyError(
            "--prices takes those of a million input and output tokens, such as 0.15,0.60; "
            f"not {text!r}."
        ) from error
    return {"input": first, "output": second}


def with_prompting(
    keys: dict[str, Any], options: "StudyOptions", *, on_a_sample: bool
) -> dict[str, Any]:
    """`keys` and the flags' own. `on_a_sample` puts chat models in the study's `chat` table."""
    if options.endpoint and not (options.chat_model or options.embedder):
        raise StudyError("--endpoint needs a model to ask. Give --chat-model or --embedder.")
    if options.embedder_endpoint and not options.embedder:
        raise StudyError("--embedder-endpoint needs a model to ask. Give --embedder.")
    if options.key_variable and not (options.endpoint or options.embedder_endpoint):
        warn("Warning: --key-variable has no effect without --endpoint.")
    prices = prices_in(options.prices) if options.prices else None
    given = _given(
        template=options.template,
        samples=options.samples,
        shots=options.shots,
        temperature=options.temperature,
        max_tokens=options.max_tokens,
        rerank=options.rerank,
        retriever=options.retriever,
        prices=prices if options.chat_model or not options.embedder else None,
    )
    found = dict(keys)
    if given:
        found["prompting"] = _table(found, "prompting") | given
    if options.embedder:
        found["embedders"] = _embedders(options, prices)
    key = _given(key_variable=options.endpoint and options.key_variable)
    if options.chat_model and on_a_sample:
        chat = _table(found, "chat") | {"model": options.chat_model}
        chat |= _given(endpoint=options.endpoint, samples=options.samples)
        chat["options"] = _table(chat, "options") | key
        found.pop("chat", None)
        task = options.task or REPAIR
        found["when"] = when = _table(found, "when")
        when[task] = _table(when, task) | {"chat": chat}
    elif options.chat_model:
        place = _given(endpoint=options.endpoint) | key
        found["prompted"] = [{"model": model, **place} for model in options.chat_model]
    return found


def _embedders(options: "StudyOptions", prices: dict[str, float] | None) -> list[dict[str, Any]]:
    """The endpoint, key and prices are the chat models', if there are any."""
    alone = not options.chat_model
    endpoint = options.embedder_endpoint or (options.endpoint if alone else None)
    has_key = endpoint and options.endpoint in (None, endpoint)
    shared = _given(
        endpoint=endpoint,
        key_variable=options.key_variable if has_key else None,
        price=prices["input"] if prices and alone else None,
    )
    return [{"model": model, **shared} for model in options.embedder or ()]


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _table(keys: dict[str, Any], name: str) -> dict[str, Any]:
    if not isinstance(table := keys.get(name, {}), dict):
        raise StudyError(f"{name} is a table. Set its keys, as in --set {name}.KEY=VALUE.")
    return table
