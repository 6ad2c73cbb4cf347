"""Whether a study can get all that it needs, asked before it spends any time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import datasets_se
import models_se
from se_cli.errors import StudyError, StudyFailed
from se_cli.study.definition.cell import Cell
from se_cli.study.definition.recipes import Data
from se_cli.study.running.data import Datasets
from se_cli.study.running.work import Work, bind
from se_cli.study.store import Store

Need = Literal["nothing", "timing", "predictions", "training"]


def need_of(cell: Cell, work: Work | None, store: Store) -> Need:
    if work and store.has(work.predictions.key) and (not work.cost or store.has(work.cost.key)):
        return "nothing"
    if cell.trained and not (work and work.training and store.has(work.training.key)):
        return "training"
    return "timing" if work and store.has(work.predictions.key) else "predictions"


def check_stack(cells: Sequence[Cell], datasets: Datasets, hardware: Mapping[str, Any]) -> None:
    """Without torch, a study runs only if the store holds all that its models would make."""
    if models_se.has_stack():
        return
    stored = Datasets(datasets.store, build=False, mirrors=datasets.mirrors)
    for cell in (cell for cell in cells if cell.system.needs_torch):
        models = {cell.model: models_se.describe(cell.model, offline=True)} if cell.trained else {}
        if need_of(cell, bind(cell, stored, models, hardware), stored.store) != "nothing":
            try:
                models_se.require_stack()
            except models_se.ModelError as error:
                if all(each.system.needs_torch for each in cells) or not cell.trained:
                    raise
                hint = "Or add --no-training, to leave out the models that would be trained."
                raise models_se.ModelError(f"{error}\n{hint}") from None


def check_needs(cells: Sequence[Cell], datasets: Datasets) -> dict[str, models_se.ModelInfo]:
    """What each model's name stands for. Everything that cannot be had is named in one error."""
    models, problems, may_pass = {}, [], True
    for name in dict.fromkeys(cell.model for cell in cells if cell.trained):
        try:
            models[name] = models_se.describe(name)
        except models_se.ModelError as error:
            problems.append(str(error))
            may_pass = False
    for data in sources_to_build(cells, datasets):
        copy = data.paths.get("source")
        found = datasets_se.check_source(data.name, source=copy, mirrors=datasets.mirrors)
        problems += found.problems
        may_pass &= found.state != "by-hand"
    if problems := list(dict.fromkeys(problems)):
        raise (StudyFailed if may_pass else StudyError)(
            "\n".join(
                [
                    "Nothing was trained, because the study cannot get all that it needs:",
                    *(f"- {problem}" for problem in problems),
                    "In a study, give a copy of a dataset as --data NAME=PATH, or with --mirrors.",
                ]
            )
        )
    return models


def sources_to_build(cells: Sequence[Cell], datasets: Datasets) -> list[Data]:
    """The datasets of the catalogue that the cells use and the store lacks."""

    def lacking(data: Data) -> Iterator[Data]:
        if data.step == "build" and not datasets.has(data):
            yield data
        for part in data.inputs:
            yield from lacking(part)

    wanted = (data for cell in cells for data in (*cell.train, cell.test))
    return list({repr(source): source for data in wanted for source in lacking(data)}.values())
