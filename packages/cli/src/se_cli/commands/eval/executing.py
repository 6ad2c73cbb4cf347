"""`se eval execute`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from se_cli.commands.eval.scoring import (
    Candidates,
    Format,
    IdColumn,
    PredictionColumn,
    VerdictColumn,
)
from se_cli.commands.terminal import JsonFlag, print_json, progress, say, warn

if TYPE_CHECKING:
    from evalkit import Execution

app = typer.Typer()

Predictions = Annotated[Path, typer.Argument(help="One system's candidates.")]
References = Annotated[Path, typer.Option(help="A dataset folder whose bugs have tests.")]
Out = Annotated[Path, typer.Option(help="The file to write.")]
Wrapper = Annotated[
    str | None,
    typer.Option(help="A command that confines another, such as `docker run`, with {folder}."),
]
Unconfined = Annotated[
    bool, typer.Option("--unconfined", help="Let candidates do all that you can on this machine.")
]


@app.command()
def execute(
    predictions: Predictions,
    references: References,
    out: Out,
    limit: Annotated[int | None, typer.Option(min=1, help="Judge only the first N bugs.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Candidates at once. Default: one for each core.")
    ] = None,
    min_seconds: Annotated[
        float, typer.Option(help="The processor time that any candidate's tests may take.")
    ] = 1.0,
    factor: Annotated[
        float, typer.Option(help="Or this many times the fixed program's, if that is more.")
    ] = 5.0,
    memory_mb: Annotated[int, typer.Option(help="The memory that a candidate may take.")] = 1024,
    java_level: Annotated[
        int | None, typer.Option(min=8, help="Compile for this Java release and its library.")
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(help="A folder with the jars of JUnit 4 and Hamcrest.")
    ] = None,
    wrapper: Wrapper = None,
    unconfined: Unconfined = False,
    fresh: Annotated[
        bool,
        typer.Option("--fresh", help="Start new processes for each candidate, to cross-check."),
    ] = False,
    cache: Annotated[bool, typer.Option(help="Keep verdicts in the run store, and reuse.")] = True,
    format: Format = None,
    candidates: Candidates = 1,
    prediction_column: PredictionColumn = None,
    id_column: IdColumn = None,
    verdict_column: VerdictColumn = None,
    as_json: JsonFlag = False,
) -> None:
    """Run each candidate repair against its bug's tests, and write its verdict beside it."""
    from evalkit import ExecutionSettings
    from se_cli.pipeline import Layout
    from se_cli.pipeline.repairs import execute_file, read_repairs
    from se_cli.study.store import Store

    settings = ExecutionSettings(
        min_seconds=min_seconds,
        factor=factor,
        memory_mb=memory_mb,
        java_level=java_level,
        junit=junit,
        wrapper=wrapper,
        unconfined=unconfined,
        fresh=fresh,
    )
    names = {"column": "--prediction-column", "id_column": "--id-column"}
    layout = Layout(
        format,
        prediction_column,
        id_column,
        candidates=candidates,
        names=names,
        verdict_column=verdict_column,
    )
    repairs = read_repairs(predictions, references, layout, limit=limit, notify=warn)
    store = Store.default(warn)
    with store.in_use(), progress() as shown:
        folder = store.verdicts_cache if cache else None
        done = execute_file(
            repairs, out, settings, jobs=jobs, cache=folder, progress=shown, notify=warn
        )
    if as_json:
        more = {"failures": done.failures, "runs": done.runs, "compared": done.compared}
        differing = list(map(vars, done.disagreements))
        print_json({"out": str(out), **done.summary, **more, "disagreements": differing})
    else:
        _show(done, out)
    if done.failures:
        warn("Some candidates could not be run. The same command tries only those again.")
        raise typer.Exit(1)


def _show(done: "Execution", out: Path) -> None:
    counts = ", ".join(f"{n:,} {verdict}" for verdict, n in done.counts.items() if n)
    say(f"{sum(done.counts.values()):,} candidates for {len(done.predictions):,} bugs: {counts}.")
    first, *others = done.toolchains or ["nothing"]
    tools = f"{first} and {len(others)} more" if others else first
    say(f"Ran {done.runs:,} programs with {tools} ({done.confinement}).")
    for id, reason in {**done.unjudged, **done.failures}.items():
        say(f"{id} is unjudged. {' '.join(reason.split())[:300]}")
    if done.compared:
        agreeing = done.compared - len(done.disagreements)
        say(f"{agreeing:,} of the {done.compared:,} verdicts that the file came with agree.")
    for each in done.disagreements:
        say(f"- {each}. {' '.join(each.message.split())[:120]}")
    say(f"Wrote {out}. Score it with the metrics pass@K, plausible@K or compile-rate.")
