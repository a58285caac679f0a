"""Attempts, lessons, decisions and `inspect`."""

import pytest

from troth import Denied, Policy, Slot

AGENT = {"source": "agent", "origin": "inferred"}


def fail(memory, times=3):
    text = "pip install failed on try {}: the resolver found no version of libfoo for this platform"
    attempts = (
        memory.observe(text.format(n), kind="attempt", failed=True, tags=["deps"], **AGENT)
        for n in range(times)
    )
    return [receipt.changes[0].id for receipt in attempts]


def kinds(memory):
    return sorted(finding.kind for finding in memory.inspect())


def test_pruning_trades_dead_ends_for_a_lesson(memory, open_memory):
    ids = fail(memory)
    assert all(short_id in memory.recall("pip install").text for short_id in ids)
    assert kinds(memory) == ["loop"]
    receipt = memory.prune(ids, "Build libfoo from source.", **AGENT)
    assert [change.outcome for change in receipt.changes] == ["added"] + ["archived"] * 3
    assert receipt.tokens_saved > 50
    recall = open_memory(user_id="ann").recall("something else entirely", limit=0)
    assert ([fact.value for fact in recall.facts], memory.recall().notes) == (
        ["Build libfoo from source."],
        [],
    )
    assert kinds(memory) == []


def test_pruning_a_fact_archives_it(memory):
    guess = memory.set("build", "cause", "disk", **AGENT).changes[0].id
    assert memory.prune([guess], **AGENT).outcome == "archived"
    assert [fact.state for fact in memory.facts(state="all")] == ["archived"]


def test_a_prune_that_meets_a_gate_waits_whole(memory):
    memory.declare(Slot("allergy", many=True, gate="removal"))
    latex = memory.add("user", "allergy", "latex").changes[0].id
    receipt = memory.prune([latex, *fail(memory, 1)], "Latex is fine.", **AGENT)
    assert ({change.outcome for change in receipt.changes}, receipt.tokens_saved) == ({"pending"}, 0)
    assert (memory.get("user", "lesson").values, len(memory.recall().notes)) == ([], 1)
    memory.approve(memory.pending()[0].id)
    assert (memory.get("user", "allergy").values, memory.recall().notes) == ([], [])


def test_a_model_cannot_prune_what_a_person_said(memory):
    memory.remember("The sky looked odd.", read=False)
    with pytest.raises(Denied, match="person's word"):
        memory.prune([memory.recall().notes[0].id], **AGENT)


def test_a_decision_keeps_its_facts_as_they_stood(memory):
    status = memory.set("user", "status", "active").changes[0].id
    memory.record_decision("refund 40", [status], source="agent")
    memory.set("user", "status", "suspended")
    (decision,) = memory.decisions()
    assert (decision.summary, decision.source) == ("refund 40", "agent")
    assert [(fact.value, fact.state, fact.verdict.level) for fact in decision.facts] == [
        ("active", "current", "certify")
    ]


def test_recalls_are_recorded_only_on_request(memory):
    memory.set("user", "city", "Berlin")
    memory.recall()
    memory.set_policy(Policy(record_recalls=True))
    shown = memory.recall().text
    memory.set("user", "city", "Lisbon")
    assert [record.summary for record in memory.decisions(kind="recall")] == [shown]


def test_inspect_finds_each_kind_of_trouble_and_writes_nothing(memory, clock):
    memory.declare(Slot("status", max_age="1d"))
    memory.set("user", "status", "active")
    memory.set("user", "plan", "Pro", source="crm")
    memory.set("user", "plan", "Free", source="billing")
    memory.set("user", "mood", "calm", **AGENT)
    memory.set("user", "age", 40, confidence=0.2)
    memory.set("user", "favourite_colour", "red")
    memory.set("user", "favourite_color", "blue")
    memory.remember("The sky looked odd.", read=False)
    for what, status in (("call back", "open"), ("send the form", "done")):
        memory.add("user", "intention", {"what": what, "status": status, "due": "2026-06-16"}, item=what)
    clock.advance(days=2)
    before = memory.checkpoint().tips
    findings = memory.inspect()
    assert kinds(memory) == [
        "contested",
        "look_alike",
        "low_confidence",
        "overdue",
        "stale",
        "unread",
        "unsupported",
    ]
    assert all(finding.suggestion and (finding.facts or finding.notes) for finding in findings)
    assert memory.checkpoint().tips == before


def test_a_healthy_space_has_no_findings(memory):
    for predicate in ("city", "name", "line_1", "line_2"):
        memory.set("user", predicate, "x")
    fail(memory, 2)
    memory.observe("the linter rejected an unused import", kind="attempt", failed=True)
    assert memory.inspect() == []
