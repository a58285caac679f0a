"""Runs the Python blocks of every page, in order and in one namespace, and checks the pages' links."""

import contextvars
import re
import sys
import types
from pathlib import Path

import pytest

from troth import Memory

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
SERVER = "http://127.0.0.1:8765"  # a block that names it gets a real server, on a port of its own


def name_of(page):
    return str(page.relative_to(ROOT))


def case(page):
    return pytest.param(page, marks=pytest.mark.crewai if page.stem == "crewai" else (), id=name_of(page))


@pytest.mark.parametrize("page", [case(page) for page in PAGES if BLOCK.search(page.read_text())])
def test_a_pages_code_runs(page, tmp_path, monkeypatch, troth_store):
    monkeypatch.chdir(tmp_path)
    module, text = types.ModuleType("page"), page.read_text()
    if any(SERVER in block for block in BLOCK.findall(text)):
        with Memory(troth_store.path) as admin:
            monkeypatch.setenv("TROTH_API_KEY", admin.create_key(page.stem, "agent").secret)
        text = text.replace(SERVER, troth_store.url)
    monkeypatch.setitem(sys.modules, "page", module)
    context = contextvars.copy_context()
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))  # so that a failure names the page's own line
        context.run(exec, compile(padding + block[1], str(page), "exec"), vars(module))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
