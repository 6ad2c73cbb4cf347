"""A study's conditions, each with the data that it trains and tests on."""

from se_cli.errors import StudyError
from se_cli.study.definition.loading import Experiment
from se_cli.study.definition.recipes import Names
from se_cli.study.definition.schema import Condition


def conditions_of(experiment: Experiment, with_optional: bool) -> list[Condition]:
    settings = experiment.settings
    if not settings.data and not settings.conditions:
        raise StudyError("data: name at least one dataset, or choose a preset: quick or paper.")
    if not settings.conditions:
        names = [Names(experiment).resolve(data).name for data in settings.data]
        labels = names if len(set(names)) == len(names) else settings.data
        return [
            Condition(name=label, train=[data], test=data)
            for label, data in zip(labels, settings.data, strict=True)
        ]

    room = max(len(settings.roles), 1)
    used = {name for each in settings.conditions for name in (*each.train, each.test)}
    if unused := [data for data in settings.data[room:] if data not in used]:
        raise StudyError(f"data: this study takes {room} at most, so {unused[0]!r} has no use.")
    first = next(iter(settings.roles or settings.data), None)
    conditions = []
    for condition in settings.conditions:
        if not (test := condition.test or first):
            raise StudyError(f"conditions: {condition.name!r} has no test data. Set test or data.")
        if with_optional or not condition.optional:
            filled = {"train": condition.train or [test], "test": test}
            conditions.append(condition.model_copy(update=filled))
    names = [condition.name for condition in conditions]
    for condition in conditions:
        if names.count(condition.name) > 1:
            raise StudyError(f"conditions: two are named {condition.name!r}.")
        others = [name for name in names if name != condition.name]
        if condition.against not in (None, *others):
            raise StudyError(
                f"conditions.against: {condition.against!r} is not another condition. "
                f"Choose from: {', '.join(others)}."
            )
    return conditions
