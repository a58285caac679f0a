"""PostgreSQL as a team would run it: several servers, a pooler, and things that die."""

import itertools
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psycopg
import pytest

import troth
from tests.faults.invariants import check_afresh, write
from tests.postgres import ACCOUNT, free_port, require
from tests.server.harness import server_process, wait_until
from troth import Memory, StoreError, Unavailable, WrongKey
from troth._ledger import postgres as postgres_store

POOLER = """
[databases]
{name} = host=127.0.0.1 port={server_port} user=troth
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
"""


def store_of(memory):
    return memory._connection.transport.engine.ledger.store


@contextmanager
def load(send):
    """Four threads write numbered items until the block ends. It gives those that were acknowledged."""
    acknowledged, numbers, stop = [], itertools.count(), threading.Event()

    def work():
        while not stop.is_set() and (number := next(numbers)) < 20_000:
            send(number)
            acknowledged.append(number)

    with ThreadPoolExecutor(4) as pool:
        workers = [pool.submit(work) for _ in range(4)]
        try:
            yield acknowledged
        finally:
            stop.set()
        for worker in workers:
            worker.result()


def more(acknowledged):
    enough = len(acknowledged) + 30
    wait_until(lambda: len(acknowledged) > enough)


def assert_each_is_there_once(database, acknowledged):
    assert check_afresh(database, acknowledged) == set()


def test_it_needs_a_key_and_says_how_to_make_one(database, monkeypatch):
    monkeypatch.delenv("TROTH_KEY")
    with pytest.raises(WrongKey, match="token_hex"):
        Memory(database)


def test_a_bad_address_is_named_without_its_password(database, postgres):
    for url, cause in (
        (postgres.url("absent"), "does not exist"),
        (postgres.url(port=free_port()), "refused"),
    ):
        with pytest.raises(StoreError, match=cause) as caught:
            Memory(url.replace("troth@", "troth:hunter2@"))
        assert "hunter2" not in str(caught.value)


def test_a_newer_format_is_refused(database):
    Memory(database).close()
    with psycopg.connect(database) as db:
        db.execute("UPDATE troth SET format = 3")
    with pytest.raises(StoreError, match="upgrade Troth"):
        Memory(database)


def test_clients_that_start_together_make_one_schema(database):
    def start(number):
        with Memory(database, user_id="ann") as memory:
            write(memory, number)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(start, range(6)))
    assert_each_is_there_once(database, range(6))


def test_writers_to_different_spaces_do_not_wait_for_each_other(database):
    with Memory(database, user_id="ann") as memory, ThreadPoolExecutor(1) as pool:
        memory.set("user", "city", "Berlin")
        (_, _), (ann, _) = store_of(memory).listings(store_of(memory).listings(None)[0][0].log)
        with store_of(memory).exclusive(ann.log):
            assert (
                pool.submit(memory.for_user("bob").set, "user", "city", "Leeds").result(60).outcome == "added"
            )


def test_a_sqlite_store_moves_here_with_its_chain(database, tmp_path):
    with Memory(tmp_path / "old.db", user_id="ann") as old, Memory(database, user_id="ann") as new:
        old.remember("I live in Berlin.")
        key = old.create_key("bot", "agent")
        new.restore(old.export(tmp_path / "dump.jsonl", all_users=True))
        assert new.checkpoint().tips == old.checkpoint().tips
        assert new.remember("I moved to Lisbon.").outcome == "superseded"
        assert new.verify(old.checkpoint()).ok and [one.name for one in new.list_keys()] == [key.name]


def test_rotation_stops_the_old_key(database, monkeypatch):
    with Memory(database, user_id="ann") as stale:
        write(stale, 1)
        troth.rotate_master_key(database, "cd" * 32)
        with pytest.raises(WrongKey):
            write(stale, 2)
    monkeypatch.setenv("TROTH_KEY", "cd" * 32)
    assert_each_is_there_once(database, [1])


def test_a_commit_whose_reply_is_lost_is_made_once(database, monkeypatch):
    real, failures = postgres_store._store, [psycopg.OperationalError("the connection dropped")]

    def store_then_fail(*arguments, **options):
        real(*arguments, **options)
        if failures:
            raise failures.pop()

    with Memory(database, user_id="ann") as memory:
        write(memory, 1)
        monkeypatch.setattr(postgres_store, "_store", store_then_fail)
        assert memory.add("user", "flower", "tulip").outcome == "added"
        assert len(memory.facts(predicate="flower", state="all", repeats=True)) == 1
    assert_each_is_there_once(database, [1])


@pytest.mark.parametrize("has_written", [False, True])
def test_the_feed_is_woken_by_notify(database, has_written):
    with Memory(database, user_id="ann") as memory, Memory(database, user_id="ann") as writer:
        memory.for_user("ann" if has_written else "bob").set("user", "city", "Berlin")
        cursor, listener = memory.changes().cursor, store_of(memory)._listener
        wait_until(lambda: not memory.changes(after=cursor, wait=0.05).events and listener.is_working)
        logs = [
            listing.log for listing, _ in store_of(memory).listings(store_of(memory).listings(None)[0][0].log)
        ]
        with listener.subscription(logs) as woken:
            writer.set("user", "city", "Lisbon")
            assert woken.wait(60)


def test_behind_a_transaction_pooler_it_works_and_the_feed_polls(database, postgres):
    port, name, config = free_port(), database.rpartition("/")[2], Path(postgres.folder, "pooler.ini")
    config.write_text(POOLER.format(name=name, server_port=postgres.port, port=port))
    with ExitStack() as stack:
        pooler = stack.enter_context(
            subprocess.Popen([require("pgbouncer", "pgbouncer"), "-q", config], user=ACCOUNT)
        )
        stack.callback(pooler.terminate)

        def connect():
            with suppress(Unavailable):
                return stack.enter_context(Memory(postgres.url(name, port), user_id="ann"))

        memories = [wait_until(connect), connect()]
        with load(lambda number: write(memories[number % 2], number)) as acknowledged:
            more(acknowledged)
        cursor = memories[0].changes().cursor
        threading.Timer(0.2, write, [memories[1], -1]).start()
        assert [event.value for event in memories[0].changes(after=cursor, wait=60).events] == [-1, -1]
        assert not store_of(memories[0])._listener.is_working
    assert_each_is_there_once(database, [*acknowledged, -1])


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_database_restart_under_load_loses_and_doubles_nothing(database, postgres, mode):
    with Memory(database, user_id="ann") as one, Memory(database, user_id="ann") as other:

        def send(number):
            def attempt():
                with suppress(Unavailable):
                    return write((one, other)[number % 2], number) == number

            wait_until(attempt)

        with load(send) as acknowledged:
            more(acknowledged)
            postgres.control("restart", "-m", mode)
            more(acknowledged)
    assert_each_is_there_once(database, acknowledged)


def test_one_of_two_servers_killed_under_load_loses_and_doubles_nothing(database):
    with Memory(database) as admin:
        key = admin.create_key("bot", "agent").secret
    with ExitStack() as stack:
        servers = [stack.enter_context(server_process(database)) for _ in range(2)]
        clients = [stack.enter_context(Memory(server.url, user_id="ann", api_key=key)) for server in servers]

        def send(number):
            try:
                write(clients[number % len(clients)], number)
            except Unavailable:  # as a load balancer would
                del clients[1:]
                write(clients[0], number)

        with load(send) as acknowledged:
            more(acknowledged)
            servers[1].process.kill()
            wait_until(lambda: len(clients) == 1)
            more(acknowledged)
    assert_each_is_there_once(database, acknowledged)
