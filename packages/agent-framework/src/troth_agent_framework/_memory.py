"""Capture and recall at the start of each run."""

from typing import Any

from agent_framework import AgentSession, ContextProvider, Message, SessionContext, SupportsAgentRun

from troth.kit import AnyMemory, Bridge, Said, User, WhoFrom, caller, unanswered


class TrothProvider(ContextProvider):
    """Stores what the user says, and shows the model what holds. Nothing enters the session.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the run's `AgentSession`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
    """

    def __init__(self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False) -> None:
        super().__init__("troth")
        self._bridge = Bridge(memory, who=who, read_later=read_later)

    async def before_run(
        self,
        *,
        agent: SupportsAgentRun,
        session: AgentSession,
        context: SessionContext,
        state: dict[str, Any],
    ) -> None:
        user = self._bridge.user(session)
        if block := await user.arecall(_query(context), after=_new_turn(context, user)):
            # Not a message: when a run resumes after an approval, that would part a call from its result.
            context.extend_instructions(self.source_id, block)


def _text(message: Message) -> str:
    """`message.text` would join the parts with a space."""
    return "\n".join(part.text for part in message.contents if part.type == "text" and part.text)


def _query(context: SessionContext) -> str:
    """The user's last words. An approval has none, so they may be in the history."""
    messages = reversed(context.get_messages(include_input=True))
    return next((text for each in messages if each.role == "user" and (text := _text(each))), "")


def _new_turn(context: SessionContext, user: User) -> list[Said]:
    """The user's messages since the last reply. By custom, other agents' are user messages with a name."""
    if caller("agent_framework._tools") is not None:  # inside another agent's tool, a model wrote them
        return []
    return [
        Said(_text(each), each.message_id)
        for each in unanswered(context.input_messages, lambda each: each.role == "assistant")
        if each.role == "user" and user.goes_by(each.author_name)
    ]
