"""Papers and records as a BibTeX file."""

import re
from collections import Counter
from collections.abc import Iterable

from survey.papers import Paper
from survey.reading.discovery import OUTPUT_MARK
from survey.reading.exports.authors import for_bibtex
from survey.reading.exports.latex import LIGATURE, to_latex
from survey.reading.records import Record

_DETAILS = ("volume", "number", "pages", "publisher", "note")


def to_bibtex(papers: Iterable[Paper]) -> str:
    """The papers as a BibTeX file. A survey of the folder that holds it passes it over."""
    records = [
        Record(
            source="",
            key=paper.citation.get("key") or paper.id,
            title=paper.title,
            authors=paper.authors,
            year=paper.year,
            container=paper.citation.get("container") or paper.venue or "",
            doi=paper.doi,
            abstract=paper.abstract,
            type=paper.citation.get("type", "misc"),
            details={**paper.citation, "note": "Year estimated" * paper.year_estimated},
        )
        for paper in papers
    ]
    return f"{OUTPUT_MARK}\n\n{write_records(records)}"


def write_records(records: Iterable[Record]) -> str:
    entries, taken = [], set()
    copies: Counter[str] = Counter()
    for record in records:
        key = stem = re.sub(r"[^\w:./-]+", "-", record.key, flags=re.ASCII).strip("-") or "paper"
        while key.lower() in taken:
            copies[stem] += 1
            key = f"{stem}-{copies[stem] + 1}"
        taken.add(key.lower())
        container = {"article": "journal", "misc": "howpublished"}.get(record.type, "booktitle")
        texts = {
            "title": record.title,
            container: record.container,
            "year": str(record.year or ""),
            **{n: record.details.get(n, "") for n in _DETAILS},
            "abstract": record.abstract,
        }
        fields = {"author": " and ".join(map(_author, record.authors))}
        fields |= {name: to_latex(text) for name, text in texts.items()}
        for name in ("title", "abstract"):
            fields[name] = LIGATURE.sub(r"\g<0>{}", fields[name])
        fields["title"] = f"{{{fields['title']}}}"  # keeps the capitals of names
        links = {"doi": record.doi or "", "url": record.details.get("url", "")}
        fields |= {name: re.sub(r"[\s{}\\]", "", link) for name, link in links.items()}
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        entries.append(f"@{record.type}{{{key},\n{lines}}}\n")
    return "\n".join(entries)


def _author(name: str) -> str:
    """Braces keep a body's name whole, where BibTeX would split it or stop at its commas."""
    text = to_latex(for_bibtex(name))
    return f"{{{text}}}" if " and " in name.lower() or name.count(",") > 2 else text
