"""Weights in the format from before torch 1.6, read so that nothing in the file can run.

torch itself opens that format only by trusting the file. It has five pickles (a magic number, a
version, facts about the writer, the tensors' layouts, and the order of their storages) and then
each storage as its number of elements and their bytes. Here a pickle can name nothing but an
ordered dictionary and stand-ins that note down a layout; tensors are made afterwards.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import Any, BinaryIO

import torch
from torch import Tensor

_MAGIC = 0x1950A86A20F9469CFC6C
_TYPES = {
    "DoubleStorage": torch.float64,
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ShortStorage": torch.int16,
    "CharStorage": torch.int8,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


def is_old(path: Path) -> bool:
    with path.open("rb") as file:
        return _MAGIC.to_bytes(10, "little") in file.read(32)


def read(path: Path) -> dict[str, Tensor]:
    try:
        with path.open("rb") as file:
            return _tensors(file, path.stat().st_size)
    # A damaged pickle raises whatever its opcodes happen to lead to.
    except Exception as error:
        raise ValueError(f"{path.name} is not a whole file of plain weights ({error})") from error


def _tensors(file: BinaryIO, file_size: int) -> dict[str, Tensor]:
    types: dict[str, torch.dtype] = {}
    _, _, _, layouts, order = (_Layouts(file, types).load() for _ in range(5))
    storages = {}
    for key in order:
        size = int.from_bytes(file.read(8), "little") * types[key].itemsize
        if size > file_size - file.tell():
            raise EOFError("it ends too early")
        raw = torch.empty(size, dtype=torch.uint8)
        file.readinto(raw.numpy())  # type: ignore[attr-defined]
        storages[key] = raw.view(types[key]) if size else torch.empty(0, dtype=types[key])
    # as_strided refuses a layout that reaches outside its storage.
    return {
        name: storages[key].as_strided(shape, strides, offset)
        for name, (key, offset, shape, strides) in layouts.items()
    }


class _Layouts(pickle.Unpickler):
    def __init__(self, file: BinaryIO, types: dict[str, torch.dtype]) -> None:
        super().__init__(file, encoding="utf-8")
        self.types = types

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda *arguments: arguments[:4]
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda layout, *_: layout
        if module in ("torch", "torch.cuda") and name in _TYPES:
            return name
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")

    def persistent_load(self, description: Any) -> str:
        _, kind, key, _, _, view = description
        if view is not None:
            raise pickle.UnpicklingError("it is from before torch 0.4")
        self.types[key] = _TYPES[kind]
        return str(key)
