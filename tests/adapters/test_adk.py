"""What is particular to Google ADK. The conformance matrix has the rest."""

import asyncio
import time
from uuid import uuid4

import httpx
import pytest
from fastapi.testclient import TestClient
from google.adk.agents import Agent
from google.adk.apps import App
from google.adk.cli.fast_api import get_fast_api_app
from google.adk.events import Event
from google.adk.integrations.openai import OpenAIResponsesLlm
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models.anthropic_llm import AnthropicLlm
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService, Session
from google.adk.tools import FunctionTool, ToolContext, load_memory, preload_memory
from google.adk.tools.agent_tool import AgentTool
from google.adk.workflow import Workflow
from google.genai.types import Content, FunctionResponse, ModelContent, Part, UserContent

from tests.conformance.clients.sdks import CLAUDE, GPT, anthropic_sdk, openai_sdk
from tests.conformance.drivers.adk import llm
from troth import InvalidInput, Memory, Need, StoreError, Who
from troth.testing import ScriptedAnthropic, ScriptedResponses, Thinking, ToolCall
from troth_adk import TrothMemoryService, TrothPlugin, guard, tools

BERLIN, LISBON, WHERE = "I live in Berlin.", "I moved to Lisbon.", "Where do I live?"
ALICE = {"app_name": "app", "user_id": "alice"}


@pytest.fixture
def memory():
    with Memory(":memory:") as memory:
        yield memory


@pytest.fixture
def alice(memory):
    return memory.for_user("alice", "app")


@pytest.fixture
def service(memory):
    return TrothMemoryService(memory)


@pytest.fixture
def agent(scripted_model):
    return lambda name="helper", **options: Agent(name=name, model=llm(scripted_model.url), **options)


@pytest.fixture
def broken(tmp_path):
    with Memory(tmp_path / "memory.db") as memory:
        return memory


def runner(root, *plugins, service=None, app_name="app"):
    app = App(name=app_name, root_agent=root, plugins=list(plugins))
    sessions = InMemorySessionService()
    return Runner(app=app, session_service=sessions, memory_service=service, auto_create_session=True)


def say(runner, message, session=None):
    return list(
        runner.run(user_id="alice", session_id=session or uuid4().hex, new_message=UserContent(message))
    )


def session_of(*events):
    return Session(id=uuid4().hex, events=list(events), **ALICE)


def said(text, **options):
    return Event(author="user", content=UserContent(text), **options)


def search(service, query="", **ids):
    return asyncio.run(service.search_memory(**ALICE | ids, query=query)).memories


def values(memory):
    return [fact.value for fact in memory.facts(state="all", repeats=True)]


async def add_session(callback_context):
    await callback_context.add_session_to_memory()


def test_each_app_has_a_scope_of_its_own(memory, agent, scripted_model):
    say(runner(agent(), TrothPlugin(memory)), BERLIN)
    say(runner(agent(), TrothPlugin(memory), app_name="other"), WHERE)
    assert "Berlin" not in scripted_model.requests[-1].text
    assert values(memory.for_user("alice", "app")) == ["Berlin"]


def test_the_system_prompt_is_the_same_whatever_is_recalled(memory, agent, scripted_model):
    run = runner(agent(instruction="Be brief."), TrothPlugin(memory))
    say(run, BERLIN)
    say(run, LISBON)
    first, second = scripted_model.requests
    assert first.texts("system") == second.texts("system")
    assert [text[:8] for text in second.texts("user")] == ["<memory>", LISBON[:8]]


def test_a_message_is_kept_though_its_run_fails(memory, alice, agent, scripted_model):
    def fail() -> str:
        raise ZeroDivisionError

    scripted_model.script(ToolCall("fail"))
    with pytest.raises(ZeroDivisionError):
        say(runner(agent(tools=[fail]), TrothPlugin(memory)), BERLIN)
    assert values(alice) == ["Berlin"]


