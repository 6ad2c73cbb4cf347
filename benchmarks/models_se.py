"""Time decoding and training against the usual ways, in float32, on one thread or on a GPU.

    python benchmarks/models_se.py [--json] [--case NAME]... [--random-weights [small|base]]

The five main cases need only torch, transformers and accelerate. With --random-weights nothing is
downloaded or read from ../shared; otherwise the first run installs CTranslate2 apart, with uv.
"""

# ruff: noqa: E402
import os
import sys
from pathlib import Path

sys.path.append(sys.path.pop(0))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "packages/models_se/src"))

# generate() maps fresh memory at every step unless glibc keeps what is freed. glibc reads these
# only when a process starts.
ENVIRONMENT = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**36),
    "OMP_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
}
if __name__ == "__main__" and not ENVIRONMENT.items() <= os.environ.items():
    os.execve(sys.executable, sys.orig_argv, os.environ | ENVIRONMENT)

import argparse
import importlib.util
import math
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import models_se_baselines as baselines
import models_se_inputs
import torch
import transformers
from harness import cpu_time, race, report
from models_se_baselines import FIXED_LENGTH, Decode, Ids

import models_se
from models_se import DecodeSettings, ModelSpec, TrainSettings, beam, devices, storage
from models_se.networks.base import Padded

CTRANSLATE2 = "ctranslate2==4.9.4"
GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if GPU else "cpu")
# By beam: how many examples, and how many tokens each candidate has.
WORK = {1: (64 if GPU else 8, 52), 10: (32 if GPU else 4, 52), 50: (4 if GPU else 1, 48)}
TRAINING_STEPS, TRAINING_BATCH = (50, 16) if GPU else (4, 8)

Case = dict[str, Any]
Candidates = list[list[list[int]]]


def clock() -> float:
    devices.synchronize(DEVICE)
    return time.perf_counter() if GPU else cpu_time()


@dataclass(frozen=True, eq=False)
class Bench:
    inputs: models_se_inputs.Inputs
    folder: Path
    repeats: int


