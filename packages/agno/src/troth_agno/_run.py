"""Capture and recall around each model call of one run."""

from dataclasses import dataclass, replace

from agno.models.message import Message
from agno.run import RunContext

from troth.kit import Bridge, Placement, Said, User, off_loop, outage_block
from troth_agno._request import Prompt
from troth_agno._turn import new_turn, text_of, user_of


@dataclass
class TrackedRun:
    bridge: Bridge
    context: RunContext | None
    id: str
    unstored: list[Said]
    """The user's new messages."""
    captures: bool
    """False where a model wrote the input."""
    recalls: bool
    _user: User | None = None

    def place(self, prompt: Prompt, messages: list[Message]) -> Placement:
        try:
            if self._user is None:
                user = user_of(self.bridge, self.context)
                self._user = user if self.captures else replace(user, captures=False)
            self._user.capture(self.unstored)
            self.unstored = []
            self._user.capture_reply(new_turn(messages, "tool"))
            return self._user.place(prompt.said, chained=prompt.is_chained) if self.recalls else Placement()
        except Exception as error:  # Agno would swallow it, even an error from `who`
            return _outage(outage_block(error), prompt)

    def finish(self, reply: Message) -> None:
        if self._user and not reply.tool_calls:
            self._user.capture_reply([Said(text_of(reply.content), self.id, role="assistant")])

    async def afinish(self, reply: Message) -> None:
        if not reply.tool_calls:
            await off_loop(self.finish, reply)


def _outage(block: str, prompt: Prompt) -> Placement:
    if prompt.is_chained:
        return Placement(instructions=block)
    newest = max((at for at, each in enumerate(prompt.said) if each.role == "user"), default=0)
    return Placement({newest: block}, thinking_from=len(prompt.said))
