"""Finds a turn's user and new messages in the Agents SDK."""

from collections.abc import Sequence
from typing import Any

from agents import RunResult, RunResultStreaming, ToolCallItem, ToolCallOutputItem, TResponseInputItem

from troth.kit import Bridge, Said, User, reply_of, unanswered, user_id_in

PROMPT_ROLES = ("system", "developer")


def user_of(bridge: Bridge, context: Any, thread: str | None = None) -> User:
    """The SDK has no place for a user but `context`, the app's own object that `Runner.run` was given."""
    return bridge.user(context, user_id=user_id_in(context), thread=thread)


def role_of(item: TResponseInputItem) -> object:
    return item.get("role")


def text_of(item: TResponseInputItem, field: str = "content") -> str:
    content: Any = item.get(field) or ""
    if not isinstance(content, list | tuple):
        return content if isinstance(content, str) else ""
    return "\n".join(part["text"] for part in content if "text" in part)


def said(item: TResponseInputItem) -> Said:
    if role_of(item) == "user":
        return Said(text_of(item))
    if str(item.get("type")).endswith("_output"):
        return Said(text_of(item, "output"), role="tool")
    return Said(text_of(item) if role_of(item) == "assistant" else "", role="assistant")


def new_turn(items: Sequence[TResponseInputItem]) -> list[Said]:
    """The user's unanswered messages. Any before them are a transcript that the caller brought."""
    latest = unanswered(items, lambda item: role_of(item) not in ("user", *PROMPT_ROLES))
    return [said(item) for item in latest if role_of(item) == "user"]


def outcome(result: RunResult | RunResultStreaming) -> list[Said]:
    """The run's tool results and its final output. A resumed run repeats results, so they go by their ids."""
    calls = (each for each in result.new_items if isinstance(each, ToolCallItem))
    names = {each.call_id: each.tool_name for each in calls}
    found = [
        Said(text_of(each.to_input_item(), "output"), each.call_id, role="tool", name=names.get(each.call_id))
        for each in result.new_items
        if isinstance(each, ToolCallOutputItem)
    ]
    return [*found, *reply_of(result.final_output)]
