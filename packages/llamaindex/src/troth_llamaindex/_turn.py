"""Finds a turn's user and new messages in LlamaIndex."""

import re
from collections.abc import Sequence
from typing import Any

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.workflow import Context
from workflows.errors import WorkflowRuntimeError

from troth.kit import Bridge, Said, User, unanswered

_REASONING = re.compile(r"\A(?=Thought: )(?:.*\n)?Thought: .*?\nAnswer[^:\n]*: ", re.DOTALL)
"""What a `ReActAgent` saves ahead of its answer."""


def user_of(bridge: Bridge, session_id: str | None) -> User:
    """LlamaIndex has no user id, only the chat's."""
    return bridge.user(session_id, thread=session_id)


def store_of_this_run() -> Any:
    """The state of the agent's context, or None outside a run."""
    try:
        return Context.get_step_context().store
    except WorkflowRuntimeError:
        return None


async def session_of_this_run() -> str | None:
    store = store_of_this_run()
    chat = None if store is None else await store.get("memory", default=None)
    return getattr(chat, "session_id", None)


def is_system(message: ChatMessage) -> bool:
    return message.role in ("system", "developer")


def text_of(message: ChatMessage) -> str:
    return "\n".join(part.text for part in message.blocks if isinstance(part, TextBlock))


def query_of(messages: Sequence[ChatMessage]) -> str:
    return next((text_of(each) for each in reversed(messages) if each.role == "user"), "")


def new_turn(messages: Sequence[ChatMessage]) -> list[Said]:
    """The user's unanswered messages. An earlier one is a replay, or the output of a `CodeActAgent`."""
    latest = unanswered(messages, lambda each: each.role not in ("user", "system"))
    return [Said(text_of(each)) for each in latest if each.role == "user"]


def as_said(messages: Sequence[ChatMessage]) -> list[Said]:
    """One for each message but the system's."""
    tools = {id: name for each in messages for id, name in _calls(each).items()}
    return [
        Said(text_of(each))
        if each.role == "user"
        else Said(text_of(each), role="tool", name=tools.get(each.additional_kwargs.get("tool_call_id")))
        if each.role in ("tool", "function")
        else Said(_REASONING.sub("", text_of(each)), role="assistant")
        for each in messages
        if not is_system(each)
    ]


def ends_in_a_reply(messages: Sequence[ChatMessage]) -> bool:
    return bool(messages) and messages[-1].role == "assistant" and not _calls(messages[-1])


def outcome(steps: Sequence[ChatMessage]) -> list[Said]:
    """The tools' results among a turn's steps, and its final reply if that has come."""
    said = as_said(steps)
    return [each for each in said if each.role == "tool"] + (said[-1:] if ends_in_a_reply(steps) else [])


def _calls(message: ChatMessage) -> dict[str | None, str]:
    """The name of each tool that it calls, by the call's id. Some clients keep OpenAI's own objects."""
    calls = {part.tool_call_id: part.tool_name for part in message.blocks if isinstance(part, ToolCallBlock)}
    for call in message.additional_kwargs.get("tool_calls") or ():
        fields = call if isinstance(call, dict) else call.model_dump()
        calls.setdefault(fields.get("id"), (fields.get("function") or fields).get("name", ""))
    return calls
