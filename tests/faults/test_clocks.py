"""A clock that is wrong for a while, and a store that is merely idle."""

from datetime import timedelta

import pytest

from tests.clock import START, Clock
from troth import Memory, Policy, StoreError


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def memory(path, clock):
    with Memory(path, user_id="ann", clock=clock) as memory:
        yield memory


def assert_it_is_still_this_year(memory):
    assert memory.get("user", "plan").value == "Pro"
    moved = memory.set("user", "city", "Oslo")
    assert (moved.outcome, moved.recorded_at.year) == ("added", START.year)


def schedule(memory):
    memory.set("user", "plan", "Pro")
    memory.set("user", "plan", "Free", valid_from="2026-09")


def test_a_wild_jump_is_refused_by_every_write(memory, clock):
    schedule(memory)
    clock.advance(days=3650)
    for write in (
        lambda: memory.create_key("bot", "agent"),
        lambda: memory.set("user", "city", "Bern"),
        lambda: memory.for_user("bob").remember("Hello."),
        lambda: memory.erase("user", "plan"),
        lambda: memory.erase(everything=True),
    ):
        with pytest.raises(StoreError, match="clock says 2036"):
            write()
    clock.advance(days=-3650)
    assert_it_is_still_this_year(memory)


@pytest.mark.parametrize(("days", "is_first_write"), [(3650, True), (365, False), (100, False)])
def test_a_rule_made_under_a_wrong_clock_moves_nobody(memory, clock, days, is_first_write):
    if not is_first_write:
        schedule(memory)
    clock.advance(days=days)
    memory.trust("crm", 1)
    clock.advance(days=-days)
    if is_first_write:
        schedule(memory)
    assert_it_is_still_this_year(memory)
    then = memory.trust("web", 0).recorded_at
    assert then.year == START.year and set(memory.rules(as_of=then).trust) == {"crm", "web"}


def test_one_users_write_under_a_wrong_clock_moves_no_other(memory, clock):
    schedule(memory)
    clock.advance(days=365)
    memory.for_user("bob").set("user", "city", "Bern")
    clock.advance(days=-365)
    assert_it_is_still_this_year(memory)


def test_an_idle_store_carries_on(memory, clock, monkeypatch):
    schedule(memory)
    for year in range(5):  # the tenant's rules and Ann grow older than the limit
        clock.advance(days=370)
        memory.for_user("bob").set("user", "year", year)
    assert memory.set("user", "city", "Oslo").changes and memory.get("user", "plan").value == "Free"
    clock.advance(days=2000)
    with monkeypatch.context() as patch:
        patch.setenv("TROTH_TRUST_CLOCK", "1")
        memory.trust("crm", 1)
    assert memory.set("user", "city", "Bern").outcome == "superseded"


@pytest.mark.parametrize("days", [365, 3650])
def test_a_wrong_clock_erases_no_turn(memory, clock, days):
    memory.set_policy(Policy(keep_messages="90d"))
    memory.remember("The ferry was late.")
    clock.advance(days=days)
    for _ in range(3):
        memory.recall("ferry"), memory.export(all_users=True)
        clock.advance(hours=2)
    clock.time = START + timedelta(days=1)
    assert [turn.text for turn in memory.messages()] == ["The ferry was late."]


def test_after_a_long_silence_turns_are_hidden_at_once_and_erased_a_day_later(memory, clock):
    memory.set_policy(Policy(keep_messages="90d"))
    memory.remember("The ferry was late.")
    clock.advance(days=365)
    assert memory.recall("ferry").notes == [] == memory.messages()
    clock.advance(days=1)
    assert "ferry" not in str(memory.export(readable=True))
