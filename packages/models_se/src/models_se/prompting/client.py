"""One chat completion over HTTP: the key, retries, and what each failure means."""

import os
import random
import re
import threading
from collections.abc import Mapping
from typing import Any

import requests
from requests.adapters import HTTPAdapter
from urllib3.exceptions import MaxRetryError

from models_se.errors import ModelError, ModelRunError
from models_se.prompting.cache import Reply
from models_se.prompting.settings import ChatSettings

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 120.0
_CONNECT_SECONDS = 15.0
# Local servers take placeholders such as EMPTY for a key, and those also occur in code.
_SHORTEST_SECRET = 16
_TRANSIENT = {408, 409, 429, 500, 502, 503, 504, 529}
# Servers share no error code for a prompt that is too long or filtered, only such words.
_ABOUT_THE_PROMPT = re.compile(
    r"context[ _](?:length|size|window)|max(?:imum)?[ _-]model[ _-]len|prompt has \d+ tokens|"
    r"(?:prompt|input|request) is too long|content[ _](?:filter|management|policy)",
    re.IGNORECASE,
)


class PromptRefusedError(ModelError):
    """The server will not take this prompt, though it may take the others."""


class Client:
    """Shared by the threads of one run."""

    def __init__(self, settings: ChatSettings) -> None:
        base = settings.endpoint.strip().rstrip("/").removesuffix("/chat/completions")
        self.url = f"{base}/chat/completions"
        self._settings = settings
        self._closed = threading.Event()
        self._reached = False
        self._limit_field = "max_tokens"
        self._session = requests.Session()
        self._session.mount(self.url, HTTPAdapter(pool_maxsize=settings.concurrency))

    def close(self) -> None:
        self._closed.set()
        self._session.close()

    def complete(self, body: Mapping[str, Any]) -> Reply:
        limit_field = self._limit_field
        response = self._post({limit_field if k == "max_tokens" else k: v for k, v in body.items()})
        if response.status_code == 200:
            return self._reply(response)
        # OpenAI's reasoning models take only the newer name, which many servers ignore.
        asks_for_newer = "Use 'max_completion_tokens'" in response.text
        if asks_for_newer and limit_field == "max_tokens":
            self._limit_field = "max_completion_tokens"
            return self.complete(body)
        raise self._refusal(response)

    def _post(self, body: Mapping[str, Any]) -> requests.Response:
        # urllib3's Retry neither repeats a reply that breaks off midway nor wakes when a run stops.
        for attempt in range(self._settings.retries + 1):
            pause = FIRST_PAUSE * 2 ** min(attempt, 10) * random.uniform(1, 1.5)
            try:
                response = self._send(body)
            except requests.RequestException as error:
                problem = self._network_problem(error)
            else:
                self._reached = True
                if response.status_code not in _TRANSIENT or _about_the_prompt(response):
                    return response
                problem = self._complaint(response)
                asked = response.headers.get("Retry-After", "")
                pause = float(asked) if re.fullmatch(r"\d+(\.\d+)?", asked) else pause
            if attempt == self._settings.retries or self._closed.wait(min(pause, LONGEST_PAUSE)):
                break
        raise ModelRunError(
            f"{self.url} failed after {attempt} retries: {problem}. "
            "Run the same command again to go on, with less concurrency if the server is busy."
        )

    def _send(self, body: Mapping[str, Any]) -> requests.Response:
        timeout = self._settings.timeout
        return self._session.post(
            self.url,
            json=body,
            auth=self._authorize,
            timeout=(min(timeout, _CONNECT_SECONDS), timeout),
            allow_redirects=False,  # The user's code goes only where the user sent it.
        )

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, since requests would otherwise send a password from ~/.netrc."""
        if key := self._key():
            request.headers["Authorization"] = f"Bearer {key}"
        return request

    def _key(self) -> str:
        """Read on use, so that a run whose replies are all cached needs no key."""
        name = self._settings.key_variable
        if name is None:
            return ""
        key = os.environ.get(name, "").strip()
        if not key:
            raise ModelError(f"The environment variable {name} is not set. Put the API key in it.")
        if not (key.isascii() and key.isprintable()):
            raise ModelError(f"{name} holds characters that no API key has. Copy the key again.")
        return key

    def _network_problem(self, error: requests.RequestException) -> str:
        """Describe a failure worth a retry. An address that never answered is a wrong one."""
        cause = error.args[0] if error.args else error
        never_connected = isinstance(cause, MaxRetryError)
        if isinstance(error, ValueError) or (never_connected and not self._reached):
            reason = re.sub(r"^.*Failed to [^:]*: ", "", str(getattr(cause, "reason", cause)))
            raise ModelError(
                f"Cannot connect to {self.url}: {reason}. "
                "Check the address, and that the server is running."
            ) from error
        if isinstance(error, requests.Timeout):
            return f"no reply within {self._settings.timeout:g} s"
        return "the connection was lost"

    def _reply(self, response: requests.Response) -> Reply:
        try:
            completion = response.json()
            choice = completion["choices"][0]
            content = choice["message"].get("content") or choice["message"].get("refusal") or ""
            if not isinstance(content, str):
                content = "".join(part["text"] for part in content if part["type"] == "text")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelRunError(
                f"{self.url} did not send a chat completion: {self._complaint(response)}. "
                "Check that the endpoint is an OpenAI-compatible API; most end in /v1."
            ) from error
        if len(key := self._key()) >= _SHORTEST_SECRET:
            content = content.replace(key, "[key]")
        model = completion.get("model") or self._settings.model
        return Reply(content, str(choice.get("finish_reason") or ""), str(model))

    def _refusal(self, response: requests.Response) -> ModelError:
        complaint = self._complaint(response)
        if _about_the_prompt(response):
            return PromptRefusedError(complaint)
        if response.status_code in {401, 403}:
            name = self._settings.key_variable
            advice = (
                f"Check the key in {name}."
                if name
                else "No key was sent: put it in an environment variable and give that name."
            )
        elif response.status_code in {404, 405}:
            advice = "Check the model's name and the endpoint; most end in /v1."
        elif response.is_redirect:
            advice = "Redirects are not followed: give the final address as the endpoint."
        else:
            advice = "Check the model's name and the settings."
        kind = ModelRunError if response.status_code >= 500 else ModelError
        return kind(f"{self.url} answered {complaint}. {advice}")

    def _complaint(self, response: requests.Response) -> str:
        """The status and the server's own words, on one line and without the key."""
        try:
            said = response.json()
        except ValueError:
            said = response.text
        for name in ("error", "detail", "message"):
            said = said.get(name, said) if isinstance(said, dict) else said
        words = str(said).replace(key, "[key]") if (key := self._key()) else str(said)
        line = "".join(filter(str.isprintable, " ".join(words.split())))[:300].rstrip(".")
        return f"HTTP {response.status_code}" + (f" ({line})" if line else "")


def _about_the_prompt(response: requests.Response) -> bool:
    status = response.status_code
    return status == 413 or (
        status in {400, 422, 500} and bool(_ABOUT_THE_PROMPT.search(response.text))
    )
