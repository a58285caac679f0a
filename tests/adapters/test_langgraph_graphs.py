"""LangGraph beyond one plain agent: graphs built by hand, providers' rules, and pauses for a person."""

import asyncio
import operator
from datetime import UTC, datetime, timedelta
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableLambda
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.types import Command
from pydantic import BaseModel

from tests.adapters.conftest import values
from tests.conformance.drivers.langgraph import llm as connect
from troth import InvalidInput, Memory, Need
from troth.testing import ToolCall
from troth_langgraph import TrothMiddleware, TrothNode, guard, tools

BERLIN, LISBON = "I live in Berlin.", "I moved to Lisbon."
THREAD = {"configurable": {"thread_id": "1"}}


@pytest.fixture
def llm(scripted_model):
    return connect(scripted_model.url)


def say(text):
    return {"messages": [("user", text)]}


def stored(memory):
    return [(each.role, each.text) for each in memory.messages()]


def search(topic: str) -> str:
    """Searches the web."""
    return "I live in Quito."


def loop(node, toolbox, state=MessagesState):
    graph = StateGraph(state).add_node("agent", node).add_node("act", ToolNode(toolbox))
    graph.add_edge(START, "agent").add_edge("act", "agent")
    graph.add_conditional_edges("agent", tools_condition, {"tools": "act", "__end__": "__end__"})
    return graph.compile(checkpointer=InMemorySaver())


class WithoutIds(TypedDict):
    messages: Annotated[list, operator.add]


@pytest.mark.parametrize("state", [MessagesState, WithoutIds])
@pytest.mark.parametrize("is_async", [False, True])
def test_a_node_stores_each_side_once_in_a_tool_loop(llm, memory, scripted_model, state, is_async):
    graph = loop(
        TrothNode(memory, llm.bind_tools([search]), prompt=lambda state: "Be brief."), [search], state
    )
    for text in (BERLIN, LISBON):
        scripted_model.script(*[ToolCall("search", {"topic": "me"})] * 2, "Noted.")
        result = (
            asyncio.run(graph.ainvoke(say(text), THREAD)) if is_async else graph.invoke(say(text), THREAD)
        )
    assert stored(memory) == [
        ("user", BERLIN),
        ("assistant", "Noted."),
        ("user", LISBON),
        ("assistant", "Noted."),
    ]
    assert values(memory) == ["Berlin", "Lisbon"]
    request = scripted_model.requests[-1]
    assert request.texts("system") == ["Be brief."]
    assert request.text.count("<memory>") == 1
    assert '"Lisbon"' in request.texts("user")[-1]
    assert "<memory>" not in str(result)


def test_a_node_streams_and_hears_the_user_after_another_node(llm, memory, scripted_model):
    steps = [
        ("router", lambda state: {"messages": [AIMessage("Routing.")]}),
        ("agent", TrothNode(memory, llm)),
    ]
    graph = StateGraph(MessagesState).add_sequence(steps).add_edge(START, "router").compile()
    scripted_model.script("Noted.")
    chunks = [
        chunk.text
        for chunk, step in graph.stream(say(BERLIN), stream_mode="messages")
        if step["langgraph_node"] == "agent"
    ]
    assert [text for text in chunks if text] == ["Not", "ed."]
    assert values(memory) == ["Berlin"]


def test_a_node_names_what_is_wrong_with_its_model_or_state(llm, memory):
    with pytest.raises(InvalidInput, match="llm"):
        TrothNode(memory, "openai:gpt")
    with pytest.raises(InvalidInput, match="messages"):
        TrothNode(memory, llm).invoke({"question": "Hello?"})


def test_an_agent_in_a_tool_node_of_any_name_is_not_the_user(llm, memory, scripted_model):
    helper = create_agent(llm, middleware=[TrothMiddleware(memory)])

    def colleague(city: str) -> str:
        """Asks a colleague."""
        return helper.invoke(say(f"I moved to {city}."))["messages"][-1].text

    scripted_model.script(ToolCall("colleague", {"city": "Paris"}), "Theirs.", "Mine.")
    loop(TrothNode(memory, llm), [colleague]).invoke(say(BERLIN), THREAD)
    assert stored(memory) == [("user", BERLIN), ("assistant", "Mine.")]


def test_a_replayed_step_stores_its_reply_once(llm, memory):
    agent = create_agent(llm, middleware=[TrothMiddleware(memory)], checkpointer=InMemorySaver())
    agent.invoke(say(BERLIN), THREAD)
    [before_the_model] = [each for each in agent.get_state_history(THREAD) if each.next == ("model",)]
    agent.invoke(None, before_the_model.config)
    assert stored(memory) == [("user", BERLIN), ("assistant", "OK.")]


def test_a_structured_reply_is_stored(llm, memory, scripted_model):
    class Dish(BaseModel):
        name: str

    scripted_model.script(ToolCall("Dish", {"name": "soup"}))
    create_agent(llm, middleware=[TrothMiddleware(memory)], response_format=ToolStrategy(Dish)).invoke(
        say("Food?")
    )
    assert stored(memory)[1:] == [("assistant", '{"name": "soup"}')]


def test_only_claudes_earlier_thinking_is_left_out(memory):
    def reply(provider, kind):
        content = [{"type": kind, "id": "1"}, {"type": "text", "text": "Hi."}]
        return AIMessage(content, response_metadata={"model_provider": provider})

    sent = []
    node = TrothNode(memory, RunnableLambda(lambda messages: sent.extend(messages) or AIMessage("OK.")))
    kinds = [
        ("anthropic", "thinking"),
        ("anthropic", "redacted_thinking"),
        ("anthropic", "reasoning"),
        ("openai", "reasoning"),
    ]
    earlier = [reply(*kind) for kind in kinds]
    node.invoke({"messages": [HumanMessage("Hello."), *earlier, HumanMessage(BERLIN)]})
    assert [len(each.content) for each in sent[1:-1]] == [1, 1, 1, 2]
    assert [len(each.content) for each in earlier] == [2] * 4


