"""Each operation's arguments. A class's docstring is its operation's documentation."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Discriminator, Field, PlainValidator, Tag

from troth._model.claims import Capture, ChatMessages, Claim, Claims, Reading
from troth._model.enums import Origin, Outcome, Role, State
from troth._model.errors import InvalidInput, LimitExceeded
from troth._model.fields import (
    Count,
    Duration,
    Id,
    LocalTime,
    Metadata,
    Name,
    OriginName,
    Score,
    Several,
    Share,
    ShownAs,
    Text,
    Time,
    Value,
    checked,
)
from troth._model.limits import MAX_SHARED
from troth._model.proofs import Checkpoint
from troth._model.slots import Policy, Slot

if TYPE_CHECKING:  # callers may pass plain words, which validation turns into the types below
    Chat = str | Sequence[Mapping[str, Any]] | ChatMessages
    StateName = str
    OutcomeName = str
    RoleName = str
else:
    Chat = Annotated[
        Annotated[Text, Tag("[text]")] | Annotated[ChatMessages, Tag("[messages]")],
        Discriminator(lambda said: "[messages]" if isinstance(said, list | tuple) else "[text]"),
        ShownAs(str | Sequence[Mapping[str, Any]]),
    ]
    StateName = Annotated[
        str,
        PlainValidator(
            lambda name: name if name == "all" else State(name), json_schema_input_type=State | Literal["all"]
        ),
    ]
    OutcomeName, RoleName = Outcome, Role

HexKey = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]


@checked
class Mutation:
    _: KW_ONLY
    idempotency_key: Id | None = None
    """The same request again returns the first receipt; another one under this key is an error."""


@checked
class SourcedMutation(Mutation):
    _: KW_ONLY
    source: Id = "user"
    origin: OriginName = Origin.DIRECT
    said_at: LocalTime | None = None


@checked
class PointInTime:
    _: KW_ONLY
    as_of: Time | None = None
    """Answer from what was known then."""


@checked
class Remember(SourcedMutation):
    """Stores a message, or a list of chat messages, whole, and reads facts from what the user said."""

    text: Chat
    _: KW_ONLY
    thread: Id | None = None
    """The conversation that it belongs to."""
    metadata: Metadata | None = None
    """A JSON object of your own, of up to 8 KiB, to filter by later."""
    capture: Capture = True
    """Of a list, True stores user and assistant turns, "user" only the user's, and "all" tool turns too."""
    dry_run: bool = False
    """Say what would happen, and store nothing."""
    claims: Claims | None = None
    """Your own reading of the message, in place of a reader's."""
    read: bool = True
    """False only stores it. It gives no fact until `reread` gets to it."""
    signature: Id | None = None

    def __post_init__(self) -> None:
        if self.claims is not None and not isinstance(self.text, str):
            raise InvalidInput("claims: belong to one message, so pass its text and not a list")


@checked
class Rehearse(Remember):
    """A dry run of `remember` for a client that has its own reader. It asks for one reading at a time."""

    _: KW_ONLY
    readings: Sequence[Reading] = ()
    """Those of the user's first turns, in order."""


@checked
class Brief:
    """Returns unread messages, oldest first, each with the slots and facts that a reader needs."""

    ids: Several[Id] | None = None
    _: KW_ONLY
    limit: Count = 100
    again: bool = False
    """Return the named messages even if they have been read."""


@checked
class Submit:
    """Reconciles a reading of a stored message. A message that is already read returns its receipt."""

    id: Id
    reading: Reading
    _: KW_ONLY
    again: bool = False
    """Reconcile it even if the message has been read."""


@checked
class Reread:
    """Runs unread messages through the current reader."""

    ids: Several[Id] | None = None
    """By default, all that are unread."""
    _: KW_ONLY
    again: bool = True
    """Read a named message even if it has been read, say now with a better model."""


