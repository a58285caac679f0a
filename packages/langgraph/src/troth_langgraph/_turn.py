"""Finds a turn's user and new messages in LangGraph."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime, get_runtime

from troth.kit import Bridge, Said, User, unanswered, user_id_in
from troth_langgraph._compat import is_summary, outer_nodes


def current_run() -> tuple[Runtime[Any], dict[str, Any]]:
    """The `Runtime` and the `configurable` of the run in progress. Both are empty outside a graph."""
    try:
        return get_runtime() or Runtime(), get_config()["configurable"]
    except (RuntimeError, KeyError):
        return Runtime(), {}


def native_id(runtime: Runtime[Any], configurable: dict[str, Any]) -> object:
    signed_in = runtime.server_info and runtime.server_info.user
    ids = (
        signed_in.identity if signed_in else None,  # first, since a server's client chooses the other two
        user_id_in(runtime.context),
        configurable.get("user_id"),
    )
    return next((each for each in ids if each is not None), None)


def user_of(bridge: Bridge, otherwise: str | None = None) -> User:
    """The user of the run in progress. `who` is given its `Runtime`."""
    runtime, configurable = current_run()
    native = native_id(runtime, configurable)
    user = bridge.user(
        runtime, user_id=otherwise if native is None else native, thread=configurable.get("thread_id")
    )
    # If a tool call began before any Troth memory was open, only the node's default name shows it.
    return replace(user, captures=False) if "tools" in _outer_nodes(runtime) else user


def text_of(message: BaseMessage) -> str:
    """`message.text` would run the last word of one part into the first of the next."""
    if isinstance(message.content, str):
        return message.content
    return "\n".join(part["text"] for part in message.content_blocks if part["type"] == "text")


def said(message: BaseMessage) -> Said:
    if isinstance(message, HumanMessage):
        return Said(text_of(message), message.id)
    if isinstance(message, ToolMessage):
        return Said(text_of(message), message.id or message.tool_call_id, role="tool", name=message.name)
    return Said(text_of(message), message.id, role="assistant", name=message.name)


def new_turn(state: Sequence[BaseMessage], user: User, *, is_a_node: bool = False) -> list[Said]:
    """The user's last messages, and the last tool results.

    Only these, because a transcript that the caller keeps gets new ids on each run.
    """
    messages = list(state)
    results = [each for each in unanswered(messages, _is_a_reply) if isinstance(each, ToolMessage)]
    # In a larger graph, other agents may have spoken since the user did.
    if is_a_node or _outer_nodes(current_run()[0]):
        while messages and not _is_from(user, messages[-1]):
            messages.pop()
        if results and messages and messages[-1].id is None:
            messages = []  # it was stored before the tool call, and has no id to keep it to one copy
    return [
        *(said(each) for each in unanswered(messages, _is_a_reply) if _is_from(user, each)),
        *map(said, results),
    ]


def final_reply(
    request: Sequence[BaseMessage], result: Sequence[BaseMessage], *, is_structured: bool = False
) -> list[Said]:
    """The final reply, under its question's id, since a retry or a replay changes the reply's own id."""
    reply = next((each for each in result if isinstance(each, AIMessage)), None)
    if reply is None or reply.invalid_tool_calls or (reply.tool_calls and not is_structured):
        return []
    text = json.dumps(reply.tool_calls[0]["args"], ensure_ascii=False) if reply.tool_calls else text_of(reply)
    question = next((each.id for each in reversed(request) if isinstance(each, HumanMessage)), None)
    return [Said(text, question or reply.id, role="assistant", name=reply.name)]


def _outer_nodes(runtime: Runtime[Any]) -> list[str]:
    return outer_nodes(runtime.execution_info.checkpoint_ns) if runtime.execution_info else []


def _is_a_reply(message: BaseMessage) -> bool:
    return isinstance(message, AIMessage)


def _is_from(user: User, message: BaseMessage) -> bool:
    """Summaries and other agents' reports are human messages too, so check the marker and the name."""
    return isinstance(message, HumanMessage) and not is_summary(message) and user.goes_by(message.name)
