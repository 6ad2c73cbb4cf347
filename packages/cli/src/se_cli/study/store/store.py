"""The run store: each stage's output under a hash of all that decides it."""

import os
import shutil
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from se_cli.errors import StudyError
from se_cli.files import read_manifest, value_hash, write_text
from se_cli.outputs import Notify, log_note
from se_cli.study.store import cleaning
from se_cli.study.store.cleaning import StoreEntry
from se_cli.study.store.keys import Key
from se_cli.study.store.manifests import FORMAT, MANIFEST, damage, write_manifest

Make = Callable[[Path], Mapping[str, Any] | None]

_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class Store:
    """A folder of outputs. `notify` hears of damage, and of a store that cannot be written to."""

    root: Path
    notify: Notify = field(default=log_note, compare=False, repr=False)
    _said: set[str] = field(default_factory=set, compare=False, repr=False, kw_only=True)

    @classmethod
    def default(cls, notify: Notify = log_note) -> "Store":
        return cls(Path(os.environ.get("SE_HOME") or ".se").expanduser().resolve(), notify)

    def __getstate__(self) -> dict[str, Any]:
        """A callback cannot follow a job into another process, so notes are logged there."""
        return vars(self) | {"notify": log_note}

    @property
    def writable_root(self) -> Path:
        """Where new outputs go: the root or, if that is read-only, a folder in the user's cache."""
        if not self.root.exists() or os.access(self.root, os.W_OK):
            return self.root
        root = self.root.resolve()
        spare = user_cache_path("t4se") / "stores" / value_hash(str(root))[:20]
        # Spelled from the root, since a study's files are all named from there.
        return self.root / os.path.relpath(spare, root)

    @property
    def replies(self) -> Path:
        """The folder for paid replies, which outlive the outputs made from them."""
        return self.writable_root / cleaning.REPLIES

    @property
    def verdicts_cache(self) -> Path:
        """The folder for single candidates' verdicts, which outlive outputs too."""
        return self.writable_root / cleaning.VERDICTS

    @property
    def logs(self) -> Path:
        return self.writable_root / "logs"

    def folder(self, key: Key) -> Path:
        """Where the output of `key` is or, if there is none, where it will be."""
        return self._found(key) or self._own(key)

    def has(self, key: Key) -> bool:
        """Whether there is a whole output, even one that other code made."""
        return self._found(key) is not None

    def is_current(self, key: Key) -> bool:
        """Whether `ensure` would have nothing to make."""
        return self.has(key) and key.code in (None, self.manifest(key).get("code"))

    def manifest(self, key: Key) -> dict[str, Any]:
        """How the output was made. The list of its files serves only the store, and is left out."""
        manifest = read_manifest(self.folder(key) / MANIFEST, FORMAT)
        manifest.pop("files", None)
        return manifest

    def ensure(self, key: Key, make: Make) -> Path:
        """The folder of `key`, which `make` fills unless it is whole and made by today's code.

        For a key without `code`, `make` may find what an interrupted call left in its folder, and
        go on from there. What it returns is kept in the manifest.
        """
        if not self.is_current(key):
            self._create_root()
            if self.writable_root != self.root:
                spare = self.writable_root.resolve()
                self._say(f"Note: {self.root} is read-only, so new outputs go to {spare}.")
            self._own(key).parent.mkdir(exist_ok=True)
            with FileLock(self._own(key).with_suffix(".lock")):
                if not self.is_current(key):
                    self._make(key, make)
        self.mark_used(key)
        return self.folder(key)

    def mark_used(self, key: Key) -> None:
        """The time of last use is what gc goes by. A colleague's store may be read-only."""
        with suppress(OSError):
            os.utime(self.folder(key) / MANIFEST)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Mark a run. Nobody knows what it will still look for, so gc removes nothing meanwhile."""
        self._create_root()
        with cleaning.marking_a_run(self.writable_root):
            self._gather_replies()
            yield

    def log_failure(self, key: Key, error: BaseException) -> Path:
        """Keep the traceback of an output that could not be made, and return the log's path."""
        self._create_root()
        path = self.logs.resolve() / f"{key.stage}-{key.id}.log"
        write_text(path, f"{key.label}\n\n{''.join(traceback.format_exception(error))}")
        return path

    def explain_failure(self, key: Key, error: BaseException) -> str:
        """Why an output could not be made, with the log that holds the traceback."""
        reason = str(error) or type(error).__name__
        try:
            log = self.log_failure(key, error)
        except OSError:  # a full disk may be the very failure
            return reason
        self.notify(f"{key.label} failed. Its traceback is in {log}")
        # The reason goes into bundles, which should not tell where their author keeps files.
        return f"{reason} (The traceback is in the run store, in logs/{log.name}.)"

    def entries(self) -> Iterator[StoreEntry]:
        for root in self._roots():
            yield from cleaning.outputs_in(root)
            yield from cleaning.caches_in(root, [cleaning.REPLIES, cleaning.VERDICTS])

    def find(self, id_prefix: str) -> dict[str, Any]:
        """The manifest and folder of the one finished output whose id starts so."""
        outputs = (entry for root in self._roots() for entry in cleaning.outputs_in(root))
        found = [entry for entry in outputs if entry.finished and entry.id.startswith(id_prefix)]
        if (matches := len({entry.id for entry in found})) != 1:
            raise StudyError(
                f"{matches} finished outputs in {self.root} have an id that starts with "
                f"{id_prefix!r}. `se runs list` shows the ids."
            )
        manifest = read_manifest(found[0].folder / MANIFEST, FORMAT)
        return {"id": found[0].id, "folder": str(found[0].folder), **manifest}

    def remove_unused(
        self, days: float, *, dry_run: bool = False, replies: bool = False, verdicts: bool = False
    ) -> list[StoreEntry]:
        """Remove the outputs that no run has used for `days`, unless a run is going on.

        Single `replies` and `verdicts` go only if asked, and if none was added in that time.
        """
        root = self.writable_root
        caches = [cleaning.REPLIES] * replies + [cleaning.VERDICTS] * verdicts
        if root != self.root:
            self.notify(f"Note: {self.root} is read-only, so all that is in it stays.")
        if not any(cleaning.outputs_in(root)) and not any(cleaning.caches_in(root, caches)):
            return []
        oldest_kept = time.time() - days * _SECONDS_PER_DAY
        removed = []
        with cleaning.holding_runs_back(root) as running:
            if running:
                self.notify(f"A run is using {self.root}, so all stays. Try again when it ends.")
                return []
            if not dry_run:
                self._gather_replies()
            for entry in [*cleaning.outputs_in(root), *cleaning.caches_in(root, caches)]:
                if entry.last_used <= oldest_kept:
                    lock = FileLock(entry.folder.with_suffix(".lock"), timeout=0)
                    with suppress(Timeout), lock:
                        if not dry_run:
                            cleaning.remove(entry)
                        removed.append(entry)
        return removed

    def _gather_replies(self) -> None:
        """Replies that lie inside an output, as release 0.1 kept them, must outlive it too."""
        for root in self._roots():
            inside = root.glob(f"predictions/*/{cleaning.REPLIES}")
            for folder in [*inside, root / cleaning.REPLIES]:
                for reply in cleaning.cached_files(folder) if folder != self.replies else ():
                    if not (kept := self.replies / reply.relative_to(folder)).exists():
                        kept.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copy2(reply, kept)

    def _roots(self) -> list[Path]:
        return list(dict.fromkeys([self.writable_root, self.root]))

    def _own(self, key: Key) -> Path:
        return self.writable_root / key.stage / key.id

    def _found(self, key: Key) -> Path | None:
        for folder in (root / key.stage / id for id in key.ids for root in self._roots()):
            if folder.is_dir():
                if not (fault := damage(folder, key)):
                    return folder
                self._say(
                    f"Warning: the stored {key.stage} output for {key.label} is damaged: {fault} "
                    f"in {folder}. It is made again when needed."
                )
        return None

    def _say(self, note: str) -> None:
        if note not in self._said:
            self._said.add(note)
            self.notify(note)

    def _create_root(self) -> None:
        root = self.writable_root.resolve()
        if not root.exists():
            root.mkdir(parents=True, exist_ok=True)
            (root / ".gitignore").write_text("*\n")

    def _make(self, key: Key, make: Make) -> None:
        folder = self._own(key)
        work = folder.with_suffix(cleaning.UNFINISHED)
        if key.code:  # other code may have begun it
            shutil.rmtree(work, ignore_errors=True)
        work.mkdir(exist_ok=True)
        start = time.monotonic()
        result = make(work)
        write_manifest(work, key, result or {}, time.monotonic() - start)
        if folder.exists() and key.code:
            cleaning.remove_output(folder)
        elif folder.exists():  # what is left of a dear output may be worth saving by hand
            cleaning.remove_output(folder.with_suffix(cleaning.DAMAGED))
            folder.rename(folder.with_suffix(cleaning.DAMAGED))
        work.rename(folder)