def test_who_is_given_the_session(memory, agent, scripted_model):
    def who(session):
        return Who(f"customer:{session.user_id}")

    service = TrothMemoryService(memory, who=who)
    scripted_model.script(ToolCall("recall"))
    say(runner(agent(tools=tools(memory, who=who)), TrothPlugin(), service=service), BERLIN)
    assert values(memory.for_user("customer:alice", "app")) == ["Berlin"]
    assert "Berlin" in scripted_model.requests[-1].texts("tool")[0]
    assert sorted(each.content.role for each in search(service)) == [
        "model",
        "user",
        "user",
    ]  # reply, fact, turn


@pytest.mark.parametrize("include_plugins", [True, False])
def test_an_agent_tools_request_is_never_the_users_word(
    alice, service, agent, scripted_model, include_plugins
):
    child = agent("child", tools=[preload_memory], after_agent_callback=add_session)
    lead = agent(tools=[AgentTool(child, include_plugins=include_plugins)], after_agent_callback=add_session)
    scripted_model.script(ToolCall("child", {"request": "I live in Paris."}))
    say(runner(lead, TrothPlugin(), service=service), BERLIN)
    assert values(alice) == ["Berlin"]
    assert "Berlin" in scripted_model.requests[1].text  # the child still recalls


def test_what_a_workflow_passes_on_is_not_the_users_word(alice, service, agent, scripted_model):
    steps = agent("first"), agent("second", after_agent_callback=add_session)
    scripted_model.script("I live in Paris.")
    say(runner(Workflow(name="flow", edges=[("START", *steps)]), TrothPlugin(), service=service), BERLIN)
    assert "I live in Paris." in scripted_model.requests[-1].texts("user")[-1]
    assert values(alice) == ["Berlin"]


def test_a_session_gives_only_the_users_own_text(alice, service):
    result = Part(function_response=FunctionResponse(name="search", response={"result": "I live in Quito."}))
    session = session_of(
        Event(
            author="user",
            content=UserContent([Part(text="I live in Hanoi.", thought=True), Part(text=BERLIN)]),
        ),
        Event(author="helper", content=ModelContent("I live in Paris.")),
        Event(author="helper", content=UserContent("I live in Rome.")),
        Event(author="user", content=UserContent(result)),
        said("I live in Os", partial=True),
        Event(author="user"),
    )
    asyncio.run(service.add_session_to_memory(session))
    assert values(alice) == ["Berlin"]
    assert [(each.role, each.text) for each in alice.messages()] == [
        ("user", BERLIN),
        ("assistant", "I live in Paris."),
    ]


def test_an_old_session_added_late_or_again_revives_nothing(memory, alice):
    old, new = session_of(said(BERLIN, timestamp=time.time() - 3600)), session_of(said(LISBON))
    for session in (new, old, old):
        asyncio.run(TrothMemoryService(memory).add_session_to_memory(session))
    assert sorted(values(alice)) == ["Berlin", "Lisbon"]
    assert [fact.value for fact in alice.facts()] == ["Lisbon"]


def test_events_can_be_added_before_their_session(alice, service):
    session = session_of(said(BERLIN), said(LISBON))
    asyncio.run(service.add_events_to_memory(**ALICE, events=session.events[:1]))
    assert values(alice) == ["Berlin"]
    asyncio.run(service.add_session_to_memory(session))
    assert values(alice) == ["Berlin", "Lisbon"]


def test_add_memory_keeps_the_author_and_the_time(alice, service):
    memories = [
        MemoryEntry(content=UserContent(BERLIN), timestamp="2024-05-01T12:00:00+00:00"),
        MemoryEntry(content=UserContent(LISBON), author="scout", timestamp="last week"),
        MemoryEntry(content=ModelContent("I moved to Oslo.")),
    ]
    asyncio.run(service.add_memory(**ALICE, memories=memories))
    assert [(fact.value, fact.said_at.year) for fact in alice.facts()] == [("Berlin", 2024)]
    assert [(held.value, held.source) for held in alice.pending()] == [("Lisbon", "scout"), ("Oslo", "agent")]


def test_what_a_tool_adds_is_the_models_word(alice, service, agent, scripted_model):
    async def save(text: str, tool_context: ToolContext) -> None:
        await tool_context.add_memory(memories=[MemoryEntry(content=Content(parts=[Part(text=text)]))])

    scripted_model.script(ToolCall("save", {"text": BERLIN}))
    say(runner(agent(tools=[save]), service=service), "Go on.")
    assert [fact.origin for fact in alice.facts()] == ["inferred"]


