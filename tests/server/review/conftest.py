import os

import pytest
from playwright.sync_api import expect

from tests.server.browser import chromium
from tests.server.harness import make_key
from troth._engine import Engine

LONG = bool(os.environ.get("TROTH_LONG"))
long_only = pytest.mark.skipif(not LONG, reason="set TROTH_LONG=1")


@pytest.fixture(params=["sqlite", "postgres"] if LONG else [":memory:"])
def target(request, tmp_path):
    if request.param == "postgres":
        return request.getfixturevalue("database")
    return tmp_path / "memory.db" if request.param == "sqlite" else request.param


@pytest.fixture
def engine(target):
    engine = Engine.open(target)
    yield engine
    engine.close()


@pytest.fixture(scope="package")
def tabs():
    """Tabs by name, each with its own cookies. They're kept, since opening one costs more than most tests."""
    expect.set_options(timeout=30_000)  # for a busy machine
    opened, faults = {}, []

    def tab(name, **options):
        if name not in opened:
            page = opened[name] = browser.new_context(ignore_https_errors=True, **options).new_page()
            page.on(
                "console", lambda said: "Content Security Policy" in said.text and faults.append(said.text)
            )
            page.on("pageerror", faults.append)
            page.on("request", lambda sent: "://127.0.0.1:" in sent.url or faults.append(sent.url))
        opened[name].context.clear_cookies()
        opened[name].set_viewport_size({"width": 960, "height": 700})
        return opened[name]

    with chromium() as browser:
        yield tab, faults


@pytest.fixture
def tab(tabs):
    """It fails a test in which a page throws, breaks its content security policy, or leaves its server."""
    tab, faults = tabs
    faults.clear()
    yield tab
    assert faults == []


@pytest.fixture
def page(tab):
    return tab("usual")


@pytest.fixture
def scriptless(tab):
    return tab("scriptless", java_script_enabled=False)


@pytest.fixture
def desk(engine):
    return make_key(engine, "reviewer", name="desk")


@pytest.fixture
def held(memory):
    memory.set("user", "plan", "Pro")
    return memory.set("user", "plan", "Free", source="agent", origin="inferred").changes[0].id
