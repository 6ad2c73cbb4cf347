"""A table's row together with the per-example scores behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evalkit import Score
from se_cli.study.analysis.evidence import CellEvidence
from se_cli.study.analysis.results import Row

Examples = Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class ScoredRow:
    row: Row
    cell: CellEvidence  # the first of the row's cells
    references: Examples
    scores: Mapping[str, Sequence[Score]]  # by metric, then seed; empty where a cell failed
    first_outputs: Mapping[str, str]  # the first seed's best candidates, by id
    example_scores: dict[str, list[str]]  # as results store them
