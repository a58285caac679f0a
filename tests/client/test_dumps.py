import json

import pytest

import troth
from troth import Conflict, Dump, InvalidInput, LedgerDamaged, Memory, Slot, StoreError, WrongKey

KEY = "ab" * 32


@pytest.fixture
def source(monkeypatch, clock):
    """A store of its own, under a key that the test's other store doesn't have."""
    with monkeypatch.context() as patch:
        patch.setenv("TROTH_KEY", KEY)
        memory = Memory(":memory:", user_id="ann", clock=clock, slots=Slot("code", gate="always"))
    memory.remember("I live in Berlin.", idempotency_key="m1")
    memory.remember("I moved to Lisbon.")
    memory.set("user", "code", "DNR")
    memory.set("user", "plan", "Pro", source="bot")
    memory.trust("bot", 0)
    memory.for_user("ann", "work").set("user", "desk", 14)
    memory.for_user("bob").set("user", "secret", "tulip")
    memory.for_user("bob").erase("user")
    memory.for_user("bob").set("user", "city", "Leeds")
    with memory:
        yield memory


def answers(memory):
    return memory.facts(state="all"), memory.for_user("ann", "work").facts(), memory.rules()


def test_a_tenant_moves_with_its_chains_intact(source, memory, tmp_path):
    checkpoint = source.checkpoint()
    source.export(tmp_path / "all.jsonl", all_users=True)
    assert memory.restore(tmp_path / "all.jsonl", key=KEY).spaces == 3
    assert answers(memory) == answers(source)
    assert memory.remember("I live in Berlin.", idempotency_key="m1").outcome == "added"
    assert memory.set("user", "city", "Oslo").outcome == "superseded"
    assert memory.verify(checkpoint).ok


def test_a_user_moves_into_a_tenant_with_rules_of_its_own(source, memory):
    memory.declare(Slot("city", critical=True))
    memory.restore(source.export(), key=KEY)
    assert (memory.users(), answers(memory)[:2]) == (["ann"], answers(source)[:2])
    memory.restore(source.for_user("bob").export(), key=KEY)
    memory.approve(memory.pending()[0].id)
    assert (memory.users(), memory.verify().ok) == (["ann", "bob"], True)


def test_restore_goes_only_into_empty_spaces(source, memory):
    memory.for_user("ann", "work").set("user", "desk", 7)
    with pytest.raises(Conflict, match="empty"):
        memory.restore(source.export(), key=KEY)
    assert (memory.facts(), memory.rules().slots) == ([], [])


def edited(index, old, new):
    return lambda lines: [*lines[:index], lines[index].replace(old, new, 1), *lines[index + 1 :]]


DAMAGE = {
    "cut short": lambda lines: lines[:-1],
    "cut in a line": lambda lines: [*lines[:5], lines[5][:40]],
    "an entry dropped": lambda lines: lines[:2] + lines[3:],
    "the last space dropped": lambda lines: (
        lines[: max(n for n, line in enumerate(lines) if '"lookup"' in line)] + lines[-1:]
    ),
    "a body altered": edited(3, '"body":"', '"body":"AAAA'),
    "the heading altered": edited(0, "true", "false"),
    "a line added": lambda lines: [*lines, lines[3]],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_dump_is_refused_with_nothing_changed(source, memory, damage):
    dump = Dump(lines=tuple(DAMAGE[damage](list(source.export(all_users=True)))))
    with pytest.raises(LedgerDamaged):
        memory.restore(dump, key=KEY)
    assert (memory.users(), memory.rules().slots) == ([], [])
    assert not troth.verify_dump(dump, source.checkpoint().public_key).ok


def test_what_is_no_dump_for_this_store_is_refused(source, memory):
    lines = list(source.export())
    with pytest.raises(InvalidInput, match="newer"):
        memory.restore(Dump(lines=tuple(edited(0, ":2,", ":3,")(lines))), key=KEY)
    with pytest.raises(InvalidInput, match="not a Troth dump"):
        memory.restore(Dump(lines=("hello",)))
    with pytest.raises(InvalidInput, match="can't read"):
        memory.restore("no-such-file.jsonl")
    with pytest.raises(WrongKey, match="key="):
        memory.restore(source.export())


def test_only_a_readable_dump_holds_text_and_only_that_users(memory):
    memory.remember("I live in Berlin.")
    memory.for_user("bob").set("user", "city", "Leeds")
    assert "Berlin" not in str(memory.export()) and '"ann"' not in str(memory.export())
    entries = [line["entry"] for line in map(json.loads, memory.export(readable=True)) if "entry" in line]
    assert [entry.get("text") or entry["value"] for entry in entries] == ["I live in Berlin.", "Berlin"]


def test_a_failed_export_leaves_the_old_file(memory, tmp_path):
    path = memory.export(tmp_path / "dump.jsonl").path
    before = path.read_bytes()
    memory.close()
    with pytest.raises(troth.TrothError):
        memory.export(path)
    assert path.read_bytes() == before


def test_an_auditor_needs_no_master_key(source):
    checkpoint = source.checkpoint()
    early = source.export(all_users=True)
    source.set("user", "city", "Oslo")
    assert troth.verify_dump(source.export(all_users=True), checkpoint.public_key, checkpoint).ok
    (problem,) = troth.verify_dump(early, checkpoint.public_key, source.checkpoint()).problems
    assert problem.kind == "truncated"
    with Memory(":memory:") as stranger:
        with pytest.raises(InvalidInput, match="foreign"):
            troth.verify_dump(early, checkpoint.public_key, stranger.checkpoint())
        with pytest.raises(InvalidInput, match="not sealed by"):
            troth.verify_dump(early, stranger.checkpoint().public_key)


def test_a_dump_opens_read_only_for_replay(source, tmp_path, monkeypatch):
    path = source.export(tmp_path / "incident.jsonl").path
    with pytest.raises(WrongKey):
        Memory(path)
    monkeypatch.setenv("TROTH_KEY", KEY)
    with Memory(path, user_id="ann") as replay:
        berlin, _ = replay.history("user", "city")
        assert "Berlin" in replay.recall(as_of=berlin.recorded_at).text
        for write in (
            lambda: replay.set("a", "b", 1),
            lambda: replay.trust("a", 1),
            lambda: replay.erase("user"),
        ):
            with pytest.raises(StoreError, match="read-only"):
                write()


def test_a_foreign_checkpoint_is_refused(source, memory):
    memory.set("user", "city", "Oslo")
    with pytest.raises(InvalidInput, match="foreign"):
        memory.verify(source.checkpoint())
    with pytest.raises(InvalidInput, match="altered"):
        memory.verify(memory.checkpoint().model_copy(update={"tips": {}}))
