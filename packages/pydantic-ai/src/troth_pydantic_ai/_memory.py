"""Capture at the start of a run, and recall for each model request."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import RunContext
from pydantic_ai._output import in_output_pipeline
from pydantic_ai._run_context import get_current_run_context
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    TextContent,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from troth.kit import AnyMemory, Bridge, Said, WhoFrom, unanswered


class TrothMemory(AbstractCapability[Any]):
    """Stores what the user says, and shows the model what holds. Nothing enters the run's messages.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `RunContext`, says whom the run is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
    """

    def __init__(self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later)
        self._captures = True

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent spec can't hold an open memory."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        if not _is_delegated():  # asked here, since by `before_run` the outer run is out of sight
            return self
        delegate = copy(self)
        delegate._captures = False
        return delegate

    async def before_run(self, ctx: RunContext[Any]) -> None:
        if self._captures and (said := _new_turn(ctx)):
            await self._bridge.user(ctx, user_id=ctx.user_id).acapture(said)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages = list(request_context.messages)
        at, place, latest = _latest_prompt(messages)
        block = await self._bridge.user(ctx, user_id=ctx.user_id).arecall(_text(ctx.prompt or latest))
        if not block:
            return request_context
        # New objects throughout, because the old ones are the history that is saved.
        request: Any = messages[at]
        parts = list(request.parts)
        parts.insert(place, UserPromptPart(block))
        messages[at] = replace(request, parts=parts)
        return replace(request_context, messages=messages)


def _text(content: str | Sequence[UserContent]) -> str:
    parts = [content] if isinstance(content, str) else content
    texts = (part.content if isinstance(part, TextContent) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def _is_delegated() -> bool:
    """Whether another agent's tool or output function started this run, with a prompt that a model wrote."""
    outer = get_current_run_context()
    return (outer is not None and outer.tool_name is not None) or in_output_pipeline()


def _new_turn(ctx: RunContext[Any]) -> list[Said]:
    """The prompt. A resumed run has none, and a UI adapter leaves it at the end of the history."""
    if ctx.prompt is not None:
        return [Said(_text(ctx.prompt))]
    return [
        Said(_text(part.content), part.timestamp.isoformat())
        for request in unanswered(ctx.messages, lambda each: not isinstance(each, ModelRequest))
        if not any(isinstance(part, ToolReturnPart) for part in request.parts)  # tools add user parts too
        for part in request.parts
        if isinstance(part, UserPromptPart)
    ]


def _latest_prompt(messages: list[ModelMessage]) -> tuple[int, int, str | Sequence[UserContent]]:
    """Which message and part it is, and its content. If there's none, the end of the last message."""
    for at, message in reversed(list(enumerate(messages))):
        for place, part in reversed(list(enumerate(message.parts))):
            if isinstance(part, UserPromptPart):
                return at, place, part.content
    return -1, len(messages[-1].parts), ""
