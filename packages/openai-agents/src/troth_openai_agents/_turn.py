"""Whose turn it is in the Agents SDK, and which words are theirs."""

from collections.abc import Sequence
from typing import Any

from agents import TResponseInputItem

from troth.kit import Bridge, Said, User, unanswered, user_id_in

PROMPT_ROLES = ("system", "developer")


def user_of(bridge: Bridge, context: Any) -> User:
    """The SDK has no place for a user but `context`, the app's own object that `Runner.run` was given."""
    return bridge.user(context, user_id=user_id_in(context))


def role_of(item: TResponseInputItem) -> object:
    return item.get("role")


def text_of(item: TResponseInputItem) -> str:
    content: Any = item.get("content")
    return content if isinstance(content, str) else "\n".join(p["text"] for p in content if "text" in p)


def query_of(items: Sequence[TResponseInputItem]) -> str:
    return next((text_of(item) for item in reversed(items) if role_of(item) == "user"), "")


def new_turn(items: Sequence[TResponseInputItem]) -> list[Said]:
    """The user's unanswered messages. Any before them are a transcript that the caller brought."""
    latest = unanswered(items, lambda item: role_of(item) not in ("user", *PROMPT_ROLES))
    return [Said(text_of(item)) for item in latest if role_of(item) == "user"]
