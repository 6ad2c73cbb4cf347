"""A survey as tables and as the object that `--json` prints and survey.json holds."""

from dataclasses import dataclass, replace
from typing import Any

from se_cli import __version__
from se_cli.report.survey import prisma, tallies
from se_cli.report.survey.tallies import Tally
from se_cli.report.table import Table
from survey import Paper, Survey

FORMAT = 1
# Scripts find the same fields whatever the keywords are about.
_JSON_FIELDS = {"Keyword": "Model", "Most used keyword": "Most used model"}


@dataclass(frozen=True)
class Summary:
    survey: Survey
    tallies: dict[str, Tally]
    tables: dict[str, Table]  # the tallies as numbers, and the lists of papers

    @property
    def headline(self) -> str:
        papers = self.survey.papers
        parts = [
            f"{sum(paper.status == status for paper in papers)} {status}"
            for status in ("included", "excluded", "unreadable")
        ]
        text = f"{len(papers)} paper{'s' * (len(papers) != 1)}: {', '.join(parts)}."
        if without := sum(paper.file is None for paper in papers):
            text += f" Judged by title and abstract alone, for want of a PDF: {without}."
        return text

    def as_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": __version__,
            "inputs": dict(self.survey.inputs),
            "keywords": self.survey.keywords,
            "papers": [paper_json(paper) for paper in self.survey.papers],
            "skipped": [vars(entry) for entry in self.survey.skipped],
            "warnings": self.survey.warnings,
            "tables": {name: _table_json(self.tables[name]) for name in self.tallies},
        }


def _table_json(table: Table) -> dict[str, Any]:
    return replace(table, columns=[_JSON_FIELDS.get(c, c) for c in table.columns]).as_json()


def paper_json(paper: Paper) -> dict[str, Any]:
    return {**vars(paper), "evidence": [vars(quote) for quote in paper.evidence]}


def summarize(survey: Survey, *, every_keyword: bool = False) -> Summary:
    counts = [
        tallies.models(survey, every_keyword=every_keyword),
        tallies.applications(survey),
        tallies.venues(survey),
        tallies.top_models(survey),
        tallies.top_datasets(survey),
        tallies.least_studied(survey),
        prisma.flow(survey),
    ]
    tables = [_close_calls(survey), *(t.table() for t in counts), _papers(survey), _skipped(survey)]
    return Summary(survey, {t.name: t for t in counts}, {table.name: table for table in tables})


def _close_calls(survey: Survey) -> Table:
    rows = [
        [paper.id, paper.title, paper.status, "; ".join(paper.close_calls.values())]
        for paper in survey.papers
        if paper.close_calls
    ]
    return Table("close_calls", "Close calls", ["Paper", "Title", "Status", "In doubt"], rows)


def _papers(survey: Survey) -> Table:
    fields = (
        *("id", "title", "venue", "year", "track", "doi", "status", "reason", "basis"),
        *("applications", "models_used", "models_mentioned", "datasets", "decided", "sources"),
    )
    values = ([getattr(paper, field) for field in fields] for paper in survey.papers)
    rows = [["; ".join(v) if isinstance(v, tuple) else v for v in row] for row in values]
    return Table("papers", "All papers", ["paper", *fields[1:]], rows)


def _skipped(survey: Survey) -> Table:
    rows = [[entry.source, entry.kind, entry.detail] for entry in survey.skipped]
    return Table("skipped", "Entries set aside", ["Entry", "Kind", "Title or cause"], rows)
