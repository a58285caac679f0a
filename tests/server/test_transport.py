"""The HTTP transport: retries, lost replies, threads, event loops and forks."""

import asyncio
import gc
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import PlainTextResponse, RedirectResponse

from tests.server.harness import make_key, serve_app, serve_engine
from troth import AsyncMemory, InvalidInput, LedgerDamaged, LimitExceeded, Memory, StoreError, Unavailable
from troth._client import http
from troth._engine import Engine
from troth_server._app import create_app


class Faulty:
    """The real server, but each of the next requests first meets one of `faults`."""

    def __init__(self, app):
        self.app, self.faults, self.requests, self.ports = app, [], 0, set()

    async def __call__(self, scope, receive, send):
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        self.requests += 1
        self.ports.add(scope["client"][1])
        return await (self.faults.pop(0) if self.faults else self.app)(scope, receive, send)

    async def lose_reply(self, scope, receive, send):
        async def headers_only(message):
            if message["type"] == "http.response.start":
                await send(message)

        await self.app(scope, receive, headers_only)  # uvicorn then drops the connection


@pytest.fixture
def server(engine):
    return Faulty(create_app(engine))


@pytest.fixture
def url(server):
    with serve_app(server) as url:
        yield url


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(http, "_PAUSES", (0.001,) * 3)


@pytest.fixture(params=["sync", "async"])
def call(request, memory):
    """Calls a method of the memory, blocking or awaited."""
    if request.param == "sync":
        return lambda name, *args, **kwargs: getattr(memory, name)(*args, **kwargs)
    return lambda name, *args, **kwargs: asyncio.run(getattr(memory.as_async(), name)(*args, **kwargs))


def test_a_lost_reply_never_writes_twice(server, memory, call):
    server.faults = [server.lose_reply] * 2
    assert call("set", "user", "plan", "Pro").outcome == "added"
    assert server.requests == 3
    assert len(memory.facts(repeats=True)) == 1


def test_a_lost_reply_to_a_message_a_ruling_or_an_erasure_gives_the_first_result(server, memory):
    def losing_one(method, *args, **kwargs):
        server.faults = [server.lose_reply]
        return method(*args, **kwargs)

    assert losing_one(memory.remember, "I live in Oslo.").outcome == "added"
    memory.set("user", "plan", "Pro")
    held = memory.set("user", "plan", "Free", origin="inferred").changes[0]
    assert losing_one(memory.approve, held.id).outcome == "superseded"
    assert len(losing_one(memory.erase, "user", "plan").facts) == 2
    assert len(memory.facts(repeats=True)) == 1


def test_when_every_reply_is_lost_the_error_gives_the_key_to_repeat_with(server, memory, call):
    server.faults = [server.lose_reply] * 4
    with pytest.raises(Unavailable, match="may have been stored") as failure:
        call("set", "user", "plan", "Pro")
    key = re.search(r"idempotency_key='(\w+)'", str(failure.value))[1]
    assert call("set", "user", "plan", "Pro", idempotency_key=key).outcome == "added"
    assert len(memory.facts(repeats=True)) == 1


def test_create_key_is_not_resent_once_it_may_have_arrived(server, call):
    server.faults = [server.lose_reply]
    with pytest.raises(Unavailable, match="may have taken effect"):
        call("create_key", "bot", "agent")
    assert server.requests == 1


def test_a_proxys_passing_errors_are_retried(server, call):
    server.faults = [PlainTextResponse("", 502), PlainTextResponse("", 429, {"Retry-After": "0"})]
    assert call("get", "user", "plan").status == "unknown"
    assert server.requests == 3


def test_retry_after_is_obeyed(server, memory, monkeypatch):
    pauses = []
    monkeypatch.setattr(http.time, "sleep", pauses.append)
    server.faults = [PlainTextResponse("", 429, {"Retry-After": "2"})]
    assert memory.create_key("bot", "agent").secret
    assert [int(pause) for pause in pauses] == [2]


def test_a_redirect_is_not_followed(server, url, call):
    server.faults = [RedirectResponse(f"{url}/elsewhere")]
    with pytest.raises(StoreError, match="redirects"):
        call("get", "user", "plan")
    assert server.requests == 1


@pytest.mark.parametrize("status", [200, 404])
@pytest.mark.parametrize("name", ["recall", "export"])
def test_something_that_is_not_troth_is_an_error(server, call, name, status):
    server.faults = [PlainTextResponse("<h1>Welcome</h1>", status)]
    with pytest.raises(StoreError, match="check the URL"):
        call(name)


