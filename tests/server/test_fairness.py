"""One user's waiting calls leave threads for everybody else."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.server.harness import serve_engine, wait_until
from troth import Memory
from troth._model.operations import Address
from troth_mcp._http import http_app
from troth_server._long_poll import LongPolls
from troth_server._threads import ThreadPool


@pytest.fixture
def arrived(monkeypatch):
    """Released once for each call that joins a user's queue."""
    arrived, queue = threading.Semaphore(0), ThreadPool.for_user

    def counted(*arguments):
        arrived.release()
        return queue(*arguments)

    monkeypatch.setattr(ThreadPool, "for_user", counted)
    return arrived


def test_calls_that_wait_on_one_space_hold_up_no_other(engine, memory, http, arrived):
    memory.set("user", "city", "Oslo")
    with ThreadPoolExecutor(40) as callers:
        with engine.spaces.get(engine.tenant("default"), Address("default", "ann")):
            waiting = [callers.submit(memory.get, "user", "city") for _ in range(40)]
            for _ in waiting:
                wait_until(lambda: arrived.acquire(blocking=False))
            assert memory.for_user("bo").get("user", "city").value is None
            assert http.get("/readyz").is_success
            assert not any(call.done() for call in waiting)
        assert {call.result().value for call in waiting} == {"Oslo"}


def test_mcp_calls_that_wait_on_one_space_hold_up_no_other(engine, key, arrived, monkeypatch):
    monkeypatch.setattr("troth_server._service.SLOW_THREADS", 8)
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall", "arguments": {}}}
    headers = {"Authorization": f"Bearer {key}", "Accept": "application/json, text/event-stream"}
    with (
        serve_engine(engine, mounts={"/mcp": http_app(engine)}) as url,
        httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as http,
        ThreadPoolExecutor(12) as callers,
    ):

        def recall(user):
            return http.post("/mcp", params={"user": user}, json=call).json()["result"]

        with engine.spaces.get(engine.tenant("default"), Address("default", "ann")):
            waiting = [callers.submit(recall, "ann") for _ in range(12)]
            for _ in waiting:
                wait_until(lambda: arrived.acquire(blocking=False))
            assert not recall("bo")["isError"]
            assert not any(call.done() for call in waiting)
        assert not any(call.result()["isError"] for call in waiting)


def test_a_feed_whose_empty_reply_is_held_back_still_gets_news(engine, key, monkeypatch):
    monkeypatch.setattr("troth_server._long_poll._GAP_SECONDS", 60)
    monkeypatch.setattr("troth_server._long_poll._MAX_STRETCH", 6000)
    expired = threading.Event()

    class Turn(asyncio.Lock):
        async def acquire(self):
            expired.set()
            return await super().acquire()

    monkeypatch.setattr(LongPolls, "__init__", lambda self: setattr(self, "_turn", Turn()))
    with (
        serve_engine(engine) as url,
        Memory(url, api_key=key, user_id="ann") as memory,
        ThreadPoolExecutor(1) as caller,
    ):
        feed = caller.submit(memory.changes, wait=0.01)
        wait_until(expired.is_set)
        memory.set("user", "city", "Oslo")
        assert [event.value for event in feed.result().events] == ["Oslo"]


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
