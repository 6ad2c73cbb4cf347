"""An output's manifest, and whether the output's files still are what it says."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from se_cli.files import file_hash, read_manifest, write_json
from se_cli.study.store.keys import STAGE_VERSIONS, Key
from se_cli.study.store.machine import hardware, versions

FORMAT = 1
MANIFEST = "manifest.json"

_LARGE_WEIGHTS_BYTES = 32 * 2**20
_CLOCK_TICK_SECONDS = 1

# What each stage holds, for manifests that list no files.
_NEEDED = {
    "data": "dataset/*.jsonl",
    "model": "model/model.json model/tokenizer.json model/weights.safetensors",
    "predictions": "predictions.jsonl",
    "references": "references.jsonl",
    "scores": "results.json",
}


def write_manifest(folder: Path, key: Key, result: Mapping[str, Any], seconds: float) -> None:
    files = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    manifest = {
        "format": FORMAT,
        "stage": key.stage,
        "stage_version": STAGE_VERSIONS[key.stage],
        "label": key.label,
        "settings": key.settings,
        **({"code": key.code} if key.code else {}),
        "result": result,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "seconds": round(seconds, 2),
        "versions": versions(),
        "hardware": hardware(result.get("ran_on")),
        "files": {
            name: _described(path)
            for name, path in files.items()
            if path.is_file() and name != MANIFEST and not path.name.startswith(".")
        },
    }
    write_json(folder / MANIFEST, manifest)


def _described(path: Path) -> dict[str, Any]:
    """Hashing gigabytes of weights on each use would cost more than many a stage."""
    size = path.stat().st_size
    if path.suffix == ".safetensors" and size > _LARGE_WEIGHTS_BYTES:
        return {"bytes": size}
    return {"bytes": size, "sha256": file_hash(path)}


def usable_manifest(folder: Path) -> dict[str, Any] | None:
    """The manifest, of whatever format, or None if it is gone or damaged."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format"), int):
        return None
    whole = manifest["format"] > FORMAT or manifest.keys() >= {"stage", "settings", "result"}
    return manifest if whole else None


def damage(folder: Path, key: Key) -> str | None:
    """What is wrong with a finished output, in words, or None if nothing is."""
    if usable_manifest(folder) is None:
        return f"{MANIFEST} {'cannot be read' if (folder / MANIFEST).exists() else 'is missing'}"
    manifest = read_manifest(folder / MANIFEST, FORMAT)
    if "files" in manifest:
        listed = manifest["files"]
    else:
        for pattern in _needed(folder, manifest["stage"]):
            if not any(folder.glob(pattern)):
                return f"{pattern} is missing"
        listed = _listed_elsewhere(folder, manifest)
        if key.rows and (raw := _raw_predictions(folder)) and _lines(raw, _stamp(raw)) < key.rows:
            return f"{raw.name} is cut short"
    for name, wanted in listed.items():
        path = folder / name
        if not path.is_file():
            return f"{name} is missing"
        size, stamp = path.stat().st_size, _stamp(path)
        if size != wanted.get("bytes", size):
            return f"{name} has {size} bytes and should have {wanted['bytes']}"
        if "sha256" in wanted and _hash(path, stamp) != wanted["sha256"]:
            return f"{name} has changed"
        if not wanted and not _is_whole(path, stamp):
            return f"{name} is cut short"
    return None


def _needed(folder: Path, stage: str) -> Iterator[str]:
    yield from _NEEDED.get(stage, "").split()
    with suppress(FileNotFoundError, ValueError):
        if "shape" not in json.loads((folder / "model/model.json").read_bytes())["network"]:
            yield from ("model/backbone/config.json", "model/backbone/*.safetensors")
            index = folder / "model/backbone/model.safetensors.index.json"
            for shard in set(json.loads(index.read_bytes())["weight_map"].values()):
                yield f"model/backbone/{shard}"


def _listed_elsewhere(folder: Path, manifest: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """The files of an output whose manifest has no list, with whatever is known of each."""
    names = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*.*"))]
    names += manifest["result"].get("baselines", {}).values()
    return {name: {} for name in names if not (folder / name).is_dir()}


def _raw_predictions(folder: Path) -> Path | None:
    paths = (folder / "raw.jsonl", folder / "predictions.jsonl")
    return next((path for path in paths if path.is_file()), None)


def _stamp(path: Path) -> object:
    """What changes with a file, so that a run reads it once however often it asks."""
    now = path.stat()
    if time.time() - now.st_ctime < _CLOCK_TICK_SECONDS:
        return object()  # another change within this tick would leave the same times
    return now.st_ino, now.st_size, now.st_mtime_ns, now.st_ctime_ns


@lru_cache(maxsize=4096)
def _hash(path: Path, stamp: object) -> str:
    return file_hash(path)


@lru_cache(maxsize=4096)
def _lines(path: Path, stamp: object) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


@lru_cache(maxsize=4096)
def _is_whole(path: Path, stamp: object) -> bool:
    """Whether a file ends where its own format says that it does."""
    size = path.stat().st_size
    with path.open("rb") as file:
        try:
            match path.suffix:
                case ".json":
                    json.load(file)
                case ".jsonl":
                    file.seek(max(size - 1, 0))
                    return file.read() == b"\n" or (not size and path.stem != "predictions")
                case ".safetensors":
                    length = int.from_bytes(file.read(8), "little")
                    header = json.loads(file.read(min(length, size)))
                    ends = [t["data_offsets"][1] for t in header.values() if "data_offsets" in t]
                    return bool(size == 8 + length + max(ends, default=0))
        except ValueError:
            return False
    return True
