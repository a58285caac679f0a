"""A transaction on one space. Its entries apply to the state at once, and roll back unless committed."""

from collections.abc import Iterable
from typing import TypeVar

from troth._engine.space import Space
from troth._ledger.chain import NEEDS_REVIEW
from troth._model.entries import ClaimEntry, Entry, RulingEntry, SkipEntry
from troth._model.enums import Outcome, State
from troth._rules.record import SlotRecord
from troth._rules.succession import TimelineClaim
from troth._rules.timeline import Revision
from troth._state.view import View

E = TypeVar("E", bound=Entry)


class Transaction:
    def __init__(self, space: Space, now: int) -> None:
        self.space, self.now = space, now
        self.log = space.ensure_log(now)
        self.state = space.state
        self.view = View(self.state, space.ids, space.address, now)
        self.entries: list[Entry] = []
        self.reported: list[Entry] = []
        """What the receipt reports: the entries, and skipped claims that aren't stored."""
        self.key_hash: bytes | None = None
        self.fingerprint: str | None = None
        self._start = self.savepoint()

    @property
    def next_position(self) -> int:
        return self.log.chain.position + len(self.entries) + 1

    def add(self, entry: E, revision: Revision | None = None) -> E:
        entry.position, entry.recorded_at, entry.key_hash = self.next_position, self.now, self.key_hash
        entry.request = None if self.entries else self.fingerprint
        self.entries.append(entry)
        self.reported.append(entry)
        self.state.apply(entry, revision)
        return entry

    def skip(self, skip: SkipEntry) -> None:
        if self.key_hash or skip.once or skip.message is not None:
            self.add(skip)
        else:
            self.reported.append(skip)

    def lapse(self, record: SlotRecord, changed: set[str]) -> None:
        """Marks as lapsed the pending proposals that were made against a value which has now changed."""
        for claim in list(record.held.values()) if changed else ():
            if claim.position in record.held and not changed.isdisjoint(
                record.timeline.items_touched_by(TimelineClaim(claim))
            ):
                self._lapse_all(self.state.members(claim))

    def savepoint(self) -> tuple[int, int, int]:
        return self.state.savepoint(), len(self.entries), len(self.reported)

    def rollback_to(self, mark: tuple[int, int, int]) -> None:
        self.state.rollback(mark[0])
        del self.entries[mark[1] :], self.reported[mark[2] :]

    def rollback(self) -> None:
        self.rollback_to(self._start)
        self.state.commit()

    def commit(self) -> None:
        log, space = self.log, self.space
        if self.entries:
            space.tenant.check_clock(self.now, log.chain.time)
            sealed = log.seal(self.entries, self.now, space.rules_head, review_flag(self.view))
            commit = sealed.commit
            if log.secrets.user_id is None:  # an erased user is back
                log = log.changed(user_id=space.user_id, scope=space.address.scope)
                commit = commit._replace(listing=log.listing())
            space.tenant.ledger.append([commit])
            space.note_stored(log, sealed)
        self.state.commit()

    def _lapse_all(self, claims: Iterable[ClaimEntry]) -> None:
        for claim in claims:
            if (
                claim.outcome is Outcome.PENDING
                or self.state.record_of(claim).state_of_held(claim, self.now) is State.LAPSED
            ):
                self.add(RulingEntry(verb="lapse", target=claim.position, by="troth", outcome=Outcome.LAPSED))


def review_flag(view: View) -> int:
    """The header flag that lets the review queue skip a space without opening it."""
    maybe_open = view.state.maybe_open
    while maybe_open:
        record, _ = maybe_open.popitem()
        if view.needs_review(record):
            maybe_open[record] = None
            return NEEDS_REVIEW
    return 0
