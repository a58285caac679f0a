import asyncio

import pytest
from mcp import Client, MCPError

from tests.mcp.host import AGENT_TOOLS, FREE, Person, talk, text
from troth import Claim, InvalidInput, Memory, Slot, instructions
from troth._service import Permission
from troth.kit import toolset
from troth_mcp import create_server
from troth_mcp._tools import tools_for

MODES = ["auto", "legacy"]


@pytest.fixture
def memory():
    with Memory(":memory:", user_id="ana") as memory:
        yield memory


def test_the_tools_are_the_adapters_own(memory):
    (tools,) = talk(create_server(memory))
    assert set(tools) == AGENT_TOOLS
    for tool in toolset(include=["remember", "recall", "history", "forget", "check_before_act", "prune"]):
        assert (tools[tool.name].description, tools[tool.name].input_schema) == (
            tool.description,
            tool.schema,
        )
    writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert writers == {"remember", "forget", "prune"}


def test_the_server_gives_the_instructions(memory):
    async def given():
        async with Client(create_server(memory)) as client:
            return client.instructions

    assert asyncio.run(given()) == instructions()


def test_a_change_replaces_the_old_value_in_text_and_structure(memory):
    pro = FREE | {"text": "Acme is on Pro.", "value": "Pro"}
    plan = {"subject": "acme", "predicate": "plan"}
    _, _, changed, recall, check, history, feed, _, gone, _ = talk(
        create_server(memory),
        ("remember", pro),
        ("remember", FREE),
        ("recall", {"query": "plan"}),
        ("check_before_act", plan | {"expect": "Pro"}),
        ("history", plan),
        ("changes", {"after": "0"}),
        ("forget", plan),
        ("recall", {}),
        ("prune", {"lesson": "Ask billing first."}),
    )
    assert changed.structured_content["changes"][0]["outcome"] == "superseded"
    assert [fact["value"] for fact in recall.structured_content["facts"]] == ["Free"]
    assert recall.structured_content["text"] == text(recall) and "Pro" not in recall.model_dump_json()
    assert check.structured_content["allowed"] is False
    assert [fact["state"] for fact in history.structured_content["facts"]] == ["superseded", "current"]
    assert [event["outcome"] for event in feed.structured_content["events"]] == ["added", "superseded"]
    assert "Free" not in gone.model_dump_json()
    assert memory.facts(predicate="lesson")[0].value == "Ask billing first."


def test_a_model_cannot_overrule_a_person_or_pick_the_user(memory):
    memory.set("acme", "plan", "Pro")
    _, held, pending, *refused = talk(
        create_server(memory),
        ("remember", FREE),
        ("pending", {}),
        ("remember", FREE | {"user_id": "ben"}),
        ("remember", FREE | {"origin": "direct"}),
    )
    assert "not applied" in text(held) and '"Pro" → "Free"' in text(pending)
    assert all(result.is_error for result in refused)
    assert (memory.get("acme", "plan").value, memory.users()) == ("Pro", ["ana"])


def test_inspect_finds_a_contest(memory):
    for source in ("crm", "billing"):
        memory.set("acme", "owner", source, source=source)
    _, found = talk(create_server(memory), ("inspect", {}))
    assert found.structured_content["findings"][0]["kind"] == "contested"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("decision", "holds", "state"),
    [("approve", "Free", "current"), ("reject", "Pro", "rejected"), ("decline", "Pro", "pending")],
)
def test_a_held_change_is_put_to_the_person(memory, mode, decision, holds, state):
    memory.set("acme", "plan", "Pro")
    person = Person(decision)
    _, result = talk(create_server(memory), ("remember", FREE), mode=mode, elicitation_callback=person)
    (question,) = person.asked
    assert '"Pro" → "Free"' in question and FREE["text"].rstrip(".") in question
    assert memory.get("acme", "plan").value == holds
    assert [fact.state for fact in memory.facts(state="all", repeats=True) if fact.value == "Free"] == [state]
    assert ("not applied" in text(result)) == (state == "pending")


@pytest.mark.parametrize("mode", MODES)
def test_an_earlier_group_is_one_question(memory, mode):
    memory.declare(Slot("drug", many=True, gate="removal"))
    memory.add("user", "drug", "warfarin")
    swap = [
        Claim("user", "drug", "warfarin", op="retract", group="g"),
        Claim("user", "drug", "apixaban", group="g"),
    ]
    person, held = Person("approve"), memory.write(swap).changes[1].id
    talk(create_server(memory), ("ask_person", {"id": held}), mode=mode, elicitation_callback=person)
    (question,) = person.asked
    assert 'no longer "warfarin"' in question and "apixaban" in question
    assert memory.get("user", "drug").values == ["apixaban"]


