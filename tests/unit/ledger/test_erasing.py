"""Erasures that are retried, or that meet trouble after their commit."""

import sqlite3
from contextlib import closing

import pytest

from troth import Claim, Memory, NotFound


def test_one_key_erases_each_scope_that_it_is_sent_to(reopen):
    scopes = [reopen().for_user("ann", scope) for scope in ("home", "work")]
    for memory in scopes:
        memory.set("user", "flower", "tulip")
    for memory in scopes:
        receipt = memory.erase(everything=True, all_scopes=False, idempotency_key="request 118")
        assert memory.facts() == []
        assert memory.erase(everything=True, all_scopes=False, idempotency_key="request 118") == receipt


def test_erasing_an_id_again_clears_what_a_reader_kept_in_the_log(path, reopen, sql, monkeypatch):
    monkeypatch.setattr("troth._ledger.sqlite_connection.BUSY_SECONDS", 0.05)
    memory = reopen()
    fact = memory.set("user", "flower", "tulip").changes[0].id
    body = sql("SELECT body FROM entries ORDER BY rowid DESC")[0][0]
    with closing(sqlite3.connect(path)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM entries").fetchall()
        assert "erase again" in str(memory.erase(id=fact).out_of_reach)
    with pytest.raises(NotFound):
        memory.erase(id=fact)
    assert not any(body in file.read_bytes() for file in path.parent.iterdir())


def test_a_message_takes_all_its_values_from_a_list_and_leaves_the_others():
    with Memory(":memory:", user_id="ann") as memory:
        memory.add("user", "drug", "warfarin 2 mg", "warfarin")
        memory.add("user", "drug", "aspirin")
        doses = {"warfarin": "warfarin 5 mg", "digoxin": "digoxin 1 mg"}
        claims = [Claim("user", "drug", dose, item=item) for item, dose in doses.items()]
        [message] = memory.remember("Now warfarin 5 mg and digoxin 1 mg.", claims=claims).messages
        assert len(memory.erase(id=message).facts) == 2
        assert memory.get("user", "drug").values == ["aspirin"]
        assert not any(word in str(memory.export(readable=True)) for word in ("5 mg", "digoxin"))
