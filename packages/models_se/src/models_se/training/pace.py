"""What a training and its predictions will cost, known before they start."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pace:
    seconds_per_step: float
    seconds_per_validation_example: float
    seconds_per_prediction: float
    peak_memory_bytes: int  # allocated on the GPU, or resident in this process on a CPU
    model_bytes: int  # of the stored model
    checkpoint_bytes: int  # until training ends; twice this while the next one is written
    device: str
