"""What is particular to the OpenAI Agents SDK. The conformance suite has the rest."""

import asyncio
from dataclasses import dataclass

import pytest
from agents import (
    Agent,
    FunctionTool,
    GuardrailFunctionOutput,
    OpenAIResponsesModel,
    OutputGuardrailTripwireTriggered,
    RunConfig,
    RunHooks,
    Runner,
    RunState,
    Session,
    SQLiteSession,
    WebSearchTool,
    function_tool,
    output_guardrail,
)
from agents.memory import OpenAIResponsesCompactionSession
from agents.run import ModelInputData
from agents.testing import ScriptedModel as FakeModel
from agents.testing import assistant_message, function_call
from openai import AsyncOpenAI
from pydantic import BaseModel

from tests.adapters.conftest import stored, values
from tests.conformance.clients.sdks import openai_sdk
from tests.conformance.drivers.openai_agents import llm as connect
from troth import InvalidInput, Need, Who
from troth.testing import ScriptedResponses, ToolCall
from troth_openai_agents import TrothSession, guard, question_of, run_config, tools

BERLIN, LISBON = "I live in Berlin.", "I moved to Lisbon."
CITY = 'city = "Berlin"'
ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def llm(scripted_model):
    return connect(scripted_model.url)


def run(agent, message, **options):
    return asyncio.run(Runner.run(agent, message, **options))


def native(memory, **options):
    return {"session": TrothSession(memory, **options), "run_config": run_config(memory, **options)}


def approved(result):
    state = result.to_state()
    state.approve(*result.interruptions)
    return state


def refund(account: str = "acme") -> str:
    """Refunds."""
    return "Refunded."


@pytest.mark.parametrize("is_async", [False, True])
def test_the_callers_own_filter_and_settings_stay(is_async, memory, llm, scripted_model):
    def own(call):
        return ModelInputData(call.model_data.input, "Replaced.")

    async def own_async(call):
        return own(call)

    memory.remember(BERLIN)
    base = RunConfig(model=llm, call_model_input_filter=own_async if is_async else own)
    run(Agent("helper", instructions="Be brief."), "Hello.", run_config=run_config(memory, base=base))
    assert scripted_model.requests[0].texts() == ["Replaced.", f"{memory.recall().text}\n\nHello."]


def test_an_agent_as_a_tool_inherits_the_recall_and_captures_nothing(memory, llm, scripted_model):
    child = Agent("child", model=llm).as_tool("child", "Asks a colleague.")
    scripted_model.script(ToolCall("child", {"input": "I live in Paris."}))
    run(Agent("lead", model=llm, tools=[child]), BERLIN, **native(memory))
    assert [request.text.count("<memory>") for request in scripted_model.requests] == [1, 1, 1]
    assert values(memory) == ["Berlin"]


def test_a_handoff_stores_the_message_once_and_shows_the_block(memory, llm, scripted_model):
    lead = Agent("lead", model=llm, handoffs=[Agent("clerk", model=llm)])
    scripted_model.script(ToolCall("transfer_to_clerk"))
    assert run(lead, BERLIN, **native(memory)).last_agent.name == "clerk"
    assert CITY in scripted_model.requests[-1].text
    assert values(memory) == ["Berlin"]


def test_a_system_message_in_the_input_stays_the_only_one_and_is_not_edited(memory, llm, scripted_model):
    items = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": BERLIN}]
    result = run(Agent("helper", model=llm), items, **native(memory))
    assert scripted_model.requests[0].texts("system") == ["Be brief."]
    assert "<memory>" not in str([items, result.to_input_list()])


@pytest.mark.parametrize("streams", [False, True])
def test_the_first_call_sees_the_change_streamed_or_not(streams, memory, llm, scripted_model):
    @output_guardrail
    def passes(context, agent, output):
        return GuardrailFunctionOutput(None, tripwire_triggered=False)

    async def main():
        agent = Agent("helper", model=llm, output_guardrails=[passes])
        if not streams:
            return await Runner.run(agent, BERLIN, **native(memory))
        return [event async for event in Runner.run_streamed(agent, BERLIN, **native(memory)).stream_events()]

    asyncio.run(main())
    assert CITY in scripted_model.requests[0].text
    assert values(memory) == ["Berlin"]


