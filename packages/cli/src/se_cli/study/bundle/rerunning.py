"""Running a bundle's candidates again, which verifying does only when it is asked to."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import evalkit
from evalkit import ExecutionSettings
from se_cli.errors import StudyError, StudyFailed
from se_cli.pipeline.predicting import read_rows
from se_cli.pipeline.systems.system import Progress, no_progress
from se_cli.study.bundle.reading import read_index

_LIMITS = ("min_seconds", "factor", "memory_mb", "java_level")


def rerun_tests(
    folder: Path, settings: ExecutionSettings | None = None, progress: Progress = no_progress
) -> list[str]:
    """Each verdict that comes out otherwise. The limits are the bundle's; no cache is used.

    How candidates are confined is for the caller to say, and never for the bundle.
    """
    differences = list(_differences(folder, settings or ExecutionSettings(), progress))
    if not differences:
        raise StudyError(f"{folder} holds no verdicts, so there is nothing to run again.")
    return [sentence for own in differences for sentence in own]


def _differences(
    folder: Path, settings: ExecutionSettings, progress: Progress
) -> Iterator[list[str]]:
    for cell in read_index(folder).evidence.cells:
        rows = read_rows(folder / cell.predictions) if cell.predictions else []
        if not any("verdict" in output for row in rows for output in row.get("outputs", ())):
            continue
        recorded = cell.provenance.get("verdicts", {}).get("settings", {})
        limits = {name: recorded[name] for name in _LIMITS if name in recorded}
        references = read_rows(folder / cell.references)
        done = evalkit.execute(rows, references, replace(settings, **limits), progress=progress)
        for id, reason in done.failures.items():
            raise StudyFailed(f"{cell.label}: {id} could not be run. {reason}")
        yield [f"{cell.label}: {each}." for each in done.disagreements]
