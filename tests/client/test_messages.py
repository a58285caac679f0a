import pytest

from troth import Claim, Denied, Policy, Slot


def as_agent(memory, text, *claim):
    return memory.remember(text, claims=[Claim(*claim)], source="agent", origin="inferred")


def test_a_later_message_replaces_an_earlier_one(open_memory):
    memory = open_memory(user_id="ann")
    memory.remember("I live in Berlin.")
    assert memory.remember("I moved to Lisbon.").outcome == "superseded"
    recall = open_memory(user_id="ann").recall("Where do I live?")
    assert "Lisbon" in str(recall) and "Berlin" not in recall.model_dump_json()
    assert "moved to Lisbon" in recall.facts[0].evidence


def test_only_the_users_turns_of_a_chat_are_read(memory):
    memory.remember(
        [
            {"role": "system", "content": "I live in Paris."},
            {
                "role": "user",
                "content": [{"type": "text", "text": "I live in Berlin."}, {"type": "image_url"}],
            },
            {"role": "assistant", "content": None, "tool_calls": []},
            {"role": "assistant", "content": "I moved to Oslo."},
        ]
    )
    assert [fact.value for fact in memory.facts(state="all")] == ["Berlin"]


def test_recalled_text_is_not_even_a_note(memory):
    assert memory.remember("I live in Berlin. The sky is odd.", origin="recalled").outcome == "ignored"
    assert memory.recall().text == ""


def test_an_unread_message_is_a_note_until_it_is_reread(memory):
    receipt = memory.remember("I live in Berlin.", read=False)
    assert (receipt.outcome, [note.text for note in memory.recall().notes]) == (None, ["I live in Berlin."])
    assert memory.reread().outcome == "added"
    assert (memory.get("user", "city").value, memory.reread().changes) == ("Berlin", [])


def test_reading_late_keeps_the_time_that_it_was_said(memory):
    memory.remember("I live in Berlin.", read=False)
    memory.remember("I live in Lisbon.")
    assert memory.reread().outcome == "backfilled"


@pytest.mark.parametrize(("quote", "value"), [("I live in Oslo", "Oslo"), ("I like it here", "Oslo")])
def test_a_claim_that_its_message_does_not_bear_is_only_inferred(memory, quote, value):
    memory.set("user", "city", "Berlin")
    receipt = memory.remember("I like it here.", claims=[Claim("user", "city", value, quote=quote)])
    assert (receipt.outcome, memory.pending()[0].origin) == ("pending", "inferred")


def test_a_reader_cannot_raise_a_claims_origin_or_name_its_source(memory):
    claim = Claim("user", "city", "Oslo", quote="Oslo", origin="direct", source="ceo")
    memory.remember("Lives in Oslo", claims=[claim], origin="retrieved", source="web")
    assert [(fact.origin, fact.source) for fact in memory.facts()] == [("retrieved", "web")]


def test_another_name_bears_a_known_value(memory):
    memory.declare(Slot("drug", many=True, gate="unclear", values={"warfarin": ["Coumadin"]}))
    claim = Claim("user", "drug", "warfarin 5 mg", quote="Coumadin 5mg")
    assert memory.remember("On Coumadin 5mg.", claims=[claim]).outcome == "added"
    stop = Claim("user", "drug", "warfarin 5 mg", op="retract", quote="Stop the Coumadin")
    assert memory.remember("Stop the Coumadin.", claims=[stop]).outcome == "retracted"


def test_an_agent_that_passes_on_the_users_words_is_direct(memory):
    memory.set("user", "motto", "slowly")
    memory.remember("Onwards and upwards sums me up.", claims=[])
    memory.remember("My motto is carpe diem.", read=False)
    assert (
        as_agent(memory, "Their motto is carpe diem", "user", "motto", "carpe diem").outcome == "superseded"
    )
    assert [(fact.origin, fact.source) for fact in memory.facts()] == [("direct", "user")]


def test_an_agent_cannot_revive_a_value_from_an_old_message(memory):
    memory.remember("I live in Berlin.")
    memory.remember("I moved to Lisbon.")
    as_agent(memory, "The user lives in Berlin", "user", "city", "Berlin")
    assert memory.get("user", "city").value == "Lisbon"


def test_an_agents_own_word_cites_its_text(memory):
    memory.remember("Should I move to Oslo?")
    as_agent(memory, "The user lives in Oslo", "user", "city", "Oslo")
    (fact,) = memory.facts()
    assert (fact.origin, fact.verdict.level, fact.evidence) == (
        "inferred",
        "advisory",
        "The user lives in Oslo",
    )


def test_a_denied_claim_costs_a_message_none_of_its_others(memory):
    memory.set_policy(Policy(deny_predicates=["city"]))
    receipt = memory.remember("I live in Berlin. My name is Ann.")
    assert [change.outcome for change in receipt.changes] == ["ignored", "added"]
    assert "Berlin" not in memory.recall().text
    with pytest.raises(Denied):
        memory.remember("Oslo", claims=[Claim("user", "city", "Oslo")])
