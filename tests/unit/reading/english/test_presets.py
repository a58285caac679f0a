"""The presets load, and their gates hold against what the reader proposes."""

import pytest

from tests.unit.reading.english.spaces import current, memory_after
from troth._config.loading import load_slots, preset_names
from troth._model.names import name_key


def test_there_are_six():
    assert preset_names() == ["assistant", "clinical", "coding", "finance", "sales", "support"]


@pytest.mark.parametrize("preset", preset_names())
def test_each_has_cues_gates_and_critical_facts_and_no_name_twice(preset):
    slots = load_slots(preset)
    assert all(
        any(getattr(slot, setting) for slot in slots) for setting in ("aliases", "cues", "gate", "critical")
    )
    names = [name_key(name) for slot in slots for name in (slot.predicate, *slot.aliases)]
    assert len(names) == len(set(names))


def waiting(*texts):
    with memory_after(*texts, slots="clinical") as memory:
        return {(fact.op, fact.value) for fact in memory.pending()}


def test_an_allergy_is_always_recalled_and_only_a_person_removes_it():
    with memory_after("I'm allergic to latex.", "I'm not allergic to latex.", slots="clinical") as memory:
        assert "latex" in memory.recall("parking", limit=0).text
        assert memory.get("user", "allergy").values == ["latex"]
        memory.approve(memory.pending()[0].id)
        assert memory.get("user", "allergy").values == []


def test_stopping_a_drug_does_not_touch_the_allergy_to_it():
    assert waiting("I'm allergic to penicillin.", "I stopped penicillin.") == set()


def test_a_code_status_always_waits():
    assert waiting("Patient is DNR.") == {("set", "DNR")}


def test_a_brand_and_its_generic_are_one_item():
    assert current("I take Coumadin 5 mg.", slots="clinical") == {"user.medication=warfarin 5 mg"}
    assert current("I take warfarin 5 mg.", "I stopped Coumadin.", slots="clinical") == set()


def test_a_second_anticoagulant_waits_but_a_switch_applies():
    assert waiting("I take warfarin.", "I started Eliquis.") == {("add", "apixaban")}
    assert current("I take warfarin.", "I switched to Eliquis.", slots="clinical") == {
        "user.medication=apixaban"
    }


def test_a_hedge_about_a_drug_waits():
    assert waiting("I take warfarin.", "I might stop warfarin.") == {("retract", "warfarin")}


def test_a_cue_that_is_no_verb_gives_no_order():
    assert current("just allergic to kiwi", slots="clinical") == {"user.allergy=kiwi"}
