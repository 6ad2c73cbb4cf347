from itertools import count
from urllib.parse import urlsplit

import pytest
import requests

import datasets_se


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """A test whose catalogue still holds a real address fails before it sends anything."""
    send = requests.Session.send

    def checked(session, request, **options):
        assert urlsplit(request.url).hostname == "127.0.0.1"
        return send(session, request, **options)

    monkeypatch.setattr(requests.Session, "send", checked)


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
