"""Copying a study out of the run store: references, predictions, settings and hashes."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from se_cli import predictions
from se_cli.errors import StudyError
from se_cli.files import file_hash
from se_cli.outputs import Notify, check_folder, log_note, writing_to
from se_cli.study.analysis.results import Outcome
from se_cli.study.bundle.reading import FORMAT, INDEX, RESULTS, Index
from se_cli.study.store.machine import versions


def check_destination(folder: Path) -> None:
    """A bundle is passed on whole, so it starts in a folder that holds nothing else."""
    check_folder(folder)
    if not (folder / INDEX).is_file() and any(folder.glob("[!.]*")):
        raise StudyError(f"{folder} is not empty and not a bundle. Choose a new folder.")


def write_bundle(
    outcome: Outcome, folder: Path, *, inputs: Iterable[Path] = (), notify: Notify = log_note
) -> Outcome:
    """Copy a study out of the run store, without weights. An earlier bundle there is replaced."""
    check_destination(folder)
    names: dict[Path, Path] = {}
    for cell in outcome.evidence.cells:
        names.setdefault(cell.references, _file_name("references", names, cell.task, cell.test))
        if cell.predictions:
            names.setdefault(cell.predictions, _file_name("predictions", names, cell.label))
        if cell.raw:
            names.setdefault(cell.raw, _file_name("raw", names, cell.label))
    cells = [
        cell.model_copy(
            update={
                "references": names[cell.references],
                "predictions": names[cell.predictions] if cell.predictions else None,
                "raw": names[cell.raw] if cell.raw else None,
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

    with writing_to(folder, kind="bundle", inputs=inputs, notify=notify) as out:
        # The index comes first: a bundle cut short fails verification, and can be written again.
        out.json(INDEX, index.model_dump(mode="json"))
        for old, new in names.items():
            out.copy(new, outcome.root / old)
        for cell in cells:
            if cell.predictions:
                described = {"model": cell.model, "seed": cell.seed, **cell.settings}
                manifest = {"settings": described, "provenance": cell.provenance}
                path = predictions.manifest_path(cell.predictions)
                out.json(path, {"format": predictions.FORMAT, **manifest})
        out.json(RESULTS, {"format": FORMAT, **outcome.results.model_dump(mode="json")})
    return Outcome(folder, index.evidence, outcome.results)


def _file_name(kind: str, taken: Mapping[Path, Path], *words: str) -> Path:
    number = 1 + sum(path.parent.name == kind for path in taken.values())
    slug = re.sub(r"[^a-z0-9]+", "-", " ".join(words).lower()).strip("-")[:80]
    return Path(kind, f"{number:03}-{slug}.jsonl")
