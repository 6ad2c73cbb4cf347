"""The `se eval` commands that run a study."""

import dataclasses
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from se_cli.commands.eval.prompting_flags import REPAIR
from se_cli.commands.eval.study_options import StudyOptions, assignments
from se_cli.commands.flag_groups import with_flag_groups
from se_cli.commands.terminal import progress, say, say_command, warn
from se_cli.errors import StudyError

if TYPE_CHECKING:
    from se_cli.study.definition.loading import Study

app = typer.Typer()


@app.command()
@with_flag_groups
def performance(options: StudyOptions) -> None:
    """Compare the models on each task.

    Without --task, a chat model joins only vulnerability repair, where it gets 100 examples.
    """
    overrides = options.overrides(chat_on_a_sample=options.task in (None, REPAIR))
    _run_built_in("performance", options, overrides)


@app.command()
@with_flag_groups
def generalization(
    options: StudyOptions,
    all_mixes: Annotated[
        bool,
        typer.Option(
            "--all-mixes", help="Also train on the mixtures of data that the paper left out."
        ),
    ] = False,
) -> None:
    """Train on one dataset and test on another. The task is summarization, or bug-fixing."""
    options = dataclasses.replace(options, task=options.task or "summarization")
    _run_built_in("generalization", options, options.overrides(), optional=all_mixes)


@app.command()
@with_flag_groups
def resources(options: StudyOptions) -> None:
    """Measure each model's time, memory and quality."""
    _run_built_in("resources", options, options.overrides())


@app.command()
@with_flag_groups
def ablation(
    options: StudyOptions,
    name: Annotated[
        str,
        typer.Argument(
            help="What to change: context, abstraction, tokenization, pretraining, data-size, "
            "beam, length, cwe, tags or representation."
        ),
    ],
) -> None:
    """Test what one choice does to vulnerability repair."""
    _run_built_in(f"ablation/{name}", options, options.overrides())


@app.command()
@with_flag_groups
def transfer(options: StudyOptions) -> None:
    """Test whether bug fixes help to repair vulnerabilities."""
    _run_built_in("transfer", options, options.overrides())


@app.command()
@with_flag_groups
def run(
    options: StudyOptions,
    file: Annotated[Path, typer.Argument(help="A study file, in TOML.")],
    all_conditions: Annotated[
        bool, typer.Option("--all-conditions", help="Also run the conditions marked as optional.")
    ] = False,
) -> None:
    """Run a study of your own from a TOML file."""
    command = f"se eval run {shlex.quote(str(file))}"
    _run(file, command, options, options.overrides(), optional=all_conditions)


def _run_built_in(
    name: str, options: StudyOptions, overrides: dict[str, Any], *, optional: bool = False
) -> None:
    from se_cli.study import built_in

    _run(built_in(name), f"se eval {name.replace('/', ' ')}", options, overrides, optional=optional)


def _run(
    file: Path, command: str, options: StudyOptions, overrides: dict[str, Any], *, optional: bool
) -> None:
    from se_cli import study as studies
    from se_cli.commands.eval.forecast_printing import show_forecast
    from se_cli.commands.eval.study_printing import point_to_the_rest, show_report
    from se_cli.report.study.folder import write_report
    from se_cli.report.study.literature import read_literature
    from se_cli.report.study.sections import build_report
    from se_cli.study.bundle.writing import check_destination

    study = studies.load_study(
        file,
        task=options.task,
        preset=options.preset,
        overrides=overrides,
        optional_conditions=optional,
    )
    if options.data and len(study.experiments) > 1:
        raise StudyError("A dataset serves one task. Give --task with --data.")
    _warn_of_hidden_folders(study, options.data or ())
    task = f" --task {options.task}" if options.task else ""
    study = dataclasses.replace(study, real_study=f"{command}{task} --preset paper")
    compute = studies.Compute(options.jobs, options.cluster, assignments(options.cluster_option))
    literature = read_literature(options.survey) if options.survey else None
    if options.out:
        check_destination(options.out)

    if options.dry_run or options.measure:
        budget = None
        if options.measure:
            with progress() as show_progress:
                budget = studies.measure_budget(study, progress=show_progress, notify=warn)
        forecast = studies.forecast(study, compute=compute)
        show_forecast(
            study, forecast, budget, as_json=options.as_json, everything=options.everything
        )
        return
    store = studies.Store.default(warn)
    with progress() as show_progress:
        outcome = studies.run_study(
            study, store=store, compute=compute, progress=show_progress, notify=warn
        )
    with store.in_use():
        if options.out:
            inputs = [file, *study.files()]
            outcome = studies.write_bundle(outcome, options.out, inputs=inputs, notify=warn)
        report = build_report(outcome, literature)
    page = None
    if options.out:  # before printing, which a closed pipe would end
        page = write_report(report, options.out / "report", notify=warn)
    show_report(report, as_json=options.as_json, everything=options.everything)
    tell = warn if options.as_json else say
    if not options.as_json and not options.everything:
        point_to_the_rest(is_written=bool(page))
    if page:
        tell(f"Open {page} to follow each score to its examples.")
        checking = "Anyone can check the numbers with:"
        say_command("eval", "verify", options.out, after=checking, to_errors=options.as_json)
    if outcome.failed:
        warn("Some cells failed. The same command again runs only those.")
        raise typer.Exit(1)


def _warn_of_hidden_folders(study: "Study", names: Sequence[str]) -> None:
    """A known dataset's name wins over a folder that is called the same."""
    import datasets_se

    for name in names:
        is_known = name in datasets_se.catalogue() or name in study.experiments[0].settings.datasets
        if is_known and (Path(name) / "dataset.json").is_file():
            warn(
                f"Warning: --data {name} means the known dataset of that name. For the folder "
                f"here, write --data ./{name}."
            )
