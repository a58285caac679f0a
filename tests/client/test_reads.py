from datetime import timedelta

import pytest

from troth import NotFound, Slot


def listed(facts):
    return [(fact.value, fact.state) for fact in facts]


def test_history_is_oldest_first_and_merges_repeats(memory):
    memory.set("user", "city", "Lisbon", said_at="2026-03")
    memory.set("user", "city", "Berlin", said_at="2026-01")
    memory.set("user", "city", "Lisbon", said_at="2026-04")
    memory.set("user", "city", "Oslo", valid_from="2027")
    memory.set("user", "city", "Leeds", valid_to="2019")
    history = memory.history("user", "city")
    assert listed(history) == [
        ("Leeds", "expired"),
        ("Berlin", "superseded"),
        ("Lisbon", "current"),
        ("Oslo", "scheduled"),
    ]
    assert [fact.valid_to for fact in history[1:3]] == [fact.valid_from for fact in history[2:]]
    assert [fact.verdict.allowed for fact in history] == [False, False, True, False]


def test_a_value_ended_by_a_backdated_one_comes_first(memory):
    memory.set("user", "city", "Berlin")
    memory.set("user", "city", "Lisbon", valid_from="2026-05", replaces="Berlin")
    assert listed(memory.history("user", "city")) == [("Berlin", "superseded"), ("Lisbon", "current")]


def test_as_of_is_what_was_known_and_valid_at_what_was_true(memory, clock):
    memory.set("user", "city", "Berlin", valid_from="2020")
    before = clock()
    memory.set("user", "city", "Lisbon", valid_from="2025")
    assert memory.get("user", "city", as_of=before).value == "Berlin"
    assert memory.get("user", "city", as_of=before, valid_at="2026").value == "Berlin"
    assert memory.get("user", "city", valid_at="2026").value == "Lisbon"
    assert memory.get("user", "city", as_of="2026-01").status == "unknown"
    assert listed(memory.history("user", "city", as_of=before)) == [("Berlin", "current")]


def test_as_of_uses_the_trust_of_the_time(memory, clock):
    memory.set("user", "plan", "Pro", source="bot")
    before = clock()
    memory.trust("bot", 0)
    assert listed(memory.facts(state="all")) == [("Pro", "quarantined")]
    assert memory.get("user", "plan", as_of=before).value == "Pro"


def test_restating_a_restored_value_clears_its_warning(memory):
    memory.set("claim", "status", "denied", source="intake")
    memory.trust("bot", 0.9)
    memory.set("claim", "status", "approved", source="bot")
    memory.trust("bot", 0)
    assert memory.check("claim", "status").level == "warn"
    memory.set("claim", "status", "denied", source="intake")
    assert memory.check("claim", "status").level == "certify"


def test_facts_are_filtered(memory):
    memory.trust("crm", 0.8)
    memory.set("user", "city", "Berlin")
    memory.set("user", "city", "Lisbon")
    memory.set("Acme", "plan", "Pro", source="crm", confidence=0.6)

    def values(**filters):
        return [fact.value for fact in memory.facts(**filters)]

    assert values() == ["Lisbon", "Pro"]
    assert values(subject="acme") == values(predicate="plan") == values(source="crm") == ["Pro"]
    assert values(min_trust=0.7) == values(max_confidence=0.9) == ["Pro"]
    assert values(max_trust=0.5) == values(min_confidence=0.9) == ["Lisbon"]
    assert values(state="superseded") == ["Berlin"]


def test_the_audit_view_has_all_that_was_ever_said(memory):
    memory.trust("stranger", 0)
    memory.set("user", "city", "Berlin")
    memory.set("user", "city", "Berlin", source="crm")
    memory.set("user", "city", "Oslo", source="stranger")
    memory.retract("user", "city", "Berlin")
    said = memory.facts(subject="user", state="all", repeats=True)
    assert [(fact.source, fact.op, fact.value, fact.state) for fact in said] == [
        ("user", "set", "Berlin", "retracted"),
        ("crm", "set", "Berlin", "retracted"),
        ("stranger", "set", "Oslo", "quarantined"),
        ("user", "retract", "Berlin", "retracted"),
    ]


def test_facts_are_paged(memory):
    for number in range(5):
        memory.add("user", "number", number)
    first = memory.facts(limit=3)
    assert [fact.value for fact in first + memory.facts(limit=3, after=first[-1].id)] == [0, 1, 2, 3, 4]
    with pytest.raises(NotFound):
        memory.facts(after="nonsense")


def test_check_compares_with_what_is_expected(memory):
    memory.set("user", "status", "active")
    memory.add("user", "medication", "warfarin 5 mg", item="warfarin")
    assert memory.check("user", "status", expect="ACTIVE")
    assert memory.check("user", "medication", expect="warfarin")
    refusal = memory.check("user", "status", expect="closed")
    assert (bool(refusal), refusal.level, refusal.reasons) == (
        False,
        "block",
        ("it is not the expected value",),
    )
    assert memory.check("user", "nothing").level == "block"


def test_check_can_require_that_a_list_lacks_something(memory):
    assert not memory.check("user", "allergy", absent="latex"), "an unknown list rules nothing out"
    memory.add("user", "allergy", "penicillin")
    assert memory.check("user", "allergy", absent="latex")
    assert not memory.check("user", "allergy", absent="Penicillin V 500 mg")


def test_a_repeat_refreshes_the_age_but_does_not_unsettle(memory, clock):
    memory.declare(Slot("status", max_age="90d", settle=timedelta(hours=1)))
    memory.set("user", "status", "active")
    assert "settling" in memory.check("user", "status").reasons[0]
    clock.advance(days=91)
    assert "stale" in memory.check("user", "status").reasons[0]
    assert memory.check("user", "status", max_age="100d").level == "certify"
    memory.set("user", "status", "active", origin="inferred")
    assert memory.check("user", "status").level == "warn"
    memory.set("user", "status", "active")
    assert memory.check("user", "status").level == "certify"


def test_an_inference_stands_as_long_as_what_it_cites(memory):
    city = memory.set("user", "city", "Berlin").changes[0].id
    memory.set("user", "country", "Germany", origin="inferred", source="agent", cites=[city])
    assert memory.check("user", "country").level == "advisory"
    memory.set("user", "city", "Lisbon")
    assert memory.check("user", "country").level == "warn"


def test_a_verdict_gives_every_reason_worst_first(memory):
    memory.set("user", "plan", "Pro", source="crm", confidence=0.2)
    memory.set("user", "plan", "Free", source="billing")
    assert memory.check("user", "plan").reasons == ("it is contested", "its confidence is under 0.5")
