"""The memory. Each turn starts in `update_context`, the one method of it that an agent calls."""

import json
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Self

from autogen_core import CancellationToken, Component
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
from autogen_core.model_context import ChatCompletionContext, ChatCompletionContextState
from autogen_core.models import LLMMessage, UserMessage

from troth import InvalidInput
from troth.kit import AnyMemory, Bridge, Capture, Said, User, WhoFrom, off_loop, on_first_use
from troth_autogen._config import MemoryConfig
from troth_autogen._conversation import ContextHooks
from troth_autogen._speaker import watch_tools
from troth_autogen._turn import is_block, is_from, new_turn, said, unseen, user_of

on_first_use(watch_tools)


class TrothMemoryConfig(MemoryConfig):
    read_later: bool = False
    capture: Capture = True
    shared: tuple[str, ...] = ()
    thread: str | None = None


class TrothMemory(Memory, Component[TrothMemoryConfig]):
    """Stores each turn, and shows the model what holds. Nothing enters the agent's saved state.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the agent's model context, or None outside `update_context`, says whom it's about.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: True stores the user's turns and final replies, "user" only the user's, "all" tool
            results too, and False nothing.
        shared: Other users whose memories are recalled too.
        thread: The conversation's id. AutoGen has none, so by default each agent gets a random one.
    """

    component_config_schema = TrothMemoryConfig
    component_provider_override = "troth_autogen.TrothMemory"

    def __init__(
        self,
        memory: AnyMemory,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
        thread: str | None = None,
    ) -> None:
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)
        self._thread = thread
        self._heard_first: deque[int] = deque(maxlen=1000)
        """Recent messages, as hashes. A team hands each one to every member in turn, with no id."""

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        # The saved state, because `get_messages` may show only a window.
        state = await model_context.save_state()
        messages = ChatCompletionContextState.model_validate(state).messages
        conversation = ContextHooks.of(model_context)
        news = unseen(conversation.end_turn(messages))
        user = user_of(self._bridge, model_context, self._thread or conversation.id)
        if any(map(is_block, messages)):  # an earlier release saved its block
            messages = [each for each in messages if not is_block(each)]
            await model_context.load_state({**state, "messages": messages})

        block = await self._start_turn(conversation, user, news, messages)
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
        user = user_of(self._bridge, thread=self._thread)
        await replace(user, captures=True).acapture([Said(_content_text(content))])

    async def clear(self) -> None:
        """Erases this user's memory in this scope, for good."""
        await off_loop(user_of(self._bridge).memory.erase, everything=True, all_scopes=False)

    async def close(self) -> None:
        """Does nothing, since others may share the Troth memory."""

    async def _start_turn(
        self, conversation: ContextHooks, user: User, news: list[LLMMessage], history: list[LLMMessage]
    ) -> str:
        latest = new_turn(news, user)
        incoming = [said(each).text for each in history[-1:] if isinstance(each, UserMessage)]
        query = "\n".join(dict.fromkeys([*incoming, *(each.text for each in latest)]))

        mark = hash((user.memory.user_id, user.memory.scope, *latest))
        is_first = bool(news) and is_from(user, news[-1])
        new = latest if is_first or mark not in self._heard_first else []
        block = await conversation.start_turn(user, query, new, history)
        if new and is_first and user.captures:
            self._heard_first.append(mark)
        return block

    def _to_config(self) -> TrothMemoryConfig:
        bridge = self._bridge
        return TrothMemoryConfig.of(
            bridge,
            read_later=bridge.read_later,
            capture=bridge.captures,
            shared=bridge.shared,
            thread=self._thread,
        )

    @classmethod
    def _from_config(cls, config: TrothMemoryConfig) -> Self:
        options = config.model_dump(include={"read_later", "capture", "shared", "thread"})
        return cls(config.open(), who=config.load_who(), **options)


def _content_text(item: MemoryContent) -> str:
    if isinstance(item.content, str):
        return item.content
    if isinstance(item.content, dict):
        return json.dumps(item.content, ensure_ascii=False, default=str)
    raise InvalidInput(f"content: must be text or a dict, not {type(item.content).__name__}")
