"""A study's report as one HTML page."""

import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import jinja2

import evalkit
from se_cli import __version__
from se_cli.errors import StudyError
from se_cli.report.formats import to_csv, to_latex
from se_cli.report.study.charts import Chart, charts
from se_cli.report.study.page.examples.packing import Packed, pack
from se_cli.report.study.page.links import examples_link, way_to_bundle
from se_cli.report.study.page.provenance import facts, without_folders
from se_cli.report.study.sections import Report
from se_cli.report.table import shown
from se_cli.study.bundle.earlier import with_example_scores
from se_cli.study.bundle.reading import INDEX, read_index
from se_cli.study.bundle.verifying import damaged_files


def html(
    report: Report,
    drawn: Mapping[str, Sequence[Chart]] | None = None,
    folder: Path | None = None,
) -> str:
    """`drawn` has each task's charts, and `folder` is where the page will lie, if that is known."""
    outcome = report.outcome
    index = read_index(outcome.root) if (outcome.root / INDEX).is_file() else None
    packed, obstacle = _examples(report, damaged_files(outcome.root) if index else [])
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("web")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {}  # unsorted: the main metric comes first
    environment.filters |= {
        "shown": shown,
        "without_folders": without_folders,
        "address": _address,
        "number_and_rest": _number_and_rest,
        "link": examples_link,
    }
    return environment.get_template("page.html").render(
        report=report,
        evidence=outcome.evidence,
        results=outcome.results,
        charts=drawn or {each.view.task: charts(each.view) for each in report.sections},
        facts=partial(facts, outcome, hashes=index.sha256 if index else {}),
        versions=index.versions if index else {},
        version=__version__,
        packed=packed,
        obstacle=obstacle,
        data={
            "testSets": packed.test_sets,
            "mostCandidates": packed.most_candidates,
            "bundle": way_to_bundle(folder, outcome.root),
            "tables": {
                table.name: {"LaTeX": to_latex(table), "CSV": to_csv(table)}
                for table in (*report.tables, *(each.summary for each in report.sections))
            },
        },
    )


def _examples(report: Report, damage: Sequence[str]) -> tuple[Packed, str | None]:
    """The examples, or else why there are none. Changed files would not explain the scores."""
    if damage:
        return Packed(), damage[0]
    try:
        outcome = with_example_scores(report.outcome)
        return pack([replace(each.view, outcome=outcome) for each in report.sections]), None
    except (StudyError, evalkit.EvalError) as error:  # such as a metric that is not installed
        return Packed(), str(error)


def _address(content: str | bytes, kind: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:{kind};base64,{b64encode(raw).decode()}"


def _number_and_rest(text: str) -> tuple[str, str]:
    """A score, and the spread and interval that follow it."""
    found = re.fullmatch(r"(\S+)( [±\[].*)", text)
    return (found[1], found[2]) if found else (text, "")
