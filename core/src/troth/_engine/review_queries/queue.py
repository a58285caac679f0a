"""An index of the open cases, so that a page of the queue works out only the cases that it shows."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from troth._engine.context import OperationContext
from troth._engine.review_queries.cases import CONTESTED, open_cases
from troth._ledger.chain import NEEDS_REVIEW, Header
from troth._ledger.store import Listing
from troth._model.entries import ClaimEntry, RulingEntry
from troth._model.errors import LedgerDamaged
from troth._model.operations import Address
from troth._model.times import FOREVER
from troth._rules.record import SlotRecord
from troth._rules.succession import TimelineClaim
from troth._state.view import View
from troth._text.words import searchable


class QueueItem(NamedTuple):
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

    def apply(self, items: list[QueueItem]) -> list[QueueItem]:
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
        self.by_slot: dict[SlotRecord, list[QueueItem]] = {}
        self._seen, self._scheduled = len(view.state.log), 0
        self._update(view, view.state.maybe_open)

    @classmethod
    def of(cls, view: View) -> "SpaceQueue":
        queue: SpaceQueue | None = view.state.caches.pop("queue", None)
        if queue is None or queue.rules is not view.rules or not queue.since <= view.now < queue.due:
            queue = cls(view)
        queue._update(view, queue._touched(view))
        view.state.caches["queue"] = queue
        return queue

    @property
    def items(self) -> list[QueueItem]:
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

    def _update(self, view: View, records: Iterable[SlotRecord]) -> None:
        for record in set(records):
            self.by_slot[record] = [_item(view, *case) for case in open_cases(view, record)]
            if not self.by_slot[record]:
                del self.by_slot[record]
        for point in map(TimelineClaim, view.state.scheduled[self._scheduled :]):
            self.due = min([self.due, *(time for time in (point.start, point.until) if time > view.now)])
        self._scheduled = len(view.state.scheduled)


def _item(view: View, claims: Iterable[ClaimEntry], reasons: list[str]) -> QueueItem:
    claims, (_, user_id, scope) = list(claims), view.address
    first = claims[1] if CONTESTED in reasons else claims[0]  # a contest opens with its second side
    return QueueItem(
        order=f"{first.recorded_at:017}{view.ids.of(0)}{first.position:09}{int(CONTESTED in reasons)}",
        user_id=user_id or "",
        scope=scope,
        ids=tuple(view.ids.of(claim.position) for claim in claims),
        reasons=tuple(reasons),
        user_words=searchable(user_id or ""),
        slot_words=searchable(" ".join(f"{claim.subject} {claim.predicate}" for claim in claims)),
    )


class _QueuedSpace(NamedTuple):
    tip: bytes | None
    due: int = FOREVER
    items: tuple[QueueItem, ...] = ()


@dataclass
class TenantQueue:
    """A space is opened again only once its last entry, the rules or the clock may have changed its cases."""

    _spaces: dict[bytes, _QueuedSpace] = field(default_factory=dict)
    _items: list[QueueItem] = field(default_factory=list)
    _rules: object = None
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def refresh(self, ctx: OperationContext) -> list[QueueItem]:
        """The cases, oldest first, without those of damaged spaces."""
        ctx.tenant.catch_up()
        if ctx.tenant.log is None:
            return []
        with self._lock:
            rules = ctx.tenant.rules
            known, damaged = self._spaces if rules is self._rules else {}, ctx.tenant.incidents.damaged
            spaces = {}
            for listing, tip in ctx.ledger.store.listings(ctx.tenant.log.id):
                space = known.get(listing.log)
                if space is None or space.tip != tip or ctx.now >= space.due or listing.log in damaged:
                    space = _open(ctx, listing, tip)
                spaces[listing.log] = space
            if spaces != self._spaces:
                self._items = sorted(chain.from_iterable(space.items for space in spaces.values()))
            self._spaces, self._rules = spaces, rules
            return self._items


def _open(ctx: OperationContext, listing: Listing, tip: bytes | None) -> _QueuedSpace:
    last = Header.unpack(tip)
    # The header's flag is stale if a rule has changed since the last write.
    if last and not last.flags & NEEDS_REVIEW and last.rules_position >= ctx.tenant.rules.reshaped_at:
        return _QueuedSpace(tip)

    log = ctx.tenant.unwrap(listing)
    if log is None or log.secrets.user_id is None:
        return _QueuedSpace(tip)
    try:
        with ctx.at(Address(ctx.address.tenant, log.secrets.user_id, log.secrets.scope)).read() as view:
            queue = SpaceQueue.of(view)
            return _QueuedSpace(tip, queue.due, tuple(queue.items))
    except LedgerDamaged:  # opening it has reported it
        return _QueuedSpace(tip, due=0)
