"""Turns through a server: a model on either side, and keys."""

import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.server.harness import make_key, serve_engine
from tests.unit.reading.llm.scripts import entry
from troth import Denied, Memory
from troth._engine import Engine

CHAT = [
    {"role": "user", "name": "Ines", "content": "Ich wohne in Turin"},
    {"role": "assistant", "content": "Ich wohne in Oslo"},
    {"role": "user", "name": "Tomas", "content": "Ich wohne in Malmo"},
]


def model(messages):
    """Reads every city that the prompt names, whoever said it."""
    cities = dict.fromkeys(re.findall(r"Ich wohne in (\w+)", messages[-1]["content"]))
    return json.dumps({"facts": [entry(f"Ich wohne in {city}", "city", city) for city in cities]})


@pytest.fixture(params=["client's model", "engine's model"])
def site(request):
    on_engine = request.param == "engine's model"
    engine = Engine.open(":memory:", model=model if on_engine else None)
    with ExitStack() as stack:
        stack.callback(engine.close)
        url = stack.enter_context(serve_engine(engine))

        def client(role):
            key = make_key(engine, role, name=f"the {role}")
            return stack.enter_context(
                Memory(url, api_key=key, user_id="ann", model=None if on_engine else model)
            )

        yield SimpleNamespace(client=client)


def test_an_agents_key_has_each_speaker_read_as_themselves(site):
    agent = site.client("agent")
    dry = agent.remember(CHAT, dry_run=True)
    assert (agent.messages(), agent.facts()) == ([], [])
    for receipt in (dry, agent.remember(CHAT)):
        assert [(one.subject, one.value) for one in receipt.changes] == [
            ("user", "Turin"),
            ("Tomas", "Malmo"),
        ]
        assert [one.reason is None for one in receipt.turns] == [True, False, True]
    assert [(fact.source, fact.origin) for fact in agent.facts()] == [("user", "direct"), ("Tomas", "direct")]


def test_only_a_reviewer_undoes_and_under_its_keys_name(site):
    agent, reviewer = site.client("agent"), site.client("reviewer")
    said = agent.remember(CHAT).messages[0]
    with pytest.raises(Denied):
        agent.undo(said)
    reviewer.undo(said, source="somebody else")
    assert [fact.ruled_by for fact in reviewer.facts(state="undone")] == ["the reviewer"]
