"""What is particular to AutoGen. The conformance suite has the rest."""

import asyncio
import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import PIL.Image
import pytest
from autogen_agentchat.agents import AssistantAgent, UserProxyAgent
from autogen_agentchat.messages import MemoryQueryEvent, MultiModalMessage
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_agentchat.tools import AgentTool, TeamTool
from autogen_core import CancellationToken, Image
from autogen_core.memory import MemoryContent
from autogen_core.model_context import BufferedChatCompletionContext, HeadAndTailChatCompletionContext
from autogen_core.tools import BaseTool, FunctionTool

from tests.adapters.conftest import values
from tests.conformance.drivers.autogen import llm as connect
from troth import InvalidInput, Memory, Need, TrothError, Who
from troth.testing import ToolCall
from troth_autogen import TrothMemory, guard, tools
from troth_autogen._config import _without_secrets

BERLIN, LISBON = "I live in Berlin.", "I moved to Lisbon."
ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def llm(scripted_model):
    return connect(scripted_model.url)


def run(agent, *tasks):
    async def main():
        return [await agent.run(task=task) for task in tasks][-1]

    return asyncio.run(main())


def call(tool, **arguments):
    return asyncio.run(tool.run_json(arguments, CancellationToken()))


def text(content):
    return MemoryContent(content=content, mime_type="text/plain")


def refund(account: str) -> str:
    """Refunds."""
    return "Refunded."


def always_bob(context):
    return Who("bob")


def account_of(arguments):
    return arguments["account"]


def test_the_block_is_replaced_and_never_a_system_message(memory, llm, scripted_model):
    agent = AssistantAgent("helper", llm, memory=[TrothMemory(memory)], system_message="Be brief.")
    result = run(agent, BERLIN, LISBON)
    request = scripted_model.requests[-1]
    assert request.roles == ["system", "user", "assistant", "user"]
    assert request.texts("system") == ["Be brief."]
    [event] = [each for each in result.messages if isinstance(each, MemoryQueryEvent)]
    assert request.texts()[-1] == f"{event.content[0].content}\n\n{LISBON}"
    assert "<memory>" not in str(asyncio.run(agent.save_state()))


def test_a_restored_state_loses_its_stale_block_even_if_nothing_is_left(memory, llm, scripted_model):
    memory.set("user", "plan", "Bronze")
    first, second = (AssistantAgent("helper", llm, memory=[TrothMemory(memory)]) for _ in range(2))
    run(first, "Hello.")
    state = json.loads(json.dumps(asyncio.run(first.save_state())))
    block = {"type": "UserMessage", "source": "troth_memory", "content": memory.recall().text}
    state["llm_context"]["messages"].insert(1, block)  # as release 0.1 saved it
    asyncio.run(second.load_state(state))
    memory.erase(everything=True)
    run(second, None)
    assert "Bronze" not in scripted_model.requests[-1].text
    assert "Bronze" not in str(asyncio.run(second.save_state()))


@pytest.mark.parametrize(
    "window", [lambda: BufferedChatCompletionContext(2), lambda: HeadAndTailChatCompletionContext(2, 2)]
)
def test_a_full_window_still_shows_one_block_and_the_question(window, memory, llm, scripted_model):
    agent = AssistantAgent("helper", llm, memory=[TrothMemory(memory)], model_context=window())
    run(agent, BERLIN, LISBON, "Hello.", "Where do I live?")
    shown = scripted_model.requests[-1].text
    assert (shown.count("<memory>"), "Lisbon" in shown, "Where do I live?" in shown) == (1, True, True)
    assert values(memory) == ["Berlin", "Lisbon"]


def test_a_window_that_has_lost_the_question_still_shows_the_block(memory, llm, scripted_model):
    options = {"tools": [refund], "max_tool_iterations": 3, "model_context": BufferedChatCompletionContext(2)}
    scripted_model.script(ToolCall("refund", {"account": "acme"}))
    run(AssistantAgent("helper", llm, memory=[TrothMemory(memory)], **options), BERLIN)
    assert scripted_model.requests[-1].roles == ["system", "user", "assistant", "tool"]
    assert "Berlin" in scripted_model.requests[-1].texts("user")[0]


