"""Erasing by thread and by age."""

import pytest

from troth import Claim, InvalidInput, Policy, Signer


def say(memory, thread, text, *claim, **details):
    return memory.remember(text, thread=thread, claims=[Claim("user", *claim, **details)])


def texts(memory):
    return [message.text for message in memory.messages()]


def left_of(memory, *words):
    dump = str(list(memory.export(readable=True)))
    return [word for word in words if f" {word}" in dump or f'"{word}' in dump]


def test_a_thread_goes_with_the_facts_that_rest_on_it_alone(memory, open_memory):
    memory.set_policy(Policy(record_recalls=True))
    memory.remember("I live in Leeds.", thread="a")
    chat = [
        {"role": "user", "content": "I live in Leeds. I work at Norvik."},
        {"role": "assistant", "content": "A quokka!"},
    ]
    memory.remember(chat, thread="b", metadata={"tag": "wombat"}, idempotency_key="k")
    memory.recall("quokka")
    memory.remember("Is Norvik hiring?", thread="c")
    dry = memory.erase(thread="b", dry_run=True)
    assert len(texts(memory)) == 4
    done = memory.erase(thread="b", idempotency_key="e")
    assert (done.facts, done.redacted) == (dry.facts, dry.redacted) and len(done.facts) == 1
    assert memory.erase(thread="b", idempotency_key="e").tips == done.tips
    assert memory.erase(thread="b").facts == []
    memory.remember(chat, thread="b", metadata={"tag": "wombat"}, idempotency_key="k")
    other = open_memory(user_id="ann")
    assert texts(other) == ["I live in Leeds.", "Is Norvik hiring?"]
    assert [fact.value for fact in other.facts(state="all")] == ["Leeds"]
    assert left_of(other, "quokka", "wombat", "work at", "employer") == [] and other.verify().ok


@pytest.mark.parametrize("order", ["ab", "ba"])
def test_a_fact_stated_in_two_threads_goes_with_the_second(memory, order):
    for thread in "ab":
        memory.remember("I live in Leeds.", thread=thread)
    memory.erase(thread=order[0])
    assert memory.check("user", "city", expect="Leeds").level == "certify"
    assert "Leeds" in memory.get("user", "city").facts[0].evidence
    memory.erase(thread=order[1])
    assert (memory.facts(state="all"), left_of(memory, "Leeds")) == ([], [])


def test_what_a_thread_ended_never_comes_back(memory):
    say(memory, "a", "I live in Leeds.", "city", "Leeds")
    say(memory, "a", "I take warfarin.", "drug", "warfarin", op="add")
    say(memory, "b", "I moved to York.", "city", "York", replaces="Leeds")
    say(memory, "b", "I stopped warfarin.", "drug", "warfarin", op="retract")
    memory.erase(thread="b")
    assert (memory.facts(), left_of(memory, "York", "stopped")) == ([], [])
    assert [fact.value for fact in memory.facts(state="all")].count("Leeds") == 1


def test_a_value_that_a_thread_only_denied_or_replaced_goes_too(memory):
    say(memory, "a", "I take aspirin.", "drug", "aspirin", op="add")
    memory.set("user", "city", "Hull")
    say(memory, "b", "I stopped lithium.", "drug", "lithium", op="retract")
    say(memory, "b", "I left Leeds for York.", "city", "York", replaces="Leeds")
    memory.erase(thread="b")
    assert left_of(memory, "lithium", "Leeds", "York", "aspirin") == ["aspirin"]
    assert [fact.value for fact in memory.facts()] == ["aspirin"]


def test_a_value_keeps_its_stay_from_another_thread(memory):
    for thread, city in zip("abc", ["Leeds", "York", "Leeds"], strict=True):
        say(memory, thread, f"I live in {city}.", "city", city)
    memory.erase(thread="c")
    assert [(fact.value, fact.state) for fact in memory.history("user", "city")] == [
        ("Leeds", "superseded"),
        ("York", "superseded"),
    ]


