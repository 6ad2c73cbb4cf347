"""What makes a network faster on a processor, and has no use on a GPU."""

import platform

import torch
from torch import Tensor, nn

from models_se.networks.base import Network

_WORTH_PACKING = 2**17  # weights; smaller matrices stay in the processor's cache anyway
_USUAL_ROWS = 64


def tune_for_training(network: Network) -> None:
    for module in list(network.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, _ThriftyDropout(child.p))


def tune_for_predicting(network: Network) -> None:
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    if x86 and torch.backends.mkldnn.is_available() and network.is_packable:
        _pack(network)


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
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            states, self._packed, self._bias, "none", [], ""
        )
        return product


def _pack(module: nn.Module) -> None:
    for name, child in module.named_children():
        kind = type(child).__name__
        if kind not in ("Linear", "Conv1D", "TiedOutput"):
            _pack(child)
            continue
        weight, bias = child.weight, child.bias
        assert isinstance(weight, Tensor) and not isinstance(bias, nn.Module)
        if weight.numel() >= _WORTH_PACKING and weight.dtype == torch.float32:
            weight = weight.detach()
            setattr(module, name, _PackedLinear(weight.T if kind == "Conv1D" else weight, bias))
