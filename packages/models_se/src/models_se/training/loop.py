"""The one training loop, for every network and task, on a CPU and on one or many GPUs."""

import hashlib
import json
import math
import shutil
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from importlib import metadata
from pathlib import Path
from typing import Any, NoReturn

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from filelock import FileLock, Timeout

from models_se.decoding import outputs
from models_se.devices import memory, placing
from models_se.errors import ModelError, ModelRunError
from models_se.settings import DecodeSettings, TrainSettings
from models_se.storage import parts
from models_se.storage.record import BEGUN, RECORD, replacing, write_versioned
from models_se.storage.resuming import Checkpoints
from models_se.tasks import no_progress
from models_se.tokens.vocabulary import Encoded
from models_se.training import batches, coverage
from models_se.training.building import Built, build
from models_se.training.checks import check_same
from models_se.training.gradients import Gradients, seed_all
from models_se.training.plan import TrainingPlan, TrainResult, training_steps
from models_se.version import __version__

_LAST_GOOD = "last-good"
_SECONDS_BETWEEN_CHECKPOINTS = 300
_STEPS_PER_LOG_LINE = 20
_TOKENIZED_AT_ONCE = 10_000


def run(plan: TrainingPlan) -> None:
    gpu = plan.device.kind == "cuda"
    accelerator = placing.accelerator_for(plan.device.kind)
    if not accelerator.is_main_process:
        plan = replace(plan, progress=no_progress, notify=lambda message: None)
    for message in plan.warnings:
        plan.notify(message)
    # The caller's own random numbers stay as they were.
    with torch.random.fork_rng([accelerator.device] if gpu else []), _holding(plan, accelerator):
        seed_all(plan.settings.seed)
        fields = ("input",) if plan.head == "classification" else ("input", "target")
        texts = [example[field] for example in plan.train for field in fields]
        built = build(plan.spec, plan.info, plan.head, texts, plan.settings, plan.start_from)
        rows = _tokenize(plan, built)
        report = coverage.measure(built.vocabulary, plan.head, plan.train, rows, plan.settings)
        for message in (report.summary, *report.warnings):
            plan.notify(message)
        with memory.needing_room("the model and its optimizer", memory.WAYS_TO_SAVE_MEMORY):
            _Training(plan, built, rows, report, accelerator).run()
    accelerator.wait_for_everyone()


