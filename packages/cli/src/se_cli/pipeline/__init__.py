"""The one way from examples to numbers, which every command and study takes.

examples -> system -> raw predictions -> task prepares -> metrics -> comparisons
"""

from se_cli.pipeline.evaluating import Evaluation, evaluate
from se_cli.pipeline.reading import Layout
from se_cli.pipeline.systems.system import Request, System

__all__ = ["Evaluation", "Layout", "Request", "System", "evaluate"]
