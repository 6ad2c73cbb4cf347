"""Getting upstream files: downloads that resume and are checked, and archives unpacked safely."""

import hashlib
import lzma
import shutil
import tarfile
import time
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from filelock import FileLock

from datasets_se.errors import DataError, WorkFailed
from datasets_se.examples import Progress
from datasets_se.reading import is_web_page
from datasets_se.sources.catalogue import Download

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_PAUSES = (0, 1, 2, 4)  # seconds before each attempt
_TIMEOUT_SECONDS = 30


def mismatch(path: Path, checksum: str) -> str | None:
    """The file's real checksum if it is not the expected one."""
    algorithm, _, expected = checksum.strip().lower().rpartition(":")
    if algorithm not in ("", "sha256", "md5"):
        raise DataError(f"Give the checksum as SHA-256 in hex, or as md5:HEX, not {checksum!r}.")
    with path.open("rb") as file:
        actual = hashlib.file_digest(file, algorithm or "sha256").hexdigest()
    return None if actual == expected else actual


def fetch(download: Download, cache: Path, progress: Progress | None) -> Path:
    """The file, from the cache if it is there. A transfer that broke off goes on where it was."""
    folder = cache / hashlib.sha256(download.url.encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    path, partial = folder / download.name, folder / "partial"
    with FileLock(folder / "lock"):
        if path.exists() and not _fault(path, download):
            return path
        _transfer(download, partial, progress)
        if fault := _fault(partial, download):
            partial.unlink()
            raise DataError(f"{download.url} {fault}. Get {download.name} by hand and use --from.")
        return partial.replace(path)


def _fault(path: Path, download: Download) -> str | None:
    with path.open("rb") as file:
        if is_web_page(file.read(64)):
            return "is a web page, not data"
    if download.checksum and (actual := mismatch(path, download.checksum)):
        return f"has the wrong checksum: {actual}, where {download.checksum} is published"
    return None


def _transfer(download: Download, partial: Path, progress: Progress | None) -> None:
    import requests

    # The server's name for the version that `partial` is a part of.
    validator = partial.with_name("validator")
    for pause in _PAUSES:
        time.sleep(pause)
        headers = {"Accept-Encoding": "identity"}
        if partial.exists() and validator.exists() and (version := validator.read_text()):
            headers |= {"Range": f"bytes={partial.stat().st_size}-", "If-Range": version}
        try:
            with requests.get(
                download.url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
            ) as response:
                if response.status_code == 416:
                    partial.unlink(missing_ok=True)
                response.raise_for_status()
                with partial.open("ab" if response.status_code == 206 else "wb") as file:
                    given = response.headers
                    validator.write_text(given.get("ETag") or given.get("Last-Modified", ""))
                    length = given.get("Content-Length", "")
                    total = file.tell() + int(length) if length.isdigit() else None
                    for chunk in response.iter_content(2**16):
                        file.write(chunk)
                        if progress:
                            progress(f"Downloading {download.name}", file.tell(), total)
            return
        except requests.HTTPError:
            cause = f"HTTP {response.status_code}"
            if response.status_code in (401, 403, 404, 410):
                break
        except requests.RequestException as error:
            cause = type(error).__name__
    raise WorkFailed(
        f"Could not download {download.url} ({cause}). "
        f"Run the command again to go on, or get {download.name} by hand and use --from."
    )


def unpack(archive: Path, folder: Path) -> None:
    """Write an archive's plain files, apart from pickles, under `folder`. Links are left out."""
    with archive.open("rb") as file:
        if is_web_page(file.read(64)):
            raise DataError(f"{archive} is a web page, not an archive. Download it again.")
    try:
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                for entry in zipped.infolist():
                    if not entry.is_dir():
                        with zipped.open(entry) as content:
                            _write_member(archive, entry.filename, content, folder)
        else:
            with tarfile.open(archive) as tar:
                for member in tar:
                    if member.isfile() and (stream := tar.extractfile(member)):
                        _write_member(archive, member.name, stream, folder)
    except (
        OSError,
        EOFError,
        RuntimeError,  # a password or an unknown compression
        zipfile.BadZipFile,
        tarfile.TarError,
        zlib.error,
        lzma.LZMAError,
    ) as error:
        if getattr(error, "errno", None):
            raise
        cause = str(error).splitlines()[0].rstrip(":")
        raise DataError(f"{archive} cannot be unpacked ({cause}). Download it again.") from None


def _write_member(archive: Path, name: str, content: IO[bytes], folder: Path) -> None:
    path = folder / PurePosixPath(name.replace("\\", "/"))
    if not path.resolve().is_relative_to(folder.resolve()):
        raise DataError(f"{archive} would write outside its folder ({name}). Do not use it.")
    if path.suffix not in (".pkl", ".pickle"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
