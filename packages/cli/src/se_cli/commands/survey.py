"""`se survey`."""

import typer

app = typer.Typer(help="Count what papers use.", no_args_is_help=True)
