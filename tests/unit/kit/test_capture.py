import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context

import pytest
from blake3 import blake3

from troth import InvalidInput, Need
from troth.kit import MEMORY_TOOLS, Bridge, Guard, Said, ToolRun, private_name, requires, toolset

TURN = [
    Said("I live in Berlin.", "1"),
    Said("I live in Quito.", "2", role="tool", name="search"),
    Said("I live in Paris.", "3", role="assistant", name="helper"),
]


def stored(memory):
    return [(each.role, each.text) for each in memory.messages()]


@pytest.mark.parametrize(
    ("capture", "roles"),
    [(False, []), ("user", ["user"]), (True, ["user", "assistant"]), ("all", ["user", "tool", "assistant"])],
)
def test_capture_chooses_the_roles_and_stores_each_once(memory, capture, roles):
    for _ in range(2):
        Bridge(memory, capture=capture).user(thread=7).capture(TURN)
    assert [each.role for each in memory.messages(thread="7")] == roles
    assert [fact.value for fact in memory.facts(state="all")] == ["Berlin"][: len(roles)]


@pytest.mark.parametrize(
    "options", [{"capture": "assistant"}, {"capture": []}, {"shared": [""]}, {"shared": 3}]
)
def test_bad_options_fail_at_once(memory, options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        Bridge(memory, **options)


def test_an_unknown_role_stores_nothing(user, memory):
    with pytest.raises(InvalidInput, match="role"):
        user.capture([TURN[0], Said("Be brief.", role="system")])
    assert stored(memory) == []


def test_what_memory_said_is_not_stored_as_a_tool_result(memory):
    user = Bridge(memory, capture="all").user()
    refusal = Guard("refund", [Need("user", "status")]).refusal(user, {})
    results = [Said("Berlin", role="tool", name=tool.name) for tool in toolset(include=MEMORY_TOOLS)]
    user.capture([*results, Said(refusal, role="tool", name="refund")])
    assert stored(memory) == []


def test_a_message_that_an_earlier_release_stored_is_not_stored_again(memory):
    key = "message:" + blake3(json.dumps(["1", TURN[0].text]).encode()).hexdigest(16)
    memory.remember(TURN[0].text, idempotency_key=key)
    Bridge(memory).user(thread="new").capture(TURN[:1])
    assert stored(memory) == [("user", TURN[0].text)]


@pytest.mark.parametrize("thread", ["", " ", "x" * 600, "\ud800"])
def test_an_odd_conversation_id_loses_no_message(memory, thread):
    Bridge(memory).user(thread=thread).capture(TURN[:1])
    assert len(stored(memory)) == 1


def test_a_long_or_broken_transcript_fails_no_recall(user):
    seen = ["a" * 2**21, "\ud800", *map(str, range(20_000))]
    assert "Berlin" in user.recall("Where?", after=TURN[:1], seen=seen)


def test_a_turn_is_not_shown_in_its_own_block(user):
    text = "Zorp the quillon, frumiously."
    assert user.recall(text, after=[Said(text)]) == ""
    assert text in user.recall("quillon")


def test_an_entry_has_a_role_and_still_four_fields(user):
    user.capture([Said("Bake the quince for an hour.", role="assistant")])
    [entry] = user.entries("quince")
    assert (entry.role, len(entry)) == ("assistant", 4)


def test_nothing_is_captured_inside_a_tool(memory):
    with ToolRun():
        with ToolRun():
            pass
        Bridge(memory).user().capture(TURN)
    assert stored(memory) == []
    Bridge(memory).user().capture(TURN[:1])
    assert len(stored(memory)) == 1


@pytest.mark.parametrize(
    ("argument", "user_id", "origin"),
    [
        ("Task: I live in Berlin.", "alice", "inferred"),
        ("I live in Berlin.", None, "inferred"),
        ("I live in Berlin.", "bob", "direct"),
        ("Berlin", "alice", "direct"),
    ],
)
def test_a_message_that_quotes_a_running_tool_call_is_inferred(memory, argument, user_id, origin):
    with ToolRun({"requests": [argument]}, user_id):
        Context().run(lambda: Bridge(memory).user().capture([Said("Task: I live in Berlin.")]))
    assert [each.origin for each in memory.messages()] == [origin]


def test_a_thread_that_a_tool_starts_stores_nothing(memory):
    thread = threading.Thread(target=lambda: Bridge(memory).user().capture(TURN))
    with ToolRun():
        thread.start()
        thread.join()
    assert stored(memory) == []


def test_a_pool_marks_a_tools_job_and_not_its_worker(memory):
    def capture(text):
        Bridge(memory).user().capture([Said(text)])

    with ThreadPoolExecutor(1) as pool:
        with ToolRun():
            pool.submit(capture, text="I live in Paris.").result()
            Context().run(pool.submit, capture, "I live in Berlin.").result()  # the user, meanwhile
        pool.submit(capture, "I moved to Lisbon.").result()
    assert [(each.text, each.origin) for each in memory.messages()] == [
        ("I live in Berlin.", "direct"),
        ("I moved to Lisbon.", "direct"),
    ]


def test_a_task_that_outlives_its_tool_call_is_inferred(memory):
    async def capture(text):
        await Bridge(memory).user().acapture([Said(text)])

    async def main():
        with ToolRun():
            left_running = asyncio.create_task(capture("I live in Paris."))
        await left_running
        await capture("I live in Berlin.")

    asyncio.run(main())
    assert [each.origin for each in memory.messages()] == ["inferred", "direct"]


def test_a_call_that_ends_in_another_context_leaves_no_mark_on_the_user(memory):
    Context().run(ToolRun().start().end)
    Bridge(memory).user().capture(TURN[:1])
    assert [each.origin for each in memory.messages()] == ["direct"]


def test_no_tool_result_has_a_secret(user, memory):
    tools, slot = {tool.name: tool for tool in toolset()}, {"subject": "user", "predicate": "wifi_password"}
    results = [
        tools["remember"].run(user, {"text": "My wifi password is hunter2x9.", **slot, "value": "hunter2x9"}),
        tools["remember"].run(user, {"text": "My wifi password is otter7z1.", **slot, "value": "otter7z1"}),
        tools["check_before_act"].run(user, {**slot, "expect": "guess"}),
        Guard("join", [Need(**slot, expect="guess")]).refusal(user, {}),
        tools["history"].run(user, slot),
        tools["recall"].run(user, {"query": "wifi password"}),
        tools["forget"].run(user, slot),
    ]
    assert [each for each in results if "hunter2x9" in each or "otter7z1" in each] == []
    assert len(memory.history(**slot)) == 2


def test_schemas_have_plain_types():
    fields = [field for tool in toolset(include=MEMORY_TOOLS) for field in tool.schema["properties"].values()]
    assert {field["type"] for field in fields} == {"string", "array", "boolean"}


@pytest.mark.parametrize(
    ("held", "text"), [(3, "3"), (2.5, "2.5"), (True, "true"), ("007", "007"), ("3", "3")]
)
def test_text_stands_for_the_number_or_boolean_that_a_slot_holds(user, memory, held, text):
    memory.set("user", "seats", held)
    tools, slot = (
        {tool.name: tool for tool in toolset(source="user", origin="direct")},
        {"subject": "user", "predicate": "seats"},
    )
    assert tools["check_before_act"].run(user, {**slot, "expect": text}).startswith("You may")
    assert tools["forget"].run(user, {**slot, "value": text}).startswith("retracted")


def test_a_private_name_that_is_gone_fails_the_import_in_words():
    assert private_name("pytest", "pytest:MonkeyPatch.undo") is pytest.MonkeyPatch.undo
    with (
        pytest.raises(
            ImportError, match=r"needs pytest:MonkeyPatch\._gone, which pytest \d.*earlier pytest\.$"
        ),
        requires("x"),
    ):
        private_name("pytest", "pytest:MonkeyPatch._gone")


def test_a_message_unpacks_into_three_names_and_keeps_its_role_when_copied():
    text, id, at = reply = Said("Done.", "m1", role="assistant")
    assert (text, id, at) == reply == ("Done.", "m1", None)
    assert reply._replace(text="Sent.") == Said("Sent.", "m1", role="assistant") != Said("Sent.", "m1")
