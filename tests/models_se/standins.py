"""The five checkpoints of the published studies as the Hub lays them out, with random weights."""

import json
import shutil
from pathlib import Path

import torch
import transformers
from tokenizers import pre_tokenizers

from tests.models_se import twins

# The folder of its text files, the class that was saved, and whether in the zip format.
CHECKPOINTS = {
    "codebert": ("codebert-base", "RobertaModel", False),
    "graphcodebert": ("graphcodebert-base", "RobertaForMaskedLM", False),
    "unixcoder": ("unixcoder-base", "RobertaModel", True),
    "codegpt": ("CodeGPT-small-java-adaptedGPT2", "GPT2LMHeadModel", False),
    "codet5": ("codet5-base", "T5ForConditionalGeneration", True),
}
_SHRUNKEN = {
    "roberta": {
        "hidden_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "intermediate_size": 64,
    },
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 4},
    "t5": {
        "d_model": 32,
        "d_kv": 8,
        "d_ff": 64,
        "num_layers": 2,
        "num_decoder_layers": 2,
        "num_heads": 4,
    },
}
_FULL = {
    "roberta": (768, 12, 12, 3072),
    "gpt2": (768, 12, 12),
    "t5": (768, 64, 3072, 12, 12, 12),
}
_POSITIONS = {
    "codebert": {"max_position_embeddings": 514},
    "graphcodebert": {"max_position_embeddings": 514},
    "unixcoder": {"max_position_embeddings": 1026},
    "codegpt": {"n_positions": 1024},
}


def write_checkpoint(short_name, folder, *, text_files=None, full_size=False):
    """`text_files` has a folder of real files for each checkpoint; without it, a twin's are used.

    The formats of GraphCodeBERT and UniXcoder are not known, so one has the old and one the new.
    """
    folder = Path(folder)
    name, saved_class, zipped = CHECKPOINTS[short_name]
    folder.mkdir(parents=True, exist_ok=True)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        if text_files is None:
            twins.MAKERS[short_name](folder)
        else:
            for path in (Path(text_files) / name).iterdir():
                shutil.copyfile(path, folder / path.name)
        fields = json.loads((folder / "config.json").read_text())
        sizes = _SHRUNKEN[fields["model_type"]]
        if full_size:
            sizes = dict(zip(sizes, _FULL[fields["model_type"]], strict=True))
        wanted = fields | sizes | _POSITIONS.get(short_name, {})
        if wanted != fields:
            (folder / "config.json").write_text(json.dumps(wanted, indent=2))
        if not (folder / "vocab.json").exists():
            _write_vocabulary(folder, fields["vocab_size"])
        config = transformers.AutoConfig.from_pretrained(folder)
        weights = _as_stored(getattr(transformers, saved_class)(config))
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=zipped)
    return folder


def _as_stored(model):
    """With the buffers that transformers stored in those years."""
    weights, config = model.state_dict(), model.config
    if config.model_type == "gpt2":
        size = config.n_positions
        for layer in range(config.n_layer):
            causal = torch.ones(1, 1, size, size, dtype=torch.uint8).tril()
            weights[f"transformer.h.{layer}.attn.bias"] = causal
            weights[f"transformer.h.{layer}.attn.masked_bias"] = torch.tensor(-1e4)
    elif getattr(config, "type_vocab_size", 1) > 1:  # UniXcoder
        weights["embeddings.position_ids"] = torch.arange(config.max_position_embeddings)[None]
    return weights


def _write_vocabulary(folder, size):
    """The copy of UniXcoder's files has its merges and not its vocabulary."""
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    special += ["<encoder-only>", "<decoder-only>", "<encoder-decoder>", "<mask0>"]
    merges = (folder / "merges.txt").read_text(encoding="utf-8").split("\n")[1:]
    pieces = [piece for line in merges for piece in (*line.split(" "), line.replace(" ", ""))]
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens = list(dict.fromkeys([*special, *alphabet, *filter(None, pieces)]))
    tokens += [f"<unused{i}>" for i in range(size - len(tokens))]
    (folder / "vocab.json").write_text(json.dumps({token: i for i, token in enumerate(tokens)}))
