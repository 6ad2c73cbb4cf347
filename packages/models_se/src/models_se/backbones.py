"""Reading and writing Hugging Face checkpoints, old file layouts included."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from tokenizers import AddedToken, Tokenizer

from models_se import hub, old_weights
from models_se.catalogue import Architecture
from models_se.errors import ModelError
from models_se.networks import pretrained
from models_se.settings import Precision
from models_se.tasks import Head
from models_se.vocabulary import Frame

_CLASSES: dict[Architecture, Any] = {
    "encoder": transformers.AutoModel,
    "decoder": transformers.AutoModelForCausalLM,
    "encoder-decoder": transformers.AutoModelForSeq2SeqLM,
}


def read(
    folder: Path,
    architecture: Architecture,
    trust_remote_code: bool,
    precision: Precision = "float32",
    *,
    weights: bool = True,
    fine_tuned: bool = False,
) -> Any:
    options = {"trust_remote_code": trust_remote_code, "dtype": getattr(torch, precision)}
    with _opening(folder):
        if not (folder / "config.json").exists():
            raise FileNotFoundError("config.json is missing")
        if not weights:
            config = transformers.AutoConfig.from_pretrained(
                folder, trust_remote_code=trust_remote_code
            )
            return _CLASSES[architecture].from_config(config, **options)
        files = hub.weight_files(folder)
        if all(path.suffix == ".bin" and old_weights.is_old(path) for path in files):
            config = transformers.AutoConfig.from_pretrained(
                folder, trust_remote_code=trust_remote_code
            )
            with torch.device("meta"):
                kind = type(_CLASSES[architecture].from_config(config, **options))
            stored = {k: v for path in files for k, v in old_weights.read(path).items()}
            model, report = kind.from_pretrained(
                None, config=config, state_dict=stored, output_loading_info=True, **options
            )
        else:
            model, report = _CLASSES[architecture].from_pretrained(
                folder, output_loading_info=True, **options
            )
    # A masked language model has no pooler; there it is part of the head that we train.
    may_lack = () if fine_tuned else ("pooler.",)
    if missing := [name for name in report["missing_keys"] if not name.startswith(may_lack)]:
        raise ModelError(
            f"{folder} lacks {len(missing)} of the model's weights, such as {min(missing)}. "
            "Fetch or copy it again."
        )
    return model


def wrap(
    backbone: Any, architecture: Architecture, head: Head, frame: Frame, prefix_mode: bool
) -> pretrained.Pretrained:
    if prefix_mode:
        if backbone.config.model_type not in pretrained.PREFIX_ENCODERS:
            families = ", ".join(pretrained.PREFIX_ENCODERS)
            raise ModelError(f"Prefix mode needs an encoder of one of the families {families}.")
        return pretrained.PrefixEncoder(backbone, head)
    if architecture == "encoder":
        return pretrained.EncoderWithDecoder(backbone, head)
    if architecture == "decoder":
        return pretrained.Decoder(backbone, head)
    return pretrained.EncoderDecoder(backbone, head, frame.start)


def store(network: Any, folder: Path) -> dict[str, Any]:
    with _quietly():
        # What a checkpoint says about sampling is not used, and may not pass validation on saving.
        network.backbone.generation_config = transformers.GenerationConfig()
        network.backbone.save_pretrained(folder)
    return {"prefix_mode": isinstance(network, pretrained.PrefixEncoder)}


def read_tokenizer(
    folder: Path,
    config: Any,
    architecture: Architecture,
    head: Head,
    *,
    prefix_mode: bool,
    trust_remote_code: bool,
) -> tuple[Tokenizer, Frame]:
    with _opening(folder):
        wrapper = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=trust_remote_code, **_plain_special_tokens(folder)
        )
        if not hasattr(wrapper, "backend_tokenizer"):
            raise ValueError("its tokenizer has no form for the tokenizers library")
    tokenizer = Tokenizer.from_str(wrapper.backend_tokenizer.to_str())
    tokenizer.no_padding()
    if len(tokenizer.get_vocab(with_added_tokens=False)) <= len(wrapper.all_special_tokens):
        raise ModelError(f"The tokenizer in {folder} has no vocabulary. Fetch or copy it again.")

    def special(name: str) -> int:
        if tokenizer.token_to_id(name) is None:
            tokenizer.add_special_tokens([AddedToken(name, special=True)])
        return int(tokenizer.get_vocab()[name])

    sample = tokenizer.encode("a")
    text = [i for i, added in enumerate(sample.special_tokens_mask) if not added]
    before, after = sample.ids[: text[0]], sample.ids[text[-1] + 1 :]
    end = _first(after[-1:], wrapper.eos_token_id, wrapper.sep_token_id)
    end = special("</s>") if end is None else end
    pad = _first(wrapper.pad_token_id, end)
    start = _first(before[:1], wrapper.bos_token_id, end)
    if architecture == "encoder-decoder":
        start = _first(getattr(config, "decoder_start_token_id", None), pad)
    elif architecture == "decoder":
        before, after = (before, []) if head == "generation" else ([start], [end])
    elif prefix_mode and head == "generation":
        before = [start, special("<encoder-decoder>"), end, special("<mask0>")]
        start = special("<mask0>")
    elif prefix_mode:
        before = [start, special("<encoder-only>"), end]
    return tokenizer, Frame(pad, start, end, before, after)


def _first(*candidates: Any) -> Any:
    ids = (c[0] if isinstance(c, list) else c for c in candidates if c is not None and c != [])
    return next(ids, None)


def _plain_special_tokens(folder: Path) -> dict[str, Sequence[str]]:
    """CodeT5 stores its sentinels as dictionaries, which transformers 5 cannot read."""
    for name in ("special_tokens_map.json", "tokenizer_config.json"):
        if (folder / name).exists():
            tokens = json.loads((folder / name).read_bytes()).get("additional_special_tokens") or ()
            if any(isinstance(token, dict) for token in tokens):
                plain = [t["content"] if isinstance(t, dict) else t for t in tokens]
                return {"extra_special_tokens": plain}
    return {}


@contextmanager
def _opening(folder: Path) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except (OSError, ValueError, RuntimeError, SafetensorError, UnpicklingError) as error:
        if "trust_remote_code" in str(error):
            raise ModelError(
                f"The model in {folder} comes with code of its own. Read that code, and then "
                "allow it with --trust-remote-code."
            ) from error
        cause = " ".join(str(error).split()[:40])
        if isinstance(error, UnpicklingError):  # torch would advise to trust the file
            cause = "its weights file is damaged, or holds more than weights."
        raise ModelError(f"The model in {folder} cannot be loaded: {cause}") from error


@contextmanager
def _quietly() -> Iterator[None]:
    """We check what transformers would only print."""
    logging = transformers.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
