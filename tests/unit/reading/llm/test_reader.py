"""What becomes of a model's entries before the engine grounds them."""

import pytest

from tests.unit.reading.llm.scripts import briefing, entry, finds, read_with_model
from troth import Claim, Memory

HOME = "I live in Porto."


def read(sentences, *entries):
    return read_with_model(finds(*entries), briefing(*sentences))


def claim(sentence, predicate, value, **fields):
    """The claim from one entry that quotes its whole sentence, if there is one."""
    return next(iter(read([sentence], entry(sentence, predicate, value, **fields)).claims), None)


def test_a_quote_is_repaired_for_case_and_white_space_only():
    reading = read(["I  live\nin Porto."], entry("i live in porto", "town", "Porto", subject="I", op="set"))
    assert reading.claims == [Claim("user", "city", "Porto", quote="I  live\nin Porto")]
    assert not reading.leftovers


@pytest.mark.parametrize("quote", ["I reside in Porto", "live in Port", "", " ", None, 5])
def test_a_claim_whose_quote_is_not_in_the_message_is_dropped(quote):
    reading = read([HOME], entry(quote, "city", "Porto"))
    assert (reading.claims, reading.leftovers) == ([], [])


def test_chinese_is_quoted_without_word_edges():
    reading = read(["现在我住在成都。"], entry("我住在成都", "city", "成都"))
    assert [claim.value for claim in reading.claims] == ["成都"]


@pytest.mark.parametrize(
    "fault",
    [
        {"op": "upsert"},
        {"op": ["set"]},
        {"subject": None},
        {"predicate": "-"},
        {"predicate": "Store Item"},
        {"value": None},
        {"value": float("nan")},
        {"value": "\ud800"},
        {"when": "40", "valid_from": "last spring"},
    ],
)
def test_a_malformed_claim_loses_nothing(fault):
    text = "I live in the old centre of Porto, at 40."
    good, bad = entry(text, "city", "Porto"), entry("at 40", "number", 40) | fault
    reading = read([text], bad, "nonsense", good, good)
    assert [claim.value for claim in reading.claims] == ["Porto"]


@pytest.mark.parametrize("value", [0, False])
def test_zero_and_false_are_values(value):
    assert claim("I have no pets.", "pets", value).value is value


def test_a_model_sets_no_source_and_can_only_lower_the_origin():
    forged = claim(HOME, "city", "Porto", source="doctor", origin="direct", said_at="2020", cites=["x"])
    assert forged == Claim("user", "city", "Porto", quote=HOME)
    assert claim(HOME, "city", "Porto", forwarded=True).origin == "retrieved"


def test_a_hedge_gives_a_claim_only_in_a_gated_slot():
    assert claim("I might move to Porto.", "city", "Porto", hedged=True) is None
    held = claim("She may be on warfarin.", "meds", "warfarin", hedged="maybe")
    assert (held.hedged, held.confidence) == (True, 0.4)


@pytest.mark.parametrize(
    ("predicate", "said", "op"),
    [("city", "add", None), ("medication", "set", None), ("pet", "set", None), ("pet", "add", "add")],
)
def test_the_slot_decides_between_set_and_add(predicate, said, op):
    assert claim("It is x.", predicate, "x", op=said).op == op


def test_a_reported_change_names_what_it_replaces():
    assert claim("I moved to Porto.", "city", "Porto", replaces="Ghent").replaces == "Ghent"


def test_a_list_entry_ends_another_only_if_the_message_names_it():
    assert (
        claim("Swap Coumadin for apixaban.", "meds", "apixaban", replaces="warfarin").replaces == "warfarin"
    )
    assert claim("Start apixaban.", "meds", "apixaban", replaces="warfarin").replaces is None


@pytest.mark.parametrize(
    ("value", "item", "stored"),
    [
        ("warfarin 5 mg", "warfarin", ("warfarin 5 mg", "warfarin")),
        ("5 mg", "warfarin", ("warfarin 5 mg", "warfarin")),
        ("warfarin 5 mg", "drug", ("warfarin 5 mg", None)),
    ],
)
def test_an_item_is_part_of_its_value(value, item, stored):
    made = claim("Take warfarin 5 mg.", "medication", value, item=item)
    assert (made.value, made.item) == stored


def test_a_stop_and_a_start_in_one_slot_are_one_group():
    reading = read(
        ["Stop warfarin.", "Start apixaban.", HOME],
        entry("Stop warfarin", "meds", "warfarin 5 mg", item="warfarin", op="retract"),
        entry("Start apixaban", "medication", "apixaban"),
        entry(HOME, "city", "Porto"),
    )
    stop, start, home = reading.claims
    assert (stop.op, stop.value) == ("retract", "warfarin")
    assert stop.group == start.group != home.group


def test_a_date_needs_words_of_the_message():
    text = "I move to Porto next March."
    assert claim(text, "city", "Porto", when="next March", valid_from="2027-03").valid_from == "2027-03"
    assert claim(HOME, "city", "Porto", when="in 2019", valid_from="2019") is None
    filler = claim(HOME, "city", "Porto", valid_from="2026-06-10", valid_to="2026-06-10")
    assert (filler.valid_from, filler.valid_to) == (None, None)


def test_a_retraction_may_name_more_than_its_quote_does():
    reading = read(["Stop Coumadin."], entry("Stop Coumadin", "meds", "warfarin 5 mg", op="retract"))
    assert ([claim.value for claim in reading.claims], reading.leftovers) == (["warfarin 5 mg"], [])


def test_a_retraction_starts_when_its_value_ends():
    made = claim("I left Porto in May.", "city", "Porto", op="retract", when="in May", valid_to="2026-05")
    assert (made.valid_from, made.valid_to) == ("2026-05", None)


def test_emptying_a_slot_that_the_quote_does_not_name_is_the_models_own_word():
    assert claim("She is off all meds.", "medication", None, op="retract").origin is None
    assert claim("She slept well.", "medication", None, op="retract").origin == "inferred"


@pytest.mark.parametrize(
    ("text", "level"), [("My asthma has resolved.", "warn"), ("Ich habe Asthma.", "certify")]
)
def test_a_model_that_repeats_a_fact_cannot_hide_that_it_may_have_ended(text, level):
    model = finds(entry(text, "condition", "asthma"))
    with Memory(":memory:", user_id="ann", slots="clinical", model=model) as memory:
        memory.add("user", "condition", "asthma")
        memory.remember(text)
        assert memory.check("user", "condition").level == level