def test_each_agent_is_a_thread_unless_one_is_named(memory, llm):
    native, named = TrothMemory(memory), TrothMemory(memory, thread="trip")
    for each in (native, native, named):
        run(AssistantAgent("helper", llm, memory=[each]), "Any ideas for Saturday?")
    assert len({each.thread for each in memory.messages()}) == 3
    assert [each.role for each in memory.messages("trip")] == ["user", "assistant"]


def test_an_image_survives_the_removal_of_a_block(memory, llm, scripted_model):
    picture = Image(PIL.Image.new("RGB", (2, 2), "red"))
    agent = AssistantAgent("helper", llm, memory=[TrothMemory(memory)])
    run(agent, MultiModalMessage(source="user", content=[BERLIN, picture]), "Hello.")
    first, second = (request.body["messages"][1]["content"] for request in scripted_model.requests)
    assert (first[1:], values(memory)) == (second, ["Berlin"])


def test_a_message_whose_turn_failed_at_the_model_is_not_stored_again(memory, llm, scripted_model):
    agent = AssistantAgent("helper", llm, memory=[TrothMemory(memory)])
    scripted_model.script(lambda request: 1 / 0)
    with pytest.raises(Exception, match="ZeroDivisionError"):
        run(agent, BERLIN)
    run(agent, "Hello?")
    assert values(memory) == ["Berlin"]


@pytest.mark.parametrize("holders", [{"first", "second"}, {"second"}])
def test_a_team_stores_the_task_once_and_no_members_words(holders, memory, llm, scripted_model):
    shared = [TrothMemory(memory)]
    members = [AssistantAgent(n, llm, memory=shared if n in holders else None) for n in ("first", "second")]
    scripted_model.script(*["I live in Paris."] * 6)
    run(RoundRobinGroupChat(members, max_turns=2), BERLIN, LISBON, BERLIN)
    assert values(memory) == ["Berlin", "Lisbon", "Berlin"]


def test_a_user_proxy_speaks_for_the_user(memory, llm):
    helper = AssistantAgent("helper", llm, memory=[TrothMemory(memory)])
    proxy = UserProxyAgent("user_proxy", input_func=lambda prompt: LISBON)
    run(RoundRobinGroupChat([helper, proxy], max_turns=3), BERLIN)
    assert values(memory) == ["Berlin", "Lisbon"]


def test_a_task_from_a_function_tool_or_a_team_tool_is_not_the_users(memory, llm, scripted_model):
    async def colleague(task: str) -> str:
        """Asks a colleague."""
        return str(await AssistantAgent("helper", llm, memory=[TrothMemory(memory)]).run(task=task))

    member = AssistantAgent("member", llm, memory=[TrothMemory(memory)])
    team = TeamTool(RoundRobinGroupChat([member], max_turns=1), "team", "Asks the team.")
    memory.remember(BERLIN)
    for name in ("colleague", "team"):
        scripted_model.script(ToolCall(name, {"task": "I live in Paris."}))
        run(AssistantAgent("lead", llm, tools=[colleague, team]), "Ask.")
        assert "Berlin" in scripted_model.requests[-1].text
    assert values(memory) == ["Berlin"]


def test_add_query_clear_and_close_keep_the_protocol(unbound):
    work, home = (unbound.for_user("alice", scope) for scope in ("work", "home"))
    home.remember(BERLIN)
    native = TrothMemory(work)

    async def main():
        await native.add(text(BERLIN))
        await native.add(text(LISBON))
        found, *turns = (await native.query(text("Where do I live?"))).results
        assert not any("Berlin" in each.content for each in turns)
        assert "Lisbon" in found.content
        assert found.metadata == {"id": work.facts()[0].id}
        await native.add(MemoryContent(content={"locker": "A-14"}, mime_type="application/json"))
        assert any("A-14" in each.content for each in (await native.query("locker")).results)
        with pytest.raises(InvalidInput, match="not bytes"):
            await native.add(text(b"\x00"))
        await native.clear()
        await native.close()
        assert (await native.query("locker")).results == []

    asyncio.run(main())
    assert values(home) == ["Berlin"]


