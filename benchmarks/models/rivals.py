"""What benchmarks/models_se.py races against: the ways in which these jobs are usually done."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from torch import Tensor, nn

from models_se import TrainSettings
from models_se.networks.pretrained import EncoderWithDecoder
from models_se.tokens.vocabulary import Encoded, Frame, Vocabulary

Ids = Sequence[int]
Decode = Callable[[Sequence[Ids], int, int], list[list[list[int]]]]
"""From sources, a beam and a number of steps to each source's candidates, best first."""

FIXED_LENGTH = 256


def padded(rows: Sequence[Ids], filler: int, length: int, *, left: bool = False) -> Tensor:
    gaps = [[filler] * (length - len(row)) for row in rows]
    pairs = zip(rows, gaps, strict=True)
    return torch.tensor([[*gap, *row] if left else [*row, *gap] for row, gap in pairs])


def inputs(rows: Sequence[Ids], pad: int, length: int, model: Any) -> dict[str, Tensor]:
    left = model.can_generate() and not model.config.is_encoder_decoder
    ones = [[1] * len(row) for row in rows]
    return {
        "input_ids": padded(rows, pad, length, left=left).to(model.device),
        "attention_mask": padded(ones, 0, length, left=left).to(model.device),
    }


def with_generate(model: Any, frame: Frame) -> Decode:
    def decode(sources: Sequence[Ids], beam: int, steps: int) -> list[list[list[int]]]:
        if not model.config.is_encoder_decoder:
            sources = [[*source, frame.start] for source in sources]
        with torch.inference_mode():
            rows = model.generate(
                **inputs(sources, frame.pad, max(map(len, sources)), model),
                num_beams=beam,
                num_return_sequences=beam,
                max_new_tokens=steps,
                eos_token_id=frame.end,
                pad_token_id=frame.pad,
                decoder_start_token_id=frame.start,
            )[:, -steps:].tolist()
        return [rows[i : i + beam] for i in range(0, len(rows), beam)]

    return decode


def with_uncached_loop(network: EncoderWithDecoder, frame: Frame) -> Decode:
    """The CodeXGLUE way: one padded example at a time, and the whole prefix again at each step."""
    encoder, decoder = network.backbone, _torch_decoder(network)

    @torch.inference_mode()
    def one(source: Ids, beam: int, steps: int) -> list[list[int]]:
        given = inputs([source], frame.pad, FIXED_LENGTH, encoder)
        memory = encoder(**given).last_hidden_state.transpose(0, 1).repeat(1, beam, 1)
        padding = given["attention_mask"].repeat(beam, 1) == 0
        tokens = torch.full((beam, 1), frame.start, device=encoder.device)
        scores = torch.tensor([0.0] + [-torch.inf] * (beam - 1), device=encoder.device)
        for length in range(1, steps + 1):
            future = nn.Transformer.generate_square_subsequent_mask(length, encoder.device)
            states = encoder.embeddings(tokens).transpose(0, 1)
            states = decoder(states, memory, tgt_mask=future, memory_key_padding_mask=padding)
            logits = network.output(network.dense(states).tanh()[-1])
            scores, places = (scores[:, None] + logits.log_softmax(-1)).flatten().topk(beam)
            parents, words = places // logits.shape[1], places % logits.shape[1]
            tokens = torch.cat([tokens[parents], words[:, None]], 1)
        return tokens[:, 1:].tolist()

    return lambda sources, beam, steps: [one(source, beam, steps) for source in sources]