@checked
class SlotWrite(SourcedMutation):
    subject: Name
    predicate: Name
    value: Value
    _: KW_ONLY
    valid_from: Time | None = None
    valid_to: Time | None = None
    replaces: Value | None = None
    confidence: Share = 1.0
    cites: Several[Id] = ()

    def _claim(self, op: Literal["set", "add"], item: Any = None) -> Claim:
        return Claim(
            self.subject,
            self.predicate,
            self.value,
            op=op,
            item=item,
            valid_from=self.valid_from,
            valid_to=self.valid_to,
            replaces=self.replaces,
            confidence=self.confidence,
            cites=self.cites,
        )


@checked
class Set(SlotWrite):
    """Gives a slot one value."""

    @property
    def claims(self) -> Sequence[Claim]:
        return [self._claim("set")]


@checked
class Add(SlotWrite):
    """Adds to a list. `item` says which entry ("warfarin") a value ("warfarin 5 mg") is about."""

    item: Value | None = None

    @property
    def claims(self) -> Sequence[Claim]:
        return [self._claim("add", self.item)]


@checked
class Retract(SourcedMutation):
    """Ends one value or item, or the whole slot, and nothing else."""

    subject: Name
    predicate: Name
    value: Value | None = None
    _: KW_ONLY
    valid_from: Time | None = None

    @property
    def claims(self) -> Sequence[Claim]:
        return [Claim(self.subject, self.predicate, self.value, op="retract", valid_from=self.valid_from)]


@checked
class Write(SourcedMutation):
    """Reconciles many claims in one atomic commit."""

    claims: Claims
    _: KW_ONLY
    dry_run: bool = False
    """Say what would happen, and store nothing."""


@checked
class Observe(SourcedMutation):
    """Records an attempt or an observation in working memory. No claim is read from it."""

    text: Text
    _: KW_ONLY
    kind: Literal["attempt", "observation"] = "observation"
    tags: Several[Name] = ()
    failed: bool = False


@checked
class Prune(SourcedMutation):
    """Archives dead ends and keeps the lesson, in one commit. Gates apply."""

    ids: Several[Id] = ()
    lesson: Text | None = None

    def __post_init__(self) -> None:
        if not self.ids and not (self.lesson or "").strip():
            raise InvalidInput("give the ids to archive, a lesson, or both")


@checked
class RecordDecision(SourcedMutation):
    """Records what an action rested on, as it stands now."""

    summary: Text
    ids: Several[Id] = ()


@checked
class Get(PointInTime):
    """Returns what holds in a slot."""

    subject: Name
    predicate: Name
    _: KW_ONLY
    valid_at: Time | None = None


@checked
class Check(Get):
    """Says whether an action may rest on a slot."""

    _: KW_ONLY
    expect: Value | None = None
    absent: Value | None = None
    """Blocks if a value that holds names this, or is named in it: an allergy to the drug, say."""
    max_age: Duration | None = None
    settle: Duration | None = None


@checked
class TurnFilter(PointInTime):
    _: KW_ONLY
    thread: Id | None = None
    """Only this conversation's turns."""
    since: Time | None = None
    """Only turns said at or after this."""
    until: Time | None = None
    """Only turns said before this."""
    metadata: Metadata | None = None
    """Only turns whose metadata has these keys with these values."""


@checked
class Messages(TurnFilter):
    """Lists stored turns, oldest first, each with the changes that it made."""

    thread: Id | None = None
    _: KW_ONLY
    after: Id | None = None
    """The last id of the page before."""
    limit: Count | None = 1000


