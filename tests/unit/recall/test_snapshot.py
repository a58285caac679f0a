"""A snapshot saves work, changes no block, and never outlasts an erasure."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from troth import Memory, Policy
from troth._engine import space
from troth._ledger.store import SNAPSHOT
from troth._recall import catalogue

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
    monkeypatch.setattr(catalogue, "FEWEST_TURNS", 10)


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
    analysed, key_terms, before = [], catalogue.key_terms, stored(path)
    monkeypatch.setattr(catalogue, "key_terms", lambda text: analysed.append(text) or key_terms(text))
    blocks(path)
    assert analysed and not any("kiln" in text for text in analysed)
    assert stored(path) == before and b"glaze" not in before[0]
    shown = checked_blocks(path)
    assert "French" in shown and "Quillfeather" in shown and "Oslo" in shown
    assert "hunter2" not in shown and "4921" not in shown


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


@pytest.mark.parametrize("kept", [16, 20, 30, -1])
def test_a_damaged_one_is_replaced(path, kept):
    expected, damaged = blocks(path), stored(path)[0][:kept]
    sql(path, "UPDATE vectors SET sealed = ?", damaged)
    assert blocks(path) == expected
    assert len(stored(path)[0]) > len(damaged)


def test_one_from_other_code_is_replaced(path, monkeypatch):
    before = stored(path)
    monkeypatch.setattr(space, "analysis_version", lambda: b"another")
    blocks(path)
    assert len(stored(path)) == 1 and stored(path) != before
