"""One flipped bit stays with its user, and there is a way out."""

import json
import random

import httpx
import pytest

import troth
from tests.faults import mishaps
from tests.faults.harness import ANOTHER_KEY, LONG
from tests.server.harness import make_key, serve_engine
from troth import Conflict, LedgerDamaged, Memory, NotFound

on_sqlite_unless_long = pytest.mark.parametrize("target", ["sqlite", "postgres"][: 1 + LONG], indirect=True)


@pytest.fixture
def memory(target):
    """Ann's log has five commits. She and Bob each have a change waiting."""
    with Memory(target, user_id="ann") as memory:
        for user in ("bob", "ann"):
            memory.for_user(user).set("user", "plan", "Pro")
            memory.for_user(user).set("user", "plan", "Free", origin="inferred")
        memory.set("user", "city", "Oslo")
        memory.set("user", "city", "Bern")
        memory.set("user", "desk", 14)
        yield memory


def log_of(memory):
    return json.loads([line for line in memory.export() if line.startswith('{"log"')][-1])["log"]


def engine_of(memory):
    return memory._connection.transport.engine


def repairs_of(memory):
    entries = (json.loads(line).get("entry", {}) for line in memory.export(all_users=True, readable=True))
    return [
        (entry["content"]["action"], entry["content"]["log"])
        for entry in entries
        if entry.get("rule") == "repair"
    ]


@pytest.mark.parametrize("column", ["body", "sealed"])
@on_sqlite_unless_long
def test_the_rest_of_the_tenant_carries_on(memory, target, tmp_path, caplog, column):
    log = log_of(memory)
    memory.export(tmp_path / "dump.jsonl", all_users=True)
    mishaps.flip(target, log, column, 2)
    with Memory(target) as fresh:
        assert [fact.user_id for fact in fresh.pending(all_users=True)] == ["bob"]
        assert "bob" in fresh.users() and log in caplog.text
        assert [problem.log for problem in engine_of(fresh).damaged("default")] == [log]
        dump = fresh.export(tmp_path / "dump.jsonl", all_users=True)
        assert [problem.log for problem in dump.skipped] == [log] and '"ann"' not in str(dump)
        assert troth.verify_dump(dump, fresh.checkpoint().public_key).problems == dump.skipped
        assert fresh.for_user("bob").export().skipped == []
        fresh.for_user("bob").erase(everything=True)
    with Memory(dump.path) as rest, Memory(tmp_path / "dump.jsonl.before-damage") as earlier:
        assert (rest.users(), earlier.users()) == (["bob"], ["ann", "bob"])


@on_sqlite_unless_long
def test_what_verify_finds_takes_effect_at_once_until_it_is_put_right(memory, target):
    log, copy = log_of(memory), mishaps.rows_of(target)
    assert memory.check("user", "city").allowed
    mishaps.flip(target, log, "signature", 1)  # which opening a space doesn't look at
    assert not memory.verify().ok
    assert memory.check("user", "city").level == "block"
    with pytest.raises(LedgerDamaged):
        memory.set("user", "city", "Rome")
    assert [problem.position for problem in engine_of(memory).damaged("default", "ann")] == [2]
    mishaps.put_back(target, copy)
    assert memory.check("user", "city").allowed and engine_of(memory).damaged("default") == []


