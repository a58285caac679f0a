"""Models behind a real `Memory`."""

import asyncio
import json

import pytest

from tests.unit.reading.llm.provider import completion, failure
from tests.unit.reading.llm.scripts import SLOTS, Scripted, entry, finds
from troth import AsyncMemory, InvalidInput, Memory, ReaderError

MOVE = "I moved to Porto."
MOVED = {"facts": [entry(MOVE, "city", "Porto", replaces="Ghent")]}
ORDER = "Her code status is DNR, I gather."
DNR = entry(ORDER, "code_status", "DNR")


def opened(target=":memory:", **models):
    return Memory(target, user_id="ann", slots=SLOTS, **models)


def test_a_hosted_model_reads_a_change_in_one_call(provider):
    provider.replies = [completion(f"Here you go:\n```json\n{json.dumps(MOVED)}\n```")]
    with opened(model=f"openai:small@{provider.url}/v1") as memory:
        memory.set("user", "city", "Ghent", source="crm")
        assert memory.remember(MOVE).outcome == "superseded"
        assert memory.check("user", "city", expect="Porto").level == "certify"
        assert "Ghent" not in memory.recall("city").text
    [request] = provider.requests
    assert "Ghent" in request.body["messages"][1]["content"]


def test_the_async_client_reads_the_same():
    async def scenario():
        async with AsyncMemory(":memory:", user_id="ann", model=Scripted(MOVED)) as memory:
            await memory.remember(MOVE)
            return await memory.get("user", "city")

    assert asyncio.run(scenario()).value == "Porto"


def test_a_missing_key_stops_start_up():
    for role in ("model", "checker"):
        with pytest.raises(InvalidInput, match="OPENAI_API_KEY"):
            opened(**{role: "openai:small"})


@pytest.mark.parametrize(
    "trouble",
    [completion(json.dumps(MOVED)[:-30], "length"), completion(json.dumps(MOVED)[:-30]), failure(401)],
)
def test_a_failed_reading_keeps_the_message_and_the_same_key_reads_it_again(provider, tmp_path, trouble):
    provider.replies = [trouble, completion(json.dumps(MOVED))]
    model = f"openai:small@{provider.url}/v1"
    with opened(tmp_path / "m.db", model=model) as memory, pytest.raises(ReaderError):
        memory.remember(MOVE, idempotency_key="turn-1")
    with opened(tmp_path / "m.db", model=model) as memory:
        assert [note.text for note in memory.recall("Porto").notes] == [MOVE]
        receipt = memory.remember(MOVE, idempotency_key="turn-1")
        assert memory.get("user", "city").value == "Porto"
        assert memory.messages()[0].read
        assert memory.remember(MOVE, idempotency_key="turn-1") == receipt
    assert len(provider.requests) == 2


def test_an_empty_or_junk_reply_removes_nothing():
    with opened(model=Scripted('<think>maybe {x}</think>{"facts":[]}', "<facts></facts>")) as memory:
        memory.set("user", "city", "Ghent")
        assert memory.remember("What a week.").changes == []
        with pytest.raises(ReaderError):
            memory.remember("The roof leaks.")
        assert [fact.value for fact in memory.facts()] == ["Ghent"]


@pytest.mark.parametrize(
    "reading",
    [
        entry(MOVE, "city", "Lisbon"),
        entry(MOVE, "city", "Porto", forwarded=True),
        entry(MOVE, "city", "Ghent", op="retract"),
        entry("I moved", "city", None, op="retract"),
    ],
)
def test_what_the_speaker_did_not_say_displaces_nothing(reading):
    with opened(model=finds(reading)) as memory:
        memory.set("user", "city", "Ghent")
        assert memory.remember(MOVE).outcome == "pending"
        assert memory.get("user", "city").value == "Ghent"


def test_a_switch_with_a_doubtful_half_waits_whole():
    text = "Stop warfarin and perhaps start apixaban."
    stop = entry("Stop warfarin", "medication", "warfarin", op="retract")
    start = entry("perhaps start apixaban", "medication", "apixaban", hedged=True)
    with opened(model=finds(stop, start)) as memory:
        memory.add("user", "medication", "warfarin 5 mg", item="warfarin")
        assert [change.outcome for change in memory.remember(text).changes] == ["pending", "pending"]
        assert memory.get("user", "medication").values == ["warfarin 5 mg"]


@pytest.mark.parametrize(
    ("second_reading", "value"),
    [
        ({"facts": [DNR]}, "DNR"),
        ({"facts": [DNR | {"hedged": True}]}, "full code"),
        ({"facts": []}, "full code"),
        ("junk", "full code"),
        (ConnectionError(), "full code"),
    ],
)
def test_the_checker_applies_a_change_only_on_agreement(second_reading, value):
    checker = Scripted(second_reading)
    with opened(model=finds(DNR | {"hedged": True}), checker=checker) as memory:
        memory.set("user", "code_status", "full code")
        memory.remember(ORDER)
        belief = memory.get("user", "code_status")
        assert belief.value == value
        assert belief.facts[0].ruled_by == ("checker" if value == "DNR" else None)
    assert checker.prompts[0][1]["content"].count("DNR") == 1  # in the message alone


def test_the_checker_approves_a_whole_switch():
    text = "Stop warfarin and start apixaban 5 mg."
    stop = entry("Stop warfarin", "medication", "warfarin", op="retract")
    start = entry("start apixaban 5 mg", "medication", "apixaban 5 mg", item="apixaban")
    with opened(model=finds(stop, start | {"hedged": True}), checker=finds(stop, start)) as memory:
        memory.add("user", "medication", "warfarin 2 mg", item="warfarin")
        memory.remember(text)
        assert memory.get("user", "medication").values == ["apixaban 5 mg"]


def test_ask_shows_the_model_no_retired_value():
    model = Scripted()
    with opened(model=model) as memory:
        memory.set("user", "city", "Ghent")
        porto = memory.set("user", "city", "Porto").changes[0].id
        model.replies.append({"used": [porto], "answer": "In Porto."})
        answer = memory.ask("Which city?")
    assert (str(answer), [fact.value for fact in answer.facts]) == ("In Porto.", ["Porto"])
    assert "Ghent" not in str(model.prompts)


def test_ask_names_a_contest():
    model = Scripted()
    with opened(model=model) as memory:
        ghent = memory.set("user", "city", "Ghent", source="crm").changes[0].id
        memory.set("user", "city", "Porto", source="billing")
        model.replies.append({"used": [ghent], "answer": "In Ghent."})
        answer = memory.ask("Which city?")
    assert "Contested" in answer.text and "Porto" in answer.text


def test_a_repair_meets_the_gates_and_has_a_dry_run():
    model = Scripted()
    with opened(model=model) as memory:
        doubted = memory.set("user", "city", "Gent", confidence=0.2).changes[0].id
        repair = {"cites": [doubted], "subject": "user", "predicate": "city", "value": "Ghent"}
        model.replies += [{"repairs": [repair]}] * 2
        assert memory.repair(dry_run=True).outcome == "pending"
        assert not memory.pending()
        memory.repair()
        [held] = memory.pending()
        assert (held.value, held.origin, held.cites) == ("Ghent", "inferred", (doubted,))
        assert memory.get("user", "city").value == "Gent"
