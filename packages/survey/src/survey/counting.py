"""A whole survey: files in, labelled papers out."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from survey.errors import SurveyError
from survey.labelling.keywords import read_keywords
from survey.labelling.proposing import with_one_spelling
from survey.labelling.screening import Labels, Screener
from survey.labelling.taxonomy import load_taxonomy
from survey.papers import Paper, Progress, Skipped, Survey
from survey.reading.discovery import discover
from survey.reading.document import from_abstract
from survey.reading.exports import read_export
from survey.reading.extraction import TIME_LIMIT, Extracted, extract
from survey.reading.imprint import doi_of, place_of
from survey.reading.merging import Group, Pdf, merge
from survey.reading.records import Record, title_key
from survey.reading.venues import (
    Place,
    place_of_folder,
    place_of_record,
)
from survey.review.decisions import Directory, apply_decisions, read_decisions

StrPath = str | os.PathLike[str]


def count(
    paths: StrPath | Iterable[StrPath],
    *,
    keywords: StrPath | Sequence[str] | None = None,
    taxonomy: StrPath | None = None,
    decisions: StrPath | None = None,
    main_track: bool = False,
    cache: StrPath | None = None,
    time_limit: float = TIME_LIMIT,
    progress: Progress | None = None,
) -> Survey:
    """Survey PDFs, folders of them and bibliography exports.

    `keywords` is a file or a list of its lines, and takes the place of the built-in models.
    `main_track` excludes workshop and companion papers. `cache` is a folder for extracted text,
    and `time_limit` the seconds that one PDF may take.
    """
    known = load_taxonomy(Path(taxonomy) if taxonomy else None)
    screener = Screener(known, as_keywords(keywords))
    rulings, remarks = read_decisions(Path(decisions)) if decisions else ([], [])
    files, exports = discover(as_paths(paths))
    entries = {str(export): read_export(export) for export in exports}
    records = [e for found in entries.values() for e in found if isinstance(e, Record)]

    pdfs = []
    with closing(extract(files, Path(cache) if cache else None, time_limit)) as texts:
        for extracted in texts:
            pdfs.append(_screen(extracted, screener))
            if progress:
                progress("Reading PDFs", len(pdfs), len(files))
    groups, papers = merge(records, pdfs), []
    for group in groups:
        papers.append(_paper(group, screener, main_track))
        if progress and records:
            progress("Reading records", len(papers), len(groups))

    papers = with_one_spelling(papers)
    names = [*screener.models, *known.applications, *known.datasets]
    names += {name for paper in papers for name in paper.proposed}
    papers, warnings = apply_decisions(_with_unique_ids(papers), rulings, names)
    papers.sort(key=lambda p: ("status" not in p.close_calls, not p.close_calls, p.id.casefold()))
    return Survey(
        papers=tuple(papers),
        skipped=tuple(e for found in entries.values() for e in found if isinstance(e, Skipped)),
        inputs={name: len(found) for name, found in entries.items()}
        | ({"PDF files": len(files)} if files else {}),
        keywords=tuple(name for name, model in screener.models.items() if model.reported),
        applications=tuple(known.applications),
        warnings=(*remarks, *warnings),
        about_models=screener.about_models,
    )


def find_paper(survey: Survey, name: str) -> Paper:
    """The paper with this id, file, entry key, DOI or title, or the only one with these words."""
    found = [survey.papers[i] for i in Directory(survey.papers).look_up(name)]
    if not found and (words := title_key(name)):
        found = [paper for paper in survey.papers if words in title_key(paper.title + paper.id)]
    if not found:
        raise SurveyError(f"No paper here is '{name}'. Give its id, file, DOI or title.")
    if len(found) > 1:
        ids = ", ".join(paper.id for paper in found[:10])
        raise SurveyError(f"'{name}' fits {len(found)} papers, such as {ids}. Give one id.")
    return found[0]


def as_paths(paths: StrPath | Iterable[StrPath]) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(p) for p in paths]


def as_keywords(keywords: StrPath | Sequence[str] | None) -> dict[str, list[str]] | None:
    if keywords is None:
        return None
    return read_keywords(Path(keywords) if isinstance(keywords, str | os.PathLike) else keywords)


def _screen(extracted: Extracted, screener: Screener) -> Pdf:
    document = extracted.document
    if document is None:
        return Pdf(extracted.path, extracted.digest, Labels("unreadable", extracted.problem))
    return Pdf(
        extracted.path,
        extracted.digest,
        screener.screen(document),
        document.title,
        document.first_page[:1200],
        doi_of(document),
        place_of(document),
        tuple(document.authors),
    )


def _paper(group: Group, screener: Screener, main_track: bool) -> Paper:
    record = group.record()
    # Of several copies, read one that can be read, and the published one before a preprint.
    pdfs = sorted(group.pdfs, key=lambda pdf: (pdf.labels.status == "unreadable", not pdf.doi))
    places = [*(place_of_folder(pdf.path) for pdf in pdfs), *(pdf.place for pdf in pdfs)]
    if record:
        places.insert(0, place_of_record(record))
    place = next((place for place in places if place.venue), Place())
    dated = min(places, key=lambda place: (not place.year, place.year_estimated))
    record = record or Record(source="", title=pdfs[0].title or pdfs[0].path.stem)
    labels = (
        pdfs[0].labels if pdfs else screener.screen(from_abstract(record.title, record.abstract))
    )
    labels = screener.in_year(labels, None if dated.year_estimated else dated.year)
    if main_track and place.side_track:
        labels = replace(labels, status="excluded", reason="not in a main track", close_calls={})
    paper = Paper(
        id=pdfs[0].path.stem if pdfs else record.key or record.doi or title_key(record.title)[:40],
        file=str(pdfs[0].path) if pdfs else None,
        title=record.title,
        authors=record.authors or next((pdf.authors for pdf in pdfs if pdf.authors), ()),
        year=dated.year,
        year_estimated=dated.year_estimated,
        venue=place.venue,
        track="other" if place.side_track else "main",
        doi=record.doi or next((pdf.doi for pdf in pdfs if pdf.doi), None),
        basis="full text" if pdfs else "title and abstract" if record.abstract else "title",
        sources=(*(r.source for r in group.records), *(str(pdf.path) for pdf in pdfs)),
        abstract=record.abstract,
        citation={
            **record.details,
            **{"key": record.key, "type": record.type, "container": record.container},
        },
        **vars(labels),
    )
    return replace(paper, basis="nothing") if labels.status == "unreadable" else paper


def _with_unique_ids(papers: Sequence[Paper]) -> list[Paper]:
    """Papers that share a name get their folder, DOI or title too, which reruns keep."""
    uses = Counter(paper.id.casefold() for paper in papers)
    taken: Counter[str] = Counter()
    unique = []
    for paper in papers:
        name = paper.id
        if uses[name.casefold()] > 1:
            name = "/".join(Path(paper.file).with_suffix("").parts[-3:]) if paper.file else ""
            name = name or paper.doi or f"{paper.id}-{title_key(paper.title)[:24]}"
        taken[name.casefold()] += 1
        copy = taken[name.casefold()]
        unique.append(replace(paper, id=name if copy == 1 else f"{name}-{copy}"))
    return unique
