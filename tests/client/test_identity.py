import asyncio
import inspect

import pytest

import troth
from troth import AsyncMemory, InvalidInput, Memory, MissingUser, Slot
from troth._engine.handlers import HANDLERS
from troth._model.operations import OPERATIONS


def test_there_is_no_shared_default_user(open_memory):
    with pytest.raises(MissingUser, match="for_user"):
        open_memory().set("user", "city", "Berlin")


def test_no_fact_crosses_spaces(open_memory):
    memory = open_memory()
    spaces = [
        ("ann", None),
        ("Ann", None),
        ("ann_lee", None),
        ("ann-lee", None),
        ("a@b.example", None),
        ("ann", "work"),
    ]
    for number, space in enumerate(spaces):
        memory.for_user(*space).set("user", "locker", number)
    assert [memory.for_user(*space).get("user", "locker").value for space in spaces] == list(
        range(len(spaces))
    )


def test_the_context_gives_user_scope_and_source(open_memory):
    memory = open_memory()
    with troth.context(user_id="ann", scope="work"), troth.context(source="crm"):
        memory.set("user", "city", "Berlin")
    assert [fact.source for fact in memory.for_user("ann", "work").facts()] == ["crm"]


def test_a_context_may_not_contradict_a_bound_user(memory):
    with troth.context(user_id="bob"):
        with pytest.raises(InvalidInput, match="bound to user_id='ann'"):
            memory.facts()
        assert memory.for_user("cy").facts() == []


def test_closing_a_view_leaves_the_memory_open(memory):
    with memory.for_user("bob") as view:
        view.set("user", "city", "Oslo")
    assert memory.users() == ["bob"]


def test_slots_are_stored_and_opening_only_adds(open_memory):
    open_memory(slots=Slot("code", gate="always"))
    later = open_memory(user_id="ann", slots=[Slot("code"), Slot("city")])
    assert later.set("user", "code", "DNR").outcome == "pending"
    assert later.declare(Slot("code")).outcome == "superseded"
    assert [slot.gate for slot in later.rules().slots] == [None, None]


def test_tasks_keep_their_own_users(open_memory):
    memory = open_memory().as_async()

    async def turn(user):
        with troth.context(user_id=user):
            await memory.set("user", "name", user)
            return (await memory.get("user", "name")).value

    async def all_turns():
        return await asyncio.gather(*map(turn, "abcdef"))

    assert asyncio.run(all_turns()) == list("abcdef")


def test_a_slow_model_leaves_the_event_loop_free():
    async def scenario():
        loop, ticked = asyncio.get_running_loop(), asyncio.Event()

        def model(messages):
            asyncio.run_coroutine_threadsafe(ticked.wait(), loop).result(timeout=30)
            return '{"facts": []}'

        async with AsyncMemory(":memory:", user_id="ann", model=model) as memory:
            loop.call_later(0.01, ticked.set)
            return await memory.remember("I live in Berlin.")

    assert len(asyncio.run(scenario()).messages) == 1


def test_tenants_share_nothing(tmp_path):
    with (
        Memory(tmp_path / "m.db", user_id="ann", tenant="a") as one,
        Memory(tmp_path / "m.db", user_id="ann") as other,
    ):
        one.trust("user", 0.9)
        one.set("user", "city", "Berlin")
        assert (other.facts(), other.users(), other.rules().trust) == ([], [], {})


def test_every_operation_has_a_handler_and_both_clients_agree():
    assert set(HANDLERS) == set(OPERATIONS.values())
    for name in OPERATIONS.keys() - {"brief", "submit", "rehearse"}:
        blocking, awaited = getattr(Memory, name), getattr(AsyncMemory, name)
        assert inspect.signature(blocking) == inspect.signature(awaited)
        assert inspect.iscoroutinefunction(awaited) and blocking.__doc__
