"""The checker agrees only when its own blind reading makes the same change."""

from datetime import UTC, datetime

import pytest

from tests.unit.reading.llm.scripts import Scripted, briefing, entry, fact, finds, known, read_with_model
from troth import ReaderError
from troth._reading.llm import agrees

TEXT = "Stop warfarin and start apixaban 5 mg in July."
BRIEFING = briefing(TEXT, related=[known("medication", "warfarin 2 mg")])
STOP = entry(TEXT, "medication", "warfarin", op="retract")
START = entry(TEXT, "medication", "apixaban 5 mg", item="apixaban")
SWITCH = [
    fact("medication", "warfarin", "pending", op="retract", displaces=["warfarin 2 mg"]),
    fact("medication", "apixaban 5 mg", "pending", op="add", item="apixaban"),
]


@pytest.mark.parametrize(
    "entries",
    [
        [STOP, START],
        [START | {"replaces": "warfarin"}],
        [STOP | {"value": "Coumadin"}, START | {"predicate": "Meds", "value": "Eliquis 5mg", "item": None}],
        [STOP, START, entry(TEXT, "city", "Porto"), entry(TEXT, "medication", "metformin", hedged=True)],
    ],
)
def test_the_same_change_in_any_wording_agrees(entries):
    assert agrees(finds(*entries), BRIEFING, SWITCH)


@pytest.mark.parametrize(
    "entries",
    [
        [],
        [STOP],
        [START],
        [STOP, START | {"value": "apixaban 2.5 mg"}],
        [STOP, START | {"value": "apixaban"}],
        [STOP, START | {"subject": "mother"}],
        [STOP, START | {"hedged": True}],
        [STOP, START | {"forwarded": True}],
        [STOP, START | {"quote": "not in the message"}],
        [STOP, START | {"when": "in July", "valid_from": "2026-07"}],
        [STOP | {"value": None}, START],
        [STOP, START, START | {"op": "retract"}],
        [STOP, START, START | {"hedged": True}],
        [STOP, START, entry(TEXT, "medication", "warfarin 2 mg")],
        [STOP, START, entry(TEXT, "medication", "rivaroxaban")],
    ],
)
def test_a_partial_doubtful_or_conflicting_reading_does_not(entries):
    assert not agrees(finds(*entries), BRIEFING, SWITCH)


def test_a_dated_change_needs_the_same_date():
    july = datetime(2026, 7, 1, tzinfo=UTC)
    held = [SWITCH[1].model_copy(update={"valid_from": july, "precision": "month"})]
    assert agrees(finds(START | {"when": "in July", "valid_from": "2026-07"}), BRIEFING, held)
    assert not agrees(finds(START), BRIEFING, held)


def test_two_values_for_a_single_slot_conflict():
    held = [fact("code_status", "DNR", "pending", displaces=["full code"])]
    dnr = entry(TEXT, "code_status", "dnr", replaces="full code")
    assert agrees(finds(dnr), BRIEFING, held)
    assert not agrees(finds(dnr, entry(TEXT, "code_status", "comfort care")), BRIEFING, held)


def test_the_checker_sees_only_what_a_reader_sees():
    checker, reader = finds(), finds()
    agrees(checker, BRIEFING, [fact("medication", "heparin", "pending")])
    read_with_model(reader, BRIEFING)
    assert checker.prompts == reader.prompts


def test_nothing_held_or_a_message_too_long_to_see_is_no_agreement():
    assert not agrees(finds(STOP, START), BRIEFING, [])
    assert not agrees(finds(STOP, START), briefing(TEXT, "Well. " * 2000, "Or rather, don't."), SWITCH)


def test_a_failure_is_a_reader_error():
    with pytest.raises(ReaderError):
        agrees(Scripted(TimeoutError()), BRIEFING, SWITCH)
