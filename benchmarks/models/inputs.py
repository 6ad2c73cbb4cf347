"""The checkpoints and texts of benchmarks/models_se.py: real, or made up at the real sizes."""

import csv
import lzma
import random
import string
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
import transformers
from harness import SHARED
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors

DATA = SHARED / "datasets/data"
CHECKPOINTS = {
    "t5": "google-t5/t5-small",
    "gpt2": "distilbert/distilgpt2",
    "encoder": "FacebookAI/roberta-base",
}
_EXAMPLES = 1000


@dataclass(frozen=True)
class Inputs:
    about: str
    checkpoint: Callable[[str], str]  # a name or a folder for each key of CHECKPOINTS
    bug_fixes: list[dict[str, str]]
    long_sources: list[str]  # of more than 512 tokens


def real() -> Inputs:
    def lines(side: str) -> list[str]:
        with lzma.open(DATA / f"bfp/small/valid.buggy-fixed.{side}.xz", "rt") as file:
            return [line.strip() for line in file][:_EXAMPLES]

    csv.field_size_limit(2**30)
    with lzma.open(DATA / "vulrepair/paper2/cve_fixes_val.csv.xz", "rt", newline="") as file:
        functions = [row["source"] for row in csv.DictReader(file)]
    return Inputs(
        ", ".join(CHECKPOINTS.values()) + "; BFP-small and vulnerable C functions",
        CHECKPOINTS.__getitem__,
        _examples(list(zip(lines("buggy"), lines("fixed"), strict=True))),
        [function for function in functions if len(function.split()) > 512],
    )


def made_up(folder: Path, *, base: bool) -> Inputs:
    """A letter is a token here. Lengths have BFP-small's medians: 59 and 52 tokens."""
    generator = random.Random(0)

    def text(length: float) -> str:
        return "".join(generator.choices(string.ascii_letters, k=round(length)))

    spreads = [generator.triangular(0.3, 1.7) for _ in range(_EXAMPLES)]
    sizes = "CodeT5-base, CodeGPT and CodeBERT" if base else "t5-small, distilgpt2 and roberta-base"
    return Inputs(
        f"random weights at the sizes of {sizes}; random tokens",
        cache(lambda kind: _random_checkpoint(kind, folder / f"random-{kind}", base)),
        _examples([(text(59 * spread), text(52 * spread)) for spread in spreads]),
        [text(600) for _ in range(16)],
    )


def _examples(pairs: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"id": str(i), "input": a, "target": b} for i, (a, b) in enumerate(pairs)]


def _random_checkpoint(kind: str, folder: Path, base: bool) -> str:
    torch.manual_seed(0)
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    if kind == "t5":
        sizes = {"d_model": 768, "d_ff": 3072, "num_layers": 12, "num_heads": 12} if base else {}
        config = transformers.T5Config(decoder_start_token_id=1, **ids, **sizes)
        model = transformers.T5ForConditionalGeneration(config)
    elif kind == "gpt2":
        config = transformers.GPT2Config(n_layer=12 if base else 6, **ids)
        model = transformers.GPT2LMHeadModel(config)
    else:
        config = transformers.RobertaConfig(max_position_embeddings=514, type_vocab_size=1, **ids)
        model = transformers.RobertaModel(config)
    model.save_pretrained(folder)

    tokens = ["<s>", "<pad>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    tokens += [f"<{i}>" for i in range(len(tokens), config.vocab_size)]
    tokenizer = Tokenizer(models.BPE({token: i for i, token in enumerate(tokens)}, []))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    if kind != "gpt2":
        ends = [("<s>", 0), ("</s>", 2)]
        tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", None, ends)
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, bos_token="<s>", pad_token="<pad>", eos_token="</s>"
    ).save_pretrained(folder)
    return str(folder)
