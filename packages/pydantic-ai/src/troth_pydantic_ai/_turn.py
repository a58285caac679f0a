"""Finds a turn's user and new messages in Pydantic AI."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai import DeferredToolRequests, RunContext
from pydantic_ai.messages import (
    BinaryContent,
    ModelRequest,
    TextContent,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)

from troth.kit import Bridge, Said, User, reply_of, unanswered


def user_of(bridge: Bridge, ctx: RunContext[Any]) -> User:
    return bridge.user(ctx, user_id=ctx.user_id, thread=ctx.conversation_id)


def text_of(content: str | Sequence[UserContent]) -> str:
    parts = [content] if isinstance(content, str) else content
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def new_turn(ctx: RunContext[Any]) -> list[Said]:
    """The prompt. A resumed run has none, and a UI adapter leaves it at the end of the history."""
    if ctx.prompt is not None:
        return [Said(text_of(ctx.prompt))]
    return [
        Said(text_of(part.content), part.timestamp.isoformat())
        for request in unanswered(ctx.messages, lambda each: not isinstance(each, ModelRequest))
        if not any(isinstance(part, ToolReturnPart) for part in request.parts)  # tools add user parts too
        for part in request.parts
        if isinstance(part, UserPromptPart)
    ]


def tool_result(part: ToolReturnPart) -> Said:
    id = f"{part.tool_call_id} {part.timestamp.isoformat()}"  # some servers repeat a call's id
    return Said(part.model_response_str(), id, role="tool", name=part.tool_name)


def final_reply(output: object) -> list[Said]:
    """The run's output, as its validators left it."""
    return [] if isinstance(output, DeferredToolRequests | BinaryContent) else reply_of(output)