@checked
class RecallQuery(TurnFilter):
    """Returns the facts and turns for a query, and their text for a prompt. It calls no chat model."""

    query: Text = ""
    _: KW_ONLY
    subject: Name | None = None
    limit: Count | None = None
    """At most this many facts and notes, besides those that are always shown."""
    budget: Count = 800
    """About how many tokens the text may take."""
    history: bool = False
    valid_at: Time | None = None
    shared: Several[Id] = ()
    """Other users in the tenant whose memories are recalled too, within the same budget."""
    seen: Several[Text] = ()
    """The messages that the model's request holds already, oldest first. They aren't shown again."""
    only_matches: bool = False
    """Show only what bears on the query, as a search does, even if the whole memory would fit."""
    wait_for_embedding: bool = True
    """If false, a backlog is embedded in the background, and is ranked by words until then."""

    def __post_init__(self) -> None:
        if len(self.shared) > MAX_SHARED:
            raise LimitExceeded(f"shared: names {len(self.shared)} memories, over the limit of {MAX_SHARED}")


@checked
class Ask(PointInTime):
    """Has the model answer a question from a recall."""

    question: Text
    _: KW_ONLY
    history: bool = False
    valid_at: Time | None = None

    @property
    def recall(self) -> RecallQuery:
        return RecallQuery(self.question, history=self.history, valid_at=self.valid_at, as_of=self.as_of)


@checked
class Facts(PointInTime):
    """Lists facts in the order that they were recorded."""

    _: KW_ONLY
    subject: Name | None = None
    predicate: Name | None = None
    source: Id | None = None
    state: Several[StateName] = ("current",)
    """One state, several, or "all"."""
    min_confidence: Share | None = None
    max_confidence: Share | None = None
    min_trust: Score | None = None
    max_trust: Score | None = None
    repeats: bool = False
    """List every claim on its own, repeats and retractions too: all that was ever said."""
    valid_at: Time | None = None
    limit: Count | None = None
    after: Id | None = None
    """The last id of the page before."""
    masked: bool = False
    """Mask secrets as recall does, for a list that a model will see."""


@checked
class History(PointInTime):
    """Lists the values that a slot, or each of a subject's slots, has had, oldest first."""

    subject: Name
    predicate: Name | None = None
    _: KW_ONLY
    masked: bool = False
    """Mask secrets as recall does, for a history that a model will see."""


@checked
class Pending(PointInTime):
    """Lists held changes and contested values, oldest first."""

    all_users: bool = False


@checked
class Users(PointInTime):
    """Lists who has a memory here."""


@checked
class Inspect(PointInTime):
    """Finds what deserves a look. It never writes."""


@checked
class Decisions(PointInTime):
    """Lists recorded decisions, or recorded recalls, oldest first."""

    _: KW_ONLY
    kind: Literal["decision", "recall"] = "decision"
    limit: Count | None = None
    """Only the last this many."""


@checked
class Changes:
    """Returns the next page of the change feed."""

    after: Id | Literal[0] = 0
    _: KW_ONLY
    subject: Name | None = None
    predicate: Name | None = None
    source: Id | None = None
    outcome: Several[OutcomeName] | None = None
    limit: Annotated[int, Field(ge=1)] = 1000
    wait: Annotated[float, Field(ge=0)] = 0
    """If there is nothing yet, how many seconds to wait for the next change."""


@checked
class Ruling(Mutation):
    id: Id
    _: KW_ONLY
    reason: Text | None = None
    source: Id = "reviewer"
    displaces: Several[Value] | None = None
    """The fact's `displaces` as you saw it. If that has changed since, the ruling is refused."""


@checked
class Approve(Ruling):
    """Applies a held change with its group, or picks one side of a contest."""


@checked
class Reject(Ruling):
    """Turns down a held change with its group, or one side of a contest."""


@checked
class Undo(Mutation):
    """Takes back a message, a fact or a ruling as a mistake, so that what held before it holds again."""

    id: Id
    """For a fact that was approved or rejected, the ruling is taken back and the fact waits again."""
    _: KW_ONLY
    reason: Text | None = None
    source: Id = "reviewer"


