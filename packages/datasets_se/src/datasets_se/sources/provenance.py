"""What dataset.json says of where a dataset is from, and how it differs from the published one."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from datasets_se.reading import open_bytes, plain_name, sha256
from datasets_se.sources.fetching import ARCHIVES, mismatch
from datasets_se.sources.upstream import Upstream

_MAX_FILES_LISTED = 200


def count_notes(counts: Mapping[str, int], published: Mapping[str, int]) -> Iterator[str]:
    """Worded to stay true of each dataset that is made from this one."""
    for split, n in published.items():
        if split not in counts:
            yield f"The source gave no {split} split; the published one has {n:,} rows."
        elif counts[split] != n:
            yield f"The source gave {counts[split]:,} {split} rows; the published split has {n:,}."


def origin_of(upstream: Upstream, *, is_local: bool) -> dict[str, Any]:
    entry = upstream.source
    hashes = {upstream.files[path]: sha256(path) for path in upstream.used}
    verified = []
    for path in upstream.used:
        name = upstream.files[path]
        if published := entry.checksums.get(path.name) or entry.checksums.get(plain_name(path)):
            if _is_published(path, published):
                verified.append(name)
            else:
                upstream.writer.notes.append(f"{name} does not have the published checksum.")
    if not is_local and (unchecked := [d.name for d in entry.downloads if not d.checksum]):
        upstream.writer.notes.append(
            f"No checksum is known for {', '.join(unchecked)}. See dataset.json for what came."
        )
    if len(hashes) > _MAX_FILES_LISTED:
        listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(hashes.items()))
        hashes = {f"{len(hashes)} files": hashlib.sha256(os.fsencode(listing)).hexdigest()}
    addresses = upstream.hub_files or [" ".join(entry.hub)] if entry.hub else []
    return {
        "source": "a local copy"
        if is_local
        else ", ".join(addresses or [d.url for d in entry.downloads]),
        "licence": entry.licence,
        "citation": entry.citation,
        "files": hashes,
        "verified": verified,
        **({"columns": dict(upstream.columns)} if upstream.columns else {}),
        **({"unit": upstream.unit} if upstream.unit == "method" else {}),
    }


def _is_published(path: Path, checksum: str) -> bool:
    if path.name.endswith(ARCHIVES):
        return not mismatch(path, checksum)
    digest = hashlib.sha256()
    with open_bytes(path) as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest() == checksum
