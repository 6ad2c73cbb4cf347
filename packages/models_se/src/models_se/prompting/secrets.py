"""Finding keys among extra request fields, so that they are sent and never stored."""

import re
from collections.abc import Iterator
from typing import Any

HIDDEN = "[key]"
# Local servers take placeholders such as EMPTY for a key, and those also occur in code.
SHORTEST_SECRET = 16

_NAME = re.compile(
    r"(?i)(?<!cache[_-])key$|secret|passw|authorization|credential|cookie|^auth$|"
    r"(?:^|api|access|auth|bearer|session|hf|hub|ad|refresh|private)[_-]?token$"
)
_VALUE = re.compile(r"Bearer |(?:sk-|hf_|gsk_|xai-|AIza)[\w-]{12}")


def without_secrets(value: Any, is_secret: bool = False) -> Any:
    if isinstance(value, str):
        return HIDDEN if is_secret or _VALUE.match(value) else value
    if isinstance(value, list | tuple):
        return [without_secrets(each, is_secret) for each in value]
    if isinstance(value, dict):
        return {
            name: without_secrets(each, is_secret or bool(_NAME.search(str(name))))
            for name, each in value.items()
        }
    return value


def secrets_in(value: Any) -> list[str]:
    pairs = zip(_texts(value), _texts(without_secrets(value)), strict=True)
    return [text.removeprefix("Bearer ") for text, stored in pairs if text and text != stored]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts(each)
