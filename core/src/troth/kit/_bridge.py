"""From a framework's turn to one user's memory: who it is, what they said, what the model is shown."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple, Self

from blake3 import blake3

from troth._client import identity
from troth._client.identity import Who
from troth._client.memory import AsyncMemory, Memory
from troth._client.threads import off_loop
from troth._model.errors import Conflict, Denied, InvalidInput, MissingUser
from troth._model.requests import Recall
from troth._model.results import Fact, Note
from troth._recall.rendering import fact_line, note_line
from troth.kit._block import strip_blocks
from troth.kit._failures import logger
from troth.kit._threads import read_in_background

AnyMemory = Memory | AsyncMemory
WhoFrom = Callable[[Any], Who | None]
"""Says whom a turn is about, given the framework's own context object."""

_QUERY_CHARS = 4000
_NOBODY = Who()


class Said(NamedTuple):
    """One message in the user's own words."""

    text: str
    id: str | None = None
    """The framework's id for it. With one, the message is stored once however often it's handed over."""
    at: datetime | None = None


class Entry(NamedTuple):
    """One recalled fact or note, for a framework that wants a list and not a block."""

    id: str
    text: str
    """Worded and escaped as in the block, so a contested or pending value says that it is."""
    source: str
    said_at: datetime


@dataclass(frozen=True)
class User:
    """One user's memory, as one turn sees it."""

    memory: Memory
    source: str = "user"
    read_later: bool = False
    captures: bool = True

    def capture(self, messages: Iterable[Said]) -> None:
        """Stores what the user said, oldest first. It's durable when this returns."""
        if not self.captures:
            return
        spoken = [said._replace(text=text) for said in messages if (text := strip_blocks(said.text))]
        for said in spoken:
            try:
                self._store(said)
            except (InvalidInput, Denied) as error:
                # It failed its own turn and stayed in the transcript. It mustn't fail each later one.
                if said is spoken[-1]:
                    raise
                logger.warning("Left out an earlier message that can't be stored: %s", error)

    def recall(self, query: str = "", *, after: Iterable[Said] = ()) -> str:
        """The memory block, or "" if nothing is known. It captures `after` first."""
        self.capture(after)
        return self.memory.recall(_as_query(query)).text

    def entries(
        self, query: str = "", *, limit: int | None = None, budget: int = Recall.budget
    ) -> list[Entry]:
        """The same recall, one fact or note at a time."""
        found = self.memory.recall(_as_query(query), limit=limit, budget=budget)
        facts = [_entry(fact, fact_line(fact)) for fact in found.facts]
        return facts + [_entry(note, note_line(note)) for note in found.notes]

    def goes_by(self, name: str | None) -> bool:
        """Whether a message signed with this name is the user's. Other agents sign with their own."""
        return name in (None, "user", "human", self.source, self.memory.user_id)

    def now(self) -> datetime:
        """The time by the memory's own clock."""
        return self.memory._connection.clock()

    async def acapture(self, messages: Iterable[Said]) -> None:
        if self.captures and (messages := list(messages)):  # or else spare the trip to a thread
            await off_loop(self.capture, messages)

    async def arecall(self, query: str = "", *, after: Iterable[Said] = ()) -> str:
        return await off_loop(self.recall, query, after=after)

    def _store(self, said: Said) -> None:
        # The text is part of the key, because an edited message keeps its id.
        key = said.id and "message:" + blake3(json.dumps([said.id, said.text]).encode()).hexdigest(16)
        try:
            receipt = self.memory.remember(
                said.text,
                source=self.source,
                said_at=said.at,
                idempotency_key=key or None,
                read=not self.read_later,
            )
        except Conflict:
            if not key:
                raise
            return  # this very message is stored already, with another source or time
        if self.read_later:
            read_in_background(
                self.memory.user_id, partial(self.memory.reread, receipt.messages, again=False)
            )


class Bridge:
    """What an adapter holds in place of the memory. It keeps no state, so any thread may use it."""

    def __init__(
        self, memory: AnyMemory, *, who: WhoFrom | None = None, read_later: bool = False, capture: bool = True
    ) -> None:
        if not isinstance(memory, Memory | AsyncMemory):
            raise InvalidInput(f"memory: must be a Memory or an AsyncMemory, not {type(memory).__name__}")
        if who is not None and not callable(who):
            raise InvalidInput("who: must be a function that returns troth.Who(user_id, scope, source)")
        self.memory = memory if isinstance(memory, Memory) else memory.as_sync()
        self.who = who
        self.read_later = read_later
        self.captures = capture

    @property
    def opened_with(self) -> Mapping[str, object]:
        """The model, checker, embedder, signer and clock that the memory was given, if any."""
        return self.memory._connection.options

    def user(self, context: Any = None, *, user_id: object = None, scope: str | None = None) -> User:
        """Settles whom this turn is about. It does no I/O.

        Args:
            context: The framework's context object, which `who` is given.
            user_id: The framework's own id for the user, if it has one.
            scope: The framework's own scope. It counts only if nothing else names one.
        """
        chosen = self.who(context) if self.who else None
        if not isinstance(chosen, Who | None):
            raise InvalidInput(f"who: must return troth.Who or None, not {type(chosen).__name__}")
        chosen, ambient = chosen or _NOBODY, identity.current() or _NOBODY
        native = None if user_id is None else str(user_id)
        owner = _agreed("user_id", chosen.user_id or ambient.user_id or native, self.memory.user_id)
        if owner is None:
            raise MissingUser(
                "this turn has no user: give the framework a user id, pass who= to the adapter, "
                "run inside troth.context(user_id=...), or open the memory with user_id="
            )
        scope = _agreed("scope", chosen.scope or ambient.scope, self.memory.scope) or scope
        source = chosen.source or ambient.source or "user"
        return User(self.memory.for_user(owner, scope), source, self.read_later, self.captures)

    def __deepcopy__(self, memo: object) -> Self:
        return self


def _as_query(text: str) -> str:
    return strip_blocks(text)[-_QUERY_CHARS:]


def _entry(item: Fact | Note, line: str) -> Entry:
    return Entry(item.id, line.removeprefix("- "), item.source, item.said_at)


def _agreed(name: str, given: str | None, bound: str | None) -> str | None:
    if given is not None and bound is not None and given != bound:
        raise InvalidInput(
            f"this turn has {name}={given!r}, but the memory is bound to {bound!r}; "
            f"open the memory without {name}= to serve several"
        )
    return bound if given is None else given
