"""`se eval report` and `se eval verify`."""

import dataclasses
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from se_cli.commands.eval.executing import Unconfined, Wrapper
from se_cli.commands.eval.study_options import SurveyOption
from se_cli.commands.terminal import (
    AllFlag,
    JsonFlag,
    paragraph,
    print_json,
    print_some,
    progress,
    say,
    say_command,
    warn,
)
from se_cli.report.table import printable
from se_cli.wording import counted

app = typer.Typer()

Bundle = Annotated[
    Path, typer.Argument(metavar="DIR", help="A bundle: the folder that a study wrote with --out.")
]

_NOT_COVERED = "report.html and the other files in report/"


class Format(StrEnum):
    terminal = "terminal"
    markdown = "markdown"
    csv = "csv"
    latex = "latex"
    html = "html"


@app.command()
def report(
    bundle: Bundle,
    format: Annotated[Format, typer.Option(help="What to print.")] = Format.terminal,
    out: Annotated[Path | None, typer.Option(help="Write every format to this folder.")] = None,
    survey: SurveyOption = None,
    everything: AllFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Print a finished study's report, in any format."""
    from se_cli.commands.eval.study_printing import point_to_the_rest, show_report
    from se_cli.report.study import documents
    from se_cli.report.study.folder import write_report
    from se_cli.report.study.literature import read_literature
    from se_cli.report.study.page.rendering import html
    from se_cli.report.study.sections import build_report
    from se_cli.study import read_bundle

    built = build_report(read_bundle(bundle), read_literature(survey) if survey else None)
    writers = {
        Format.markdown: documents.markdown,
        Format.csv: documents.scores_csv,
        Format.latex: documents.latex,
        Format.html: html,
    }
    page = write_report(built, out, notify=warn) if out else None
    if as_json or format is Format.terminal:
        show_report(built, as_json=as_json, everything=everything)
    else:
        typer.echo(printable(writers[format](built)), nl=False)
    if format is Format.terminal and not (as_json or everything):
        point_to_the_rest(is_written=bool(page))
    if page:
        warn(f"The report is {page}.")


@app.command()
def verify(
    bundle: Bundle,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Also run the candidates' tests again, in confinement.")
    ] = False,
    wrapper: Wrapper = None,
    unconfined: Unconfined = False,
    everything: AllFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Check a finished study's numbers. Each is computed again from the predictions."""
    from evalkit import ExecutionSettings
    from se_cli import study

    with progress() as show_progress:
        checked = study.verify(bundle, show_progress)
        if rerun and not checked.differences:
            settings = ExecutionSettings(wrapper=wrapper, unconfined=unconfined)
            changed = study.rerun_tests(bundle, settings, show_progress)
            checked = dataclasses.replace(checked, differences=changed)
    if as_json:
        found = {"verified": not checked.differences, **dataclasses.asdict(checked)}
        print_json({**found, "not_covered": f"{_NOT_COVERED}."})
    elif checked.differences:
        say(f"Not verified: {counted(len(checked.differences), 'difference')}.")
        print_some(checked.differences, everything)
    else:
        paragraph(
            f"Verified: {counted(checked.cells, 'cell')} and "
            f"{counted(checked.comparisons, 'comparison')} follow from the bundle's predictions."
        )
        if checked.failed:
            say(f"Of those cells, {checked.failed:,} had failed, and gave no numbers.")
        if rerun:
            say("Running the tests again gave the same verdicts.")
        if checked.corrections:
            say("The bundle's numbers are by an earlier method, which this release corrects:")
        print_some(checked.corrections, everything)
        paragraph(f"Not covered: {_NOT_COVERED}. To write your own from the verified numbers:")
        say_command("eval", "report", bundle, "--out", "my-report")
    if checked.differences:
        raise typer.Exit(1)
