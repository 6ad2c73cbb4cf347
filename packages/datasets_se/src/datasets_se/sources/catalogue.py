"""What is known of each published dataset, read from catalogue.toml."""

import difflib
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from types import MappingProxyType
from typing import Any
from urllib.parse import urlsplit

from datasets_se.errors import DataError


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def without_secrets(url: str) -> str:
    """An address without its password and query, where a key may stand."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise DataError(f"{url!r} is not an address.") from None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@dataclass(frozen=True)
class Download:
    url: str
    bytes: int | None = None
    checksum: str | None = None
    mirror_of: str | None = None
    """Where `url` is a user's address or local path: the name of the file that it stands for."""

    @property
    def name(self) -> str:
        return self.mirror_of or self.url.rpartition("/")[2]


@dataclass(frozen=True, kw_only=True)
class Source:
    """A published dataset. `splits` has the published counts, if it was published with splits."""

    name: str
    title: str
    task: str
    language: str
    licence: str
    citation: str
    layout: str
    reader: str
    splits: Mapping[str, int] = field(default_factory=dict)
    hub: tuple[str, ...] = ()
    downloads: tuple[Download, ...] = ()
    checksums: Mapping[str, str] = field(default_factory=dict)
    within: str = ""
    parts: Mapping[str, float | Mapping[str, float]] = field(default_factory=dict)
    split_by: str | None = None
    shares: tuple[float, ...] = (80, 10, 10)
    notes: tuple[str, ...] = ()
    revision: str | None = None
    """The commit of the Hub repository, where one is known."""
    by_hand: str = ""
    """Where to turn when the download fails."""
    second_source: str = ""
    """Other files that would serve in the place of the download."""
    download_variant: str | None = None
    variants_from: str = ""
    """Where the variants are that the download does not hold."""
    version: int = 1
    """Raised whenever the same files give other examples than before."""

    @property
    def download_bytes(self) -> int | None:
        sizes = [download.bytes for download in self.downloads]
        return sum(filter(None, sizes)) if sizes and all(sizes) else None


def source_from(name: str, entry: Mapping[str, Any]) -> Source:
    values: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in entry.items()}
    base = values.pop("base_url", "")
    downloads = [Download(**{**d, "url": base + d["url"]}) for d in values.get("downloads", ())]
    values["downloads"] = tuple(downloads)
    known = {download.name: download.checksum for download in downloads if download.checksum}
    values["checksums"] = known | values.get("checksums", {})
    return Source(name=name, **values)


@cache
def catalogue() -> Mapping[str, Source]:
    """The published datasets by name. Needs no network."""
    entries = tomllib.loads(
        files("datasets_se.sources").joinpath("catalogue.toml").read_text("utf-8")
    )
    return MappingProxyType({name: source_from(name, entry) for name, entry in entries.items()})


def published(name: str, advice: str = "") -> Source:
    if entry := catalogue().get(name):
        return entry
    close = difflib.get_close_matches(name.lower(), catalogue(), n=1)
    raise DataError(
        f"Unknown dataset {name!r}. "
        + (f"Did you mean {close[0]}? " if close else "")
        + f"`se data list` shows the names.{advice}"
    )
