"""A study's report as one HTML page."""

import base64
import difflib
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from se_cli.report.study.sections import Report
from se_cli.report.table import shown

if TYPE_CHECKING:
    from se_cli.report.study.charts import Chart

_WORD = re.compile(r"\s*(?:<S2SV_\w+>|\w+|\S)")


def charts_by_task(report: Report) -> dict[str, list["Chart"]]:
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
        charts=charts or charts_by_task(report),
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
