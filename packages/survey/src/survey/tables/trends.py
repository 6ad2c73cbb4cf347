"""Included papers by year: in all, and for each venue, model and application."""

from collections.abc import Iterable, Sequence

from survey.papers import Paper, Survey
from survey.tables.tally import UNKNOWN, Cell, Tally, grouped, included, noun, with_proposals

_ESTIMATED = "Year estimated"
_NOTE = f"{_ESTIMATED}: the paper prints no year, and counts under the date of its file."


def years(survey: Survey) -> Tally:
    papers = included(survey)
    groups = {year: [p for p in papers if p.year == year] for year in _span(papers)}
    rows: list[list[Cell]] = [[str(year or UNKNOWN), group] for year, group in groups.items()]
    tally = Tally("years", "Included papers by year", ["Year", "Papers"], rows)
    return _with_estimates(tally, groups.values())


def venues(survey: Survey) -> Tally:
    groups = [*_by_venue(survey).items(), ("Total", included(survey))]
    return _by_year("venues", "Included papers by venue and year", "Venue", groups, survey)


def folded_venues(survey: Survey, most: int) -> Tally:
    """The `most` largest venues, and the others in one row. Those that tie share their fate."""
    groups = _by_venue(survey)
    unknown = [(UNKNOWN, groups.pop(UNKNOWN))] if UNKNOWN in groups else []
    kept = list(groups.items())
    if len(kept) > most + 1:
        size = len(kept[most][1])
        small = [group for _, group in kept if len(group) <= size]
        kept = kept[: len(kept) - len(small)]
        kept.append((f"{len(small)} other venues", [paper for group in small for paper in group]))
    rows = [*kept, *unknown, ("Total", included(survey))]
    return _by_year(
        "venues_folded", "Included papers by main venue and year", "Venue", rows, survey
    )


def models_by_year(survey: Survey) -> Tally:
    groups = list(grouped(included(survey), lambda paper: paper.models_used).items())
    heading = noun(survey).capitalize()
    tally = _by_year("models_by_year", f"{heading}s used, by year", heading, groups, survey)
    return with_proposals(tally, survey, 0)


def applications_by_year(survey: Survey) -> Tally:
    groups = list(grouped(included(survey), lambda paper: paper.applications).items())
    return _by_year("applications_by_year", "Applications by year", "Application", groups, survey)


def _by_venue(survey: Survey) -> dict[str, list[Paper]]:
    groups = grouped(included(survey), lambda paper: [paper.venue or UNKNOWN])
    return dict(sorted(groups.items(), key=lambda item: item[0] == UNKNOWN))


def _span(papers: Sequence[Paper]) -> list[int | None]:
    """Every year from the first to the last, so that a gap shows."""
    known = [paper.year for paper in papers if paper.year]
    span = range(min(known), max(known) + 1) if known else ()
    return [*span, *([None] if len(known) < len(papers) else [])]


def _by_year(
    name: str, title: str, heading: str, groups: Sequence[tuple[str, list[Paper]]], survey: Survey
) -> Tally:
    span = _span(included(survey))
    rows: list[list[Cell]] = [
        [label, *([p for p in group if p.year == year] for year in span), group]
        for label, group in groups
    ]
    columns = [heading, *(str(year or UNKNOWN) for year in span), "Total"]
    return _with_estimates(Tally(name, title, columns, rows), (group for _, group in groups))


def _with_estimates(tally: Tally, groups: Iterable[list[Paper]]) -> Tally:
    estimated = [[paper for paper in group if paper.year_estimated] for group in groups]
    if not any(estimated):
        return tally
    rows = [[*row, papers] for row, papers in zip(tally.rows, estimated, strict=True)]
    return Tally(tally.name, tally.title, [*tally.columns, _ESTIMATED], rows, [_NOTE])
