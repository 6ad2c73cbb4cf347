"""`se survey fetch`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import typer

from se_cli.commands.terminal import JsonFlag, print_json, print_table, progress, say, warn
from se_cli.report.formats import to_csv
from se_cli.report.table import Table


def fetch(
    exports: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[EXPORT]...", help=".bib, .ris or .csv lists of papers."),
    ] = None,
    venue: Annotated[
        str | None, typer.Option(metavar="NAME", help="A venue to list, such as ICSE.")
    ] = None,
    year: Annotated[
        list[int] | None,
        typer.Option(min=1950, max=2100, metavar="YYYY", help="Its year. May be repeated."),
    ] = None,
    out: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="The folder to fill.")
    ] = Path("papers"),
    source: Annotated[
        str, typer.Option(metavar="NAME", help="Who lists the venue: dblp or crossref.")
    ] = "dblp",
    main_track: Annotated[
        bool, typer.Option("--main-track", help="Leave out workshops and companion volumes.")
    ] = False,
    list_only: Annotated[bool, typer.Option("--list-only", help="Download no PDFs.")] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Ask again for papers that had no open copy.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """List a venue and year, and download open-access PDFs. Run it again to go on.

    Keys come from the environment: OPENALEX_API_KEY, S2_API_KEY, and SE_EMAIL for Unpaywall.
    """
    import survey
    from se_cli.outputs import writing_to

    with progress() as report:
        result = survey.fetch(
            out,
            exports=exports or (),
            venue=venue,
            years=year or (),
            source=source,
            main_track=main_track,
            download=not list_only,
            retry=retry,
            progress=report,
        )
    for warning in result.warnings:
        warn(f"Warning: {warning}")
    rows = [
        [paper.title, paper.doi and f"https://doi.org/{quote(paper.doi)}", paper.reason]
        for paper in result.missing
    ]
    missing = Table("not_retrieved", "Not retrieved", ["Title", "DOI", "Reason"], rows)
    if not list_only:
        with writing_to(out, kind="fetch", inputs=exports or (), notify=warn) as files:
            files.text("not_retrieved.csv", to_csv(missing))
    if as_json:
        print_json(asdict(result))
    else:
        lists = f" in {', '.join(result.lists)}" if result.lists else ""
        say(f"Papers listed{lists}: {result.listed}.")
        if not list_only:
            say(f"PDFs in {out}: {len(result.retrieved)}. Not retrieved: {len(rows)}.")
        if rows:
            say()
            print_table(missing)
    if unsettled := sum(not paper.settled for paper in result.missing):
        raise survey.FetchError(
            f"A service failed for {unsettled} of these. Run the same command later to try again."
        )
