"""What the ledger holds. These field names are the stored format: see docs/storage-format.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any, ClassVar, Literal

from troth._model.claims import Op, TurnRole
from troth._model.enums import Origin, Outcome
from troth._model.results import NoteKind
from troth._model.slots import ConflictMode

DEFAULT_TRUST = 0.5
CHECKER = "checker"
"""Who is named on a ruling that the second model made."""


class Kind(IntEnum):
    EPISODE = 1
    CLAIM = 2
    RULING = 3
    RULE = 4


class Why(StrEnum):
    """Why a claim was not simply applied."""

    RECALLED = "recalled"
    REFUSED = "refused"
    ALREADY_WRITTEN = "already_written"
    WRONG_SOURCE = "wrong_source"
    UNSIGNED = "unsigned"
    DISTRUSTED = "distrusted"
    REPEAT = "repeat"
    RETRIEVED = "retrieved"
    INFERRED = "inferred"
    HEDGED = "hedged"
    UNSURE = "unsure"
    LESS_TRUSTED = "less_trusted"
    GATE_ALWAYS = "gate_always"
    GATE_REMOVAL = "gate_removal"
    GATE_UNCLEAR = "gate_unclear"
    EXCLUSIVE = "exclusive"
    GROUP = "group"


@dataclass(slots=True, kw_only=True, eq=False)
class Entry:
    TYPE: ClassVar[str]
    KIND: ClassVar[Kind]

    # These four come from the header.
    position: int = 0
    recorded_at: int = 0
    stored_at: int = 0
    """Where its bytes are: its position, unless it stands for an erased entry."""
    key_hash: bytes | None = None

    request: str | None = None
    """A keyed hash of the request, on the first entry written under an idempotency key."""
    tokens_saved: int = 0
    """On the first entry that `prune` writes, for its receipt."""
    stands_for: Sequence[int] | None = None
    """On a redacted copy: the position and time of the entry that it replaces."""


@dataclass(slots=True, kw_only=True, eq=False)
class SourcedEntry(Entry):
    source: str = "user"
    origin: Origin = Origin.DIRECT
    said_at: int
    signed: bool = False
    proof: Mapping[str, str] | None = None
    """The author's "public_key" and "signature", and the "statement" that they signed."""


@dataclass(slots=True, kw_only=True, eq=False)
class MessageEntry(SourcedEntry):
    TYPE = "message"
    KIND = Kind.EPISODE

    text: str
    kind: NoteKind = "message"
    tags: Sequence[str] = ()
    failed: bool = False
    unsigned: bool = False
    """Its source must sign, and this came without a valid signature."""
    unread: bool = False
    notes: Sequence[Sequence[int]] = ()
    """Each is a start and an end in the text, then the positions of the claims that it may change."""
    role: TurnRole = "user"
    speaker: str | None = None
    """The name on the turn."""
    guest: bool = False
    """The speaker is a person other than the space's owner."""
    thread: str | None = None
    metadata: Mapping[str, Any] | None = None
    offset: int = 0
    """The seconds east of UTC that `said_at` was given in."""
    withheld: Sequence[Sequence[int]] = ()
    """Ranges that stay out of recall, since they state a retired value that has been erased."""
    expired: bool = False
    """The turn was erased for its age. This keeps only the words that facts quote."""


@dataclass(slots=True, kw_only=True, eq=False)
class ReadingEntry(Entry):
    """Marks a message as read, and replaces its notes."""

    TYPE = "reading"
    KIND = Kind.EPISODE

    message: int
    notes: Sequence[Sequence[int]] = ()


@dataclass(slots=True, kw_only=True, eq=False)
class DecisionEntry(Entry):
    TYPE = "decision"
    KIND = Kind.EPISODE

    summary: str
    kind: Literal["decision", "recall"] = "decision"
    source: str = "user"
    facts: Sequence[Mapping[str, Any]] = ()
    """Each is a claim's "position", with the "state", "level" and "reasons" that it had."""


