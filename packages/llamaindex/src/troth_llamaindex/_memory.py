"""Capture and recall, as a whole chat memory or as one block of a stock one."""

from typing import Any, Self

from llama_index.core.llms import ChatMessage, TextBlock
from llama_index.core.memory import BaseMemoryBlock, Memory
from pydantic import PrivateAttr

from troth.kit import AnyMemory, Bridge, WhoFrom, strip_blocks
from troth_llamaindex._turn import new_turn, query_of, user_of


class TrothMemory(Memory):
    """One conversation's memory. It stores what the user says at once, and shows the model what holds.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `session_id`, says whom the conversation is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then only recalls.
        options: Those of LlamaIndex's `Memory.from_defaults`, such as `session_id` and `token_limit`.
    """

    _bridge: Bridge = PrivateAttr()

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(**dict(Memory.from_defaults(**options)))
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)

    @classmethod
    def class_name(cls) -> str:
        return "TrothMemory"

    @classmethod
    def from_defaults(cls, memory: AnyMemory, **options: Any) -> Self:  # type: ignore[override]
        return cls(memory, **options)

    async def aget(self, input: str | ChatMessage | None = None, **block_kwargs: Any) -> list[ChatMessage]:
        messages = await super().aget(input, **block_kwargs)
        asked = ChatMessage(role="user", content=input) if isinstance(input, str) else input
        query = query_of([asked] if asked else messages)
        return _showing(await user_of(self._bridge, self.session_id).arecall(query), messages)

    async def aput(self, message: ChatMessage) -> None:
        await self._capture([message])
        await super().aput(_without_block(message))

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        await self._capture(messages)
        await super().aput_messages([_without_block(each) for each in messages])

    async def aset(self, messages: list[ChatMessage]) -> None:
        await self._capture(messages)
        await super().aset([_without_block(each) for each in messages])

    async def _capture(self, messages: list[ChatMessage]) -> None:
        if said := new_turn(messages):
            await user_of(self._bridge, self.session_id).acapture(said)


class TrothMemoryBlock(BaseMemoryBlock[Any]):
    """The same as a block, for a stock `Memory`. It takes `TrothMemory`'s first four arguments."""

    _bridge: Bridge = PrivateAttr()
    _stored: dict[tuple[str | None, ...], set[str]] = PrivateAttr(default_factory=dict)
    """The texts stored so far in each turn that is under way, since each model call shows them again."""

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: bool = True,
    ) -> None:
        # Priority 0 is never dropped for space. What overflows the history was stored long before.
        super().__init__(name="troth", priority=0, accept_short_term_memory=False)
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)

    async def _aget(
        self, messages: list[ChatMessage] | None = None, session_id: str | None = None, **block_kwargs: Any
    ) -> str | list[ChatMessage]:
        """Captures too, because a stock `Memory` puts nothing into a block until its history overflows."""
        messages, user = messages or [], user_of(self._bridge, session_id)
        turn = (session_id, user.memory.user_id, user.memory.scope)
        said = dict.fromkeys(new_turn(messages))
        stored = self._stored.get(turn, set())
        block = await user.arecall(query_of(messages), after=[s for s in said if s.text not in stored])
        if said:
            self._stored[turn] = stored | {each.text for each in said}
        else:
            self._stored.pop(turn, None)

        if any(each.role == "system" for each in messages):
            # LlamaIndex merges text into that message, inside tags of its own.
            return block.removeprefix("<memory>").removesuffix("</memory>").strip()
        # Here text would become a second system message, after the agent's prompt.
        return _showing(block, [])

    async def _aput(self, messages: list[ChatMessage]) -> None:
        if said := new_turn(messages):
            await user_of(self._bridge, messages[-1].additional_kwargs.get("session_id")).acapture(said)


def _showing(block: str, messages: list[ChatMessage]) -> list[ChatMessage]:
    """Opens the last user message with the block. A system message would come second, after the prompt."""
    if not block:
        return messages
    for at, message in reversed(list(enumerate(messages))):
        if message.role == "user":
            shown = message.model_copy(update={"blocks": [TextBlock(text=f"{block}\n\n"), *message.blocks]})
            return [*messages[:at], shown, *messages[at + 1 :]]
    return [*messages, ChatMessage(role="user", content=block)]


def _without_block(message: ChatMessage) -> ChatMessage:
    """Undoes `_showing`, for a caller who hands back what `get` returned."""
    first = message.blocks[0] if message.blocks else None
    if isinstance(first, TextBlock) and first.text.strip() and not strip_blocks(first.text):
        return message.model_copy(update={"blocks": message.blocks[1:]})
    return message
