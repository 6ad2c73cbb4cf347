"""PLBART's tokenizer, which transformers has only around the sentencepiece library."""

from typing import Any

import transformers
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors


def converted(wrapper: Any) -> Any:
    """The same ids from the tokenizers library. A text ends with `</s>`, and has no language id."""
    from sentencepiece import sentencepiece_model_pb2

    messages: Any = sentencepiece_model_pb2
    proto = messages.ModelProto.FromString(wrapper.sp_model.serialized_model_proto())
    # The wrapper knows how fairseq moved the ids, and which ones it put behind them.
    ids = wrapper.get_vocab()
    scores = {piece.piece: piece.score for piece in proto.pieces if piece.type == piece.NORMAL}
    model: models.Model
    if proto.trainer_spec.model_type == proto.trainer_spec.BPE:
        model = models.BPE(ids, _merges(scores), unk_token=wrapper.unk_token, fuse_unk=True)
    else:
        pieces = [(piece, scores.get(piece, 0.0)) for piece in sorted(ids, key=ids.get)]
        model = models.Unigram(pieces, wrapper.unk_token_id)
    tokenizer = Tokenizer(model)
    table = proto.normalizer_spec.precompiled_charsmap
    tokenizer.normalizer = normalizers.Sequence(
        [
            *([normalizers.Precompiled(table)] if table else []),
            normalizers.Replace(Regex(" +$"), ""),
            normalizers.Replace(Regex(" {2,}"), " "),
        ]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    tokenizer.decoder = decoders.Metaspace(prepend_scheme="first")
    end = wrapper.eos_token
    tokenizer.post_processor = processors.TemplateProcessing(f"$A {end}", None, [(end, ids[end])])
    names = {
        f"{name}_token": getattr(wrapper, f"{name}_token") for name in ("bos", "eos", "pad", "unk")
    }
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)


def _merges(scores: dict[str, float]) -> list[tuple[str, str]]:
    """sentencepiece joins whichever two neighbours make the piece with the best score."""
    return [
        (piece[:i], piece[i:])
        for piece in sorted(scores, key=lambda piece: -scores[piece])
        for i in range(1, len(piece))
        if piece[:i] in scores and piece[i:] in scores
    ]
