"""An index of the open cases, so that a page of the queue works out only the cases that it shows."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from troth._engine.call import Call
from troth._engine.review_queries.cases import CONTESTED, open_cases
from troth._ledger.chain import NEEDS_REVIEW, Header
from troth._ledger.store import Listing
from troth._model.entries import ClaimEntry, RulingEntry
from troth._model.errors import LedgerDamaged
from troth._model.operations import Address
from troth._model.times import FOREVER
from troth._rules.record import SlotRecord
from troth._rules.succession import Point
from troth._state.view import View
from troth._text.words import searchable


class Item(NamedTuple):
    """A case's place in the queue. It holds no value."""

    order: str
    user_id: str
    scope: str | None
    ids: tuple[str, ...]
    reasons: tuple[str, ...]
    user_words: str
    slot_words: str

    @property
    def is_contest(self) -> bool:
        return CONTESTED in self.reasons


@dataclass(frozen=True)
class QueueFilter:
    user: str = ""
    slot: str = ""
    reasons: tuple[str, ...] = ()

    def apply(self, items: list[Item]) -> list[Item]:
        if user := searchable(self.user):
            items = [item for item in items if user in item.user_words]
        for word in searchable(self.slot).split():
            items = [item for item in items if word in item.slot_words]
        wanted = set(self.reasons)
        return [item for item in items if not wanted.isdisjoint(item.reasons)] if wanted else items


class SpaceQueue:
    """One space's open cases. After a write, only the slots that it touched are looked at again."""

    def __init__(self, view: View) -> None:
        self.rules, self.since, self.due = view.rules, view.now, FOREVER
        self.by_slot: dict[SlotRecord, list[Item]] = {}
        self._seen, self._scheduled = len(view.state.log), 0
        self._look_at(view, view.state.maybe_open)

    @classmethod
    def of(cls, view: View) -> "SpaceQueue":
        queue: SpaceQueue | None = view.state.derived.pop("queue", None)
        if queue is None or queue.rules is not view.rules or not queue.since <= view.now < queue.due:
            queue = cls(view)
        queue._look_at(view, queue._touched(view))
        view.state.derived["queue"] = queue
        return queue

    @property
    def items(self) -> list[Item]:
        return sorted(set(chain.from_iterable(self.by_slot.values())))

    def _touched(self, view: View) -> Iterator[SlotRecord]:
        state = view.state
        for entry in state.log[self._seen :]:
            claim = state.entries.get(state.subject_of(entry)) if isinstance(entry, RulingEntry) else entry
            if isinstance(claim, ClaimEntry):
                yield (record := state.record_of(claim))
                # A group waits as one, so a change here may end the wait in another slot.
                for held in (claim, *record.held.values()):
                    yield from map(state.record_of, state.members(held))
        self._seen = len(state.log)

    def _look_at(self, view: View, records: Iterable[SlotRecord]) -> None:
        for record in set(records):
            self.by_slot[record] = [_item(view, *case) for case in open_cases(view, record)]
            if not self.by_slot[record]:
                del self.by_slot[record]
        for point in map(Point, view.state.scheduled[self._scheduled :]):
            self.due = min([self.due, *(time for time in (point.start, point.until) if time > view.now)])
        self._scheduled = len(view.state.scheduled)


def _item(view: View, claims: Iterable[ClaimEntry], reasons: list[str]) -> Item:
    claims, (_, user_id, scope) = list(claims), view.address
    first = claims[1] if CONTESTED in reasons else claims[0]  # a contest opens with its second side
    return Item(
        order=f"{first.recorded_at:017}{view.ids.of(0)}{first.position:09}{int(CONTESTED in reasons)}",
        user_id=user_id or "",
        scope=scope,
        ids=tuple(view.ids.of(claim.position) for claim in claims),
        reasons=tuple(reasons),
        user_words=searchable(user_id or ""),
        slot_words=searchable(" ".join(f"{claim.subject} {claim.predicate}" for claim in claims)),
    )


class _Space(NamedTuple):
    tip: bytes | None
    due: int = FOREVER
    items: tuple[Item, ...] = ()


@dataclass
class TenantQueue:
    """A space is opened again only once its last entry, the rules or the clock may have changed its cases."""

    _spaces: dict[bytes, _Space] = field(default_factory=dict)
    _items: list[Item] = field(default_factory=list)
    _rules: object = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def refresh(self, call: Call) -> list[Item]:
        """The cases, oldest first, less those of damaged spaces."""
        call.tenant.catch_up()
        if call.tenant.log is None:
            return []
        with self._lock:
            rules = call.tenant.rules
            known, damaged = self._spaces if rules is self._rules else {}, call.tenant.incidents.damaged
            spaces = {}
            for listing, tip in call.engine.ledger.store.listings(call.tenant.log.id):
                space = known.get(listing.log)
                if space is None or space.tip != tip or call.now >= space.due or listing.log in damaged:
                    space = _open(call, listing, tip)
                spaces[listing.log] = space
            if spaces != self._spaces:
                self._items = sorted(chain.from_iterable(space.items for space in spaces.values()))
            self._spaces, self._rules = spaces, rules
            return self._items


def _open(call: Call, listing: Listing, tip: bytes | None) -> _Space:
    last = Header.unpack(tip)
    # A rule made since the last write may have opened something that the header can't know of.
    if last and not last.flags & NEEDS_REVIEW and last.rules_position >= call.tenant.rules.reshaped_at:
        return _Space(tip)

    def answer(view: View) -> _Space:
        queue = SpaceQueue.of(view)
        return _Space(tip, queue.due, tuple(queue.items))

    log = call.tenant.unwrap(listing)
    if log is None or log.secrets.user_id is None:
        return _Space(tip)
    try:
        return call.at(Address(call.address.tenant, log.secrets.user_id, log.secrets.scope)).read(answer)
    except LedgerDamaged:  # opening it has reported it
        return _Space(tip, due=0)
