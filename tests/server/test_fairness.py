"""One user's waiting calls leave threads for everybody else."""

import threading
from concurrent.futures import ThreadPoolExecutor

from tests.server.harness import wait_until
from troth._model.operations import Address
from troth_server._workers import Workers


def test_calls_that_wait_on_one_space_hold_up_no_other(engine, memory, http, monkeypatch):
    memory.set("user", "city", "Oslo")
    arrived, queue = threading.Semaphore(0), Workers.for_user

    def counted(*arguments):
        arrived.release()
        return queue(*arguments)

    monkeypatch.setattr(Workers, "for_user", counted)
    with ThreadPoolExecutor(40) as callers:
        with engine.spaces.get(engine.tenant("default"), Address("default", "ann")):
            waiting = [callers.submit(memory.get, "user", "city") for _ in range(40)]
            for _ in waiting:
                wait_until(lambda: arrived.acquire(blocking=False))
            assert memory.for_user("bo").get("user", "city").value is None
            assert http.get("/readyz").is_success
            assert not any(call.done() for call in waiting)
        assert {call.result().value for call in waiting} == {"Oslo"}
