"""A study's report as plain parts, which the terminal and every file format then lay out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from se_cli.pipeline.cutoffs import AT_BEAM
from se_cli.report.claims import significance_notes
from se_cli.report.study.answer.caveats import on_leakage
from se_cli.report.study.answer.sentences import answer
from se_cli.report.study.literature import Literature, most_used_table
from se_cli.report.study.tables import replies
from se_cli.report.study.tables.comparisons import comparison_table
from se_cli.report.study.tables.costs import cost_table
from se_cli.report.study.tables.notes import (
    baseline_notes,
    data_notes,
    fold_notes,
    judged_notes,
    leak_notes,
    origin_notes,
    seed_counts,
)
from se_cli.report.study.tables.scores import score_table
from se_cli.report.study.tables.slices import slice_tables
from se_cli.report.study.tables.summary import summary_table
from se_cli.report.study.view import TaskView
from se_cli.report.study.warnings import task_warnings
from se_cli.report.table import Table
from se_cli.study import Outcome
from se_cli.study.analysis.findings import findings
from se_cli.study.bundle.earlier import is_superseded
from se_cli.wording import capitalized, few, listed

FAILED = "Failed: "

_MOST_SAMPLE_NOTES = 3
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
    cautions: Sequence[str]  # the notes of the summary that change how its numbers read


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
    def summary(self) -> Table:
        """One table over all tasks. A note that holds for only some of them names those."""
        tasks: dict[str, list[str]] = {}
        for section in self.sections:
            for note in section.cautions:
                tasks.setdefault(note, []).append(section.view.task.replace("-", " "))
        notes = [
            note if len(own) == len(self.sections) else f"{capitalized(listed(own))}: {note}"
            for note, own in tasks.items()
        ]
        return _summary([section.view for section in self.sections], notes)

    @property
    def tables(self) -> list[Table]:
        own = [table for section in self.sections for table in (section.summary, *section.tables)]
        own += [self.summary] if len(self.sections) > 1 else []
        return [*own, self.literature] if self.literature else own


def build_report(outcome: Outcome, literature: Literature | None = None) -> Report:
    evidence, results = outcome.evidence, outcome.results
    # Stored sentences are not verified, so these are worded anew from the numbers.
    tests = [test.reworded() for test in results.comparisons]
    worded = {"comparisons": tests, "findings": findings(results.rows, tests, evidence.cells)}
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
    if is_superseded(outcome):
        notices.append(
            "These numbers and tests are by an earlier method. `se eval verify` on the bundle "
            "lists what this release corrects."
        )
    notices += _failures(views)
    most_used = most_used_table(views, literature) if literature else None
    return Report(outcome, notices, list(map(_section, views)), most_used)


def _failures(views: Sequence[TaskView]) -> list[str]:
    """Each reason once, after the cells that it stopped."""
    labels: dict[str, list[str]] = {}
    for view in views:
        for cell in view.outcome.evidence.cells:
            if cell.error and cell.task == view.task:
                named = cell.model_copy(update={"condition": view.condition_name(cell.condition)})
                labels.setdefault(cell.error, []).append(named.label)
    return [
        f"{FAILED}{first}{f' (and {len(more)} more)' * bool(more)}. {error}"
        for error, (first, *more) in labels.items()
    ]


def task_tables(view: TaskView, spent: Sequence[replies.Spent]) -> list[Table]:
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
    spent = replies.spent_in(view)
    cautions = [*baseline_notes(view), *origin_notes(view), *judged_notes(view), *fold_notes(view)]
    if len(view.conditions) > 1 or not on_leakage(view):
        cautions += leak_notes(view)
    if view.main_heading.endswith(AT_BEAM):
        cautions.append(
            f"In {view.main_heading}, beam is the number of candidates that were given."
        )
    untrained = dict.fromkeys(row.model for row in view.scored_models if not view.cell(row).train)
    if untrained and any(map(view.is_by_roles, view.conditions)):
        cautions.append(f"Not trained here: {few(list(untrained))}.")
    if seeds := seed_counts(view):
        is_mixed = any(row.seeds == 1 for row in view.scored_models)
        cautions.append(f"{'Some scores' if is_mixed else 'Scores'} are means of {seeds} seeds.")
    each = replies.notes_on_samples(view, spent)
    cautions += each if len(each) <= _MOST_SAMPLE_NOTES else replies.note_on_all_samples(spent)
    return Section(
        view,
        answer(view),
        _summary([view], cautions),
        list(data_notes(view)),
        task_tables(view, spent),
        [each.text for each in view.outcome.results.findings if each.task == view.task],
        task_warnings(view),
        cautions,
    )


def _summary(views: Sequence[TaskView], cautions: Sequence[str]) -> Table:
    tasks = {view.task for view in views}
    tests = [test for test in views[0].outcome.results.comparisons if test.task in tasks]
    trained = [r for v in views for r in v.scored_models if v.cell(r).kind == "trained"]
    notes = significance_notes([test.as_judged() for test in tests])
    if tests and any(row.seeds == 1 for row in trained):
        who = "Models" if all(row.seeds == 1 for row in trained) else "Some models"
        notes.append(
            f"{who} were trained with one seed, so the tests leave out chance in training."
        )
    return summary_table(views, [*notes, *cautions])