class Subject:
    """A checkpoint as `models_se.load` gives it to us, and plain for the baselines."""

    def __init__(self, bench: Bench, kind: str) -> None:
        self.bench, self.folder = bench, bench.folder / kind
        spec, settings = ModelSpec(bench.inputs.checkpoint(kind)), TrainSettings(source_length=512)
        models_se.train(spec, "bug-fixing", [], [], settings, self.folder)
        self.model = models_se.load(self.folder)
        self.vocabulary = self.model._vocabulary
        # These models are not fine-tuned. With a rare token as the end, lengths are the same.
        self.frame = replace(self.vocabulary.frame, end=self.vocabulary.size - 100)

    def plain(self) -> Any:
        return storage.restore(self.folder, self.model.record, False)[0].eval().to(DEVICE)

    def sources(self, width: int, count: int) -> list[Ids]:
        if width == 50:
            rows = self.vocabulary.sources(self.bench.inputs.long_sources[:count])
        else:
            rows = self.vocabulary.sources([row["input"] for row in self.bench.inputs.bug_fixes])
            rows = sorted(rows, key=lambda row: len(row.source))[len(rows) // 2 :][:count]
        return [list(row.source) for row in rows]

    @torch.inference_mode()
    def decode(self, sources: Sequence[Ids], width: int, steps: int) -> Candidates:
        source = Padded.of(sources, self.frame.pad, DEVICE)
        found = beam.search(self.model._network, source, self.frame, steps, DecodeSettings(width))
        return [[hypothesis.ids for hypothesis in hypotheses] for hypotheses in found]


subject = cache(Subject)


@cache
def ctranslate2_for(model: Subject) -> Decode:
    folder = model.folder / "ctranslate2"
    return baselines.with_ctranslate2(model.plain().backbone, model.vocabulary, model.frame, folder)


def decoding(
    name: str,
    model: Subject,
    width: int,
    baseline_name: str,
    baseline: Decode,
    *,
    only_best: bool = False,
    count: int | None = None,
) -> Case:
    usual_count, steps = WORK[width]
    sources = model.sources(width, count or usual_count)

    def check(ours: Candidates, theirs: Candidates) -> None:
        # Scores that differ in their last digits may swap neighbours below the best.
        for a, b in zip(ours, theirs, strict=True):
            if a[0] != b[0] or not (only_best or sorted(a) == sorted(b)):
                same = sum(candidate in b for candidate in a)
                sys.exit(f"{name}: {same} of {width} candidates are those of {baseline_name}.")

    for warming_up in (model.decode, baseline):
        warming_up([source[:32] for source in sources], width, 2)
    return race(
        name,
        baseline_name,
        ours=lambda: model.decode(sources, width, steps),
        baseline=lambda: baseline(sources, width, steps),
        check=check,
        repeats=model.bench.repeats,
        clock=clock,
    ) | {"examples": len(sources)}


def against_generate(kind: str, width: int, name: str, bench: Bench) -> Case:
    model = subject(bench, kind)
    baseline = baselines.with_generate(model.plain().backbone, model.frame)
    return decoding(name, model, width, "batched generate()", baseline)


def against_uncached_loop(name: str, bench: Bench) -> Case:
    model = subject(bench, "encoder")
    baseline = baselines.with_uncached_loop(model.plain(), model.frame)
    about = "one example at a time, padded, no cache"
    return decoding(name, model, 10, about, baseline, only_best=True, count=None if GPU else 2)


def against_ctranslate2(kind: str, width: int, name: str, bench: Bench) -> Case:
    model = subject(bench, kind)
    return decoding(name, model, width, "CTranslate2 in float32", ctranslate2_for(model))


def typical_batches(model: Subject) -> list[dict[str, str]]:
    """Batches from evenly spaced places in a sorted pool, as in an epoch too long to wait for."""
    pool = model.bench.inputs.bug_fixes[: TRAINING_BATCH * 50]
    rows = replace(model.vocabulary, target_length=FIXED_LENGTH).rows(pool, "generation")
    lengths = [max(len(r.source), len(r.target)) for r in rows]
    order = sorted(range(len(pool)), key=lengths.__getitem__)
    starts = (int((i + 0.5) * 50 / TRAINING_STEPS) * TRAINING_BATCH for i in range(TRAINING_STEPS))
    return [pool[i] for start in starts for i in order[start : start + TRAINING_BATCH]]


def against_fixed_padding(name: str, bench: Bench) -> Case:
    """An epoch over the same examples. Neither side's loading, tokenizing or saving is timed."""
    model = subject(bench, "t5")
    examples = typical_batches(model)
    lengths = {"source_length": FIXED_LENGTH, "target_length": FIXED_LENGTH}
    settings = TrainSettings(batch_size=TRAINING_BATCH, epochs=1, **lengths)
    rows = replace(model.vocabulary, **lengths).rows(examples, "generation")
    pad, timed = model.frame.pad, []

    def ours() -> int:
        times: dict[str, float] = {}
        with tempfile.TemporaryDirectory(dir=bench.folder) as out:
            spec = ModelSpec(bench.inputs.checkpoint("t5"))
            note = lambda label, done, total: times.update({label: clock()})  # noqa: E731
            result = models_se.train(spec, "bug-fixing", examples, [], settings, out, progress=note)
        timed.append(times["Training"] - times["Tokenizing"])
        return result.steps

    def baseline() -> int:
        backbone, start = model.plain().backbone, clock()
        losses = list(baselines.fixed_padding_steps(backbone, rows, pad, TRAINING_BATCH))
        timed.append(clock() - start)
        return len(losses)

    @torch.inference_mode()
    def check(our_steps: int, their_steps: int) -> None:
        """Both minimise the same loss, in as many steps."""
        network, two = model.plain(), rows[:2]
        sides = [row.source for row in two], [row.target for row in two]
        our_loss = float(network.losses(*(Padded.of(side, pad, DEVICE) for side in sides)).mean())
        their_loss = float(baselines.fixed_padding_loss(network.backbone, two, pad))
        if our_steps != their_steps or not math.isclose(our_loss, their_loss, rel_tol=1e-4):
            sys.exit(f"{name}: the loss is {our_loss}, and with fixed padding {their_loss}.")

    return race(
        name,
        "fixed padding to 256/256",
        ours=ours,
        baseline=baseline,
        check=check,
        repeats=bench.repeats,
        clock=lambda: sum(timed),
    ) | {"examples": len(examples)}


CASES: dict[str, Callable[[str, Bench], Case]] = {
    "t5-beam50": partial(against_generate, "t5", 50),
    "gpt2-beam50": partial(against_generate, "gpt2", 50),
    "t5-beam10": partial(against_generate, "t5", 10),
    "encoder-beam10": against_uncached_loop,
    "train-bfp-small": against_fixed_padding,
    **{
        f"{kind}-beam{width}-ctranslate2": partial(against_ctranslate2, kind, width)
        for kind in ("t5", "gpt2")
        for width in WORK
    },
}


def has_ctranslate2(peers: Path, *, offline: bool) -> bool:
    """Its converter needs transformers, so it joins this process from a folder of its own."""
    sys.path.append(str(peers))
    if not importlib.util.find_spec("ctranslate2") and not offline:
        command = ["uv", "pip", "install", "-q", "--no-deps", "--python", sys.executable]
        try:
            subprocess.run([*command, "--target", peers, CTRANSLATE2], check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            print(error, file=sys.stderr)
        importlib.invalidate_caches()
    return importlib.util.find_spec("ctranslate2") is not None


def main() -> None:
    parser = argparse.ArgumentParser(description="Time decoding and training against the usual.")
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--case", action="append", choices=CASES)
    parser.add_argument("--repeats", type=int, default=3 if GPU else 1)
    parser.add_argument(
        "--random-weights",
        nargs="?",
        const="small",
        choices=["small", "base"],
        help="work offline, at the sizes of the usual checkpoints or of the studies' (base)",
    )
    parser.add_argument("--peers", type=Path, default=Path.home() / ".cache/t4se/models-peers")
    arguments = parser.parse_args()
    size, names = arguments.random_weights, arguments.case or list(CASES)
    if not size and not models_se_inputs.DATA.is_dir():
        sys.exit(f"The benchmark needs the data in {models_se_inputs.DATA}, or --random-weights.")
    peer_cases = [name for name in names if name.endswith("ctranslate2")]
    if peer_cases and not has_ctranslate2(arguments.peers, offline=bool(size)):
        print("CTranslate2 is not installed, so its cases are left out.", file=sys.stderr)
        names = [name for name in names if name not in peer_cases]
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        inputs = (
            models_se_inputs.made_up(folder, base=size == "base")
            if size
            else models_se_inputs.real()
        )
        bench = Bench(inputs, folder, arguments.repeats)
        for name in names:
            results.append(CASES[name](name, bench))
            print(f"{name}: {results[-1]['ratio']:.2f} times", file=sys.stderr)
    report(results, as_json=arguments.json, inputs=inputs.about, device=devices.name_of(DEVICE))


if __name__ == "__main__":
    main()
