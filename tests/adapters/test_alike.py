"""The nine adapters have the same files, names and arguments."""

import importlib
import inspect
from functools import partial
from pathlib import Path

import pytest

from tests.adapters.conftest import values
from tests.conformance.frameworks import PARAMS, load
from troth.testing import Setup, Turn

pytestmark = pytest.mark.parametrize("name", PARAMS)

NATIVE = {
    "adk": "TrothPlugin",
    "agent_framework": "TrothProvider",
    "agno": "TrothLearningStore",
    "langgraph": "TrothMiddleware",
    "openai_agents": "TrothSession",
}


def native_name(name):
    return NATIVE.get(name, "TrothMemory")


def arguments(function):
    return [(each.name, each.kind.name) for each in inspect.signature(function).parameters.values()]


def keywords(*names):
    return [(name, "KEYWORD_ONLY") for name in names]


def test_it_has_the_same_files(name):
    folder = Path(importlib.import_module(f"troth_{name}").__file__).parent
    assert {"_memory.py", "_turn.py", "_tools.py", "_model.py", "py.typed"} <= {
        each.name for each in folder.iterdir()
    }


def test_it_has_the_same_names_and_arguments(name):
    module = importlib.import_module(f"troth_{name}")
    assert {native_name(name), "guard", "model_from", "tools"} <= set(module.__all__)
    assert all(getattr(module, each).__doc__ for each in module.__all__)
    native = getattr(module, native_name(name))
    assert arguments(native.__init__)[2:5] == keywords("who", "read_later", "capture")
    assert arguments(module.tools)[1:] == keywords("who", "source", "origin", "include", "shared", "ask")
    assert list(inspect.signature(module.guard).parameters)[:4] == ["memory", "tool", "needs", "who"]
    assert list(inspect.signature(module.model_from).parameters) == ["llm"]


def test_without_capture_it_only_recalls(name, unbound, scripted_model, monkeypatch):
    wiring = inspect.getmodule(load(name))
    native = getattr(wiring, native_name(name))
    if "conversations" not in load(name).opts_into:  # or else the driver passes `capture` on
        monkeypatch.setattr(wiring, native_name(name), partial(native, capture=False))
    alice = unbound.for_user("alice", "shared")
    alice.remember("I live in Berlin.")
    load(name)(Setup(alice, scripted_model.url, capture=False)).run(Turn(["I moved to Lisbon."], "alice"))
    assert "Berlin" in scripted_model.requests[-1].text
    assert values(alice) == ["Berlin"]
