"""Copying a study out of the run store: references, predictions, settings and hashes."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from se_cli import predictions
from se_cli.errors import StudyError
from se_cli.files import file_hash, write_json
from se_cli.study.analysis.results import Outcome
from se_cli.study.bundle.reading import FORMAT, INDEX, RESULTS, Index, read_index
from se_cli.study.store.machine import versions


def check_destination(folder: Path) -> None:
    """Refuse a folder in which a bundle could overwrite someone's files."""
    if folder.exists() and not (folder / INDEX).is_file():
        if not folder.is_dir():
            raise StudyError(f"{folder} is a file. Choose a new folder for the bundle.")
        if any(not path.name.startswith(".") for path in folder.iterdir()):
            raise StudyError(f"{folder} is not empty and not a bundle. Choose a new folder.")


def write_bundle(outcome: Outcome, folder: Path) -> Outcome:
    """Copy a study out of the run store, without weights. An earlier bundle there is replaced."""
    check_destination(folder)
    earlier = read_index(folder).sha256 if (folder / INDEX).exists() else {}
    names: dict[Path, Path] = {}
    for cell in outcome.evidence.cells:
        names.setdefault(cell.references, _file_name("references", names, cell.task, cell.test))
        if cell.predictions:
            names.setdefault(cell.predictions, _file_name("predictions", names, cell.label))
    cells = [
        cell.model_copy(
            update={
                "references": names[cell.references],
                "predictions": names[cell.predictions] if cell.predictions else None,
            }
        )
        for cell in outcome.evidence.cells
    ]
    index = Index(
        format=FORMAT,
        versions=versions(),
        sha256={new.as_posix(): file_hash(outcome.root / old) for old, new in names.items()},
        evidence=outcome.evidence.model_copy(update={"cells": cells}),
    )

    for stale in map(Path, earlier.keys() - index.sha256.keys()):
        (folder / stale).unlink(missing_ok=True)
        predictions.manifest_path(folder / stale).unlink(missing_ok=True)
    # The index comes first: a bundle cut short then fails verification and can be written again.
    write_json(folder / INDEX, index.model_dump(mode="json"))
    for old, new in names.items():
        (folder / new).parent.mkdir(exist_ok=True)
        if not (folder / new).exists() or not (folder / new).samefile(outcome.root / old):
            shutil.copyfile(outcome.root / old, folder / new)
    for cell in cells:
        if cell.predictions:
            described = {"model": cell.model, "seed": cell.seed, **cell.settings}
            manifest = {"settings": described, "provenance": cell.provenance}
            path = predictions.manifest_path(folder / cell.predictions)
            write_json(path, {"format": predictions.FORMAT, **manifest})
    write_json(folder / RESULTS, {"format": FORMAT, **outcome.results.model_dump(mode="json")})
    return Outcome(folder, index.evidence, outcome.results)


def _file_name(kind: str, taken: Mapping[Path, Path], *words: str) -> Path:
    number = 1 + sum(path.parent.name == kind for path in taken.values())
    slug = re.sub(r"[^a-z0-9]+", "-", " ".join(words).lower()).strip("-")[:80]
    return Path(kind, f"{number:03}-{slug}.jsonl")
