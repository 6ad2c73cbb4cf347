"""What other packages add through entry points."""

from functools import cache
from importlib import metadata
from typing import Any

from se_cli.errors import StudyError


@cache
def offered(group: str) -> dict[str, metadata.EntryPoint]:
    """By name. Listing them runs none of their code."""
    return {point.name: point for point in metadata.entry_points(group=group)}


def load(group: str, name: str) -> Any:
    point = offered(group)[name]
    try:
        return point.load()
    except Exception as error:  # someone else's code can fail in any way
        raise StudyError(
            f"{name!r} of {group} cannot be loaded from {point.value}: {error!r}. Mend or remove "
            "the package that adds it."
        ) from error
