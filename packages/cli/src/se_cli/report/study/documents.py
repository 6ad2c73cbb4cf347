"""A study's report as Markdown, LaTeX and CSV."""

from collections.abc import Iterable

from se_cli.report.formats import latex_text, markdown_text, to_csv, to_latex, to_markdown
from se_cli.report.study.records import numeric_tables
from se_cli.report.study.sections import Report


def markdown(report: Report) -> str:
    parts = [f"# {markdown_text(report.title)}", *map(markdown_text, report.notices)]
    for section in report.sections:
        parts += [f"## {markdown_text(section.view.title)}"]
        parts.append(_bullets(section.answer))
        parts += [to_markdown(table).rstrip() for table in (section.summary, *section.tables)]
        for heading, lines in (("Findings", section.findings), ("Warnings", section.warnings)):
            if lines:
                parts += [f"### {heading}", _bullets(lines)]
    if report.literature:
        parts.append(to_markdown(report.literature).rstrip())
    return "\n\n".join(parts) + "\n"


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {markdown_text(line)}" for line in lines)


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
        parts += [latex_text(line) + r"\par" for line in (*section.answer, *section.warnings)]
        parts += [*map(to_latex, (section.summary, *section.tables)), r"\clearpage"]
        if section.findings:
            parts.append(r"\subsubsection*{Findings}")
            parts += [latex_text(line) + r"\par" for line in section.findings]
    if report.literature:
        parts.append(to_latex(report.literature))
    return "\n".join([*parts, r"\end{document}"]) + "\n"


def scores_csv(report: Report) -> str:
    return to_csv(next(numeric_tables(report.outcome)))
