"""One self-contained page: a count opens its papers, and a paper its quotations."""

from pathlib import Path
from typing import Any

import jinja2

from se_cli import __version__
from se_cli.report.survey.summary import Summary
from se_cli.report.survey.tallies import Cell, Tally
from survey import Paper

_BAR_COLUMNS = {"models": 1, "applications": 1}


def page(summary: Summary) -> str:
    survey = summary.survey
    # The script finds what a count counts by its place in this one list.
    places = {id(item): i for i, item in enumerate([*survey.papers, *survey.skipped])}

    def cell(value: Cell) -> dict[str, Any]:
        if isinstance(value, list):
            return {"count": len(value), "places": ",".join(str(places[id(v)]) for v in value)}
        return {"count": value} if isinstance(value, int) else {"text": value}

    def table(tally: Tally) -> dict[str, Any]:
        rows = [[cell(value) for value in row] for row in tally.rows]
        bar = _BAR_COLUMNS.get(tally.name)
        longest = max((row[bar]["count"] for row in rows), default=0) if bar else 0
        numeric = ["count" in value for value in rows[0]] if rows else []
        return {**vars(tally), "rows": rows, "bar": bar, "longest": longest, "numeric": numeric}

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        headline=summary.headline,
        version=__version__,
        keywords=survey.keywords,
        warnings=survey.warnings,
        tables=[table(tally) for tally in summary.tallies.values()],
        close_calls=[(i, p) for i, p in enumerate(survey.papers) if p.close_calls],
        everything=cell(list(survey.papers)),
        items=[*map(_item, survey.papers), *map(vars, survey.skipped)],
    )


def _item(paper: Paper) -> dict[str, Any]:
    # Split here, since a browser counts characters beyond U+FFFF twice.
    quotes = [
        [
            *(q.kind, q.name, q.role, q.cue, q.page, q.section),
            *(q.sentence[: q.start], q.sentence[q.start : q.end], q.sentence[q.end :]),
        ]
        for q in paper.evidence
    ]
    return {**vars(paper), "evidence": quotes, "citation": None}
