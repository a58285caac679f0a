"""What reads and writes return."""

from copy import deepcopy
from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, computed_field, field_validator

from troth._model.claims import Op, TurnRole
from troth._model.enums import Level, Origin, Outcome, Role, State, Status
from troth._model.knowledge import Briefing
from troth._model.slots import Policy, Slot
from troth._model.times import Precision

NoteKind = Literal["message", "attempt", "observation"]


def copied(value: Any) -> Any:
    """A JSON value that the caller may change without changing what is stored."""
    if isinstance(value, tuple):
        return tuple(map(copied, value))
    return deepcopy(value) if isinstance(value, (dict, list)) else value


class Result(BaseModel):
    # Building each schema on first use keeps `import troth` quick.
    model_config = ConfigDict(frozen=True, defer_build=True, json_schema_serialization_defaults_required=True)

    _copy_json = field_validator("value", "item", "displaces", "metadata", check_fields=False)(copied)


STILL_UNREAD = "a message is still waiting to be read"
"""The reason in a verdict that a client can remove, by having its reader read the message."""


class Verdict(Result):
    """Whether an action may rest on something: the worst signal, with all the reasons."""

    level: Level
    reasons: tuple[str, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def allowed(self) -> bool:
        return self.level in (Level.CERTIFY, Level.ADVISORY)

    def __bool__(self) -> bool:
        """So that `if memory.check(...)` can't pass by accident."""
        return self.allowed


FactEventKind = Literal[
    "stated", "retracted", "proposed", "approved", "rejected", "lapsed", "corrected", "undone"
]


class FactEvent(Result):
    """One thing that was said or ruled about a fact, under its own author and date."""

    kind: FactEventKind
    id: str
    """Of the claim that it made, or ruled on."""
    by: str
    at: datetime
    """When it was said, or ruled."""
    value: Any = None
    """The claim's. It's another than the fact's where a rival was proposed and rejected."""
    origin: Origin | None = None
    """None for a ruling."""
    evidence: str | None = None
    message: str | None = None
    """The id of the turn that `evidence` is from, while that is stored."""
    reason: str | None = None
    of_ruling: bool = False
    """For "undone": what was taken back is the ruling on the claim, and not the claim."""


class Fact(Result):
    """One value of one slot, and where it stands. Repeats of a value count as one fact."""

    id: str
    subject: str
    predicate: str
    value: Any
    state: State
    verdict: Verdict
    source: str
    origin: Origin
    said_at: datetime
    recorded_at: datetime
    valid_from: datetime | None
    valid_to: datetime | None = None
    precision: Precision | None = None
    """That of `valid_from`. None if no date was given, and it holds from when it was said."""
    evidence: str | None = None
    """The words that it was read from: those of `source`, at `said_at`."""
    ruled_by: str | None = None
    op: Op = "set"
    """"retract" marks a proposal to end `value`, or the whole slot if that is None."""
    item: Any = None
    confidence: float = 1.0
    trust: float = 0.5
    """Its source's score now."""
    signed: bool = False
    cites: tuple[str, ...] = ()
    reason: str | None = None
    """Why it waits, or why it was quarantined or ruled on."""
    displaces: tuple[Any, ...] = ()
    """For a fact that waits or is contested: the values that approving it would end."""
    group: str | None = None
    user_id: str
    scope: str | None = None
    events: tuple[FactEvent, ...] = ()
    """Every statement, retraction and ruling behind it, oldest first. Only `history` fills this in."""

    def __eq__(self, other: object) -> bool:
        """A fact from `history` equals the same one from `get`, which has no events."""
        return isinstance(other, Fact) and vars(self) | {"events": ()} == vars(other) | {"events": ()}

    def __hash__(self) -> int:
        return hash(self.id)


class Belief(Result):
    """What holds in one slot."""

    subject: str
    predicate: str
    status: Status
    value: Any = None
    """None unless exactly one value holds."""
    values: list[Any]
    """Without contested items."""
    facts: list[Fact]
    """The facts behind `values`."""
    candidates: list[Fact]
    pending: list[Fact]
    verdict: Verdict


class Change(Result):
    """What became of one claim, ruling or rule."""

    outcome: Outcome
    id: str | None
    reason: str
    subject: str | None = None
    predicate: str | None = None
    value: Any = None
    op: Op | None = None


class TurnReceipt(Result):
    """What became of one turn that `remember` stored."""

    id: str | None
    """None in a dry run."""
    role: TurnRole
    reason: str | None = None
    """Why it gave no fact, if it gave none."""


class Receipt(Result):
    """What a write did. It is durable by the time this is returned."""

    changes: list[Change]
    messages: list[str] = []
    """The ids of the user's messages that it stored."""
    turns: list[TurnReceipt] = []
    """Every turn that it stored, the assistant's too."""
    recorded_at: datetime | None = None
    """When it was first written: a retry under the same idempotency key keeps this."""
    tokens_saved: int = 0
    """After `prune`: about how much shorter a full recall is, at four characters a token."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def outcome(self) -> Outcome | None:
        """That of the first change. None for a message that gave no claim."""
        return self.changes[0].outcome if self.changes else None


class Rehearsal(Result):
    """A dry run of `remember`, as far as it has been read."""

    receipt: Receipt
    next: Briefing | None
    """The first turn that has no reading yet."""


class StoredMessage(Result):
    """One turn of a conversation, whole."""

    id: str
    role: TurnRole
    source: str
    origin: Origin
    speaker: str | None = None
    """The name on the turn."""
    text: str
    said_at: datetime
    """With the UTC offset that it was given in."""
    thread: str | None = None
    metadata: dict[str, Any]
    read: bool
    """False while it waits for a reader."""
    undone: bool = False
    changes: list[Change]
    reason: str | None = None
    """Why it gave no fact, if it gave none."""


class Note(Result):
    """A turn of a conversation, or an observation. It is not a fact."""

    id: str
    text: str
    """Whole, unless it is `partial`."""
    said_at: datetime
    earlier: bool = False
    """It may be out of date: a later turn overtakes it, or it may name a value that has changed since."""
    source: str
    origin: Origin
    kind: NoteKind = "message"
    tags: tuple[str, ...] = ()
    failed: bool = False
    about: tuple[str, ...] = ()
    """The ids of the facts that it may change."""
    role: TurnRole = "user"
    speaker: str | None = None
    thread: str | None = None
    metadata: dict[str, Any] = {}
    partial: bool = False
    """Some of the turn is left out, for its length or because it states a retired value."""
    standing: bool = False
    """A standing preference, which every recall shows."""
    user_id: str | None = None
    """Whose memory it is in."""


class Recall(Result):
    """What memory holds for a query. `text` is made for a prompt, and is empty if nothing is known."""

    facts: list[Fact]
    notes: list[Note]
    text: str
    history: list[Fact] = []
    """Retired values, only on request."""
    warnings: list[str] = []

    def __str__(self) -> str:
        return self.text


class Answer(Result):
    """A model's answer to a question, with the facts that it used."""

    text: str
    facts: list[Fact]
    notes: list[Note] = []

    def __str__(self) -> str:
        return self.text


class Decision(Result):
    """What an action rested on, as it stood then; or what a recall showed."""

    id: str
    kind: Literal["decision", "recall"]
    summary: str
    """For a recall, its text."""
    source: str
    recorded_at: datetime
    facts: list[Fact]


FindingKind = Literal[
    "contested", "stale", "unsupported", "low_confidence", "unread", "overdue", "look_alike", "loop"
]


class Finding(Result):
    """Something in a space that deserves a look."""

    kind: FindingKind
    summary: str
    suggestion: str
    facts: list[Fact] = []
    notes: list[Note] = []


class Event(Result):
    """One entry of the change feed."""

    cursor: str
    at: datetime
    kind: Literal["claim", "ruling", "due", "erasure", "rule"]
    """"due" is a scheduled start or end that has taken effect."""
    outcome: Outcome
    reason: str
    id: str | None = None
    subject: str | None = None
    predicate: str | None = None
    value: Any = None
    op: Op | None = None
    source: str | None = None


class Feed(Result):
    """A page of the change feed. Pass `cursor` as `after` to go on."""

    events: list[Event]
    cursor: str


class Rules(Result):
    """A tenant's rules as they stand."""

    slots: list[Slot]
    trust: dict[str, dict[str, float]]
    """Source, then predicate or "*", then score."""
    policy: Policy
    signers: dict[str, str | None]
    """Each source that must sign, with its public key; None once that is revoked."""


class ApiKey(Result):
    """A key to a server."""

    name: str
    role: Role
    tenant: str
    users: list[str] | None
    sources: list[str] | None
    origins: list[Origin] | None
    created_at: datetime
    revoked: bool = False
    secret: str | None = None
    """Given once, at creation. Only its hash is stored."""
