"""Finds a turn's user and new messages in Agno."""

import re
from collections.abc import Sequence
from typing import Any

from agno.models.message import Message
from agno.run import RunContext

from troth.kit import Bridge, Said, User, unanswered

_APPENDED = re.compile(r"\n\n(?:Use the following references from the knowledge base|<additional context>)")


def user_of(
    bridge: Bridge, run_context: RunContext | None, user_id: str | None = None, session_id: str | None = None
) -> User:
    return bridge.user(
        run_context,
        user_id=user_id or (run_context and run_context.user_id) or None,
        thread=session_id or (run_context and run_context.session_id),
    )


def said(message: Message) -> Said:
    """A user's message goes without the knowledge and dependencies that Agno appends."""
    text = text_of(message.content)
    if message.role == "tool":
        return Said(text, message.id, role="tool", name=message.tool_name)
    if message.role == "user":
        return Said(_APPENDED.split(text)[0], message.id)
    return Said(text, message.id, role="assistant")


def new_turn(messages: Sequence[Message], role: str = "user") -> list[Said]:
    """The user's messages, or the tools' results, since the last reply."""
    latest = unanswered(messages, lambda each: each.role == "assistant")
    return [said(each) for each in latest if each.role == role and not each.from_history]


def as_messages(given: Any, run_id: str) -> list[Message]:
    """An input is a message, a list of them, or one message's content. Structured data is skipped.

    A message without an id takes the run's, which is the same when Agno retries.
    """
    items = given if isinstance(given, list) else [given]
    messages = [
        each if isinstance(each, Message) else Message.model_validate({"id": f"{run_id}/{at}", **each})
        for at, each in enumerate(items)
        if isinstance(each, Message) or (isinstance(each, dict) and "role" in each)
    ]
    return messages or [Message(id=run_id, role="user", content=text_of(items))]


def text_of(content: str | list[Any] | None) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (
        each["text"] if isinstance(each, dict) and each.get("type") in ("text", "input_text") else each
        for each in parts
    )
    return "\n".join(text for text in texts if isinstance(text, str))
