"""`se model`."""

import typer

from se_cli.commands.model import listing, predicting, profiling, prompting, training

app = typer.Typer(help="Train, run and profile one model.", no_args_is_help=True)
app.command("list")(listing.list_models)
app.command()(training.train)
app.command()(predicting.predict)
app.command()(prompting.prompt)
app.command()(profiling.profile)
