"""A space's entries, indexed for look-up. The indexes live only in memory."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar

from troth._model.entries import (
    ClaimEntry,
    DecisionEntry,
    Entry,
    ErasureEntry,
    MessageEntry,
    ReadingEntry,
    RulingEntry,
    SkipEntry,
)
from troth._model.names import name_key
from troth._rules.record import SlotRecord, SpaceEntries, proposal_key
from troth._rules.rulebook import Rulebook
from troth._rules.succession import TimelineClaim, item_of
from troth._rules.timeline import Revision
from troth._state.notes import NoteRef, Notes
from troth._text.redaction import MASK

K = TypeVar("K")
V = TypeVar("V")


def is_turn(message: MessageEntry) -> bool:
    return message.kind == "message" and not message.expired


class SpaceState(SpaceEntries):
    """Built by applying entries in order. A transaction's entries can be rolled back to a savepoint."""

    def __init__(self, rules: Rulebook, entries: Iterable[Entry] = ()) -> None:
        super().__init__(rules)
        self.log: list[Entry] = []
        """In order of position. A redacted copy takes the position of its original."""
        self.subjects: dict[str, dict[str, SlotRecord]] = {}
        self.groups: dict[int, list[ClaimEntry]] = {}
        self.proposals: dict[tuple[SlotRecord, Any], ClaimEntry] = {}
        self.messages: list[MessageEntry] = []
        self.threads: dict[str | None, list[MessageEntry]] = {}
        """The turns of each conversation, in the order stored. Observations are in none."""
        self.oldest: list[int] = []
        """A stack, so that it can be rolled back. Its top is the time of the oldest turn."""
        self.erased_at: dict[str, int] = {}
        """When each party last erased something."""
        self.speakers: dict[str, MessageEntry] = {}
        """The first turn of each name that was taken as the owner's."""
        self.guests: dict[str, None] = {}
        """The key of each name that was taken as somebody else's."""
        self.sources: dict[str, None] = {}
        """Every `source` that a caller has given. Speakers' names aren't sources."""
        self.rulings: dict[int, list[RulingEntry]] = {}
        """By target position, including those that were undone."""
        self.unread: dict[int, MessageEntry] = {}
        self.notes = Notes(self.entries, self.messages)
        self.archivings: dict[tuple[int, int | None], list[RulingEntry]] = {}
        self.doubts: dict[tuple[SlotRecord, str], list[NoteRef]] = {}
        """The notes that may change each item of each slot."""
        self.read_from: dict[int, list[Entry]] = {}
        self.decisions: list[DecisionEntry] = []
        self.scheduled: list[ClaimEntry] = []
        """Claims with a start or an end that lay ahead when they were recorded."""
        self.requests: dict[bytes, list[Entry]] = {}
        self.spent: dict[bytes, Mapping[str, Any]] = {}
        self.once: dict[str, Entry] = {}
        self.maybe_open: dict[SlotRecord, None] = {}
        """A superset of the slots with something pending or contested. Callers prune it."""
        self.caches: dict[str, Any] = {}
        """Indexes that other packages derive from this state, and that are dropped with it."""
        self.rollbacks = 0
        self._undo: list[Callable[[], object]] | None = None
        for entry in entries:
            self.apply(entry)

    def record(self, subject: str, predicate: str) -> SlotRecord | None:
        records = self.subjects.get(name_key(subject))
        return records.get(self.rules.predicate_key(predicate)) if records else None

    def record_of(self, claim: ClaimEntry) -> SlotRecord:
        return self.subjects[name_key(claim.subject)][self.rules.predicate_key(claim.predicate)]

    def records(self, subject: str | None = None, predicate: str | None = None) -> list[SlotRecord]:
        subjects = self.subjects.values() if subject is None else [self.subjects.get(name_key(subject), {})]
        if predicate is None:
            return [record for records in subjects for record in records.values()]
        key = self.rules.predicate_key(predicate)
        return [records[key] for records in subjects if key in records]

    def ensure_record(self, subject: str, predicate: str) -> SlotRecord:
        subject_key, predicate_key = name_key(subject), self.rules.predicate_key(predicate)
        if subject_key not in self.subjects:
            self._put(self.subjects, subject_key, {})
        records = self.subjects[subject_key]
        if predicate_key not in records:
            slot = self.rules.slot(predicate)
            self._put(
                records, predicate_key, SlotRecord(subject, slot.predicate if slot else predicate, self)
            )
        return records[predicate_key]

    def members(self, claim: ClaimEntry) -> Sequence[ClaimEntry]:
        """The claims that apply or wait together with this one, itself included."""
        return [claim] if claim.group is None else self.groups.get(claim.group, [claim])

    def subject_of(self, ruling: RulingEntry) -> int:
        """The position of what a ruling is about. One that undoes another is about the same thing."""
        target = self.entries.get(ruling.target)
        return self.subject_of(target) if isinstance(target, RulingEntry) else ruling.target

    def is_correction(self, entry: Entry) -> bool:
        """Whether it's the approval that `correct` writes: the only kind that a claim's author may give."""
        if not (isinstance(entry, RulingEntry) and entry.verb == "approve"):
            return False
        claim = self.entries.get(entry.target)
        return isinstance(claim, ClaimEntry) and (claim.source, claim.position + 1) == (
            entry.by,
            entry.position,
        )

    def turns_before(self, message: MessageEntry, count: int) -> list[MessageEntry]:
        """The last few of its conversation, oldest first. It needn't be stored yet."""
        thread = self.threads.get(message.thread, [])
        end = (
            bisect_left(thread, message.position, key=attrgetter("position"))
            if message.position
            else len(thread)
        )
        return [turn for turn in thread[max(0, end - count) : end] if turn.position not in self.undone]

    def evidence(self, claim: ClaimEntry) -> str | None:
        message = self.entries.get(claim.quote[0]) if claim.quote else None
        if not (claim.quote and isinstance(message, MessageEntry)):
            return None
        quote = message.text[claim.quote[1] : claim.quote[2]]
        return None if MASK in quote else quote

    def apply(self, entry: Entry, revision: Revision | None = None) -> None:
        self._push(self.log, entry)
        self._put(self.entries, entry.position, entry)
        if entry.key_hash:
            self._append_to(self.requests, entry.key_hash, entry)
        if isinstance(entry, MessageEntry):
            self._apply_message(entry)
            return
        if isinstance(entry, ClaimEntry | SkipEntry):
            if entry.message is not None:
                self._append_to(self.read_from, entry.message, entry)
            if entry.once:
                self._put(self.once, entry.once, entry)
        match entry:
            case ClaimEntry():
                self._apply_claim(entry, revision)
            case ReadingEntry() if isinstance(message := self.entries.get(entry.message), MessageEntry):
                self._drop(self.unread, entry.message)
                self._put(self.notes.from_readings, message.position, entry.notes)
                self._apply_doubts(message)
            case RulingEntry():
                self._apply_ruling(entry)
            case DecisionEntry():
                self._push(self.decisions, entry)
            case ErasureEntry():
                self.erased_at[entry.by] = entry.recorded_at
                self.spent.update(
                    {bytes.fromhex(key): receipt for key, receipt in (entry.spent or {}).items()}
                )
                self.once.update(dict.fromkeys(entry.once, entry))

    def savepoint(self) -> int:
        """Starts an undo log if there is none, and returns the point that `rollback` can return to."""
        if self._undo is None:
            self._undo = []
        return len(self._undo)

    def rollback(self, savepoint: int) -> None:
        while self._undo and len(self._undo) > savepoint:
            self._undo.pop()()
            self.rollbacks += 1

    def commit(self) -> None:
        self._undo = None

    def _apply_message(self, message: MessageEntry) -> None:
        self._push(self.messages, message)
        if is_turn(message):
            self._append_to(self.threads, message.thread, message)
            if not self.oldest or message.said_at < self.oldest[-1]:
                self._push(self.oldest, message.said_at)
        if message.guest:
            self._put(self.guests, name_key(message.speaker or ""), None)
        else:
            if message.source not in self.sources:
                self._put(self.sources, message.source, None)
            if message.speaker and message.role == "user" and message.speaker not in self.speakers:
                self._put(self.speakers, message.speaker, message)
        if message.unread:
            self._put(self.unread, message.position, message)
        for span in message.notes:  # most cast no doubt, and this runs for every turn at opening
            if len(span) > 2:
                self._apply_doubts(message)
                break

    def _apply_claim(self, claim: ClaimEntry, revision: Revision | None) -> None:
        if claim.message is None and claim.source not in self.sources:
            self._put(self.sources, claim.source, None)
        record = self.ensure_record(claim.subject, claim.predicate)
        self._push(record.claims, claim)
        if not claim.is_held:
            self._refresh_on_rollback(record)
            record.extend(claim, revision)
        if claim.erased:
            return
        if claim.is_held:
            self._put(record.held, claim.position, claim)
            self._put(self.proposals, (record, proposal_key(claim)), claim)
        if claim.is_held or len(record.claims) > 1:
            self._put(self.maybe_open, record, None)
        if claim.group is not None:
            self._append_to(self.groups, claim.group, claim)
        if claim.valid_to is not None or (
            claim.valid_from is not None and TimelineClaim(claim).start > claim.recorded_at
        ):
            self._push(self.scheduled, claim)

    def _apply_ruling(self, ruling: RulingEntry) -> None:
        self._append_to(self.rulings, ruling.target, ruling)
        if ruling.verb == "undo":
            self._apply_undo(ruling)
        elif ruling.verb == "archive":
            self._append_to(self.archivings, (ruling.target, ruling.note), ruling)
        elif isinstance(claim := self.entries.get(ruling.target), ClaimEntry):
            record = self.record_of(claim)
            self._put(self.approvals if ruling.verb == "approve" else self.dismissals, ruling.target, ruling)
            if ruling.target not in record.held:
                self._refresh_on_rollback(record)
                record.refresh()
            elif ruling.verb == "approve":
                self._refresh_on_rollback(record)
                record.extend(claim, None)
            self._drop(record.held, ruling.target)
            self._put(self.maybe_open, record, None)

    def _apply_undo(self, undo: RulingEntry) -> None:
        self._put(self.undone, undo.target, undo)
        self._drop(self.unread, undo.target)
        target = self.entries.get(undo.target)
        if isinstance(target, RulingEntry):
            tables = {"approve": self.approvals, "undo": self.undone}
            table = tables.get(target.verb, self.dismissals)
            if table.get(target.target) is target:
                self._drop(table, target.target)
            target = self.entries.get(target.target)
        if isinstance(target, ClaimEntry):
            record = self.record_of(target)
            is_settled = any(
                target.position in table for table in (self.approvals, self.dismissals, self.undone)
            )
            if target.is_held and not (is_settled or target.erased):
                self._put(record.held, target.position, target)
            else:
                self._drop(record.held, target.position)
            self._refresh_on_rollback(record)
            record.refresh()
            self._put(self.maybe_open, record, None)

    def _apply_doubts(self, message: MessageEntry) -> None:
        for note in self.notes.doubting(message):
            for claim in filter(None, map(self.claim_at, note.about)):
                self._append_to(self.doubts, (self.record_of(claim), item_of(claim)), note)

    def _refresh_on_rollback(self, record: SlotRecord) -> None:
        if self._undo is not None:
            self._undo += [record.refresh, partial(self.maybe_open.setdefault, record)]

    def _push(self, items: list[V], item: V) -> None:
        items.append(item)
        if self._undo is not None:
            self._undo.append(items.pop)

    def _put(self, table: dict[K, V], key: K, value: V) -> None:
        if self._undo is not None:
            self._undo.append(
                partial(table.__setitem__, key, table[key]) if key in table else partial(table.pop, key, None)
            )
        table[key] = value

    def _drop(self, table: dict[K, V], key: K) -> None:
        if key in table:
            self._put(table, key, table[key])
            del table[key]

    def _append_to(self, table: dict[K, list[V]], key: K, item: V) -> None:
        if key in table:
            self._push(table[key], item)
        else:
            self._put(table, key, [item])
