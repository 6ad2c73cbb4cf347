"""Tiny checkpoints with random weights, in the file layouts of the real ones."""

import json
import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

PAIRS = [
    ("int one ( ) { return 0 ; }", "int one ( ) { return 1 ; }"),
    ("if ( a < b ) stop ( ) ;", "if ( a <= b ) stop ( ) ;"),
    ("x = y ;", "y = x ;"),
    ("while ( true ) { next ( ) ; } return list ;", "return list ;"),
]
EXAMPLES = [{"id": str(i), "input": a, "target": b} for i, (a, b) in enumerate(PAIRS)]
LABELLED = [{**example, "target": i % 2} for i, example in enumerate(EXAMPLES)]

_ROBERTA = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
_MODES = ["<encoder-only>", "<decoder-only>", "<encoder-decoder>", "<mask0>"]
_NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
_T5 = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 2, "num_heads": 4, "dropout_rate": 0.0}
_GPT2 = {"resid_pdrop": 0.0, "embd_pdrop": 0.0, "attn_pdrop": 0.0, "n_positions": 64}


def examples_for(task):
    return LABELLED if task == "bug-detection" else EXAMPLES


def _bpe(special):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([text for pair in PAIRS for text in pair], trainer)
    return tokenizer


def _token(text):
    flags = {"lstrip": True, "normalized": True, "rstrip": False, "single_word": False}
    return {"content": text, **flags}


def _old_tokenizer(folder, special, names, tokenizer_class=None, sentinels=0):
    """vocab.json and merges.txt with no tokenizer.json, and special tokens as dictionaries."""
    tokenizer = _bpe(special)
    tokenizer.model.save(str(folder))
    tokens = {name: _token(text) | {"lstrip": False} for name, text in names.items()}
    if sentinels:
        extra = [_token(f"<extra_id_{i}>") for i in reversed(range(sentinels))]
        tokens["additional_special_tokens"] = extra
    (folder / "special_tokens_map.json").write_text(json.dumps(tokens))
    settings = {"tokenizer_class": tokenizer_class} if tokenizer_class else {}
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return tokenizer.get_vocab_size() + sentinels


def _old_weights(folder, model, dtype=torch.float32):
    model.config.architectures = [type(model).__name__]
    model.config.dtype = dtype
    model.config.save_pretrained(folder)
    torch.save(model.to(dtype).state_dict(), folder / "pytorch_model.bin")


def _roberta(folder, special, model_class, **more):
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    size = _old_tokenizer(folder, special, names | {"cls_token": "<s>", "sep_token": "</s>"})
    settings = {"max_position_embeddings": 66, "type_vocab_size": 1, "intermediate_size": 64}
    # At this width, the usual small weights would take hundreds of steps to learn anything.
    settings |= {"initializer_range": 0.2, **more}
    config = transformers.RobertaConfig(vocab_size=size, **_SIZES, **_NO_DROPOUT, **settings)
    _old_weights(folder, model_class(config))


def codebert(folder):
    _roberta(folder, _ROBERTA, transformers.RobertaModel)


def graphcodebert(folder):
    _roberta(folder, _ROBERTA, transformers.RobertaForMaskedLM)


def unixcoder(folder):
    _roberta(folder, _ROBERTA + _MODES, transformers.RobertaModel, type_vocab_size=10)


def codegpt(folder):
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    names |= {"unk_token": "<|UNKNOWN|>", "sep_token": "concode_elem_sep"}
    # The special tokens are added to the vocabulary, and the model has no rows for them yet.
    size = _old_tokenizer(folder, ["<|endoftext|>"], names)
    config = transformers.GPT2Config(
        vocab_size=size, bos_token_id=0, eos_token_id=0, **_SIZES, **_GPT2
    )
    _old_weights(folder, transformers.GPT2LMHeadModel(config))


def codet5(folder):
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>", "unk_token": "<unk>"}
    names |= {"cls_token": "<s>", "sep_token": "</s>", "mask_token": "<mask>"}
    special = ["<pad>", "<s>", "</s>", "<unk>", "<mask>"]
    size = _old_tokenizer(folder, special, names, "RobertaTokenizer", sentinels=100)
    config = transformers.T5Config(vocab_size=size, decoder_start_token_id=0, eos_token_id=2, **_T5)
    _old_weights(folder, transformers.T5ForConditionalGeneration(config), torch.float16)


def _save(folder, model, tokenizer, **names):
    model.save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names).save_pretrained(
        folder
    )


def flan_t5(folder):
    """Like t5-small's, its vocabulary lacks braces and more; its output layer is not tied."""
    letters = [c for c in string.printable.strip() if c not in "<\\^`{}~"]
    words = sorted({word for pair in PAIRS for word in " ".join(pair).split() if word.isalpha()})
    pieces = [("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), ("▁", -2.0)]
    pieces += [(c, -6.0) for c in letters] + [(f"▁{word}", -3.0) for word in [*words, *"();="]]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=2))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", None, [("</s>", 1)])
    config = transformers.T5Config(
        vocab_size=len(pieces),
        decoder_start_token_id=0,
        feed_forward_proj="gated-gelu",
        tie_word_embeddings=False,
        **_T5,
    )
    model = transformers.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn(len(pieces), 32) * 0.2)
    _save(folder, model, tokenizer, eos_token="</s>", pad_token="<pad>", unk_token="<unk>")


