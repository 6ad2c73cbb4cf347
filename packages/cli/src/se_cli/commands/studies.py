"""The `se eval` commands that run a study."""

import typer

app = typer.Typer()
