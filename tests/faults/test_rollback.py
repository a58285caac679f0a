"""A store that goes back in time under a running process."""

import os
import shutil
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

import httpx
import psycopg
import pytest

import troth
from tests.faults import mishaps
from tests.faults.harness import LONG
from tests.faults.invariants import check_afresh, write
from tests.postgres import require, running_postgres
from tests.promises.golden import KEY as GOLDEN_KEY
from tests.promises.golden import TODAY
from tests.server.harness import serve_engine, wait_until
from troth import Conflict, Memory, StoreError
from troth._engine import Engine
from troth._ledger.keys import MasterKey


def lose_two_commits(first, other, take_copy, go_back):
    """The other client then writes two, so that the log is as long as the first remembers it."""
    first.set("user", "diagnosis", "lupus")
    first.add("user", "drug", "warfarin")
    take_copy()
    lost = [first.set("user", "city", city).changes[0].id for city in ("Oslo", "Bern")]
    assert first.check("user", "city").allowed
    go_back()
    other.retract("user", "drug", "warfarin")
    other.erase("user", "diagnosis")
    return lost


def assert_it_noticed(first, other, lost):
    assert first.recall().facts == [] and not first.check("user", "drug", expect="warfarin")
    assert first.set("user", "city", "Rome").outcome == "added"
    assert other.get("user", "city").value == "Rome" and other.verify().ok
    [rollback] = first.verify().rollbacks
    assert (rollback.user_id, rollback.commits, rollback.ids) == ("ann", 2, lost)


@pytest.mark.parametrize("first_step", ["read", "write"])
def test_a_log_of_the_same_length_is_not_taken_for_the_same_log(target, caplog, first_step):
    copy = {}
    with Memory(target, user_id="ann") as first, Memory(target, user_id="ann") as other:
        lost = lose_two_commits(
            first, other, lambda: copy.update(mishaps.rows_of(target)), lambda: mishaps.put_back(target, copy)
        )
        if first_step == "write":
            first.observe("Still here.")
        assert_it_noticed(first, other, lost)
    [record] = [record for record in caplog.records if "commits are gone" in record.message]
    assert record.details["ids"] == lost and "ann" not in str(record.details)


@pytest.mark.parametrize("how", ["through SQLite", "by replacing its files"])
def test_a_sqlite_backup_is_restored_under_a_live_process(path, tmp_path, how):
    copy = tmp_path / "copy.db"

    def restore():
        if how == "through SQLite":
            with closing(sqlite3.connect(copy)) as source, closing(sqlite3.connect(path)) as live:
                source.backup(live)
        else:
            copy.replace(path)
            with pytest.raises(StoreError, match="delete the -wal"):
                first.facts()
            for ending in ("-wal", "-shm"):
                Path(f"{path}{ending}").unlink()

    with Memory(path, user_id="ann") as first, Memory(path, user_id="ann") as other:
        assert_it_noticed(
            first, other, lose_two_commits(first, other, lambda: troth.backup(path, copy), restore)
        )


def test_a_lost_erasure_rule_or_user_is_reported(target):
    with Memory(target, user_id="ann") as memory, Memory(target) as other:
        memory.set("user", "city", "Oslo")
        memory.for_user("cy").set("user", "city", "Graz")
        copy = mishaps.rows_of(target)
        memory.erase("user", "city")
        memory.for_user("cy").erase(everything=True)
        memory.for_user("bob").set("user", "city", "Bern")
        memory.trust("user", 0)
        assert memory.for_user("bob").get("user", "city").value is None
        mishaps.put_back(target, copy)
        other.trust("crm", 1)
        assert {one.user_id: one.commits for one in memory.verify().rollbacks} == dict.fromkeys(
            [None, "ann", "bob", "cy"], 1
        )
        assert memory.rules().trust == {"crm": {"*": 1}} and memory.check("user", "city").allowed


def test_a_write_is_not_decided_under_rules_that_are_gone(target):
    with Memory(target, user_id="ann") as memory, Memory(target) as other:
        memory.set("user", "code", "full")
        copy = mishaps.rows_of(target)
        other.trust("crm", 1)
        memory.facts(), memory.facts()
        mishaps.put_back(target, copy)
        other.declare(troth.Slot("code", gate="always"))
        assert memory.set("user", "code", "DNR").outcome == "pending"