@pytest.mark.parametrize("way_out", ["erase", "restore", "salvage"])
@on_sqlite_unless_long
def test_a_flip_anywhere_has_each_way_out(memory, target, way_out):
    log, dump, copy = log_of(memory), memory.export(), mishaps.rows_of(target)
    chance, facts = random.Random(5), memory.facts(state="all")
    for column in [*mishaps.COLUMNS, "lookup", "tenant", "log"] * (10 if LONG else 1):
        mishaps.put_back(target, copy)
        mishaps.flip(target, log, column, chance.randrange(1 << 20))
        problems = memory.verify().problems
        assert problems and memory.for_user("bob").get("user", "plan").value == "Pro"
        assert "fails its check" in memory.check("user", "city").reasons[0], column
        if way_out == "erase":
            memory.erase(everything=True)
            assert not [row for row in mishaps.rows_of(target)["entries"] if row[0].hex() == log]
        elif way_out == "restore":
            memory.restore(dump, in_place=True)
            assert memory.facts(state="all") == facts
        else:
            repairs = [memory.salvage(problem.log) for problem in problems]
            assert sum(repair.lost for repair in repairs)
            assert all(fact.verdict.level != "certify" for fact in memory.facts()), column
        assert memory.verify().ok and (way_out, log) in repairs_of(memory), column
        assert memory.set("user", "city", "Rome").changes and memory.check("user", "city").level == "certify"


def test_a_bad_body_costs_one_entry_and_what_it_replaced_is_not_certified(memory, target):
    log, checkpoint = log_of(memory), memory.checkpoint()
    mishaps.flip(target, log, "body", 3)  # the move to Bern
    preview = memory.salvage(log, dry_run=True)
    assert (preview.user_id, preview.kept, preview.lost, memory.verify().ok) == ("ann", 4, 1, False)
    assert memory.salvage(log) == preview and memory.verify(checkpoint).ok
    assert (memory.get("user", "desk").value, memory.get("user", "city").value) == (14, "Oslo")
    assert not memory.check("user", "city").allowed and memory.messages() == []


def test_a_restore_in_place_keeps_later_writes_and_later_erasures(memory, target):
    log, dump = log_of(memory), memory.export(all_users=True)
    memory.erase("user", "city")
    memory.set("user", "desk", 15)
    memory.for_user("bob").set("user", "desk", 2)
    mishaps.flip(target, log, "header", 0)
    [repair] = memory.restore(dump, in_place=True).repairs
    assert (repair.lost, memory.check("user", "desk", expect=15).level) == (0, "certify")
    assert "Bern" not in str(memory.export(readable=True))
    assert memory.for_user("bob").get("user", "desk").value == 2
    assert memory.restore(dump, in_place=True).repairs == [] and memory.verify().rollbacks == []


@on_sqlite_unless_long
def test_only_a_damaged_user_can_be_salvaged(memory):
    for log, error in (
        (log_of(memory), Conflict),
        (memory.checkpoint().tenant, Conflict),
        ("00" * 16, NotFound),
    ):
        with pytest.raises(error):
            memory.salvage(log)


def test_the_key_can_be_rotated_past_damage_and_an_older_dump_still_repairs_it(path, monkeypatch):
    monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    with Memory(path, user_id="ann") as memory:
        memory.set("user", "city", "Oslo")
        log, dump = log_of(memory), memory.export()
    mishaps.flip(path, log, "header", 18)  # its position
    troth.rotate_master_key(path, ANOTHER_KEY)
    monkeypatch.setenv("TROTH_KEY", ANOTHER_KEY)
    with Memory(path, user_id="ann") as memory:
        memory.restore(dump, key="5a" * 32, in_place=True)
        assert memory.get("user", "city").value == "Oslo" and memory.verify().ok


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_a_server_counts_damage_and_repairs_it(memory, target):
    log, dump, key = log_of(memory), memory.export(), make_key(engine_of(memory))
    mishaps.flip(target, log, "body", 0)
    with serve_engine(engine_of(memory)) as url, Memory(url, api_key=key, user_id="ann") as client:

        def metrics():
            headers = {"Authorization": f"Bearer {key}"}
            return set(httpx.get(f"{url}/metrics", headers=headers, trust_env=False).text.splitlines())

        assert [problem.log for problem in client.export(all_users=True).skipped] == [log]
        assert {"troth_damaged_logs 1.0", 'troth_queue_depth{state="pending"} 1.0'} <= metrics()
        assert client.restore(dump, in_place=True).spaces == 1
        assert {"troth_damaged_logs 0.0", 'troth_queue_depth{state="pending"} 2.0'} <= metrics()
