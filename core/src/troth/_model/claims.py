"""What callers and readers hand in: claims, chat messages, and a reader's account of a message."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from troth._model.errors import InvalidInput
from troth._model.fields import (
    Id,
    LocalTime,
    Metadata,
    Name,
    OriginName,
    Several,
    Share,
    Text,
    Time,
    Value,
    check_batch,
    checked,
)
from troth._model.times import parse_time

Op = Literal["set", "add", "retract"]


@checked
class Claim:
    """One statement about one slot."""

    subject: Name
    predicate: Name
    value: Value | None = None
    """Only a retraction of the whole slot goes without."""
    _: KW_ONLY
    op: Op | None = None
    """By default "add" on a list or with an `item`, and "set" otherwise."""
    item: Value | None = None
    valid_from: Time | None = None
    valid_to: Time | None = None
    replaces: Value | None = None
    corrects: bool = False
    """What it `replaces` was a mistake, and never held: that claim is undone, where a change would end it."""
    confidence: Share = 1.0
    cites: Several[Id] = ()
    hedged: bool = False
    group: Id | None = None
    """Claims of one write that share a group apply or wait as one."""
    quote: Text | None = None
    """For a claim read from a message: the words there that support it."""
    source: Id | None = None
    """This and the next two default to those of the write."""
    origin: OriginName | None = None
    said_at: Time | None = None
    idempotency_key: Id | None = None
    """Makes this one claim safe to send again, in any batch."""
    signature: Id | None = None
    """Filled in by a client that has a `signer`."""

    def __post_init__(self) -> None:
        if self.op != "retract" and self.value is None:
            raise InvalidInput('value: is null, which is not a value; use op="retract" to end one')
        if self.op == "set" and self.item is not None:
            raise InvalidInput('item: only an entry of a list has one; use op="add"')
        if self.op == "retract" and not (self.valid_to is None and self.replaces is None):
            raise InvalidInput(
                "a retraction takes neither valid_to nor replaces; valid_from says when it ends"
            )
        dated = self.valid_from is not None and self.valid_to is not None
        if dated and parse_time(self.valid_to).start <= parse_time(self.valid_from).start:
            raise InvalidInput(
                f"valid_to: {self.valid_to} is not after valid_from {self.valid_from}; the end is exclusive"
            )


Claims = Annotated[Sequence[Claim], BeforeValidator(check_batch)]


TurnRole = Literal["user", "assistant", "tool"]
Capture = Literal[True, "user", "all"]
"""Which turns are stored: the user's and the assistant's, only the user's, or tool results too."""

ROLES: dict[str, TurnRole | None] = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
    "system": None,
    "developer": None,
}
"""What providers and frameworks call each role. Instructions to the model are no part of a conversation."""

_TEXT_PARTS = (None, "text", "input_text", "output_text")


@checked
class ChatMessage:
    """One turn of a conversation. Only the role "user" is taken as the speaker's word."""

    role: Id
    content: Text
    _: KW_ONLY
    name: Id | None = None
    """Who spoke."""
    said_at: LocalTime | None = None
    """This and the next two default to those of the call."""
    thread: Id | None = None
    metadata: Metadata | None = None

    def __post_init__(self) -> None:
        if self.role.lower() not in ROLES:
            raise InvalidInput(
                f"role: {self.role!r:.40} is not one of {', '.join(ROLES)}; a speaker's name goes in name"
            )


def _as_chat_message(message: Any) -> Any:
    """Takes the usual dict, with text or parts in `content` or `parts`, and drops its other keys."""
    if not isinstance(message, Mapping):
        return message
    content = message.get("content") or message.get("parts") or ""
    if isinstance(content, list | tuple | Mapping):
        parts = [content] if isinstance(content, Mapping) else content
        content = "\n".join(text for text in map(_text_of, parts) if isinstance(text, str))
    details = {name: message.get(name) or None for name in ("name", "said_at", "thread", "metadata")}
    return {"role": message.get("role"), "content": content, **details}


def _text_of(part: Any) -> Any:
    """None for an image, a tool's call or result, or a model's reasoning."""
    if not isinstance(part, Mapping):
        return part
    return part.get("text") if part.get("type") in _TEXT_PARTS and not part.get("thought") else None


ChatMessages = Annotated[
    Sequence[Annotated[ChatMessage, BeforeValidator(_as_chat_message)]], BeforeValidator(check_batch)
]


@checked
class Leftover:
    """Words of a message that may state something, but gave no claim. They may put facts in doubt."""

    quote: Text
    about: Several[Id] = ()
    """The ids of stored facts that it may change. Their verdicts drop until they are restated."""


@checked
class Reading:
    """All that a reader made of one message. Questions and small talk are in neither list."""

    claims: Claims = ()
    leftovers: Sequence[Leftover] = ()
