"""Listing a source's files for its reader, out of the folders and archives that they came in."""

import os
from pathlib import Path, PurePosixPath

from datasets_se.errors import DataError
from datasets_se.files.reading import lines, parsed
from datasets_se.sources.obtaining.archives import ARCHIVES, unpack
from datasets_se.sources.readers.upstream import Upstream

_SAVED_STATE = "state.json"


def gather(upstream: Upstream, given: list[Path]) -> None:
    """List the files, unpacking any archive that is given or lies directly in a given folder."""
    files: dict[Path, str] = {}
    for path in given:
        files |= _files_under(path) if path.is_dir() else {path: path.name}
    expected = {*upstream.source.checksums, *(d.name for d in upstream.source.downloads)}
    archives = [
        p for p, name in files.items() if "/" not in name and name.lower().endswith(ARCHIVES)
    ]
    tops = {name.partition("/")[0] for name in files.values()}
    for number, archive in enumerate(archives):
        is_unpacked = archive.name.partition(".")[0] in tops
        if len(archives) == len(files) or (archive.name in expected and not is_unpacked):
            folder = upstream.writer.scratch / f"archive-{number}"
            unpack(upstream.use(archive), folder)
            files |= _files_under(folder)
    if given and not files:
        raise upstream.missing()
    if inner := [p for p in files if upstream.source.within in p.parts]:
        files = {p: files[p] for p in [*inner, *upstream.used]}
    is_built_in = isinstance(upstream.source.reader, str)
    upstream.files = _with_named_shards(files, upstream.writer.scratch) if is_built_in else files


def _files_under(folder: Path) -> dict[Path, str]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [
            name
            for name in folders
            if name not in (".git", "__MACOSX") and not name.endswith(".partial")
        ]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return {path: path.relative_to(folder).as_posix() for path in sorted(found)}


def _with_named_shards(files: dict[Path, str], scratch: Path) -> dict[Path, str]:
    """Make what `datasets`' `save_to_disk` wrote look like any other tables named for a split.

    It keeps a folder for each split, with shards that all have the same names.
    """
    holding_shards = {path.parent for path in files if path.suffix == ".arrow"}
    saved = sorted(folder for folder in holding_shards if folder / _SAVED_STATE in files)
    result = {
        path: name
        for path, name in files.items()
        if path.parent not in saved and path.name != "dataset_dict.json"
    }
    for folder in saved:
        links = scratch / "saved" / PurePosixPath(files[folder / _SAVED_STATE]).parent.parent
        links.mkdir(parents=True, exist_ok=True)
        for number, shard in enumerate(_shards(folder / _SAVED_STATE)):
            if shard not in files:
                raise DataError(f"{folder} lacks {shard.name}. Save or copy the dataset again.")
            link = links / f"{folder.resolve().name}-{number:05}.arrow"
            link.symlink_to(shard)
            result[link] = files[shard]
    return result


def _shards(state: Path) -> list[Path]:
    """The folder may also hold cached results of `map`, which are no part of the data."""
    try:
        entries = parsed("".join(lines(state)), state)["_data_files"]
        return [state.with_name(entry["filename"]) for entry in entries]
    except (KeyError, TypeError, ValueError):
        raise DataError(f"{state} does not list the dataset's files. Save it again.") from None
