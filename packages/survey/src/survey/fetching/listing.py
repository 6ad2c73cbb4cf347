"""The papers of one venue and year, from DBLP or Crossref."""

import json
import re
from collections.abc import Iterator
from typing import Any

from survey.errors import FetchError, SurveyError
from survey.fetching.web import SERVICES, Web
from survey.reading.exports.entries import make_entry
from survey.reading.records import Record
from survey.reading.venues import Venue, known_venue, place_of_record, venues

SOURCES = ("dblp", "crossref")
_PAGE = 1000
_INSTEAD = "Export the list from the site in a browser, and give that file instead."


def venue_named(name: str) -> Venue:
    if found := known_venue(name):
        return venues()[found]
    raise SurveyError(
        f"'{name}' is not one of {', '.join(venues())}. For another venue, give an export of it."
    )


def list_papers(web: Web, venue: Venue, year: int, source: str) -> list[Record]:
    journal = venues()[venue.issue[0]] if venue.issue and year >= venue.issue[1] else None
    if source == "crossref" and not (journal or venue).issn:
        raise SurveyError(f"Crossref lists journals only. List {venue.name} {year} from dblp.")
    lister = _dblp if source == "dblp" else _crossref
    try:
        records = _records(lister(web, venue, year))
        if journal:
            issues = _records(lister(web, journal, year))
            records += [r for r in issues if place_of_record(r).venue == venue.name]
    except FetchError as error:
        raise FetchError(f"{error}. {_INSTEAD}") from error
    if not records:
        title = SERVICES[source].title
        raise FetchError(f"{title} lists no papers for {venue.name} {year}. {_INSTEAD}")
    return records


def _records(rows: Iterator[dict[str, str]]) -> list[Record]:
    return [entry for row in rows if isinstance(entry := make_entry("", row), Record)]


def _several(value: Any) -> list[Any]:
    """DBLP gives one value bare and several as a list."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _dblp(web: Web, venue: Venue, year: int) -> Iterator[dict[str, str]]:
    def read(body: bytes) -> tuple[int, list[dict[str, str]]]:
        hits = json.loads(body)["result"]["hits"]
        return int(hits["@total"]), [_dblp_row(hit["info"]) for hit in _several(hits.get("hit"))]

    for stream in venue.dblp:
        seen: set[str] = set()
        total = 1
        while len(seen) < total:
            query = {"q": f"stream:streams/{stream}: year:{year}:", "format": "json"}
            page = web.ask("dblp", "/search/publ/api", {**query, "h": _PAGE, "f": len(seen)}, read)
            if page is None:
                raise FetchError("DBLP's search is not at its address (status 404)")
            # It may send fewer than were asked for, so only its total says when we have all.
            total, rows = page[0], [row for row in page[1] if row["key"] not in seen]
            if not rows and len(seen) < total:
                raise FetchError(f"DBLP sent only {len(seen)} of {total} papers")
            seen.update(row["key"] for row in rows)
            yield from rows


def _dblp_row(info: dict[str, Any]) -> dict[str, str]:
    people = _several(info.get("authors", {}).get("author"))
    names = (person["text"] if isinstance(person, dict) else person for person in people)
    return {
        **{name: str(info.get(name, "")) for name in ("year", "doi", "volume", "number", "pages")},
        "key": info["key"],
        "title": info["title"].removesuffix("."),
        "authors": ";".join(re.sub(r" \d{4}$", "", name) for name in names) + ";",
        "venue": ", ".join(_several(info.get("venue"))),
        "url": next(iter(_several(info.get("ee"))), ""),
        "type": "article" if info.get("type") == "Journal Articles" else info.get("type", ""),
    }


def _crossref(web: Web, venue: Venue, year: int) -> Iterator[dict[str, str]]:
    def read(body: bytes) -> tuple[int, str, list[dict[str, str]]]:
        message = json.loads(body)["message"]
        rows = [_crossref_row(work, year) for work in message["items"]]
        return int(message["total-results"]), message.get("next-cursor", ""), rows

    received, total, cursor = 0, 1, "*"
    while venue.issn and received < total:
        query = {"filter": f"from-pub-date:{year},until-pub-date:{year}", "rows": _PAGE}
        page = web.ask(
            "crossref", f"/journals/{venue.issn}/works", {**query, "cursor": cursor}, read
        )
        if page is None:
            raise FetchError(f"Crossref does not know ISSN {venue.issn}")
        total, cursor, rows = page
        if not rows and received < total:
            raise FetchError(f"Crossref sent only {received} of {total} papers")
        received += len(rows)
        yield from rows


def _crossref_row(work: dict[str, Any], year: int) -> dict[str, str]:
    people = (f"{p.get('given', '')} {p.get('family', '')}" for p in work.get("author", []))
    return {
        "key": work["DOI"],
        "doi": work["DOI"],
        "title": "".join(work.get("title", [])[:1]),
        "subtitle": "".join(work.get("subtitle", [])[:1]),
        "journal": "".join(work.get("container-title", [])[:1]),
        "authors": ";".join(people) + ";",
        "year": str(year),
        "type": "article" if work.get("type") == "journal-article" else "misc",
        "pages": work.get("page", ""),
        **{name: work.get(name, "") for name in ("abstract", "volume", "issue")},
    }
