"""What makes a network faster on a processor, and has no use on a GPU."""

import platform
from typing import Any

import torch
from torch import Tensor, nn

from models_se.networks import sparse
from models_se.networks.base import Network

_WORTH_PACKING = 2**17  # weights; smaller matrices stay in the processor's cache anyway
_USUAL_ROWS = 64
_LARGEST_KEPT_BLOCK = 31 * 2**20


def tune_for_training(network: Network) -> None:
    # glibc keeps freed memory in proportion to the largest block that it has seen freed. Without
    # this one, it returns a small model's memory after each step and faults it in again.
    torch.empty(_LARGEST_KEPT_BLOCK, dtype=torch.uint8)
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, _ThriftyDropout(child.p))
    for block in _relu_blocks(network):
        sparse.skip_zeros_in_training(block.wi, block.wo)


def tune_for_predicting(network: Network) -> None:
    if not network.is_packable:
        return
    for block in _relu_blocks(network):
        block.act, block.wo = nn.ReLU(inplace=True), sparse.FrozenNarrowing(block.wo.weight)
    if _can_pack():
        _pack(network, network.reader)


class _ThriftyDropout(nn.Dropout):
    """Four decisions from each random number. Drawing one for each takes an eighth of a step."""

    def forward(self, states: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1:
            return super().forward(states)
        count = states.numel()
        numbers = torch.empty(-(-count // 4), dtype=torch.int64).random_(-(2**63), None)
        draws = numbers.view(torch.int16)[:count].view(states.shape)
        kept = draws >= int(self.p * 2**16) - 2**15
        return states * kept.to(states.dtype).div_(1 - self.p)


class _PackedLinear(nn.Module):
    """A matrix kept in the order that the processor reads it in.

    A plain linear layer rearranges its weight on every call, and in a decoding step, with few
    rows, that costs more than the product.
    """

    weight = None

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), _USUAL_ROWS)
        self._bias = None if bias is None else bias.detach()

    def forward(self, states: Tensor) -> Tensor:
        product: Tensor = torch.ops.mkldnn._linear_pointwise.default(
            states, self._packed, self._bias, "none", [], ""
        )
        return product


def _relu_blocks(network: nn.Module) -> list[Any]:
    """T5's feed-forward layers, unless they are gated or have adapters."""
    blocks: list[Any] = [m for m in network.modules() if type(m).__name__ == "T5DenseActDense"]
    return [
        block
        for block in blocks
        if (type(block.wi), type(block.act), type(block.wo)) == (nn.Linear, nn.ReLU, nn.Linear)
        and _is_worth_tuning(block.wo.weight)
    ]


def _can_pack() -> bool:
    """The two calls are private to torch, so a release without them only decodes more slowly."""
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    calls = "_reorder_linear_weight", "_linear_pointwise"
    has_calls = all(hasattr(torch.ops.mkldnn, call) for call in calls)
    return x86 and torch.backends.mkldnn.is_available() and has_calls


def _pack(module: nn.Module, reader: nn.Module | None) -> None:
    """The `reader` gets many rows at once, and for those plain weights are faster."""
    for name, child in module.named_children():
        kind = type(child).__name__
        if kind in ("Linear", "Conv1D", "TiedOutput"):
            weight, bias = child.weight, child.bias
            assert isinstance(weight, Tensor) and not isinstance(bias, nn.Module)
            if _is_worth_tuning(weight):
                weight = weight.detach()
                setattr(module, name, _PackedLinear(weight.T if kind == "Conv1D" else weight, bias))
        elif child is not reader:
            _pack(child, reader)


def _is_worth_tuning(weight: Tensor) -> bool:
    return weight.numel() >= _WORTH_PACKING and weight.dtype == torch.float32