class _Training:
    def __init__(
        self,
        plan: TrainingPlan,
        built: Built,
        rows: Sequence[Encoded],
        report: coverage.Fit,
        accelerator: Accelerator,
    ) -> None:
        self.plan, self.built, self.rows = plan, built, rows
        self.report, self.accelerator = report, accelerator
        self.network = placing.ready_to_train(built.network, accelerator.device)
        pad = built.vocabulary.frame.pad
        self.gradients = Gradients(self.network, plan.head, pad, plan.settings, accelerator)
        self.optimizer = torch.optim.AdamW(self.gradients.weights, weight_decay=0.0, fused=True)
        self.checkpoints = Checkpoints(plan.out, self.network, built.vocabulary, self.optimizer)
        self.state = self.checkpoints.resume()
        self.gradients.at_once = self.state.at_once or plan.settings.batch_size
        self.unread: list[torch.Tensor] = []  # the loss and its gradient's norm, for each step
        self.per_epoch = batches.steps_per_epoch(len(rows), plan.settings)
        self.total = training_steps(len(rows), plan.settings)

    def run(self) -> None:
        plan, state = self.plan, self.state
        self.accelerator.wait_for_everyone()
        if self.accelerator.is_main_process:
            write_versioned(plan.out / BEGUN, plan.identity)
        self.counted_to = self.saved_at = time.monotonic()
        patience = plan.settings.patience or math.inf
        joined = plan.head == "generation" and self.network.target_follows_source
        while state.step < self.total and state.epochs_since_best < patience:
            epoch, done = divmod(state.step, self.per_epoch)
            steps = batches.epoch_steps(self.rows, plan.settings, epoch, joined=joined)
            steps = steps[done : done + self.total - state.step]
            self.network.train()
            for number, step in enumerate(steps, 1):
                self._update(step, ends_epoch=number == len(steps))
                plan.progress("Training", state.step, self.total)
                # Saving at an epoch's last step would let a resume skip its validation.
                due = time.monotonic() - self.saved_at > _SECONDS_BETWEEN_CHECKPOINTS
                if due and number < len(steps) and not self.unread:
                    self._save()
            self._validate()
            if state.step < self.total:
                self._save()
        self._count_time()
        if self.accelerator.is_main_process:
            self._store(plan.out)
            self.checkpoints.remove()
            (plan.out / BEGUN).unlink()
            shutil.rmtree(plan.out / _LAST_GOOD, ignore_errors=True)

    def _update(self, step: Sequence[Sequence[Encoded]], *, ends_epoch: bool) -> None:
        state, settings = self.state, self.plan.settings
        loss = self.gradients.compute(step, state.step)
        limit = settings.clip or math.inf
        norm = torch.nn.utils.clip_grad_norm_(self.gradients.weights, limit, foreach=True)
        self.unread.append(torch.stack([loss, norm.to(loss)]))
        rate = learning_rate(settings, state.step, self.total)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        state.step += 1
        logs = state.step % _STEPS_PER_LOG_LINE == 0 or state.step == self.total
        between_reads = placing.steps_between_reads(self.accelerator.device)
        if logs or ends_epoch or state.step % between_reads == 0:
            self._read_losses()
        if logs:
            self._log(loss=statistics.fmean(state.recent_losses), learning_rate=rate)
            state.recent_losses.clear()

    def _read_losses(self) -> None:
        """No checkpoint is written while a loss is unread, so a bad step never reaches one."""
        first = self.state.step - len(self.unread) + 1
        for step, (loss, norm) in enumerate(torch.stack(self.unread).tolist(), first):
            if not (math.isfinite(loss) and math.isfinite(norm)):
                self._give_up(f"The loss or its gradient is not finite at step {step}.")
            self.state.recent_losses.append(loss)
        self.unread.clear()

    def _validate(self) -> None:
        plan, state, vocabulary = self.plan, self.state, self.built.vocabulary
        if not plan.valid:
            return
        self.network.eval().zero_grad()
        if plan.validate is None:
            score = -self.gradients.mean_loss(vocabulary.rows(plan.valid, plan.head))
        else:
            mine = plan.valid[self.accelerator.process_index :: self.accelerator.num_processes]
            greedy = DecodeSettings(beam=1 if plan.head == "generation" else 10)
            found = outputs.predictions(
                self.network, vocabulary, plan.head, mine, greedy, plan.valid, self._validating
            )
            by_id = {prediction["id"]: prediction for prediction in gather_object(list(found))}
            score = float(plan.validate([by_id[example["id"]] for example in plan.valid]))
        if not math.isfinite(score):
            self._give_up(f"The validation score is {score} at step {state.step}.")
        self._log(validation=score)
        improved = state.best_score is None or score > state.best_score
        state.epochs_since_best = 0 if improved else state.epochs_since_best + 1
        # Of equal scores the later wins: an exact match can stay 0 while the model still learns.
        if improved or score == state.best_score:
            state.best_step, state.best_score = state.step, score

    def _validating(self, label: str, done: int, total: int | None) -> None:
        self.plan.progress("Validating", done, total)

    def _log(self, **values: float) -> None:
        step = self.state.step
        self.state.log.append({"step": step, "epoch": round(step / self.per_epoch, 3), **values})
        if self.accelerator.is_main_process:
            with (self.plan.out / "log.jsonl").open("a") as file:
                file.write(json.dumps(self.state.log[-1]) + "\n")

    def _count_time(self) -> None:
        now = time.monotonic()
        self.state.seconds += now - self.counted_to
        self.counted_to = now

    def _save(self) -> None:
        self._count_time()
        self.state.at_once = self.gradients.at_once
        if self.accelerator.is_main_process:
            self.checkpoints.save(self.state)
        self.saved_at = time.monotonic()

    def _give_up(self, cause: str) -> NoReturn:
        """The checkpoint stays as it is, and its best weights become a model that can be used."""
        message = f"{cause} Train into a new folder with a lower learning rate."
        if self.accelerator.is_main_process:
            self.state = self.checkpoints.resume()
            if self.state.step:
                folder = self.plan.out / _LAST_GOOD
                folder.mkdir(exist_ok=True)
                self._store(folder, cause)
                message += f" The model from the last good checkpoint is in {folder}."
        # A launcher stops all processes as soon as one fails.
        self.accelerator.wait_for_everyone()
        raise ModelRunError(message)

    def _store(self, folder: Path, *warnings: str) -> None:
        self.checkpoints.restore_best(self.state)
        trained = sum(weight.numel() for weight in self.gradients.weights)
        self.built.merge_adapters()
        layout = parts.store(folder, self.network, self.built.vocabulary)
        # Lines from between the last checkpoint and a kill are in the file twice.
        with replacing(folder / "log.jsonl") as partial:
            partial.write_text("".join(json.dumps(line) + "\n" for line in self.state.log))
        words = type(self.built.vocabulary.tokenizer.model).__name__ == "WordLevel"
        record = {
            **self.plan.identity,
            **layout,
            "tokenization": "word" if words else "subword",
            "weights_hash": _hash_of_weights(folder),
            "result": asdict(self._result(trained, warnings)),
            "environment": _environment(self.accelerator),
        }
        write_versioned(folder / RECORD, record)

    def _result(self, trained_parameters: int, more_warnings: Sequence[str]) -> TrainResult:
        state, report = self.state, self.report
        warnings = [*self.plan.warnings, *report.warnings, *more_warnings]
        if not state.step:
            warnings.append("No step was made, so the model has learned nothing from this data.")
            self.plan.notify(warnings[-1])
        if self.gradients.at_once < self.plan.settings.batch_size:
            warnings.append(
                f"Memory ran out, so batches were computed {self.gradients.at_once} examples at a "
                "time. The batch size of each update did not change."
            )
            self.plan.notify(warnings[-1])
        return TrainResult(
            steps=state.step,
            seconds=state.seconds,
            parameters=sum(weight.numel() for weight in self.network.parameters()),
            trained_parameters=trained_parameters,
            best_step=state.best_step or state.step,
            best_score=state.best_score,
            loss=next((line["loss"] for line in reversed(state.log) if "loss" in line), None),
            round_trip_rate=report.round_trip_rate,
            truncated_sources=report.truncated_sources,
            truncated_targets=report.truncated_targets,
            warnings=tuple(warnings),
            device=placing.name_of(self.accelerator.device),
        )


