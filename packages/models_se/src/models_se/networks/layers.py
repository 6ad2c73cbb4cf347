"""Transformer layers that can train on whole sequences and decode through a `Cache`."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from models_se.networks.cache import Cache

Attend = Callable[[int, Tensor, Tensor, Tensor], Tensor]
"""Self-attention in a given layer, from queries, keys and values."""


def split_heads(states: Tensor, heads: int) -> Tensor:
    return torch.unflatten(states, -1, (heads, -1)).transpose(1, 2)


def merge_heads(states: Tensor) -> Tensor:
    return states.transpose(1, 2).flatten(2)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    steps = torch.arange(0, width, 2, device=positions.device)
    angles = positions[..., None] * torch.exp(steps * (-math.log(10_000) / width))
    return torch.cat([angles.sin(), angles.cos()], -1)


class Layer(nn.Module):
    def __init__(
        self, width: int, heads: int, feed_forward: int, dropout: float, *, cross: bool
    ) -> None:
        super().__init__()
        self.query_key_value = nn.Linear(width, 3 * width)
        self.output = nn.Linear(width, width)
        if cross:
            self.cross_query = nn.Linear(width, width)
            self.cross_key_value = nn.Linear(width, 2 * width)
            self.cross_output = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, feed_forward),
            nn.ReLU(),
            nn.Dropout(dropout),
            nn.Linear(feed_forward, width),
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2 + cross))

    @property
    def last_layers(self) -> list[nn.Module]:
        """Those whose results are added to the states."""
        cross = [self.cross_output] if hasattr(self, "cross_output") else []
        return [self.output, *cross, self.feed_forward[-1]]


class Stack(nn.Module):
    """With `norm_first`, layers normalise their input, which is easier to train from scratch."""

    def __init__(
        self,
        depth: int,
        width: int,
        heads: int,
        feed_forward: int,
        dropout: float,
        *,
        cross: bool,
        norm_first: bool,
    ) -> None:
        super().__init__()
        self.heads, self.norm_first = heads, norm_first
        self.layers = nn.ModuleList(
            Layer(width, heads, feed_forward, dropout, cross=cross) for _ in range(depth)
        )
        self.dropout = nn.Dropout(dropout)
        self.norm = nn.LayerNorm(width) if norm_first else nn.Identity()

    def source_keys(self, source_states: Tensor) -> list[tuple[Tensor, Tensor]]:
        pairs = (
            split_heads(layer.cross_key_value(source_states), 2 * self.heads).chunk(2, 1)
            for layer in self.layers
            if isinstance(layer, Layer)
        )
        return [(keys.contiguous(), values.contiguous()) for keys, values in pairs]

    def read(self, states: Tensor, mask: Tensor) -> Tensor:
        """Every token sees every real token."""
        visible = mask[:, None, None]
        return self._run(states, lambda _, *heads: self._attention(*heads, mask=visible))

    def write(
        self, states: Tensor, source_states: Tensor | None = None, source_mask: Tensor | None = None
    ) -> Tensor:
        """Every token sees its past, and the source if there is one."""
        return self._run(
            states,
            lambda _, *heads: self._attention(*heads, causal=True),
            () if source_states is None else self.source_keys(source_states),
            None if source_mask is None else source_mask[:, None, None],
        )

    def prompt(self, states: Tensor, cache: Cache) -> Tensor:
        def attend(layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            cache.store_prompt(layer, key, value)
            return self._attention(query, key, value, causal=True)

        return self._run(states, attend)

    def step(self, states: Tensor, cache: Cache) -> Tensor:
        return self._run(states, cache.attend, cache.source, cache.source_mask)

    def _attention(
        self, *heads: Tensor, mask: Tensor | None = None, causal: bool = False
    ) -> Tensor:
        query, key, value = heads
        dropout = self.dropout.p if self.training else 0.0
        return scaled_dot_product_attention(query, key, value, mask, dropout, is_causal=causal)

    def _run(
        self,
        states: Tensor,
        attend: Attend,
        source: Sequence[tuple[Tensor, Tensor]] = (),
        source_mask: Tensor | None = None,
    ) -> Tensor:
        for i, layer in enumerate(self.layers):
            assert isinstance(layer, Layer)
            mixed = layer.query_key_value(self._into(layer.norms[0], states))
            query, key, value = (split_heads(part, self.heads) for part in mixed.chunk(3, -1))
            change = layer.output(merge_heads(attend(i, query, key, value)))
            states = self._add(layer.norms[0], states, change)
            if source:
                query = layer.cross_query(self._into(layer.norms[1], states))
                seen = self._attention(split_heads(query, self.heads), *source[i], mask=source_mask)
                states = self._add(layer.norms[1], states, layer.cross_output(merge_heads(seen)))
            change = layer.feed_forward(self._into(layer.norms[-1], states))
            states = self._add(layer.norms[-1], states, change)
        normalised: Tensor = self.norm(states)
        return normalised

    def _into(self, norm: nn.Module, states: Tensor) -> Tensor:
        return norm(states) if self.norm_first else states

    def _add(self, norm: nn.Module, states: Tensor, change: Tensor) -> Tensor:
        states = states + self.dropout(change)
        added: Tensor = states if self.norm_first else norm(states)
        return added
