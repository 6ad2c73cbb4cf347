"""Running a trained model, and measuring what that costs."""

import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from models_se.errors import ModelError
from models_se.folder import TrainedModel
from models_se.settings import DecodeSettings
from models_se.tasks import Example, Prediction, Progress, check_examples, head_of, no_progress

_LATENCY_SAMPLES = 15


@dataclass(frozen=True)
class Profile:
    latency_seconds: float  # the median for one example alone
    examples_per_second: float  # in batches
    peak_memory_bytes: int  # allocated on the GPU, or resident in this process on a CPU
    device: str
    examples: int
    search: str = ""  # "se" for our beam search, "generate()" for transformers', or both joined


def predict(
    model: TrainedModel,
    examples: Sequence[Example],
    settings: DecodeSettings | None = None,
    *,
    pool: Sequence[Example] | None = None,
    progress: Progress | None = None,
) -> Iterator[Prediction]:
    """Yield a prediction for each example as it is finished, in no particular order.

    Code search ranks the targets of `pool`, which defaults to `examples`. A query's answer is the
    candidate that has its id.
    """
    from models_se import inference

    examples = list(examples)
    pool = examples if pool is None else list(pool)
    _check(model, examples, pool)
    return inference.predictions(
        model._network,
        model._vocabulary,
        head_of(model.task),
        examples,
        settings or DecodeSettings(),
        pool,
        progress or no_progress,
    )


def profile(
    model: TrainedModel, examples: Sequence[Example], settings: DecodeSettings | None = None
) -> Profile:
    """Time prediction from text to text, after a warm-up. Search has its candidates read before."""
    from models_se import devices, inference

    examples, settings = list(examples), settings or DecodeSettings()
    if not examples:
        raise ModelError("There are no examples to profile on.")
    _check(model, examples, examples)
    network, vocabulary, head = model._network, model._vocabulary, head_of(model.task)
    devices.forget_peak_memory(network.device)
    pool = inference.index(network, vocabulary, examples, settings) if head == "retrieval" else None

    def seconds(part: Sequence[Example]) -> float:
        devices.synchronize(network.device)
        start = time.perf_counter()
        list(
            inference.predictions(
                network, vocabulary, head, part, settings, examples, pool_vectors=pool
            )
        )
        devices.synchronize(network.device)
        return time.perf_counter() - start

    seconds(examples[:2])
    sample = examples[:: max(1, len(examples) // _LATENCY_SAMPLES)][:_LATENCY_SAMPLES]
    return Profile(
        statistics.median(seconds([example]) for example in sample),
        len(examples) / seconds(examples),
        devices.peak_memory(network.device),
        devices.name_of(network.device),
        len(examples),
        inference.searches(network, vocabulary, examples) if head == "generation" else "",
    )


def _check(model: TrainedModel, examples: Sequence[Example], pool: Sequence[Example]) -> None:
    check_examples(examples, "examples", texts=["input"])
    if head_of(model.task) == "retrieval":
        check_examples(pool, "candidates", texts=["target"])
        if examples and not pool:
            raise ModelError("There are no candidates to search among.")
