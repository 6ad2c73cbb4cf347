"""Independent samples for each example, a bounded number at a time, gathered into predictions."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import product
from pathlib import Path
from typing import Any

from models_se.errors import ModelError
from models_se.prompting import cache as reply_cache
from models_se.prompting.prompts import Prompt, Row, prompt_for
from models_se.prompting.replies import answer_in
from models_se.prompting.settings import ChatSettings

Progress = Callable[[str, int, int | None], None]
Sample = dict[str, Any]


def chat(
    task: str,
    examples: Iterable[Row],
    settings: ChatSettings,
    *,
    demonstrations: Iterable[Row] = (),
    language: str | None = None,
    cache: Path | None = None,
    progress: Progress | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield a prediction for each example, in the order in which they finish.

    Outputs are in the order drawn, each with the extracted `value` and the `raw` reply. For
    vulnerability repair the value, and a demonstration's target, is a whole function. Samples that
    give no answer are listed under `unanswered`. `cache` is a folder that keeps every reply.
    """
    prompt = prompt_for(task, settings, demonstrations, language)
    rows = list(examples)
    _check(rows, prompt)
    return _predictions(rows, prompt, settings, Path(cache) if cache else None, progress)


def _check(examples: Sequence[Row], prompt: Prompt) -> None:
    """Find every fault of the input before the first request is paid for."""
    for number, example in enumerate(examples, 1):
        if "id" not in example or not isinstance(example.get("input"), str):
            raise ModelError(f"Example number {number} needs an id and a text input.")
        prompt.messages(example)
    for repeated, count in Counter(example["id"] for example in examples).most_common(1):
        if count > 1:
            raise ModelError(f"The id {repeated} occurs {count} times. Give each example its own.")


def _predictions(
    examples: Sequence[Row],
    prompt: Prompt,
    settings: ChatSettings,
    cache: Path | None,
    progress: Progress | None,
) -> Iterator[dict[str, Any]]:
    # Unlike an executor's, this pool's threads are daemons, so Ctrl-C waits for no slow reply.
    from multiprocessing.pool import ThreadPool

    from models_se.prompting.client import Client, PromptRefusedError

    client = Client(settings)
    failed = threading.Event()

    def fetch(example: Row, number: int) -> reply_cache.Reply:
        seed = int(reply_cache.digest([settings.seed, example["id"], number]), 16) % 2**31
        body = _body(prompt.messages(example), settings, seed)
        # The seed is named apart, to keep samples distinct when `extra` takes it out of the body.
        entry = cache and reply_cache.entry_path(cache, [client.url, body, seed])
        reply = reply_cache.read(entry) if entry else None
        if reply is None:
            reply = client.complete(body)
            if entry:
                reply_cache.write(entry, reply)
        return reply

    def draw(job: tuple[Row, int]) -> tuple[Any, Sample] | None:
        example, number = job
        if failed.is_set():
            return None
        try:
            sample = _sample(fetch(example, number), prompt, example)
        except PromptRefusedError as refusal:
            sample = {"reason": f"refused: {refusal}"}
        except Exception:
            failed.set()
            raise
        return example["id"], {**sample, "sample": number}

    report = progress or (lambda label, done, total: None)
    label, total = f"Asking {settings.model}", len(examples) * settings.samples
    report(label, 0, total)
    drawn: dict[Any, list[Sample]] = defaultdict(list)
    with closing(client), ThreadPool(settings.concurrency) as pool:
        results = pool.imap_unordered(draw, product(examples, range(settings.samples)))
        for done, (example_id, sample) in enumerate(filter(None, results), 1):
            report(label, done, total)
            drawn[example_id].append(sample)
            if len(drawn[example_id]) == settings.samples:
                yield _prediction(example_id, drawn.pop(example_id))


def _body(messages: list[dict[str, str]], settings: ChatSettings, seed: int) -> dict[str, Any]:
    fields = {
        "model": settings.model,
        "messages": messages,
        "temperature": float(settings.temperature),
        "max_tokens": settings.max_tokens,
        "seed": seed,
        **settings.extra,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _sample(reply: reply_cache.Reply, prompt: Prompt, example: Row) -> Sample:
    kind = prompt.wording["answer"]
    value = answer_in(reply.text, kind, prompt.code(example))
    found = {"reason": f"no {kind} in the reply"} if value is None else {"value": value}
    return {**found, "raw": reply.text, "finish_reason": reply.finish_reason, "model": reply.model}


def _prediction(example_id: Any, samples: list[Sample]) -> dict[str, Any]:
    samples.sort(key=lambda sample: sample["sample"])
    prediction = {"id": example_id, "outputs": [sample for sample in samples if "value" in sample]}
    if unanswered := [sample for sample in samples if "value" not in sample]:
        prediction |= {"unanswered": unanswered, "complete": True}
    return prediction