def test_who_is_given_the_apps_context_everywhere(unbound, llm, scripted_model):
    @dataclass
    class Visit:
        customer: str

    def who(visit):
        return Who(visit.customer)

    scripted_model.script(ToolCall("remember", {"text": "I take metformin."}))
    agent = Agent("helper", model=llm, tools=tools(unbound, who=who))
    run(agent, BERLIN, context=Visit("bob"), **native(unbound, who=who))
    assert values(unbound.for_user("bob")) == ["Berlin", "metformin"]


def test_the_wrapped_session_keeps_the_transcript_and_gets_the_context(memory, llm):
    contexts = []

    class Own(SQLiteSession):
        async def add_items(self, items, wrapper=None):
            contexts.append(wrapper.context)
            await super().add_items(items)

    session = TrothSession(memory, session=Own("chat-1"))
    run(Agent("helper", model=llm), BERLIN, session=session, context="mine")
    assert (isinstance(session, Session), session.session_id, set(contexts)) == (True, "chat-1", {"mine"})
    assert asyncio.run(session.pop_item())["role"] == "assistant"
    assert asyncio.run(session.get_items(limit=1)) == [{"role": "user", "content": BERLIN}]
    asyncio.run(session.clear_session())
    assert (asyncio.run(session.get_items()), values(memory)) == ([], ["Berlin"])
    session.close()
    with pytest.raises(InvalidInput, match="must be a Session"):
        TrothSession(memory, session="chat-1")


def test_a_compaction_session_is_not_written_behind_troths_back(memory, llm, scripted_model):
    client = AsyncOpenAI(base_url=scripted_model.url, api_key="unused")
    inner = OpenAIResponsesCompactionSession("chat-1", SQLiteSession("chat-1"), client=client)
    session = TrothSession(memory, session=inner)
    run(Agent("helper", model=llm), BERLIN, session=session, run_config=run_config(memory))
    assert CITY in scripted_model.requests[0].system
    assert values(memory) == ["Berlin"]


def test_the_tools_are_strict_and_take_null_for_what_is_left_out(memory, llm, scripted_model):
    blanks = dict.fromkeys(["subject", "predicate", "value"])
    scripted_model.script(ToolCall("remember", {"text": BERLIN, **blanks}))
    run(Agent("helper", model=llm, tools=tools(memory)), "Hello.")
    assert all(tool["strict"] for tool in scripted_model.requests[0].tools.values())
    assert values(memory) == ["Berlin"]


@pytest.mark.parametrize(("status", "answer"), [("active", "Refunded."), ("closed", "did not run")])
def test_the_guard_keeps_approval_and_checks_after_it(status, answer, memory, llm, scripted_model):
    tool = guard(memory, function_tool(refund, needs_approval=True), ACTIVE)
    agent, options = Agent("helper", model=llm, tools=[tool]), native(memory)
    memory.set("user", "status", "active")
    scripted_model.script(ToolCall("refund", {"account": "acme"}))
    paused = run(agent, BERLIN, **options)
    assert memory.decisions() == []

    memory.set("user", "status", status)
    run(agent, approved(paused), **options)
    request = scripted_model.requests[-1]
    assert answer in request.texts("tool")[0]
    assert status in request.text.rpartition("<memory>")[2]
    assert stored(memory) == [("user", BERLIN), ("assistant", "OK.")]


@pytest.mark.parametrize(("arguments", "pauses"), [({"account": "acme"}, False), ({}, True)])
def test_approval_is_still_demanded_for_arguments_that_validation_changes(
    arguments, pauses, memory, llm, scripted_model
):
    async def never(context, arguments, call_id):
        return False

    memory.set("user", "status", "active")
    tool = guard(memory, function_tool(refund, needs_approval=never), ACTIVE)
    scripted_model.script(ToolCall("refund", arguments))
    assert bool(run(Agent("helper", model=llm, tools=[tool]), "Go.").interruptions) == pauses


