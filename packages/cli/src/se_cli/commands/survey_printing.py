"""How `se survey` prints a survey and a paper."""

import sys
import textwrap
from collections import defaultdict
from dataclasses import replace

import typer

from se_cli.commands.terminal import print_table, say, warn
from se_cli.report.survey.summary import Summary
from se_cli.report.survey.tallies import LEAST_STUDIED
from se_cli.report.table import Table, shown
from survey import Evidence, Paper, Survey

_CLOSE_CALLS_SHOWN = 15
_QUOTES_SHOWN = 4
_WIDTH = 100
_TITLE_WIDTH = 45


def print_problems(survey: Survey) -> None:
    for paper in survey.papers:
        if paper.status == "unreadable":
            warn(f"Unreadable: {paper.file} ({paper.reason}).")
    for entry in survey.skipped:
        if entry.kind == "unreadable":
            warn(f"Unreadable entry: {entry.source} ({entry.detail}).")
    for warning in survey.warnings:
        warn(f"Warning: {warning}")


def print_summary(summary: Summary) -> None:
    for name in ("close_calls", *summary.tallies):
        table = summary.tables[name]
        if name == "least_studied":
            _print_least_studied(table)
        elif name == "close_calls" and table.rows:
            print_table(_abridged(table))
        elif table.rows:
            print_table(table)
    say(summary.headline)


def _abridged(close_calls: Table) -> Table:
    rows = [
        [paper, textwrap.shorten(str(title), _TITLE_WIDTH, placeholder="…"), *rest]
        for paper, title, *rest in close_calls.rows[:_CLOSE_CALLS_SHOWN]
    ]
    hidden = len(close_calls.rows) - len(rows)
    notes = [f"And {hidden} more; --out lists them all."] if hidden else []
    return replace(close_calls, rows=rows, notes=notes)


def _print_least_studied(table: Table) -> None:
    """As running text, since a small survey leaves a hundred applications unstudied."""
    say(table.title)
    for number in range(LEAST_STUDIED, -1, -1):
        if names := [str(name) for name, papers in table.rows if papers == number]:
            label = {0: "No paper", 1: "1 paper"}.get(number, f"{number} papers")
            _paragraph(f"{label} ({len(names)}): {', '.join(names)}.", "  ")
    say()


def print_paper(paper: Paper, *, everything: bool) -> None:
    say(paper.title)
    facts = {
        "Id": paper.id,
        "Venue": f"{paper.venue or 'unknown'}, {paper.year or 'year unknown'}",
        "DOI": paper.doi,
        "Status": f"{paper.status}: {paper.reason}",
        "Judged by": paper.basis,
        "Applications": ", ".join(paper.applications),
        "Used": ", ".join(paper.models_used),
        "Mentioned": ", ".join(paper.models_mentioned),
        "Coincidences": ", ".join(paper.coincidences),
        "Datasets": ", ".join(paper.datasets),
        "Close call": "; ".join(paper.close_calls.values()),
        "A person decided": ", ".join(paper.decided),
        "Note": paper.note,
        "Sources": ", ".join(paper.sources),
    }
    for label, value in facts.items():
        if value:
            say(f"  {label}: {value}")
    groups: dict[str, list[Evidence]] = defaultdict(list)
    for quote in paper.evidence:
        groups[f"{quote.name} ({_verdict(paper, quote)})"].append(quote)
    for heading in sorted(groups, key=lambda heading: not heading.endswith("(used)")):
        say()
        say(heading)
        sentences: dict[tuple[int | None, str], Evidence] = {}
        for quote in sorted(groups[heading], key=lambda quote: quote.role != "used"):
            sentences.setdefault((quote.page, quote.sentence), quote)
        quotes = list(sentences.values())
        for quote in quotes if everything else quotes[:_QUOTES_SHOWN]:
            _print_quote(quote)
        if not everything and len(quotes) > _QUOTES_SHOWN:
            say(f"  And {len(quotes) - _QUOTES_SHOWN} more; --all prints them.")


def _verdict(paper: Paper, quote: Evidence) -> str:
    if quote.kind != "model":
        return quote.kind
    if quote.name in paper.models_used:
        return "used"
    return "mentioned" if quote.name in paper.models_mentioned else "coincidence"


def _print_quote(quote: Evidence) -> None:
    page = f"page {quote.page}, " if quote.page else ""
    say(f"  {page}{quote.section}: {quote.cue}")
    text, term = quote.sentence, shown(quote.sentence[quote.start : quote.end])
    for line in textwrap.wrap(shown(text), _WIDTH - 4, break_on_hyphens=False):
        bold = typer.style(term, bold=True) if sys.stdout.isatty() else term
        typer.echo("    " + line.replace(term, bold))


def _paragraph(text: str, indent: str) -> None:
    for line in textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent * 2):
        say(line)
