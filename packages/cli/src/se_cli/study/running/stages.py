"""The stages that a cell passes through, each with its identity in the run store."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import models_se
from models_se import DecodeSettings, ModelSpec, TrainSettings
from se_cli.pipeline.identity import deciding
from se_cli.pipeline.predicting import predict, warnings_of
from se_cli.pipeline.systems.system import Progress, Request, System
from se_cli.pipeline.training import train_model
from se_cli.study.definition.schema import WantedDevice
from se_cli.study.running.data import Sample
from se_cli.study.store import Key, Store, code_of
from se_cli.study.store.cleaning import remove_output
from se_cli.tasks import Task

PREDICTIONS, _RAW = "predictions.jsonl", "raw.jsonl"
_MODEL = "model"
_PROFILED_EXAMPLES = 32

Row = Mapping[str, Any]


def _labelled(progress: Progress, subject: str) -> Progress:
    return lambda label, done, total: progress(f"{subject}: {label}", done, total)


def _ran_on(wanted: WantedDevice) -> dict[str, Any]:
    """Asked in the process that does the work, which may be on another machine."""
    return {"ran_on": dataclasses.asdict(models_se.choose_device(wanted))}


def _other_hub(spec: ModelSpec) -> dict[str, str]:
    """A server in the Hub's place can give any weights under a published name."""
    host = urlsplit(os.environ.get("HF_ENDPOINT", "")).hostname
    if host in (None, "huggingface.co") or Path(spec.name).expanduser().is_dir():
        return {}
    return {"hub": str(host)} if models_se.describe(spec.name, offline=True).checkpoint else {}


@dataclass(frozen=True)
class Training:
    task: Task
    spec: ModelSpec
    revision: str | None
    data_name: str
    train: Sample
    valid: Sample
    settings: TrainSettings
    select: str
    language: str | None
    after: "Training | None"
    device: WantedDevice

    @cached_property
    def key(self) -> Key:
        settings = {
            "task": self.task.for_libraries,
            "model": deciding(self.spec),
            "revision": self.revision,
            "train": self.train.identity,
            "valid": None if self.select == "last" else self.valid.identity,
            "training": deciding(self.settings),
            "select": self.select,
            "start_from": self.after.key.id if self.after else None,
        }
        return Key("model", f"{self.spec.name} on {self.data_name}", settings)

    @property
    def chain(self) -> list["Training"]:
        return [*(self.after.chain if self.after else ()), self]

    def make(self, store: Store, progress: Progress) -> Path:
        def train(work: Path) -> Row:
            result = train_model(
                self.task,
                self.spec,
                self.settings,
                list(self.train),
                [] if self.select == "last" else list(self.valid),
                work / _MODEL,
                select=self.select,
                language=self.language,
                about={},
                start_from=self.after.make(store, progress) if self.after else None,
                progress=_labelled(progress, self.key.label),
                device=self.device,
            )
            return dataclasses.asdict(result) | _ran_on(self.device) | _other_hub(self.spec)

        return store.ensure(self.key, train) / _MODEL


@dataclass(frozen=True)
class Predicting:
    """A system's raw predictions for a test set."""

    task: Task
    system: System
    training: Training | None  # of the model that the system runs, if the study trains it
    learned_from: Sample
    test_name: str
    test: Sample
    language: str | None
    seed: int | None

    @cached_property
    def key(self) -> Key:
        system = self.system
        given = {
            "task": self.task.name,
            "language": self.language,
            "training": self.learned_from.identity,
            "seed": self.seed,
        }
        asked = {name: given[name] for name in system.reads} | {"test": self.test.identity}
        if self.training:
            asked["model"] = self.training.key.id
        if revision := system.revision():
            asked["revision"] = revision
        return Key(
            "predictions",
            f"{self.training.key.label if self.training else system.name}, for {self.test_name}",
            {**system.identity, **asked},
            earlier=[{**identity, **asked} for identity in system.earlier],
            code=code_of(*system.remade_with) if system.remade_with else None,
            rows=self.test.size if self.training else 0,
        )

    def request(self, store: Store) -> Request:
        examples = list(self.test)
        return Request(
            self.task,
            examples,
            pool=examples,
            split=dataclasses.replace(self.test, limit=None),
            training=self.learned_from,
            language=self.language,
            seed=self.seed or 0,
            cache=store.replies,
        )

    def make(self, store: Store, progress: Progress) -> Path:
        def make(work: Path) -> Row:
            request = dataclasses.replace(
                self.request(store),
                model=self.training.make(store, progress) if self.training else None,
                progress=_labelled(progress, self.key.label),
            )
            rows = predict(self.system, request, work / _RAW, self.key.settings)
            (work / _RAW).replace(work / PREDICTIONS)
            device = _ran_on(self.training.device) if self.training else {}
            account = models_se.account_of(rows)
            replies = {"replies": dataclasses.asdict(account)} if account.samples else {}
            return {"warnings": warnings_of(self.system, rows), **device, **replies}

        store.ensure(self.key, make)
        return self.file(store)

    def forget_if_incomplete(self, store: Store) -> None:
        """Samples that a server failed are asked for again. The others' replies are kept apart."""
        if self.system.kind == "chat" and store.has(self.key):
            folder = store.folder(self.key)
            failed = store.manifest(self.key)["result"].get("replies", {}).get("failed")
            if failed and folder.is_relative_to(store.writable_root):
                remove_output(folder)

    def file(self, store: Store) -> Path:
        """The first release kept the raw predictions apart only where it scored others."""
        folder = store.folder(self.key)
        return folder / (_RAW if (folder / _RAW).exists() else PREDICTIONS)


@dataclass(frozen=True)
class Profiling:
    training: Training
    predicting: Predicting
    decoding: DecodeSettings
    hardware: Mapping[str, Any]

    @cached_property
    def key(self) -> Key:
        timed = {"hardware": self.hardware, "batch_size": self.decoding.batch_size}
        return Key("cost", self.predicting.key.label, {**self.predicting.key.settings, **timed})

    def make(self, store: Store, progress: Progress) -> Path:
        def measure(work: Path) -> Row:
            training, test = self.training, self.predicting.test
            model = models_se.load(
                training.make(store, progress),
                trust_remote_code=training.spec.trust_remote_code,
                device=training.device,
            )
            limit = min(_PROFILED_EXAMPLES, test.limit or _PROFILED_EXAMPLES)
            examples = list(dataclasses.replace(test, limit=limit))
            measured = models_se.profile(model, examples, self.decoding)
            return dataclasses.asdict(measured) | _ran_on(training.device)

        return store.ensure(self.key, measure)
