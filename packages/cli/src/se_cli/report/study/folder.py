"""Every form of a study's report, written to one folder."""

from collections.abc import Iterable
from pathlib import Path

from se_cli.outputs import Notify, log_note, writing_to
from se_cli.report.formats import to_csv, write_tables
from se_cli.report.study.charts import charts
from se_cli.report.study.documents import latex, markdown
from se_cli.report.study.page.rendering import html
from se_cli.report.study.records import numeric_tables
from se_cli.report.study.sections import Report


def write_report(
    report: Report, folder: Path, *, inputs: Iterable[Path] = (), notify: Notify = log_note
) -> Path:
    """Write every form of the report in place of an earlier one, and return the page's path."""
    drawn = {section.view.task: charts(section.view) for section in report.sections}
    bundle = report.outcome.root
    with writing_to(folder, kind="report", inputs=inputs, notify=notify, within=bundle) as out:
        out.text("report.html", html(report, drawn, folder))
        out.text("report.md", markdown(report))
        out.text("report.tex", latex(report))
        for table in numeric_tables(report.outcome):
            out.text(f"{table.name}.csv", to_csv(table))
        write_tables(report.tables, out, "tables")
        for chart in (chart for own in drawn.values() for chart in own):
            out.text(f"charts/{chart.name}.svg", chart.svg)
            out.bytes(f"charts/{chart.name}.pdf", chart.pdf)
    return folder / "report.html"
