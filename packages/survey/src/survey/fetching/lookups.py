"""What each service knows of a paper's open copies."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote
from xml.etree import ElementTree

from survey.fetching.web import NotAvailable, Web
from survey.reading.records import Record, title_key

_ATOM = "{http://www.w3.org/2005/Atom}"


class Link(NamedTuple):
    url: str
    version: str  # a preprint can differ from the published paper


class Found(NamedTuple):
    links: Sequence[Link] = ()
    abstract: str = ""


def _links(places: list[Any], field: str) -> list[Link]:
    # A location without this field has only a landing page.
    return [Link(p[field], p.get("version") or "unknown") for p in places if p and p.get(field)]


def _openalex(web: Web, record: Record) -> Found | None:
    def read(body: bytes) -> Found:
        work = json.loads(body)
        others = [place for place in work.get("locations") or [] if place.get("is_oa")]
        index = work.get("abstract_inverted_index") or {}
        words = sorted((place, word) for word, places in index.items() for place in places)
        links = _links([work.get("best_oa_location"), *others], "pdf_url")
        return Found(links, " ".join(word for _, word in words))

    return web.ask("openalex", f"/works/doi:{quote(record.doi)}", {}, read) if record.doi else None


def _unpaywall(web: Web, record: Record) -> Found | None:
    def read(body: bytes) -> Found:
        return Found(_links(json.loads(body)["oa_locations"], "url_for_pdf"))

    if not (record.doi and web.email):
        return None
    return web.ask("unpaywall", f"/v2/{quote(record.doi)}", {}, read)


def _semantic_scholar(web: Web, record: Record) -> Found | None:
    def read(body: bytes) -> Found:
        paper = json.loads(body) or {}
        return Found(_links([paper.get("openAccessPdf")], "url"), paper.get("abstract") or "")

    if not record.doi:
        return None
    path = f"/graph/v1/paper/DOI:{quote(record.doi)}"
    return web.ask("semanticscholar", path, {"fields": "abstract,openAccessPdf"}, read)


def _arxiv(web: Web, record: Record) -> Found | None:
    def read(body: bytes) -> Found:
        feed = ElementTree.fromstring(body)
        if feed.tag != f"{_ATOM}feed":
            raise ValueError("not a feed")
        for entry in feed.iter(f"{_ATOM}entry"):
            # An error, too, comes as a feed of one entry.
            if "/api/errors" in entry.findtext(f"{_ATOM}id", ""):
                raise NotAvailable("arXiv refused the search")
            if title_key(entry.findtext(f"{_ATOM}title", "")) == title_key(record.title):
                pdfs = entry.findall(f"{_ATOM}link[@title='pdf']")
                links = [Link(link.attrib["href"], "preprint") for link in pdfs]
                return Found(links, " ".join(entry.findtext(f"{_ATOM}summary", "").split()))
        return Found()

    words = " ".join(re.findall(r"\w+", record.title))
    return web.ask(
        "arxiv", "/api/query", {"search_query": f'ti:"{words}"', "max_results": 20}, read
    )


# In the order in which they are tried.
LOOKUPS: dict[str, Callable[[Web, Record], Found | None]] = {
    "openalex": _openalex,
    "unpaywall": _unpaywall,
    "semanticscholar": _semantic_scholar,
    "arxiv": _arxiv,
}
