"""The run store: each stage's output under a hash of all that decides it."""

from se_cli.study.store.store import Key, Store, StoreEntry

__all__ = ["Key", "Store", "StoreEntry"]