def test_preload_memory_shows_what_holds_once_with_doubt_in_the_text(alice, service, agent, scripted_model):
    alice.remember(BERLIN)
    alice.set("user", "status", "active", source="billing")
    alice.set("user", "status", "closed", source="crm")
    say(runner(agent(tools=[preload_memory]), TrothPlugin(), service=service), LISBON)
    shown = scripted_model.requests[-1].text.replace(LISBON, "")
    assert "<PAST_CONVERSATIONS>" in shown
    assert (shown.count("Lisbon"), shown.count("Berlin")) == (1, 0)
    assert "contested" in shown.lower()


def test_preload_memory_does_not_hide_an_outage(broken, agent, scripted_model, caplog):
    say(runner(agent(tools=[preload_memory]), service=TrothMemoryService(broken)), WHERE)
    assert "Memory is unavailable" in scripted_model.requests[-1].text
    assert "Memory is unavailable" in caplog.text
    with pytest.raises(StoreError):
        search(TrothMemoryService(broken))


def test_load_memory_works_with_an_openai_model(alice, service, agent, scripted_model):
    alice.remember(BERLIN)
    scripted_model.script(ToolCall("load_memory", {"query": "city"}))
    say(runner(agent(tools=[load_memory]), TrothPlugin(), service=service), LISBON)
    [result] = scripted_model.requests[-1].texts("tool")
    assert "Lisbon" in result
    assert "Berlin" not in result


def test_search_needs_no_spaces_between_words(service):
    asyncio.run(service.add_session_to_memory(session_of(said("我住在成都"))))
    assert "成都" in search(service, "我住在哪里")[0].content.parts[0].text


@pytest.mark.parametrize(("text", "word"), [(BERLIN, "Berlin"), ("Zorp the quillon, frumiously.", "quillon")])
def test_a_deleted_entry_stays_deleted_when_its_session_is_added_again(alice, service, text, word):
    session = session_of(said(text), said("I take metformin."))
    asyncio.run(service.add_session_to_memory(session))
    entry, *_ = [each for each in search(service, word) if word in each.content.parts[0].text]
    for memory_id in (entry.id, entry.id, "unknown", None):
        asyncio.run(service.delete_memory(**ALICE, memory_id=memory_id))
    asyncio.run(service.add_session_to_memory(session))
    assert word not in str(search(service, word))
    assert values(alice) == ["metformin"]


def test_deleting_all_spares_other_apps_and_users(memory, alice, service):
    others = memory.for_user("alice", "other"), memory.for_user("bob", "app")
    for each in (alice, *others):
        each.remember(f"{BERLIN} Zorp the quillon, frumiously.")
    asyncio.run(service.delete_all(**ALICE))
    assert search(service, "quillon") == []
    assert [values(each) for each in (alice, *others)] == [[], ["Berlin"], ["Berlin"]]


def test_the_guard_checks_again_when_a_confirmation_comes(memory, alice, agent, scripted_model):
    refunded = []

    def refund(account: str, tool_context: ToolContext) -> str:
        refunded.append((account, tool_context.user_id))
        return "Refunded."

    needs = [Need("user", "status", expect="active")]
    run = runner(
        agent(tools=[guard(memory, FunctionTool(refund, require_confirmation=True), needs)]),
        TrothPlugin(memory),
    )
    for status, expected in [("closed", []), ("active", [("acme", "alice")])]:
        alice.set("user", "status", "active")
        scripted_model.script(ToolCall("refund", {"account": "acme"}))
        calls = [call for event in say(run, "Go on.", status) for call in event.get_function_calls()]
        assert (calls[-1].name, refunded) == ("adk_request_confirmation", [])
        alice.set("user", "status", status)
        answer = FunctionResponse(id=calls[-1].id, name=calls[-1].name, response={"confirmed": True})
        say(run, Part(function_response=answer), status)
        assert refunded == expected


def test_a_plugin_with_no_memory_says_so(agent):
    with pytest.raises(RuntimeError, match="needs a memory") as raised:
        say(runner(agent(), TrothPlugin()), BERLIN)
    assert isinstance(raised.value.__cause__, InvalidInput)