def family(folder, model_type, model_class, **more):
    tokenizer = _bpe(["<s>", "<pad>", "</s>"])
    wrap = "$A" if model_class is transformers.AutoModelForCausalLM else "<s> $A </s>"
    tokenizer.post_processor = processors.TemplateProcessing(wrap, None, [("<s>", 0), ("</s>", 2)])
    ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    settings = {"vocab_size": tokenizer.get_vocab_size(), "intermediate_size": 64, **_SIZES, **ids}
    config = transformers.AutoConfig.for_model(model_type, **settings | more)
    names = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}
    _save(folder, model_class.from_config(config), tokenizer, **names)


def _decoder(model_type, **more):
    return lambda folder: family(folder, model_type, transformers.AutoModelForCausalLM, **more)


def bart(folder):
    sizes = {"decoder_layers": 1, "decoder_attention_heads": 4, "dropout": 0.0}
    sizes |= {"encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "init_std": 0.2}
    family(folder, "bart", transformers.AutoModelForSeq2SeqLM, **sizes)


def plbart(folder):
    """Its tokenizer is one sentencepiece file, in which every id is off by one."""
    import sentencepiece

    with (folder / "sentencepiece.bpe.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text for pair in PAIRS for text in pair),
            model_writer=file,
            model_type="bpe",
            vocab_size=70,
            minloglevel=2,
        )
    sizes = {"decoder_layers": 1, "decoder_attention_heads": 4, "dropout": 0.0}
    sizes |= {"encoder_ffn_dim": 64, "decoder_ffn_dim": 64, "init_std": 0.2}
    config = transformers.PLBartConfig(vocab_size=75, **_SIZES, **sizes)
    _old_weights(folder, transformers.PLBartForConditionalGeneration(config))


def deepseek(folder):
    """A tokenizer of bytes that is labelled as Llama's, and an output layer that is not tied."""
    rope = {"rope_scaling": {"type": "linear", "factor": 4.0}}
    _decoder("llama", tie_word_embeddings=False, **rope)(folder)
    path = folder / "tokenizer_config.json"
    settings = json.loads(path.read_text()) | {"tokenizer_class": "LlamaTokenizerFast"}
    path.write_text(json.dumps(settings))


def _seeing(model_type, text, vision):
    """A language model inside a model that also sees images."""

    def make(folder):
        tokenizer = _bpe(["<s>", "<pad>", "</s>"])
        sizes = {"intermediate_size": 64, **_SIZES}
        inner = {"vocab_size": tokenizer.get_vocab_size(), "num_key_value_heads": 2, "head_dim": 8}
        if "hidden_size_per_layer_input" in text:
            inner["vocab_size_per_layer_input"] = inner["vocab_size"]
        config = transformers.AutoConfig.for_model(
            model_type, text_config=sizes | inner | text, vision_config=sizes | vision
        )
        model = transformers.AutoModelForImageTextToText.from_config(config)
        _save(folder, model, tokenizer, bos_token="<s>", eos_token="</s>", pad_token="<pad>")

    return make


_LINEAR_ATTENTION = {
    "layer_types": ["linear_attention", "full_attention"],
    "head_dim": 32,
    **{f"linear_{part}_head_dim": 8 for part in ("key", "value")},
    **{f"linear_num_{part}_heads": 2 for part in ("key", "value")},
}
_LOCAL_FIRST = ["sliding_attention", "full_attention"]
_PER_LAYER_INPUT = {"hidden_size_per_layer_input": 4}

MAKERS = {
    "plbart": plbart,
    "deepseek": deepseek,
    "gemma": _decoder("gemma", num_key_value_heads=1, head_dim=16),
    "gemma3_text": _decoder(
        "gemma3_text",
        num_key_value_heads=2,
        head_dim=8,
        sliding_window=64,
        layer_types=_LOCAL_FIRST,
    ),
    "gemma2": _decoder("gemma2", num_key_value_heads=2, head_dim=8),
    "gemma3": _seeing("gemma3", {"sliding_window": 64, "layer_types": _LOCAL_FIRST}, {}),
    "gemma4": _seeing("gemma4", {"global_head_dim": 16, **_PER_LAYER_INPUT}, {}),
    "mistral3": _seeing("mistral3", {"model_type": "mistral", "sliding_window": None}, {}),
    "qwen3_5": _seeing("qwen3_5", _LINEAR_ATTENTION, {"depth": 1, "num_heads": 4}),
    **{f.__name__: f for f in (codebert, graphcodebert, unixcoder, codegpt, codet5, flan_t5, bart)},
    "llama": _decoder("llama", num_key_value_heads=2),
    "qwen2": _decoder("qwen2", num_key_value_heads=2),
    "qwen3": _decoder("qwen3", num_key_value_heads=2, head_dim=8),
    "mistral": _decoder("mistral", num_key_value_heads=2, sliding_window=None),
    "starcoder2": _decoder("starcoder2", num_key_value_heads=2, sliding_window=32),
    "gpt_neox": _decoder("gpt_neox"),
    "windowed": _decoder("mistral", num_key_value_heads=2, sliding_window=4),
    "opt": _decoder("opt", ffn_dim=64, word_embed_proj_dim=32, dropout=0.0),
    "bert": lambda folder: family(folder, "bert", transformers.AutoModel),
    "electra": lambda folder: family(folder, "electra", transformers.AutoModel, embedding_size=16),
    "modernbert": lambda folder: family(
        folder, "modernbert", transformers.AutoModel, cls_token_id=0, sep_token_id=2
    ),
}


def make(name, folder):
    folder.mkdir(parents=True)
    torch.manual_seed(0)
    MAKERS[name](folder)
    return folder
