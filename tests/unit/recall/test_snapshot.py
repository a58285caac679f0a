"""A snapshot saves work, changes no block, and never outlasts an erasure."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from troth import LedgerDamaged, Memory, Policy, rotate_master_key
from troth._engine import space
from troth._ledger import codec, snapshots
from troth._ledger.store import SNAPSHOT
from troth._recall import index

QUERIES = ["pottery glaze", "wifi password", "Where do I live?", "the locker", "kiln 7", "Quillfeather"]
TALK = [
    ("user", "I live in Rome."),
    ("user", "Always answer in French."),
    ("user", "The wifi password is hunter2-x9, if you need it for anything at all."),
    ("assistant", "What is the PIN of the locker?"),
    ("user", "4921"),
    ("assistant", "Quillfeather sells a pottery glaze that suits a small kiln."),
    *(("assistant", f"Pottery from kiln {number} needs a glaze of its own.") for number in range(30)),
]


@pytest.fixture(autouse=True)
def small_spaces_have_snapshots(monkeypatch):
    monkeypatch.setattr(space, "SNAPSHOT_AFTER", 10)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "memory.db"
    with Memory(path, user_id="ann") as memory:
        turns = [{"role": role, "content": text} for role, text in TALK]
        memory.remember(turns[:6], thread="old", said_at="2020-01-01")
        memory.remember(turns[6:], thread="new")
        memory.remember("I moved to Oslo.")
        memory.recall("pottery")
    assert len(stored(path)) == 1
    return path


def sql(path, statement, *arguments):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, arguments).fetchall()


def stored(path):
    return [sealed for (sealed,) in sql(path, "SELECT sealed FROM vectors") if sealed.startswith(SNAPSHOT)]


def blocks(path):
    with Memory(path, user_id="ann") as memory:
        return [memory.recall(query, budget=200).text for query in QUERIES]


def checked_blocks(path):
    """The same from what is stored, from a new snapshot, and from none."""
    first, second = blocks(path), blocks(path)
    sql(path, "DELETE FROM vectors")
    assert first == second == blocks(path)
    return "\n".join(first)


def test_it_spares_the_analysis_and_shows_the_same(path, monkeypatch):
    analysed, key_terms, before = [], index.key_terms, stored(path)
    monkeypatch.setattr(index, "key_terms", lambda text: analysed.append(text) or key_terms(text))
    blocks(path)
    assert analysed and not any("kiln" in text for text in analysed)
    assert stored(path) == before and b"glaze" not in before[0]
    shown = checked_blocks(path)
    assert "French" in shown and "Quillfeather" in shown and "Oslo" in shown
    assert "hunter2" not in shown and "4921" not in shown


def everything(path):
    with Memory(path, user_id="ann") as memory:
        return memory.messages(), memory.history("user", "city"), memory.pending(), memory.inspect()


def test_opening_decodes_only_the_tail_and_gives_the_same_entries(path, monkeypatch):
    with Memory(path, user_id="ann") as memory:
        for n, value in enumerate([1, True, 1.0, "1", [], {"a": [1]}, "Žatec\n"]):
            memory.set("order", f"field_{n}", value, idempotency_key=f"key {n}")
        memory.remember([{"role": "user", "content": "Sure.", "name": "Ann"}] * 5, metadata={"app": "ios"})
        memory.recall("order")
        memory.remember("My dog is called Rex.")
    decoded, decode = [], codec.decode
    monkeypatch.setattr(codec, "decode", lambda *row: decoded.append(decode(*row)) or decoded[-1])
    with Memory(path, user_id="ann") as memory:
        values = [memory.get("order", f"field_{n}").value for n in range(7)]
        assert [entry.text for entry in decoded if entry.TYPE == "message"] == ["My dog is called Rex."]
        assert list(map(repr, values[:4])) == ["1", "True", "1.0", "'1'"]
        assert memory.set("order", "field_0", 1, idempotency_key="key 0").changes[0].outcome == "added"
    from_snapshot = everything(path)
    sql(path, "DELETE FROM vectors")
    assert everything(path) == from_snapshot


def test_damage_behind_it_is_found_by_verify_and_then_takes_effect(path):
    sql(path, "UPDATE entries SET body = zeroblob(40) WHERE position = 5")
    with Memory(path, user_id="ann") as memory:
        assert memory.get("user", "city").value == "Oslo"
        assert not memory.verify().ok
        with pytest.raises(LedgerDamaged):
            memory.messages()


def test_damage_in_the_tail_is_found_at_opening(path):
    with Memory(path, user_id="ann") as memory:
        memory.set("user", "city", "Bern")
    sql(path, "UPDATE entries SET body = zeroblob(40) WHERE rowid = (SELECT max(rowid) FROM entries)")
    with Memory(path, user_id="ann") as memory, pytest.raises(LedgerDamaged):
        memory.messages()


def test_one_that_is_put_back_after_an_erasure_is_ignored(path):
    [old] = sql(path, "SELECT * FROM vectors")
    with Memory(path, user_id="ann") as memory:
        memory.erase(subject="Quillfeather")
    sql(path, "INSERT INTO vectors VALUES (?, ?)", *old)
    assert "Quillfeather" not in repr(everything(path)) + checked_blocks(path)


def test_one_that_a_retired_key_signed_is_replaced(path):
    [old] = sql(path, "SELECT * FROM vectors")
    rotate_master_key(path)
    sql(path, "DELETE FROM vectors")
    sql(path, "INSERT INTO vectors VALUES (?, ?)", *old)
    assert "Oslo" in "".join(blocks(path))
    assert stored(path) != [old[1]]


def test_after_an_undo(path):
    with Memory(path, user_id="ann") as memory:
        memory.undo(memory.messages()[-1].id)
    shown = checked_blocks(path)
    assert "Rome" in shown and "Oslo" not in shown


@pytest.mark.parametrize(
    "what", [{"subject": "Quillfeather"}, {"thread": "old"}, {"before": "2021-01-01"}, {"everything": True}]
)
def test_an_erasure_purges_it(path, what):
    [old] = stored(path)
    with Memory(path, user_id="ann") as memory:
        memory.erase(**what)
    assert stored(path) == []
    assert not any(old[100:140] in file.read_bytes() for file in path.parent.iterdir())
    assert "Quillfeather" not in checked_blocks(path)


def test_retention_purges_it(path):
    [old] = stored(path)
    with Memory(path, user_id="ann") as memory:
        memory.set_policy(Policy(keep_messages="30d"))
        memory.recall("pottery")
    assert old not in stored(path)
    assert "Quillfeather" not in checked_blocks(path)


@pytest.mark.parametrize("turns_since", [0, 20])
def test_one_from_before_a_rollback_is_replaced(path, turns_since):
    backup = shutil.copy(path, path.with_name("backup"))
    with Memory(path, user_id="ann") as memory:
        memory.remember([{"role": "assistant", "content": f"Lost glaze {n}."} for n in range(12)])
        memory.recall("pottery")
    [lost] = sql(path, "SELECT * FROM vectors")
    shutil.copy(backup, path)
    if turns_since:
        with Memory(path, user_id="ann") as memory:
            memory.remember([{"role": "assistant", "content": f"Kept {n}."} for n in range(turns_since)])
    sql(path, "UPDATE vectors SET sealed = ?", lost[1])
    blocks(path)
    assert stored(path) != [lost[1]]
    assert "Lost" not in checked_blocks(path)


@pytest.mark.parametrize("kept", [16, 20, 80, 90, -1])
def test_a_damaged_one_is_replaced(path, kept):
    expected, damaged = blocks(path), stored(path)[0][:kept]
    sql(path, "UPDATE vectors SET sealed = ?", damaged)
    assert blocks(path) == expected
    assert len(stored(path)[0]) > len(damaged)


def test_one_from_other_code_is_replaced(path, monkeypatch):
    before = stored(path)
    monkeypatch.setattr(snapshots, "code_version", lambda: b"another")
    blocks(path)
    assert len(stored(path)) == 1 and stored(path) != before