@dataclass(slots=True, kw_only=True, eq=False)
class ClaimEntry(SourcedEntry):
    TYPE = "claim"
    KIND = Kind.CLAIM

    op: Op = "set"
    subject: str
    predicate: str
    value: Any = None
    item: Any = None
    valid_from: str | None = None
    valid_to: str | None = None
    replaces: Any = None
    confidence: float = 1.0
    hedged: bool = False
    cites: Sequence[int] = ()
    group: int | None = None
    """The position of its group's first claim."""
    message: int | None = None
    """The message whose reading gave it."""
    quote: Sequence[int] | None = None
    """The position of the message that it quotes, then a start and an end in that text."""
    once: str | None = None
    """A keyed hash of the claim's own idempotency key."""
    archives: bool = False
    """A retraction made by `prune`."""
    erased: bool = False
    """A tombstone: it keeps its place on the timeline, with a token for a value."""
    detached: bool = False
    """Its conversation was erased. It stays for as long as another claim states its value."""

    # The rules as they stood, so that a later rule can't rewrite the timeline.
    conflict: ConflictMode = "auto"
    trust: float = DEFAULT_TRUST
    rivals: Mapping[str, float] | None = None
    """The scores of the sources that it conflicted with, where those had changed since they spoke."""

    # Admission, decided once.
    outcome: Outcome = Outcome.ADDED
    why: Why | None = None
    same_as: int | None = None
    basis: Sequence[int] = ()
    """If held: the claims that held in its place. It lapses when their values no longer do."""

    @property
    def is_held(self) -> bool:
        return self.outcome is Outcome.PENDING or self.outcome is Outcome.QUARANTINED


@dataclass(slots=True, kw_only=True, eq=False)
class SkipEntry(Entry):
    """A claim that was not kept. It's recorded so that a retry gets the same receipt."""

    TYPE = "skip"
    KIND = Kind.CLAIM

    outcome: Outcome
    why: Why
    same_as: int | None = None
    message: int | None = None
    once: str | None = None
    quote: Sequence[int] | None = None
    """If it was refused: a start and an end in the message, which stay out of recall."""


@dataclass(slots=True, kw_only=True, eq=False)
class RulingEntry(Entry):
    TYPE = "ruling"
    KIND = Kind.RULING

    verb: Literal["approve", "reject", "lapse", "archive", "undo"]
    target: int
    by: str
    outcome: Outcome
    reason: str | None = None
    displaces: Sequence[int] = ()
    """Approval: other items that it ends, because only one of their group may hold."""
    note: int | None = None
    """Archiving: where in the message the note starts, or None for all of it."""
    group: int | None = None
    """Archiving: it waits until this claim is approved."""
    message: int | None = None
    """Undoing: the message that corrected the claim. Undoing that message takes this back too."""


@dataclass(slots=True, kw_only=True, eq=False)
class ErasureEntry(Entry):
    TYPE = "erasure"
    KIND = Kind.RULING

    by: str
    reason: str | None = None
    blanked: Sequence[Sequence[int]]
    """Inclusive ranges of the positions whose bodies are gone."""
    claims: Sequence[int] = ()
    redacted: int = 0
    spent: Mapping[str, Mapping[str, Any]] | None = None
    """For each idempotency key's hash, the outcomes and ids of its receipt."""
    once: Sequence[str] = ()
    unsure: Sequence[Sequence[int]] = ()
    """Text that may name an erased value but was kept: its position, and in a message its offset."""


@dataclass(slots=True, kw_only=True, eq=False)
class RuleEntry(Entry):
    TYPE = "rule"
    KIND = Kind.RULE

    rule: Literal["store_key", "slot", "trust", "policy", "signer", "api_key", "repair"]
    content: Mapping[str, Any]
    by: str = "admin"
    outcome: Outcome = Outcome.ADDED


ENTRY_TYPES: dict[str, type[Entry]] = {
    kind.TYPE: kind
    for kind in (
        MessageEntry,
        ReadingEntry,
        DecisionEntry,
        ClaimEntry,
        SkipEntry,
        RulingEntry,
        ErasureEntry,
        RuleEntry,
    )
}
