"""Turns that the kit leaves for later are read after a restart, and the guard never passes one by."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.unit.reading.llm.scripts import Scripted, entry, finds
from troth import Memory, Need
from troth.kit import Bridge, Guard, Said, wait_for_reading

MOVE = "Przeprowadzka: Lisboa."
MOVED = entry(MOVE, "city", "Lisboa")


def down(messages):
    raise ConnectionError


def refusal(user, city):
    return Guard("ship", [Need("user", "city", expect=city)]).refusal(user, {})


@pytest.fixture
def interrupted(tmp_path):
    """A store whose process ended with two turns unread."""
    with Memory(tmp_path / "m.db", user_id="ann", model=down) as memory:
        memory.set("user", "city", "Berlin")
        Bridge(memory, read_later=True).user().capture([Said(MOVE, "1"), Said("Mam kota.", "2")])
        wait_for_reading()
        assert [message.read for message in memory.messages()] == [False, False]
    return tmp_path / "m.db"


def test_the_next_turn_after_a_restart_has_the_backlog_read_in_one_call(interrupted):
    model = finds(MOVED)
    with Memory(interrupted, user_id="ann", model=model) as memory:
        Bridge(memory, read_later=True).user().capture([Said("Pada deszcz.", "3")])
        wait_for_reading()
        assert [message.read for message in memory.messages()] == [True] * 3
        assert (memory.get("user", "city").value, len(model.prompts)) == ("Lisboa", 1)


def test_after_a_restart_the_guard_has_the_backlog_read_first(interrupted):
    with Memory(interrupted, user_id="ann", model=finds(MOVED)) as memory:
        user = Bridge(memory, read_later=True).user()
        assert refusal(user, "Berlin")
        assert refusal(user, "Lisboa") is None


@pytest.mark.parametrize("model", [down, lambda messages: "junk", None])
def test_the_guard_refuses_while_the_backlog_cannot_be_read(interrupted, model):
    with Memory(interrupted, user_id="ann", model=model) as memory:
        assert "waiting to be read" in refusal(Bridge(memory).user(), "Berlin")


def test_the_guard_waits_for_a_reading_that_is_under_way():
    started, may_answer, script = threading.Event(), threading.Event(), Scripted({"facts": [MOVED]})

    def slow(messages):
        started.set()
        may_answer.wait(10)
        return script(messages)

    with Memory(":memory:", user_id="ann", model=slow) as memory, ThreadPoolExecutor(1) as pool:
        memory.set("user", "city", "Berlin")
        user = Bridge(memory, read_later=True).user()
        user.capture([Said(MOVE)])
        started.wait(10)
        asked = pool.submit(refusal, user, "Berlin")
        may_answer.set()
        assert "not the expected value" in asked.result()
    assert len(script.prompts) == 1
