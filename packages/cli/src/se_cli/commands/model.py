"""`se model`."""

import typer

app = typer.Typer(help="Train, run and profile one model.", no_args_is_help=True)
