import pytest

pytest_plugins = ["troth.testing.plugin", "tests.postgres", "tests.conformance.results"]


def pytest_itemcollected(item):
    """What needs a server or a download is left out of `make test-fast`."""
    used = [*item.fixturenames, *getattr(getattr(item, "callspec", None), "params", {}).values()]
    if item.get_closest_marker("network") or any(name in used for name in ("postgres", "http")):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def no_troth_settings(monkeypatch):
    """A developer's own store and key must never reach a test."""
    for name in ("TROTH_URL", "TROTH_KEY", "TROTH_API_KEY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="session")
def crewai_storage(tmp_path_factory):
    """Every crew writes a database of its own, by default in the user's data folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CREWAI_STORAGE_DIR", str(tmp_path_factory.mktemp("crewai")))
        yield
