"""Capture and recall for one user during one turn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from troth._client.memory import Memory
from troth._client.threads import off_loop
from troth._model.errors import Conflict, Denied, InvalidInput
from troth._model.requests import RecallQuery
from troth.kit._background import read_in_background
from troth.kit._block import strip_blocks
from troth.kit._errors import logger
from troth.kit._messages import ROLES, Capture, Entry, Said, as_id, echoes_memory, entry_of, key_of, latest
from troth.kit._placement import OpenTurns, Placement, turn_start
from troth.kit._speaker import may_be_from_a_model

_QUERY_CHARS = 4000


@dataclass(frozen=True)
class User:
    """One user's memory, as one turn sees it."""

    memory: Memory
    source: str = "user"
    read_later: bool = False
    captures: Capture = True
    thread: str | None = None
    """The framework's id for the conversation, which each message is stored under."""
    shared: Sequence[str] = ()
    """The other users whose memories are recalled too."""
    _native_id: str | None = field(default=None, repr=False, compare=False, kw_only=True)
    _turns: OpenTurns = field(default_factory=OpenTurns, repr=False, compare=False, kw_only=True)

    def capture(self, messages: Iterable[Said]) -> None:
        """Stores the messages whose roles are captured, oldest first. They're durable when this returns."""
        spoken = self._captured(messages)
        newest = next((said for said in reversed(spoken) if said.role == "user"), None)
        for said in spoken:
            is_unsure = said.role == "user" and (
                said.inferred or may_be_from_a_model(said.text, self.memory.user_id, self._native_id)
            )
            try:
                self._store(said, is_unsure)
            except (InvalidInput, Denied) as error:
                # Only the newest message raises. An older one would otherwise fail every later turn too.
                if said is newest and not is_unsure:
                    raise
                logger.warning("Left out a message that can't be stored: %s", error)

    def capture_reply(self, messages: Iterable[Said]) -> None:
        """Stores a final reply, or tool results. A failure is only logged, so the user gets the reply."""
        try:
            self.capture(messages)
        except Exception:
            logger.exception("The agent's reply was not stored.")

    def recall(
        self,
        query: str = "",
        *,
        after: Iterable[Said] = (),
        seen: Iterable[str] = (),
        budget: int = RecallQuery.budget,
    ) -> str:
        """The memory block, or "" if nothing is known. It captures `after` first.

        `seen` is the texts of the request's messages, oldest first. None of these, `after` or the query
        is shown again.
        """
        after = list(after)
        self.capture(after)
        seen = latest([*seen, *(said.text for said in after if said.role == "user"), query])
        return self.memory.recall(
            _as_query(query), budget=budget, shared=self.shared, seen=seen, wait_for_embedding=False
        ).text

    def place(
        self, request: Sequence[Said], *, after: Iterable[Said] = (), chained: bool = False
    ) -> Placement:
        """Captures `after`, recalls for the newest user turn, and says where the block goes.

        Args:
            request: One `Said` for each of the request's messages but the system's, with text or without.
            after: The messages to store first.
            chained: The provider's server keeps the conversation, as with `previous_response_id`.
        """
        start = turn_start(request)
        # This turn's own steps are left out unless they're stored, so a tool call doesn't change the block.
        steps = [said for said in self._captured(request[start + 1 :]) if said.role == "tool"]
        earlier = [said for said in request[: start + 1] if said.role != "tool" or self.captures == "all"]
        query = request[start].text if start >= 0 else ""
        block = self.recall(query, after=after, seen=[said.text for said in (*steps, *earlier)])
        if chained:
            return Placement(instructions=block)
        return self._turns.place(block, request, (self.memory.user_id, self.memory.scope, self.thread))

    def entries(
        self,
        query: str = "",
        *,
        limit: int | None = None,
        budget: int = RecallQuery.budget,
        seen: Iterable[str] = (),
        only_matches: bool = False,
    ) -> list[Entry]:
        """The same recall, one fact or note at a time. A search wants `only_matches`."""
        found = self.memory.recall(
            _as_query(query),
            limit=limit,
            budget=budget,
            shared=self.shared,
            seen=latest(seen),
            only_matches=only_matches,
            wait_for_embedding=False,
        )
        return [*map(entry_of, found.facts), *map(entry_of, found.notes)]

    def goes_by(self, name: str | None) -> bool:
        """Whether a message signed with this name is the user's. Other agents sign with their own."""
        return name in (None, "user", "human", self.source, self.memory.user_id)

    def now(self) -> datetime:
        """The time by the memory's own clock."""
        return self.memory._connection.clock()

    async def acapture(self, messages: Iterable[Said]) -> None:
        if messages := self._captured(messages):  # with nothing to store, skip the thread hop
            await off_loop(self.capture, messages)

    async def acapture_reply(self, messages: Iterable[Said]) -> None:
        if messages := self._captured(messages):
            await off_loop(self.capture_reply, messages)

    async def arecall(self, query: str = "", *, after: Iterable[Said] = (), seen: Iterable[str] = ()) -> str:
        return await off_loop(self.recall, query, after=after, seen=seen)

    async def aplace(
        self, request: Sequence[Said], *, after: Iterable[Said] = (), chained: bool = False
    ) -> Placement:
        return await off_loop(self.place, request, after=after, chained=chained)

    def _captured(self, messages: Iterable[Said]) -> list[Said]:
        messages = list(messages)
        if unknown := [said.role for said in messages if said.role not in ROLES["all"]]:
            raise InvalidInput(f'role: must be "user", "assistant" or "tool", not {unknown[0]!r}')
        wanted = (said for said in messages if said.role in ROLES[self.captures] and not echoes_memory(said))
        return [said._replace(text=text) for said in wanted if (text := strip_blocks(said.text))]

    def _store(self, said: Said, is_unsure: bool) -> None:
        key, is_plain = key_of(said), said.role == "user" and not said.name
        try:
            # A reply is sent under the user's source too, so that a key limited to that may store it.
            receipt = self.memory.remember(
                said.text
                if is_plain
                else [{"role": said.role, "content": said.text, "name": as_id(said.name)}],
                source="agent" if is_unsure else self.source,
                origin="inferred" if is_unsure else "direct",
                said_at=said.at,
                thread=self.thread,
                capture="all" if said.role == "tool" else True,
                idempotency_key=key,
                read=not self.read_later,
            )
        except Conflict:
            if not key:
                raise
            return  # this very message is stored already, with another source, time or thread
        if self.read_later and receipt.messages:
            # Reads every unread message, including any that a restart interrupted.
            read_in_background(self.memory.user_id, self.memory.reread)


def _as_query(text: str) -> str:
    return strip_blocks(text)[-_QUERY_CHARS:]
