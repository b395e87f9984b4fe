import pytest

VALUE = "Zq8/vT3+mK9?xW4 pL7&"


@pytest.fixture
def value():
    return VALUE


@pytest.fixture
def keeper(box):
    """A box whose store is unlocked, and holds API_KEY, bound to its repo."""
    pytest.importorskip("cryptography")
    box.env["RECALL_PASSPHRASE"] = "correct horse"
    box.recall("secret", "set", "API_KEY", stdin=VALUE + "\n")
    box.recall("secret", "bind", "API_KEY")
    box.store = box.home / ".local/share/recall/secrets/store.json"
    return box
