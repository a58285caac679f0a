"""The kit's types for a captured message (`Said`) and a recalled item (`Entry`), and their helpers."""

import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, Literal, NamedTuple, Self

from blake3 import blake3

from troth._model.claims import TurnRole
from troth._model.fields import check_id, check_text
from troth._model.results import Fact, Note
from troth._recall.rendering import fact_line, note_line
from troth.kit._block import strip_blocks
from troth.kit._errors import BLOCKED

Capture = bool | Literal["user", "all"]
"""True stores the user's turns and final replies, "user" only the user's, and "all" tool results too."""

ROLES: dict[Capture, tuple[TurnRole, ...]] = {
    False: (),
    "user": ("user",),
    True: ("user", "assistant"),
    "all": ("user", "assistant", "tool"),
}
MEMORY_TOOLS = ("remember", "recall", "history", "forget", "check_before_act", "prune")

_SEEN_MESSAGES = 200
_SEEN_CHARS = 200_000


class _Said(NamedTuple):
    text: str
    id: str | None = None
    """The framework's id for it. With one, the message is stored once however often it's handed over."""
    at: datetime | None = None


class Said(_Said):
    """One message of a conversation; by default, in the user's own words."""

    # Not fields, so that a message still unpacks into three names.
    role: TurnRole = "user"
    name: str | None = None
    """The speaker, the agent or the tool."""
    inferred: bool = False
    """It has the role "user", but a model may have written it."""

    def __new__(
        cls,
        text: str,
        id: str | None = None,
        at: datetime | None = None,
        role: TurnRole = "user",
        name: str | None = None,
        inferred: bool = False,
    ) -> Self:
        said = super().__new__(cls, text, id, at)
        said.role, said.name, said.inferred = role, name, inferred
        return said

    def _replace(self, /, **changes: Any) -> Self:
        return type(self)(**self._asdict() | vars(self) | changes)

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and (not isinstance(other, Said) or vars(self) == vars(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = _Said.__hash__


class _Entry(NamedTuple):
    id: str
    text: str
    """Worded and escaped as in the block, so a contested or pending value says that it is."""
    source: str
    said_at: datetime


class Entry(_Entry):
    """One recalled fact or note, for a framework that wants a list and not a block."""

    # Not a field, so that an entry still unpacks into four names.
    role: TurnRole | None = None
    """The speaker's role, if the entry is a turn. None for a fact."""


def entry_of(item: Fact | Note) -> Entry:
    line = fact_line(item) if isinstance(item, Fact) else note_line(item)
    entry = Entry(item.id, line.removeprefix("- "), item.source, item.said_at)
    entry.role = item.role if isinstance(item, Note) else None
    return entry


def echoes_memory(said: Said) -> bool:
    """Whether it's the result of a memory tool, or a guard's refusal."""
    return said.role == "tool" and (said.name in MEMORY_TOOLS or BLOCKED in said.text)


def digest(*parts: object) -> str:
    return blake3(json.dumps(parts, default=str).encode()).hexdigest(16)


def key_of(said: Said) -> str | None:
    """The text is part of the key, because an edited message keeps its id."""
    kind = "message" if said.role == "user" else said.role
    return f"{kind}:{digest(said.id, said.text)}" if said.id else None


def as_id(given: object) -> str | None:
    """A framework's id or name as one that Troth takes. One that is too long, say, is hashed."""
    if given is None or not str(given).strip():
        return None
    with suppress(ValueError):
        return check_id(str(given))
    return digest(given)


def latest(texts: Iterable[str]) -> list[str]:
    """As many of the last texts as a recall should carry, oldest first."""
    kept: dict[str, None] = {}
    room = _SEEN_CHARS
    for text in map(strip_blocks, reversed(list(texts)[-_SEEN_MESSAGES:])):
        if text and text not in kept and len(text) <= room:
            with suppress(ValueError):  # recall rejects such a text, and can't have stored it
                kept[check_text(text)] = None
                room -= len(text)
    return list(reversed(kept))
