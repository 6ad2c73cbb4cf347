"""Training one model: what is checked and recorded before and after the loop."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from models_se.catalogue import ModelInfo, describe, entry_of
from models_se.errors import ModelError
from models_se.folder import BEGUN, RECORD, read_record, read_versioned
from models_se.hardware import Device, Wanted, choose_device
from models_se.settings import ModelSpec, TrainSettings
from models_se.tasks import (
    Example,
    Head,
    Prediction,
    Progress,
    check_examples,
    head_of,
    no_progress,
)

Validate = Callable[[Sequence[Prediction]], float]


@dataclass(frozen=True)
class TrainResult:
    steps: int
    seconds: float  # in the loop, over all resumed parts
    parameters: int
    trained_parameters: int
    best_step: int
    best_score: float | None  # from `validate`, or else minus the validation loss
    loss: float | None  # the last one in the log
    round_trip_rate: float | None  # the share of targets that the tokenizer gives back; 0 to 100
    truncated_sources: int
    truncated_targets: int
    warnings: tuple[str, ...] = ()
    device: str = ""  # as torch really used it


@dataclass(frozen=True)
class Job:
    spec: ModelSpec
    info: ModelInfo
    head: Head
    train: Sequence[Example]
    valid: Sequence[Example]
    settings: TrainSettings
    out: Path
    validate: Validate | None
    start_from: Path | None
    progress: Progress
    notify: Callable[[str], None]
    identity: Mapping[str, Any]  # everything that decides the weights
    device: Device

    @property
    def warnings(self) -> list[str]:
        """Those that are known before anything is loaded."""
        return [text for text in (self.device.warning, self.info.warning) if text]


def train(
    spec: ModelSpec,
    task: str,
    train: Iterable[Example],
    valid: Iterable[Example],
    settings: TrainSettings,
    out: Path | str,
    *,
    validate: Validate | None = None,
    start_from: Path | str | None = None,
    progress: Progress | None = None,
    notify: Callable[[str], None] | None = None,
    about: Mapping[str, Any] | None = None,
    device: Wanted = "auto",
) -> TrainResult:
    """Train a model into the folder `out`, or go on with the same training there.

    After each epoch `validate` scores greedy predictions for the first `validation_size` examples
    of `valid`, higher being better; without it, their loss decides which weights are kept.
    `notify` gets the report on spelling and truncation before training, and each warning.
    `about` holds JSON values to keep in the model's record, such as the data's name.
    """
    head, out = head_of(task), Path(out)
    train, valid = list(train), list(valid)[: settings.validation_size]
    check_data(train, "training data", head)
    check_data(valid, "validation data", head)
    check_choices(spec, head, settings)
    earlier = None if start_from is None else read_record(start_from)
    info = describe(spec.name) if earlier is None else _continued(spec, earlier)
    chosen = {key: value for key, value in asdict(spec).items() if key != "trust_remote_code"}
    identity = {
        "task": task,
        "model": chosen,
        "architecture": info.architecture,
        "checkpoint": info.checkpoint,
        "revision": info.revision,
        "settings": asdict(settings),
        "train_hash": _hash(train),
        "valid_hash": _hash(valid),
        "chosen_by": "loss" if validate is None else "score",
        "start_from": earlier and earlier["weights_hash"],
        "about": json.loads(json.dumps(dict(about or {}))),
    }
    if not (out / RECORD).exists():
        from models_se import loop

        job = Job(
            spec=spec,
            info=info,
            head=head,
            train=train,
            valid=valid,
            settings=settings,
            out=out,
            validate=validate,
            start_from=None if start_from is None else Path(start_from),
            progress=progress or no_progress,
            notify=notify or (lambda message: None),
            identity=identity,
            device=choose_device(device),
        )
        loop.run(job)
    check_same(out, identity)
    record = read_record(out)
    result = record["result"] | {"device": record["environment"]["device"]}
    return TrainResult(**result | {"warnings": tuple(result["warnings"])})


def training_steps(examples: int, settings: TrainSettings) -> int:
    """How many updates `train` makes on so many examples, unless `patience` ends it sooner."""
    steps = -(-examples // (settings.batch_size * settings.accumulation)) * settings.epochs
    return steps if settings.max_steps is None else min(steps, settings.max_steps)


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
    # Records from before there was a choice have no precision; recomputing changes no weight.
    before = {"precision": "float32"} | before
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
    options = {
        "LoRA": spec.lora,
        "Prefix mode": spec.prefix_mode,
        "The precision bfloat16": spec.precision == "bfloat16",
        "Gradient checkpointing": settings.gradient_checkpointing,
    }
    for option, chosen in options.items():
        if chosen and entry_of(spec.name).shape:
            raise ModelError(f"{option} needs a checkpoint, and {spec.name} starts from scratch.")
    if head == "retrieval" and settings.batch_size < 2:
        raise ModelError(
            "Code search learns from the other examples in a batch, so batch_size must be at "
            "least 2."
        )


def _continued(spec: ModelSpec, earlier: Mapping[str, Any]) -> ModelInfo:
    name = earlier["model"]["name"]
    if name.lower() != spec.name.lower():
        raise ModelError(f"The model to start from is {name}, not {spec.name}. Name the same one.")
    if spec.tokenization not in (None, earlier["tokenization"]):
        raise ModelError(
            f"The model to start from has {earlier['tokenization']} tokens, and they cannot change."
        )
    for option in ("pretrained", "prefix_mode"):
        if getattr(spec, option) != earlier["model"][option]:
            raise ModelError(
                f"The model to start from has {option}={earlier['model'][option]}. Give the same."
            )
    return ModelInfo(name, earlier["architecture"], earlier["checkpoint"], earlier["revision"], 0)


def _hash(examples: Sequence[Example]) -> str:
    digest = hashlib.sha256()
    for example in examples:
        digest.update(json.dumps([example["input"], example["target"]]).encode())
    return digest.hexdigest()
