"""Copies of a SQLite store: the partial ones that `cp` makes of a live one, and those of `backup`."""

import shutil
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing
from pathlib import Path

import pytest

import troth
from troth import InvalidInput, Memory, StoreError


def cp(path, *endings):
    """In another process, since closing a file would drop this one's locks on it."""
    folder = Path(tempfile.mkdtemp(dir=path.parent))
    subprocess.run(["cp", path, *(f"{path}{ending}" for ending in (".key", *endings)), folder], check=True)
    return folder / path.name


def count_in(path):
    with Memory(path, user_id="ann") as memory:
        assert memory.verify().ok
        return len(memory.facts())


@pytest.mark.parametrize("past", ["none", "closed once", "an erasure", "a checkpoint"])
def test_a_live_file_without_its_log_is_refused(path, reopen, past):
    memory = reopen()
    memory.set("user", "city", "Oslo")
    if past == "closed once":
        memory.close()
        memory = reopen()
    for number in range(100 if past == "a checkpoint" else 1):
        memory.for_user("bob").set("user", "filler", f"{number}{'x' * 60_000}")
    if past == "an erasure":
        memory.for_user("bob").erase("user")
    memory.set("user", "desk", 14)
    assert Path(f"{path}-wal").stat().st_size < 5 << 20

    partial = cp(path)
    for _ in range(2):
        with pytest.raises(StoreError, match="partial copy"):
            Memory(partial)
    assert count_in(cp(path, "-wal")) == 2
    Path(f"{partial}-wal").touch()
    assert count_in(partial) == count_in(partial) < 2
    memory.close()
    assert count_in(cp(path)) == 2


def test_a_young_live_store_of_format_1_is_not_taken_for_a_new_one(path):
    Path(f"{path}.key").write_text("ab" * 32)
    with closing(sqlite3.connect(path)) as db:  # as the release begins one
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE troth (key_id BLOB NOT NULL)")
        with pytest.raises(StoreError, match="partial copy"):
            Memory(cp(path))


def test_a_backup_amid_writes_is_whole_and_holds_every_tenant(path, reopen, tmp_path):
    memory, stop = reopen(), threading.Event()
    with Memory(path, tenant="other", user_id="cy") as other:
        other.set("user", "city", "Graz")

    def write():
        while not stop.is_set():
            memory.add("user", "item", len(memory.facts()))

    memory.add("user", "item", -1)
    writer = threading.Thread(target=write)
    writer.start()
    try:
        acknowledged = len(memory.facts())
        copy = troth.backup(path, tmp_path / "backup.db")
    finally:
        stop.set()
        writer.join()
    assert [file.name for file in tmp_path.glob("*backup*")] == ["backup.db"]
    shutil.copy(f"{path}.key", f"{copy}.key")
    assert count_in(copy) >= acknowledged
    with Memory(copy, tenant="other", user_id="cy") as other:
        assert other.set("user", "city", "Linz").outcome == "superseded"


def test_a_backup_overwrites_nothing(path, reopen):
    reopen()
    for name in (path, f"{path}.key"):
        with pytest.raises(InvalidInput, match="exists"):
            troth.backup(path, name)
