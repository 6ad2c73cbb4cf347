from itertools import count

import pytest

import datasets_se


@pytest.fixture
def new(tmp_path):
    """Gives a path that is not yet taken, each time it is called."""
    numbers = count()
    return lambda: tmp_path / f"made-{next(numbers)}"


@pytest.fixture
def build(new):
    return lambda name, source, **options: datasets_se.build(name, new(), source=source, **options)


@pytest.fixture
def up(tmp_path):
    """The folder for upstream files."""
    return tmp_path / "upstream é"
