"""A study's report as plain parts, which the terminal and every file format then lay out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from se_cli.pipeline.scoring import attributed
from se_cli.report.study.literature import Literature, most_used_table
from se_cli.report.study.tables import replies
from se_cli.report.study.tables.comparisons import comparison_table
from se_cli.report.study.tables.costs import cost_table
from se_cli.report.study.tables.notes import data_notes
from se_cli.report.study.tables.scores import score_table
from se_cli.report.study.tables.slices import slice_tables
from se_cli.report.study.view import TaskView
from se_cli.report.table import Table
from se_cli.study import Outcome
from se_cli.study.analysis.findings import findings
from se_cli.wording import listed

_DEMONSTRATION = (
    "This is a demonstration: the quick preset trains briefly on little data, so these scores say "
    "nothing about published models. For a real study, run: {command}"
)


@dataclass(frozen=True)
class Section:
    view: TaskView
    answer: Sequence[str]  # the few sentences that come first
    summary: Table  # the one compact table that follows them
    data: Sequence[str]
    tables: Sequence[Table]
    findings: Sequence[str]
    warnings: Sequence[str]


@dataclass(frozen=True)
class Report:
    outcome: Outcome
    notices: Sequence[str]
    sections: Sequence[Section]
    literature: Table | None

    @property
    def title(self) -> str:
        return self.outcome.evidence.title

    @property
    def tables(self) -> list[Table]:
        own = [table for section in self.sections for table in section.tables]
        return [*own, self.literature] if self.literature else own


def build_report(outcome: Outcome, literature: Literature | None = None) -> Report:
    evidence, results = outcome.evidence, outcome.results
    # Stored sentences are not verified, so these are worded anew from the numbers.
    tests = [test.reworded() for test in results.comparisons]
    worded = {"comparisons": tests, "findings": findings(results.rows, tests)}
    outcome = replace(outcome, results=results.model_copy(update=worded))
    views = [TaskView(outcome, task) for task in dict.fromkeys(c.task for c in evidence.cells)]
    notices = []
    if evidence.preset == "quick" and any(cell.kind == "trained" for cell in evidence.cells):
        notices.append(_DEMONSTRATION.format(command=evidence.real_study))
    notices += dict.fromkeys(
        device["warning"] for cell in evidence.cells for device in cell.devices if device["warning"]
    )
    if mirrored := dict.fromkeys(name for cell in evidence.cells for name in cell.unverified_data):
        notices.append(
            f"The data of {listed(mirrored)} came from a mirror, and is not known to be the "
            "published one."
        )
    trainings = (each for cell in evidence.cells for each in cell.provenance.get("trainings", ()))
    if hubs := dict.fromkeys(hub for t in trainings if (hub := t.get("result", {}).get("hub"))):
        notices.append(
            f"The checkpoints came from {listed(hubs)} in the place of the Hub, and are not known "
            "to be the published ones."
        )
    notices += [f"Failed: {cell.label}. {cell.error}" for cell in evidence.cells if cell.error]
    most_used = most_used_table(views, literature) if literature else None
    return Report(outcome, notices, list(map(_section, views)), most_used)


def task_tables(view: TaskView) -> list[Table]:
    spent = replies.spent_in(view)
    scores, in_all = score_table(view), replies.note_on_all_samples(spent)
    others = [*slice_tables(view), cost_table(view), replies.token_table(view, spent)]
    others.append(comparison_table(view))
    tables = [
        replace(scores, notes=[*scores.notes, *replies.notes_on_samples(view, spent)]),
        replies.sample_table(view, spent),
        *(replace(table, notes=[*table.notes, *in_all]) for table in others),
    ]
    return [table for table in tables if table.rows]


def _section(view: TaskView) -> Section:
    tables = task_tables(view)
    cells = view.outcome.evidence.cells
    warnings = [
        (row.model, warning)
        for row in view.rows
        if not row.is_baseline
        for warning in (*(w for place in row.cells for w in cells[place].warnings), *row.warnings)
    ]
    warnings += [
        (name, note)
        for row in view.rows
        for name, data in cells[row.cells[0]].provenance.get("data", {}).items()
        for note in data["notes"]
    ]
    found = [each.text for each in view.outcome.results.findings if each.task == view.task]
    return Section(
        view,
        found,
        tables[0],
        list(data_notes(view)),
        tables,
        found,
        attributed(warnings),
    )
