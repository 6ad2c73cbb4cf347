"""`se survey`: count what papers use, show the evidence, and suggest what the keywords miss."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from se_cli.commands.survey_fetch import fetch
from se_cli.commands.terminal import JsonFlag, print_json, print_table, progress, say, warn
from se_cli.report.table import Table

if TYPE_CHECKING:
    from survey import Survey

app = typer.Typer(help="Count what papers use.", no_args_is_help=True)

_DECISIONS = Path("decisions.csv")
_TIME_LIMIT = 60.0

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[PATH]...",
        help="PDFs, folders, and .bib, .ris or .csv exports. Default: the current folder.",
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
    Path | None,
    typer.Option(metavar="FILE", help="Your own labels. Default: decisions.csv, if it is here."),
]
MainTrack = Annotated[
    bool, typer.Option("--main-track", help="Leave out workshops and companion volumes.")
]
TimeLimit = Annotated[
    float,
    typer.Option(min=0.01, max=86_400, metavar="SECONDS", help="The time that one PDF may take."),
]


@app.command()
def count(
    paths: Paths = None,
    keywords: Keywords = None,
    taxonomy: Taxonomy = None,
    decisions: Decisions = None,
    main_track: MainTrack = False,
    time_limit: TimeLimit = _TIME_LIMIT,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", file_okay=False, help="Write tables, charts and a page here."),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Count models, applications, venues and years."""
    from se_cli.commands.survey_printing import print_problems, print_summary
    from se_cli.report.survey.summary import summarize

    result = _survey(paths, keywords, taxonomy, decisions, main_track, time_limit)
    print_problems(result)
    summary = summarize(result, every_keyword=keywords is not None)
    if out:
        from se_cli.report.survey.folder import PAGE, write_folder

        inputs = [keywords, taxonomy, decisions or _DECISIONS, *map(Path, result.inputs)]
        write_folder(summary, out, filter(None, inputs))
    if as_json:
        print_json(summary.as_json())
        return
    print_summary(summary)
    if out:
        say(f"Open {out / PAGE} to follow each count to its papers and quotations.")
    else:
        say("`se survey show PAPER` prints quotations; --out DIR writes tables and a page.")


@app.command()
def show(
    paper: Annotated[str, typer.Argument(help="Its id, file, DOI, or words of its title.")],
    paths: Paths = None,
    keywords: Keywords = None,
    taxonomy: Taxonomy = None,
    decisions: Decisions = None,
    main_track: MainTrack = False,
    time_limit: TimeLimit = _TIME_LIMIT,
    everything: Annotated[
        bool, typer.Option("--all", help="Every quotation, not the first few for each name.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Print a paper's labels and the quotations behind them."""
    from se_cli.commands.survey_printing import print_paper
    from se_cli.report.survey.summary import paper_json
    from survey import find_paper

    if not paths and paper.lower().endswith(".pdf") and Path(paper).is_file():
        paths = [Path(paper)]
    found = find_paper(_survey(paths, keywords, taxonomy, decisions, main_track, time_limit), paper)
    if as_json:
        print_json(paper_json(found))
    else:
        print_paper(found, everything=everything)


@app.command()
def suggest(
    paths: Paths = None,
    keywords: Keywords = None,
    taxonomy: Taxonomy = None,
    time_limit: TimeLimit = _TIME_LIMIT,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many names to list.")] = 25,
    as_json: JsonFlag = False,
) -> None:
    """List model-like names that occur often and that the keywords miss."""
    import survey

    with progress() as report:
        found = survey.suggest(
            paths or [Path()],
            keywords=keywords,
            taxonomy=taxonomy,
            cache=_cache(),
            time_limit=time_limit,
            progress=report,
        )[:top]
    if as_json:
        print_json({"suggestions": [vars(suggestion) for suggestion in found]})
    elif found:
        rows = [(s.name, s.papers, s.hits, s.example) for s in found]
        print_table(Table("suggestions", "Missed names", ["Name", "Papers", "Hits", "As in"], rows))
    else:
        say("The keywords miss no model-like name that occurs often.")


app.command()(fetch)


def _survey(
    paths: list[Path] | None,
    keywords: Path | None,
    taxonomy: Path | None,
    decisions: Path | None,
    main_track: bool,
    time_limit: float,
) -> "Survey":
    import survey

    if decisions is None and _DECISIONS.is_file():
        decisions = _DECISIONS
        warn(f"Applying {_DECISIONS}.")
    with progress() as report:
        return survey.count(
            paths or [Path()],
            keywords=keywords,
            taxonomy=taxonomy,
            decisions=decisions,
            main_track=main_track,
            cache=_cache(),
            time_limit=time_limit,
            progress=report,
        )


def _cache() -> Path:
    return Path(os.environ.get("SE_HOME") or ".se").expanduser() / "pdf-text"