class Refund(BaseModel):
    account: str


async def invoke(context, arguments):
    return "acme is refunded"


def structured(account: str = "acme") -> Refund:
    return Refund(account=account)


SCHEMA = {"type": "object", "properties": {"account": {"type": "string", "default": "acme"}}}


@pytest.mark.parametrize(
    "tool",
    [
        function_tool(structured, name_override="refund"),
        FunctionTool("refund", "Refunds.", SCHEMA, invoke),
    ],
    ids=["function", "by hand"],
)
def test_the_guard_sees_defaults_and_leaves_the_original_alone(tool, memory, llm, scripted_model):
    def result(tool):
        scripted_model.script(ToolCall("refund"))
        run(Agent("helper", model=llm, tools=[tool]), "Go.")
        return scripted_model.requests[-1].texts("tool")[0]

    guarded = guard(memory, tool, [Need(lambda args: args["account"], "status")])
    assert "did not run" in result(guarded)
    unguarded = result(tool)
    memory.set("acme", "status", "active")
    assert result(guarded) == unguarded


def test_a_refusal_need_not_fit_the_tools_output_schema(memory):
    tool = guard(memory, function_tool(structured, output_type=Refund), ACTIVE)
    for status, answer in {"closed": "did not run", "active": '{"account":"acme"}'}.items():
        memory.set("user", "status", status)
        # The SDK's own stand-in, since Chat Completions has no output schemas.
        model = FakeModel([[function_call("structured", {}, call_id="1")], [assistant_message("OK.")]])
        assert answer in run(Agent("helper", model=model, tools=[tool]), "Go.").to_input_list()[2]["output"]


def test_a_guard_with_no_user_tells_the_log_and_the_model(unbound, llm, scripted_model, caplog):
    scripted_model.script(ToolCall("refund"))
    run(Agent("helper", model=llm, tools=[guard(unbound, refund, ACTIVE)]), "Go.")
    assert "MissingUser" in scripted_model.requests[-1].texts("tool")[0]
    assert "has no user" in caplog.text


def test_a_hosted_tool_cannot_be_guarded(memory):
    with pytest.raises(InvalidInput, match="not WebSearchTool"):
        guard(memory, WebSearchTool(), ACTIVE)


def test_run_config_alone_stores_a_turn_only_if_asked_to(memory, llm):
    agent, base = Agent("helper", model=llm), RunConfig(group_id="chat-1")
    run(agent, LISBON, run_config=run_config(memory))
    run(agent, BERLIN, run_config=run_config(memory, base=base, capture=True))
    assert stored(memory, "chat-1") == stored(memory) == [("user", BERLIN), ("assistant", "OK.")]


def test_the_sessions_shared_memories_are_recalled(unbound, memory, llm, scripted_model):
    unbound.for_user("handbook").set("shop", "refund_window", "45 days")
    session = TrothSession(memory, shared=["handbook"])
    run(Agent("helper", model=llm), "Refund window?", session=session, run_config=run_config(memory))
    assert "45 days" in scripted_model.requests[0].text


def test_a_chain_that_resumes_after_an_approval_keeps_no_block(memory):
    with ScriptedResponses() as model:
        llm = OpenAIResponsesModel("scripted", openai_sdk(model.url))
        agent = Agent("helper", model=llm, tools=[function_tool(refund, needs_approval=True)])
        model.script(ToolCall("refund", {"account": "acme"}))
        config = run_config(memory, capture=True)
        paused = run(agent, BERLIN, run_config=config, auto_previous_response_id=True)
        run(agent, approved(paused), run_config=config)
    request = model.requests[-1]
    assert (request.chained, request.text.count("<memory>"), CITY in request.system) == (True, 1, True)
    assert stored(memory) == [("user", BERLIN), ("assistant", "OK.")]


def test_a_reply_that_a_guardrail_stops_is_not_stored(memory, llm):
    @output_guardrail
    def stops(context, agent, output):
        return GuardrailFunctionOutput(None, tripwire_triggered=True)

    with pytest.raises(OutputGuardrailTripwireTriggered):
        run(Agent("helper", model=llm, output_guardrails=[stops]), BERLIN, **native(memory))
    assert stored(memory) == [("user", BERLIN)]


