"""What to ask of which server. Settings are stored with results, so they never hold a key."""

import json
import math
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any
from urllib.parse import urlsplit

from models_se.errors import ModelError

_MOST_THREADS = 512
_OUR_FIELDS = {"model", "messages", "n", "stream"}


@dataclass(frozen=True)
class ChatSettings:
    """How to sample from a chat model.

    `endpoint` is the API's base address, such as http://127.0.0.1:8000/v1. `key_variable` names
    the environment variable that holds the key; without it no key is sent. `instruction` replaces
    the task's own. `extra` adds fields to each request, and a None in it removes one.
    """

    endpoint: str
    model: str
    samples: int = 1
    _: KW_ONLY
    shots: int = 0
    temperature: float = 1.0
    max_tokens: int = 2048
    concurrency: int = 4
    seed: int = 0
    key_variable: str | None = None
    retries: int = 6
    timeout: float = 600.0
    instruction: str | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        _check_endpoint(self.endpoint)
        if not self.model.strip():
            raise ModelError("The chat model has no name. Give the one that the server lists.")
        least = {"samples": 1, "shots": 0, "max_tokens": 1, "concurrency": 1, "retries": 0}
        for name, floor in least.items():
            value = getattr(self, name)
            if not isinstance(value, int) or value < floor:
                raise ModelError(f"{name} must be a whole number from {floor} up, not {value!r}.")
        if self.concurrency > _MOST_THREADS:
            raise ModelError(f"concurrency can be {_MOST_THREADS} at most, not {self.concurrency}.")
        if not 0 <= self.temperature < math.inf:
            raise ModelError(f"temperature must be 0 or more, not {self.temperature}.")
        if not 0 < self.timeout < math.inf:
            raise ModelError(f"timeout must be a positive number of seconds, not {self.timeout}.")
        # The value is not quoted back, because the usual mistake is to give the key itself.
        if self.key_variable is not None and not re.fullmatch(
            "[A-Z_][A-Z0-9_]*", self.key_variable
        ):
            raise ModelError(
                "The key variable must be the upper-case name of an environment variable, such as "
                "OPENAI_API_KEY. Put the key in that variable, never in the settings."
            )
        _check_extra(self.extra)


def _check_endpoint(endpoint: str) -> None:
    try:
        parts = urlsplit(endpoint.strip())
        usable = parts.scheme in {"http", "https"} and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ModelError(
            "The endpoint must be the http or https address of an OpenAI-compatible API, "
            "such as http://127.0.0.1:8000/v1."
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ModelError(
            "The endpoint is stored with the results, so it cannot hold a password or a query. "
            "Put the key in an environment variable and give that variable's name."
        )


def _check_extra(extra: Mapping[str, Any]) -> None:
    if taken := sorted(_OUR_FIELDS & extra.keys()):
        raise ModelError(f"extra cannot set {', '.join(taken)}. Remove it.")
    try:
        json.dumps(dict(extra), allow_nan=False, sort_keys=True)
    except (TypeError, ValueError) as error:
        raise ModelError(f"extra must hold only JSON values: {error}.") from error
