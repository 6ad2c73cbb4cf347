import pytest

from models_se.systems import endpoint
from tests.models_se.chat_server import ChatServer


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_PAUSE", 0.001)
    with ChatServer() as running:
        yield running
