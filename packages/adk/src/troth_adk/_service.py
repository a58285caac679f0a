"""ADK's memory service."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from google.adk.agents import Context
from google.adk.events import Event
from google.adk.memory import BaseMemoryService
from google.adk.memory.base_memory_service import SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.sessions import Session
from google.genai.types import Content, Part

from troth import Memory, NotFound, TrothError
from troth.kit import (
    AnyMemory,
    Bridge,
    Capture,
    Entry,
    Said,
    User,
    WhoFrom,
    caller,
    explain,
    inside_a_tool,
    off_loop,
    strip_blocks,
)
from troth_adk._turn import runs_as_a_tool, said_in, text_of, user_of

logger = logging.getLogger("troth")


class TrothMemoryService(BaseMemoryService):
    """Serves `preload_memory`, `load_memory` and a context's memory methods.

    Args:
        memory: A `Memory` or an `AsyncMemory`.
        who: Given the `Session`, says whom it's about. Outside a run, it may hold only the app and user.
        read_later: Read each message in the background. Until then it's recalled as a note.
        capture: Of a session, True stores the user's turns and final replies, "user" only the user's,
            "all" tool results too, and False nothing.
        shared: Other users whose memories are searched too.
        uri: In place of `memory`, from `--memory_service_uri`. What follows "://" is the memory's target.
        agents_dir: ADK passes it with `uri`. It isn't used.
    """

    def __init__(
        self,
        memory: AnyMemory | None = None,
        *,
        who: WhoFrom | None = None,
        read_later: bool = False,
        capture: Capture = True,
        shared: Iterable[str] = (),
        uri: str | None = None,
        agents_dir: str | None = None,
    ) -> None:
        if memory is None:
            memory = Memory(uri and (uri.split("://", 1)[-1] or None))
        self._bridge = Bridge(memory, who=who, read_later=read_later, capture=capture, shared=shared)

    async def add_session_to_memory(self, session: Session) -> None:
        await _add_events(user_of(self._bridge, session), session.events)

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        await _add_events(self._user(app_name, user_id, session_id), events)

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """An entry is the user's word, unless a tool adds it or its author or role says otherwise."""
        user, context = self._user(app_name, user_id), _calling_context()
        in_a_tool = inside_a_tool() or (
            context and (context.function_call_id or runs_as_a_tool(context.get_invocation_context()))
        )
        for entry in memories:
            said = Said(text_of(entry.content), entry.id, _time(entry.timestamp))
            author = None if entry.author in ("user", user_id, user.source) else entry.author
            if not (author or in_a_tool or entry.content.role == "model"):
                await replace(user, captures=True).acapture([said])
            elif text := strip_blocks(said.text):
                await user.memory.as_async().remember(
                    text, source=author or "agent", origin="inferred", said_at=said.at, thread=user.thread
                )

    async def search_memory(self, *, app_name: str, user_id: str, query: str) -> SearchMemoryResponse:
        preloading = caller("google.adk.tools.preload_memory_tool")
        context = preloading and preloading.get("tool_context")
        seen = [*(text_of(event.content) for event in context.session.events), query] if context else []
        try:
            found = await off_loop(self._user(app_name, user_id).entries, query, seen=seen)
        except TrothError as error:
            if preloading is None:
                raise
            # That tool would carry on as if nothing were known.
            return SearchMemoryResponse(memories=[MemoryEntry(content=_content(explain(error)))])
        return SearchMemoryResponse(memories=[_native(entry) for entry in found])

    async def delete_memory(self, *, app_name: str, user_id: str, memory_id: str | None = None) -> None:
        """Erases one entry for good. As in ADK's own service, no id or an unknown one deletes nothing."""
        if not memory_id:
            logger.warning("delete_memory got no memory_id, so nothing was deleted; see delete_all.")
            return
        with suppress(NotFound):
            await self._user(app_name, user_id).memory.as_async().erase(id=memory_id)

    async def delete_all(self, *, app_name: str, user_id: str) -> None:
        """Erases for good all that this app holds about the user."""
        await self._user(app_name, user_id).memory.as_async().erase(everything=True, all_scopes=False)

    def _user(self, app_name: str, user_id: str, session_id: str | None = None) -> User:
        context = _calling_context()
        session = (
            context.session if context else Session(id=session_id or "", app_name=app_name, user_id=user_id)
        )
        return user_of(self._bridge, session)


async def _add_events(user: User, events: Sequence[Event]) -> None:
    """Each keeps its own time, so that an old session that's added late can't undo a newer one."""
    context = _calling_context()
    if context and runs_as_a_tool(context.get_invocation_context()):
        return
    now = user.now()
    await user.acapture(
        [
            said._replace(at=min(now, datetime.fromtimestamp(event.timestamp, UTC)))
            for event in events
            for said in said_in(event)
        ]
    )


def _calling_context() -> Context | None:
    """The callback's or tool's context whose shortcut led here. ADK passes on only its ids."""
    context: Context | None = (caller("google.adk.agents.context") or {}).get("self")
    return context


def _time(timestamp: str | None) -> datetime | None:
    """ADK allows any text, and writes local time with no offset itself."""
    with suppress(ValueError):
        return datetime.fromisoformat(timestamp or "").astimezone()
    return None


def _content(text: str, role: str = "user") -> Content:
    return Content(role=role, parts=[Part(text=text)])


def _native(entry: Entry) -> MemoryEntry:
    content = _content(entry.text, "model" if entry.role == "assistant" else "user")
    return MemoryEntry(id=entry.id, content=content, author=entry.source, timestamp=entry.said_at.isoformat())
