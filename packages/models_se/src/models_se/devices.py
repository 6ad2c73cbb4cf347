"""Where a network runs: preparing it for the device, and the device's memory."""

import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import torch

from models_se.errors import ModelRunError
from models_se.networks import processor
from models_se.networks.base import Network


def ready_to_train(network: Network, device: torch.device) -> Network:
    if device.type == "cpu":
        processor.tune_for_training(network)
    return network.to(device)


def ready_to_predict(network: Network) -> Network:
    network.eval().requires_grad_(False)
    if torch.cuda.is_available():
        with needing_room("the model's weights", "Free the GPU, or use a larger one."):
            return network.cuda()
    processor.tune_for_predicting(network)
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
