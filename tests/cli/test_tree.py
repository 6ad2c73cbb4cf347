"""A call that builds only its own branch of commands behaves as the whole tree does."""

import pytest
import typer
from typer.testing import CliRunner

from se_cli.commands import tree

WHOLE = typer.main.get_command(tree.build())
CALLS = [
    [group, command]
    for group, commands in WHOLE.commands.items()
    for command in getattr(commands, "commands", ())
]


def printed(app, words):
    result = CliRunner().invoke(app, words, prog_name="se")
    return result.exit_code, result.output


@pytest.mark.parametrize("words", [["eval"], ["eval", "scor"], ["evl"], *CALLS[::4]], ids=" ".join)
def test_help_and_mistakes_read_the_same(words):
    words = [*words, "--help"]
    assert printed(tree.build(words), words) == printed(tree.build(), words)


def test_each_call_builds_one_command():
    assert len(CALLS) > 30
    for group, command in CALLS:
        built = typer.main.get_command(tree.build([group, command]))
        assert list(built.commands[group].commands) == [command]
