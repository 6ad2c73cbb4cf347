"""Running a Hugging Face model with our attention, which keeps one source for all beams."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from models_se.networks.cache import Cache

Attend = Callable[[int, Tensor, Tensor, Tensor, float | None], Tensor]


def additive(visible: Tensor, dtype: torch.dtype) -> Tensor:
    """Only an additive mask of four dimensions means the same to every attention back end.

    Given a plain one, transformers also waits for the device to say whether it hides anything.
    """
    return torch.where(visible, 0.0, torch.finfo(torch.bfloat16).min / 2).to(dtype)


def storing(cache: Cache, *, causal: bool) -> Attend:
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
    module: Any, query: Tensor, key: Tensor, value: Tensor, *_: Any, attend: Attend, **more: Any
) -> tuple[Tensor, None]:
    seen = attend(module.layer_idx, query, key, value, more.get("scaling"))
    return seen.transpose(1, 2).contiguous(), None


def run_with(attend: Attend, model: Any, **inputs: Tensor) -> Tensor:
    """The model's last states, with `attend` in place of its own attention."""
    AttentionInterface.register("shared_source", _attention)
    usual = model.config._attn_implementation
    model.config._attn_implementation = "shared_source"
    try:
        states: Tensor = model(**inputs, attend=attend, use_cache=False).last_hidden_state
    finally:
        model.config._attn_implementation = usual
    return states
