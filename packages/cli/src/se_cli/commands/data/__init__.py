"""`se data`: building, transforming and auditing datasets."""

import typer

from se_cli.commands.data import audit, deriving, making, sources, stats

app = typer.Typer(help="Build, transform and audit datasets.", no_args_is_help=True)
for _commands in (sources, making, deriving, stats, audit):
    app.add_typer(_commands.app)
