"""A loopback server that stands in for the Hugging Face Hub and for the datasets' hosts.

    with serving(tmp_path) as hosts:
        hosts.add_model("microsoft/codebert-base", folder)
        lay_out_sources(hosts, shared)
        subprocess.run(["se", ...], env=os.environ | hosts.environment())

huggingface_hub reads its variables once, on import. Within this process, use `redirect`.
"""

import hashlib
import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import datasets_se
from tests.rehearsal import layouts

_API = r"/api/(model|dataset)s/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+)(?:/(.+))?)?"
_RESOLVE = r"/(datasets/)?([^/]+/[^/]+)/resolve/([^/]+)/(.+)"


@dataclass
class Hosts:
    folder: Path
    url: str = ""
    requests: list[tuple[str, str]] = field(default_factory=list)
    """The method and path of each request, in order."""
    failures: dict[str, int] = field(default_factory=dict)
    """A path that holds one of these texts is answered with that status."""
    repositories: dict[tuple[str, str], Path] = field(default_factory=dict)

    @property
    def files(self):
        """What lies in this folder is served below `url`/files/."""
        return self.folder / "files"

    @property
    def mirrors(self):
        return self.folder / "mirrors.toml"

    def add_model(self, repository, folder):
        self.repositories["model", repository] = Path(folder)

    def add_dataset(self, repository, folder):
        self.repositories["dataset", repository] = Path(folder)

    def environment(self):
        """Sends a command here, with caches of its own: stand-ins must not reach the user's."""
        cache = self.folder / "cache"
        return {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(cache / "huggingface"),
            "HF_HUB_CACHE": str(cache / "huggingface" / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "XDG_CACHE_HOME": str(cache),
            "no_proxy": "127.0.0.1",
            "SE_MIRRORS": str(self.mirrors) if self.mirrors.exists() else "",
        }

    def redirect(self, monkeypatch):
        """Send this process here, and those that it starts. Call it after `lay_out_sources`."""
        from huggingface_hub import constants
        from huggingface_hub.hf_api import api

        environment = self.environment()
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        template = self.url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", self.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", environment["HF_HUB_CACHE"])
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(api, "endpoint", self.url)


@contextmanager
def serving(folder):
    hosts = Hosts(Path(folder))
    hosts.files.mkdir(parents=True, exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.hosts, hosts.url = hosts, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hosts
        finally:
            server.shutdown()


def lay_out_sources(hosts, shared=None):
    """Serve every source of the `paper` preset, and return the mirrors file for them.

    Rows are cut from the samples in the folder `shared`, or made up if that is None. Sources on
    the Hub are served as its repositories, and need no mirror.
    """
    samples = Path(shared) / "datasets" / "data" if shared else None
    tables = []
    for name, lay_out in layouts.SOURCES.items():
        source, folder = datasets_se.catalogue()[name], hosts.files / name
        folder.mkdir(exist_ok=True)
        lay_out(folder, samples)
        if source.hub:
            hosts.add_dataset(source.hub[0], folder)
        for download in source.downloads:
            checksum = hashlib.sha256((folder / download.name).read_bytes()).hexdigest()
            tables.append(
                f'[{name}."{download.name}"]\n'
                f'address = "{hosts.url}/files/{name}/{download.name}"\n'
                f'checksum = "{checksum}"\n'
            )
    hosts.mirrors.write_text("\n".join(tables))
    return hosts.mirrors


def _listed(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def _tag(*paths):
    """Changes when a file does, without reading gigabytes of weights."""
    marks = [(str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha1(repr(marks).encode()).hexdigest()


def _commit(revision, files):
    """Any pinned commit is taken to exist."""
    return revision if re.fullmatch("[0-9a-f]{40}", revision or "") else _tag(*files.values())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hosts, path = self.server.hosts, unquote(urlsplit(self.path).path)
        hosts.requests.append((self.command, path))
        if statuses := [status for text, status in hosts.failures.items() if text in path]:
            return self._start(statuses[0])
        if path.startswith("/files/"):
            return self._file(_listed(hosts.files).get(path.removeprefix("/files/")), {})
        if match := re.fullmatch(_API, path):
            kind, repository, call, revision, name = match.groups()
        elif match := re.fullmatch(_RESOLVE, path):
            kind, call = "dataset" if match[1] else "model", "resolve"
            repository, revision, name = match.groups()[1:]
        else:
            return self._start(404)
        if (kind, repository) not in hosts.repositories:
            return self._start(404, headers={"X-Error-Code": "RepoNotFound"})
        files = _listed(hosts.repositories[kind, repository])
        commit = _commit(revision, files)
        if call == "resolve":
            return self._file(files.get(name), {"X-Repo-Commit": commit})
        if call == "tree":
            return self._tree(files, f"{name}/" if name else "")
        siblings = [{"rfilename": n, "size": file.stat().st_size} for n, file in files.items()]
        info = {"id": repository, "sha": commit, "private": False, "gated": False, "tags": []}
        return self._json(info | {"siblings": siblings})

    do_HEAD = do_GET

    def _tree(self, files, folder):
        entries = [
            {"type": "file", "path": name, "size": file.stat().st_size, "oid": _tag(file)}
            for name, file in files.items()
            if name.startswith(folder)
        ]
        return self._json(entries) if entries else self._file(None, {})

    def _start(self, status, length=0, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": length, **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _json(self, value):
        body = json.dumps(value).encode()
        self._start(200, len(body), {"Content-Type": "application/json"})
        if self.command == "GET":
            self.wfile.write(body)

    def _file(self, path, headers):
        if path is None:
            self._start(404, headers=headers | {"X-Error-Code": "EntryNotFound"})
            return
        size = path.stat().st_size
        start, end = 0, size
        headers = headers | {"ETag": f'"{_tag(path)}"', "Accept-Ranges": "bytes"}
        if part := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            start, end = int(part[1]), min(size, int(part[2] or size) + 1)
            headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
        self._start(206 if part else 200, end - start, headers)
        if self.command == "GET" and end > start:
            with path.open("rb") as file, suppress(ConnectionError):
                self.connection.sendfile(file, start, end - start)

    def log_message(self, *_):
        pass
