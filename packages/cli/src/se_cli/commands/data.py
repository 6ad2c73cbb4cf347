"""`se data`."""

import typer

app = typer.Typer(help="Build, transform and audit datasets.", no_args_is_help=True)
