"""What commands print with. Results go to standard output; all else goes to standard error."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from se_cli.report.table import Table, shown

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, how much of it is done, and its total where that is known."""

_SECONDS_BETWEEN_LOG_LINES = 10
_UNLIMITED_WIDTH = 10_000


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=1, allow_nan=False))


def say(text: str = "") -> None:
    """Print one line of the result. Markup and control characters in it have no effect."""
    indent = text[: len(text) - len(text.lstrip(" "))]
    typer.echo(indent + shown(text))


def warn(text: str) -> None:
    typer.echo("\n".join(map(shown, text.splitlines())), err=True)


def size_text(size_bytes: int) -> str:
    from rich.filesize import decimal

    return decimal(size_bytes)


def print_table(table: Table) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for i, column in enumerate(table.columns):
        # Folding keeps every digit and letter where the default would cut them off.
        justify_right = table.is_numeric(i)
        grid.add_column(
            Text(shown(column)), justify="right" if justify_right else "left", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(shown(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    console.print(Text(shown(table.title), style="bold"))
    console.print(grid)
    for note in table.notes:
        say(note)
    say()


@contextmanager
def progress() -> Iterator[Progress]:
    """A callback for long loops: bars on a terminal, an occasional line in a log."""
    if not sys.stderr.isatty():
        yield _log_lines()
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        tasks: dict[str, bars.TaskID] = {}

        def update(label: str, done: int, total: int | None) -> None:
            if label not in tasks:
                tasks[label] = display.add_task(shown(label))
            display.update(tasks[label], completed=done, total=total)
            if done == total:
                display.remove_task(tasks.pop(label))

        yield update


def _log_lines() -> Progress:
    last = time.monotonic()

    def update(label: str, done: int, total: int | None) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LOG_LINES:
            last = time.monotonic()
            warn(f"{label}: {done}" + (f" of {total}" if total else ""))

    return update
