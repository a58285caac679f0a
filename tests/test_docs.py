"""Runs the Python blocks of every page, in order and in one namespace, and checks the pages' links.

If a text block with the title "Output" follows a Python block, the code must print that text, dates aside.
The first release's pages run too, since a program written against them must keep working.
"""

import contextvars
import re
import sys
import types
from pathlib import Path

import pytest

from troth import Memory

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
RELEASED = ROOT / "tests/promises/release/examples.txt"
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
OUTPUT = re.compile(r'\s*```text title="Output"\n(.*?)```', re.DOTALL)
DATE = re.compile(r"(?:[A-Z][a-z]{2} )?\d{4}-\d\d-\d\d")
SERVER = "http://127.0.0.1:8765"  # a block that names it gets a real server, on a port of its own


def name_of(page):
    return str(page.relative_to(ROOT))


def released_pages():
    _, *parts = re.split(r"^=== (\S+)\n", RELEASED.read_text(), flags=re.MULTILINE)
    return {f"release/{name}": text for name, text in zip(parts[::2], parts[1::2], strict=True)}


TEXTS = {name_of(page): page.read_text() for page in PAGES} | released_pages()


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.crewai if name.endswith("/crewai.md") else ())
        for name, text in TEXTS.items()
        if BLOCK.search(text)
    ],
)
def test_a_pages_code_runs(name, tmp_path, monkeypatch, capsys, troth_store):
    monkeypatch.chdir(tmp_path)
    module, text = types.ModuleType("page"), TEXTS[name]
    if any(SERVER in block for block in BLOCK.findall(text)):
        with Memory(troth_store.path) as admin:
            key = admin.create_key(tmp_path.name, "agent")
        monkeypatch.setenv("TROTH_API_KEY", key.secret)
        text = text.replace(SERVER, troth_store.url)
    monkeypatch.setitem(sys.modules, "page", module)
    context = contextvars.copy_context()
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))  # so that a failure names the page's own line
        context.run(exec, compile(padding + block[1], ROOT / name, "exec"), vars(module))
        printed = capsys.readouterr().out
        if shown := OUTPUT.match(text, block.end()):
            assert DATE.sub("DATE", printed) == DATE.sub("DATE", shown[1])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
