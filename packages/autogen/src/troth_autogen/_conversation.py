"""Hooks an agent's model context, since AutoGen calls a memory only at the start of a turn."""

from dataclasses import dataclass, field
from typing import Any, Self
from uuid import uuid4

from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import AssistantMessage, FunctionExecutionResultMessage, LLMMessage

from troth.kit import Said, User
from troth_autogen._request import Prompt
from troth_autogen._turn import results, said

_ATTRIBUTE = "_troth_conversation"


@dataclass
class _OpenTurn:
    user: User
    query: str
    given: list[LLMMessage] | None = None
    shown: list[LLMMessage] = field(default_factory=list)
    """`given` is what the context last returned, and `shown` is the same with the block."""
    awaits: type[LLMMessage] | None = None
    """The type of message that this agent would add next. Any other comes from a handoff."""


class ContextHooks:
    """Wraps `get_messages` and `add_message` of one model context. The saved state gets no block."""

    def __init__(self, context: ChatCompletionContext) -> None:
        self.id = uuid4().hex
        self._get, self._add = context.get_messages, context.add_message
        self._turn: _OpenTurn | None = None
        self._unanswered: list[LLMMessage] = []
        """The history at the start of a turn that the model hasn't answered. It is stored already."""

    @classmethod
    def of(cls, context: ChatCompletionContext) -> Self:
        hooks: dict[str, Any] = vars(context)
        if _ATTRIBUTE not in hooks:
            own = cls(context)
            hooks.update({_ATTRIBUTE: own, "get_messages": own.get_messages, "add_message": own.add_message})
        return hooks[_ATTRIBUTE]  # type: ignore[no-any-return]

    def end_turn(self, history: list[LLMMessage]) -> list[LLMMessage]:
        """Returns the history, or if the last turn failed at the model, what has come since."""
        self._turn, count = None, len(self._unanswered)
        return history[count:] if history[:count] == self._unanswered else history

    async def start_turn(self, user: User, query: str, new: list[Said], history: list[LLMMessage]) -> str:
        """Stores the new messages, and returns the block."""
        turn = _OpenTurn(user, query)
        block = await self._place(turn, await self._get(), new)
        self._turn, self._unanswered = turn, history
        return block

    async def get_messages(self) -> list[LLMMessage]:
        messages, turn = await self._get(), self._turn
        if turn is None:
            return messages
        if messages != turn.given:
            await self._place(turn, messages, [])
        turn.awaits = AssistantMessage
        return list(turn.shown)

    async def add_message(self, message: LLMMessage) -> None:
        await self._add(message)
        if (turn := self._turn) is None:
            return
        awaited, turn.awaits = turn.awaits, None
        if type(message) is not awaited:
            return
        self._unanswered = []
        if isinstance(message, FunctionExecutionResultMessage):
            await turn.user.acapture_reply(results(message))
        elif isinstance(message.content, str):
            self._turn = None
            await turn.user.acapture_reply([said(message)])
        else:
            turn.awaits = FunctionExecutionResultMessage

    async def _place(self, turn: _OpenTurn, messages: list[LLMMessage], new: list[Said]) -> str:
        prompt = Prompt(messages, turn.query)
        placement = await turn.user.aplace(prompt.said, after=new)
        turn.given, turn.shown = list(messages), prompt.messages(placement)
        return "\n\n".join((*placement.before.values(), *placement.after.values()))

    def __getstate__(self) -> dict[str, Any]:
        """A copy of the context starts with no open turn."""
        return {**vars(self), "_turn": None}
