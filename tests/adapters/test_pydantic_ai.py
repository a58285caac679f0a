"""What is particular to Pydantic AI. The conformance suite has the rest."""

import asyncio

import pytest
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    DeferredToolRequests,
    DeferredToolResults,
    RunContext,
    Tool,
    ToolDenied,
    ToolReturn,
)
from pydantic_ai.messages import BinaryContent, ModelRequest, ModelResponse, TextContent, TextPart

from tests.adapters.conftest import stored, values
from tests.conformance.clients.pydantic_ai import client
from tests.conformance.drivers.pydantic_ai import llm as connect
from troth import Need, Who
from troth.testing import ScriptedAnthropic, ScriptedResponses, Setup, ToolCall
from troth_pydantic_ai import TrothMemory, guard, tools

BERLIN, LISBON = "I live in Berlin.", "I moved to Lisbon."
ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def llm(scripted_model):
    return connect(scripted_model.url)


def run(agent, *args, **kwargs):
    return asyncio.run(agent.run(*args, **kwargs))


def refund(account: str) -> str:
    """Refunds."""
    return "Refunded."


def test_the_block_is_in_neither_the_system_prompt_nor_the_history(memory, llm, scripted_model):
    agent = Agent(llm, system_prompt="Be brief.", capabilities=[TrothMemory(memory)])
    result = run(agent, LISBON, message_history=run(agent, BERLIN).all_messages())
    for request in scripted_model.requests:
        assert (request.texts("system"), request.text.count("<memory>")) == (["Be brief."], 1)
    assert b"<memory>" not in result.all_messages_json()


@pytest.mark.parametrize(("status", "answer"), [("active", "Refunded."), ("closed", "did not run")])
def test_a_resumed_run_has_no_prompt_and_the_guard_checks_then(status, answer, memory, llm, scripted_model):
    tool = guard(memory, Tool(refund, requires_approval=True), ACTIVE)
    agent = Agent(
        llm, tools=[tool], output_type=[str, DeferredToolRequests], capabilities=[TrothMemory(memory)]
    )
    memory.set("user", "status", "active")
    scripted_model.script(ToolCall("refund", {"account": "acme"}))
    paused = run(agent, BERLIN)
    assert memory.decisions() == []

    memory.set("user", "status", status)
    approval = DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
    run(agent, message_history=paused.all_messages(), deferred_tool_results=approval)
    request = scripted_model.requests[-1]
    assert request.roles[:3] == ["user", "assistant", "tool"]
    assert answer in request.texts("tool")[0]
    assert status in request.text.rpartition("<memory>")[2]
    assert stored(memory) == [("user", BERLIN), ("assistant", "OK.")]


def test_a_prompt_at_the_end_of_the_history_is_stored_once(memory, llm):
    said = ModelRequest.user_text_prompt
    history = [said(BERLIN), ModelResponse([TextPart("Noted.")]), said("I take metformin.")]
    for _ in range(2):
        run(Agent(llm, capabilities=[TrothMemory(memory)]), message_history=history)
    assert values(memory) == ["metformin"]


def test_content_that_a_tool_adds_is_not_the_users(memory, llm, scripted_model):
    def look_up() -> ToolReturn:
        """Searches."""
        return ToolReturn("Found.", content="I live in Quito.")

    agent = Agent(llm, tools=[look_up], capabilities=[TrothMemory(memory)])
    scripted_model.script(ToolCall("look_up"))
    run(agent, message_history=run(agent, BERLIN).all_messages()[:-1])
    assert "Quito" in scripted_model.requests[-1].text
    assert values(memory) == ["Berlin"]


def test_only_the_text_of_a_mixed_prompt_is_stored(memory, llm):
    prompt = [BERLIN, BinaryContent(b"\x89PNG", media_type="image/png"), TextContent("I take metformin.")]
    run(Agent(llm, capabilities=[TrothMemory(memory)]), prompt)
    assert values(memory) == ["Berlin", "metformin"]


