"""What running one program's tests comes to."""

from dataclasses import dataclass

from evalkit.errors import EvalError
from evalkit.verdicts import TIMEOUT

LONGEST_MESSAGE = 2000


class ExecutionFailed(EvalError, RuntimeError):
    """A failure of ours or of the machine, which says nothing of any candidate."""


@dataclass(frozen=True)
class Outcome:
    verdict: str
    message: str = ""
    report: str = ""  # which tests passed; a candidate's must equal the fixed program's
    seconds: float = 0.0  # of processor time
    lasting: bool = True  # False where another run may end otherwise, so that it is not cached


def out_of_time(seconds: float) -> Outcome:
    return Outcome(TIMEOUT, f"The tests took over {seconds:g} s of processor time.")


def out_of_patience() -> Outcome:
    return Outcome(TIMEOUT, "The tests were still waiting at the wall-clock limit.", lasting=False)


def wall_seconds(seconds: float) -> float:
    """The backstop for a program that waits. It leaves room for a crowded machine."""
    return 20 + 10 * seconds