@checked
class Correct(Mutation):
    """Replaces or ends a value on a reviewer's own word. It's a ruling, so it waits at no gate."""

    id: Id
    """A fact that is current, contested or scheduled."""
    value: Value | None = None
    _: KW_ONLY
    end: bool = False
    """End the value, and put none in its place."""
    reason: Text | None = None
    source: Id = "reviewer"

    def __post_init__(self) -> None:
        if self.end == (self.value is not None):
            raise InvalidInput("correct needs either the right value, or end=True")


@checked
class Erase(Mutation):
    """Removes for good a subject, a slot, a value or message by its id, a thread, old turns, or the user."""

    subject: Name | None = None
    predicate: Name | None = None
    id: Id | None = None
    everything: bool = False
    _: KW_ONLY
    thread: Id | None = None
    """That conversation, and the facts that rest on it alone."""
    before: Time | None = None
    """The turns said before this. Facts stay, with their quotes."""
    reason: Text | None = None
    """Stays on the ledger and in the receipt, so leave the erased words out of it."""
    dry_run: bool = False
    all_scopes: bool = True
    """With `everything`: False erases only this scope."""
    source: Id = "admin"

    def __post_init__(self) -> None:
        by_name = self.subject is not None or self.predicate is not None
        others = (self.id, self.thread, self.before)
        if [by_name, self.everything, *(other is not None for other in others)].count(True) != 1:
            raise InvalidInput(
                "erase needs one target: a subject or predicate, an id, a thread, before=, or everything=True"
            )


@checked
class Declare(Mutation):
    """Declares slots for the tenant, or changes them."""

    slots: Sequence[Slot]
    _: KW_ONLY
    keep_existing: bool = False
    """Only add: leave alone any slot that is already declared."""


@checked
class Trust(Mutation):
    """Scores a source from -1 to 1, for one predicate or for all."""

    source: Id
    score: Score
    predicate: Name | None = None


@checked
class SetPolicy(Mutation):
    """Replaces the tenant's policy."""

    policy: Policy


@checked
class GetRules(PointInTime):
    """Returns the tenant's slots, trust scores, policy and signing sources."""


@checked
class RegisterSigner(Mutation):
    """Has a source sign all that it says from now on. A second call rotates its key."""

    source: Id
    public_key: HexKey


@checked
class RevokeSigner(Mutation):
    """Revokes a source's key. What it says is quarantined until it has a new one."""

    source: Id


@checked
class CreateKey:
    """Makes an API key for the tenant. Its secret is returned this once."""

    name: Id
    role: RoleName
    _: KW_ONLY
    users: Several[Id] | None = None
    sources: Several[Id] | None = None
    origins: Several[OriginName] | None = None


@checked
class ListKeys:
    """Lists the tenant's API keys, without their secrets."""


@checked
class RevokeKey(Mutation):
    """Revokes an API key at once, on every server."""

    name: Id


@checked
class MakeCheckpoint:
    """Signs the tips of the tenant's logs. Keep the result somewhere else."""


@checked
class Verify:
    """Checks every entry of the tenant's logs, and that they still hold a checkpoint."""

    checkpoint: Checkpoint | None = None


@checked
class Export:
    """Streams a dump of the user in all scopes, or of the tenant, as JSON Lines."""

    _: KW_ONLY
    all_users: bool = False
    readable: bool = False
    """Add each entry in clear, for a subject access request."""


@checked
class Restore:
    """Verifies a dump, and loads it into spaces that are empty."""

    _: KW_ONLY
    key: HexKey | None = None
    """The master key that sealed the dump, if it isn't this store's."""
    in_place: bool = False
    """Repair the tenant's damaged users from the dump, and leave the others as they are."""


@checked
class Salvage:
    """Keeps the intact entries of a damaged log, and drops the rest for good."""

    log: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    """As `verify` names it."""
    _: KW_ONLY
    reason: Text | None = None
    dry_run: bool = False
    """Say what would be kept, and change nothing."""
    source: Id = "admin"
