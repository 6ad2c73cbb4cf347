"""What a task is, and the form in which its answers are compared."""

from se_cli.tasks.preparing import prepare_predictions, prepare_references
from se_cli.tasks.registry import find_task, task_names
from se_cli.tasks.task import Task

__all__ = ["Task", "find_task", "prepare_predictions", "prepare_references", "task_names"]
