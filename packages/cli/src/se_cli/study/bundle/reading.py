"""A bundle's index and stored results."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from se_cli.errors import StudyError
from se_cli.files import read_manifest
from se_cli.study.analysis.evidence import Evidence, Record
from se_cli.study.analysis.results import Outcome, Results

FORMAT = 1

INDEX, RESULTS = "bundle.json", "results.json"

R = TypeVar("R", bound=Record)


class Index(Record):
    format: int
    versions: dict[str, str]
    sha256: dict[str, str]
    evidence: Evidence


def read_bundle(folder: Path) -> Outcome:
    """A bundle with its stored results, unchecked."""
    evidence = read_index(folder).evidence
    stored = read_manifest(folder / RESULTS, FORMAT)
    del stored["format"]
    results = _parse(Results, stored, folder / RESULTS)
    has_all_rows = len(results.example_scores) in (0, len(results.rows))
    if len(results.scores) != len(evidence.cells) or not has_all_rows:
        raise StudyError(f"{folder / RESULTS} does not belong to {INDEX}. Write the bundle again.")
    return Outcome(folder, evidence, results)


def read_index(folder: Path) -> Index:
    path = folder / INDEX
    if not path.is_file():
        raise StudyError(f"{folder} has no {INDEX}. Give a folder that a study wrote with --out.")
    index = _parse(Index, read_manifest(path, FORMAT), path)
    for file in [*map(Path, index.sha256), *(f for c in index.evidence.cells for f in c.files)]:
        if not (folder / file).resolve().is_relative_to(folder.resolve()):
            raise StudyError(f"{path} names {file}, which lies outside the bundle.")
    return index


def _parse(kind: type[R], value: Any, path: Path) -> R:
    try:
        return kind.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise StudyError(f"{path} is damaged at {place}: {first['msg']}.") from error
