"""What is particular to Microsoft Agent Framework. The conformance matrix has the rest."""

import asyncio
from functools import cache
from inspect import unwrap

import pytest
from agent_framework import (
    Agent,
    BaseChatClient,
    ChatResponse,
    FunctionInvocationContext,
    FunctionTool,
    InMemoryHistoryProvider,
    Message,
    WorkflowBuilder,
    tool,
)

from tests.adapters.conftest import stored, values
from tests.conformance.drivers.agent_framework import llm
from troth import Memory, Need, Who
from troth.testing import ToolCall
from troth_agent_framework import TrothProvider, _speaker, guard, tools

BERLIN, PARIS = "I live in Berlin.", "I live in Paris."
ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def alice():
    with Memory(":memory:", user_id="alice") as memory:
        yield memory


@pytest.fixture
def agent(alice, scripted_model):
    def build(**options):
        return Agent(llm(scripted_model.url), **{"context_providers": [TrothProvider(alice)]} | options)

    return build


def run(agent, message, **options):
    async def wait():
        return await agent.run(message, **options)

    return asyncio.run(wait())


def test_a_message_is_kept_though_its_run_fails(alice, agent, scripted_model):
    scripted_model.script(lambda request: 1 / 0)
    with pytest.raises(Exception, match="ZeroDivisionError"):
        run(agent(), BERLIN)
    assert values(alice) == ["Berlin"]


@pytest.mark.parametrize(("status", "result"), [("active", "Refunded acme."), ("closed", "did not run")])
def test_a_run_resumes_after_an_approval_and_the_guard_checks_then(
    alice, agent, scripted_model, status, result
):
    @tool(approval_mode="always_require")
    def refund(account: str) -> str:
        return f"Refunded {account}."

    alice.set("user", "status", "active")
    helper = agent(tools=[guard(alice, refund, ACTIVE)])
    session = helper.create_session()
    scripted_model.script(ToolCall("refund", {"account": "acme"}))
    [request] = run(helper, BERLIN, session=session).user_input_requests
    assert alice.decisions() == []

    alice.set("user", "status", status)
    run(helper, Message("user", [request.to_function_approval_response(True)]), session=session)
    resumed = scripted_model.requests[-1]
    assert resumed.roles == ["user", "assistant", "tool"]
    assert status in resumed.text.rpartition("<memory>")[2]
    assert result in resumed.texts("tool")[0]
    assert stored(alice) == [("user", BERLIN), ("assistant", "OK.")]


def test_a_guarded_tool_keeps_its_schema_context_and_result(alice, agent, scripted_model):
    async def refund(call: FunctionInvocationContext, amount: int, reason: str = "none") -> dict:
        """Refunds a payment."""
        return {"amount": amount, "reason": reason, "till": call.kwargs["till"]}

    alice.set("user", "status", "active")
    for each in (refund, guard(alice, refund, ACTIVE)):
        scripted_model.script(ToolCall("refund", {"amount": "20"}))
        run(agent(tools=[each]), "Go on.", function_invocation_kwargs={"till": 7})
    _, plain, _, guarded = scripted_model.requests
    assert guarded.tools == plain.tools
    assert guarded.texts("tool") == plain.texts("tool") == ['{"amount": 20, "reason": "none", "till": 7}']


def test_who_is_given_the_session(agent, scripted_model):
    def who(session):
        return Who(session.state["customer"])

    with Memory(":memory:") as memory:
        helper = agent(context_providers=[TrothProvider(memory, who=who)], tools=tools(memory, who=who))
        session = helper.create_session()
        session.state["customer"] = "bob"
        scripted_model.script(ToolCall("recall"))
        run(helper, BERLIN, session=session)
        assert values(memory.for_user("bob")) == ["Berlin"]
    assert "Berlin" in scripted_model.requests[-1].texts("tool")[0]


def test_an_agent_inside_a_tool_of_ones_own_recalls_and_stores_nothing(alice, agent, scripted_model):
    async def colleague(question: str) -> str:
        return (await agent().run(question)).text

    scripted_model.script(ToolCall("colleague", {"question": PARIS}))
    run(agent(tools=[colleague]), BERLIN)
    assert "Berlin" in scripted_model.requests[1].text
    assert values(alice) == ["Berlin"]


def test_a_workflow_stores_the_users_message_once_and_no_reply_as_theirs(alice, agent, scripted_model):
    first, second = agent(name="first"), agent(name="second")
    scripted_model.script(PARIS)
    run(WorkflowBuilder(start_executor=first).add_edge(first, second).build(), BERLIN)
    assert PARIS in scripted_model.requests[-1].text
    assert values(alice) == ["Berlin"]


def test_a_message_in_another_agents_name_is_not_the_users(alice, agent):
    run(
        agent(),
        [Message("user", [PARIS], author_name="manager"), Message("user", [BERLIN], author_name="alice")],
    )
    assert values(alice) == ["Berlin"]


def test_a_client_without_middleware_gets_the_block_in_its_instructions(alice):
    class Echo(BaseChatClient):
        async def _inner_get_response(self, *, messages, options, **_):
            return ChatResponse(messages=[Message("assistant", [options["instructions"]])])

    assert 'city = "Berlin"' in run(Agent(Echo(), context_providers=[TrothProvider(alice)]), BERLIN).text


@pytest.mark.parametrize("streams", [False, True])
def test_history_that_is_saved_at_each_call_has_no_block(streams, alice, agent, scripted_model):
    providers = [InMemoryHistoryProvider(), TrothProvider(alice)]
    helper = agent(context_providers=providers, require_per_service_call_history_persistence=True)
    session = helper.create_session()

    async def talk():
        for text in (BERLIN, "Where do I live?"):
            reply = helper.run(text, session=session, stream=streams)
            await (reply.get_final_response() if streams else reply)

    asyncio.run(talk())
    assert [text.count("<memory>") for text in scripted_model.requests[-1].texts()] == [0, 0, 1]
    assert "<memory>" not in str(session.to_dict())
    assert [role for role, _ in stored(alice)] == ["user", "assistant"] * 2


def test_the_first_memory_may_be_opened_inside_a_tool(alice, agent, scripted_model, monkeypatch):
    async def colleague(question: str) -> str:
        return (await agent().run(question)).text

    # As in a process that has made none yet.
    monkeypatch.setattr(FunctionTool, "invoke", unwrap(FunctionTool.invoke))
    monkeypatch.setattr(_speaker, "_wrap_invoke", cache(unwrap(_speaker._wrap_invoke)))
    alice.remember(BERLIN)
    scripted_model.script(ToolCall("colleague", {"question": "I moved to Paris."}))
    run(Agent(llm(scripted_model.url), tools=[colleague]), "Ask.")
    assert alice.get("user", "city").value == "Berlin"
    run(agent(), "I moved to Oslo.")
    assert "Oslo" in alice.get("user", "city").values
