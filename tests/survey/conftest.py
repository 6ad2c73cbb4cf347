import pytest


@pytest.fixture
def write(tmp_path):
    """Save a text, exactly as given, under a name."""

    def save(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return save