def test_a_delegate_inherits_the_user_and_recalls_but_stores_nothing(unbound, llm, scripted_model):
    child = Agent(llm, capabilities=[TrothMemory(unbound)])

    async def hand_off(request: str) -> str:
        """Hands off."""
        return (await child.run(request)).output

    lead = Agent(llm, output_type=hand_off, capabilities=[TrothMemory(unbound)])
    scripted_model.script(ToolCall("final_result", {"request": "I live in Paris."}))

    async def main():
        await lead.run(BERLIN, user_id="bob")
        await child.run("I take metformin.", user_id="bob")

    asyncio.run(main())
    assert "Berlin" in scripted_model.requests[1].text
    assert values(unbound.for_user("bob")) == ["Berlin", "metformin"]


def test_delegates_that_a_tool_runs_side_by_side_store_nothing(memory, llm, scripted_model):
    child = Agent(llm, capabilities=[TrothMemory(memory)])

    async def ask_around(request: str) -> int:
        """Asks colleagues."""
        return len(await asyncio.gather(child.run(request), child.run(request)))

    scripted_model.script(ToolCall("ask_around", {"request": "I live in Paris."}))
    run(Agent(llm, tools=[ask_around]), "Ask.")
    assert (len(scripted_model.requests), values(memory)) == (4, [])


def test_run_stream_captures_and_who_reads_the_deps(unbound, llm, scripted_model):
    agent = Agent(llm, deps_type=str, capabilities=[TrothMemory(unbound, who=lambda ctx: Who(ctx.deps))])

    async def main():
        async with agent.run_stream(BERLIN, deps="bob") as result:
            await result.get_output()

    asyncio.run(main())
    assert values(unbound.for_user("bob")) == ["Berlin"]
    assert "<memory>" in scripted_model.requests[0].text


def test_repeated_refusals_and_mistakes_do_not_end_the_run(memory, llm, scripted_model):
    agent = Agent(llm, tools=[*tools(memory), guard(memory, refund, ACTIVE)])
    scripted_model.script(*[ToolCall("refund", {"account": "acme"}), ToolCall("history")] * 3, "Sorry.")
    assert run(agent, "Go.").output == "Sorry."
    assert len(scripted_model.requests[-1].texts("tool")) == 6


def test_arguments_that_are_not_an_object_go_back_to_the_model(memory, llm, scripted_model):
    scripted_model.script(ToolCall("recall", ["city"]), "Sorry.")
    assert run(Agent(llm, tools=tools(memory)), "Go.").output == "Sorry."


class Order(BaseModel):
    account: str


def with_context(ctx: RunContext[str], account: str, /, amount: int = 5) -> str:
    return f"{ctx.deps} {account} {amount}"


async def with_model(order: Order) -> str:
    return f"clerk {order.account} 5"


@pytest.mark.parametrize("function", [with_context, with_model])
def test_the_guard_keeps_the_signature_and_the_settings(function, memory, llm, scripted_model):
    tool = Tool(function, name="refund", sequential=True, timeout=30, metadata={"risk": "high"})
    guarded = guard(memory, tool, [Need(lambda args: args["account"], "status")])
    assert (guarded.tool_def, tool.function) == (tool.tool_def, function)
    memory.set("acme", "status", "active")
    scripted_model.script(*[ToolCall("refund", {"account": account}) for account in ("acme", "other")])
    run(Agent(llm, deps_type=str, tools=[guarded]), "Go.", deps="clerk")
    allowed, refused = scripted_model.requests[-1].texts("tool")
    assert allowed == "clerk acme 5"
    assert "did not run" in refused


def test_a_structured_reply_is_stored_as_json_and_the_next_prompt_gets_the_block(memory, llm, scripted_model):
    agent = Agent(llm, output_type=Order, capabilities=[TrothMemory(memory, capture="all")])
    scripted_model.script(*[ToolCall("final_result", {"account": "acme"})] * 2)
    run(agent, LISBON, message_history=run(agent, BERLIN).all_messages())
    reply = ("assistant", '{"account":"acme"}')
    assert stored(memory) == [("user", BERLIN), reply, ("user", LISBON), reply]
    assert scripted_model.requests[-1].texts("user")[-1].startswith("<memory>")