def test_a_later_reply_loses_the_value_that_it_had_from_memory(memory):
    memory.remember("I work at Norvik.", thread="a")
    memory.remember([{"role": "assistant", "content": "Hello. How is Norvik?"}], thread="b")
    memory.erase(thread="a")
    assert texts(memory) == ["Hello. [erased]"]


@pytest.mark.parametrize("role", ["user", "assistant"])
@pytest.mark.parametrize("target", [{"thread": "a"}, {"before": "2021"}])
def test_no_signed_statement_keeps_an_erased_turn(memory, open_memory, role, target):
    signer = Signer.generate()
    memory.register_signer("app", signer.public_key)
    chat = [
        {"role": role, "content": "A quokka!", "thread": "a", "said_at": "2020"},
        {"role": "user", "content": "I live in Leeds.", "thread": "b"},
    ]
    open_memory(user_id="ann", signer=signer).remember(chat, source="app", said_at="2026-06-01")
    memory.erase(**target)
    assert left_of(memory, "quokka") == [] and memory.get("user", "city").facts[0].signed


def test_erasing_a_guest_takes_their_turns(memory):
    memory.remember("[Tomas]: I live in Malmo. What a quokka!\n[Ines]: Hello.")
    memory.erase("Tomas")
    assert (texts(memory), left_of(memory, "Tomas", "Malmo", "quokka")) == (["Hello."], [])


def test_old_turns_go_and_facts_stay_as_they_were(memory, open_memory):
    memory.remember("What a quokka! I live in Leeds.", said_at="2020-01", metadata={"tag": "wombat"})
    memory.remember("My partner is Tom.", said_at="2020-02")
    memory.remember("I work at Norvik. Tom and I broke up.", said_at="2020-03")
    memory.remember("Hello.", said_at="2021")
    facts = memory.facts(state="all")
    assert memory.check("user", "partner").level == "warn"
    assert memory.erase(before="2021").facts == []
    assert memory.erase(before="2021").redacted == 0
    other = open_memory(user_id="ann")
    assert (texts(other), other.facts(state="all")) == (["Hello."], facts)
    assert left_of(other, "quokka", "wombat", "broke") == [] and other.verify().ok
    memory.erase("user", "employer")
    assert left_of(memory, "Norvik") == [] and memory.check("user", "partner").level == "warn"


def test_retention_erases_by_itself(memory, clock):
    memory.set_policy(Policy(keep_messages="90d"))
    memory.remember("What a quokka! I live in Leeds.")
    memory.for_user("idle").remember("What a wombat!")
    clock.advance(days=60)
    memory.remember("Hello.")
    assert len(texts(memory)) == 2
    then = clock.time
    clock.advance(days=31)
    assert texts(memory) == [one.text for one in memory.messages(as_of=then)] == ["Hello."]
    dump = str(list(memory.export(readable=True, all_users=True)))
    assert "quokka" not in dump and "wombat" not in dump
    assert "Leeds" in memory.get("user", "city").facts[0].evidence


def test_retention_lets_imported_history_be_read_first(memory):
    memory.set_policy(Policy(keep_messages="90d"))
    memory.remember("I live in Leeds.", said_at="2020", read=False)
    assert texts(memory) == []
    assert memory.reread().outcome == "added"


def test_an_erasure_has_one_target(memory):
    for bad in ({"thread": "a", "before": "2021"}, {"thread": ""}, {"before": "soon"}):
        with pytest.raises(InvalidInput):
            memory.erase(**bad)


def test_what_one_thread_left_behind_goes_with_the_next(memory):
    memory.add("user", "drug", "aspirin")
    for thread in "ab":
        say(memory, thread, "I stopped lithium.", "drug", "lithium", op="retract")
    for thread in "ab":
        memory.erase(thread=thread)
    assert left_of(memory, "lithium", "aspirin") == ["aspirin"]


def test_an_erased_threads_marker_does_not_keep_a_value_that_is_erased_later(memory):
    say(memory, "a", "I take lithium.", "drug", "lithium", op="add")
    memory.retract("user", "drug", "lithium")
    again = memory.add("user", "drug", "lithium").changes[0].id
    memory.erase(thread="a")
    memory.erase(id=again)
    assert (left_of(memory, "lithium"), memory.facts()) == ([], [])
