"""A small OpenAI-compatible server on loopback, for tests.

    with ChatServer(lambda request: f"```c\\n{request.code}\\n```") as server:
        chat(task, examples, ChatSettings(server.endpoint, "any-name"))

`answer` gets each Request and returns the reply's text, or a Response for anything else.
"""

import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_BLOCK = re.compile(r"^(`{3,})[^\n]*\n(.*)\n\1\Z", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Request:
    number: int  # from 0, in order of arrival
    headers: dict
    body: dict

    @property
    def question(self):
        return self.body["messages"][-1]["content"]

    @property
    def code(self):
        """What the last message has in its fenced block."""
        return _BLOCK.search(self.question)[2]


@dataclass(frozen=True)
class Response:
    status: int
    body: object  # text is sent as it is, anything else as JSON
    headers: dict = field(default_factory=dict)
    broken: bool = False  # hang up halfway through the body


def completion(content, finish_reason="stop", usage=None, **fields):
    """`usage` is the input and output tokens, or the server's whole object."""
    message = {"role": "assistant", "content": content, **fields}
    if isinstance(usage, tuple):
        usage = {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason}
    return Response(200, {"model": "test-model", "choices": [choice], "usage": usage})


def embeddings(request, vector_of):
    """Listed backwards, as a server may, and at 10 tokens a text."""
    texts = request.body["input"]
    data = [{"index": i, "embedding": vector_of(text)} for i, text in enumerate(texts)]
    return Response(200, {"data": data[::-1], "usage": {"prompt_tokens": 10 * len(texts)}})


def failure(status, message, headers=None):
    return Response(status, {"error": {"message": message}}, headers or {})


def echo(request):
    """Reply with the request's own fenced block."""
    return _BLOCK.search(request.question)[0]


class ChatServer(ThreadingHTTPServer):
    """`endpoint` is its address, and `requests` all that it was asked."""

    request_queue_size = 64

    def __init__(self, answer=echo):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.endpoint = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            request = Request(len(self.server.requests), dict(self.headers), body)
            self.server.requests.append(request)
        known = self.path == ("/v1/embeddings" if "input" in body else "/v1/chat/completions")
        response = self.server.answer(request) if known else failure(404, "Not Found")
        with suppress(ConnectionError):  # The client may have stopped waiting.
            self._send(response if isinstance(response, Response) else completion(response))

    def _send(self, response):
        text = response.body if isinstance(response.body, str) else json.dumps(response.body)
        content = text.encode()
        self.send_response(response.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if response.broken else content)

    def log_message(self, *arguments):
        pass
