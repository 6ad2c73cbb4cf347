"""Naming the venue and year of a record, a folder or a first page."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from survey.reading.records import Record, find_doi, find_year

_ISSUE_JOURNALS = ("PACMPL", "PACMSE")
_SIDE_TRACK = re.compile(
    r"workshop|companion|new ideas|in practice|in society|education and training|doctoral|forum"
    r"|demonstration|\bposter\b|\b(?:nier|seip|seis|seet)\b",
    re.IGNORECASE,
)
# A name that goes on in one of these ways is another venue's: "... Engineering and Knowledge ...".
_GOES_ON = re.compile(r" (?:and (?!evolution|applications$)|for |advances|research|of )")
_IMPRINT = re.compile(
    r"©|\(c\) ?\d{4}|copyright|proceedings of|\bproc\. |preprint submitted|publication date|\bvol\."
    r"|\bLNCS\b|\barXiv:\d|(?:accepted|published|appear) (?:at|in|by|for)|manuscript no"
    r"|^\d{4} .*(?:conference|symposium|workshop)|\(\d{4}\) \d+[\d:–-]* *$",
    re.IGNORECASE,
)
_SHORT_FORM = re.compile(
    r"^([A-Z][A-Za-z/-]*[A-Z](?: Companion)?) ?(?:[’'] ?(\d\d)|(20\d\d))(?: Companion)?, ", re.M
)
_ARCHIVES = ("10.5281/", "10.6084/", "10.17605/", "10.17632/")  # DOIs of replication packages


@dataclass(frozen=True)
class Venue:
    name: str
    acronyms: Sequence[str]
    names: Sequence[str]
    dblp: Sequence[str]
    doi: str = ""
    issn: str = ""
    issue: tuple[str, int] | None = None


@dataclass(frozen=True)
class Place:
    venue: str | None = None
    year: int | None = None
    side_track: bool = False


@cache
def venues() -> Mapping[str, Venue]:
    data = tomllib.loads((Path(__file__).parents[1] / "data" / "venues.toml").read_text("utf-8"))
    return {name: Venue(name, **fields) for name, fields in data.items()}


def known_venue(text: str, issue: str = "") -> str | None:
    """The venue that a text names, if it is one of ours. `issue` is a journal's issue number."""
    words = " ".join(re.findall(r"\w+", text.lower().replace("&", " and ")))
    matches = [
        (len(name), venue.name)
        for venue in venues().values()
        for name in venue.names
        if (at := f" {words} ".find(f" {name} ")) >= 0
        and not (name.endswith("engineering") and _GOES_ON.match(words, at + len(name)))
    ]
    name = max(matches)[1] if matches else _by_acronym(text)
    if name in _ISSUE_JOURNALS:
        conference = re.search(r"PLDI|OOPSLA|POPL|FSE|ISSTA", f"{issue.upper()} {text}")
        return _by_acronym(conference[0]) if conference else name
    return name


def _by_acronym(text: str) -> str | None:
    tokens = re.findall(r"[A-Za-z]+", text)
    alone = len(tokens) == 1 or text.upper().startswith("ESEC")
    for token in tokens:
        for venue in venues().values():
            if token in venue.acronyms or (alone and token.upper() in venue.acronyms):
                return venue.name
    return None


def _by_doi(doi: str | None) -> str | None:
    for venue in venues().values():
        ends_here = "" if venue.doi.endswith(".") else "(?![a-z])"
        if doi and venue.doi and venue.doi in doi and re.search(venue.doi + ends_here, doi):
            return venue.name
    return None


def place_of_record(record: Record) -> Place:
    if record.is_preprint:
        return Place("arXiv" if "10.2139" not in (record.doi or "") else "SSRN", record.year)
    written = f"{record.container} {record.details.get('series', '')}".strip()
    venue = (
        known_venue(record.container, record.details.get("number", ""))
        or known_venue(record.details.get("series", ""))
        or _by_doi(record.doi)
    )
    side = bool(_SIDE_TRACK.search(written) or "@" in written or record.title.startswith("Poster:"))
    return Place(venue or _short_name(record.container), record.year, side)


def _short_name(container: str) -> str | None:
    """Another venue's acronym if it gives one, so that its years fall in one row."""
    acronym = re.search(
        r"\((\w[\w/-]*[A-Z]\w*)\)|(?:^|, )(\w[\w/-]*[A-Z]\w*) (?:'\d\d|20\d\d)\b", container
    )
    if acronym:
        return acronym[1] or acronym[2]
    return (
        re.sub(r"^Proceedings of the |\b(?:(?:19|20)\d\d|\d+(?:st|nd|rd|th)) ", "", container)
        or None
    )


def place_of_folder(path: Path) -> Place:
    """From .../ICSE/2022/paper.pdf, .../2022/ICSE/paper.pdf or .../icse-2022/paper.pdf."""
    *_, above, folder = ("", "", *path.absolute().parent.parts)
    if re.fullmatch(r"(19|20)\d\d", folder):
        named = re.fullmatch(r"[A-Z][\w-]*[A-Z]", above)
        return Place(known_venue(above) or (above if named else None), int(folder))
    if (venue := known_venue(folder)) and re.fullmatch(
        r"(?i)[a-z]+(\W?fse)?[ _-]?(\d{4})?", folder
    ):
        return Place(venue, find_year(folder) or (find_year(above) if above.isdigit() else None))
    return Place()


def doi_of_page(page: str) -> str | None:
    page = re.sub(r"(10\.1007/978[\d-]+) (?=\d)", r"\1_", page)  # LNCS draws its _ as a rule
    dois = (find_doi(line) for line in page.split("\n") if "10." in line)
    # A DOI that a line break has cut short ends at a mark, or has no digit after its prefix.
    whole = (doi for doi in dois if doi and re.search(r"/.*\d.*\w$", doi))
    return next((doi for doi in whole if not doi.startswith(_ARCHIVES)), None)


def place_of_page(page: str) -> Place:
    """From the publisher's lines alone: a venue that the text discusses is not the paper's."""
    lines = page.strip().split("\n")
    imprint = [line for line in lines if _IMPRINT.search(line)]
    short = _SHORT_FORM.search(page)
    if short and not short[1].startswith(("Conference", "CONF")):
        year = int(short[3] or f"20{short[2]}")
        side = "Companion" in short[0] or bool(_SIDE_TRACK.search(short[1]))
        return Place(known_venue(short[1]) or short[1], year, side)
    named = next((line for line in imprint if known_venue(line)), "")
    venue = known_venue(named) or _by_doi(doi_of_page(page))
    if not venue and (series := re.search(r"\(Eds?\.\): ([A-Z]\S+) \d{4}", page)):
        venue = series[1]
    if not venue and any(line.startswith("arXiv:") for line in imprint):
        venue = "arXiv"
    # Identifiers hold digits that look like years.
    dated = (
        re.sub(r"\S*(?:10\.\d{4}|arXiv:|\d{4}-\d{3})\S*", "", line) for line in [named, *imprint]
    )
    return Place(
        venue, next(filter(None, map(find_year, dated)), None), bool(_SIDE_TRACK.search(named))
    )
