"""The parts of a report on some files' scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalkit import Comparison
from se_cli.outputs import Notify, log_note, writing_to
from se_cli.pipeline import Evaluation
from se_cli.report.claims import significance_notes
from se_cli.report.formats import to_csv, write_tables
from se_cli.report.scores.answer import answer
from se_cli.report.scores.details import (
    cautions,
    comparison_table,
    example_table,
    on_judged_bugs,
    score_tables,
)
from se_cli.report.scores.records import comparison_fields, score_entries, shared_fields
from se_cli.report.scores.summary import slice_summaries, summary_table
from se_cli.report.table import Table


@dataclass(frozen=True)
class ScoreReport:
    evaluation: Evaluation
    answer: Sequence[str]
    summaries: Sequence[Table]
    tables: Sequence[Table]
    verdicts: Sequence[str]  # of every pair of systems, and of each baseline that is ahead
    fields: dict[str, Any]

    def write(self, folder: Path, *, notify: Notify = log_note) -> None:
        with writing_to(folder, kind="scores", inputs=self.evaluation.files, notify=notify) as out:
            write_tables([*self.summaries, *self.tables], out)
            out.text("examples.csv", to_csv(example_table(self.evaluation)))


def score_report(
    results: Evaluation, comparisons: Sequence[Comparison] | None = None
) -> ScoreReport:
    """Without `comparisons`, the report is on one system."""
    systems, baselines = score_entries(results)
    sentences = answer(results, comparisons or ())
    fields = {**shared_fields(results, baselines), "answer": sentences}
    tables = score_tables(results, systems, baselines)
    verdicts = list(map(_baseline_verdict, results.baselines_ahead))
    if comparisons is None:
        (fields["scores"],) = systems.values()
    else:
        fields |= {"systems": systems, "comparisons": list(map(comparison_fields, comparisons))}
        tables.append(comparison_table(results, comparisons))
        verdicts += [each.verdict for each in comparisons]
    notes = [
        *significance_notes([*(comparisons or ()), *results.against_baselines]),
        *cautions(results),
    ]
    summaries = [summary_table(results, notes), *slice_summaries(results, on_judged_bugs(results))]
    return ScoreReport(results, sentences, summaries, tables, verdicts, fields)


def _baseline_verdict(comparison: Comparison) -> str:
    if comparison.winner:
        return f"A trivial baseline wins: {comparison.verdict}"
    return f"A trivial baseline scores {comparison.difference:.2f} higher. {comparison.verdict}"
