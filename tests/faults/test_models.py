"""A model, a checker or an embedder that hangs, talks junk, or is rate-limited for ever."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.invariants import check, write
from tests.unit.reading.llm.provider import Provider, completion, failure, hang, respond
from troth import Claim, Memory, ReaderError, Slot

FAULTS = {
    "hangs": hang,
    "429 for ever": failure(429),
    "not JSON": respond(b"\xff<html>"),
    "another shape": respond({"choices": 7, "data": [{"embedding": [None]}]}),
    "prose": completion('Certainly! {"facts": [{"pred'),
}


def reply_with(*facts):
    return json.dumps({"facts": [{"subject": "user", "op": "set"} | fact for fact in facts]})


@pytest.fixture
def provider(monkeypatch):
    monkeypatch.setenv("TROTH_MODEL_TIMEOUT", "0.2")
    with Provider() as provider:
        yield provider


def test_no_fault_loses_a_message_or_makes_it_look_understood(target, provider):
    endpoint = f"openai:any@{provider.url}/v1"
    for name, fault in FAULTS.items():
        provider.replies, opening = [fault], {"user_id": "ann", "tenant": name}
        with Memory(target, **opening) as plain:
            plain.remember("I live in Berlin.")
            write(plain, 1)
            with Memory(target, **opening, model=endpoint, embedder=endpoint) as memory:
                with pytest.raises(ReaderError):
                    memory.remember("I moved to Lisbon.", idempotency_key="k")
                with pytest.raises(ReaderError):
                    memory.ask("Where do I live?")
                found = memory.recall("Where do I live?")
                assert "fell back" in found.warnings[0], name
                assert [note.text for note in found.notes] == ["I live in Berlin.", "I moved to Lisbon."]
                assert not memory.check("user", "city").allowed
            assert plain.reread().outcome == "superseded"
            check(plain, [1])


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failing_checker_approves_nothing(provider, fault):
    provider.replies, slot = [FAULTS[fault]], Slot("drug", gate="unclear")
    with Memory(":memory:", user_id="ann", slots=slot, checker=f"openai:any@{provider.url}/v1") as memory:
        claim = Claim("user", "drug", "warfarin", hedged=True)
        assert memory.remember("Maybe warfarin.", claims=[claim]).outcome == "pending"
        assert memory.get("user", "drug").value is None


def test_a_callable_that_hangs_holds_up_nobody_else(target):
    entered, release = threading.Semaphore(0), threading.Event()

    def stuck(_):
        entered.release()
        release.wait()
        raise TimeoutError

    with Memory(target, user_id="ann", model=stuck, embedder=stuck) as memory, ThreadPoolExecutor(2) as pool:
        write(memory, 1)
        reading, recalling = (
            pool.submit(memory.remember, "I live in Oslo."),
            pool.submit(memory.recall, "item"),
        )
        try:
            assert entered.acquire(timeout=60) and entered.acquire(timeout=60)
            check(memory, [1, write(memory, 2)])
        finally:
            release.set()
        assert isinstance(reading.exception(), ReaderError) and recalling.result().warnings


def test_a_reply_with_more_facts_than_a_message_could_hold_is_junk():
    reply = reply_with(*({"predicate": f"p{n}", "value": "Oslo", "quote": "Oslo"} for n in range(10_001)))
    with Memory(":memory:", user_id="ann", model=lambda messages: reply) as memory:
        with pytest.raises(ReaderError, match="10,001"):
            memory.remember("I live in Oslo.")
        assert memory.facts() == [] and memory.recall().notes


def test_a_value_erased_while_a_model_reads_it_does_not_come_back():
    def model(messages):
        memory.erase("user", "city")
        return reply_with({"predicate": "city", "value": "Berlin", "quote": "I live in Berlin"})

    with Memory(":memory:", user_id="ann", model=model) as memory:
        memory.set("user", "city", "Berlin")
        memory.remember("I live in Berlin. I like the sky.")
        assert "Berlin" not in str(memory.export(readable=True))