def test_a_feed_cursor_into_lost_commits_is_refused(path):
    with Memory(path, user_id="ann") as memory:
        memory.set("user", "city", "Oslo")
        copy, kept = mishaps.rows_of(path), memory.changes().cursor
        memory.set("user", "city", "Bern")
        lost = memory.changes().cursor
        mishaps.put_back(path, copy)
        for _ in range(2):
            with pytest.raises(Conflict, match="lost"):
                memory.changes(after=lost)
            memory.add("user", "trip", "Rome")
        of_the_release = kept.rpartition("-")[0]
        assert {memory.changes(after=cursor).events[0].value for cursor in (kept, of_the_release)} == {"Rome"}


def test_going_back_again_and_again_never_forks_the_log(target):
    with Memory(target, user_id="ann") as one, Memory(target, user_id="ann") as other:
        kept = [write(one, 0)]
        for round_ in range(1, 101 if LONG else 4):
            copy = mishaps.rows_of(target)
            for step in range(1 + round_ % 3):
                write(one, -10 * round_ - step)
            mishaps.put_back(target, copy)
            kept += [write(other, 10 * round_ + step) for step in range(round_ // 3 % 4)]
            kept.append(write(one, 10 * round_ + 9))
        assert len(one.verify().rollbacks) == round_
    assert check_afresh(target, kept) == set()


def test_postgres_fails_over_to_a_lagging_replica_under_two_servers(monkeypatch):
    require("pg_basebackup", "postgresql")
    monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    with ExitStack() as stack:
        primary = stack.enter_context(
            running_postgres("/dev/shm" if os.access("/dev/shm", os.W_OK) else None)
        )
        replica = stack.enter_context(primary.replica())
        hosts = f"127.0.0.1:{primary.port},127.0.0.1:{replica.port}"
        url = f"postgresql://troth@{hosts}/postgres?target_session_attrs=read-write"
        with Memory(url) as admin:
            key = admin.create_key("ops", "admin").secret
        servers = [
            stack.enter_context(serve_engine(stack.enter_context(closing(Engine.open(url))))) for _ in "ab"
        ]
        first, other = (stack.enter_context(Memory(server, user_id="ann", api_key=key)) for server in servers)

        def fall_behind():
            wait_until(lambda: mishaps.rows_of(replica.url()) == mishaps.rows_of(primary.url()))
            with psycopg.connect(replica.url(), autocommit=True) as db:
                db.execute("ALTER SYSTEM SET primary_conninfo = ''")
                db.execute("SELECT pg_reload_conf()")
                wait_until(lambda: not db.execute("SELECT 1 FROM pg_stat_wal_receiver").fetchall())

        def fail_over():
            primary.control("stop", "-m", "immediate")
            replica.control("promote")

        assert_it_noticed(first, other, lose_two_commits(first, other, fall_behind, fail_over))
        metrics = httpx.get(
            f"{servers[0]}/metrics", headers={"Authorization": f"Bearer {key}"}, trust_env=False
        )
        assert {"troth_rollbacks_total 1.0", "troth_lost_commits_total 2.0"} <= {*metrics.text.splitlines()}


def test_a_running_process_of_format_1_cannot_write_once_the_store_is_upgraded(target, monkeypatch):
    """It sends what the release sends: a row of format 1, and on PostgreSQL through the old function."""
    if isinstance(target, Path):
        golden = Path(__file__).parents[1] / "promises/format-1/store.sqlite"
        shutil.copy(golden, target)
        monkeypatch.setenv("TROTH_KEY", GOLDEN_KEY)
        old_write = "INSERT INTO entries VALUES (x'00', 1, x'01', NULL, NULL)"
    else:
        with psycopg.connect(target) as db:
            db.execute((Path(troth.__file__).parent / "_ledger/postgres_schema.sql").read_text())
            db.execute("INSERT INTO troth VALUES (1, %s)", [MasterKey(os.environ["TROTH_KEY"]).id])
            types = "bytea, text, bigint, bigint, bigint, bytea, bigint, bytea[], bytea[], bytea[]"
            db.execute(f"CREATE FUNCTION troth_append({types}) RETURNS boolean RETURN true")
        old_write = f"SELECT troth_append({', '.join(['NULL'] * 10)})"
    with mishaps.editing(target) as sql:
        sql(old_write)
    with Memory(target, user_id="new", clock=lambda: TODAY) as memory:
        memory.set("user", "city", "Oslo")
    refusal = pytest.raises((sqlite3.Error, psycopg.Error), match=r"upgrade Troth|does not exist")
    with refusal, mishaps.editing(target) as sql:
        sql(old_write)
