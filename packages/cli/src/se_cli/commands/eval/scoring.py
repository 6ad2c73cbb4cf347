"""`se eval score` and `se eval compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from se_cli.commands.eval.scoring_options import ScoringOptions, name_systems
from se_cli.commands.flag_groups import with_flag_groups
from se_cli.commands.terminal import print_answer, print_json, print_table, say, warn

if TYPE_CHECKING:
    from se_cli.report.scores.report import ScoreReport

app = typer.Typer()


@app.command()
@with_flag_groups
def score(
    predictions: Annotated[Path, typer.Argument(help="A file with one system's output.")],
    options: ScoringOptions,
) -> None:
    """Score one system's predictions, beside baselines."""
    from se_cli.report.scores.report import score_report

    _show(score_report(options.evaluate({predictions.stem: [predictions]})), options)


@app.command()
@with_flag_groups
def compare(
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="A B [C...]",
            help="Each a FILE or NAME=FILE. Files under one NAME are one system's seeds.",
        ),
    ],
    options: ScoringOptions,
    test: Annotated[
        str,
        typer.Option(
            help="The paired test: auto, mcnemar, wilcoxon, wilcoxon-blocks, bootstrap or "
            "permutation."
        ),
    ] = "auto",
    resamples: Annotated[
        int,
        typer.Option(min=100, max=1_000_000, help="How many draws bootstrap and permutation make."),
    ] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="The seed of those draws.")] = 0,
) -> None:
    """Test whether systems differ on the same references."""
    from se_cli.report.scores.report import score_report

    evaluation = options.evaluate(name_systems(systems))
    comparisons = evaluation.compare(test=test, resamples=resamples, seed=seed)
    _show(score_report(evaluation, comparisons), options)


def _show(report: "ScoreReport", options: ScoringOptions) -> None:
    if options.out:  # before printing, which a closed pipe would end
        report.write(options.out, notify=warn)
    written = f"Every table and examples.csv are in {options.out}." if options.out else ""
    if options.as_json:
        print_json(report.fields)
        if written:
            warn(written)
        return
    print_answer(report.answer)
    for table in report.tables if options.everything else report.summaries:
        print_table(table, compact=not options.everything)
    if options.everything:
        for sentence in filter(None, [*report.verdicts, written]):
            say(sentence)
    else:
        where = written or "--out DIR writes them."
        say(f"--all prints every interval, signature and test. {where}")
    if options.out:
        say("For a page to explore, name the files in a study file: se eval run FILE --out DIR")
