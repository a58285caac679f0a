"""Reads a space's state at one moment, as the facts, beliefs and notes that the API returns."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from troth._model.entries import ClaimEntry, Entry, MessageEntry, RulingEntry
from troth._model.enums import Level, Origin, Outcome, State, Status
from troth._model.errors import NotFound
from troth._model.operations import Address
from troth._model.results import Belief, Fact, Note, Verdict
from troth._model.times import FOREVER, parse_duration, parse_time, to_datetime, to_local
from troth._rules import verdict
from troth._rules.admission import EXPLANATIONS
from troth._rules.effect import RevisionEffect
from troth._rules.record import SlotRecord
from troth._rules.succession import SINGLE, TimelineClaim
from troth._rules.timeline import Span
from troth._rules.verdict import Freshness, Signal, verdict_of
from troth._state.ids import Ids
from troth._state.notes import NoteRef
from troth._state.runs import Order, ValueRun, runs_of
from troth._state.space import SpaceState
from troth._text.redaction import readable

_WORST_FIRST = (State.UNDONE, State.REJECTED, State.QUARANTINED, State.LAPSED, State.PENDING)


class PendingChange(NamedTuple):
    claim: ClaimEntry
    items: Sequence[str]
    """The items that it would change."""
    displaced: list[Span]


class View:
    """A space as of `instant`. Use it only while the space's lock is held."""

    def __init__(
        self, state: SpaceState, ids: Ids, address: Address, now: int, valid_at: int | None = None
    ) -> None:
        self.state, self.rules, self.ids, self.address, self.now = state, state.rules, ids, address, now
        self.instant = now if valid_at is None else valid_at
        self._group_states: dict[tuple[int, ...], State] = {}
        self._waiting: dict[tuple[object, ...], list[PendingChange]] = {}

    def entry(self, short_id: str) -> Entry:
        entry = self.state.entries.get(self.ids.parse(short_id)[0])
        if entry is None or (isinstance(entry, ClaimEntry) and entry.erased):
            raise NotFound(f"nothing has the id {short_id!r} in this user's memory, in this scope")
        return entry

    def claim(self, short_id: str) -> ClaimEntry:
        entry = self.entry(short_id)
        if not isinstance(entry, ClaimEntry):
            raise NotFound(f"the id {short_id!r} belongs to a {entry.TYPE}, and not to a fact")
        return entry

    def holding(self, record: SlotRecord, items: Iterable[str] | None = None) -> list[ValueRun]:
        return runs_of(record.timeline.holding(self.instant, items))

    def holds(self, claim: ClaimEntry) -> bool:
        """Whether the claim's value is current, through this claim or another."""
        point = TimelineClaim(claim)
        spans = self.state.record_of(claim).timeline.holding(self.instant, [point.item])
        return any(span.point.key == point.key for span in spans)

    def belief(self, subject: str, predicate: str, freshness: Freshness | None = None) -> Belief:
        record = self.state.record(subject, predicate)
        if record is None:
            return unknown(subject, predicate, verdict.UNKNOWN)
        facts, signals = self.live_facts(record, freshness=freshness)
        current = [fact for fact in facts if fact.state is State.CURRENT]
        candidates = [fact for fact in facts if fact.state is State.CONTESTED]
        if candidates:
            status = Status.CONTESTED
        elif current or (record.is_list and record.timeline.known_since <= self.instant):
            status = Status.CURRENT
        else:
            status = Status.UNKNOWN
            signals.append(verdict.UNKNOWN)
        return Belief(
            subject=record.subject,
            predicate=record.predicate,
            status=status,
            value=current[0].value if len(current) == 1 and not candidates else None,
            values=[fact.value for fact in current],
            facts=current,
            candidates=candidates,
            pending=[fact for fact in facts if fact.state is State.PENDING],
            verdict=verdict_of(signals),
        )

    def live_facts(
        self, record: SlotRecord, items: Sequence[str] | None = None, freshness: Freshness | None = None
    ) -> tuple[list[Fact], list[Signal]]:
        """The current, contested and pending facts of a slot or of some of its items, and their signals."""
        slot = self.rules.slot(record.predicate)
        max_age, settle = freshness or (None, None)
        if slot and max_age is None and slot.max_age:
            max_age = parse_duration(slot.max_age)
        if slot and settle is None and slot.settle:
            settle = parse_duration(slot.settle)
        pending = verdict.PENDING_AT_GATE if slot and slot.gate else verdict.PENDING
        waiting = self.waiting(record) if record.held else []
        awaited = {item for one in waiting for item in one.items}

        runs = self.holding(record, items)
        rivals: dict[str, list[ValueRun]] = {}
        for run in runs:
            rivals.setdefault(run.opener.item, []).append(run)
        facts, all_signals = [], [pending] if waiting else []
        for run in runs:
            item = run.opener.item
            if item != SINGLE and any(other.opener.key == run.opener.key for other in rivals.get(SINGLE, ())):
                continue  # it was set before the slot became a list, and then added
            signals = list(self._signals(record, run, Freshness(max_age, settle)))
            others = tuple(other.opener.claim.value for other in rivals[item] if other is not run)
            if others:
                signals.append(verdict.CONTESTED)
            if item in awaited:
                signals.append(pending)
            state = State.CONTESTED if others else State.CURRENT
            reason = EXPLANATIONS[Outcome.CONTESTED] if others else None
            facts.append(self.fact(run, state, verdict_of(signals), reason, others))
            all_signals += signals
        for one in waiting:
            if items is None or not {*items}.isdisjoint(one.items):
                ended = tuple(run.opener.claim.value for run in runs_of(one.displaced))
                facts.append(self.claim_as_fact(one.claim, State.PENDING, displaces=ended))
        return facts, all_signals

    def waiting(self, record: SlotRecord) -> list[PendingChange]:
        key = (record, *self._version)
        if key not in self._waiting:
            pending = [claim for claim in record.held.values() if self.state_of_held(claim) is State.PENDING]
            self._waiting[key] = [self._if_approved(record, claim) for claim in pending]
        return self._waiting[key]

    def approval(self, claim: ClaimEntry, by: str) -> RulingEntry:
        """The ruling that would approve a claim now. It isn't recorded."""
        rivals = [span.point.claim.position for span in self.exclusive_rivals(claim)]
        position = self.state.log[-1].position + 1
        return RulingEntry(
            position=position, recorded_at=self.now, verb="approve", target=claim.position, by=by,
            outcome=Outcome.UNCHANGED, displaces=rivals or (),
        )  # fmt: skip

    def exclusive_rivals(self, claim: ClaimEntry) -> list[Span]:
        """The other items of the claim's exclusive groups that would hold beside it."""
        vocabulary, slot = self.rules.known_values(claim.predicate), self.rules.slot(claim.predicate)
        if claim.op != "add" or not (vocabulary and slot and slot.gate == "unclear"):
            return []
        names = vocabulary.rivals_of(claim.item or claim.value)
        point = TimelineClaim(claim)
        if not names or point.only_ends:
            return []
        since = max(self.now, point.start)
        return [
            span
            for span in self.state.record_of(claim).timeline.spans(ending_after=since)
            if max(since, span.point.start) < min(span.end, point.until)
            and span.point.item != point.item
            and names & vocabulary.members_in(span.point.claim.item or span.point.claim.value)
        ]

    def state_of_held(self, claim: ClaimEntry) -> State:
        """A claim in a group takes the worst state of any member."""
        key = (claim.group or claim.position, *self._version)
        if key not in self._group_states:
            states = {
                self.state.record_of(one).state_of_held(one, self.now) for one in self.state.members(claim)
            }
            self._group_states[key] = min(states, key=_WORST_FIRST.index)
        return self._group_states[key]

    def needs_review(self, record: SlotRecord) -> bool:
        """Whether something in the slot waits, or is contested now or later."""
        waits = any(self.state_of_held(claim) is State.PENDING for claim in reversed(record.held.values()))
        return waits or record.timeline.has_contest(self.now)

    def past_and_present(self, record: SlotRecord) -> list[tuple[Order, Fact]]:
        """Every value that the slot has had or will have, each with its place in time."""
        live = {fact.id: fact for fact in self.live_facts(record)[0]}
        dated = []
        for run in runs_of(record.timeline.spans()):
            fact = live.get(self.ids.of(run.opener.claim.position))
            if fact is None:
                fact = self.fact(run, run.state_unless_holding(self.instant))
            elif run.last.end != FOREVER or fact.valid_to:
                fact = fact.model_copy(update={"valid_to": _datetime_or_none(run.last.end)})
            dated.append((run.order, fact))
        enders = {span.ended_by for span in record.timeline.spans()}
        for point in record.timeline.retractions():
            if point.claim.op != "retract" and not point.hidden and point not in enders:
                dated.append(((point.start - 1, point.said), self.claim_as_fact(point.claim, State.EXPIRED)))
        for claim in record.claims if self.state.undone else ():
            if claim.position in self.state.undone and not claim.erased:
                point = TimelineClaim(claim)
                dated.append(((point.start, point.said), self.claim_as_fact(claim, State.UNDONE)))
        return dated

    def off_the_timeline(self, record: SlotRecord) -> Iterator[Fact]:
        """The claims that are quarantined, rejected or lapsed."""
        for claim in record.claims:
            if claim.erased or claim.position in self.state.undone:
                continue
            if claim.is_held and claim.position not in self.state.approvals:
                if (state := self.state_of_held(claim)) is not State.PENDING:
                    yield self.claim_as_fact(claim, state)
            elif claim.position in self.state.dismissals:
                yield self.claim_as_fact(claim, State.REJECTED)
            elif record.is_distrusted(claim):
                yield self.claim_as_fact(claim, State.QUARANTINED)

    def fact(
        self,
        run: ValueRun,
        state: State,
        judged: Verdict | None = None,
        reason: str | None = None,
        displaces: tuple[Any, ...] = (),
    ) -> Fact:
        claim = run.support.claim
        if claim.detached and run.opener.claim.quote:  # its words are erased, and the first claim's aren't
            claim = run.opener.claim
        return self._fact(run.opener, claim, run.last.end, state, judged, reason, displaces)

    def claim_as_fact(
        self, claim: ClaimEntry, state: State, judged: Verdict | None = None, displaces: tuple[Any, ...] = ()
    ) -> Fact:
        """One claim as it was stated, apart from any run."""
        end = FOREVER if claim.valid_to is None else parse_time(claim.valid_to).start
        reason = EXPLANATIONS[claim.why] if claim.why else None
        if state is State.LAPSED:
            reason = EXPLANATIONS[Outcome.LAPSED]
        elif state is State.UNDONE:
            reason = EXPLANATIONS[Outcome.UNDONE]
        elif state is State.QUARANTINED and not claim.is_held:
            reason = "its source is now trusted under the floor"
        return self._fact(TimelineClaim(claim), claim, end, state, judged, reason, displaces)

    def is_active(self, message: MessageEntry, start: int | None = None) -> bool:
        """Whether a message counts, or the note that starts there: not distrusted, undone or archived."""
        if message.unsigned or self.rules.distrusts(message.source) or message.position in self.state.undone:
            return False
        archivings = self.state.archivings
        return not archivings or not any(
            one.group is None or one.group in self.state.approvals
            for place in {None, start}
            for one in archivings.get((message.position, place), ())
        )

    def doubts(self, record: SlotRecord, support: TimelineClaim) -> Iterator[NoteRef]:
        """The notes that may change a value, and were said since it was last stated. Newest first."""
        for note in reversed(self.state.doubts.get((record, support.item), ())):
            message = note.message
            if (message.said_at, message.position) > support.said:
                if (
                    message.origin is Origin.DIRECT
                    and self.state.notes.is_current(note)
                    and self.is_active(message, note.start)
                    and not self._is_ruled_on(note, record)
                ):
                    yield note
            elif message.position < support.claim.position:
                return

    def _is_ruled_on(self, note: NoteRef, record: SlotRecord) -> bool:
        """Whether somebody has approved or rejected the change to this slot that the same turn proposed."""
        state = self.state
        for claim in state.read_from.get(note.message.position, ()):
            if isinstance(claim, ClaimEntry) and state.record_of(claim) is record:
                ruling = state.approvals.get(claim.position) or state.dismissals.get(claim.position)
                if ruling and ruling.verb != "lapse":
                    return True
        return False

    def note(self, note: NoteRef, earlier: bool = False) -> Note:
        message = note.message
        is_whole = note.end - note.start >= len(message.text.strip())
        return Note(
            id=self.ids.of(message.position) + ("" if is_whole else f".{note.start}"),
            text=readable(note.text),
            said_at=to_local(message.said_at, message.offset),
            earlier=earlier,
            source=message.source,
            origin=message.origin,
            kind=message.kind,
            tags=tuple(message.tags),
            failed=message.failed,
            about=tuple(map(self.ids.of, note.about)),
            role=message.role,
            speaker=message.speaker,
            thread=message.thread,
            metadata=dict(message.metadata or {}),
            partial=not is_whole,
            user_id=self.address.user_id,
        )

    @property
    def _version(self) -> tuple[int, int]:
        """A cache key that changes whenever an entry is applied or rolled back."""
        return len(self.state.log), self.state.rollbacks

    def _if_approved(self, record: SlotRecord, claim: ClaimEntry) -> PendingChange:
        point = record.point_of(claim, self.approval(claim, by=""))
        effect = RevisionEffect(record.timeline.revise(point), self.now)
        return PendingChange(claim, record.timeline.items_touched_by(point), effect.displaced)

    def _signals(self, record: SlotRecord, run: ValueRun, freshness: Freshness) -> Iterator[Signal]:
        support = run.support
        since = max(run.opener.start, run.opener.said[0])
        yield from verdict.signals_of(support, since, self.now, freshness)
        for position in support.claim.cites:
            cited = self.state.entries.get(position)
            if isinstance(cited, ClaimEntry) and cited.op != "retract":
                is_retired = not self.holds(cited)
            else:
                is_retired = cited is None or position in self.state.undone
            if is_retired:
                yield verdict.CITES_RETIRED
        if all(record.is_restored(span, self.instant) for span in run.spans):
            yield verdict.RESTORED
        if self.state.doubts and any(self.doubts(record, support)):
            yield verdict.NOT_UNDERSTOOD

    def _fact(
        self,
        opener: TimelineClaim,
        claim: ClaimEntry,
        end: int,
        state: State,
        judged: Verdict | None,
        reason: str | None,
        displaces: tuple[Any, ...],
    ) -> Fact:
        first, record = opener.claim, self.state.record_of(claim)
        ruling = self.state.dismissals.get(claim.position) or self.state.approvals.get(claim.position)
        ruling = self.state.undone.get(claim.position) or ruling or self.state.approvals.get(first.position)
        return Fact(
            id=self.ids.of(first.position),
            subject=record.subject,
            predicate=record.predicate,
            value=first.value,
            state=state,
            verdict=Verdict(level=Level.BLOCK, reasons=(f"it is {state}",)) if judged is None else judged,
            source=claim.source,
            origin=claim.origin,
            said_at=to_datetime(claim.said_at),
            recorded_at=to_datetime(claim.recorded_at),
            valid_from=None if opener.only_ends and first.op != "retract" else to_datetime(opener.start),
            valid_to=_datetime_or_none(end),
            precision=None if first.valid_from is None else parse_time(first.valid_from).precision,
            evidence=self.state.evidence(claim),
            ruled_by=ruling.by if ruling and ruling.verb != "lapse" else None,
            op=first.op,
            item=first.item,
            confidence=claim.confidence,
            trust=self.rules.trust(claim.source, claim.predicate),
            signed=claim.signed,
            cites=tuple(map(self.ids.of, claim.cites)),
            reason=(ruling and ruling.reason) or reason,
            displaces=displaces,
            group=None if claim.group is None else self.ids.of(claim.group),
            user_id=self.address.user_id or "",
            scope=self.address.scope,
        )


def unknown(subject: str, predicate: str, signal: Signal) -> Belief:
    return Belief(
        subject=subject,
        predicate=predicate,
        status=Status.UNKNOWN,
        values=[],
        facts=[],
        candidates=[],
        pending=[],
        verdict=verdict_of([signal]),
    )


def _datetime_or_none(instant: int) -> Any:
    return None if instant == FOREVER else to_datetime(instant)
