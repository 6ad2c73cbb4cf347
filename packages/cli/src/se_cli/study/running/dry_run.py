"""A dry run: what a study would reuse, train, ask and download. It adds nothing to the store."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import datasets_se
import models_se
from se_cli.study.definition.cell import Cell
from se_cli.study.definition.loading import Study
from se_cli.study.definition.plan import plan
from se_cli.study.definition.recipes import Data, changes
from se_cli.study.running.compute import Compute
from se_cli.study.running.data import Datasets
from se_cli.study.running.demands import CellDemand, demands
from se_cli.study.running.preflight import Need, need_of, sources_to_build
from se_cli.study.running.run import timing_hardware
from se_cli.study.running.work import bind
from se_cli.study.store import Store


@dataclass(frozen=True)
class Download:
    kind: Literal["model", "dataset"]
    name: str
    size_bytes: int | None  # None where only the network could tell


@dataclass(frozen=True)
class Forecast:
    cells: Sequence[Cell]
    needs: Sequence[Need]  # for each cell
    trainings: int
    downloads: Sequence[Download]
    steps: Sequence[int | None] = ()  # of each cell's training, where its data's size is known
    demands: Sequence[CellDemand] = ()


def forecast(
    study: Study, *, store: Store | None = None, compute: Compute | None = None
) -> Forecast:
    store = store or Store.default()
    cells = plan(study)
    names = dict.fromkeys(cell.model for cell in cells if cell.trained)
    models = {name: models_se.describe(name, offline=True) for name in names}
    datasets = Datasets(store, build=False, mirrors=study.mirrors())
    machine = timing_hardware(study, compute or Compute())
    works = [bind(cell, datasets, models, machine) for cell in cells]
    needs = [need_of(cell, work, store) for cell, work in zip(cells, works, strict=True)]

    trainings: dict[str, str] = {}
    for cell, work, need in zip(cells, works, needs, strict=True):
        if cell.trained and need == "training":
            chain = work.training.chain if work and work.training else []
            for end in range(len(cell.trained.stages)):
                if not (chain and store.has(chain[end].key)):
                    recipe = (cell.task, cell.trained.spec, cell.trained.stages[: end + 1])
                    trainings[chain[end].key.id if chain else repr(recipe)] = cell.model

    to_run = [info for name, info in models.items() if name in trainings.values()]
    to_run += [
        models_se.describe(cell.system.checkpoint, offline=True)
        for cell, need in zip(cells, needs, strict=True)
        if cell.system.checkpoint and need != "nothing"
    ]
    downloads = [
        Download("model", info.checkpoint, info.download_bytes)
        for info in to_run
        if info.checkpoint and info.download_bytes != 0
    ]
    downloads += [
        Download("dataset", data.name, datasets_se.catalogue()[data.name].download_bytes)
        for data in sources_to_build(cells, datasets)
        if not data.paths
    ]
    steps = [_steps(cell, datasets) for cell in cells]
    asked = demands(cells, works, datasets)
    return Forecast(cells, needs, len(trainings), list(dict.fromkeys(downloads)), steps, asked)


def _steps(cell: Cell, datasets: Datasets) -> int | None:
    if not cell.trained:
        return None
    total = 0
    for stage in cell.trained.stages:
        if (size := _training_size(stage.data, datasets)) is None:
            return None
        total += models_se.training_steps(min(size, cell.limit or size), stage.settings)
    return total


def _training_size(data: Data, datasets: Datasets) -> int | None:
    """Of data that is not made yet, the catalogue's size, unless a step would change it."""
    if found := datasets.find(data):
        return found.splits.get("train")
    if data.step == "build" and not data.paths:
        return datasets_se.split_sizes(data.name).get("train")
    if data.step != "transform" or changes(data.options).keys() & {"fold", "representation"}:
        return None
    size = _training_size(data.inputs[0], datasets)
    return size and round(size * data.options.get("fraction", 1))
