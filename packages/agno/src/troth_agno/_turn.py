"""Whose turn it is in Agno, and which words are theirs."""

import re
from collections.abc import Sequence
from typing import Any

from agno.models.message import Message
from agno.run import RunContext

from troth.kit import Bridge, Said, User, caller, unanswered

_TOOL_RUNNERS = ("agno.models.base", "agno.tools.function", "agno.team._default_tools")
_APPENDED = re.compile(r"\n\n(?:Use the following references from the knowledge base|<additional context>)")


def user_of(bridge: Bridge, run_context: RunContext | None, user_id: str | None = None) -> User:
    return bridge.user(run_context, user_id=user_id or (run_context and run_context.user_id) or None)


def input_of_this_run() -> list[Said] | None:
    """The user's new words, or None if the recall in progress isn't Agno's own.

    A store is given the input only as one text, with a transcript's roles gone, so this asks the caller.
    """
    prompt = caller("agno.agent._messages", "agno.team._messages")
    if prompt is None or "input" not in prompt:
        return None
    speaker = prompt.get("agent") or prompt.get("team")
    if getattr(speaker, "team_id", None) or getattr(speaker, "parent_team_id", None) or _written_by_a_model():
        return []
    return new_turn(_messages(prompt["input"]))


def new_turn(messages: Sequence[Message]) -> list[Said]:
    """The user's messages since the last reply, without the knowledge and dependencies that Agno appends."""
    return [
        Said(_APPENDED.split(text_of(each.content))[0], each.id)
        for each in unanswered(messages, lambda each: each.role == "assistant")
        if each.role == "user" and not each.from_history
    ]


def _written_by_a_model() -> bool:
    """So it is inside another agent's tool, and may be past a workflow's first step."""
    step_input = (caller("agno.workflow.step") or {}).get("step_input")
    return caller(*_TOOL_RUNNERS) is not None or bool(step_input and step_input.previous_step_outputs)


def _messages(given: Any) -> list[Message]:
    """An input is a message, a list of them, or one message's content. Structured data is nobody's words."""
    items = given if isinstance(given, list) else [given]
    messages = [
        Message.model_validate(each)
        for each in items
        if isinstance(each, Message) or (isinstance(each, dict) and "role" in each)
    ]
    return messages or [Message(role="user", content=text_of(items))]


def text_of(content: str | list[Any] | None) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (
        each["text"] if isinstance(each, dict) and each.get("type") == "text" else each for each in parts
    )
    return "\n".join(text for text in texts if isinstance(text, str))
