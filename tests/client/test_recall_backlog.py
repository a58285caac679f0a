"""An embedder belongs to the engine, so over HTTP it's the server that embeds a backlog."""

import pytest

from tests.unit.recall.test_backlog import TURNS, Gated, finish, turns_seen
from troth._providers.embedding import resolve_embedder
from troth.kit import User


@pytest.fixture
def toy():
    return Gated()


@pytest.fixture
def memory(request, open_memory, toy, monkeypatch):
    if request.node.callspec.params["open_memory"] != "http":
        return open_memory(user_id="ann", embedder=toy)
    services = request.getfixturevalue("shared_server").engine._services
    monkeypatch.setattr(services, "embedder", resolve_embedder(toy))
    return open_memory(user_id="ann")


def test_a_backlog_holds_up_no_turn_and_an_erasure_does_not_bring_it_back(memory, toy):
    memory.remember([{"role": "assistant", "content": text} for text in TURNS])
    assert "Parcel 17 " in User(memory).recall("Parcel 17")
    assert "not embedded yet" in memory.recall("dog", wait_for_embedding=False).warnings[0]
    toy.open.set()
    finish()
    memory.erase(id=memory.messages()[-1].id)
    recall = memory.recall("dog", wait_for_embedding=False)
    assert ("beagle" in recall.text, recall.warnings) == (True, [])
    assert turns_seen(toy) == sorted(TURNS)
