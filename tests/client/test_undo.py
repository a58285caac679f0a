"""Taking back a message, a fact or a ruling."""

import pytest

from troth import Claim, Conflict, Memory, NotFound, Slot


def id_of(receipt):
    return receipt.changes[0].id


def propose(memory, city):
    return id_of(memory.set("user", "city", city, source="agent", origin="inferred"))


def waiting(memory):
    return [fact.value for fact in memory.pending()]


def history(memory):
    return [(fact.value, fact.state) for fact in memory.history("user", "city")]


@pytest.mark.parametrize("what", ["message", "fact"])
def test_the_earlier_value_holds_again_and_the_record_shows_why(memory, open_memory, clock, what):
    memory.remember("I live in Turin.")
    slip = memory.remember("I moved to Malmo.")
    before, cursor = clock.time, memory.changes().cursor
    assert (
        memory.undo(slip.messages[0] if what == "message" else id_of(slip), reason="a slip").outcome
        == "undone"
    )
    for client in (memory, open_memory(user_id="ann")):
        assert client.check("user", "city", expect="Turin").level == "certify"
        assert history(client) == [("Turin", "current"), ("Malmo", "undone")]
        assert [one.undone for one in client.messages()] == [False, what == "message"]
    assert memory.get("user", "city", as_of=before).value == "Malmo"
    (undone,) = memory.facts(state="undone")
    assert (undone.ruled_by, undone.reason) == ("reviewer", "a slip")
    assert [(one.outcome, one.value) for one in memory.changes(after=cursor).events] == [("undone", "Malmo")]
    assert memory.remember("I moved to Malmo.").outcome == "superseded"


def test_a_fact_goes_with_its_repeats_but_a_message_alone(memory):
    memory.remember("I live in Turin.")
    first, *_ = (memory.remember("I live in Malmo.") for _ in range(3))
    memory.undo(first.messages[0])
    assert memory.get("user", "city").value == "Malmo"
    memory.undo(memory.get("user", "city").facts[0].id)
    assert memory.get("user", "city").value == "Turin"


def test_a_retraction_and_a_group_are_undone(memory):
    memory.add("user", "drug", "warfarin")
    swap = [
        Claim("user", "drug", "warfarin", op="retract", group="g"),
        Claim("user", "drug", "apixaban", op="add", group="g"),
    ]
    memory.undo(memory.write(swap).changes[1].id)
    assert memory.get("user", "drug").values == ["warfarin"]
    memory.undo(id_of(memory.retract("user", "drug", "warfarin")))
    assert memory.get("user", "drug").values == ["warfarin"]


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_ruling_is_undone_first_and_then_its_claim(memory, open_memory, verb):
    memory.declare(Slot("allergy", many=True, gate="removal"))
    memory.add("user", "allergy", "latex")
    held = id_of(memory.retract("user", "allergy", "latex"))
    for _ in range(2):
        getattr(memory, verb)(held)
        assert id_of(memory.undo(held)) == held
        assert [fact.id for fact in open_memory().pending(all_users=True)] == [held]
        assert memory.get("user", "allergy").values == ["latex"]
    memory.undo(held)
    assert (memory.pending(), memory.check("user", "allergy").level) == ([], "certify")
    with pytest.raises(Conflict, match="undone"):
        memory.approve(held)


@pytest.mark.parametrize("verb", ["approve", "reject"])
def test_a_contest_comes_back_with_its_ruling_and_ends_with_a_side(memory, verb):
    memory.set("user", "city", "Turin", source="crm")
    side = id_of(memory.set("user", "city", "Malmo", source="billing"))
    getattr(memory, verb)(side)
    memory.undo(side)
    assert memory.get("user", "city").status == "contested"
    memory.undo(side)
    assert memory.get("user", "city").value == "Turin"


def test_proposals_wait_again_when_what_lapsed_them_is_undone(memory):
    memory.set("user", "city", "Turin")
    first = propose(memory, "Oslo")
    slip = id_of(memory.set("user", "city", "Malmo"))
    propose(memory, "Rome")
    memory.undo(slip)
    assert waiting(memory) == ["Oslo", "Rome"]
    memory.approve(first)
    assert waiting(memory) == []
    memory.undo(first)
    assert waiting(memory) == ["Oslo", "Rome"]


def test_so_they_do_when_an_approved_message_is_undone(memory):
    memory.declare(Slot("city", gate="always"))
    memory.approve(id_of(memory.set("user", "city", "Turin")))
    propose(memory, "Oslo")
    slip = memory.remember("I moved to Malmo.")
    memory.approve(id_of(slip))
    memory.undo(slip.messages[0])
    assert (memory.get("user", "city").value, waiting(memory)) == ("Turin", ["Oslo"])


def test_an_undone_message_is_never_read_and_supports_nothing(memory):
    (unread,) = memory.remember("I live in Malmo.", read=False).messages
    memory.set("user", "language", "Swedish", source="agent", origin="inferred", cites=[unread])
    memory.undo(unread)
    assert memory.reread().changes == memory.reread([unread]).changes == []
    assert memory.check("user", "language").level == "warn"


def test_a_bad_id_is_refused_and_changes_nothing(memory):
    erased, twice = id_of(memory.set("user", "pet", "cat")), id_of(memory.set("user", "desk", 4))
    (expired,) = memory.remember("I live in Turin.", said_at="2020").messages
    memory.erase(id=erased)
    memory.erase(before="2021")
    first = memory.undo(twice, idempotency_key="k")
    tips = memory.checkpoint().tips
    for bad in ("nothing", "0123456789", erased, expired):
        with pytest.raises(NotFound, match=bad):
            memory.undo(bad)
    with pytest.raises(Conflict, match="already"):
        memory.undo(twice)
    assert memory.undo(twice, idempotency_key="k") == first
    assert memory.checkpoint().tips == tips


@pytest.mark.parametrize("target", ["fact", "message", "thread", "before"])
def test_it_outlasts_an_erasure(memory, target):
    memory.remember("I live in Turin.")
    slip = memory.remember("I moved to Malmo.", thread="t")
    memory.undo(slip.messages[0])
    targets = {"fact": {"id": id_of(slip)}, "message": {"id": slip.messages[0]}, "thread": {"thread": "t"}}
    memory.erase(**targets.get(target, {"before": "2027"}))
    assert memory.get("user", "city").value == "Turin" and memory.verify().ok


def test_it_outlasts_a_restore(tmp_path, monkeypatch):
    monkeypatch.setenv("TROTH_KEY", "5a" * 32)
    with Memory(tmp_path / "a.db", user_id="ann") as old, Memory(tmp_path / "b.db", user_id="ann") as new:
        old.remember("I live in Turin.", thread="t", metadata={"n": 1})
        old.undo(old.remember("I moved to Malmo.").messages[0])
        old.export(tmp_path / "dump.jsonl")
        new.restore(tmp_path / "dump.jsonl")
        assert (history(new), new.messages()) == (history(old), old.messages())
