"""A pytest plugin that gives a framework's tests Troth's class wherever they make the stock one."""

import inspect
import json
import os
import re
from pathlib import Path

import pytest

from troth import Memory

SUITE = os.environ["TROTH_SUITE"]
STOCK = {
    "langgraph": "InMemoryStore",
    "openai-agents": "SQLiteSession",
    "autogen": "ListMemory",
    "crewai": "Memory",
}[SUITE]

used, passed = set(), {}


def langgraph(open_memory):
    from langgraph.store.base import ensure_embeddings

    from troth_langgraph import TrothStore

    class Store(TrothStore):
        def __init__(self, *, index=None):
            embedder = index and ensure_embeddings(index["embed"]).embed_documents
            super().__init__(open_memory(embedder=embedder), fields=index and index.get("fields"))

    return Store


def openai_agents(open_memory):
    from agents import SQLiteSession

    from troth_openai_agents import TrothSession

    return lambda *args, **options: TrothSession(open_memory(), session=SQLiteSession(*args, **options))


def autogen(open_memory):
    from troth_autogen import TrothMemory

    return lambda name=None, memory_contents=None: TrothMemory(open_memory())


def crewai(open_memory):
    from troth_crewai import TrothMemory

    class Crew(TrothMemory):
        def __init__(self, *, storage=None, root_scope=None, read_only=False, **_):
            super().__init__(open_memory(storage), read_only=read_only)
            self.root_scope = root_scope

    return Crew


def pytest_collection_modifyitems(items):
    makes_one = re.compile(rf"\b{STOCK}\(|MockAsyncBatchedStore\(")
    items[:] = [item for item in items if makes_one.search(inspect.getsource(item.function))]


@pytest.fixture(autouse=True)
def swap(request, monkeypatch):
    memories = {}

    def open_memory(storage=None, **options):
        """Two that a test gives the same storage share it."""
        used.add(request.node.nodeid)
        key = storage if isinstance(storage, str) else object()
        if key not in memories:
            memories[key] = Memory(":memory:", user_id="tester", **options)
        return memories[key]

    replacement = globals()[SUITE.replace("-", "_")](open_memory)
    if SUITE == "crewai":  # its tests import the class inside each function
        monkeypatch.setattr("crewai.memory.unified_memory.Memory", replacement)
    monkeypatch.setattr(request.module, STOCK, replacement, raising=False)
    yield
    for memory in memories.values():
        memory.close()


def pytest_runtest_logreport(report):
    passed[report.nodeid] = passed.get(report.nodeid, True) and not report.failed


def pytest_sessionfinish():
    """A test counts only if it made Troth's class, or failed before it could."""
    counted = {test: ok for test, ok in passed.items() if test in used or not ok}
    Path(os.environ["TROTH_REPORT"]).write_text(json.dumps(counted))
