import pytest

pytest_plugins = ["troth.testing.plugin"]


@pytest.fixture(autouse=True)
def no_troth_settings(monkeypatch):
    """A developer's own store and key must never reach a test."""
    for name in ("TROTH_URL", "TROTH_KEY", "TROTH_API_KEY"):
        monkeypatch.delenv(name, raising=False)
