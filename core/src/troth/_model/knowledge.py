"""What a reader may see of a space while it reads a message."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from troth._model.claims import Leftover, TurnRole
from troth._model.slots import Slot

Model = Callable[[list[dict[str, str]]], str]
"""A chat model: takes messages, each with "role" and "content", and returns the reply's text."""
Embedder = Callable[[list[str]], Sequence[Sequence[float]]]
"""Takes texts, and returns a vector for each."""


@dataclass(frozen=True, slots=True)
class Known:
    """A value that holds, or is contested."""

    id: str
    subject: str
    predicate: str
    value: Any
    item: Any
    many: bool
    evidence: str | None
    """The words that it was read from."""
    said_at: datetime | None = None
    """When it was last stated."""
    turns_ago: int | None = None
    """1 if the speaker's previous turn stated it. None unless one of this conversation's last few did."""
    previous: Any = None
    """The value that it replaced, if any."""


@dataclass(frozen=True, slots=True)
class Message:
    """A message to read."""

    text: str
    speaker: str
    said_at: datetime
    previous: str | None = None
    """What the same speaker said before it in this conversation, for pronouns and corrections."""
    assistant: str | None = None
    """The assistant's turn just before it, which it may answer."""
    in_role_play: bool = False
    """One of the speaker's last few turns began a role-play, and none has ended it."""


@dataclass(frozen=True, slots=True)
class EarlierTurn:
    """A turn that came before the one to read, in the same conversation."""

    role: TurnRole
    text: str
    speaker: str | None = None


class Knowledge(Protocol):
    """A view of one space. Each look-up costs the same however large the space is."""

    @property
    def slots(self) -> tuple[Slot, ...]:
        """The declared slots. It's the same tuple until they change, so its identity can key a cache."""

    def holding(self, subject: str, predicate: str) -> Sequence[Known]:
        """What a slot holds, newest first, up to 200. Aliases apply."""

    def about(self, subject: str) -> Sequence[Known]:
        """What a subject's most recently written slots hold, newest first, up to 200."""

    def search(self, text: str, limit: int) -> Sequence[Known]:
        """The facts that share the most words with the text, best first."""

    def recent(self, limit: int) -> Sequence[Known]:
        """The last facts to be stated that still hold, newest first."""


@dataclass(frozen=True, slots=True)
class Briefing:
    """A stored message, with what a reader needs to read it."""

    id: str
    message: Message
    slots: list[Slot]
    related: list[Known]
    statements: list[Leftover]
    """The sentences that the English rules take for statements, each with the facts that it may change."""
    earlier: list[EarlierTurn] = field(default_factory=list)
    """The conversation's last few turns, oldest first. A long one is cut to its end."""
