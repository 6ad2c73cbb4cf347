"""The arguments that the survey's commands share."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
TimeLimit = Annotated[
    float,
    typer.Option(min=0.01, max=86_400, metavar="SECONDS", help="The time that one PDF may take."),
]


@dataclass(frozen=True)
class SurveyOptions:
    """Which papers are read, and how they are labelled."""

    paths: Paths = None
    keywords: Keywords = None
    taxonomy: Taxonomy = None
    years: Annotated[
        str | None,
        typer.Option(
            metavar="FIRST-LAST", help="Leave out papers of other years, as in 2019-2026."
        ),
    ] = None
    main_track: Annotated[
        bool, typer.Option("--main-track", help="Leave out workshops and companion volumes.")
    ] = False
    time_limit: TimeLimit = TIME_LIMIT

    @property
    def review_command(self) -> str:
        """What reviews the same papers with the same labels."""
        flags = {"--keywords": self.keywords, "--taxonomy": self.taxonomy, "--years": self.years}
        words = [*(self.paths or ()), *["--main-track"] * self.main_track]
        words += [word for flag, value in flags.items() if value for word in (flag, value)]
        return shlex.join(["se", "survey", "review", *map(str, words), "--reviewer", "NAME"])

    def run(self, decisions: Sequence[Path] = ()) -> "Survey":
        import survey

        with progress() as report:
            return survey.count(
                self.paths or [Path()],
                keywords=self.keywords,
                taxonomy=self.taxonomy,
                decisions=decisions,
                years=self.years,
                main_track=self.main_track,
                time_limit=self.time_limit,
                cache=cache(),
                progress=report,
            )


def given_or_found(decisions: list[Path] | None) -> list[Path]:
    from survey import find_decisions

    found = find_decisions(Path())
    if not decisions:
        if found:
            warn(f"Applying {', '.join(map(str, found))}.")
        return found
    given = {path.resolve() for path in decisions}
    if others := [str(path) for path in found if path.resolve() not in given]:
        warn(f"Not applied, as no --decisions names it: {', '.join(others)}.")
    return decisions


def cache() -> Path:
    return Path(os.environ.get("SE_HOME") or ".se").expanduser() / "pdf-text"
