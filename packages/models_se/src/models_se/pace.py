"""What a training and its predictions will cost, known before they start."""

from collections.abc import Iterable
from dataclasses import dataclass

from models_se.catalogue import describe
from models_se.errors import ModelError
from models_se.hardware import Wanted, choose_device, release_memory
from models_se.settings import DecodeSettings, ModelSpec, TrainSettings
from models_se.tasks import Example, head_of
from models_se.training import check_choices, check_data


@dataclass(frozen=True)
class Pace:
    seconds_per_step: float
    seconds_per_validation_example: float
    seconds_per_prediction: float
    peak_memory_bytes: int  # allocated on the GPU, or resident in this process on a CPU
    model_bytes: int  # of the stored model
    checkpoint_bytes: int  # until training ends; twice this while the next one is written
    device: str


def measure(
    spec: ModelSpec,
    task: str,
    examples: Iterable[Example],
    settings: TrainSettings,
    decoding: DecodeSettings | None = None,
    *,
    by_loss: bool = False,
    device: Wanted = "auto",
) -> Pace:
    """Time a few real steps and predictions on one device. Nothing is stored.

    `examples` should be a random sample of the training data; a thousand are plenty. Validation is
    timed as greedy predictions, or `by_loss` as `train` does it when it has no `validate`.
    """
    head, examples = head_of(task), list(examples)
    if not examples:
        raise ModelError("There are no examples to measure on.")
    check_data(examples, "training data", head)
    check_choices(spec, head, settings)
    kind, info = choose_device(device).kind, describe(spec.name)

    from models_se.trial import Trial

    try:
        return Trial(spec, info, head, examples, settings, kind).pace(
            decoding or DecodeSettings(), by_loss=by_loss
        )
    finally:
        release_memory()