def test_the_api_server_loads_the_service_and_the_plugin_by_name(tmp_path, scripted_model):
    (tmp_path / "services.yaml").write_text(
        "services: [{scheme: troth, type: memory, class: troth_adk.TrothMemoryService}]"
    )
    (tmp_path / "travel").mkdir()
    (tmp_path / "travel/agent.py").write_text(
        "from google.adk.agents import Agent\n"
        "from tests.conformance.drivers.adk import llm\n"
        f"root_agent = Agent(name='helper', model=llm({scripted_model.url!r}))\n"
    )
    app = get_fast_api_app(
        agents_dir=str(tmp_path),
        memory_service_uri=f"troth://{tmp_path}/memory.db?scope=trips&capture=user",
        extra_plugins=["troth_adk.TrothPlugin"],
        web=False,
    )
    with TestClient(app, base_url="http://localhost") as client:
        for text in (BERLIN, LISBON, WHERE):
            session = client.post("/apps/travel/users/alice/sessions").json()["id"]
            message = {"role": "user", "parts": [{"text": text}]}
            ids = {"app_name": "travel", "user_id": "alice", "session_id": session}
            client.post("/run", json=ids | {"new_message": message}).raise_for_status()
            client.patch("/apps/travel/users/alice/memory", json={"session_id": session}).raise_for_status()
    assert "Lisbon" in scripted_model.requests[-1].text
    assert "Berlin" not in scripted_model.requests[-1].text
    with Memory(tmp_path / "memory.db", user_id="alice", scope="trips") as stored:
        assert {each.role for each in stored.messages()} == {"user"}
        assert values(stored) == ["Berlin", "Lisbon"]


def test_a_session_that_the_plugin_stored_is_not_stored_again(alice, service, agent, scripted_model):
    scripted_model.script("Noted.")
    say(runner(agent(after_agent_callback=add_session), TrothPlugin(), service=service), BERLIN, "trip")
    assert [(each.role, each.text) for each in alice.messages("trip")] == [
        ("user", BERLIN),
        ("assistant", "Noted."),
    ]


def test_a_session_gives_final_replies_and_no_preamble(alice, service):
    call = Part.from_function_call(name="search", args={})
    session = session_of(
        said(WHERE),
        Event(author="helper", content=ModelContent([Part(text="Let me look."), call])),
        Event(author="helper", content=ModelContent("In Ber"), partial=True),
        Event(
            author="helper", content=ModelContent([Part(text="Hmm.", thought=True), Part(text="In Bern.")])
        ),
    )
    asyncio.run(service.add_session_to_memory(session))
    assert [(each.speaker, each.text) for each in alice.messages(session.id)] == [
        (None, WHERE),
        ("helper", "In Bern."),
    ]


@pytest.mark.parametrize("query", ["quantum chromodynamics", "What is the capital of Peru?", "zzz"])
def test_a_search_that_matches_nothing_is_empty(alice, service, query):
    alice.remember(f"{BERLIN} Pottery class is on Mondays.")
    assert search(service, query) == []
    assert "Mondays" in str(search(service, "pottery"))


def test_the_uri_takes_options(tmp_path):
    service = TrothMemoryService(uri=f"troth://{tmp_path}/a.db?slots=support&shared=faq,handbook")
    with Memory(tmp_path / "a.db", user_id="handbook", scope="app") as handbook:
        handbook.set("shop", "refund_window", "45 days")
        assert handbook.rules().slots
    assert "45 days" in str(search(service, "refund window"))
    assert not list(tmp_path.glob("*slots*"))


@pytest.mark.parametrize("options", ["slot=support", "capture=yes", "scope=", "scope=a&scope=b", "slots"])
def test_a_bad_uri_is_refused_before_a_file_is_made(tmp_path, options):
    with pytest.raises(InvalidInput, match="uri: "):
        TrothMemoryService(uri=f"troth://{tmp_path}/a.db?{options}")
    assert list(tmp_path.iterdir()) == []


