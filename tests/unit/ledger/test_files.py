"""The database file and its key: what they hold, and what happens when they're wrong."""

import sqlite3
import stat
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest

import troth
from troth import Claim, InvalidInput, Memory, StoreError, WrongKey
from troth._ledger.keys import KeyFile


def on_disk(path):
    return b"".join(file.read_bytes() for file in path.parent.glob(f"{path.name}*"))


def test_nothing_stands_in_clear(path):
    with Memory(path, user_id="ann@example.org", scope="oncology", tenant="mercy-hospital") as memory:
        memory.remember("I live in Berlin.", idempotency_key="message-one")
        memory.trust("pharmacy", 1)
        stored = on_disk(path)
    for word in ("ann@example", "oncology", "mercy-hospital", "Berlin", "message-one", "pharmacy"):
        assert word.encode() not in stored


@pytest.mark.parametrize("everything", [False, True])
def test_erased_ciphertext_leaves_the_file_and_its_log(path, reopen, sql, everything):
    memory, idle = reopen(), reopen()
    for number in range(60):
        memory.set("user", "secret", "x" * number * 100)
        memory.for_user("bob").write([Claim("user", f"kept {number}", n) for n in range(5)])
    idle.facts()
    log, sealed = sql("SELECT log, sealed FROM logs ORDER BY rowid")[1]
    doomed = [body for (body,) in sql("SELECT body FROM entries WHERE log = ?", log)] + [sealed] * everything
    assert doomed[0] in on_disk(path)
    memory.erase(everything=True) if everything else memory.erase("user")
    stored = on_disk(path)
    assert not any(piece in stored for body in doomed for piece in (body[:24], body[-24:]))


def test_erasure_outwaits_an_open_reader(path, reopen, sql):
    memory = reopen()
    memory.set("user", "secret", "tulip")
    body = sql("SELECT body FROM entries ORDER BY rowid DESC")[0][0]
    with closing(sqlite3.connect(path, check_same_thread=False)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchall()
        threading.Timer(0.3, reader.rollback).start()
        receipt = memory.erase("user")
        assert body not in on_disk(path) and "write-ahead" not in str(receipt.out_of_reach)


def test_opening_a_store_twice_keeps_this_processs_locks(path, reopen):
    def city_elsewhere():
        code = (
            "import sys, troth\nwith troth.Memory(sys.argv[1], user_id='ann') as m: print(m.facts()[0].value)"
        )
        return subprocess.check_output([sys.executable, "-c", code, path], text=True).strip()

    reopen().set("user", "city", "Berlin")
    second = reopen()
    assert city_elsewhere() == "Berlin"  # with no lock in sight, it would delete the log as it closed
    second.set("user", "city", "Lisbon")
    assert city_elsewhere() == "Lisbon"


@pytest.mark.parametrize("ending", ["", ".key"])
def test_a_dump_cannot_overwrite_its_store(path, reopen, ending):
    with pytest.raises(InvalidInput, match="own files"):
        reopen().export(f"{path}{ending}")


def test_the_key_file_is_private(path, reopen):
    reopen()
    assert stat.S_IMODE(Path(f"{path}.key").stat().st_mode) == 0o600


def test_a_missing_key_is_never_replaced(path, reopen):
    reopen()
    Path(f"{path}.key").unlink()
    with pytest.raises(WrongKey, match="missing"):
        reopen()
    assert not Path(f"{path}.key").exists()


@pytest.mark.parametrize(
    ("key", "cause"), [("ab" * 32, "not this store's master key"), ("abc", "64 hex digits")]
)
def test_a_wrong_key_is_refused(reopen, monkeypatch, key, cause):
    reopen()
    monkeypatch.setenv("TROTH_KEY", key)
    with pytest.raises(WrongKey, match=cause):
        reopen()


def test_a_file_that_is_not_a_store_is_left_alone(path, reopen, sql):
    sql("CREATE TABLE invoices (total)")
    for content in (path.read_bytes(), b"Dear diary, " * 100, b"x"):
        path.write_bytes(content)
        with pytest.raises(StoreError, match="not a Troth store"):
            reopen()
        assert [file.read_bytes() for file in path.parent.iterdir()] == [content]


def test_a_newer_format_is_refused(reopen, sql):
    reopen()
    sql("PRAGMA user_version = 3")
    with pytest.raises(StoreError, match="upgrade Troth"):
        reopen()


def test_a_missing_folder_or_unknown_scheme_is_named(tmp_path):
    with pytest.raises(StoreError, match="folder"):
        Memory(tmp_path / "nowhere/memory.db")
    with pytest.raises(InvalidInput, match="target"):
        Memory("redis://127.0.0.1")


def test_the_default_store_is_troth_url_or_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("troth._client.connection.user_data_path", lambda *_, **__: tmp_path / "data/troth")
    Memory().close()
    monkeypatch.setenv("TROTH_URL", str(tmp_path / "named.db"))
    Memory().close()
    assert sorted(path.name for path in tmp_path.rglob("*.db")) == ["memory.db", "named.db"]


def test_a_commit_is_synced_to_disk(reopen):
    with reopen()._connection.transport.engine.ledger.store._writer as db:
        assert db.execute("SELECT * FROM pragma_synchronous, pragma_journal_mode").fetchone() == (2, "wal")


def test_rotation_spoils_nothing_and_stops_the_old_key(path, reopen, monkeypatch):
    stale = reopen()
    first = stale.set("user", "city", "Berlin", idempotency_key="k")
    api_key = stale.create_key("bot", "agent")
    checkpoint, old_key = stale.checkpoint(), Path(f"{path}.key").read_text()
    for _ in range(2):
        troth.rotate_master_key(path)
    with pytest.raises(WrongKey, match="rotation"):
        stale.set("user", "city", "Oslo")
    memory = reopen()
    assert memory.set("user", "city", "Berlin", idempotency_key="k") == first
    assert memory.set("user", "city", "Lisbon").outcome == "superseded"
    assert memory.verify(checkpoint).ok and [key.name for key in memory.list_keys()] == [api_key.name]
    assert troth.verify_dump(memory.export(all_users=True), memory.checkpoint().public_key, checkpoint).ok
    monkeypatch.setenv("TROTH_KEY", old_key)
    with pytest.raises(WrongKey):
        reopen()


def test_rotation_from_the_environment_needs_the_new_key(path, reopen, monkeypatch):
    monkeypatch.setenv("TROTH_KEY", "ab" * 32)
    reopen().set("user", "city", "Berlin")
    with pytest.raises(InvalidInput, match="new_key"):
        troth.rotate_master_key(path)
    troth.rotate_master_key(path, "cd" * 32)
    monkeypatch.setenv("TROTH_KEY", "cd" * 32)
    assert reopen().get("user", "city").value == "Berlin"


def test_a_rotation_that_stops_before_its_rename_loses_no_key(path, reopen, monkeypatch):
    reopen().set("user", "city", "Berlin")
    with monkeypatch.context() as patch:
        patch.setattr(KeyFile, "promote", lambda self, key_id: None)
        troth.rotate_master_key(path)
    assert reopen().get("user", "city").value == "Berlin"
    troth.rotate_master_key(path)
    assert reopen().verify().ok
