"""Tasks by name: the built-in ones, and those of other packages."""

from dataclasses import replace

from se_cli import plugins
from se_cli.errors import StudyError
from se_cli.tasks.task import KINDS, Side, Task

_GROUP = "t4se.tasks"
_BOTH: tuple[Side, ...] = ("input", "target")

BUILT_IN = {
    task.name: replace(task, like=task.name)
    for task in (
        Task("summarization", "generation"),
        Task("bug-fixing", "generation", code=_BOTH, language="java"),
        Task("bug-detection", "classification", labels=("not buggy", "buggy")),
        Task("code-search", "ranking", code=("target",)),
        Task(
            "vulnerability-repair", "generation", code=_BOTH, language="c", tries=True, edits=True
        ),
    )
}


def task_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *plugins.offered(_GROUP)]))


def find_task(name: str) -> Task:
    """The task of this name. A kind's name stands for a plain task of that kind."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    for kind in KINDS:
        if name == kind:
            return Task(name, kind)
    if name not in plugins.offered(_GROUP):
        raise StudyError(
            f"Unknown task {name!r}. Choose from: {', '.join(task_names())}. For a task of your "
            f"own, give its kind: {', '.join(KINDS)}."
        )
    task = plugins.load(_GROUP, name)
    if not isinstance(task, Task) or task.name != name:
        raise StudyError(f"The entry point {name!r} of {_GROUP} must be a Task of that name.")
    return task
