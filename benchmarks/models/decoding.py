"""The decoding cases. Both sides get one batch of tokens, and must give the same candidates."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

import torch
from harness import race

from models import rivals
from models.rivals import Decode, Ids
from models.subjects import DEVICE, GPU, Bench, Case, Subject, clock
from models_se import DecodeSettings
from models_se.decoding import beam
from models_se.networks.base import Padded
from models_se.tokens.vocabulary import Frame

Candidates = list[list[list[int]]]


@dataclass(frozen=True)
class Work:
    beam: int
    examples: int  # a GPU gets four times as many
    steps: int
    long_sources: int = 0  # C functions cut to so many tokens; else Java methods of median length


@lru_cache(maxsize=1)
def _subject(bench: Bench, kind: str) -> Subject:
    return Subject(bench, kind, bench.folder / kind)


def _frame(model: Subject) -> Frame:
    """These models are not fine-tuned. With a rare token as the end, all lengths are the same."""
    return replace(model.vocabulary.frame, end=model.vocabulary.size - 100)


def _sources(model: Subject, work: Work) -> list[Ids]:
    inputs, count = model.bench.inputs, work.examples * (4 if GPU else 1)
    if work.long_sources:
        vocabulary = replace(model.vocabulary, source_length=work.long_sources)
        rows = vocabulary.sources(inputs.long_sources[:count])
    else:
        rows = model.vocabulary.sources([row["input"] for row in inputs.bug_fixes])
        rows = sorted(rows, key=lambda row: len(row.source))[len(rows) // 2 :][:count]
    return [list(row.source) for row in rows]


def _race(
    name: str, model: Subject, work: Work, about: str, rival: Decode, *, only_best: bool = False
) -> Case:
    sources, frame = _sources(model, work), _frame(model)

    @torch.inference_mode()
    def decode(sources: Sequence[Ids], width: int, steps: int) -> Candidates:
        source = Padded.of(sources, frame.pad, DEVICE)
        found = beam.search(model.model._network, source, frame, steps, DecodeSettings(width))
        return [[hypothesis.ids for hypothesis in hypotheses] for hypotheses in found]

    def check(ours: Candidates, theirs: Candidates) -> None:
        # Scores that differ in their last digits may swap neighbours below the best.
        for a, b in zip(ours, theirs, strict=True):
            if a[0] != b[0] or not (only_best or sorted(a) == sorted(b)):
                same = sum(candidate in b for candidate in a)
                sys.exit(f"{name}: {same} of {work.beam} candidates are those of {about}.")

    for warming_up in (decode, rival):
        warming_up([sources[0][:8]], work.beam, 2)
    return race(
        name,
        about,
        ours=lambda: decode(sources, work.beam, work.steps),
        baseline=lambda: rival(sources, work.beam, work.steps),
        check=check,
        repeats=model.bench.repeats,
        clock=clock,
    ) | {"examples": len(sources)}


def against_generate(kind: str, work: Work, name: str, bench: Bench) -> Case:
    model = _subject(bench, kind)
    rival = rivals.with_generate(model.plain().backbone, _frame(model))
    return _race(name, model, work, "batched generate()", rival)


def against_uncached_loop(work: Work, name: str, bench: Bench) -> Case:
    model = _subject(bench, "encoder")
    rival = rivals.with_uncached_loop(model.plain(), _frame(model))
    about = "one example at a time, padded, no cache"
    return _race(name, model, work, about, rival, only_best=True)


@cache
def _ctranslate2(bench: Bench, kind: str) -> Decode:
    model = _subject(bench, kind)
    folder = bench.folder / f"{kind}-ctranslate2"
    return rivals.with_ctranslate2(model.plain().backbone, model.vocabulary, _frame(model), folder)


def against_ctranslate2(kind: str, work: Work, name: str, bench: Bench) -> Case:
    rival = _ctranslate2(bench, kind)
    return _race(name, _subject(bench, kind), work, "CTranslate2 in float32", rival)
