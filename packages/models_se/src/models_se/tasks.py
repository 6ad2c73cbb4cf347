"""The tasks, and the plain mappings that go in and come out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from models_se.errors import ModelError

Example = Mapping[str, Any]
"""`id`, `input` and, for training or as a search candidate, `target`."""

Prediction = dict[str, Any]
"""`id` and `outputs`, best first, each with `value` and `score`."""

Progress = Callable[[str, int, int | None], None]
Head = Literal["generation", "classification", "retrieval"]

HEADS: Mapping[str, Head] = {
    "summarization": "generation",
    "bug-fixing": "generation",
    "bug-detection": "classification",
    "code-search": "retrieval",
    "vulnerability-repair": "generation",
    # Any other task goes by its kind.
    "generation": "generation",
    "classification": "classification",
    "ranking": "retrieval",
}


def no_progress(label: str, done: int, total: int | None) -> None:
    pass


def head_of(task: str) -> Head:
    if task not in HEADS:
        raise ModelError(f"Unknown task {task!r}. Choose one of {', '.join(HEADS)}.")
    return HEADS[task]


def check_examples(
    examples: Sequence[Example], what: str, *, texts: Sequence[str], labelled: bool = False
) -> None:
    """Every example needs an id of its own, text in the fields `texts`, and perhaps a label."""
    seen = set()
    for number, example in enumerate(examples, 1):
        name = example.get("id")
        if not isinstance(name, str | int):
            raise ModelError(f"Example {number} of the {what} has no id.")
        if name in seen:
            raise ModelError(f"The id {name!r} occurs twice in the {what}. Ids must be unique.")
        seen.add(name)
        for field in texts:
            if not isinstance(example.get(field), str):
                raise ModelError(
                    f"Example {name!r} of the {what} has no text as its {field}. "
                    "Check that the data is for this task."
                )
        if labelled and example.get("target") not in (0, 1, "0", "1"):
            raise ModelError(
                f"Example {name!r} of the {what} has a target other than 0 or 1. "
                "Check that the data is for bug detection."
            )
