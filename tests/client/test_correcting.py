"""`correct`, and the events that `history` tells."""

import pytest

from troth import Claim, Conflict, Denied, InvalidInput, Slot


def told(fact):
    return [(event.kind, event.by, event.evidence or event.reason) for event in fact.events]


def test_a_correction_passes_a_gate_and_one_undo_takes_it_back(memory):
    wrong = memory.set("user", "plan", "Pro", source="billing").changes[0].id
    memory.declare([Slot("plan", gate="always")])
    memory.set("user", "plan", "Team", source="billing")
    (change,) = memory.correct(wrong, "Free", source="lead", reason="See the invoice.").changes
    (fact,) = memory.get("user", "plan").facts
    assert (change.outcome, fact.value, fact.verdict.level) == ("superseded", "Free", "certify")
    assert told(memory.history("user", "plan")[-1]) == [("corrected", fact.source, "See the invoice.")]
    assert fact == memory.history("user", "plan")[-1] and fact.ruled_by == fact.source != "billing"
    with pytest.raises(Conflict):
        memory.correct(wrong, "Basic")
    memory.undo(change.id)
    assert memory.get("user", "plan").value == "Pro"
    assert [fact.value for fact in memory.pending()] == ["Team"]


def test_it_changes_one_entry_of_a_list_and_settles_a_contest(memory):
    ids = [
        memory.add("user", "drug", f"{name} 5 mg", item=name).changes[0].id
        for name in ("warfarin", "aspirin", "zinc")
    ]
    memory.correct(ids[0], "warfarin 3 mg")
    memory.correct(ids[1], "apixaban")
    memory.correct(ids[2], end=True)
    held = {fact.value: fact.item for fact in memory.get("user", "drug").facts}
    assert held == {"warfarin 3 mg": "warfarin", "apixaban": None}
    memory.set("user", "city", "Leeds", source="crm")
    memory.correct(memory.set("user", "city", "York").changes[0].id, "Hull")
    assert (memory.get("user", "city").value, memory.pending()) == ("Hull", [])


def test_a_scheduled_value_keeps_its_date_and_a_slots_sources_are_kept_to(memory):
    memory.set("user", "seats", 4)
    memory.correct(memory.set("user", "seats", 50, valid_from="2090").changes[0].id, 5)
    assert [memory.get("user", "seats", valid_at=year).value for year in ("2089", "2091")] == [4, 5]
    memory.declare([Slot("balance", sources=["bank"])])
    balance = memory.set("user", "balance", 10, source="bank").changes[0].id
    with pytest.raises(Denied, match="not among those that may write"):
        memory.correct(balance, 1000)
    with pytest.raises(InvalidInput, match="end=True"):
        memory.correct(balance)


def test_history_tells_each_statement_and_ruling_under_its_own_name(memory):
    memory.declare([Slot("city", gate="removal")])
    memory.remember("I live in Leeds.", claims=[Claim("user", "city", "Leeds", quote="live in Leeds")])
    memory.set("user", "city", "Leeds", source="crm")
    (fact,) = memory.get("user", "city").facts
    assert (fact.source, fact.evidence) == ("crm", None)
    memory.reject(
        memory.set("user", "city", "York", source="crm").changes[0].id, source="admin", reason="No."
    )
    leaving = Claim("user", "city", "Leeds", op="retract", quote="I left Leeds")
    memory.approve(
        memory.remember("I left Leeds.", claims=[leaving]).changes[0].id, source="admin", reason="Yes."
    )
    (fact,) = memory.history("user", "city")
    ruler = fact.events[-1].by
    assert told(fact) == [
        ("stated", "user", "live in Leeds"),
        ("stated", "crm", None),
        ("proposed", "crm", None),
        ("rejected", ruler, "No."),
        ("retracted", "user", "I left Leeds"),
        ("approved", ruler, "Yes."),
    ]
    assert fact.events[0].message == memory.messages()[0].id and fact.events[2].value == "York"


def test_a_masked_history_masks_its_events(memory):
    memory.set("user", "door", "Zx81kq44-old")
    claim = Claim("user", "door", "Qv55mm07", quote="Qv55mm07")
    memory.reject(memory.remember("My password is Qv55mm07", claims=[claim], origin="inferred").changes[0].id)
    assert "Qv55" in str(memory.history("user", "door"))
    assert "Qv55" not in str(memory.history("user", "door", masked=True))
