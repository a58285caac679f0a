"""`kill -9` in the middle of an operation: by turns at a call to the store, and by a timer."""

import itertools
import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import psycopg
import pytest

import troth
from tests.faults.harness import LONG, Child, is_postgres
from tests.faults.invariants import check, check_afresh, write
from tests.server.harness import wait_until
from troth import Memory, NotFound, WrongKey

ROUNDS = 200 if LONG else 4
STORE_CALLS = {"execute", "executemany", "commit", "fsync", "link", "replace", "unlink"}


class Killer:
    """Its first run is left to finish, and shows how many calls and how much time there is to choose from."""

    def __init__(self, target):
        self._target, self._chance = target, random.Random(9)
        self._calls = self._seconds = None
        self.tally = Counter()

    def rounds(self):
        while self.tally["killed"] < ROUNDS:
            assert self.tally["finished"] < 10 * ROUNDS, "the kills keep coming too late"
            yield self.tally["killed"] + self.tally["finished"]

    def run(self, work):
        """Returns what `work(tell)` told before it died."""
        by_timer = self._calls and self.tally["killed"] % 2
        fatal_call = self._chance.randint(1, self._calls) if self._calls and not by_timer else None
        child = Child(lambda tell: self._as_child(work, tell, fatal_call, by_timer))
        child.hear()
        if by_timer:
            time.sleep(self._chance.random() * self._seconds)
            child.process.kill()
        told = child.finish()
        if told and isinstance(told[-1], tuple):
            calls, self._seconds = told.pop()
            self._calls = calls or self._calls
            self.tally["finished"] += 1
        else:
            assert child.process.exitcode == -signal.SIGKILL
            self.tally["killed"] += 1
        self._wait_for_the_database()
        return told

    def _as_child(self, work, tell, fatal_call, by_timer):
        calls = 0

        def watch(frame, event, function):
            nonlocal calls
            if event.startswith("c_"):
                is_call = function.__name__ in STORE_CALLS and not isinstance(function.__self__, str)
            else:
                is_call = frame.f_code.co_name in STORE_CALLS and "psycopg" in frame.f_code.co_filename
            calls += is_call
            if calls == fatal_call:
                os.kill(os.getpid(), signal.SIGKILL)

        tell("started")
        start = time.perf_counter()
        sys.setprofile(None if by_timer else watch)
        work(tell)
        sys.setprofile(None)
        tell((calls, time.perf_counter() - start))

    def _wait_for_the_database(self):
        """A commit that was already sent may land after its sender has died."""
        if is_postgres(self._target):
            others = (
                "SELECT 1 FROM pg_stat_activity WHERE datname = current_database()"
                " AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
            )
            with psycopg.connect(self._target, autocommit=True) as db:
                wait_until(lambda: not db.execute(others).fetchall())


@pytest.fixture
def killer(target, request):
    Memory(target).close()
    killer = Killer(target)
    yield killer
    print(f"\n{request.node.name}: {dict(killer.tally)}")


def test_writes(target, killer):
    items = range(4)
    for number in killer.rounds():
        tenant = f"round {number}"

        def work(tell, tenant=tenant):
            with Memory(target, user_id="ann", tenant=tenant) as memory:
                for item in items:
                    tell(write(memory, item))

        acknowledged = killer.run(work)
        with Memory(target, user_id="ann", tenant=tenant) as memory:
            unacknowledged = check(memory, acknowledged)
            assert unacknowledged <= {len(acknowledged)}
            killer.tally["stored, but not acknowledged"] += len(unacknowledged)
            check(memory, [write(memory, item) for item in items])


def test_ctrl_c_anywhere_in_a_write_leaves_no_lock_and_no_stale_value(path, monkeypatch):
    monkeypatch.setattr("troth._ledger.sqlite_connection.BUSY_SECONDS", 0.05)

    def interrupt(frame, event, function):
        """Python takes a signal as a call returns."""
        is_in_commit = frame.f_code.co_filename.endswith(("draft.py", "space.py", "sqlite.py"))
        if event == "c_return" and is_in_commit and next(returns) == fatal:
            raise KeyboardInterrupt

    with Memory(path, user_id="ann") as memory, Memory(path, user_id="ann") as other:
        for fatal in itertools.count():
            other.set("user", "city", f"old {fatal}")
            assert [memory.get("user", "city").value for _ in range(2)] == [f"old {fatal}"] * 2
            returns = itertools.count()
            try:
                sys.setprofile(interrupt)
                memory.set("user", "city", f"new {fatal}")
                break
            except KeyboardInterrupt:
                assert memory.get("user", "city") == other.get("user", "city"), fatal
            finally:
                sys.setprofile(None)
        assert fatal > 10 and memory.verify().ok


