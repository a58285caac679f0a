"""Capture and recall at the start of each run."""

from typing import Any

from agent_framework import AgentSession, ContextProvider, SessionContext, SupportsAgentRun

from troth.kit import AnyMemory, Bridge, WhoFrom
from troth_agent_framework._turn import new_turn, query_of, user_of


class TrothProvider(ContextProvider):
    """Stores what the user says, and shows the model what holds. Nothing enters the session.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `AgentSession`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then only recalls.
    """

    def __init__(
        self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False, capture: bool = True
    ) -> None:
        super().__init__("troth")
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)

    async def before_run(
        self,
        *,
        agent: SupportsAgentRun,
        session: AgentSession,
        context: SessionContext,
        state: dict[str, Any],
    ) -> None:
        user = user_of(self._bridge, session)
        if block := await user.arecall(query_of(context), after=new_turn(context, user)):
            # Not a message: when a run resumes after an approval, that would part a call from its result.
            context.extend_instructions(self.source_id, block)
