"""What any release stored opens whole, and gives the answers that it gave then."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from typing import get_args, get_type_hints

import psycopg
import pytest

from tests.promises.golden import FOLDER, KEY, SLOTS, SPACES, TODAY, answers_of
from troth import Checkpoint, Erasure, Memory, State, verify_dump
from troth._engine import Engine
from troth._ledger.store import FORMAT, SNAPSHOT
from troth._model.entries import ENTRY_TYPES, RuleEntry, RulingEntry

ADDED_IN_FORMAT_2 = {
    "message": {"role", "speaker", "guest", "thread", "metadata", "offset", "withheld", "expired"},
    "claim": {"detached"},
    "skip": {"quote"},
    "erasure": {"unsure"},
}


@pytest.fixture(params=range(1, FORMAT + 1))
def golden(request, tmp_path, monkeypatch):
    monkeypatch.setenv("TROTH_KEY", KEY)
    return shutil.copytree(FOLDER / f"format-{request.param}", tmp_path / "golden")


@pytest.fixture
def kept(golden):
    return json.loads((golden / "kept.json").read_text())


def open_at(target):
    return Memory(target, clock=lambda: TODAY)


def cut_to(old, new):
    """The new answer, without the fields that were added since the old one."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {name: cut_to(old[name], part) for name, part in new.items() if name in old}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [cut_to(*pair) for pair in zip(old, new, strict=True)]
    return new


def assert_same_answers(memory, golden):
    old = json.loads((golden / "answers.json").read_text())
    for user, scope in SPACES:
        # Format 1 recalled pieces of messages. Each must still be there, within its whole turn.
        for note in old.get(f"{user} {scope}", {}).pop("notes", ()):
            space = memory.for_user(user, scope)
            kept = space.messages() if note["kind"] == "message" else space.recall(note["text"]).notes
            assert any(note["id"].startswith(one.id) and note["text"] in one.text for one in kept)
    assert cut_to(old, answers_of(memory)) == old


def load_into_postgres(golden, url):
    """Copies the rows byte for byte, which gives the database that the same writes would have left."""
    open_at(url).close()
    with closing(sqlite3.connect(golden / "store.sqlite")) as source, psycopg.connect(url) as target:
        target.execute("UPDATE troth SET format = %s", source.execute("PRAGMA user_version").fetchone())
        target.cursor().executemany(
            "INSERT INTO troth_logs (log, tenant, lookup, sealed) VALUES (%s, %s, %s, %s)",
            source.execute("SELECT log, tenant, lookup, sealed FROM logs"),
        )
        target.cursor().executemany(
            "INSERT INTO troth_entries (log, position, header, body, signature) VALUES (%s, %s, %s, %s, %s)",
            source.execute(
                "SELECT log, position, header, nullif(body, zeroblob(length(body))), signature FROM entries"
            ),
        )
    return url


@pytest.fixture(params=["sqlite", "postgres"])
def store(request, golden, monkeypatch):
    if request.param == "sqlite":
        return golden / "store.sqlite"
    url = request.getfixturevalue("database")
    monkeypatch.setenv("TROTH_KEY", KEY)
    return load_into_postgres(golden, url)


def format_of(store):
    if isinstance(store, str):
        with psycopg.connect(store) as db:
            return db.execute("SELECT format FROM troth").fetchone()[0]
    with closing(sqlite3.connect(store)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0]


def test_it_gives_the_same_answers(golden, store):
    with open_at(store) as memory:
        assert_same_answers(memory, golden)
        assert memory.verify().ok


def test_a_recall_saves_a_snapshot_only_in_the_current_format(golden, monkeypatch):
    monkeypatch.setattr("troth._engine.space.SNAPSHOT_AFTER", 1)
    store = golden / "store.sqlite"
    before = format_of(store)
    with open_at(store) as memory:
        memory.for_user("ann").recall("cat")
    with closing(sqlite3.connect(store)) as db:
        [(rows,)] = db.execute("SELECT count(*) FROM vectors WHERE substr(sealed, 1, 16) = ?", [SNAPSHOT])
    assert (format_of(store), rows) == (before, before == FORMAT)