def test_the_first_opening(tmp_path):
    killer = Killer(tmp_path)
    for number in killer.rounds():
        path = tmp_path / f"{number}.db"
        killer.run(lambda tell, path=path: Memory(path).close())
        with Memory(path, user_id="ann") as memory:
            write(memory, 1)
        check_afresh(path, [1])


def test_erasure(target, killer):
    for number in killer.rounds():
        opening = {"user_id": "ann", "tenant": f"round {number}"}
        with Memory(target, **opening) as memory:
            kept = [write(memory.for_user("bob"), 1)]
            fact = memory.set("user", "flower", "tulip").changes[0].id
            memory.observe("A tulip stood there. The sky looked odd.")
            what = [{"id": fact}, {"predicate": "flower"}, {"everything": True}][number % 3]
            if "everything" in what:
                memory.for_user("ann", "work").set("user", "flower", "tulip")
            mentions = str(memory.export(all_users=True, readable=True)).count("tulip")

        def work(tell, opening=opening, what=what):
            with Memory(target, **opening) as memory:
                tell(memory.erase(**what).facts)

        acknowledged = killer.run(work)
        with Memory(target, **opening) as memory:
            left = str(memory.export(all_users=True, readable=True)).count("tulip")
            assert left == 0 or (left == mentions and not acknowledged)
            killer.tally["stored, but not acknowledged"] += not left and not acknowledged
            with suppress(NotFound):
                memory.erase(**what)
            assert "tulip" not in str(memory.export(all_users=True, readable=True))
            check(memory.for_user("bob"), kept)


def test_key_rotation(target, killer, monkeypatch):
    def opens_with(key):
        monkeypatch.setenv("TROTH_KEY", key)
        with suppress(WrongKey), Memory(target):
            return True
        return False

    for tenant in ("one", "other"):
        with Memory(target, user_id="ann", tenant=tenant) as memory:
            write(memory, 1)
            checkpoint = memory.checkpoint()
    for number in killer.rounds():
        old, new = os.environ.get("TROTH_KEY"), f"{number:064x}"
        acknowledged = killer.run(lambda tell, new=new: tell(troth.rotate_master_key(target, new)))
        if old:
            [key] = filter(opens_with, [old, new])
            assert key == new or not acknowledged
            monkeypatch.setenv("TROTH_KEY", key)
        check_afresh(target, [1], tenant="one")
        with Memory(target, user_id="ann", tenant="other") as memory:
            assert memory.verify(checkpoint).ok and memory.get("user", "last").value == 1
            rotated = memory.checkpoint().public_key != checkpoint.public_key
            assert rotated or not acknowledged
            killer.tally["stored, but not acknowledged"] += rotated and not acknowledged
            checkpoint = memory.checkpoint()


def test_restore(target, killer, monkeypatch):
    key, users, items = "ab" * 32, ["ann", "bob", "cy"], range(3)
    for number in killer.rounds():
        tenant = f"round {number}"
        with monkeypatch.context() as patch:
            patch.setenv("TROTH_KEY", key)
            with Memory(":memory:") as source:
                for user in users:
                    for item in items:
                        write(source.for_user(user), item)
                dump = source.export(all_users=True)

        def work(tell, tenant=tenant, dump=dump):
            with Memory(target, tenant=tenant) as memory:
                tell(memory.restore(dump, key=key).spaces)

        acknowledged = killer.run(work)
        with Memory(target, tenant=tenant) as memory:
            if memory.users():
                killer.tally["stored, but not acknowledged"] += not acknowledged
            else:
                assert not acknowledged
                memory.restore(dump, key=key)
            for user in users:
                check(memory.for_user(user), items)