def test_a_tool_can_add_its_own_session(alice, service, agent, scripted_model):
    async def save(tool_context: ToolContext) -> None:
        await tool_context.add_session_to_memory()

    scripted_model.script(ToolCall("save"))
    say(runner(agent(tools=[save]), TrothPlugin(alice, capture=False), service=service), BERLIN)
    assert [(fact.value, fact.origin) for fact in alice.facts()] == [("Berlin", "direct")]


def test_preload_memory_keeps_claudes_rule_on_thinking(alice, service):
    async def talk(run):
        for text in (LISBON, WHERE):
            model.script(ToolCall("history", {"subject": "shop"}), Thinking("Hmm.", "Noted."))
            [_ async for _ in run.run_async(user_id="alice", session_id="1", new_message=UserContent(text))]

    alice.remember(BERLIN)
    with ScriptedAnthropic() as model:
        claude = AnthropicLlm(model=CLAUDE, client=anthropic_sdk(model.url))
        helper = Agent(name="helper", model=claude, tools=[preload_memory, *tools(alice)])
        asyncio.run(talk(runner(helper, TrothPlugin(), service=service)))
    assert model.refusals == []
    assert [each.text.count('city = "Lisbon"') for each in model.requests] == [1] * 4


def test_a_server_side_conversation_gets_the_block_in_its_instructions(alice):
    def chained(**extra):
        options = {
            "client": openai_sdk(model.url),
            "extra_request_args": {"previous_response_id": first, **extra},
        }
        return runner(
            Agent(name="helper", model=OpenAIResponsesLlm(model=GPT, **options)), TrothPlugin(alice)
        )

    with ScriptedResponses() as model:
        first = httpx.post(f"{model.url}/responses", json={"input": "Hi."}).json()["id"]
        say(chained(), BERLIN)
        with pytest.raises(RuntimeError, match="would replace the memory block"):
            say(chained(instructions="Be brief."), WHERE)
    assert "<memory>" in model.requests[-1].sent["instructions"]
    assert "<memory>" not in str(model.requests[-1].sent["input"])


def question_in(events):
    [call] = [each for event in events for each in event.get_function_calls() if each.name.startswith("adk_")]
    return call


def answer(run, call, confirmed, **payload):
    response = FunctionResponse(
        id=call.id, name=call.name, response={"confirmed": confirmed, "payload": payload}
    )
    return say(run, Part(function_response=response), "only")


@pytest.mark.parametrize(("confirmed", "city"), [(True, "Lisbon"), (False, "Berlin")])
def test_a_confirmation_rules_on_a_held_change(alice, agent, scripted_model, confirmed, city):
    alice.remember(BERLIN)
    run = runner(agent(tools=tools(alice, ask=True)), TrothPlugin(alice))
    scripted_model.script(ToolCall("remember", {"text": LISBON}))
    call = question_in(say(run, "Go on.", "only"))
    assert "Lisbon" in call.args["toolConfirmation"]["hint"]
    assert len(scripted_model.requests) == 1
    answer(run, call, confirmed, by="dana")
    assert (alice.get("user", "city").value, alice.pending()) == (city, [])
    assert f'city = "{city}"' in scripted_model.requests[-1].text


@pytest.mark.parametrize("confirmed", [True, False])
@pytest.mark.parametrize("asks_itself", [True, False])
def test_a_confirmation_overrules_a_guard_only_if_the_guard_asked(
    alice, agent, scripted_model, confirmed, asks_itself
):
    refunded = []

    def refund() -> None:
        refunded.append(True)

    tool = FunctionTool(refund, require_confirmation=asks_itself)
    run = runner(agent(tools=[guard(alice, tool, [Need("user", "status", expect="active")], ask=True)]))
    scripted_model.script(ToolCall("refund"))
    call = question_in(say(run, "Go on.", "only"))
    if asks_itself:
        answer(run, call, confirmed)
        assert refunded == []
        assert ("did not run" in scripted_model.requests[-1].text) == confirmed
        return
    assert ("anyway?" in call.args["toolConfirmation"]["hint"], refunded) == (True, [])
    answer(run, call, confirmed, by="dana")
    assert refunded == [True] * confirmed
    assert not confirmed or "Allowed by dana" in alice.decisions()[-1].summary
