"""A condition as people read it. Stored results and JSON keep the name that the study gave."""

import re
from collections import Counter
from collections.abc import Iterable

from se_cli.study.analysis.evidence import CellEvidence

# The conditions of `generalization`, whose letters stand for datasets that only its file names.
_BY_ROLES = re.compile(r"(B|F|mix|half mix) on [BF]")


def condition_names(cells: Iterable[CellEvidence], *, short: bool = False) -> dict[str, str]:
    """For the cells of one task: "trained on X, tested on Y", or in short "X → Y"."""
    names = {
        condition: condition_name(condition, cell.train, cell.test, short=short)
        for condition, cell in typical_cells(cells).items()
    }
    uses = Counter(names.values())
    return {
        condition: name if uses[name] == 1 or name == condition else f"{name} ({condition})"
        for condition, name in names.items()
    }


def typical_cells(cells: Iterable[CellEvidence]) -> dict[str, CellEvidence]:
    """For each condition a cell that names its data. Only a trained one names the training data."""
    typical: dict[str, CellEvidence] = {}
    for cell in cells:
        if cell.condition not in typical or cell.kind == "trained":
            typical[cell.condition] = cell
    return typical


def condition_name(condition: str, train: str | None, test: str, *, short: bool) -> str:
    if not _BY_ROLES.fullmatch(condition):
        return condition
    if not train:
        return test if short else f"tested on {test}"
    if short:
        return f"{train} → {test}"
    return (
        f"trained and tested on {test}"
        if train == test
        else f"trained on {train}, tested on {test}"
    )
