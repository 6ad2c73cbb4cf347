"""What all cases share: the device, the clock, and the models as each side loads them."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from harness import cpu_time

import models_se
from models.inputs import Inputs
from models_se import ModelSpec, TrainSettings
from models_se.storage import parts

GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if GPU else "cpu")

Case = dict[str, Any]


def clock() -> float:
    if not GPU:
        return cpu_time()
    torch.cuda.synchronize()
    return time.perf_counter()


@dataclass(frozen=True, eq=False)
class Bench:
    inputs: Inputs
    folder: Path
    repeats: int


class Subject:
    """A checkpoint as a stored model that has made no step, and can spell `examples`."""

    def __init__(
        self, bench: Bench, kind: str, folder: Path, examples: Sequence[dict[str, str]] = ()
    ) -> None:
        self.bench, self.folder = bench, folder
        self.spec = ModelSpec(bench.inputs.checkpoint(kind))
        settings = TrainSettings(source_length=512, epochs=0)
        models_se.train(self.spec, "bug-fixing", examples, [], settings, folder)
        self.model = models_se.load(folder)
        self.vocabulary = self.model._vocabulary

    def plain(self) -> Any:
        """The network as transformers runs it, without our tuning."""
        return parts.restore(self.folder, self.model.record, False)[0].eval().to(DEVICE)
