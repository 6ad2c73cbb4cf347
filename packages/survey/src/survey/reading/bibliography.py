"""BibTeX, biblatex, RIS and CSV exports to records. Every entry is accounted for."""

import html
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from survey.errors import SurveyError
from survey.papers import Skipped
from survey.reading.records import Record, find_doi, find_year
from survey.reading.textfiles import read_table, read_text

Entry = Record | Skipped

# Each field under the names that the exporters give it, in order of preference.
_NAMES = {
    "title": "title document_title primary_title article_title paper_title item_title",
    "authors": "author authors first_authors author_full_names author_names",
    "year": "year publication_year date issue_date publication_date",
    "container": "booktitle journal journaltitle secondary_title journal_name publication_title"
    " source_title proceedings_title venue eventtitle conference_name alternate_title3"
    " alternate_title1 alternate_title2 archiveprefix eprinttype",
    "doi": "doi item_doi url ee link urls",
    "abstract": "abstract abstract_note notes_abstract",
    "key": "id key bibtex_key eid",
    "type": "entry_type type_of_reference item_type document_type content_type type",
    "volume": "volume",
    "number": "number issue",
    "pages": "pages",
    "publisher": "publisher",
    "series": "series",
    "url": "url link urls ee",
    "file": "file file_attachments file_attachments1",
    "eprint": "eprint",
    "eprinttype": "eprinttype archiveprefix",
}
_DETAILS = (
    "volume",
    "number",
    "pages",
    "publisher",
    "series",
    "url",
    "file",
    "eprint",
    "eprinttype",
)
_VERBATIM = {"doi", "url", "ee", "file", "eprint", "pages"}
_TYPES = {
    "software": r"software|comp$|computer ?program|artifact",
    "dataset": r"data$|dataset|dbase",
    "proceedings": r"proceedings$|editorship|conference review|editorial|erratum",
    "inproceedings": r"inproceedings|conf|cpaper",
    "article": r"article|e?jour|review",
    "incollection": r"incollection|inbook|chap|book ?(?:section|chapter)",
    "book": r"book$",
    "phdthesis": r"phdthesis|thes",
    "techreport": r"techreport|report|rprt",
}
_FRONT_MATTER = re.compile(
    r"""\W*(?:\w+\ \d{4}\W+)?(?:
      (?:(?:author|subject)s?'?\ )?index(?:\ of\ authors)? | (?:table\ of\ )?contents | toc
    | (?:half\ )?title\ page(?:\ \w{1,3})?
    | (?:front|back)\ ?(?:matter|cover) | cover(?:\ page|\ art)?
    | copyright(?:\ page|\ notice|\ information)? | preface | foreword | editorial(?:\ board)?
    | (?:[\w-]+\ ){0,4}(?:committees?|reviewers|sponsors|supporters)(?:\ list|\ members)?
    | (?:conference\ )?organi[sz](?:ation|ers) | keynotes? | masthead | blank\ page
    | (?:welcome\ )?message\ from\ .* | welcome(?:\ message|\ from\ .*)? | proceedings(?:\ of\ .*)?
    | (?:guest\ )?editorial:.* | (?:introduction\ to|preface\ to)\ the\ special\ .*
    | (?:erratum|corrigendum|correction)(?:\ to\b|:).*
    )(?:\W+\w+\ \d{4})?\W*""",
    re.VERBOSE | re.IGNORECASE,
)
_MARKUP = re.compile(
    r"</?(?:(?P<block>(?:jats:)?(?:p|br|li|ul|ol|div|h\d|title|sec))"
    r"|(?:jats|mml):[\w-]+|i|b|em|strong|su[bp]|inf|span|a|tt|code|sc|scp|italic|bold|monospace)"
    r"(?: [^<>]*=[^<>]*)? ?/?>"
)
_BIBTEX_START = re.compile(r"^[ \t]*@\w+\s*[{(]", re.MULTILINE)
_RIS_START = re.compile(r"^TY\s+[-–—]", re.MULTILINE)
_RIS_TAG = re.compile(r"^([A-Z][A-Z\d])[^\S\n]{1,3}[-–—](?:[^\S\n]|$)", re.MULTILINE)


