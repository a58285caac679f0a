"""The server as a real process: started, stopped, and killed in mid-request."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server.harness import server_process, wait_until
from troth import InvalidInput, Memory, Unavailable
from troth_server import serve


@pytest.fixture
def db(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture
def key(db):
    with Memory(db) as memory:
        return memory.create_key("admin", "admin").secret


def test_a_server_killed_in_mid_request_loses_and_doubles_nothing(db, key):
    acknowledged = []

    def write_until_refused(writer):
        while True:
            item = f"{writer}-{len(acknowledged)}"
            try:
                memory.add("user", "items", item, idempotency_key=item)
            except Unavailable as error:
                return item, str(error)
            acknowledged.append(item)

    with server_process(db) as server, ThreadPoolExecutor(8) as pool:
        memory, port = Memory(server.url, api_key=key, user_id="ann"), server.port
        writers = pool.map(write_until_refused, range(8))
        wait_until(lambda: len(acknowledged) > 50)
        server.process.kill()
        in_doubt = dict(writers)
    assert any("may have been stored" in error for error in in_doubt.values())

    with server_process(db, port=port), memory:
        assert set(acknowledged) <= set(memory.get("user", "items").values)
        for item in in_doubt:
            assert memory.add("user", "items", item, idempotency_key=item).outcome == "added"
        assert sorted(fact.value for fact in memory.facts(repeats=True)) == sorted([*acknowledged, *in_doubt])
        assert memory.verify().ok


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_lets_the_request_in_hand_finish(db, key, stop):
    body = json.dumps({"user_id": "ann", "subject": "user", "predicate": "plan", "value": "Pro"}).encode()
    head = (
        f"POST /v1/set HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n"
        f"Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n"
    )

    def stopped_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", server.port)) != 0

    with server_process(db) as server, socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(head.encode())
        assert b"100 Continue" in connection.recv(1000)
        server.process.send_signal(stop)
        wait_until(stopped_listening)
        connection.sendall(body)
        assert b"200 OK" in connection.recv(1000)
        assert server.process.wait() == 0
        assert server.log[-1]["message"] == "stopped"
    with Memory(db, user_id="ann") as memory:
        assert memory.get("user", "plan").value == "Pro"


def test_a_port_in_use_is_a_plain_error(db):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InvalidInput, match="can't listen"):
        serve(db, port=taken.getsockname()[1])
    assert not db.exists()


@pytest.mark.parametrize("target", [":memory:", "http://127.0.0.1:1"])
def test_a_store_that_could_hold_no_key_is_refused(target):
    with pytest.raises(InvalidInput, match="needs a file"):
        serve(target)
