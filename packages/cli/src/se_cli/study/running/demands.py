"""The requests and tokens that a study's prompted and embedding models would need."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import datasets_se
from models_se import Demand
from se_cli.study.definition.cell import Cell
from se_cli.study.definition.recipes import Data
from se_cli.study.running.data import Datasets
from se_cli.study.running.preflight import sources_to_build
from se_cli.study.running.work import Work, bind
from se_cli.study.store import Store


@dataclasses.dataclass(frozen=True)
class CellDemand:
    cell: Cell
    demand: Demand | None  # None where the data is still to be downloaded
    requests: int | None


def demands(
    cells: Sequence[Cell], works: Sequence[Work | None], datasets: Datasets
) -> list[CellDemand]:
    """Data that needs no download is made in a folder that goes again, so the store stays as is."""
    found, seen = [], set()
    with TemporaryDirectory() as folder:
        scratch = Datasets(Store(Path(folder)), mirrors=datasets.mirrors)
        for cell, stored in zip(cells, works, strict=True):
            if cell.system.forecast is None:
                continue
            is_at_hand = stored or all(data.paths for data in sources_to_build([cell], scratch))
            work = (stored or bind(cell, scratch, {}, {})) if is_at_hand else None
            if work is None:
                found.append(CellDemand(cell, None, _requests_by_catalogue(cell)))
            elif (stage := work.predictions).key.id not in seen:
                seen.add(stage.key.id)
                demand = cell.system.forecast(stage.request(datasets.store))
                found.append(CellDemand(cell, demand, demand.requests))
    return found


def _requests_by_catalogue(cell: Cell) -> int | None:
    def size(data: Data) -> int | None:
        return datasets_se.split_sizes(data.name).get("test") if data.step == "build" else None

    sizes = [each for each in (size(cell.test), cell.test_limit) if each]
    if not sizes or cell.system.kind != "chat":
        return None
    return min(sizes) * (1 if cell.definition.kind == "ranking" else cell.candidates)
