"""Networks around a Hugging Face model, which each of them holds as `backbone`."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from models_se.networks.base import Network, Padded, joined, rows_from, vector_head
from models_se.networks.cache import Cache
from models_se.networks.layers import Stack, merge_heads, sinusoids, split_heads
from models_se.tasks import Head

# The families whose layers need nothing from attention but queries, keys, values and a scale.
SHARING_DECODERS = ("gpt2", "gpt_neox", "llama", "mistral", "qwen2", "qwen3", "starcoder2")
PREFIX_ENCODERS = ("roberta", "xlm-roberta", "bert")

_Attend = Callable[[int, Tensor, Tensor, Tensor, float | None], Tensor]


class Pretrained(Network):
    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self.backbone = backbone
        self.width: int = backbone.config.hidden_size

    @property
    def first_position(self) -> int:
        """RoBERTa numbers positions from just after its padding id."""
        padding = getattr(getattr(self.backbone, "embeddings", None), "padding_idx", None)
        return 0 if padding is None else padding + 1

    @property
    def positions(self) -> int | None:
        limit = getattr(self.backbone.config, "max_position_embeddings", None)
        return limit - self.first_position if limit and limit > 0 else None

    @property
    def is_packable(self) -> bool:
        return self.backbone.config.model_type in (*SHARING_DECODERS, *PREFIX_ENCODERS, "t5")

    def change_vocabulary(self, size: int, origins: Mapping[int, Sequence[int]]) -> None:
        def tables() -> list[Tensor]:
            layers = self.backbone.get_input_embeddings(), self.backbone.get_output_embeddings()
            weights = (layer.weight for layer in layers if layer is not None)
            return list({id(weight): weight for weight in weights}.values())

        changed = [rows_from(table, size, origins) for table in tables()]
        self.backbone.resize_token_embeddings(size, mean_resizing=False)
        if len(tables()) < len(changed):
            # Resizing ties the output to the input even where the checkpoint, as Flan-T5, does not.
            output = nn.Linear(self.width, size, bias=False)
            self.backbone.set_output_embeddings(output)
        for table, rows in zip(tables(), changed, strict=True):
            table.data.copy_(rows)


class EncoderWithDecoder(Pretrained):
    """To generate, an encoder gets six new layers that share its embeddings, as in CodeXGLUE."""

    def __init__(self, backbone: Any, head: Head) -> None:
        super().__init__(backbone)
        width, config = self.width, backbone.config
        self.pools_itself = head == "retrieval" and getattr(backbone, "pooler", None) is not None
        if head != "generation":
            classifies = head == "classification"
            self.head = vector_head(width, dense=not self.pools_itself, classifies=classifies)
            return
        feed_forward = min(2048, 4 * width)
        heads = config.num_attention_heads
        self.decoder = Stack(6, width, heads, feed_forward, 0.1, cross=True, norm_first=False)
        words = backbone.get_input_embeddings()
        narrow = words.embedding_dim != width
        self.widen = nn.Linear(words.embedding_dim, width) if narrow else nn.Identity()
        self.dense = nn.Linear(width, words.embedding_dim)
        self.output = TiedOutput(backbone)
        block = getattr(backbone, "embeddings", None)
        self.block_knows_positions = (
            getattr(block, "position_embeddings", None) is not None
            and "position_ids" in inspect.signature(backbone.embeddings.forward).parameters
        )

    def logits(self, source: Padded, inputs: Padded) -> Tensor:
        positions = torch.arange(inputs.ids.shape[1], device=self.device).expand_as(inputs.ids)
        read = self._read(source).last_hidden_state
        states = self.decoder.write(self._embed(inputs.ids, positions), read, source.mask)
        return self._logits(states[inputs.mask])

    def vector(self, source: Padded) -> Tensor:
        read = self._read(source)
        vector: Tensor = self.head(
            read.pooler_output if self.pools_itself else read.last_hidden_state[:, 0]
        )
        return vector

    def start(self, source: Padded) -> Cache:
        cache = Cache(source.mask, source_is_prompt=False)
        cache.source = self.decoder.source_keys(self._read(source).last_hidden_state)
        return cache

    def step(self, cache: Cache) -> Tensor:
        states = self.decoder.step(self._embed(cache.last_tokens, cache.positions), cache)
        return self._logits(states).log_softmax(-1)

    def _read(self, source: Padded) -> Any:
        return self.backbone(input_ids=source.ids, attention_mask=source.mask.long())

    def _embed(self, ids: Tensor, positions: Tensor) -> Tensor:
        if self.block_knows_positions:
            positions = positions + self.first_position
            states = self.backbone.embeddings(input_ids=ids, position_ids=positions)
        else:
            words = self.backbone.get_input_embeddings()(ids)
            words = nn.functional.layer_norm(words, words.shape[-1:])
            states = words + sinusoids(positions, words.shape[-1])
        widened: Tensor = self.widen(states)
        return widened

    def _logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self.output(self.dense(states).tanh())
        return logits


class PrefixEncoder(Pretrained):
    """One stack reads the source in both directions and writes the target, as UniXcoder does."""

    target_follows_source = True

    def __init__(self, backbone: Any, head: Head) -> None:
        super().__init__(backbone)
        self.output = TiedOutput(backbone)
        self.head = vector_head(self.width, dense=False, classifies=head == "classification")

    def logits(self, source: Padded, inputs: Padded) -> Tensor:
        whole, is_target = joined(source, inputs)
        columns = torch.arange(whole.ids.shape[1], device=self.device)
        visible = (columns <= columns[:, None]) | (columns < source.lengths[:, None, None])
        # Only an additive mask of four dimensions means the same to every attention back end.
        mask = torch.where(visible, 0.0, torch.finfo(torch.bfloat16).min)[:, None]
        states = self.backbone(**self._inputs(whole.ids, columns), attention_mask=mask)
        logits: Tensor = self.output(states.last_hidden_state[is_target])
        return logits

    def vector(self, source: Padded) -> Tensor:
        states = self.backbone(input_ids=source.ids, attention_mask=source.mask.long())
        vector: Tensor = self.head(source.mean(states.last_hidden_state))
        return vector

    def start(self, source: Padded) -> Cache:
        cache = Cache(source.mask, source_is_prompt=True)
        columns = torch.arange(source.ids.shape[1], device=self.device)
        attend = _storing(cache, causal=False)
        _run_with(attend, self.backbone, **self._inputs(source.ids, columns))
        return cache

    def step(self, cache: Cache) -> Tensor:
        inputs = self._inputs(cache.last_tokens, cache.positions)
        logits: Tensor = self.output(_run_with(cache.attend, self.backbone, **inputs))
        return logits.log_softmax(-1)

    def _inputs(self, ids: Tensor, positions: Tensor) -> dict[str, Tensor]:
        return {
            "input_ids": ids,
            "position_ids": positions.expand_as(ids) + self.first_position,
            "token_type_ids": torch.zeros_like(ids),
        }


class Decoder(Pretrained):
    """A language model continues the source with the target; only the target has a loss."""

    target_follows_source = True

    def __init__(self, backbone: Any, head: Head) -> None:
        super().__init__(backbone)
        config = backbone.config
        self.is_plain = config.model_type in SHARING_DECODERS
        self.shares_source = self.is_plain and not getattr(config, "sliding_window", None)
        self.head = vector_head(
            self.width, dense=head == "retrieval", classifies=head == "classification"
        )

    def logits(self, source: Padded, inputs: Padded) -> Tensor:
        whole, is_target = joined(source, inputs)
        logits: Tensor = (
            self.backbone.get_output_embeddings()(self._states(whole)[is_target])
            if self.is_plain  # another may scale or cap its logits
            else self.backbone(**self._inputs(whole)).logits[is_target]
        )
        return logits

    def vector(self, source: Padded) -> Tensor:
        vector: Tensor = self.head(source.last(self._states(source)))
        return vector

    def start(self, source: Padded) -> Cache:
        cache = Cache(source.mask, source_is_prompt=True)
        _run_with(_storing(cache, causal=True), self.backbone.base_model, input_ids=source.ids)
        return cache

    def step(self, cache: Cache) -> Tensor:
        # The model takes the beams for the tokens of one sequence, all at the same position.
        inputs = {"input_ids": cache.last_tokens, "position_ids": cache.positions}
        states = _run_with(cache.attend, self.backbone.base_model, **inputs)
        logits: Tensor = self.backbone.get_output_embeddings()(states)
        return logits.float().log_softmax(-1)

    def _inputs(self, text: Padded) -> dict[str, Any]:
        return {"input_ids": text.ids, "attention_mask": text.mask.long(), "use_cache": False}

    def _states(self, text: Padded) -> Tensor:
        states: Tensor = self.backbone.base_model(**self._inputs(text)).last_hidden_state
        return states


class EncoderDecoder(Pretrained):
    def __init__(self, backbone: Any, head: Head, start: int) -> None:
        super().__init__(backbone)
        self.start_token = start
        self.shares_source = backbone.config.model_type == "t5"
        self.head = vector_head(self.width, dense=False, classifies=head == "classification")

    def logits(self, source: Padded, inputs: Padded) -> Tensor:
        if self.shares_source:
            return self._logits(self._states(source, inputs.ids)[inputs.mask])
        logits: Tensor = self.backbone(
            input_ids=source.ids,
            attention_mask=source.mask.long(),
            decoder_input_ids=inputs.ids,
            use_cache=False,
        ).logits
        return logits[inputs.mask]

    def vector(self, source: Padded) -> Tensor:
        shifted = nn.functional.pad(source.ids[:, :-1], (1, 0), value=self.start_token)
        vector: Tensor = self.head(source.last(self._states(source, shifted)))
        return vector

    def start(self, source: Padded) -> Cache:
        cache = Cache(source.mask, source_is_prompt=False)
        read, heads = self._read(source), self.backbone.config.num_heads
        for block in self.backbone.decoder.block:
            cross = block.layer[1].EncDecAttention
            keys, values = (split_heads(part(read), heads) for part in (cross.k, cross.v))
            cache.source.append((keys.contiguous(), values.contiguous()))
        return cache

    def step(self, cache: Cache) -> Tensor:
        decoder, heads = self.backbone.decoder, self.backbone.config.num_heads
        first = decoder.block[0].layer[0].SelfAttention
        buckets = first._relative_position_bucket(
            -torch.arange(cache.tokens.shape[2], device=self.device),
            bidirectional=False,
            num_buckets=first.relative_attention_num_buckets,
            max_distance=first.relative_attention_max_distance,
        )
        cache.add_distance_bias(first.relative_attention_bias(buckets))
        states = decoder.embed_tokens(cache.last_tokens)
        for i, block in enumerate(decoder.block):
            own, cross, feed_forward = block.layer
            normal, layer = own.layer_norm(states), own.SelfAttention
            query, key, value = (split_heads(f(normal), heads) for f in (layer.q, layer.k, layer.v))
            states = states + layer.o(merge_heads(cache.attend(i, query, key, value, 1.0)))
            layer = cross.EncDecAttention
            query = split_heads(layer.q(cross.layer_norm(states)), heads)
            seen = scaled_dot_product_attention(query, *cache.source[i], cache.source_mask, scale=1)
            states = feed_forward(states + layer.o(merge_heads(seen)))
        return self._logits(decoder.final_layer_norm(states)).float().log_softmax(-1)

    def _read(self, source: Padded) -> Tensor:
        encoder = self.backbone.get_encoder()
        states: Tensor = encoder(source.ids, attention_mask=source.mask.long()).last_hidden_state
        return states

    def _states(self, source: Padded, inputs: Tensor) -> Tensor:
        states: Tensor = self.backbone.get_decoder()(
            input_ids=inputs,
            encoder_hidden_states=self._read(source),
            encoder_attention_mask=source.mask.long(),
            use_cache=False,
        ).last_hidden_state
        return states

    def _logits(self, states: Tensor) -> Tensor:
        scale = self.width**-0.5 if self.backbone.config.scale_decoder_outputs else 1.0
        logits: Tensor = self.backbone.get_output_embeddings()(states * scale)
        return logits


class TiedOutput(nn.Module):
    """An output layer whose weight is the backbone's word embeddings, even after a resize."""

    bias = None

    def __init__(self, backbone: Any) -> None:
        super().__init__()
        self._embeddings = backbone.get_input_embeddings

    @property
    def weight(self) -> Tensor:
        weight: Tensor = self._embeddings().weight
        return weight

    def forward(self, states: Tensor) -> Tensor:
        return nn.functional.linear(states, self.weight)


def _storing(cache: Cache, *, causal: bool) -> _Attend:
    def attend(
        layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float | None
    ) -> Tensor:
        cache.store_prompt(layer, key, value)
        mask = None if causal else cache.source_mask
        grouped = query.shape[1] != key.shape[1]
        return scaled_dot_product_attention(
            query, key, value, mask, is_causal=causal, scale=scale, enable_gqa=grouped
        )

    return attend


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, attend: _Attend, **more: Any
) -> tuple[Tensor, None]:
    seen = attend(module.layer_idx, query, key, value, more.get("scaling"))
    return seen.transpose(1, 2).contiguous(), None


def _run_with(attend: _Attend, model: Any, **inputs: Tensor) -> Tensor:
    """The model's last states, with `attend` in place of its own attention."""
    AttentionInterface.register("shared_source", _attention)
    usual = model.config._attn_implementation
    model.config._attn_implementation = "shared_source"
    try:
        states: Tensor = model(**inputs, attend=attend, use_cache=False).last_hidden_state
    finally:
        model.config._attn_implementation = usual
    return states
