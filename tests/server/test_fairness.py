"""One user's waiting calls leave threads for everybody else."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.harness import wait_until
from troth import Memory
from troth._model.operations import Address
from troth_server._threads import ThreadPool


def test_calls_that_wait_on_one_space_hold_up_no_other(engine, memory, http, monkeypatch):
    memory.set("user", "city", "Oslo")
    arrived, queue = threading.Semaphore(0), ThreadPool.for_user

    def counted(*arguments):
        arrived.release()
        return queue(*arguments)

    monkeypatch.setattr(ThreadPool, "for_user", counted)
    with ThreadPoolExecutor(40) as callers:
        with engine.spaces.get(engine.tenant("default"), Address("default", "ann")):
            waiting = [callers.submit(memory.get, "user", "city") for _ in range(40)]
            for _ in waiting:
                wait_until(lambda: arrived.acquire(blocking=False))
            assert memory.for_user("bo").get("user", "city").value is None
            assert http.get("/readyz").is_success
            assert not any(call.done() for call in waiting)
        assert {call.result().value for call in waiting} == {"Oslo"}


@pytest.mark.parametrize("where", ["server", "in-process"])
def test_idle_feeds_hold_no_thread(where, engine, memory):
    """There are more of them than the server or the async client has threads."""
    if where == "in-process":
        memory = Memory(":memory:", user_id="ann")
        engine = memory._connection.transport.engine

    async def scenario(memory):
        feeds = [asyncio.create_task(memory.for_user(f"u{n % 2}").changes(wait=60)) for n in range(70)]
        await asyncio.to_thread(wait_until, lambda: len(engine.watcher._waiting) == len(feeds))
        assert (await memory.get("user", "city")).value is None
        await memory.for_user("u0").set("user", "city", "Oslo")
        assert {feed.events[0].value for feed in await asyncio.gather(*feeds[::2])} == {"Oslo"}
        assert not any(feed.done() for feed in feeds[1::2])
        for feed in feeds:
            feed.cancel()
        await asyncio.to_thread(wait_until, lambda: not engine.watcher._waiting)

    with memory:
        asyncio.run(scenario(memory.as_async()))
