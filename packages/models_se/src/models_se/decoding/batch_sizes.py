"""How many examples are predicted at once, from the memory that the device has free."""

from collections.abc import Callable
from typing import Any

from models_se.devices import memory
from models_se.networks.base import Network

_SHARE_OF_FREE = 0.8
# Beyond so many rows of beams, and so many source tokens, a batch is no faster.
_ENOUGH = {"cuda": (4096, 262_144), "cpu": (256, 8192)}
_STATES_IN_A_LAYER = 24  # in widths: its input, attention's parts, and a gated feed-forward's
_COPIES_OF_SCORES = 4


def batch_sizes(
    network: Network, vocabulary: int, beams: int, steps: int, *, chosen: int | None = None
) -> Callable[[int], int]:
    """From the length of a batch's longest source to its size. `steps` is 0 for a vector."""
    if chosen:
        return lambda length: chosen
    room = int(_SHARE_OF_FREE * memory.free_memory(network.device))
    rows, tokens = _ENOUGH[network.device.type]

    def size(length: int) -> int:
        copies = 1 if network.shares_within(length + steps) else beams
        fitting = room // bytes_per_example(network, vocabulary, beams, length, steps)
        return max(1, min(rows // beams, tokens // (length * copies), fitting))

    return size


def bytes_per_example(
    network: Network, vocabulary: int, beams: int, length: int, steps: int
) -> int:
    """A high estimate: as if no two beams shared a token, and all ran to the limit."""
    width, heads, cached_per_token = _sizes(network)
    number = next(network.parameters()).element_size()
    reading = length * width * _STATES_IN_A_LAYER * number + 2 * heads * length**2 * 4
    if not steps:
        return reading
    if network.shares_within(length + steps):
        cached = length + beams * steps
    else:  # generate() gives each beam a copy of the source
        cached, reading = beams * (length + steps), beams * reading
    scores = beams * vocabulary * _COPIES_OF_SCORES * 4
    return reading + cached * cached_per_token * number + scores


def bytes_per_reply(network: Any, length: int, steps: int, *, read_alone: bool) -> int:
    """A high estimate for an instruction model. Prompts that are `read_alone` need no more."""
    if not read_alone:
        return bytes_per_example(network, network.backbone.config.vocab_size, 1, length, steps)
    number: int = next(network.parameters()).element_size()
    return (length + steps) * _sizes(network)[2] * number


def _sizes(network: Any) -> tuple[int, int, int]:
    """The width, the heads, and how many numbers the decoder keeps for each token."""
    if not hasattr(network, "backbone"):
        shape = network.shape
        return shape.width, shape.heads, 2 * shape.decoder_layers * shape.width
    config = network.backbone.config
    width, heads = network.width, getattr(config, "num_attention_heads", 1)
    layers = getattr(config, "num_hidden_layers", 1)
    # As attributes, these two raise an error where they differ between layers.
    head_width = vars(config).get("head_dim") or width // heads
    kept_heads = vars(config).get("num_key_value_heads") or heads
    return width, heads, 2 * layers * kept_heads * head_width
