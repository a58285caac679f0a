"""A store that is full, read-only, cut short or locked, and a clock that can't be trusted."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

import troth
from tests.clock import Clock
from tests.faults.harness import ANOTHER_KEY, FORK, LONG, Child, in_child, is_postgres
from tests.faults.invariants import check, check_afresh, write
from troth import Memory, StoreError, Unavailable

NOBODY = 65534


def test_a_full_disk_fails_each_operation_whole(tmp_path):
    mount = 'mount -t tmpfs -o size=2m none "$0" && exec "$@"'
    in_private = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*in_private, "true"], capture_output=True).returncode:
        pytest.skip("needs a private mount, which this system doesn't allow")
    command = [sys.executable, "-m", "tests.faults.small_disk", tmp_path]
    subprocess.run([*in_private, *command], check=True, cwd=Path(__file__).parents[2])


def test_a_file_that_may_not_grow_fails_clearly_and_loses_nothing(path):
    with Memory(path, user_id="ann") as memory:
        write(memory, 1)
        with memory._connection.transport.engine.ledger.store._writer as db:
            db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(StoreError, match="disk is full"):
            memory.set("user", "last", "x" * 100_000)
        check(memory, [1])


def refuses_changes(target, cause):
    with Memory(target, user_id="ann") as memory:
        for change in (
            lambda: write(memory, 2),
            lambda: write(memory.for_user("bob"), 2),
            lambda: memory.trust("crm", 1),
            lambda: memory.erase("user"),
            lambda: memory.erase(everything=True),
            lambda: troth.rotate_master_key(target, ANOTHER_KEY),
        ):
            with pytest.raises(StoreError, match=cause):
                change()
        assert check(memory, [1]) == set() and memory.users() == ["ann"]
        assert memory.recall("item").facts


def test_a_read_only_file_is_read_and_refuses_changes():
    def as_its_owner():
        if os.geteuid() == 0:  # whom permissions don't bind
            os.chown(folder, NOBODY, NOBODY)
            os.setuid(NOBODY)
        with Memory(path, user_id="ann") as memory:
            write(memory, 1)
        path.chmod(0o444)
        refuses_changes(path, "read-only")
        for leftover in path.parent.glob("*-*"):
            leftover.unlink()
        path.parent.chmod(0o555)
        with pytest.raises(StoreError, match="folder"):
            Memory(path)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "memory.db")
        in_child(as_its_owner)


def test_a_read_only_database_is_read_and_refuses_changes(database):
    with Memory(database, user_id="ann") as memory:
        write(memory, 1)
    refuses_changes(f"{database}?options=-c%20default_transaction_read_only%3Don", "read-only")


def test_a_file_cut_anywhere_is_refused_or_fails_its_check(path):
    with Memory(path, user_id="ann") as memory:
        for item in range(40):
            write(memory, item)
    whole, chance = path.read_bytes(), random.Random(2)
    anywhere = [chance.randrange(1, len(whole)) for _ in range(200 if LONG else 5)]
    for length in [1, 99, 100, len(whole) - 1, *range(4096, len(whole), 4096), *anywhere]:
        path.write_bytes(whole[:length])
        try:
            with Memory(path, user_id="ann") as memory:
                belief = memory.get("user", "last")
                assert belief.value == 39 or not belief.verdict.allowed, length
                if memory.verify().ok:  # all that was cut off was zeros
                    check(memory, range(40))
        except StoreError as error:
            assert any(cause in str(error) for cause in ("damaged", "not a Troth store", "its check")), error


def test_a_cut_journal_or_an_emptied_file_loses_whole_commits_and_a_checkpoint_shows_it(path, tmp_path):
    def write_and_die(tell):
        memory = Memory(path, user_id="ann")
        for item in range(10):
            write(memory, item)
        tell(memory.checkpoint().model_dump_json())
        os._exit(0)

    checkpoint = troth.Checkpoint.model_validate_json(Child(write_and_die).finish()[0])
    journal, chance = Path(f"{path}-wal").read_bytes(), random.Random(3)
    for length in [0, *chance.sample(range(len(journal)), 100 if LONG else 5)]:
        copy = tmp_path / f"{length}.db"
        copy.write_bytes(path.read_bytes() if length else b"")
        shutil.copy(f"{path}.key", f"{copy}.key")
        Path(f"{copy}-wal").write_bytes(journal[:length])
        with Memory(copy, user_id="ann") as memory:
            kept = check(memory, [])
            assert kept == set(range(len(kept))) and not memory.verify(checkpoint).ok


@contextmanager
def locked_elsewhere(target):
    release = FORK.Event()

    def hold(tell):
        if is_postgres(target):
            db = psycopg.connect(target)
            db.execute("LOCK troth_entries IN EXCLUSIVE MODE")
        else:
            db = sqlite3.connect(target)
            db.execute("BEGIN IMMEDIATE")
        tell("locked")
        release.wait()
        db.rollback()

    child = Child(hold)
    try:
        yield child.hear()
    finally:
        release.set()
        child.finish()


def test_under_another_processs_lock_reads_go_on_and_writes_give_up(target, monkeypatch):
    monkeypatch.setattr("troth._ledger.sqlite_connection.BUSY_SECONDS", 0.05)
    monkeypatch.setattr("troth._ledger.postgres.LOCK_SECONDS", 0.05)
    with Memory(target, user_id="ann") as memory:
        write(memory, 1)
        with locked_elsewhere(target):
            refuses_changes(target, "locked by another process")
            with pytest.raises(Unavailable):
                memory.remember("I live in Lisbon. The sky looked odd.", idempotency_key="k")
            assert (memory.get("user", "city").value, memory.recall().notes) == (None, [])
        assert memory.remember("I live in Oslo.", idempotency_key="k").outcome == "added"
    assert check_afresh(target, [1]) == set()


def test_a_clock_that_jumps_about_never_brings_an_old_value_back(target):
    chance, clocks = random.Random(4), [Clock(), Clock()]
    with (
        Memory(target, user_id="ann", clock=clocks[0]) as one,
        Memory(target, user_id="ann", clock=clocks[1]) as other,
    ):
        for item in range(200 if LONG else 15):
            chance.choice(clocks).advance(days=chance.choice([-400, -1, -0.001, 0, 2]))
            write(chance.choice([one, other]), item)
            for memory in (one, other):
                assert [fact.value for fact in memory.recall().facts if fact.predicate == "last"] in (
                    [item],
                    [],
                )
                assert memory.get("user", "last").value == item
        times = [fact.recorded_at for fact in one.facts(state="all")]
        assert times == sorted(times) and check(one, range(item + 1)) == set()


def test_a_value_that_was_seen_to_expire_stays_expired_when_the_clock_goes_back(path):
    clock = Clock()
    with Memory(path, user_id="ann", clock=clock) as memory:
        memory.set("user", "badge", "valid", valid_to="2026-07-01")
        clock.advance(days=30)
        write(memory, 1)
        clock.advance(days=-30)
        assert memory.get("user", "badge").value is None and "badge" not in memory.recall().text
