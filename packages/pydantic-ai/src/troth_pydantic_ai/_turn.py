"""Whose turn it is in Pydantic AI, and which words are theirs."""

from collections.abc import Sequence
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai._output import in_output_pipeline
from pydantic_ai._run_context import get_current_run_context
from pydantic_ai.messages import ModelRequest, TextContent, ToolReturnPart, UserContent, UserPromptPart

from troth.kit import Bridge, Said, User, unanswered


def user_of(bridge: Bridge, ctx: RunContext[Any]) -> User:
    return bridge.user(ctx, user_id=ctx.user_id)


def text_of(content: str | Sequence[UserContent]) -> str:
    parts = [content] if isinstance(content, str) else content
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def runs_as_a_tool() -> bool:
    """Whether another agent's tool or output function started this run, with a prompt that a model wrote."""
    outer = get_current_run_context()
    return (outer is not None and outer.tool_name is not None) or in_output_pipeline()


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
