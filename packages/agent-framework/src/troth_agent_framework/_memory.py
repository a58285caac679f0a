"""Capture at the start and the end of each run, and recall for each model call."""

from collections.abc import Iterable
from typing import Any

from agent_framework import (
    AgentSession,
    ChatMiddlewareLayer,
    ContextProvider,
    SessionContext,
    SupportsAgentRun,
)

from troth.kit import AnyMemory, Bridge, Capture, WhoFrom, on_first_use
from troth_agent_framework._request import RecallMiddleware
from troth_agent_framework._speaker import watch_tools
from troth_agent_framework._turn import new_turn, outcome, query_of, user_of

on_first_use(watch_tools)


class TrothProvider(ContextProvider):
    """Stores each turn, and shows the model what holds. Nothing enters the session.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `AgentSession`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
    """

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        super().__init__("troth")
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)
        watch_tools()

    async def before_run(
        self,
        *,
        agent: SupportsAgentRun,
        session: AgentSession,
        context: SessionContext,
        state: dict[str, Any],
    ) -> None:
        user = user_of(self._bridge, session)
        turn, query = new_turn(context, user), query_of(context)
        if isinstance(getattr(agent, "client", None), ChatMiddlewareLayer):
            await user.acapture(turn)
            context.extend_middleware(self.source_id, RecallMiddleware(user, query))
        elif block := await user.arecall(query, after=turn):  # this agent would ignore middleware
            context.extend_instructions(self.source_id, block)

    async def after_run(
        self,
        *,
        agent: SupportsAgentRun,
        session: AgentSession,
        context: SessionContext,
        state: dict[str, Any],
    ) -> None:
        await user_of(self._bridge, session).acapture_reply(outcome(context))
