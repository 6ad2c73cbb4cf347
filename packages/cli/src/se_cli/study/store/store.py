"""The run store: each stage's output under a hash of all that decides it."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from se_cli.errors import StudyError
from se_cli.files import read_manifest, value_hash, write_json
from se_cli.study.store.machine import hardware, versions

FORMAT = 1

# Raise a stage's number whenever a fix changes its results. Later stages follow by themselves.
STAGE_VERSIONS = {"data": 1, "model": 1, "predictions": 1, "cost": 2, "references": 1, "scores": 1}

_MANIFEST = "manifest.json"
_UNFINISHED = ".partial"
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Key:
    """What one output is made from. `label` is for people and is no part of its identity."""

    stage: str
    label: str
    settings: Mapping[str, Any]

    @property
    def id(self) -> str:
        return value_hash([self.stage, STAGE_VERSIONS[self.stage], self.settings])[:20]


@dataclass(frozen=True)
class StoreEntry:
    stage: str
    id: str
    folder: Path
    label: str
    finished: bool
    size_bytes: int
    last_used: float


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def default(cls) -> "Store":
        return cls(Path(os.environ.get("SE_HOME") or ".se").expanduser().resolve())

    def folder(self, key: Key) -> Path:
        return self.root / key.stage / key.id

    def has(self, key: Key) -> bool:
        return (self.folder(key) / _MANIFEST).is_file()

    def manifest(self, key: Key) -> dict[str, Any]:
        return read_manifest(self.folder(key) / _MANIFEST, FORMAT)

    def ensure(self, key: Key, make: Callable[[Path], Mapping[str, Any] | None]) -> Path:
        """The folder of `key`, which `make` fills if no run has yet.

        `make` may find what an interrupted call left in its folder, and go on from there. What it
        returns is kept in the manifest.
        """
        folder = self.folder(key)
        if not self.has(key):
            self._create_root()
            folder.parent.mkdir(exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not self.has(key):
                    self._make(key, make)
        self.manifest(key)
        self.mark_used(key)
        return folder

    def mark_used(self, key: Key) -> None:
        """The time of last use is what gc goes by. A colleague's store may be read-only."""
        with suppress(PermissionError):
            os.utime(self.folder(key) / _MANIFEST)

    def _create_root(self) -> None:
        if not self.root.exists():
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / ".gitignore").write_text("*\n")

    def _make(self, key: Key, make: Callable[[Path], Mapping[str, Any] | None]) -> None:
        work = self.folder(key).with_suffix(_UNFINISHED)
        work.mkdir(exist_ok=True)
        start = time.monotonic()
        result = make(work)
        manifest = {
            "format": FORMAT,
            "stage": key.stage,
            "stage_version": STAGE_VERSIONS[key.stage],
            "label": key.label,
            "settings": key.settings,
            "result": result or {},
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": round(time.monotonic() - start, 2),
            "versions": versions(),
            "hardware": hardware((result or {}).get("ran_on")),
        }
        write_json(work / _MANIFEST, manifest)
        work.rename(self.folder(key))

    def entries(self) -> Iterator[StoreEntry]:
        for stage in STAGE_VERSIONS:
            for folder in sorted((self.root / stage).glob("*/")):
                # Another run may rename or remove the folder meanwhile.
                with suppress(FileNotFoundError):
                    yield _entry(stage, folder)

    def find(self, id_prefix: str) -> dict[str, Any]:
        """The manifest and folder of the one finished output whose id starts so."""
        found = [e for e in self.entries() if e.finished and e.id.startswith(id_prefix)]
        if len(found) != 1:
            raise StudyError(
                f"{len(found)} finished outputs in {self.root} have an id that starts with "
                f"{id_prefix!r}. `se runs list` shows the ids."
            )
        manifest = read_manifest(found[0].folder / _MANIFEST, FORMAT)
        return {"id": found[0].id, "folder": str(found[0].folder), **manifest}

    def remove_unused(self, days: float, *, dry_run: bool = False) -> list[StoreEntry]:
        """Remove what no run has used for `days`, but never what a run is writing."""
        removed = []
        for entry in list(self.entries()):
            if time.time() - entry.last_used < days * _SECONDS_PER_DAY:
                continue
            with suppress(Timeout), FileLock(entry.folder.with_suffix(".lock"), timeout=0):
                if not dry_run:
                    _remove(entry.folder)
                removed.append(entry)
        return removed


def _entry(stage: str, folder: Path) -> StoreEntry:
    finished = not folder.suffix
    files = [path.stat() for path in folder.rglob("*") if path.is_file()]
    return StoreEntry(
        stage=stage,
        id=folder.stem,
        folder=folder,
        label=json.loads((folder / _MANIFEST).read_bytes()).get("label", "") if finished else "",
        finished=finished,
        size_bytes=sum(file.st_size for file in files),
        last_used=max(file.st_mtime for file in [folder.stat(), *files]),
    )


def _remove(folder: Path) -> None:
    # Renamed first, so that a half-removed folder is never taken for output or resumed from.
    doomed = folder.with_suffix(".removed")
    if folder != doomed:
        shutil.rmtree(doomed, ignore_errors=True)
        with suppress(FileNotFoundError):
            folder.rename(doomed)
    shutil.rmtree(doomed, ignore_errors=True)
