"""What is particular to LangGraph. The conformance suite has the rest."""

import asyncio
import json
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.tools import ToolRuntime
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import BaseTool, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.runtime import Runtime, ServerInfo

from tests.adapters.conftest import values
from tests.conformance.drivers.langgraph import llm as connect
from troth import Memory, Need, Who
from troth.testing import ToolCall
from troth_langgraph import TrothMiddleware, guard, model_from, tools

ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def llm(scripted_model):
    return connect(scripted_model.url)


def say(*messages):
    return {"messages": list(messages)}


@dataclass
class Context:
    user_id: str


@pytest.mark.parametrize("schema", [Context, None])
def test_the_user_can_come_from_the_runs_context(llm, unbound, schema):
    agent = create_agent(llm, middleware=[TrothMiddleware(unbound)], context_schema=schema)
    agent.invoke(say("I live in Berlin."), context={"user_id": "alice"})
    assert unbound.users() == ["alice"]


def test_who_is_given_the_runtime(llm, unbound):
    middleware = TrothMiddleware(unbound, who=lambda runtime: Who(runtime.context["patient"], source="nurse"))
    create_agent(llm, middleware=[middleware]).invoke(
        say("Acme is on the Pro plan."), context={"patient": "p1"}
    )
    assert [fact.source for fact in unbound.for_user("p1").facts()] == ["nurse"]


def test_a_servers_signed_in_user_outranks_what_the_client_sends(unbound):
    runtime = Runtime(server_info=ServerInfo("assistant", "graph", SimpleNamespace(identity="alice")))
    config = {"configurable": {"user_id": "bob", "__pregel_runtime": runtime}}
    tools(unbound)[0].invoke({"text": "I live in Berlin."}, config)
    assert unbound.users() == ["alice"]


def test_a_tool_works_outside_a_graph(memory):
    remember, recall, *_ = tools(memory)
    remember.invoke({"text": "I live in Berlin."})
    assert "Berlin" in RunnableLambda(lambda _: recall.invoke({})).invoke(None)


def test_a_summary_is_not_the_users_word(llm, memory, scripted_model):
    summaries = SummarizationMiddleware(llm, trigger=("messages", 3), keep=("messages", 1))
    agent = create_agent(llm, middleware=[summaries, TrothMiddleware(memory)], checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    agent.invoke(say("Hello."), thread)
    scripted_model.script("I live in Paris.")
    agent.invoke(say("I take metformin."), thread)
    assert "I live in Paris." in scripted_model.requests[-1].text
    assert values(memory) == ["metformin"]


def test_a_message_named_for_another_agent_is_not_the_users_word(llm, memory):
    messages = HumanMessage("I take metformin.", name="alice"), HumanMessage("I live in Paris.", name="scout")
    create_agent(llm, middleware=[TrothMiddleware(memory)]).invoke(say(*messages))
    assert values(memory) == ["metformin"]


def test_an_agent_that_is_a_node_of_a_graph_hears_the_user(llm, memory):
    graph = StateGraph(MessagesState).add_node(
        "helper", create_agent(llm, middleware=[TrothMiddleware(memory)])
    )
    graph.add_edge(START, "helper").compile().invoke(say("I live in Berlin."))
    assert values(memory) == ["Berlin"]


def test_it_hears_the_user_after_another_agent_has_spoken(llm, memory, scripted_model):
    scripted_model.script("I live in Paris.", ToolCall("recall"))
    helper = create_agent(llm, tools(memory), middleware=[TrothMiddleware(memory)])
    graph = StateGraph(MessagesState).add_sequence([("router", create_agent(llm)), ("helper", helper)])
    graph.add_edge(START, "router").compile().invoke(say("I live in Berlin."))
    assert values(memory) == ["Berlin"]


def test_a_system_message_from_the_caller_stays_the_only_one(llm, memory, scripted_model):
    create_agent(llm, middleware=[TrothMiddleware(memory)]).invoke(
        say(("system", "Be brief."), "I live in Bonn.")
    )
    request = scripted_model.requests[-1]
    assert request.texts("system") == ["Be brief."]
    assert request.texts("user")[0].endswith("</memory>\n\nI live in Bonn.")


def test_a_cached_prompt_is_left_as_it_is(llm, memory, scripted_model):
    cached = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    agent = create_agent(llm, system_prompt=SystemMessage([cached]), middleware=[TrothMiddleware(memory)])
    agent.invoke(say("I live in Berlin."))
    assert scripted_model.requests[-1].body["messages"][0]["content"] == [cached]


def test_a_picture_is_passed_over(llm, memory):
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = HumanMessage([picture]), HumanMessage([picture, {"type": "text", "text": "I live in Berlin."}])
    create_agent(llm, middleware=[TrothMiddleware(memory)]).invoke(say(*messages))
    assert values(memory) == ["Berlin"]


def test_the_readers_reply_is_not_streamed_to_the_user(llm, scripted_model):
    scripted_model.script(json.dumps({"facts": []}), "Hello.")
    with Memory(":memory:", user_id="alice", model=model_from(llm)) as memory:
        agent = create_agent(llm, middleware=[TrothMiddleware(memory)])
        chunks = agent.stream(say("I live in Berlin."), stream_mode="messages")
        assert "".join(chunk.text for chunk, _ in chunks) == "Hello."


def test_a_guarded_tool_keeps_its_schema_injected_arguments_and_artifact(llm, memory, scripted_model):
    @tool(response_format="content_and_artifact")
    def refund(runtime: ToolRuntime, euros: int = 5) -> tuple[str, str]:
        """Refunds."""
        return "Refunded.", runtime.tool_call_id

    agent = create_agent(llm, [guard(memory, refund, ACTIVE)])
    results = []
    for status in ("suspended", "active"):
        memory.set("user", "status", status)
        scripted_model.script(ToolCall("refund"))
        results.append(agent.invoke(say("Refund me."))["messages"][-2])
    assert [each.status for each in results] == ["error", "success"]
    assert results[1].artifact == results[1].tool_call_id
    assert list(scripted_model.requests[0].tools["refund"]["parameters"]["properties"]) == ["euros"]
    assert [each.summary for each in memory.decisions()] == ['Allowed refund with {"euros": 5}']


def test_a_tool_class_can_be_guarded_and_the_original_is_untouched(memory):
    class Refund(BaseTool):
        name: str = "refund"
        description: str = "Refunds."

        def _run(self, account: str) -> str:
            return f"Refunded {account}."

    original = Refund()
    guarded = guard(memory, original, [Need(lambda arguments: arguments["account"], "status")])
    memory.set("acme", "status", "active")
    assert guarded.invoke("acme") == asyncio.run(guarded.ainvoke({"account": "acme"})) == "Refunded acme."
    assert "did not run" in asyncio.run(guarded.ainvoke("globex"))
    assert original.invoke("globex") == "Refunded globex."
    assert len(memory.decisions()) == 2


@pytest.mark.parametrize(
    ("handler", "result"),
    [(True, "declined"), ("Sorry.", "Sorry."), (lambda error: f"{error}!", "declined!")],
)
def test_a_guarded_tool_handles_its_own_errors_as_before(memory, handler, result):
    @tool
    async def refund() -> str:
        """Refunds."""
        raise ToolException("declined")

    memory.set("user", "status", "active")
    with pytest.raises(ToolException):
        asyncio.run(guard(memory, refund, ACTIVE).ainvoke({}))
    refund.handle_tool_error = handler
    assert asyncio.run(guard(memory, refund, ACTIVE).ainvoke({})) == result
