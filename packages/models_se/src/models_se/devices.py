"""Where a network runs: preparing it for the device, and the device's memory."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import psutil
import torch

from models_se.errors import ModelRunError
from models_se.hardware import processor_name
from models_se.networks import processor
from models_se.networks.base import Network
from models_se.settings import Precision

if TYPE_CHECKING:
    from accelerate import Accelerator

WAYS_TO_SAVE_MEMORY = "Use LoRA with the precision bfloat16, or a larger device."

# Only torch's own GPU allocator has an error class. The processor's, the driver and CUDA's
# libraries raise a plain RuntimeError.
_NO_MEMORY = re.compile(r"allocate memory|out of memory|_ALLOC(ATION)?_FAILED|bad_alloc")


def accelerator_for(kind: str) -> "Accelerator":
    from accelerate import Accelerator
    from accelerate.state import AcceleratorState, PartialState, is_initialized

    # Accelerate keeps its first device for the whole process, and a notebook may ask for another.
    if is_initialized() and PartialState().device.type != kind:
        AcceleratorState._reset_state(reset_partial_state=True)
    bf16 = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return Accelerator(cpu=kind == "cpu", mixed_precision="bf16" if bf16 else "no")


def ready_to_train(network: Network, device: torch.device) -> Network:
    if device.type == "cpu":
        processor.tune_for_training(network)
    return network.to(device)


def ready_to_predict(network: Network, kind: str, precision: Precision = "float32") -> Network:
    network.eval().requires_grad_(False)
    if precision == "bfloat16":
        # Weights only: rotary frequencies are buffers, and rounding them would move positions.
        for weight in network.get_submodule("backbone").parameters():
            weight.data = weight.data.bfloat16()
    if kind == "cuda":
        remedy = "Free the GPU, use a larger one, or give the precision bfloat16."
        with needing_room("the model's weights", remedy):
            return network.cuda()
    processor.tune_for_predicting(network)
    return network


def is_out_of_memory(error: BaseException) -> bool:
    said = _NO_MEMORY.search(str(error)) is not None
    return said or isinstance(error, torch.OutOfMemoryError | MemoryError)


def free_memory(device: torch.device) -> int:
    if device.type != "cuda":
        return int(psutil.virtual_memory().available)
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return torch.cuda.mem_get_info(device)[0] + cached


@contextmanager
def needing_room(what: str, remedy: str) -> Iterator[None]:
    """For memory that no smaller batch would save."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        if not is_out_of_memory(error):
            raise
        raise ModelRunError(f"Out of memory for {what}. {remedy}") from error


def steps_between_reads(device: torch.device) -> int:
    """Reading a result waits for a GPU and then leaves it idle, so several are read together."""
    return 1 if device.type == "cpu" else 4


def synchronize(device: torch.device) -> None:
    if device.type == "cuda":
        torch.cuda.synchronize(device)


def name_of(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"cpu ({processor_name()}, {threads} thread{'s' * (threads > 1)})"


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
