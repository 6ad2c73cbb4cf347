"""The error type of se_cli."""


class StudyError(Exception):
    """A call, study file, store or bundle that cannot be used. The message names the next step."""


class StudyFailed(StudyError, RuntimeError):
    """Work that failed though it was asked for rightly. It may succeed another time."""
