"""`se eval score` and `se eval compare`."""

import typer

app = typer.Typer()
