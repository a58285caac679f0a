"""Capture at the start and the end of a run, and recall for each model request."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any, Self

from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.models import ModelRequestContext

from troth.kit import AnyMemory, Bridge, Capture, User, WhoFrom, on_first_use
from troth_pydantic_ai._compat import runs_as_a_tool
from troth_pydantic_ai._request import Prompt
from troth_pydantic_ai._speaker import watch_tools
from troth_pydantic_ai._turn import final_reply, new_turn, user_of

on_first_use(watch_tools)


class TrothMemory(AbstractCapability[Any]):
    """Stores each turn, and shows the model what holds. Nothing enters the run's messages.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `RunContext`, says whom the run is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
    """

    _is_a_delegate = False

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)

    @classmethod
    def get_serialization_name(cls) -> None:
        """An agent spec can't hold an open memory."""

    async def for_run(self, ctx: RunContext[Any]) -> Self:
        if not runs_as_a_tool():  # asked here, since by `before_run` the outer run is out of sight
            return self
        delegate = copy(self)
        delegate._is_a_delegate = True
        return delegate

    async def before_run(self, ctx: RunContext[Any]) -> None:
        if said := new_turn(ctx):
            await self._user(ctx).acapture(said)

    # Not `before_model_request`: the model may still change there, and its instructions are saved.
    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        user, prompt = self._user(ctx), Prompt(ctx, request_context)
        placement = await user.aplace(prompt.said, after=prompt.tool_results(), chained=prompt.is_chained)
        return prompt.showing(placement)

    async def after_run(self, ctx: RunContext[Any], *, result: AgentRunResult[Any]) -> AgentRunResult[Any]:
        await self._user(ctx).acapture_reply(final_reply(result.output))
        return result

    def _user(self, ctx: RunContext[Any]) -> User:
        user = user_of(self._bridge, ctx)
        return replace(user, captures=False) if self._is_a_delegate else user