def test_a_chained_model_gets_the_block_in_its_instructions(memory, scripted_model):
    payloads = []

    class Recording(ChatOpenAI):
        def invoke(self, messages, config=None, **settings):
            payloads.append(self._get_request_payload(messages, **settings))
            return AIMessage("OK.", response_metadata={"id": "resp_1"})

    model = Recording(
        base_url=scripted_model.url,
        api_key="unused",
        use_previous_response_id=True,
        model_kwargs={"instructions": "Be brief."},
    )
    agent = create_agent(model, middleware=[TrothMiddleware(memory)], checkpointer=InMemorySaver())
    for text in (BERLIN, LISBON):
        agent.invoke(say(text), THREAD)
    assert "<memory>" not in str([each["input"] for each in payloads])
    assert payloads[1]["previous_response_id"] == "resp_1"
    assert (
        payloads[1]["instructions"]
        == f"Be brief.\n\n{memory.recall(LISBON, seen=[BERLIN, 'OK.', LISBON]).text}"
    )


@pytest.fixture
def paused(llm, scripted_model):
    """Runs an agent up to its interrupt, and returns the question and a way to answer it."""

    def run(toolbox, call):
        agent = create_agent(llm, toolbox, checkpointer=InMemorySaver())
        scripted_model.script(call)
        [pause] = agent.invoke(say("Go on."), THREAD)["__interrupt__"]

        def resume(answer):
            return asyncio.run(agent.ainvoke(Command(resume=answer), THREAD))["messages"][-2].text

        return pause.value["question"], resume

    return run


@pytest.mark.parametrize(
    ("answer", "city", "word", "waiting"),
    [
        (True, "Lisbon", "approved", 0),
        ({"approved": True, "by": "dana", "reason": "She called."}, "Lisbon", "approved", 0),
        ("reject", "Berlin", "rejected", 0),
        (False, "Berlin", "rejected", 0),
        ("no idea", "Berlin", "hasn't decided", 1),
    ],
)
def test_a_persons_answer_is_the_ruling_on_a_held_change(memory, paused, answer, city, word, waiting):
    memory.remember(BERLIN)
    question, resume = paused(tools(memory, ask=True), ToolCall("remember", {"text": LISBON}))
    assert '"Lisbon", which ends "Berlin"' in question
    assert word in resume(answer)
    assert (memory.get("user", "city").value, len(memory.pending())) == (city, waiting)
    assert values(memory) == ["Berlin", "Lisbon"]
    if isinstance(answer, dict):
        assert memory.get("user", "city").facts[0].ruled_by == "dana"


def test_an_answer_does_not_apply_once_the_slot_has_changed(memory, paused):
    memory.remember(BERLIN)
    _, resume = paused(tools(memory, ask=True), ToolCall("remember", {"text": LISBON}))
    memory.remember("I moved to Oslo.")
    assert "approved" not in resume(True)
    assert memory.get("user", "city").value == "Oslo"


def refund(euros: int) -> str:
    """Refunds."""
    return f"Refunded {euros}."


@pytest.mark.parametrize(
    ("meanwhile", "answer", "runs"),
    [
        (None, True, True),
        (None, False, False),
        ("closed", True, False),
        ("active", False, False),
        ("active", True, True),
    ],
)
def test_a_person_may_let_a_stopped_tool_run(memory, paused, meanwhile, answer, runs):
    memory.set("user", "status", "suspended")
    guarded = guard(memory, refund, [Need("user", "status", expect="active")], ask=True)
    question, resume = paused([guarded], ToolCall("refund", {"euros": 5}))
    assert all(word in question for word in ("refund", "5", "suspended"))
    if meanwhile:
        memory.set("user", "status", meanwhile)
    assert (resume(answer) == "Refunded 5.") == runs
    assert any(each.summary.startswith("Allowed by reviewer") for each in memory.decisions()) == runs


def test_an_answer_holds_although_a_stale_fact_has_grown_older(paused):
    now = [datetime(2026, 1, 1, tzinfo=UTC)]
    with Memory(":memory:", user_id="alice", clock=lambda: now[0]) as memory:
        memory.set("user", "status", "active")
        now[0] += timedelta(hours=2)
        guarded = guard(memory, refund, [Need("user", "status", max_age="1h")], ask=True)
        _, resume = paused([guarded], ToolCall("refund", {"euros": 5}))
        now[0] += timedelta(days=3)
        assert resume(True) == "Refunded 5."


def test_one_answer_lets_only_the_call_that_was_asked_about_run(memory):
    calls = [{"name": "refund", "args": {"euros": euros}, "id": str(euros)} for euros in (5, 7000)]
    guarded = guard(memory, refund, [Need("user", "status", expect="active")], ask=True)
    graph = StateGraph(MessagesState).add_node("act", ToolNode([guarded])).add_edge(START, "act")
    graph = graph.compile(checkpointer=InMemorySaver())
    [pause] = graph.invoke({"messages": [AIMessage("", tool_calls=calls)]}, THREAD)["__interrupt__"]
    results = graph.invoke(Command(resume=True), THREAD)["messages"][1:]
    [ran] = [each.tool_call_id for each in results if each.text.startswith("Refunded")]
    assert f'"euros": {ran}}}' in pause.value["question"]


def test_asking_needs_a_thread(memory):
    with pytest.raises(InvalidInput, match="checkpointer"):
        guard(memory, refund, [Need("user", "status")], ask=True).invoke({"euros": 5})
