"""How much a command may print by default."""

import textwrap


def lines_on_screen(text):
    """At 100 columns."""
    return sum(len(textwrap.wrap(line, 100)) or 1 for line in text.splitlines())


def assert_brief(done):
    assert done.status == 0, done.err
    assert lines_on_screen(done.out) <= 50, done.out
    assert len(done.err.splitlines()) <= 15, done.err
