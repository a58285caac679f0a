"""Capture and recall, as a whole chat memory or as one block of a stock one."""

from collections.abc import Iterable
from typing import Any, Self

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemoryBlock, Memory
from pydantic import PrivateAttr

from troth.kit import (
    AnyMemory,
    Bridge,
    Capture,
    Placement,
    User,
    WhoFrom,
    on_first_use,
    outage_block,
    unanswered,
)
from troth_llamaindex._compat import SCRATCHPAD
from troth_llamaindex._request import showing, without_block
from troth_llamaindex._speaker import watch_calls
from troth_llamaindex._turn import (
    as_said,
    ends_in_a_reply,
    new_turn,
    outcome,
    query_of,
    store_of_this_run,
    user_of,
)

on_first_use(watch_calls)


class TrothMemory(Memory):
    """One conversation's memory. It stores each turn at once, and shows the model what holds.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `session_id`, says whom the conversation is about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
        options: Those of LlamaIndex's `Memory.from_defaults`, such as `session_id` and `token_limit`.
    """

    _bridge: Bridge = PrivateAttr()
    _awaits_reply: bool = PrivateAttr(default=False)
    """A user message is unanswered. Otherwise an assistant message that is put is part of a transcript."""
    _turn_block: str | None = PrivateAttr(default=None)
    """The newest block of the running turn. An agent reads its memory again after the reply."""

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
        **options: Any,
    ) -> None:
        super().__init__(**dict(Memory.from_defaults(**options)))
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)

    @classmethod
    def class_name(cls) -> str:
        return "TrothMemory"

    @classmethod
    def from_defaults(cls, memory: AnyMemory, **options: Any) -> Self:  # type: ignore[override]
        return cls(memory, **options)

    async def aget(self, input: str | ChatMessage | None = None, **block_kwargs: Any) -> list[ChatMessage]:
        messages = await super().aget(input, **block_kwargs)
        asked = ChatMessage(role="user", content=input) if isinstance(input, str) else input
        user, query = user_of(self._bridge, self.session_id), query_of([asked] if asked else messages)
        said = as_said(messages)
        starts = [index for index, each in enumerate(said) if each.role == "user"]
        if ends_in_a_reply(messages) or query != query_of(messages):  # no turn is under way
            block, self._turn_block = self._turn_block, None
            if block is None or asked or not await self._is_used_by_this_run():
                block = await _recall(user, query, messages, is_answered=asked is None)
            before = {max(starts, default=0): block} if block else {}
            return showing(messages, Placement(before, thinking_from=len(said)))

        # The agent adds this turn's steps to the request itself, so what has changed must go among those.
        steps = await self._steps()
        request = [*messages, *steps]
        placement = await user.aplace(as_said(request))
        self._turn_block = ["", *placement.before.values(), *placement.after.values()][-1]
        shown = showing(request, placement)
        if not steps:
            return shown
        await store_of_this_run().set(SCRATCHPAD, shown[len(messages) :])
        return shown[: len(messages)]

    async def aput(self, message: ChatMessage) -> None:
        await self._capture([message])
        await super().aput(without_block(message))

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        await self._capture(messages)
        await super().aput_messages([without_block(each) for each in messages])

    async def aset(self, messages: list[ChatMessage]) -> None:
        self._awaits_reply, self._turn_block = False, None
        await self._capture(messages)
        await super().aset([without_block(each) for each in messages])

    async def _capture(self, messages: list[ChatMessage]) -> None:
        if said := new_turn(messages):
            await user_of(self._bridge, self.session_id).acapture(said)
            self._awaits_reply = True
        elif self._awaits_reply and messages and messages[0].role != "user":
            self._awaits_reply = not ends_in_a_reply(messages)
            await user_of(self._bridge, self.session_id).acapture_reply(outcome(messages))

    async def _is_used_by_this_run(self) -> bool:
        store = store_of_this_run()
        return store is not None and await store.get("memory", default=None) is self

    async def _steps(self) -> list[ChatMessage]:
        """The tool calls and results of the turn that an agent is running with this memory."""
        if not await self._is_used_by_this_run():
            return []
        steps = await store_of_this_run().get(SCRATCHPAD, default=[])
        # A result's first part is the tool's own, and may be a block too.
        return [without_block(each, keep=1) for each in steps] if steps and steps[-1].role == "tool" else []


class TrothMemoryBlock(BaseMemoryBlock[Any]):
    """The same as a block, for a stock `Memory`. It takes `TrothMemory`'s first five arguments."""

    _bridge: Bridge = PrivateAttr()
    _stored: dict[tuple[str | None, ...], set[str]] = PrivateAttr(default_factory=dict)
    """The texts stored so far in each turn that is under way, since each model call shows them again."""

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
    ) -> None:
        # Priority 0 is never dropped for space. What overflows the history was stored long before.
        super().__init__(name="troth", priority=0, accept_short_term_memory=False)
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)

    async def _aget(
        self, messages: list[ChatMessage] | None = None, session_id: str | None = None, **block_kwargs: Any
    ) -> str | list[ChatMessage]:
        """Captures too, because a stock `Memory` puts nothing into a block until its history overflows."""
        messages, user = messages or [], user_of(self._bridge, session_id)
        turn = (session_id, user.memory.user_id, user.memory.scope)
        said = dict.fromkeys(new_turn(messages))
        stored = self._stored.get(turn, set())
        if stored and ends_in_a_reply(messages):
            await user.acapture_reply(outcome(unanswered(messages, lambda each: each.role == "user")))
        await user.acapture([each for each in said if each.text not in stored])
        block = await _recall(user, query_of(messages), messages, is_answered=ends_in_a_reply(messages))
        if said:
            self._stored[turn] = stored | {each.text for each in said}
        else:
            self._stored.pop(turn, None)

        if any(each.role == "system" for each in messages):
            # LlamaIndex merges text into that message, inside tags of its own.
            return block.removeprefix("<memory>").removesuffix("</memory>").strip()
        # Here text would become a second system message, after the agent's prompt.
        return [ChatMessage(role="user", content=block)] if block else []

    async def _aput(self, messages: list[ChatMessage]) -> None:
        if said := new_turn(messages):
            await user_of(self._bridge, messages[-1].additional_kwargs.get("session_id")).acapture(said)


async def _recall(user: User, query: str, messages: list[ChatMessage], *, is_answered: bool) -> str:
    try:
        return await user.arecall(
            query, seen=[each.text for each in as_said(messages) if each.role != "tool"]
        )
    except Exception as error:
        if not is_answered or store_of_this_run() is None:
            raise
        # An agent reads its memory once more after the reply, and raising would lose that reply.
        return outage_block(error)
