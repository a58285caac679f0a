"""Transcripts keep both sides, with their names, threads and times."""

import json

import pytest
from blake3 import blake3

from tests.cli.test_import import lines, saved
from troth import Memory


def turns(troth, *fields):
    return [tuple(turn[field] for field in fields) for turn in troth.json("messages")]


def test_each_turn_keeps_its_name_thread_time_and_metadata(troth):
    chat = {
        "id": 17,
        "name": "Trip planning",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "name": "Ines", "content": "Hi.", "time": "2026-03-01T09:00:00+01:00"},
            {"role": "bot", "content": "1. Pack\n2. Go", "metadata": {"model": "small"}},
        ],
    }
    troth.ok("import", saved(json.dumps([chat]), "chats.json"))
    assert turns(troth, "role", "speaker", "thread", "said_at", "text", "metadata") == [
        ("user", "Ines", "17", "2026-03-01T09:00:00+01:00", "Hi.", {}),
        ("assistant", None, "17", "2026-03-01T09:00:00+01:00", "1. Pack\n2. Go", {"model": "small"}),
    ]
    assert troth.json("import", "chats.json")["outcomes"] == {"already imported": 2, "skipped": 1}


def test_a_table_names_its_speakers_and_conversations(troth):
    table = "Conversation ID,speaker,role,text\na,Ines,user,I live in Porto.\na,Tomas,user,I live in Malmo.\n"
    troth.ok("import", saved(table))
    assert turns(troth, "thread", "speaker") == [("a", "Ines"), ("a", "Tomas")]
    assert {fact["subject"] for fact in troth.json("facts")} == {"user", "Tomas"}


def test_the_same_words_in_another_conversation_are_another_turn(troth):
    for threads in ("a", "ba", "abb"):
        troth.ok("import", lines(*({"role": "user", "content": "Yes.", "thread": one} for one in threads)))
    assert turns(troth, "thread") == [("a",), ("b",), ("b",)]


@pytest.mark.parametrize(
    "details",
    [{}, {"name": "Ines"}, {"thread": "a"}, {"metadata": {"via": "mail"}}, {"name": "Ines", "chat_id": 7}],
)
@pytest.mark.parametrize("parts", [False, True])
def test_what_troth_0_1_imported_is_not_stored_twice(troth, details, parts):
    content = [{"type": "caption", "text": "A cat."}, {"type": "text", "text": "OK."}] if parts else "OK."
    text = "A cat.\nOK." if parts else "OK."
    digest = blake3(json.dumps([None, text, None, None]).encode()).hexdigest(16)
    with Memory("memory.db", user_id="default") as memory:
        for twin in (1, 2):
            memory.remember(text, idempotency_key=f"import:{digest}:{twin}")
    file = lines(*({"role": role, "content": content, **details} for role in ("assistant", "user", "user")))
    assert troth.json("import", file)["outcomes"] == {"already imported": 2, "from the assistant": 1}
    assert turns(troth, "role") == [("user",), ("user",), ("assistant",)]


@pytest.mark.parametrize(
    "other",
    [
        {"role": "narrator", "content": "Later that day."},
        {"role": "assistant", "content": 7},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "assistant", "content": "Soon.", "timestamp": "2999-01-01"},
    ],
)
def test_a_turn_that_cannot_be_kept_does_not_stop_the_users(troth, other):
    run = troth("import", lines({"role": "user", "content": "I live in Oslo."}, other))
    assert run.code == 0 and "skipped" in run.err
    assert turns(troth, "text") == [("I live in Oslo.",)]


@pytest.mark.parametrize(
    "detail",
    [{"name": {"first": "Al"}}, {"thread": ["a"]}, {"metadata": "x"}, {"metadata": {"a": "x" * 9000}}],
)
def test_a_bad_detail_is_left_out_and_the_turn_kept(troth, detail):
    run = troth("import", lines({"role": "user", "content": "I live in Oslo.", **detail}))
    assert run.code == 0 and f"without their {next(iter(detail))}" in run.err
    assert turns(troth, "text") == [("I live in Oslo.",)]
