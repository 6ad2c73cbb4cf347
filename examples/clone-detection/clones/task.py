"""The task. An input is two functions, and the target is 1 if they are clones."""

from se_cli.tasks import Task

TASK = Task(
    "clone-detection",
    "classification",
    metrics=("balanced-accuracy", "f1"),
    prompt="Do these two functions do the same? Reply with one word: yes or no.",
    labels=("different", "clones"),
)
