"""The folder that `se survey count --out` writes."""

import os
from collections.abc import Iterable
from pathlib import Path

from se_cli.errors import StudyError
from se_cli.files import replacing, write_json, write_text
from se_cli.report.survey import charts
from se_cli.report.survey.page import page
from se_cli.report.survey.summary import Summary
from se_cli.report.survey.tallies import included
from se_cli.report.table import to_csv, to_latex, to_markdown
from survey import to_bibtex

PAGE = "survey.html"


def write_folder(summary: Summary, folder: Path, inputs: Iterable[Path]) -> None:
    """Write every form of the survey, unless that would replace one of its `inputs`."""
    names = {PAGE, "survey.json", "included.bib", *(f"{name}.csv" for name in summary.tables)}
    names |= {f"{name}.{ending}" for name in summary.tallies for ending in ("md", "tex")}
    targets = {os.path.realpath(folder / name).casefold() for name in names}
    for path in inputs:
        if os.path.realpath(path).casefold() in targets:
            raise StudyError(f"Writing to {folder} would replace {path}. Choose another --out.")
    for name, table in summary.tables.items():
        write_text(folder / f"{name}.csv", to_csv(table))
        if name in summary.tallies:  # the lists of papers are too wide and long for an article
            write_text(folder / f"{name}.md", to_markdown(table))
            write_text(folder / f"{name}.tex", to_latex(table))
    write_text(folder / "included.bib", to_bibtex(included(summary.survey)))
    write_text(folder / PAGE, page(summary))
    for name, content in charts.charts(summary):
        with replacing(folder / name) as file:
            file.buffer.write(content)
    write_json(folder / "survey.json", summary.as_json())
