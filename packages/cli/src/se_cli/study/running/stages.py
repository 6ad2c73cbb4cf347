"""The stages that make predictions and measure cost, each with its identity in the run store."""

import dataclasses
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import evalkit
import models_se
from models_se import ChatSettings, DecodeSettings, ModelSpec, TrainSettings
from se_cli.files import file_hash, write_jsonl
from se_cli.predictions import write_predictions
from se_cli.study.analysis.evidence import metric_at
from se_cli.study.definition.plan import chat_identity
from se_cli.study.definition.schema import WantedDevice
from se_cli.study.running.compute import Progress
from se_cli.study.running.data import Sample
from se_cli.study.running.identity import deciding
from se_cli.study.running.outside import read_predictions
from se_cli.study.running.scored_form import lexed_functions, scored_predictions, scored_references
from se_cli.study.store import Key, Store

PREDICTIONS = "predictions.jsonl"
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
    task: str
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
            "task": self.task,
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
            valid = [] if self.select == "last" else list(self.valid)
            result = models_se.train(
                self.spec,
                self.task,
                list(self.train),
                valid,
                self.settings,
                work / _MODEL,
                validate=self._validator(valid) if valid and self.select != "loss" else None,
                start_from=self.after.make(store, progress) if self.after else None,
                progress=_labelled(progress, self.key.label),
                device=self.device,
            )
            return dataclasses.asdict(result) | _ran_on(self.device) | _other_hub(self.spec)

        return store.ensure(self.key, train) / _MODEL

    def load(self, store: Store, progress: Progress) -> models_se.TrainedModel:
        folder, trust = self.make(store, progress), self.spec.trust_remote_code
        return models_se.load(folder, trust_remote_code=trust, device=self.device)

    def _validator(self, valid: Sequence[Row]) -> Callable[[Sequence[Row]], float]:
        references, metric = valid[: self.settings.validation_size], metric_at(self.select, 1)
        return lambda rows: evalkit.score(rows, references, metric, language=self.language).value


@dataclass(frozen=True)
class Decoding:
    training: Training
    test_name: str
    test: Sample
    settings: DecodeSettings
    whole_functions: bool

    @cached_property
    def key(self) -> Key:
        settings = {
            "model": self.training.key.id,
            "test": self.test.identity,
            "decoding": deciding(self.settings),
            "whole_functions": self.whole_functions,
        }
        return Key("predictions", f"{self.training.key.label}, for {self.test_name}", settings)

    def make(self, store: Store, progress: Progress) -> Path:
        examples = list(self.test)

        def decode(missing: Sequence[Any]) -> Iterable[Row]:
            model = self.training.load(store, progress)
            report = _labelled(progress, self.key.label)
            return models_se.predict(model, missing, self.settings, pool=examples, progress=report)

        def make(work: Path) -> Row:
            raw = _resumed(work, self.key, examples, decode)
            _keep(work, scored_predictions(examples, raw, whole_functions=self.whole_functions))
            return _ran_on(self.training.device)

        return store.ensure(self.key, make) / PREDICTIONS


@dataclass(frozen=True)
class Chatting:
    task: str
    settings: ChatSettings
    demonstrations: Sample
    test_name: str
    test: Sample
    language: str | None
    whole_functions: bool

    @cached_property
    def key(self) -> Key:
        settings = {
            "task": self.task,
            "chat": chat_identity(self.settings),
            "demonstrations": self.demonstrations.identity if self.settings.shots else None,
            "test": self.test.identity,
            "language": self.language,
            "whole_functions": self.whole_functions,
        }
        return Key("predictions", f"{self.settings.model}, for {self.test_name}", settings)

    def make(self, store: Store, progress: Progress) -> Path:
        examples = list(self.test)

        shown: Sequence[Any] = list(self.demonstrations) if self.settings.shots else []
        if self.whole_functions:
            shown = scored_references(shown, whole_functions=True)

        def make(work: Path) -> Row:
            def ask(missing: Sequence[Any]) -> Iterable[Row]:
                return models_se.chat(
                    self.task,
                    missing,
                    self.settings,
                    demonstrations=shown,
                    language=self.language,
                    cache=work / "replies",
                    progress=_labelled(progress, self.key.label),
                )

            raw = _resumed(work, self.key, examples, ask)
            if self.whole_functions:
                _keep(work, lexed_functions(examples, raw, self.language or "c"))
            else:
                _keep(work, scored_predictions(examples, raw, whole_functions=False))
            return {"warnings": _chat_warnings(raw)}

        return store.ensure(self.key, make) / PREDICTIONS


@dataclass(frozen=True)
class Importing:
    """Predictions made elsewhere, checked against the whole test split."""

    name: str
    file: Path
    layout: Mapping[str, Any]
    test: Sample

    @cached_property
    def key(self) -> Key:
        settings = {"file": file_hash(self.file), "layout": self.layout, "test": self.test.identity}
        return Key("predictions", f"{self.name}, from {self.file.name}", settings)

    def make(self, store: Store, progress: Progress) -> Path:
        def make(work: Path) -> None:
            everything = list(self.test.dataset.read(self.test.split))
            given = read_predictions(self.file, everything, **self.layout)
            by_id, examples = {row["id"]: row for row in given}, list(self.test)
            sampled = [by_id[row["id"]] for row in examples]
            _keep(work, scored_predictions(examples, sampled, whole_functions=False))

        return store.ensure(self.key, make) / PREDICTIONS


@dataclass(frozen=True)
class Profiling:
    decoding: Decoding
    hardware: Mapping[str, Any]

    @cached_property
    def key(self) -> Key:
        at_once = self.decoding.settings.batch_size
        settings = {**self.decoding.key.settings, "hardware": self.hardware, "batch_size": at_once}
        return Key("cost", self.decoding.key.label, settings)

    def make(self, store: Store, progress: Progress) -> Path:
        def measure(work: Path) -> Row:
            decoding = self.decoding
            model = decoding.training.load(store, progress)
            limit = min(_PROFILED_EXAMPLES, decoding.test.limit or _PROFILED_EXAMPLES)
            examples = list(dataclasses.replace(decoding.test, limit=limit))
            measured = models_se.profile(model, examples, decoding.settings)
            return dataclasses.asdict(measured) | _ran_on(decoding.training.device)

        return store.ensure(self.key, measure)


def _chat_warnings(predictions: Sequence[Row]) -> list[str]:
    outputs = [output for row in predictions for output in row["outputs"]]
    counts = {
        "got no answer": sum(len(row.get("unanswered", ())) for row in predictions),
        "were cut off at max_tokens": sum(o.get("finish_reason") == "length" for o in outputs),
    }
    return [f"{count} requests {what}." for what, count in counts.items() if count]


def _resumed(
    work: Path, key: Key, examples: Sequence[Row], predict: Callable[[Sequence[Row]], Iterable[Row]]
) -> list[Row]:
    raw = work / "raw.jsonl"
    write_predictions(raw, examples, predict, key.settings)
    return [json.loads(line) for line in raw.read_bytes().splitlines()]


def _keep(work: Path, predictions: Iterable[Row]) -> None:
    write_jsonl(work / PREDICTIONS, predictions)
    # Wide beams are large, and most tasks score the raw predictions as they are.
    raw = work / "raw.jsonl"
    if raw.exists() and file_hash(raw) == file_hash(work / PREDICTIONS):
        raw.unlink()
