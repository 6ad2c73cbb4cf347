"""`se data`: where the files of published datasets come from."""

from dataclasses import asdict
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, BadParameter, Option

from se_cli.commands.terminal import JsonFlag, print_json, print_table, progress, say, size_text
from se_cli.report.table import Table

if TYPE_CHECKING:
    from datasets_se import Mirror

app = typer.Typer()

MirrorsFile = Annotated[
    Path | None,
    Option(
        "--mirrors",
        envvar="SE_MIRRORS",
        metavar="FILE",
        help="A TOML file that names other places for the datasets' files.",
    ),
]
_STATES = {
    "here": "already here",
    "download": "can be downloaded",
    "unreachable": "unreachable",
    "by-hand": "get it by hand",
}


def mirrors_in(file: Path | None) -> "dict[str, dict[str, Mirror]]":
    import datasets_se

    return datasets_se.read_mirrors(file) if file else {}


def flagged_mirrors(flags: list[str], checksums: list[str]) -> "dict[str, Mirror]":
    """The files that `--mirror [FILE=]ADDRESS` names, each with its `--checksum`."""
    import datasets_se

    if checksums and len(checksums) != len(flags):
        raise BadParameter("give one for each --mirror, in their order.", param_hint="--checksum")
    files = {}
    for flag, checksum in zip(flags, checksums or [""] * len(flags), strict=True):
        name, equals, address = flag.partition("=")
        if not equals or "/" in name:  # any equals sign is a part of the address
            name, address = PurePath(flag.partition("?")[0]).name, flag
        if name in files:
            raise BadParameter(f"{name} is given twice.", param_hint="--mirror")
        files[name] = datasets_se.Mirror(address, checksum or None)
    return files


@app.command()
def check(
    names: Annotated[list[str], Argument(metavar="NAME...", help="Names from `se data list`.")],
    mirrors_file: MirrorsFile = None,
    as_json: JsonFlag = False,
) -> None:
    """Say whether published datasets can be had, without downloading them."""
    import datasets_se

    mirrors, found = mirrors_in(mirrors_file), []
    with progress() as step:
        for name in names:
            found.append(datasets_se.check_source(name, mirrors=mirrors))
            step("Checking sources", len(found), len(names))
    problems = dict.fromkeys(problem for each in found for problem in each.problems)
    if as_json:
        print_json({"datasets": [asdict(each) for each in found]})
    else:
        rows = [
            [each.name, _STATES[each.state], size_text(each.bytes) if each.bytes else None]
            for each in found
        ]
        print_table(Table("sources", "Sources", ["Name", "State", "To download"], rows))
        for problem in problems:
            say(problem)
    if problems:
        raise typer.Exit(1)
