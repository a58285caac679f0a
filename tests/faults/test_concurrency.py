"""Many writers on one file: every acknowledged write is there once, and the ledger verifies."""

import multiprocessing
import os
import random
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from troth import Claim, Memory, StoreError, Unavailable

WRITER = """
import itertools, sys
from troth import Claim, Memory
name, count = sys.argv[2], int(sys.argv[3])
print("ready", flush=True)
sys.stdin.readline()
with Memory(sys.argv[1], user_id="ann") as memory:
    for number in range(count) if count else itertools.count():
        item = f"{name}-{number}"
        memory.write([Claim("user", "item", item, op="add"), Claim("user", "last", item)])
        print(item, flush=True)
"""


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


def start_writers(path, names, count):
    command = [sys.executable, "-c", WRITER, str(path)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    writers = [subprocess.Popen([*command, name, str(count)], **pipes) for name in names]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.close()
    return writers


def acknowledged_by(writer):
    with writer:
        return [line.strip() for line in writer.stdout if line.endswith("\n")]


def check(path, acknowledged):
    """Returns what was stored without being acknowledged."""
    with Memory(path, user_id="ann") as memory:
        items = [fact.value for fact in memory.facts(predicate="item", state="all", repeats=True)]
        assert len(items) == len(set(items)) and set(acknowledged) <= set(items)
        assert len(memory.facts(predicate="last", state="all", repeats=True)) == len(items)
        assert memory.get("user", "last").value == items[-1]
        assert memory.verify().ok
    return set(items) - set(acknowledged)


def test_processes_that_create_one_store_at_once_lose_nothing(path):
    writers = start_writers(path, "abcd", 40)
    acknowledged = [item for writer in writers for item in acknowledged_by(writer)]
    assert (len(acknowledged), check(path, acknowledged)) == (160, set())


def test_killed_writers_leave_whole_commits(path):
    chance, acknowledged = random.Random(7), []
    for names in ("ab", "cd"):
        for writer in start_writers(path, names, 0):
            acknowledged.append(writer.stdout.readline().strip())
            time.sleep(chance.random() / 20)
            writer.send_signal(signal.SIGKILL)
            acknowledged += acknowledged_by(writer)
    assert len(check(path, acknowledged)) <= 4


@pytest.mark.parametrize("engines", [1, 4])
def test_threads_lose_nothing_and_double_nothing(path, engines):
    memories = [Memory(path, user_id="ann") for _ in range(engines)]

    def write(number):
        item = str(number // 2)  # each is sent twice, under one key
        claims = [Claim("user", "item", item, op="add"), Claim("user", "last", item)]
        memories[number % engines].write(claims, idempotency_key=item)
        memories[number % engines].trust(item, 0.5)
        return item

    with ThreadPoolExecutor(16) as pool:
        assert check(path, list(pool.map(write, range(200)))) == set()
    for memory in memories:
        memory.close()


def test_a_forked_child_can_use_its_parents_memory(path):
    def write(item):
        memory.write([Claim("user", "item", item, op="add"), Claim("user", "last", item)])

    with Memory(path, user_id="ann") as memory:
        write("before")
        child = multiprocessing.get_context("fork").Process(
            target=lambda: [write(f"child {n}") for n in range(20)]
        )
        child.start()
        write("beside")
    child.join()
    assert check(path, ["before", "beside", *(f"child {n}" for n in range(20))]) == set()


def test_a_write_that_cannot_get_the_lock_fails_clearly_and_leaves_no_trace(path, monkeypatch):
    monkeypatch.setattr("troth._ledger.sqlite.BUSY_SECONDS", 0.05)
    with Memory(path, user_id="ann") as memory, closing(sqlite3.connect(path)) as other:
        memory.remember("I live in Berlin.")
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(Unavailable, match="locked"):
            memory.remember("I moved to Lisbon. The sky looked odd.", idempotency_key="k")
        assert (memory.get("user", "city").value, memory.recall().notes) == ("Berlin", [])
        other.rollback()
        assert memory.remember("I moved to Oslo.", idempotency_key="k").outcome == "superseded"


def test_a_full_disk_fails_clearly_and_loses_nothing(path):
    with Memory(path, user_id="ann") as memory:
        memory.set("user", "city", "Berlin")
        with memory._connection.transport.engine.ledger.store._writer as db:
            db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="disk is full"):
            memory.set("user", "city", "x" * 100_000)
        assert (memory.get("user", "city").value, memory.verify().ok) == ("Berlin", True)


def test_a_file_that_is_cut_short_is_refused(path):
    with Memory(path, user_id="ann") as memory:
        memory.write([Claim("user", "n", number) for number in range(200)])
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(StoreError, match="damaged"), Memory(path, user_id="ann") as memory:
        memory.facts()