def test_its_dump_gives_the_same_answers(golden):
    with open_at(golden / "dump.jsonl") as memory:
        assert_same_answers(memory, golden)
        assert memory.verify().ok


@pytest.mark.parametrize("golden", [1], indirect=True)
def test_messages_of_format_1_are_whole_turns_of_the_user(store):
    with open_at(store) as memory:
        turns = memory.for_user("ann").messages()
    assert [(turn.text, turn.read) for turn in turns] == [
        ("I live in Berlin.", True),
        ("Die Wohnung über mir ist undicht.", True),
        ("Not yet read.", False),
        ("[erased] I have a cat.", True),
    ]
    assert {(turn.role, turn.thread, turn.said_at.utcoffset()) for turn in turns} == {
        ("user", None, timedelta(0))
    }


@pytest.mark.parametrize("golden", [1], indirect=True)
def test_the_first_write_upgrades_it_and_reading_does_not(store):
    with Memory(store, clock=lambda: TODAY, slots=SLOTS) as memory:
        ann = memory.for_user("ann")
        answers_of(memory), memory.verify(), list(memory.export(all_users=True)), ann.recall("city")
        ann.remember("I moved to Oslo.", dry_run=True), ann.erase("user", "city", dry_run=True)
        assert format_of(store) == 1
        ann.remember("Hello.", thread="new")
        assert format_of(store) == FORMAT
    with open_at(store) as memory:
        assert memory.verify().ok and len(memory.for_user("ann").messages()) == 5


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_its_dump_restores(request, golden, kind):
    with open_at(request.getfixturevalue("database") if kind == "postgres" else golden / "new.db") as memory:
        memory.restore(golden / "dump.jsonl", key=KEY)
        assert_same_answers(memory, golden)
        assert memory.verify().ok


def test_its_proofs_still_hold(golden, kept):
    checkpoint, erasure = Checkpoint(**kept["checkpoint"]), Erasure(**kept["erasure"])
    assert erasure.verify(checkpoint.public_key)
    assert verify_dump(golden / "dump.jsonl", checkpoint.public_key, checkpoint).ok
    with open_at(golden / "store.sqlite") as memory:
        assert memory.verify(checkpoint).ok


def test_it_takes_new_writes_and_knows_old_ones(store, kept):
    with open_at(store) as memory:
        ann = memory.for_user("ann")
        assert ann.set("user", "mood", "glad").outcome == "superseded"
        retried = ann.set("user", "city", "Lisbon", replaces="Berlin", idempotency_key="move")
        assert (retried.outcome, retried.recorded_at < TODAY) == ("superseded", True)
        assert ann.remember("It is gout.", idempotency_key="spent").recorded_at < TODAY
        assert "gout" not in ann.recall("gout diagnosis", history=True).text
        assert memory.verify(Checkpoint(**kept["checkpoint"])).ok


def test_its_api_key_still_opens_it(golden, kept):
    engine = Engine.open(golden / "store.sqlite")
    grant = engine.authenticate(kept["api_key"])
    engine.close()
    assert (grant.name, grant.role, list(grant.users)) == ("app", "agent", ["ann"])


@pytest.mark.parametrize("golden", [FORMAT], indirect=True)
def test_the_newest_has_every_kind_of_entry(golden):
    with open_at(golden / "store.sqlite") as memory:
        lines = map(json.loads, memory.export(all_users=True, readable=True))
        states = {fact.state for user in memory.users() for fact in memory.for_user(user).facts(state="all")}
    entries = [line["entry"] for line in lines if line.get("entry")]
    assert {entry["type"] for entry in entries} == set(ENTRY_TYPES)
    for kind, field in ((RulingEntry, "verb"), (RuleEntry, "rule")):
        stored = {entry[field] for entry in entries if entry["type"] == kind.TYPE}
        assert stored == set(get_args(get_type_hints(kind)[field]))
    assert states >= set(State) - {State.ARCHIVED}
    for kind, names in ADDED_IN_FORMAT_2.items():
        assert {name for entry in entries if entry["type"] == kind for name in entry if entry[name]} >= names