def learning_rate(settings: TrainSettings, step: int, total: int) -> float:
    """Up in a line during the warm-up, then down in a line. No step has a rate of zero."""
    warmup = int(settings.warmup * total if settings.warmup < 1 else settings.warmup)
    share = (step + 1) / warmup if step < warmup else (total - step) / (total - warmup)
    return settings.learning_rate * share


def _tokenize(plan: TrainingPlan, built: Built) -> list[Encoded]:
    rows: list[Encoded] = []
    for i in range(0, len(plan.train), _TOKENIZED_AT_ONCE):
        rows += built.vocabulary.rows(plan.train[i : i + _TOKENIZED_AT_ONCE], plan.head)
        plan.progress("Tokenizing", len(rows), len(plan.train))
    return rows


@contextmanager
def _holding(plan: TrainingPlan, accelerator: Accelerator) -> Iterator[None]:
    plan.out.mkdir(parents=True, exist_ok=True)
    if not accelerator.is_main_process:
        yield
        return
    check_same(plan.out, plan.identity)
    try:
        lock = FileLock(plan.out / ".lock").acquire(blocking=False)
    except Timeout as error:
        raise ModelError(f"Another process is training in {plan.out}. Wait for it.") from error
    with lock:
        yield
    (plan.out / ".lock").unlink(missing_ok=True)


def _hash_of_weights(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in (folder / "weights.safetensors", *sorted(folder.glob("backbone/*.safetensors"))):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _environment(accelerator: Accelerator) -> dict[str, Any]:
    return {
        "models_se": __version__,
        **{name: metadata.version(name) for name in ("torch", "transformers", "tokenizers")},
        "device": placing.name_of(accelerator.device),
        "processes": accelerator.num_processes,
        "mixed_precision": accelerator.mixed_precision,
    }
