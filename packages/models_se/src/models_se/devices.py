"""Where a network runs: preparing it for the device, and the device's memory."""

import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import torch
from torch import Tensor, nn

from models_se.errors import ModelRunError
from models_se.networks.base import Network

_WORTH_PACKING = 2**17  # weights; smaller matrices stay in the processor's cache anyway
_USUAL_ROWS = 64


def ready_to_train(network: Network, device: torch.device) -> Network:
    if device.type == "cpu":
        for module in list(network.modules()):
            for name, child in module.named_children():
                if type(child) is nn.Dropout:
                    setattr(module, name, _ThriftyDropout(child.p))
    return network.to(device)


def ready_to_predict(network: Network) -> Network:
    network.eval().requires_grad_(False)
    if torch.cuda.is_available():
        with needing_room("the model's weights", "Free the GPU, or use a larger one."):
            return network.cuda()
    x86 = platform.machine().lower() in ("x86_64", "amd64")
    if x86 and torch.backends.mkldnn.is_available() and network.is_packable:
        _pack(network)
    return network


def is_out_of_memory(error: BaseException) -> bool:
    # The processor's allocator raises a plain RuntimeError.
    said = "allocate memory" in str(error)
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)


@contextmanager
def needing_room(what: str, remedy: str) -> Iterator[None]:
    """For memory that no smaller batch would save."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise ModelRunError(f"Out of memory for {what}. {remedy}") from error


def synchronize(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def name_of(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"cpu ({platform.machine()}, {threads} thread{'s' * (threads > 1)})"


def forget_peak_memory(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    else:
        # Only Linux can do this; elsewhere the peak is that of the process's whole life.
        with suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")


def peak_memory(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    status = Path("/proc/self/status")
    if status.exists() and (peak := re.search(r"VmHWM:\s*(\d+) kB", status.read_text())):
        return int(peak[1]) * 1024
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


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
        if weight.numel() >= _WORTH_PACKING:
            weight = weight.detach()
            setattr(module, name, _PackedLinear(weight.T if kind == "Conv1D" else weight, bias))
