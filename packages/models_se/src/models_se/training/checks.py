"""What is refused before a training starts."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from models_se.catalogue.names import entry_of
from models_se.errors import ModelError
from models_se.settings import ModelSpec, TrainSettings
from models_se.storage.record import BEGUN, RECORD, read_versioned
from models_se.tasks import (
    Example,
    Head,
    check_examples,
)


def check_data(examples: Sequence[Example], what: str, head: Head) -> None:
    labelled = head == "classification"
    texts = ["input"] if labelled else ["input", "target"]
    check_examples(examples, what, texts=texts, labelled=labelled)


def check_same(out: Path, identity: Mapping[str, Any]) -> None:
    """Refuse a folder that holds another training, or anything else."""
    records = [path for path in (out / RECORD, out / BEGUN) if path.exists()]
    if not records:
        if any(not path.name.startswith(".") for path in out.iterdir()):
            raise ModelError(f"{out} is not empty, and se did not train there. Choose another.")
        return
    before, now = _flat(read_versioned(records[0])), _flat(identity)
    # A record from before there was a choice has the default; recomputing changes no weight.
    before = {"precision": "float32"} | asdict(TrainSettings()) | before
    del now["gradient_checkpointing"]
    if changed := [key for key, value in now.items() if before.get(key, value) != value]:
        raise ModelError(
            f"{out} holds a training that differs in {', '.join(changed)}. "
            f"Repeat what {records[0].name} says, or choose another folder."
        )


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    flat = dict(record)
    parts = [flat.pop(key, {}) for key in ("about", "model", "settings")]
    return flat | {key: value for part in parts for key, value in part.items()}


def check_choices(spec: ModelSpec, head: Head, settings: TrainSettings) -> None:
    shape = entry_of(spec.name).shape
    options = {
        "LoRA": spec.lora,
        "Prefix mode": spec.prefix_mode,
        "The precision bfloat16": spec.precision == "bfloat16",
        "Gradient checkpointing": settings.gradient_checkpointing,
    }
    for option, chosen in options.items():
        if chosen and shape:
            raise ModelError(f"{option} needs a checkpoint, and {spec.name} starts from scratch.")
    for name in ("optimizer", "width", "small_init", "fold_case"):
        if getattr(settings, name) != getattr(TrainSettings, name) and not shape:
            raise ModelError(
                f"The setting {name} is for the tiny models, and {spec.name} is a checkpoint."
            )
    if head == "retrieval" and settings.batch_size < 2:
        raise ModelError(
            "Code search learns from the other examples in a batch, so batch_size must be at "
            "least 2."
        )
