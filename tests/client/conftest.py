"""Every test in this folder runs in-process on each store, and over HTTP."""

import itertools
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.clock import Clock
from tests.server.harness import make_key, serve_engine
from troth import Memory
from troth._engine import Engine


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture(scope="session")
def shared_server():
    """One server for the whole run. Each test gets a tenant of its own, and lends the server its clock."""
    server = SimpleNamespace(clock=Clock(), tenants=itertools.count())
    server.engine = Engine.open(":memory:", clock=lambda: server.clock())
    with serve_engine(server.engine) as server.url:
        yield server
    server.engine.close()


@pytest.fixture(scope="session")
def shared_database(postgres):
    return postgres.new_database()


@pytest.fixture(params=["local", "postgres", "http"])
def open_memory(request, clock, tmp_path, monkeypatch):
    """Opens another client on the test's store. In-process, each has an engine of its own."""
    if request.param == "local":
        target, access = tmp_path / "memory.db", {"clock": clock}
    elif request.param == "postgres":
        monkeypatch.setenv("TROTH_KEY", "5a" * 32)
        target, access = request.getfixturevalue("shared_database"), {"clock": clock, "tenant": tmp_path.name}
    else:
        server = request.getfixturevalue("shared_server")
        server.clock = Clock()
        key = make_key(server.engine, name="reviewer", tenant=f"tenant-{next(server.tenants)}")
        server.clock = clock
        target, access = server.url, {"api_key": key}
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(Memory(target, **access, **options))


@pytest.fixture
def memory(open_memory):
    return open_memory(user_id="ann")