def test_a_structured_reply_is_stored_as_json(memory, llm, scripted_model):
    scripted_model.script('{"account": "acme"}')
    run(Agent("helper", model=llm, output_type=Refund), "Go.", **native(memory))
    assert stored(memory)[-1] == ("assistant", '{"account":"acme"}')


def test_claudes_earlier_thinking_is_left_out_and_openais_stays(memory):
    def thought(model):
        return {"type": "reasoning", "id": model, "summary": [], "provider_data": {"model": model}}

    reply, sent = {"role": "assistant", "content": "Hi."}, []
    items = [thought("anthropic/claude"), thought("gpt"), reply, {"role": "user", "content": BERLIN}]

    class Spy(RunHooks):
        async def on_llm_start(self, context, agent, prompt, input):
            sent.extend(input)

    agent = Agent("helper", model=FakeModel([[assistant_message("OK.")]]))
    run(agent, items, hooks=Spy(), **native(memory))
    assert [item["id"] for item in sent if "id" in item] == ["gpt"]


def ruled(agent, paused, is_approved):
    """Through JSON, as when the answer comes to another process."""
    state = asyncio.run(RunState.from_json(agent, paused.to_state().to_json()))
    [item] = state.get_interruptions()
    state.approve(item) if is_approved else state.reject(item, rejection_message="Not now.")
    return state


@pytest.mark.parametrize(("is_approved", "city"), [(True, "Lisbon"), (False, "Berlin")])
def test_a_person_rules_on_a_held_change(is_approved, city, memory, llm, scripted_model):
    memory.remember(BERLIN)
    agent = Agent("helper", model=llm, tools=tools(memory, ask=True))
    scripted_model.script(*[ToolCall("remember", {"text": text}) for text in ("I take metformin.", LISBON)])
    paused = run(agent, "Go.")
    assert '"Lisbon", which ends "Berlin"' in question_of(*paused.interruptions)

    assert run(agent, ruled(agent, paused, is_approved)).final_output == "OK."
    assert (memory.get("user", "city").value, memory.pending()) == (city, [])
    assert values(memory) == ["Berlin", "metformin", "Lisbon"]


@pytest.mark.parametrize(
    ("is_approved", "result", "record"),
    [(True, "Refunded.", "Allowed by reviewer."), (False, "Not now.", "Refused by reviewer: Not now.")],
)
def test_a_person_rules_on_a_stopped_guard(is_approved, result, record, memory, llm, scripted_model):
    agent = Agent("helper", model=llm, tools=[guard(memory, refund, ACTIVE, ask=True)])
    scripted_model.script(ToolCall("refund"))
    paused = run(agent, "Go.")
    assert "anyway?" in question_of(*paused.interruptions)

    run(agent, ruled(agent, paused, is_approved))
    assert scripted_model.requests[-1].texts("tool") == [result]
    _, ruling = memory.decisions()
    assert ruling.summary.startswith(record)


def test_a_guard_whose_needs_hold_asks_nobody(memory, llm, scripted_model):
    memory.set("user", "status", "active")
    scripted_model.script(ToolCall("refund"))
    assert not run(
        Agent("a", model=llm, tools=[guard(memory, refund, ACTIVE, ask=True)]), "Go."
    ).interruptions
    assert (scripted_model.requests[-1].texts("tool"), len(memory.decisions())) == (["Refunded."], 1)


def test_an_approval_counts_only_for_the_question_that_was_asked(memory, llm, scripted_model):
    agent = Agent("helper", model=llm, tools=[guard(memory, refund, ACTIVE, ask=True)])
    scripted_model.script(ToolCall("refund"), ToolCall("refund"))
    paused = run(agent, "Go.")
    state = paused.to_state()
    state.approve(*paused.interruptions, always_approve=True)
    run(agent, state)
    first, second = scripted_model.requests[-1].texts("tool")
    assert first == "Refunded."
    assert "did not run" in second
