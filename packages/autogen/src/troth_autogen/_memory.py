"""Capture and recall in `update_context`, the one method of a memory that an agent calls."""

import json
from collections import deque
from dataclasses import replace
from typing import Any, Self

from autogen_core import CancellationToken, Component
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
from autogen_core.model_context import ChatCompletionContext
from autogen_core.models import UserMessage

from troth import InvalidInput
from troth.kit import AnyMemory, Bridge, Said, User, WhoFrom, off_loop
from troth_autogen._config import MemoryConfig
from troth_autogen._turn import (
    BLOCK_SOURCE,
    Message,
    is_block,
    is_from,
    new_turn,
    runs_as_a_tool,
    text_of,
    unseen,
    user_of,
)


class TrothMemoryConfig(MemoryConfig):
    read_later: bool = False
    capture: bool = True


class TrothMemory(Memory, Component[TrothMemoryConfig]):
    """Stores what the user says, and shows the model what holds.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the agent's model context, or None outside `update_context`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Pass False for an agent whose messages another model writes. It then only recalls.
    """

    component_config_schema = TrothMemoryConfig
    component_provider_override = "troth_autogen.TrothMemory"

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: bool = True,
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture)
        self._heard_first: deque[int] = deque(maxlen=1000)
        """Recent messages, as hashes. A team hands each one to every member in turn, with no id."""

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        user = user_of(self._bridge, model_context)
        # The saved state, because `get_messages` may show only a window.
        state = await model_context.save_state()
        messages: list[Message] = state["messages"]
        kept = [each for each in messages if not is_block(each)]
        if len(kept) < len(messages):
            await model_context.load_state({**state, "messages": kept})

        block = await self._recall(user, unseen(messages))
        if block:
            # Most models refuse a late system message, and a window would drop an early one.
            await model_context.add_message(UserMessage(content=block, source=BLOCK_SOURCE))
        shown = [MemoryContent(content=block, mime_type=MemoryMimeType.TEXT)] if block else []
        return UpdateContextResult(memories=MemoryQueryResult(results=shown))

    async def query(
        self, query: str | MemoryContent, cancellation_token: CancellationToken | None = None, **kwargs: Any
    ) -> MemoryQueryResult:
        """One result for each fact and note. It takes `limit`."""
        text = query if isinstance(query, str) else _content_text(query)
        entries = await off_loop(user_of(self._bridge).entries, text, limit=kwargs.get("limit"))
        return MemoryQueryResult(
            results=[
                MemoryContent(content=each.text, mime_type=MemoryMimeType.TEXT, metadata={"id": each.id})
                for each in entries
            ]
        )

    async def add(self, content: MemoryContent, cancellation_token: CancellationToken | None = None) -> None:
        """Stores text or JSON as the user's word, whatever `capture` says."""
        await replace(user_of(self._bridge), captures=True).acapture([Said(_content_text(content))])

    async def clear(self) -> None:
        """Erases this user's memory in this scope, for good."""
        await off_loop(user_of(self._bridge).memory.erase, everything=True, all_scopes=False)

    async def close(self) -> None:
        """Does nothing, since others may share the Troth memory."""

    async def _recall(self, user: User, messages: list[Message]) -> str:
        latest = new_turn(messages, user)
        incoming = [text_of(each) for each in messages[-1:] if each["type"] == "UserMessage"]
        query = "\n".join(dict.fromkeys([*incoming, *(each.text for each in latest)]))

        mark = hash((user.memory.user_id, user.memory.scope, *latest))
        is_first = bool(messages) and is_from(user, messages[-1])
        is_new = (is_first or mark not in self._heard_first) and not runs_as_a_tool()
        said = latest if is_new else []
        block = await user.arecall(query, after=said)
        if said and is_first:
            self._heard_first.append(mark)
        return block

    def _to_config(self) -> TrothMemoryConfig:
        return TrothMemoryConfig.of(
            self._bridge, read_later=self._bridge.read_later, capture=self._bridge.captures
        )

    @classmethod
    def _from_config(cls, config: TrothMemoryConfig) -> Self:
        return cls(config.open(), who=config.load_who(), read_later=config.read_later, capture=config.capture)


def _content_text(item: MemoryContent) -> str:
    if isinstance(item.content, str):
        return item.content
    if isinstance(item.content, dict):
        return json.dumps(item.content, ensure_ascii=False, default=str)
    raise InvalidInput(f"content: must be text or a dict, not {type(item.content).__name__}")
