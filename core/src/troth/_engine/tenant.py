"""A tenant's rule log, kept up to date."""

import threading
from collections.abc import Iterator, Sequence

from troth._engine import clock
from troth._engine.incidents import Incidents
from troth._ledger.audit import audit
from troth._ledger.chain import RELOAD, CorruptLog, Header, needs_reload
from troth._ledger.ledger import Ledger
from troth._ledger.log import Log, PreparedCommit
from troth._ledger.store import Diverged, Listing, Row, WriteConflict
from troth._model.entries import Entry, RuleEntry
from troth._model.operations import Address
from troth._rules.rulebook import Rulebook


class Tenant:
    """Shared by all of the tenant's spaces. Its lock is never held while the store is in use."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger, self.name = ledger, name
        self.log: Log | None = None
        """None until something is stored."""
        self.entries: list[RuleEntry] = []
        self.rules = Rulebook()
        self.empty_queues: dict[bytes, tuple[Header | None, int]] = {}
        """Spaces found to have nothing to review, each with its last header and `reshaped_at` then."""
        self.incidents = Incidents()
        self.generation = 0
        """Goes up when the store rolls the rule log back, since its positions then name other rules."""
        self.lock = threading.Lock()

    def catch_up(self) -> None:
        log = self.log
        if log is None or log.id in self.incidents.damaged:
            return self._load()
        try:
            rows = self.ledger.store.read_since([log.head])
        except Diverged:
            return self._load()
        return self.apply_rows(log, rows)

    def apply_rows(self, base: Log, rows: Sequence[Row]) -> None:
        """Applies the rows that follow `base`."""
        if not rows:
            return None
        if needs_reload(rows):
            return self._load()
        with self.lock:
            if self.log is base:
                ahead = base.changed()  # a copy, so that a bad row leaves this as it was
                return self._apply_entries(ahead, self.rules, self.entries, ahead.apply_rows(rows))
        return self.catch_up()  # another thread has moved on meanwhile

    def logs(self) -> Iterator[tuple[Log, Header | None]]:
        """Each of the tenant's logs, unread, with its last header. One with a damaged listing is reported."""
        for listing, last in self.ledger.store.listings(self.log.id) if self.log else ():
            if log := self.unwrap(listing):
                yield log, Header.unpack(last)

    def unwrap(self, listing: Listing) -> Log | None:
        try:
            return self.ledger.unwrap(listing)
        except CorruptLog as damage:
            self.incidents.note_damage(listing.log, damage)
            return None

    def find(self, lookup: bytes) -> Listing | None:
        """Also finds a listing whose lookup is known to be damaged, so that its user doesn't look new."""
        store, log = self.ledger.store, self.log
        if found := store.find(lookup):
            return found
        damaged = list(self.incidents.damaged.items())
        suspects = {one for one, problem in damaged if problem.kind == "altered_directory"}
        for listing, _ in store.listings(log.id) if log and suspects else ():
            if listing.log in suspects and self.ledger.opens(listing._replace(lookup=lookup)):
                return listing
        return None

    def read_log(self, listing: Listing) -> tuple[Log, list[Entry]]:
        """Reads a log from its start. One that was found damaged must pass the thorough check first."""
        log = self.ledger.unwrap(listing)
        if log.id in self.incidents.damaged:
            audit(log.changed(), self.ledger.rows(log.id))
        return log, log.load(self.ledger.store)

    def time(self, now: int) -> int:
        """The clock, or the rule log's time if that is a little later."""
        log = self.log
        return clock.not_before(now, log.chain.time) if log else now

    def check_clock(self, now: int, last_write: int = 0) -> None:
        """Refuses to write years after the tenant's last write. `last_write` is one that the caller knows."""
        log = self.log
        if log and clock.is_implausible(now, max(last_write, log.chain.time)):
            headers = (Header.unpack(last) for _, last in self.ledger.store.listings(log.id))
            clock.check_jump(now, max((header.time for header in headers if header), default=now))

    def current(self) -> tuple[Log, list[RuleEntry], Rulebook]:
        """The rule log, its entries and its rules, all as of one position."""
        with self.lock:
            assert self.log is not None
            return self.log, self.entries, self.rules

    def ensure_stored(self, now: int) -> Log:
        while self.log is None:
            log = self.ledger.new_tenant(self.name)
            try:
                self.ledger.append([announce_key(log, now).commit])
            except WriteConflict:
                self.ledger.check_key()
            self._load()
        return self.log

    def rules_as_of(self, instant: int, at_least: int = 0) -> Rulebook:
        """The rules at a past time. One dated too late by a wrong clock counts once a later one does."""
        entries = self.entries
        last = max((entry.position for entry in entries if entry.recorded_at <= instant), default=0)
        return Rulebook().after(entries[: max(last, at_least)])

    def _load(self) -> None:
        while True:
            known, listing = self.log, self.ledger.store.find(self.ledger.tenant_lookup(self.name))
            if listing is None:
                self.ledger.check_key()  # after a rotation, the old key finds no tenant
            try:
                log, entries = self.read_log(listing) if listing else (None, [])
            except CorruptLog as damage:
                assert listing is not None
                self.incidents.note_damage(listing.log, damage)
                raise
            with self.lock:
                if self.log is known:  # otherwise another thread may have read a newer one
                    stored = log.fingerprints if log else None
                    if known and self.incidents.note_rollback(known.fingerprints, stored, Address(self.name)):
                        self.generation += 1
                    if log:
                        self.incidents.damaged.pop(log.id, None)
                    if log or known:
                        self._apply_entries(log, Rulebook(), [], entries)
                    return

    def _apply_entries(
        self, log: Log | None, rules: Rulebook, known: list[RuleEntry], entries: list[Entry]
    ) -> None:
        fresh = [entry for entry in entries if isinstance(entry, RuleEntry)]
        self.entries, self.rules, self.log = known + fresh, rules.after(fresh), log


def announce_key(log: Log, now: int) -> PreparedCommit:
    """Records which key signs from here on. It opens each rule log, and follows each rotation."""
    entry = RuleEntry(rule="store_key", content={"public_key": log.master.public_key.hex()})
    return log.seal([entry], clock.not_before(now, log.chain.time), flags=RELOAD if log.chain.position else 0)
