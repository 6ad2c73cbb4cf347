"""The record in a trained model's folder, and writing files so that they are whole or absent."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from models_se.errors import ModelError
from models_se.settings import Precision

FORMAT = 1
RECORD = "model.json"  # written last, so a folder that has it is whole
BEGUN = "training.json"


def precision_of(record: Mapping[str, Any], asked: Precision | None = None) -> Precision:
    precision: Precision = asked or record.get("model", {}).get("precision", "float32")
    if precision not in get_args(Precision):
        raise ModelError(f"precision is {precision!r}, and must be float32 or bfloat16.")
    if precision == "bfloat16" and record.get("checkpoint") is None:
        raise ModelError("The precision bfloat16 needs a checkpoint; this model is from scratch.")
    return precision


def read_record(folder: Path | str) -> dict[str, Any]:
    """What a trained model is and how it was trained, without loading it."""
    folder = Path(folder)
    if (folder / RECORD).exists():
        return read_versioned(folder / RECORD)
    if (folder / BEGUN).exists():
        raise ModelError(f"The training in {folder} has not ended. Run it again to finish it.")
    raise ModelError(f"{folder} is not a trained model. Make one with `se model train`.")


def read_versioned(path: Path) -> dict[str, Any]:
    return parse_versioned(path.read_bytes(), path)


def parse_versioned(text: str | bytes, path: Path) -> dict[str, Any]:
    try:
        record = json.loads(text)
    except ValueError as error:
        raise ModelError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise ModelError(f"{path} has no format version, so se did not write it.")
    if record["format"] > FORMAT:
        raise ModelError(
            f"{path} has format {record['format']}, and this release reads up to format {FORMAT}. "
            "Upgrade t4se."
        )
    return record


def write_versioned(path: Path, record: Mapping[str, Any]) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps({"format": FORMAT, **record}, indent=1) + "\n")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place to write, which takes the name `path` only once it is complete and on the disk."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        flush(partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
