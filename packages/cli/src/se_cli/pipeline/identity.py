"""The part of a library's settings that decides an output, and so belongs in its key."""

import dataclasses
from typing import Any

# Keys have always held these fields. Any other counts only where it is not at its default, so that
# a new setting leaves stored outputs valid.
_ALWAYS = {
    "ModelSpec": "name pretrained tokenization lora trust_remote_code prefix_mode",
    "TrainSettings": "learning_rate batch_size accumulation epochs max_steps warmup patience clip "
    "source_length target_length seed validation_size label_smoothing",
    "DecodeSettings": "beam length_penalty batch_size",
}
# These change time and memory, and no result.
_PACE_ONLY = {"TrainSettings": "gradient_checkpointing", "DecodeSettings": "batch_size"}


def deciding(settings: Any) -> dict[str, Any]:
    kind = type(settings).__name__
    always, pace_only = _ALWAYS[kind].split(), _PACE_ONLY.get(kind, "").split()
    found = {}
    for field in dataclasses.fields(settings):
        value = field.default if field.name in pace_only else getattr(settings, field.name)
        if field.name in always or value != field.default:
            found[field.name] = value
    return found
