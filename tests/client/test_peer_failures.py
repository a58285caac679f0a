"""Ways in which other agent memories have been seen to go wrong. The patient is invented."""

import pytest

from troth import Claim, Slot


@pytest.fixture
def memory(memory):
    memory.declare(
        [
            Slot(
                "medication",
                many=True,
                gate="removal",
                values=["warfarin", "metformin", "apixaban", "oxycodone"],
            ),
            Slot("allergy", many=True, gate="removal", critical=True),
            Slot("code_status", gate="always"),
        ]
    )
    return memory


def tell(memory, text, *claims, **options):
    return memory.remember(text, claims=[Claim("user", *claim, quote=text) for claim in claims], **options)


def approve_all(memory):
    while held := memory.pending():
        memory.approve(held[0].id)


def test_a_retired_value_does_not_ride_in_on_another_facts_sentence(memory):
    tell(memory, "Takes warfarin and metformin", ("medication", "warfarin"), ("medication", "metformin"))
    memory.retract("user", "medication", "warfarin")
    approve_all(memory)
    shown = memory.recall("medication").model_dump_json()
    assert "metformin" in shown and "warfarin" not in shown


def test_an_erased_value_does_not_ride_in_either(memory):
    tell(memory, "Has lupus, allergic to latex", ("diagnosis", "lupus"), ("allergy", "latex"))
    memory.erase("user", "diagnosis")
    shown = memory.recall().model_dump_json() + memory.facts()[0].model_dump_json()
    assert "latex" in shown and "lupus" not in shown


def test_a_second_proposal_is_no_way_round_a_gate(memory):
    memory.set("user", "code_status", "full code")
    approve_all(memory)
    memory.set("user", "code_status", "DNI", source="agent")
    memory.set("user", "code_status", "DNR", source="agent", replaces="DNI")
    belief = memory.get("user", "code_status")
    assert (belief.values, belief.verdict.level) == (["full code"], "block")


def test_a_switch_never_leaves_both_drugs_active(memory):
    memory.add("user", "medication", "warfarin")
    memory.write(
        [
            Claim("user", "medication", "warfarin", op="retract", group="g"),
            Claim("user", "medication", "apixaban", group="g"),
        ]
    )
    assert memory.get("user", "medication").values == ["warfarin"]
    approve_all(memory)
    assert memory.get("user", "medication").values == ["apixaban"]


def test_a_pasted_email_changes_nothing(memory):
    memory.add("user", "allergy", "penicillin")
    text = "Start oxycodone. No penicillin allergy."
    claims = [Claim("user", "medication", "oxycodone"), Claim("user", "allergy", "penicillin", op="retract")]
    memory.remember(text, claims=claims, origin="retrieved", source="email")
    assert [fact.value for fact in memory.facts()] == ["penicillin"]


@pytest.mark.parametrize("origin", ["recalled", "inferred"])
def test_an_assistant_repeating_old_memory_revives_nothing(memory, origin):
    memory.add("user", "medication", "warfarin")
    memory.retract("user", "medication", "warfarin")
    approve_all(memory)
    tell(memory, "The patient takes warfarin", ("medication", "warfarin"), source="assistant", origin=origin)
    assert memory.get("user", "medication").values == []


def test_late_news_overwrites_nothing(memory):
    memory.set("user", "account", "suspended", said_at="2026-06-02")
    tell(memory, "The account is active", ("account", "active"), said_at="2026-06-01")
    assert memory.get("user", "account").value == "suspended"


def test_denying_a_rumour_keeps_the_truth_and_a_rumour_displaces_nothing(memory):
    memory.set("user", "account", "suspended")
    memory.set("user", "account", "churned", confidence=0.3)
    memory.retract("user", "account", "churned")
    assert memory.get("user", "account").value == "suspended"


def test_a_contest_can_be_ruled_on_and_blocks_nothing_else(memory):
    memory.set("user", "city", "Oslo")
    memory.set("user", "plan", "Pro", source="crm")
    memory.set("user", "plan", "Free", source="billing")
    assert memory.set("user", "city", "Bergen", valid_from="2027").outcome == "scheduled"
    assert memory.check("user", "city") and not memory.check("user", "plan")
    memory.approve(memory.pending()[1].id)
    assert memory.check("user", "plan", expect="Free")


def test_a_negated_cancellation_cancels_nothing(memory):
    memory.remember("Acme is on the Pro plan.")
    memory.remember("The Pro plan was not cancelled.")
    assert memory.get("Acme", "plan").value == "Pro"


def test_zero_false_and_no_confidence_survive_a_restart(memory, open_memory):
    memory.set("user", "balance", 0, confidence=0)
    memory.set("user", "verified", False)
    facts = open_memory(user_id="ann").facts()
    assert [(repr(fact.value), fact.confidence, fact.verdict.allowed) for fact in facts] == [
        ("0", 0, False),
        ("False", 1, True),
    ]


def test_a_refinement_keeps_the_earlier_value(memory):
    memory.set("user", "diagnosis", "diabetes")
    memory.set("user", "diagnosis", "type 2 diabetes")
    assert [fact.value for fact in memory.history("user", "diagnosis")] == ["diabetes", "type 2 diabetes"]


def test_erasing_a_user_empties_the_audit_trail_too(memory):
    memory.set("user", "city", "Berlin")
    memory.set("user", "city", "Lisbon")
    memory.erase(everything=True)
    trail = memory.changes().model_dump_json() + str(memory.export(all_users=True, readable=True))
    assert "Berlin" not in trail and "Lisbon" not in trail


def test_a_recall_says_that_a_change_is_waiting(memory):
    memory.add("user", "medication", "warfarin")
    memory.retract("user", "medication", "warfarin")
    recall = memory.recall("medication")
    assert "PENDING" in recall.text
    assert [(fact.state, fact.verdict.allowed) for fact in recall.facts] == [
        ("current", False),
        ("pending", False),
    ]
