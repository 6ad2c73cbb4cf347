"""Fetching a checkpoint, from a small stand-in for the Hub on loopback."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

COMMIT = "b" * 40
FILES = {
    "config.json": b'{"model_type": "t5"}',
    "model.safetensors": bytes(1000),
    "pytorch_model.bin": bytes(2000),
    "vocab.json": b"{}",
}
# The Hub's client reads its address when it is imported, so it gets a process of its own.
FETCH = """
import sys
from models_se import ModelError
from models_se.catalogue.names import describe, files_of
try:
    info = describe("codet5")
    names = sorted(path.name for path in files_of(info).iterdir())
except ModelError as error:
    sys.exit(str(error))
print(info.revision, info.download_bytes, *names)
"""


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        siblings = [{"rfilename": name, "size": len(content)} for name, content in FILES.items()]
        listing = {"id": "Salesforce/codet5-base", "sha": COMMIT, "siblings": siblings}
        content = FILES.get(name) or json.dumps(listing).encode()
        self.server.asked.append(name)
        self.send_response(403 if name in self.server.refused else 200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.refused = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_goes_on_after_a_failure_and_is_then_used_offline(hub, tmp_path):
    def fetch():
        environment = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        environment |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": tmp_path}
        hub.asked.clear()
        command = [sys.executable, "-c", FETCH]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    hub.refused = ["model.safetensors"]
    assert "Salesforce/codet5-base cannot be fetched" in fetch().stderr
    hub.refused, names = [], "config.json model.safetensors vocab.json"
    assert fetch().stdout == f"{COMMIT} 1000 {names}\n"
    assert fetch().stdout == f"{COMMIT} 0 {names}\n"
    assert hub.asked == []