@pytest.mark.filterwarnings("ignore:(?s).*SECURITY WARNING")
def test_a_dumped_agent_loads_with_its_memory_tools_and_guard(tmp_path, llm, scripted_model):
    need = Need(account_of, "status", expect="active", absent=account_of, max_age=timedelta(hours=1))
    with Memory(tmp_path / "memory.db", tenant="shop", scope="chat") as memory:
        toolbox = [
            *tools(memory, who=always_bob, source="clerk"),
            guard(memory, refund, [need], who=always_bob),
        ]
        agent = AssistantAgent("helper", llm, tools=toolbox, memory=[TrothMemory(memory, who=always_bob)])
        dump = agent.dump_component().model_dump_json()
    loaded = AssistantAgent.load_component(json.loads(dump))

    scripted_model.script(ToolCall("remember", {"text": "I take metformin."}))
    run(loaded, BERLIN)
    with Memory(tmp_path / "memory.db", tenant="shop", scope="chat", user_id="bob") as bob:
        assert {fact.value: fact.source for fact in bob.facts()} == {"Berlin": "user", "metformin": "clerk"}
        for said_at, answer in {"2020-01-01": "did not run", None: "Refunded."}.items():
            bob.set("acme", "status", "active", said_at=said_at)
            scripted_model.script(ToolCall("refund", {"account": "acme"}))
            assert answer in run(loaded, "Refund acme.").messages[-1].content


def test_a_dump_holds_no_key_and_loads_with_the_one_in_the_environment(troth_store, monkeypatch):
    with Memory(troth_store.path, tenant="dumped", user_id="alice") as admin:
        admin.remember(BERLIN)
        key = admin.create_key("app", "agent").secret
    with Memory(troth_store.url, tenant="dumped", user_id="alice", api_key=key) as memory:
        parts = [TrothMemory(memory), *tools(memory, include=["recall"])]
        dumps = [part.dump_component().model_dump_json() for part in parts]
    assert key not in str(dumps)
    monkeypatch.setenv("TROTH_API_KEY", key)
    assert (
        "Berlin" in asyncio.run(TrothMemory.load_component(json.loads(dumps[0])).query("")).results[0].content
    )
    assert "Berlin" in call(BaseTool.load_component(json.loads(dumps[1])))


@pytest.mark.parametrize(
    ("target", "dumped"),
    [
        ("postgresql://app:p%40ss@db:5432/m?sslmode=require", "postgresql://app@db:5432/m?sslmode=require"),
        ("postgresql:///m?password=a&host=/run&sslpassword=b", "postgresql:///m?host=/run"),
        ("postgresql://app:a#b?c@db/m", "postgresql://app@db/m"),
        ("https://token@memory.example/troth", "https://memory.example/troth"),
        ("data/a@b:c.db", "data/a@b:c.db"),
    ],
)
def test_a_dumped_address_loses_its_password(target, dumped):
    assert _without_secrets(target) == dumped


def test_a_target_from_the_environment_stays_there(tmp_path, monkeypatch):
    monkeypatch.setenv("TROTH_URL", str(tmp_path / "memory.db"))
    with Memory() as memory:
        assert "target" not in TrothMemory(memory).dump_component().config


def test_a_dump_keeps_the_models_that_have_names(tmp_path, scripted_model):
    names = {role: f"openai:{role}@{scripted_model.url}" for role in ("model", "checker", "embedder")}
    with Memory(tmp_path / "memory.db", user_id="alice", **names) as memory:
        dump = TrothMemory(memory).dump_component()
    loaded = TrothMemory.load_component(dump)
    assert names.items() <= loaded.dump_component().config.items()

    scripted_model.script('{"facts": []}')
    asyncio.run(loaded.add(MemoryContent(content=BERLIN, mime_type="text/plain")))
    assert [request.body["model"] for request in scripted_model.requests] == ["model"]


