"""The verdicts that a candidate repair can have."""

PLAUSIBLE, FAILS, TIMEOUT, UNCOMPILABLE, UNJUDGED = VERDICTS = (
    "plausible",
    "fails",
    "timeout",
    "uncompilable",
    "unjudged",
)
RELEASED = "released"  # in `judged_with`, for a verdict that was only read
