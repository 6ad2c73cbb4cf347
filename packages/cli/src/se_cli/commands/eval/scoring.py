"""`se eval score` and `se eval compare`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from se_cli.commands.terminal import JsonFlag, print_json, print_table, say, warn

if TYPE_CHECKING:
    from se_cli.report.scores import ScoreReport

app = typer.Typer()

_LAYOUTS = "jsonl, csv, tsv (id<TAB>text) or lines. Recognised if not given."

Task = Annotated[
    str,
    typer.Option(
        help="summarization, bug-fixing, bug-detection, code-search or vulnerability-repair; a "
        "task that a package adds; or a kind: generation, classification or ranking."
    ),
]
References = Annotated[
    Path, typer.Option(help="The right answers: a file, or a dataset folder for its test split.")
]
Metrics = Annotated[
    list[str] | None, typer.Option("--metric", help="Repeat for several. Default: the task's.")
]
Language = Annotated[
    str | None,
    typer.Option(
        help="For metrics of code: java, c or python. Default: the dataset's, or the task's."
    ),
]
Inputs = Annotated[
    Path | None,
    typer.Option(help="The models' inputs, if the references lack them. For baselines and slices."),
]
Candidates = Annotated[
    int, typer.Option(min=1, help="Rows for each example, best first, in files without ids.")
]
Train = Annotated[
    Path | None, typer.Option(help="Training examples, for the baselines that need them.")
]
TrainInputs = Annotated[Path | None, typer.Option(help="Their inputs, if --train lacks them.")]
Baselines = Annotated[bool, typer.Option(help="Score the trivial baselines too.")]
By = Annotated[
    list[str] | None,
    typer.Option(help="Break scores down by length, in_train or a field such as cwe."),
]
WholeFunctions = Annotated[
    bool, typer.Option("--whole-functions", help="Apply edits, and compare the repaired functions.")
]
Paraphrases = Annotated[Path | None, typer.Option(help="METEOR's paraphrase table.")]
Format = Annotated[str | None, typer.Option("--format", help=f"Of predictions: {_LAYOUTS}")]
ReferencesFormat = Annotated[str | None, typer.Option(help="The same, of references.")]
PredictionColumn = Annotated[str | None, typer.Option(help="The field that holds predictions.")]
ReferenceColumn = Annotated[str | None, typer.Option(help="The field that holds references.")]
InputColumn = Annotated[str | None, typer.Option(help="The references' field that holds inputs.")]
IdColumn = Annotated[str | None, typer.Option(help="The field that holds ids.")]
VerdictColumn = Annotated[
    str | None, typer.Option(help="The field that holds the verdicts of tests that others ran.")
]
Out = Annotated[
    Path | None,
    typer.Option(help="A folder for the tables (CSV, Markdown, LaTeX) and per-example scores."),
]


@app.command()
def score(
    predictions: Annotated[Path, typer.Argument(help="One system's output.")],
    task: Task,
    references: References,
    metrics: Metrics = None,
    language: Language = None,
    inputs: Inputs = None,
    train: Train = None,
    train_inputs: TrainInputs = None,
    baselines: Baselines = True,
    by: By = None,
    whole_functions: WholeFunctions = False,
    paraphrases: Paraphrases = None,
    format: Format = None,
    candidates: Candidates = 1,
    references_format: ReferencesFormat = None,
    prediction_column: PredictionColumn = None,
    reference_column: ReferenceColumn = None,
    input_column: InputColumn = None,
    id_column: IdColumn = None,
    verdict_column: VerdictColumn = None,
    out: Out = None,
    as_json: JsonFlag = False,
) -> None:
    """Score one system's predictions, beside the trivial baselines."""
    flags = dict(locals())
    from se_cli.commands.eval.scoring_flags import evaluated
    from se_cli.report.scores import score_report

    _show(score_report(evaluated({predictions.stem: [predictions]}, flags)), out, as_json)


@app.command()
def compare(
    systems: Annotated[
        list[str],
        typer.Argument(
            metavar="A B [C...]",
            help="Each a FILE or NAME=FILE. Files under one NAME are one system's seeds.",
        ),
    ],
    task: Task,
    references: References,
    metrics: Metrics = None,
    language: Language = None,
    test: Annotated[
        str,
        typer.Option(help="auto, mcnemar, wilcoxon, wilcoxon-blocks, bootstrap or permutation."),
    ] = "auto",
    resamples: Annotated[
        int, typer.Option(min=100, max=1_000_000, help="For bootstrap and permutation.")
    ] = 10_000,
    seed: Annotated[int, typer.Option(min=0, help="For bootstrap and permutation.")] = 0,
    inputs: Inputs = None,
    train: Train = None,
    train_inputs: TrainInputs = None,
    baselines: Baselines = True,
    by: By = None,
    whole_functions: WholeFunctions = False,
    paraphrases: Paraphrases = None,
    format: Format = None,
    candidates: Candidates = 1,
    references_format: ReferencesFormat = None,
    prediction_column: PredictionColumn = None,
    reference_column: ReferenceColumn = None,
    input_column: InputColumn = None,
    id_column: IdColumn = None,
    verdict_column: VerdictColumn = None,
    out: Out = None,
    as_json: JsonFlag = False,
) -> None:
    """Test whether systems differ on the same references."""
    flags = dict(locals())
    from se_cli.commands.eval.scoring_flags import evaluated, name_systems
    from se_cli.report.scores import comparison_report

    evaluation = evaluated(name_systems(systems), flags)
    comparisons = evaluation.compare(test=test, resamples=resamples, seed=seed)
    _show(comparison_report(evaluation, comparisons), out, as_json)


def _show(report: "ScoreReport", out: Path | None, as_json: bool) -> None:
    if out is not None:
        report.write(out, notify=warn)
        warn(f"Wrote the tables and examples.csv to {out}.")
    if as_json:
        print_json(report.fields)
        return
    for table in report.tables:
        print_table(table)
    for sentence in report.sentences:
        say(sentence)