def test_a_chains_block_is_not_saved_with_the_instructions(memory):
    with ScriptedResponses() as model:
        llm = client(Setup(memory, model.url, provider="responses-chained"))
        agent = Agent(llm, instructions="Be brief.", capabilities=[TrothMemory(memory)])
        result = run(agent, LISBON, message_history=run(agent, BERLIN).all_messages())
    assert (model.requests[-1].chained, "<memory>" in model.requests[-1].system) == (True, True)
    assert b"<memory>" not in result.all_messages_json()


def test_claudes_message_thread_is_turned_off_in_words(memory, caplog):
    with ScriptedAnthropic() as model:
        agent = Agent(
            client(Setup(memory, model.url, provider="anthropic")), capabilities=[TrothMemory(memory)]
        )
        run(agent, BERLIN, model_settings={"anthropic_previous_message_id": "auto"})
    assert "thread" not in model.requests[-1].sent
    assert "Chaining with anthropic_previous_message_id is off" in caplog.text


def asking(llm, *toolbox):
    return Agent(llm, tools=toolbox, output_type=[str, DeferredToolRequests])


def resume(agent, paused, answer):
    [id] = [call.tool_call_id for call in paused.output.approvals]
    results = DeferredToolResults(approvals={id: answer}, answered_by={id: "dana"})
    return run(agent, message_history=paused.all_messages(), deferred_tool_results=results)


@pytest.mark.parametrize(("answer", "city"), [(True, "Lisbon"), (False, "Berlin")])
def test_a_person_rules_on_a_held_change(answer, city, memory, llm, scripted_model):
    memory.remember(BERLIN)
    agent = asking(llm, *tools(memory, ask=True))
    scripted_model.script(ToolCall("remember", {"text": LISBON}))
    paused = run(agent, "Go.")
    assert '"Lisbon", which ends "Berlin"' in next(iter(paused.output.metadata.values()))["question"]

    assert resume(agent, paused, answer).output == "OK."
    assert (memory.get("user", "city").value, memory.pending()) == (city, [])
    assert values(memory) == ["Berlin", "Lisbon"]


@pytest.mark.parametrize(
    ("answer", "result", "record"),
    [(True, "Refunded.", "Allowed by dana."), (ToolDenied("No."), "No.", "Refused by dana: No.")],
)
def test_a_person_rules_on_a_stopped_guard(answer, result, record, memory, llm, scripted_model):
    agent = asking(llm, guard(memory, refund, ACTIVE, ask=True))
    scripted_model.script(ToolCall("refund", {"account": "acme"}))
    resume(agent, run(agent, "Go."), answer)
    assert scripted_model.requests[-1].texts("tool") == [result]
    _, ruling = memory.decisions()
    assert ruling.summary.startswith(record)


def test_a_tools_own_approval_does_not_answer_the_guards_question(memory, llm, scripted_model):
    agent = asking(llm, guard(memory, Tool(refund, requires_approval=True), ACTIVE, ask=True))
    scripted_model.script(ToolCall("refund", {"account": "acme"}))
    again = resume(agent, run(agent, "Go."), True)
    assert "anyway?" in str(again.output.metadata)
    resume(agent, again, True)
    assert scripted_model.requests[-1].texts("tool") == ["Refunded."]


def test_a_write_that_was_denied_before_it_ran_is_never_made(memory, llm, scripted_model):
    [remember] = tools(memory, include=["remember"], ask=True)
    remember.requires_approval = True
    agent = asking(llm, remember)
    scripted_model.script(ToolCall("remember", {"text": BERLIN}))
    assert resume(agent, run(agent, "Go."), False).output == "OK."
    assert values(memory) == []
