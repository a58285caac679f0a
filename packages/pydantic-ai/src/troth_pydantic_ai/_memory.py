"""Capture at the start of a run, and recall for each model request."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import (
    ModelMessage,
    UserContent,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestContext

from troth.kit import AnyMemory, Bridge, WhoFrom
from troth_pydantic_ai._turn import new_turn, runs_as_a_tool, text_of, user_of


class TrothMemory(AbstractCapability[Any]):
    """Stores what the user says, and shows the model what holds. Nothing enters the run's messages.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `RunContext`, says whom the run is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then only recalls.
    """

    def __init__(
        self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False, capture: bool = True
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent spec can't hold an open memory."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        if not runs_as_a_tool():  # asked here, since by `before_run` the outer run is out of sight
            return self
        delegate = copy(self)
        delegate._bridge = Bridge(self._bridge.memory, who=self._bridge.who, capture=False)
        return delegate

    async def before_run(self, ctx: RunContext[Any]) -> None:
        if said := new_turn(ctx):
            await user_of(self._bridge, ctx).acapture(said)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        messages = list(request_context.messages)
        at, place, latest = _latest_prompt(messages)
        block = await user_of(self._bridge, ctx).arecall(text_of(ctx.prompt or latest))
        if not block:
            return request_context
        # New objects throughout, because the old ones are the history that is saved.
        request: Any = messages[at]
        parts = list(request.parts)
        parts.insert(place, UserPromptPart(block))
        messages[at] = replace(request, parts=parts)
        return replace(request_context, messages=messages)


def _latest_prompt(messages: list[ModelMessage]) -> tuple[int, int, str | Sequence[UserContent]]:
    """Which message and part it is, and its content. If there's none, the end of the last message."""
    for at, message in reversed(list(enumerate(messages))):
        for place, part in reversed(list(enumerate(message.parts))):
            if isinstance(part, UserPromptPart):
                return at, place, part.content
    return -1, len(messages[-1].parts), ""