def _torch_decoder(network: EncoderWithDecoder) -> nn.TransformerDecoder:
    """PyTorch's own decoder, as the studies' scripts build it, with the weights of ours."""
    layer = nn.TransformerDecoderLayer(network.width, network.decoder.heads)
    decoder = nn.TransformerDecoder(layer, 6)
    names = {
        "self_attn.in_proj_": ["query_key_value"],
        "self_attn.out_proj.": ["output"],
        "multihead_attn.in_proj_": ["cross_query", "cross_key_value"],
        "multihead_attn.out_proj.": ["cross_output"],
        "linear1.": ["feed_forward.0"],
        "linear2.": ["feed_forward.3"],
        **{f"norm{i + 1}.": [f"norms.{i}"] for i in range(3)},
    }
    for theirs, ours in zip(decoder.layers, network.decoder.layers, strict=True):
        weights = ours.state_dict()
        theirs.load_state_dict(
            {
                name + kind: torch.cat([weights[f"{part}.{kind}"] for part in parts])
                for name, parts in names.items()
                for kind in ("weight", "bias")
            }
        )
    return decoder.eval().to(network.device)


def with_ctranslate2(model: Any, vocabulary: Vocabulary, frame: Frame, folder: Path) -> Decode:
    import ctranslate2

    tokenizer, is_t5 = vocabulary.tokenizer, model.config.is_encoder_decoder
    start, end = map(tokenizer.id_to_token, (frame.start, frame.end))
    special = {"bos_token": start, "eos_token": end, "unk_token": end, "pad_token": start}
    wrapper = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)

    class Converter(ctranslate2.converters.TransformersConverter):
        def load_tokenizer(self, *arguments: Any, **options: Any) -> Any:
            return wrapper

    converted = Converter(model.name_or_path).convert(str(folder))
    engine = (ctranslate2.Translator if is_t5 else ctranslate2.Generator)(
        converted, model.device.type, compute_type="float32", intra_threads=1
    )

    def decode(sources: Sequence[Ids], beam: int, steps: int) -> list[list[list[int]]]:
        texts = [[tokenizer.id_to_token(i) for i in source] for source in sources]
        options = {"beam_size": beam, "num_hypotheses": beam, "end_token": end}
        options["return_scores"] = True  # as we do
        if is_t5:
            found = engine.translate_batch(texts, max_decoding_length=steps, **options)
            return [[list(map(tokenizer.token_to_id, h)) for h in f.hypotheses] for f in found]
        prompts = [[*text, start] for text in texts]
        found = engine.generate_batch(
            prompts, max_length=steps, include_prompt_in_result=False, **options
        )
        return [each.sequences_ids for each in found]

    return decode


class Trained(NamedTuple):
    steps: int
    loss: float  # the mean over the steps
    seconds: float


def with_trainer(
    model: Any,
    rows: Sequence[Encoded],
    pad: int,
    settings: TrainSettings,
    clock: Callable[[], float],
    *,
    length: int | None,
) -> Trained:
    """Pad to `length`, or else to each batch's longest. `rows` are grouped by length already."""

    def collate(batch: Sequence[Encoded]) -> dict[str, Tensor]:
        sources, targets = [row.source for row in batch], [row.target[1:] for row in batch]
        return {
            **inputs(sources, pad, length or max(map(len, sources)), model),
            "labels": padded(targets, -100, length or max(map(len, targets))),
        }

    times: list[float] = []

    class Timer(transformers.TrainerCallback):
        def on_train_begin(self, *_: Any, **__: Any) -> None:
            times.append(clock())

        on_train_end = on_train_begin

    gpu = model.device.type == "cuda"
    model.config.use_cache = False
    with tempfile.TemporaryDirectory() as out:
        arguments = transformers.TrainingArguments(
            out,
            per_device_train_batch_size=settings.batch_size,
            num_train_epochs=settings.epochs,
            learning_rate=settings.learning_rate,
            optim="adamw_torch_fused",
            bf16=gpu and torch.cuda.is_bf16_supported(including_emulation=False),
            use_cpu=not gpu,
            train_sampling_strategy="sequential",
            remove_unused_columns=False,
            dataloader_pin_memory=False,
            logging_nan_inf_filter=False,  # it would wait for the device at each step
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(model, arguments, collate, rows, callbacks=[Timer()])
        trainer.remove_callback(transformers.PrinterCallback)
        result = trainer.train()
    return Trained(result.global_step, result.training_loss, times[1] - times[0])