@pytest.mark.parametrize(("listening", "cause"), [(False, "can't reach"), (True, "no reply in 0.05 s")])
def test_an_unreachable_or_silent_server_is_named(listening, cause, monkeypatch):
    monkeypatch.setenv("TROTH_TIMEOUT", "0.05")
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        url = f"http://127.0.0.1:{port.getsockname()[1]}"
        with Memory(url, api_key="key", user_id="ann") as memory:
            for attempt in (memory.recall, lambda: asyncio.run(memory.as_async().recall())):
                with pytest.raises(Unavailable, match=cause) as failure:
                    attempt()
                assert url in str(failure.value)


@pytest.mark.parametrize(
    "url", ["http://", "http://127.0.0.1:x", "http://127.0.0.1:99999", "http://a:b@localhost"]
)
def test_a_malformed_url_is_refused(url):
    with pytest.raises(InvalidInput, match="target"):
        Memory(url)


def test_calls_share_a_connection(server, memory):
    async def five():
        for _ in range(5):
            await memory.as_async().users()

    asyncio.run(five())
    for _ in range(5):
        memory.users()
    assert len(server.ports) == 2


def test_many_threads_share_one_memory(memory):
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: memory.add("user", "numbers", n), range(100)))
    assert sorted(memory.get("user", "numbers").values) == list(range(100))


@pytest.mark.filterwarnings("error::ResourceWarning", "error::pytest.PytestUnraisableExceptionWarning")
def test_one_memory_serves_one_event_loop_after_another(url, key):
    memory = AsyncMemory(url, api_key=key, user_id="ann")

    async def add(numbers):
        await asyncio.gather(*(memory.add("user", "numbers", n) for n in numbers))

    asyncio.run(add(range(10)))
    asyncio.run(add(range(10, 20)))
    assert len(asyncio.run(memory.facts())) == 20
    asyncio.run(memory.close())
    gc.collect()
    with pytest.raises(StoreError, match="closed"):
        asyncio.run(memory.facts())


def test_a_forked_child_has_its_own_connections_and_no_engine_is_imported(server, url, key):
    program = """
import os, sys
from troth import Memory
memory = Memory(sys.argv[1], api_key=sys.argv[2], user_id="ann")
memory.add("user", "seen", "before")
if not os.fork():
    memory.add("user", "seen", "child")
    memory.close()
    os._exit(0)
os.wait()
assert len(memory.get("user", "seen").values) == 2
assert not {"troth._engine", "troth._ledger", "troth._rules"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program, url, key], check=True)
    assert len(server.ports) == 2


def test_a_dump_moves_between_servers(tmp_path, monkeypatch, stack):
    def remote(master_key):
        monkeypatch.setenv("TROTH_KEY", master_key)
        engine = Engine.open(str(tmp_path / f"{master_key[0]}.db"))
        stack.callback(engine.close)
        url = stack.enter_context(serve_engine(engine))
        return stack.enter_context(Memory(url, api_key=make_key(engine), user_id="ann"))

    old, new = remote("1" * 64), remote("2" * 64)
    value = "one\u2028two\x85three " * 20_000
    old.set("user", "poem", value)
    assert new.restore(old.export(tmp_path / "dump.jsonl", readable=True), key="1" * 64).spaces == 1
    assert new.get("user", "poem").value == value


def test_an_export_that_fails_midway_keeps_its_error_and_leaves_no_file(
    engine, memory, tmp_path, monkeypatch
):
    def lines():
        yield from ["{}"] * 100_000
        raise LedgerDamaged("entry 7 was altered")

    monkeypatch.setattr(engine, "run", lambda *args, **kwargs: lines())
    with pytest.raises(LedgerDamaged, match="entry 7"):
        memory.export(tmp_path / "dump.jsonl")
    assert list(tmp_path.iterdir()) == []


def test_a_dump_that_cannot_be_read_is_the_callers_error(memory, tmp_path):
    with pytest.raises(InvalidInput, match="can't read the dump"):
        memory.restore(tmp_path / "missing.jsonl")


def test_the_environments_proxy_is_used_but_never_for_loopback(server, url, key, monkeypatch):
    with serve_app(PlainTextResponse("", 413)) as proxy:
        for name in ("no_proxy", "NO_PROXY", "HTTP_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy)
        with Memory(url, api_key=key) as direct:
            assert direct.users() == []
        monkeypatch.setattr("troth._client.pools._LOOPBACK", ())  # so that the server counts as another host
        with Memory(url, api_key=key) as proxied, pytest.raises(LimitExceeded, match="proxy's limit"):
            proxied.users()
    assert server.requests == 1
