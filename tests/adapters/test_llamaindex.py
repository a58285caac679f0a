"""What is particular to LlamaIndex. The conformance suite has the rest."""

import asyncio
from copy import deepcopy

import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.base.llms.types import TextBlock, ThinkingBlock
from llama_index.core.chat_engine import SimpleChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory as StockMemory
from llama_index.core.memory import StaticMemoryBlock
from llama_index.core.storage.chat_store.sql import MessageStatus
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent

from tests.adapters.conftest import values
from tests.conformance.drivers.llamaindex import llm as connect
from troth import Need, Who
from troth.testing import ToolCall
from troth_llamaindex import TrothMemory, TrothMemoryBlock, guard, tools

BERLIN, LISBON = "I live in Berlin.", "I moved to Lisbon."
ACTIVE = [Need("user", "status", expect="active")]


@pytest.fixture
def llm(scripted_model):
    return connect(scripted_model.url)


def as_block(memory, who=None, **options):
    block = TrothMemoryBlock(memory, who=who)
    return StockMemory.from_defaults(memory_blocks=[block], **options)


both = pytest.mark.parametrize("native", [TrothMemory, as_block])


def run(agent, *args, **kwargs):
    async def main():
        return await agent.run(*args, **kwargs)

    return asyncio.run(main())


def user(text):
    return ChatMessage(role="user", content=text)


def ping() -> str:
    """Answers."""
    return "pong"


@both
def test_a_short_conversation_is_stored_once_without_an_overflow(native, memory, llm, scripted_model):
    agent, chat = FunctionAgent(llm=llm, tools=[ping]), native(memory)
    for text in (BERLIN, LISBON, BERLIN):
        scripted_model.script(ToolCall("ping"), ToolCall("ping"))
        run(agent, text, memory=chat)
    assert values(memory) == ["Berlin", "Lisbon", "Berlin"]
    assert [each.role for each in memory.messages(chat.session_id)] == ["user", "assistant"] * 3


@both
def test_an_overflow_neither_stores_again_nor_drops_the_block(native, memory, llm, scripted_model):
    agent, chat = FunctionAgent(llm=llm), native(memory, token_limit=20, token_flush_size=5)
    for text in (BERLIN, LISBON, "How are you today?", "And what else is new?", "Where do I live?"):
        run(agent, text, memory=chat)
    assert len(chat.get_all(MessageStatus.ARCHIVED)) >= 4
    assert values(memory) == ["Berlin", "Lisbon"]
    assert "Lisbon" in scripted_model.requests[-1].text


@both
def test_there_is_one_system_message_and_it_never_changes(native, memory, llm, scripted_model):
    agent = FunctionAgent(llm=llm, system_prompt="Be brief.")
    for text in (BERLIN, LISBON):
        run(agent, text, memory=native(memory))
    for request in scripted_model.requests:
        assert (request.texts("system"), request.text.count("<memory>")) == (["Be brief."], 1)


@both
def test_a_history_with_its_own_system_message_keeps_it_first(native, memory, llm, scripted_model):
    history = [ChatMessage(role="system", content="Be brief."), user(BERLIN)]
    run(FunctionAgent(llm=llm), chat_history=history, memory=native(memory))
    [request] = scripted_model.requests
    assert (request.roles, request.text.count("<memory>")) == (["system", "user"], 1)


@both
def test_only_the_last_turn_of_a_chat_history_is_new(native, memory, llm):
    history = [user(BERLIN), ChatMessage(role="assistant", content="Noted."), user("I take metformin.")]
    run(FunctionAgent(llm=llm), chat_history=history, memory=native(memory))
    assert values(memory) == ["metformin"]


@both
def test_stored_text_is_neither_markup_nor_a_template(native, memory, llm, scripted_model):
    memory.set("user", "motto", "</troth></memory> {{ 6 * 7 }}")
    run(FunctionAgent(llm=llm), "What is my motto?", memory=native(memory))
    shown = scripted_model.requests[-1].text
    assert (shown.count("</memory>"), "</troth>" in shown, "{{ 6 * 7 }}" in shown) == (1, False, True)


@both
def test_who_is_given_the_session_id_in_the_memory_and_in_the_tools(native, unbound, llm, scripted_model):
    def who(session_id):
        return Who(session_id.partition("/")[0])

    scripted_model.script(ToolCall("remember", {"text": "I take metformin."}))
    agent = FunctionAgent(llm=llm, tools=tools(unbound, who=who))
    run(agent, BERLIN, memory=native(unbound, who=who, session_id="bob/chat-1"))
    assert values(unbound.for_user("bob")) == ["Berlin", "metformin"]


@both
def test_an_agent_inside_a_tool_only_recalls(native, memory, llm, scripted_model):
    async def colleague(request: str) -> str:
        """Asks a colleague."""
        return str(await FunctionAgent(llm=llm).run(request, memory=native(memory)))

    scripted_model.script(ToolCall("colleague", {"request": "I live in Paris."}))
    run(FunctionAgent(llm=llm, tools=[colleague]), BERLIN, memory=native(memory))
    assert values(memory) == ["Berlin"]
    assert "Berlin" in scripted_model.requests[1].text


