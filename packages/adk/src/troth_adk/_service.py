"""ADK's memory service."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from google.adk.agents import Context
from google.adk.events import Event
from google.adk.memory import BaseMemoryService
from google.adk.memory.base_memory_service import SearchMemoryResponse
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models.llm_request import LlmRequest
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
    explain,
    inside_a_tool,
    off_loop,
    strip_blocks,
)
from troth_adk._compat import runs_as_a_tool
from troth_adk._patches import calling_context, patch_framework, preloading
from troth_adk._request import has_placement_rules, place_block
from troth_adk._speaker import is_outermost
from troth_adk._turn import said_in, text_of, user_of
from troth_adk._uri import parse_uri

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
        uri: In place of `memory`, from `--memory_service_uri`. What follows "://" is the memory's target,
            and then options, as in "troth://memory.db?slots=support&capture=user".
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
        options: dict[str, Any] = {"read_later": read_later, "capture": capture, "shared": shared}
        if memory is None:
            of_memory, of_service = parse_uri(uri or "")
            memory, options = Memory(**of_memory), options | of_service
        self._bridge = Bridge(memory, who=who, **options)
        patch_framework(_place_for_preload)

    async def add_session_to_memory(self, session: Session) -> None:
        await self._add_events(user_of(self._bridge, session), session.events)

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        await self._add_events(self._user(app_name, user_id, session_id), events)

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """An entry is the user's word, unless a tool adds it or its author or role says otherwise."""
        user, context = self._user(app_name, user_id), calling_context.get()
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
        """Returns only what matches, unless `preload_memory` asks: a prompt gets all that a block holds."""
        context = calling_context.get() if preloading.get() else None
        seen = [*(text_of(event.content) for event in context.session.events), query] if context else []
        try:
            user = self._user(app_name, user_id)
            found = await off_loop(user.entries, query, seen=seen, only_matches=context is None)
        except TrothError as error:
            if context is None:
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
        context = calling_context.get()
        session = (
            context.session if context else Session(id=session_id or "", app_name=app_name, user_id=user_id)
        )
        return user_of(self._bridge, session)

    async def _add_events(self, user: User, events: Sequence[Event]) -> None:
        """Each keeps its own time, so that an old session that's added late can't undo a newer one."""
        if context := calling_context.get():
            if runs_as_a_tool(context.get_invocation_context()):
                return
            if is_outermost(context):  # a tool adds the person's own session
                user = replace(user, captures=self._bridge.captures)
        now = user.now()
        await user.acapture(
            [
                said._replace(at=min(now, datetime.fromtimestamp(event.timestamp, UTC)))
                for event in events
                for said in said_in(event)
            ]
        )


async def _place_for_preload(context: Context, request: LlmRequest) -> bool:
    """Shows a block in place of `preload_memory`'s text, to a provider that has rules on where it goes."""
    invocation = context.get_invocation_context()
    service = invocation.memory_service
    if not (isinstance(service, TrothMemoryService) and has_placement_rules(invocation)):
        return False
    try:
        await place_block(user_of(service._bridge, invocation.session), invocation, request)
    except TrothError as error:
        request.contents.append(_content(explain(error)))
    return True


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