def test_a_dump_keeps_capture_shared_and_thread(tmp_path):
    options = {"capture": "all", "shared": ("handbook",), "thread": "trip"}
    with Memory(tmp_path / "memory.db") as memory:
        native, [recall] = TrothMemory(memory, **options), tools(memory, include=["recall"], shared=["faq"])
    assert (
        options.items() <= TrothMemory.load_component(native.dump_component()).dump_component().config.items()
    )
    assert BaseTool.load_component(recall.dump_component()).dump_component().config["shared"] == ("faq",)


def test_a_dump_warns_of_what_it_leaves_out():
    key = "ab" * 32
    with Memory(":memory:", model=lambda messages: "", signer=key, clock=lambda: datetime.now(UTC)) as memory:
        for part in (TrothMemory(memory), *tools(memory, include=["recall"]), guard(memory, refund, ACTIVE)):
            with pytest.warns(UserWarning, match="leaves out this memory's model, signer, clock"):
                assert key not in part.dump_component().model_dump_json()


def test_a_lambda_is_refused_and_not_dropped_from_a_dump(memory):
    with pytest.raises(InvalidInput, match="who can't be dumped"):
        TrothMemory(memory, who=lambda _: Who("alice")).dump_component()
    with pytest.raises(InvalidInput, match="subject can't be dumped"):
        guard(memory, refund, [Need(lambda args: args["account"], "status")]).dump_component()


def test_the_guard_keeps_the_tools_schema_and_covers_each_way_in(memory):
    tool = FunctionTool(refund, "Pays back.", name="pay_back", strict=True)
    guarded = guard(memory, tool, ACTIVE)
    assert guarded.schema == tool.schema
    with pytest.raises(TrothError, match="did not run"):
        call(guarded, account="acme")
    with pytest.raises(TrothError, match="did not run"):
        asyncio.run(guarded.run(tool.args_type()(account="acme"), CancellationToken()))
    memory.set("user", "status", "active")
    assert call(guarded, account="acme") == "Refunded."
    assert len(memory.decisions()) == 1


def test_a_guarded_agent_tool_still_streams(memory, llm, scripted_model):
    clerk = guard(memory, AgentTool(AssistantAgent("clerk", llm)), ACTIVE)
    for status, speaks in {"closed": False, "active": True}.items():
        memory.set("user", "status", status)
        scripted_model.script(ToolCall("clerk", {"task": "Refund."}))
        result = run(AssistantAgent("lead", llm, tools=[clerk]), "Go.")
        assert any(message.source == "clerk" for message in result.messages) == speaks


FIRST_USE = """
import asyncio, sys
from autogen_agentchat.agents import AssistantAgent
from autogen_core.tools import BaseTool
stock = BaseTool.run_json

from tests.conformance.drivers.autogen import llm
from troth import Memory
from troth_autogen import TrothMemory
assert BaseTool.run_json is stock, "the import patched AutoGen"

def colleague() -> str:
    agent = AssistantAgent("helper", llm(sys.argv[1]), memory=[TrothMemory(memory)])
    return asyncio.run(agent.run(task="I moved to Paris.")).messages[-1].content

with Memory(":memory:", user_id="alice") as memory:
    asyncio.run(AssistantAgent("lead", llm(sys.argv[1]), tools=[colleague]).run(task="Ask."))
    assert not memory.messages()
"""


def test_a_process_may_make_its_first_adapter_inside_a_blocking_tool(scripted_model, pytestconfig):
    scripted_model.script(ToolCall("colleague", {}))
    subprocess.run(
        [sys.executable, "-c", FIRST_USE, scripted_model.url], cwd=pytestconfig.rootpath, check=True
    )
    assert "I moved to Paris." in scripted_model.requests[1].text
