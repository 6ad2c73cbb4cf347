from .evaluating import Evaluation, evaluate
from .reading import Layout
from .systems.system import Request, System

__all__ = ["Evaluation", "Layout", "Request", "System", "evaluate"]
