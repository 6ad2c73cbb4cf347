"""What a study may not ask, although each of its keys is valid."""

from collections.abc import Sequence

from se_cli.errors import StudyError
from se_cli.pipeline.cutoffs import AT_BEAM
from se_cli.study.definition.cell import Cell
from se_cli.study.definition.loading import Experiment, Study
from se_cli.study.definition.schema import Condition


def check_systems(experiment: Experiment, conditions: Sequence[Condition]) -> None:
    settings = experiment.settings
    others = settings.predictions or settings.chat or settings.prompted or settings.embedders
    if not (settings.models or settings.systems or others or "models" in settings.model_fields_set):
        raise StudyError("models: name a model or add predictions, or choose a preset.")
    names = [condition.name for condition in conditions]
    for outside in settings.predictions:
        if outside.condition not in (None, *names):
            raise StudyError(f"predictions.condition: choose from {', '.join(names)}.")
        for file in outside.file:
            if not file.exists():
                raise StudyError(f"predictions.file: {file} is not a file or a folder.")
    if settings.predictions and settings.folds:
        raise StudyError("predictions: they answer one test split, so they cannot go with folds.")


def check_cells(study: Study, cells: Sequence[Cell]) -> None:
    _check_all_run(study, cells)
    rows: dict[tuple[str, str, str], list[Cell]] = {}
    for cell in cells:
        _check_candidates(cell)
        if cell.needs_verdicts and not (cell.execute or cell.system.files):
            raise StudyError("metrics: some need the results of tests. Set `execute = true`.")
        rows.setdefault((cell.task, cell.condition.name, cell.model), []).append(cell)
    for (*_, name), own in rows.items():
        runs, kinds = {(cell.seed, cell.fold) for cell in own}, {cell.system.kind for cell in own}
        if len(runs) < len(own) or len(kinds) > 1:
            raise StudyError(f"name: two systems are named {name!r}. Give each its own.")


def _check_all_run(study: Study, cells: Sequence[Cell]) -> None:
    """A task may have no system where the study has one for another task, as for a search."""
    kinds = {cell.system.kind for cell in cells}
    if any(each.settings.embedders for each in study.experiments) and "embedding" not in kinds:
        raise StudyError("embedders: they can only search. Give --task code-search.")
    if not cells:
        raise StudyError("models: name a model or add predictions, or choose a preset.")
    if any(each.settings.prompting for each in study.experiments) and "chat" not in kinds:
        raise StudyError("prompting: no model is prompted. Add one to prompted, or --chat-model.")


def _check_candidates(cell: Cell) -> None:
    setting = f"--samples for {cell.model}" if cell.system.kind == "chat" else "decoding.beam"
    for metric in cell.metrics if cell.system.candidates else ():
        family, _, k = metric.partition("@")
        if cell.definition.kind == "generation" and k.isdecimal() and int(k) > cell.candidates:
            raise StudyError(
                f"metrics: {metric} needs more than the {cell.candidates} candidates of "
                f"{cell.condition.name!r}. Raise {setting}, or use {family}{AT_BEAM}."
            )
