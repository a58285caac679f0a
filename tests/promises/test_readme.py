"""The README's claims that no other test covers. tests/test_docs.py runs its example that needs no model."""

import json
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text()
SNAPSHOTS = Path(__file__).with_name("snapshots")


def test_the_agent_has_its_own_model_read_a_turn_in_one_call(scripted_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPENAI_API_BASE", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", scripted_model.url)
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    fact = {"quote": "Ich wohne jetzt in Porto", "subject": "user", "predicate": "city", "value": "Porto"}
    scripted_model.script(json.dumps({"facts": [fact]}))

    [example], names = re.findall(r"```py\n(.*?)```", README, re.DOTALL), {}
    exec(example, names)

    with names["memory"] as memory:
        assert memory.check("user", "city", expect="Porto").level == "certify"
    _reading, answering = scripted_model.requests
    assert 'user / city = "Porto"' in answering.text


def test_each_framework_has_its_extra_its_example_and_the_names_that_are_listed():
    rows = re.findall(r"\(docs/frameworks/.*?\) \| `(.*?)` \| (.*) \|", README)
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert {extra for extra, _ in rows} == extras.keys() - {"server", "mcp", "postgres", "semantic"}

    for extra, listed in rows:
        name = extra.replace("-", "_")
        public = re.findall(r"^\w+", (SNAPSHOTS / f"troth_{name}.txt").read_text(), re.MULTILINE)
        assert {"tools", "guard", "model_from", *re.findall(r"\w+", listed)} <= set(public)
        assert (ROOT / f"examples/{name}_agent.py").exists()
