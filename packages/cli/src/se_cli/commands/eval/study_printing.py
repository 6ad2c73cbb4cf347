"""How a study's report looks in a terminal."""

from collections.abc import Sequence

from se_cli.commands.terminal import (
    paragraph,
    print_answer,
    print_json,
    print_table,
    say,
    warn,
)
from se_cli.report.study import records
from se_cli.report.study.sections import FAILED, Report
from se_cli.report.study.warnings import warnings_over_tasks

_MOST_FAILURES = 3


def show_report(report: Report, *, as_json: bool, everything: bool) -> None:
    warnings = [warning for section in report.sections for warning in section.warnings]
    if len(report.sections) > 1 and not (as_json or everything):
        warnings = warnings_over_tasks([section.view for section in report.sections])
    for warning in warnings:
        warn(f"Warning: {warning}")
    if as_json:
        print_json(records.as_json(report))
        return
    say(report.title)
    if len(report.sections) == 1:
        print_answer(report.sections[0].answer)
    else:
        print_answer(f"{each.view.title}. {' '.join(each.answer)}" for each in report.sections)
    print_table(report.summary, compact=True)
    for section in report.sections if everything else ():
        for table in section.tables:
            print_table(table)
        if section.findings:
            say(f"{section.view.title}: findings")
            print_answer(section.findings)
    if report.literature:
        print_table(report.literature, compact=not everything)
    _show_notices(report.notices, everything)


def point_to_the_rest(*, is_written: bool) -> None:
    writing = "" if is_written else " --out DIR writes them, with a page to explore."
    paragraph(f"--all prints every table.{writing}")


def _show_notices(notices: Sequence[str], everything: bool) -> None:
    failures = [notice for notice in notices if notice.startswith(FAILED)]
    hidden = [] if everything else failures[_MOST_FAILURES:]
    for notice in notices:
        if notice not in hidden:
            text, run, command = notice.partition(" run: ")
            paragraph(text + run)
            if command:  # on a line of its own, to be copied
                say(f"  {command}")
    if hidden:
        paragraph(f"Other cells failed for {len(hidden)} more reasons, which --all prints.")
