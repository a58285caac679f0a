import asyncio
import queue
import threading
from datetime import timedelta

from troth import Claim
from troth._engine.feed_watcher import FeedWatcher


def seen(feed):
    return [(event.kind, event.outcome, event.value) for event in feed.events]


def test_paging_drops_nothing_and_repeats_nothing(memory):
    memory.write([Claim("user", "n", number) for number in range(7)])
    values, cursor = [], 0
    while (page := memory.changes(after=cursor, limit=3)).events:
        values += [event.value for event in page.events]
        cursor = page.cursor
    assert values == list(range(7))


def test_rulings_lapses_rules_and_erasures_are_reported(memory):
    memory.set("user", "city", "Berlin")
    held = memory.set("user", "city", "Oslo", origin="inferred").changes[0].id
    start = memory.changes().cursor
    memory.set("user", "city", "Paris", origin="inferred")
    memory.approve(held)
    memory.trust("user", 0)
    memory.set("pet", "name", "Rex")
    memory.erase("pet")
    assert seen(memory.changes(after=start)) == [
        ("claim", "pending", "Paris"),
        ("ruling", "superseded", "Oslo"),
        ("ruling", "lapsed", "Paris"),
        ("rule", "added", None),
        ("erasure", "erased", None),
    ]


def test_filters(memory):
    memory.set("user", "city", "Berlin")
    memory.set("Acme", "plan", "Pro", source="crm")
    memory.set("user", "city", "Lisbon")
    for only in ({"subject": "acme"}, {"predicate": "plan"}, {"source": "crm"}):
        assert seen(memory.changes(**only)) == [("claim", "added", "Pro")]
    assert seen(memory.changes(outcome="superseded")) == [("claim", "superseded", "Lisbon")]


def test_scheduled_changes_are_reported_as_they_take_effect(memory, clock):
    memory.set("user", "plan", "Pro")
    memory.set("user", "plan", "Free", valid_from="2026-07", valid_to="2026-08")
    memory.set("user", "city", "Oslo", valid_from="2026-07")
    memory.retract("user", "city", "Oslo")
    memory.add("user", "drug", "aspirin")
    memory.retract("user", "drug", "aspirin", valid_from="2026-07-15")
    cursor = memory.changes().cursor
    assert memory.changes(after=cursor).events == []
    clock.advance(days=20)
    page = memory.changes(after=cursor)
    assert seen(page) == [("due", "superseded", "Free")]
    clock.advance(days=40)
    memory.set("user", "plan", "Team")
    assert seen(memory.changes(after=page.cursor)) == [
        ("due", "retracted", "aspirin"),
        ("due", "expired", "Free"),
        ("claim", "added", "Team"),
    ]


def test_a_wait_ends_at_another_clients_write(memory, open_memory):
    writer = threading.Timer(0.05, open_memory(user_id="ann").set, ["user", "city", "Oslo"])
    writer.start()
    assert seen(memory.changes(wait=60)) == [("claim", "added", "Oslo")]
    writer.join()


def test_an_async_wait_ends_at_a_write_or_at_its_time(memory):
    async def scenario(memory):
        assert (await memory.changes(wait=0.05)).events == []
        waiting = asyncio.create_task(memory.changes(wait=60))
        await memory.set("user", "city", "Oslo")
        return await waiting

    assert seen(asyncio.run(scenario(memory.as_async()))) == [("claim", "added", "Oslo")]


def test_an_idle_feed_is_woken_by_a_write_a_rule_or_a_due_time(memory, open_memory, clock, monkeypatch):
    watch, watching = FeedWatcher.watch, queue.Queue()
    monkeypatch.setattr(FeedWatcher, "watch", lambda *args: watching.put(news := watch(*args)) or news)
    writer, cursor = open_memory(user_id="ann"), 0
    writer.for_user("bo").set("user", "city", "Rome")

    async def woken_by(cause):
        feed = asyncio.create_task(memory.as_async().changes(cursor, wait=60))
        news = await asyncio.to_thread(watching.get, timeout=60)
        assert not news.done()
        cause()
        await asyncio.to_thread(news.result, 60)  # it's cancelled if the wait merely runs out
        return await feed

    for kind, cause in [
        ("claim", lambda: writer.set("user", "plan", "Pro", valid_to=clock() + timedelta(days=1))),
        ("rule", lambda: writer.trust("crm", 0.9)),
        ("due", lambda: clock.advance(days=2)),
    ]:
        page = asyncio.run(woken_by(cause))
        assert [event.kind for event in page.events] == [kind]
        cursor = page.cursor