@pytest.mark.parametrize("mode", MODES)
def test_a_change_that_moves_on_while_the_dialog_is_open_is_refused(memory, mode):
    memory.set("acme", "city", "Leeds", source="crm")
    side = memory.set("acme", "city", "Bristol").changes[0].id

    async def slow_person(context, params):
        memory.set("acme", "city", "York", source="billing")
        return await Person("approve")(context, params)

    call = ("ask_person", {"id": side})
    _, result = talk(create_server(memory), call, mode=mode, elicitation_callback=slow_person)
    assert "moved on" in text(result)
    assert len(memory.get("acme", "city").candidates) == 3


def test_the_operator_can_turn_asking_off(memory):
    memory.set("acme", "plan", "Pro")
    person = Person("approve")
    tools, _ = talk(create_server(memory, ask=False), ("remember", FREE), elicitation_callback=person)
    assert (person.asked, set(tools)) == ([], AGENT_TOOLS)


def test_roles_open_tools(memory):
    def opened(*roles):
        return set(talk(create_server(memory, role=roles))[0])

    reads = AGENT_TOOLS - {"remember", "forget", "prune"}
    assert opened("reader") == reads
    assert opened("auditor") == reads | {"verify"}
    assert opened("agent", "reviewer") == AGENT_TOOLS | {"approve", "reject"}
    assert opened("admin") == AGENT_TOOLS | {"approve", "reject", "verify", "trust", "erase"}
    with pytest.raises(InvalidInput, match="role"):
        opened("boss")


def test_an_administrators_tools(memory):
    memory.set("acme", "plan", "Pro")
    theirs = memory.set("acme", "plan", "Max", source="web", origin="retrieved").changes[0].id
    own = memory.set("acme", "plan", "Free", source="agent", origin="inferred").changes[0].id
    _, refused, *done = talk(
        create_server(memory, role="admin"),
        ("approve", {"id": own}),
        ("reject", {"id": own}),
        ("approve", {"id": theirs}),
        ("trust", {"source": "web", "score": 0.9}),
        ("erase", {"subject": "acme"}),
        ("verify", {}),
    )
    assert refused.is_error and "own proposal" in text(refused)
    assert not any(result.is_error for result in done)
    assert (memory.facts(state="all"), memory.rules().trust) == ([], {"web": {"*": 0.9}})


def test_an_outage_is_an_error_and_not_an_empty_memory(tmp_path):
    memory = Memory(tmp_path / "memory.db", user_id="ana")
    server = create_server(memory)
    memory.close()
    _, result = talk(server, ("recall", {}))
    assert result.is_error and "unavailable" in text(result)


def test_no_role_gives_a_model_undo():
    assert "undo" not in tools_for(list(Permission), "agent", "inferred")
    with pytest.raises(InvalidInput):
        toolset(include=["undo"])


def test_a_secret_that_was_said_is_masked_in_every_list(memory):
    for secret, origin in (
        ("otter-Quay71", "direct"),
        ("otter-Quay71", "direct"),
        ("heron-Dock42", "retrieved"),
    ):
        claim = Claim("user", "wifi password", secret, quote=secret, confidence=0.4)
        memory.remember(f"My wifi password is {secret}.", claims=[claim], origin=origin)
    memory.set("acme", "plan", "Pro")
    calls = [
        ("changes", {}),
        ("pending", {}),
        ("inspect", {}),
        ("ask_person", {"id": memory.pending()[0].id}),
    ]
    _, *replies = talk(create_server(memory), *calls, elicitation_callback=Person("approve"))
    for reply in replies:
        whole = reply.model_dump_json()
        assert "wifi" in whole and "Quay71" not in whole and "Dock42" not in whole
    assert "Pro" in text(replies[0])


@pytest.mark.parametrize("mode", MODES)
def test_a_tool_that_is_not_on_offer_is_a_protocol_error(memory, mode):
    async def session():
        async with Client(create_server(memory), mode=mode) as client:
            for name in ("approve", "ask_person", "erase", "trust", "no_such_tool"):
                with pytest.raises(MCPError, match="there is no tool") as refusal:
                    await client.call_tool(name, {})
                assert refusal.value.code == -32602

    asyncio.run(session())


def test_the_tools_that_remove_something_say_so(memory):
    [tools] = talk(create_server(memory))
    assert {name for name, tool in tools.items() if tool.annotations.destructive_hint} == {"forget", "prune"}
