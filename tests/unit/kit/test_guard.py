from datetime import UTC, datetime, timedelta

import pytest

from troth import InvalidInput
from troth.kit import Guard, Need, toolset


def test_a_model_cannot_authorise_itself_unless_the_need_is_relaxed(user, memory):
    [remember] = toolset(include="remember")
    remember.run(user, {"text": "It looks active.", "predicate": "status", "value": "active"})
    assert "advisory" in Guard("refund", [Need("user", "status")]).refusal(user, {})
    assert Guard("refund", [Need("user", "status", level="advisory")]).refusal(user, {}) is None


def test_every_unmet_need_is_named_and_nothing_is_recorded(user, memory):
    memory.set("user", "status", "active", said_at=datetime.now(UTC) - timedelta(hours=2))
    memory.set("user", "plan", "Free")
    needs = [Need("user", "status", max_age="1h"), Need("user", "plan", expect="Pro"), Need("user", "plan")]
    heading, stale, wrong = Guard("refund", needs).refusal(user, {}).splitlines()
    assert heading == "refund was blocked and did not run."
    assert stale.startswith("user / status: warn")
    assert wrong.startswith("user / plan: block")
    assert memory.decisions() == []


def test_the_decision_holds_the_call_and_its_facts(user, memory):
    memory.set("acme", "status", "active")
    guard = Guard("refund", [Need(lambda arguments: arguments["account"], "status")])
    assert guard.refusal(user, {"account": "acme", "euros": 40}) is None
    [decision] = memory.decisions()
    assert decision.summary == 'Allowed refund with {"account": "acme", "euros": 40}'
    assert [fact.value for fact in decision.facts] == ["active"]


@pytest.mark.parametrize("arguments", [{}, {"account": None}, {"account": ""}])
def test_it_fails_closed_when_the_subject_cannot_be_found(user, arguments):
    refusal = Guard("refund", [Need(lambda arguments: arguments["account"], "status")]).refusal(
        user, arguments
    )
    assert "to check status" in refusal


@pytest.mark.parametrize(
    ("drug", "runs"), [("ibuprofen", True), ("Penicillin V", False), (None, False), ("", False)]
)
def test_an_allergy_stops_a_prescription(user, memory, drug, runs):
    memory.add("user", "allergy", "penicillin")
    guard = Guard("prescribe", [Need("user", "allergy", absent=lambda arguments: arguments["drug"])])
    assert (guard.refusal(user, {"drug": drug}) is None) == runs


def test_knowing_nothing_is_not_absence(user, memory):
    guard = Guard("prescribe", [Need("user", "allergy", absent="penicillin")])
    assert "did not run" in guard.refusal(user, {})
    memory.add("user", "allergy", "latex")
    assert guard.refusal(user, {}) is None


def test_it_fails_closed_when_memory_does(user, memory, caplog):
    memory.set("user", "status", "active")
    memory.close()
    assert "unavailable" in Guard("refund", [Need("user", "status")]).refusal(user, {})
    assert "unavailable" in caplog.text


@pytest.mark.parametrize(
    "build",
    [
        lambda: Need("", "status"),
        lambda: Need("user", "status", level="warn"),
        lambda: Need("user", "status", max_age="soon"),
        lambda: Guard("refund", []),
        lambda: Guard("refund", Need("user", "status")),
    ],
)
def test_a_malformed_guard_fails_at_once(build):
    with pytest.raises(InvalidInput):
        build()
