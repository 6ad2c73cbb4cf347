"""`se eval execute`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from se_cli.commands.eval.file_options import FileOptions
from se_cli.commands.flag_groups import with_flag_groups
from se_cli.commands.terminal import (
    AllFlag,
    JsonFlag,
    print_answer,
    print_json,
    print_some,
    progress,
    say,
    say_command,
    warn,
)
from se_cli.report.table import shown
from se_cli.wording import counted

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
@with_flag_groups
def execute(
    predictions: Predictions,
    references: References,
    out: Out,
    file: FileOptions,
    limit: Annotated[int | None, typer.Option(min=1, help="Judge only the first N bugs.")] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, help="How many candidates run at once. Default: one per core."),
    ] = None,
    min_seconds: Annotated[
        float, typer.Option(help="The processor time that a candidate's tests always get.")
    ] = 1.0,
    factor: Annotated[
        float, typer.Option(help="Tests get this many times the fixed program's time, if more.")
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
    everything: AllFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Run candidate repairs against their bugs' tests. Each gets a verdict."""
    from evalkit import ExecutionSettings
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
    repairs = read_repairs(predictions, references, file.layout(), limit=limit, notify=warn)
    store = Store.default(warn)
    with store.in_use(), progress() as step:
        folder = store.verdicts_cache if cache else None
        done = execute_file(
            repairs, out, settings, jobs=jobs, cache=folder, progress=step, notify=warn
        )
    if as_json:
        more = {"failures": done.failures, "runs": done.runs, "compared": done.compared}
        differing = list(map(vars, done.disagreements))
        print_json({"out": str(out), **done.summary, **more, "disagreements": differing})
    else:
        _show(done, out, references, everything)
    if done.failures:
        warn("Some candidates could not be run. The same command tries only those again.")
        raise typer.Exit(1)


def _show(done: "Execution", out: Path, references: Path, everything: bool) -> None:
    verdicts = [[each["verdict"] for each in row["outputs"]] for row in done.predictions]
    unjudged = {**done.unjudged, **done.failures}
    judged = len(verdicts) - len(unjudged)
    fixed, at_once = (sum("plausible" in own[:k] for own in verdicts) for k in (None, 1))
    widest = max(map(len, verdicts), default=1)
    counts = ", ".join(f"{n:,} {verdict}" for verdict, n in done.counts.items() if n)
    first, *others = done.toolchains or ["nothing"]
    tools = f"{first} and {len(others)} more" if others else first
    answer = [
        f"A candidate passes the tests for {fixed:,} of {counted(judged, 'judged bug')}."
        + f" The first candidate does for {at_once:,}." * (widest > 1),
        f"The verdicts on {counted(sum(done.counts.values()), 'candidate')} for "
        f"{counted(len(verdicts), 'bug')}: {counts}. Plausible means that all tests pass.",
        f"Ran {counted(done.runs, 'program')} with {tools} ({done.confinement})."
        + " Verdicts that the run store had were reused." * (judged > 0 and not done.runs),
    ]
    if unjudged:
        answer.append(f"{counted(len(unjudged), 'bug')} could not be judged.")
    if done.compared:
        agreeing = done.compared - len(done.disagreements)
        answer.append(
            f"{agreeing:,} of the {done.compared:,} verdicts that the file came with agree."
        )
    print_answer(answer)
    print_some(
        [f"{id} is unjudged. {shown(why)[:300]}" for id, why in unjudged.items()], everything
    )
    print_some([f"{each}. {shown(each.message)[:120]}" for each in done.disagreements], everything)
    say(f"Wrote {out}. To score it:")
    say_command("eval", "score", out, "--task", "bug-fixing", "--references", references)