def read_bibliography(path: Path) -> list[Entry]:
    readers = {".bib": _bibtex, ".bibtex": _bibtex, ".ris": _ris, ".csv": _csv, ".tsv": _csv}
    if path.suffix.lower() not in {*readers, ".txt"}:
        raise SurveyError(f"{path} is neither a PDF nor a .bib, .ris or .csv export.")
    text = read_text(path)
    by_content = (
        _ris if _RIS_START.search(text) else _bibtex if _BIBTEX_START.search(text) else _csv
    )
    entries = list(readers.get(path.suffix.lower(), by_content)(path, text))
    if not entries:
        raise SurveyError(
            f"{path} holds no entries in the format that its name says. Export it again, or give"
            " it the right ending: .bib, .ris, or .csv with a title column."
        )
    return entries


def make_entry(source: str, fields: Mapping[str, str]) -> Entry:
    """An entry from fields under any exporter's names. Authors are separated by semicolons."""

    def values(name: str) -> list[str]:
        return [fields[column] for column in _NAMES[name].split() if fields.get(column)]

    def first(name: str) -> str:
        return next(iter(values(name)), "")

    title = without_markup(first("title"))
    if not title:
        return Skipped(source, "unreadable", "it has no title")
    if subtitle := without_markup(fields.get("subtitle", "")):
        title = f"{title}: {subtitle}"
    kind = next(
        (k for k, words in _TYPES.items() if re.match(words, first("type").lower())), "misc"
    )
    if kind in ("software", "dataset"):
        return Skipped(source, "artifact", title)
    if kind == "proceedings" or _FRONT_MATTER.fullmatch(title):
        return Skipped(source, "front matter", title)
    abstract = without_markup(first("abstract"))
    return Record(
        source=source,
        key=first("key"),
        title=title,
        authors=tuple(
            filter(None, map(without_markup, html.unescape(first("authors")).split(";")))
        ),
        year=next(filter(None, map(find_year, values("year"))), None),
        container=without_markup(first("container")),
        doi=next(filter(None, map(find_doi, values("doi"))), None),
        abstract="" if abstract == "[No abstract available]" else abstract,
        type=kind,
        details={name: first(name) for name in _DETAILS if first(name)},
    )


def without_markup(text: str) -> str:
    return " ".join(html.unescape(_MARKUP.sub(lambda tag: " " * bool(tag["block"]), text)).split())


def _bibtex(path: Path, text: str) -> Iterator[Entry]:
    from survey.reading.bibtex import parse

    for line, fields in parse(text, verbatim=_VERBATIM):
        source = f"{path}:{line}"
        if isinstance(fields, str):
            yield Skipped(source, "unreadable", fields)
        else:
            yield make_entry(source, fields)


def _ris(path: Path, text: str) -> Iterator[Entry]:
    import rispy

    # One record at a time, so that each has its line and a broken one cannot vanish.
    line = 1
    for piece in re.split(r"(?m)^(?=TY  - )|(?<=^ER  - )", _RIS_TAG.sub(r"\1  - ", text)):
        if tag := _RIS_TAG.search(piece):
            first_line = line + piece.count("\n", 0, tag.start())
            source = f"{path}:{first_line}"
            if parsed := rispy.loads(piece) if tag[1] == "TY" else []:
                yield make_entry(source, _ris_fields(parsed[0]))
            else:
                yield Skipped(source, "unreadable", "it lacks its TY line or its ER line")
        line += piece.count("\n")


def _ris_fields(record: Mapping[str, object]) -> dict[str, str]:
    return {
        name: ";".join(value) if isinstance(value, list) else value
        for name, value in record.items()
        if isinstance(value, str | list)
    }


def _csv(path: Path, text: str) -> Iterator[Entry]:
    if _RIS_START.match(text.lstrip()) or _BIBTEX_START.match(text.lstrip()):
        return
    titles = _NAMES["title"].split()
    _, rows = read_table(path, text, lambda names: any(n in titles for n in names)) or ([], [])
    for line, cells in rows:
        if cells[""]:
            yield Skipped(f"{path}:{line}", "unreadable", "it has more cells than the header")
        else:
            yield make_entry(f"{path}:{line}", cells)
