"""What any release stored opens whole, and gives the answers that it gave then."""

import json
import shutil
from typing import get_args, get_type_hints

import pytest

from tests.promises.golden import FOLDER, KEY, TODAY, answers_of
from troth import Checkpoint, Erasure, Memory, State, verify_dump
from troth._engine import Engine
from troth._ledger.store import FORMAT
from troth._model.entries import ENTRY_TYPES, RuleEntry, RulingEntry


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
    assert cut_to(old, answers_of(memory)) == old


@pytest.mark.parametrize("name", ["store.sqlite", "dump.jsonl"])
def test_it_gives_the_same_answers(golden, name):
    with open_at(golden / name) as memory:
        assert_same_answers(memory, golden)
        assert memory.verify().ok


@pytest.mark.parametrize("store", ["sqlite", "postgres"])
def test_its_dump_restores(request, golden, store):
    with open_at(request.getfixturevalue("database") if store == "postgres" else golden / "new.db") as memory:
        memory.restore(golden / "dump.jsonl", key=KEY)
        assert_same_answers(memory, golden)
        assert memory.verify().ok


def test_its_proofs_still_hold(golden, kept):
    checkpoint, erasure = Checkpoint(**kept["checkpoint"]), Erasure(**kept["erasure"])
    assert erasure.verify(checkpoint.public_key)
    assert verify_dump(golden / "dump.jsonl", checkpoint.public_key, checkpoint).ok
    with open_at(golden / "store.sqlite") as memory:
        assert memory.verify(checkpoint).ok


def test_it_takes_new_writes_and_knows_old_ones(golden, kept):
    with open_at(golden / "store.sqlite") as memory:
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
        states = {fact.state for fact in memory.for_user("ann").facts(state="all")}
    entries = [line["entry"] for line in lines if line.get("entry")]
    assert {entry["type"] for entry in entries} == set(ENTRY_TYPES)
    for kind, field in ((RulingEntry, "verb"), (RuleEntry, "rule")):
        stored = {entry[field] for entry in entries if entry["type"] == kind.TYPE}
        assert stored == set(get_args(get_type_hints(kind)[field]))
    assert states >= set(State) - {State.ARCHIVED}
