"""Builds what a reader sees of a space: the turn, the turns before it, and the stored facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile

from troth._model.claims import Leftover
from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.knowledge import Briefing, EarlierTurn, Known, Message
from troth._model.names import OWNER, name_key, value_key
from troth._model.slots import STORE_ITEM, Slot
from troth._model.times import to_datetime, to_local
from troth._reading.framing import is_role_playing
from troth._reading.grounding import Exchange
from troth._recall.index import index_of
from troth._recall.masking import SecretMasker
from troth._rules.record import SlotRecord
from troth._rules.succession import TimelineClaim, item_of
from troth._state.speakers import Perspective
from troth._state.view import View
from troth._text.redaction import readable
from troth._text.secrets import hide

_MAX_FACTS = 200
_NEARBY_TURNS, _TURNS_BRIEFED = 10, 6
_MAX_CACHED_SLOTS = 512
_MAX_EARLIER_CHARS = 2000
_MAX_PAUSE = 24 * 3600 * 10**6

_SlotValue = tuple[int, Known]
"""The position of the message that last stated a value, and the value."""


class SpaceKnowledge:
    """`Knowledge` under the space's lock. It memoizes, since a long message repeats its look-ups."""

    def __init__(self, view: View, message: MessageEntry) -> None:
        self._view, self._perspective = view, Perspective(view, message)
        self._answers: dict[tuple[object, ...], list[Known]] = {}
        self._turns_ago = {turn.position: count for count, turn in enumerate(_own_turns(view, message), 1)}

    @property
    def slots(self) -> tuple[Slot, ...]:
        return self._view.rules.slots

    def holding(self, subject: str, predicate: str) -> Sequence[Known]:
        record = self._view.state.record(self._perspective.stored(subject, predicate), predicate)
        key = ("holding", record)
        if key not in self._answers:
            self._answers[key] = self._known(record) if record else []
        return self._answers[key]

    def about(self, subject: str) -> Sequence[Known]:
        key = ("about", name_key(self._perspective.stored(subject)))
        if key in self._answers:
            return self._answers[key]
        records = islice(reversed(self._view.state.subjects.get(key[1], {}).values()), _MAX_FACTS)
        newest = sorted(
            (record for record in records if record.claims), key=lambda record: -record.claims[-1].position
        )
        return self._memoized(key, (known for record in newest for known in self._known(record)))

    def search(self, text: str, limit: int) -> Sequence[Known]:
        hits = index_of(self._view).search_facts(text, limit)
        return list(islice((known for record, item in hits for known in self._known(record, item)), limit))

    def recent(self, limit: int) -> Sequence[Known]:
        state = self._view.state
        claims = (entry for entry in islice(reversed(state.log), _MAX_FACTS) if isinstance(entry, ClaimEntry))
        places = dict.fromkeys(
            (state.record_of(claim), item_of(claim)) for claim in islice(claims, 2 * limit)
        )
        known = (known for record, item in places for known in self._known(record, item))
        return self._memoized(("recent", limit), islice(known, limit))

    def beside(self, claim: ClaimEntry) -> list[Known]:
        """What holds in the slot that a claim is for, each with its previous value."""
        record = self._view.state.record(claim.subject, claim.predicate)
        held = self._known(record) if record else ()
        return [
            self.with_previous(known) if not known.many or known.item == claim.item is not None else known
            for known in held
        ]

    def with_previous(self, known: Known) -> Known:
        claim = self._view.claim(known.id)
        record, key = self._view.state.record_of(claim), value_key(claim.value)
        if len(record.claims) == 1:
            return known
        spans = record.timeline.spans(
            record.timeline.items_touched_by(TimelineClaim(claim)), TimelineClaim(claim).start - 1
        )
        ended = (span.point for span in spans if span.ended_by and span.ended_by.claim is claim)
        return replace(
            known,
            previous=next(
                (point.claim.value for point in ended if not point.hidden and point.key != key), None
            ),
        )

    def _memoized(self, key: tuple[object, ...], known: Iterable[Known]) -> list[Known]:
        if key not in self._answers:
            self._answers[key] = list(islice(known, _MAX_FACTS))
        return self._answers[key]

    def _known(self, record: SlotRecord, item: str | None = None) -> list[Known]:
        """The values of a slot, or of one of its items, as this message's speaker would name them."""
        subject, turns_ago = self._perspective.spoken(record.subject), self._turns_ago
        return [
            replace(known, turns_ago=turns_ago[message]) if message in turns_ago else known
            for message, known in _cached_values(self._view, record, subject, item)
        ]


def _cached_values(view: View, record: SlotRecord, subject: str, item: str | None) -> list[_SlotValue]:
    """Kept until the slot changes, since a reader looks at much the same slots on every turn."""
    timeline, cached = record.timeline, view.state.caches.setdefault("reader values", {})
    items = timeline.newest_items() if item is None else [item]
    if view.instant < timeline.stable_from:  # a value is still to start or end
        return list(islice(_values(view, record, subject, items), _MAX_FACTS))
    version = timeline, timeline.claim_count, record.is_list, subject
    entry: tuple[object, list[_SlotValue]] | None = cached.pop((record, item), None)
    if entry is None or entry[0] != version:
        entry = version, list(islice(_values(view, record, subject, items), _MAX_FACTS))
    cached[record, item] = entry
    if len(cached) > _MAX_CACHED_SLOTS:
        del cached[next(iter(cached))]  # the least recently used
    return entry[1]