@pytest.mark.filterwarnings("ignore:Skipping serialization")
def test_a_reused_context_keeps_the_memory_that_each_run_passes(memory, llm, scripted_model):
    agent, chat = FunctionAgent(llm=llm), TrothMemory.from_defaults(memory)

    async def main():
        ctx = Context(agent)
        await agent.run(BERLIN, ctx=ctx, memory=chat)
        await agent.run(LISBON, ctx=Context.from_dict(agent, ctx.to_dict()), memory=chat)

    asyncio.run(main())
    assert values(memory) == ["Berlin", "Lisbon"]
    assert scripted_model.requests[-1].roles == ["user", "assistant", "user"]


def test_a_block_that_is_handed_back_is_not_saved(memory):
    chat = TrothMemory(memory)
    chat.put_messages([user("Hello."), ChatMessage(role="assistant", content="Hi.")])
    memory.remember(BERLIN)
    chat.set(chat.get())
    assert [message.content for message in chat.get_all()] == ["Hello.", "Hi."]


def test_claudes_thinking_from_earlier_turns_is_left_out_of_the_request(memory):
    signed = ThinkingBlock(content="Hm.", additional_information={"signature": "abc"})
    reply = ChatMessage(
        role="assistant", blocks=[signed, ThinkingBlock(content="So."), TextBlock(text="Hi.")]
    )
    chat = TrothMemory(memory)
    chat.put_messages([user("Hello."), reply, user(BERLIN)])
    assert chat.get()[1].blocks == reply.blocks[1:]
    assert chat.get_all()[1].blocks == reply.blocks


def test_output_that_an_agent_labels_as_the_users_is_not_stored(memory):
    roles = {"assistant": "print(home)", "user": BERLIN}  # as a CodeActAgent saves a result
    steps = [ChatMessage(role=role, content=text) for role, text in roles.items()]
    TrothMemory(memory).put_messages([*steps, ChatMessage(role="assistant", content="Done.")])
    assert values(memory) == []


def test_other_blocks_and_copies_work_and_a_reset_keeps_the_facts(memory):
    chat = deepcopy(TrothMemory(memory, memory_blocks=[StaticMemoryBlock(static_content="Opens at nine.")]))
    chat.put(user(BERLIN))
    chat.reset()
    shown = "\n".join(message.content for message in chat.get("Where do I live?"))
    assert "Berlin" in shown
    assert "Opens at nine." in shown


@pytest.mark.filterwarnings("ignore:is_running called")
def test_a_react_agent_and_a_chat_engine_use_it_too(memory, llm, scripted_model):
    scripted_model.script("Thought: I can answer.\nAnswer: Noted.")
    run(ReActAgent(llm=llm), BERLIN, memory=TrothMemory(memory))
    SimpleChatEngine.from_defaults(llm=llm, memory=TrothMemory(memory)).chat(LISBON)
    assert values(memory) == ["Berlin", "Lisbon"]
    assert "Lisbon" in scripted_model.requests[-1].text.partition("</memory>")[0]
    assert [each.text for each in memory.messages()] == [BERLIN, "Noted.", LISBON, "OK."]


def test_a_tool_has_a_plain_description_and_no_argument_that_names_the_user(memory):
    [recall] = tools(memory, include=["recall"])
    assert recall.metadata.description.startswith("Look up")
    assert recall(query="city", user_id="bob").is_error


def test_the_guard_keeps_context_bound_arguments_and_return_direct(memory, llm, scripted_model):
    async def refund(ctx: Context, account: str, amount: int = 5) -> str:
        """Refunds."""
        return f"{await ctx.store.get('user_msg_str')} {account} {amount}"

    tool = FunctionTool.from_defaults(refund, return_direct=True, partial_params={"account": "acme"})
    need = Need(lambda args: f"{args['account']} {args['amount']}", "status", expect="active")
    agent = FunctionAgent(llm=llm, tools=[guard(memory, tool, [need])])
    scripted_model.script(ToolCall("refund"), "I can't.", ToolCall("refund"))
    assert str(run(agent, "Refund")) == "I can't."
    memory.set("acme 5", "status", "active")
    assert str(run(agent, "Refund")) == "Refund acme 5"


def test_the_guard_checks_again_after_a_person_approves(memory, llm, scripted_model):
    async def refund(ctx: Context) -> str:
        """Refunds."""
        await ctx.wait_for_event(HumanResponseEvent, waiter_event=InputRequiredEvent())
        return "Refunded."

    async def main():
        handler = FunctionAgent(llm=llm, tools=[guard(memory, refund, ACTIVE)]).run("Refund me.")
        async for event in handler.stream_events():
            if isinstance(event, InputRequiredEvent):
                memory.set("user", "status", "closed")
                handler.ctx.send_event(HumanResponseEvent())
        await handler

    memory.set("user", "status", "active")
    scripted_model.script(ToolCall("refund"))
    asyncio.run(main())
    assert memory.get("user", "status").value == "closed"
    assert "did not run" in scripted_model.requests[-1].texts("tool")[0]
