"""A study's report as Markdown, LaTeX, CSV and one HTML page."""

import base64
import difflib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from se_cli.outputs import Notify, log_note, writing_to
from se_cli.report.study.records import numeric_tables
from se_cli.report.study.sections import Report
from se_cli.report.table import (
    latex_text,
    markdown_text,
    shown,
    to_csv,
    to_latex,
    to_markdown,
    write_tables,
)

if TYPE_CHECKING:
    from se_cli.report.study.charts import Chart

_WORD = re.compile(r"\s*(?:<S2SV_\w+>|\w+|\S)")


def markdown(report: Report) -> str:
    parts = [f"# {markdown_text(report.title)}", *map(markdown_text, report.notices)]
    for section in report.sections:
        parts += [f"## {markdown_text(section.view.title)}"]
        parts += [to_markdown(table).rstrip() for table in section.tables]
        for heading, lines in (("Findings", section.findings), ("Warnings", section.warnings)):
            if lines:
                parts += [f"### {heading}", "\n".join(f"- {markdown_text(x)}" for x in lines)]
    if report.literature:
        parts.append(to_markdown(report.literature).rstrip())
    return "\n\n".join(parts) + "\n"


def latex(report: Report) -> str:
    """A whole document. Each table in it can be lifted into an article that loads booktabs."""
    parts = [
        r"\documentclass{article}",
        r"\usepackage[T1]{fontenc}",
        r"\usepackage{booktabs,graphicx}",
        r"\usepackage[a3paper,margin=2cm]{geometry}",
        r"\begin{document}",
        rf"\section*{{{latex_text(report.title)}}}",
        *(latex_text(notice) + r"\par" for notice in report.notices),
    ]
    for section in report.sections:
        parts.append(rf"\subsection*{{{latex_text(section.view.title)}}}")
        parts += [latex_text(line) + r"\par" for line in (*section.findings, *section.warnings)]
        parts += [*map(to_latex, section.tables), r"\clearpage"]
    if report.literature:
        parts.append(to_latex(report.literature))
    return "\n".join([*parts, r"\end{document}"]) + "\n"


def scores_csv(report: Report) -> str:
    return to_csv(next(numeric_tables(report.outcome)))


def _charts(report: Report) -> dict[str, list["Chart"]]:
    from se_cli.report.study.charts import charts

    return {section.view.task: charts(section.view) for section in report.sections}


def html(report: Report, charts: Mapping[str, Sequence["Chart"]] | None = None) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"shown": shown, "diff": _diff, "image": _image}
    return environment.get_template("page.html").render(
        report=report,
        evidence=report.outcome.evidence,
        results=report.outcome.results,
        charts=charts or _charts(report),
    )


def _image(svg: str) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


def _diff(after: str, before: str) -> Iterator[tuple[str, str]]:
    """Runs of words, each with the HTML element that marks it: del, ins or span."""
    old, new = _WORD.findall(before), _WORD.findall(after)
    old_words, new_words = ([word.strip() for word in words] for words in (old, new))
    matcher = difflib.SequenceMatcher(None, old_words, new_words, autojunk=False)
    for change, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if change in ("delete", "replace"):
            yield "del", "".join(old[old_start:old_end])
        if change != "delete":
            yield "span" if change == "equal" else "ins", "".join(new[new_start:new_end])


def write_report(
    report: Report, folder: Path, *, inputs: Iterable[Path] = (), notify: Notify = log_note
) -> Path:
    """Write every form of the report in place of an earlier one, and return the page's path."""
    charts, bundle = _charts(report), report.outcome.root
    with writing_to(folder, kind="report", inputs=inputs, notify=notify, within=bundle) as out:
        out.text("report.html", html(report, charts))
        out.text("report.md", markdown(report))
        out.text("report.tex", latex(report))
        for table in numeric_tables(report.outcome):
            out.text(f"{table.name}.csv", to_csv(table))
        write_tables(report.tables, out, "tables")
        for chart in (chart for own in charts.values() for chart in own):
            out.text(f"charts/{chart.name}.svg", chart.svg)
            out.bytes(f"charts/{chart.name}.pdf", chart.pdf)
    return folder / "report.html"