def _values(view: View, record: SlotRecord, subject: str, items: Iterable[str]) -> Iterator[_SlotValue]:
    if record.predicate == STORE_ITEM:
        return
    is_list = record.is_list
    for item in items:
        for run in reversed(view.holding(record, [item])):
            claim, support = run.opener.claim, run.support.claim
            known = Known(
                id=view.ids.of(claim.position),
                subject=subject,
                predicate=record.predicate,
                value=claim.value,
                item=claim.item,
                many=is_list,
                evidence=view.state.evidence(support),
                said_at=to_datetime(support.said_at),
            )
            yield support.message or 0, known


class LockingKnowledge:
    """`Knowledge` for a reader that runs with no lock held: each new look-up takes the lock briefly."""

    def __init__(
        self, view: View, message: MessageEntry, read: Callable[[], AbstractContextManager[View]]
    ) -> None:
        self.slots, self._message, self._read = view.rules.slots, message, read
        self._ask = cache(self._look_up)

    def holding(self, subject: str, predicate: str) -> Sequence[Known]:
        return self._ask(SpaceKnowledge.holding, subject, predicate)

    def about(self, subject: str) -> Sequence[Known]:
        return self._ask(SpaceKnowledge.about, subject)

    def search(self, text: str, limit: int) -> Sequence[Known]:
        return self._ask(SpaceKnowledge.search, text, limit)

    def recent(self, limit: int) -> Sequence[Known]:
        return self._ask(SpaceKnowledge.recent, limit)

    def _look_up(self, method: Callable[..., Sequence[Known]], *arguments: object) -> Sequence[Known]:
        with self._read() as view:
            return method(SpaceKnowledge(view, self._message), *arguments)


def _text(turn: MessageEntry, secrets: SecretMasker | None) -> str:
    return readable(turn.text if secrets is None else hide(turn.text, secrets.ranges(turn)))


def _own_turns(view: View, message: MessageEntry) -> Iterator[MessageEntry]:
    """The same speaker's turns, newest first. A day's pause ends them, as threads may be unnamed."""
    for earlier in reversed(view.state.turns_before(message, _NEARBY_TURNS)):
        if message.said_at - earlier.said_at > _MAX_PAUSE:
            return
        if _speaker_key(earlier) == _speaker_key(message):
            yield earlier


def _speaker_key(message: MessageEntry) -> tuple[object, ...]:
    return message.role, message.source, message.origin, message.guest and message.speaker


def message_for(view: View, entry: MessageEntry, secrets: SecretMasker | None = None) -> Message:
    said_at = to_local(entry.said_at, entry.offset)
    before = [turn for turn in view.state.turns_before(entry, _NEARBY_TURNS) if turn.role != "tool"]
    replies = list(takewhile(lambda turn: turn.role == "assistant", reversed(before)))
    assistant = "\n".join(_text(turn, secrets) for turn in reversed(replies)) or None
    previous = next((_text(turn, secrets) for turn in _own_turns(view, entry)), None)
    in_role_play = is_role_playing(turn.text for turn in _own_turns(view, entry))
    return Message(entry.text, entry.source, said_at, previous, assistant, in_role_play)


def exchange_for(view: View, entry: MessageEntry) -> Exchange:
    return Exchange(message_for(view, entry), [turn.text for turn in _earlier(view, entry, _NEARBY_TURNS)])


def briefing_for(view: View, entry: MessageEntry) -> Briefing:
    """Only the turn to be read shows its secrets, unless the policy keeps them all."""
    secrets = None if view.rules.policy.secrets == "keep" else index_of(view).secrets
    message, knowledge = message_for(view, entry, secrets), SpaceKnowledge(view, entry)
    earlier = _earlier(view, entry, _TURNS_BRIEFED, secrets)
    # What the turn names comes first, then what the exchange is about, then the speaker's own latest facts.
    related = [
        *knowledge.search(entry.text, 12),
        *(known for turn in reversed(earlier[-2:]) for known in knowledge.search(turn.text, 4)),
        *knowledge.recent(6),
        *knowledge.about(OWNER)[:12],
    ]
    distinct = [knowledge.with_previous(known) for known in {known.id: known for known in related}.values()]
    if secrets is not None:
        distinct = [secrets.masked_known(view, known) for known in distinct]
    notes = view.state.notes.get(entry.position, ())
    statements = [Leftover(note.text, [*map(view.ids.of, note.about)]) for note in notes]
    return Briefing(
        view.ids.of(entry.position), message, list(view.rules.slots), distinct, statements, earlier
    )


def _earlier(
    view: View, entry: MessageEntry, count: int, secrets: SecretMasker | None = None
) -> list[EarlierTurn]:
    return [
        EarlierTurn(turn.role, _text(turn, secrets)[-_MAX_EARLIER_CHARS:], turn.speaker)
        for turn in view.state.turns_before(entry, count)
        if turn.role != "tool" and entry.said_at - turn.said_at <= _MAX_PAUSE and view.is_active(turn)
    ]
