"""The arguments that the survey's commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from se_cli.commands.terminal import progress, warn

if TYPE_CHECKING:
    from survey import Survey

TIME_LIMIT = 60.0

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="PDFs, folders, and exports such as .bib, .ris or .csv. Default: the current folder.",
    ),
]
Keywords = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="One term a line, in place of the built-in models."),
]
Taxonomy = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Changes to the built-in models, applications and datasets."),
]
Decisions = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE",
        help="People's labels; once for each reviewer. Default: decisions.csv and the files of"
        " `se survey review`, if they are here.",
    ),
]
Years = Annotated[
    str | None,
    typer.Option(metavar="FIRST-LAST", help="Leave out papers of other years, as in 2019-2026."),
]
MainTrack = Annotated[
    bool, typer.Option("--main-track", help="Leave out workshops and companion volumes.")
]
TimeLimit = Annotated[
    float,
    typer.Option(min=0.01, max=86_400, metavar="SECONDS", help="The time that one PDF may take."),
]


def given_or_found(decisions: list[Path] | None) -> list[Path]:
    from survey import find_decisions

    if not decisions and (decisions := find_decisions(Path())):
        warn(f"Applying {', '.join(map(str, decisions))}.")
    return decisions or []


def run_survey(paths: list[Path] | None, **options: Any) -> "Survey":
    import survey

    with progress() as report:
        return survey.count(paths or [Path()], cache=cache(), progress=report, **options)


def cache() -> Path:
    return Path(os.environ.get("SE_HOME") or ".se").expanduser() / "pdf-text"
