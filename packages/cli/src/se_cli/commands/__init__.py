"""The `se` command. Libraries are imported inside command bodies, so that it starts quickly."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from se_cli import __version__
from se_cli.commands import data, examples, model, runs, survey
from se_cli.commands.eval import bundles, executing, marking, scoring, studies
from se_cli.commands.terminal import say, warn

_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130
_WRONG_PATH = (
    FileNotFoundError,
    FileExistsError,
    IsADirectoryError,
    NotADirectoryError,
    PermissionError,
)

app = typer.Typer(
    help="Survey the literature on Transformers in software engineering, and benchmark them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_eval = typer.Typer(help="Run studies; score and compare predictions.", no_args_is_help=True)
_eval.add_typer(studies.app)
_eval.add_typer(bundles.app)
_eval.add_typer(scoring.app)
_eval.add_typer(executing.app)
_eval.add_typer(marking.app)
app.add_typer(survey.app, name="survey")
app.add_typer(data.app, name="data")
app.add_typer(model.app, name="model")
app.add_typer(_eval, name="eval")
app.add_typer(runs.app, name="runs")
app.command()(examples.examples)


def _print_version(asked: bool) -> None:
    if asked:
        say(f"se {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    """Run `se`, turning each expected error into one message and an exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a pipe's encoding may lack a letter
    if arguments is None:
        _spare_the_processor()
    try:
        app(args=arguments, prog_name="se")
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            warn("Stopped. Run the same command again to go on.")
        raise
    except Exception as error:
        if _is_ours(error):
            # The libraries mark work that failed, as against unusable input, with RuntimeError.
            warn(f"Error: {error}")
            sys.exit(_FAILED if isinstance(error, RuntimeError) else _BAD_INPUT)
        if isinstance(error, OSError):
            place = f"{error.filename}: " if error.filename else ""
            warn(f"Error: {place}{error.strerror or error}.")
            sys.exit(_BAD_INPUT if isinstance(error, _WRONG_PATH) else _FAILED)
        raise


def _spare_the_processor() -> None:
    """Settings for a process that is ours alone."""
    gc.set_threshold(10_000)  # importing makes many objects and hardly any garbage
    # NumPy starts a thread for each core, which would spin for 2**28 cycles before it sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")


def _is_ours(error: Exception) -> bool:
    """Tell by the defining package, since naming each error type would import every library."""
    package = type(error).__module__.partition(".")[0]
    return package in {"survey", "datasets_se", "models_se", "evalkit", "se_cli"}
