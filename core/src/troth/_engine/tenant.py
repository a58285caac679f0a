"""A tenant's rule log, kept up to date."""

import threading
from collections.abc import Sequence

from troth._ledger.chain import RELOAD, Header
from troth._ledger.ledger import Ledger
from troth._ledger.log import Log, Sealed
from troth._ledger.store import LostRace, Row
from troth._model.entries import Entry, RuleEntry
from troth._rules.rulebook import Rulebook


class Tenant:
    """Shared by all of the tenant's spaces. Its lock is never held while the store is in use."""

    def __init__(self, ledger: Ledger, name: str) -> None:
        self.ledger, self.name = ledger, name
        self.log: Log | None = None
        """None until something is stored."""
        self.entries: list[RuleEntry] = []
        self.rules = Rulebook()
        self.settled: dict[bytes, tuple[int, int]] = {}
        """Spaces that were opened for the review queue and had nothing in it, with when that was."""
        self.lock = threading.Lock()

    def catch_up(self) -> None:
        if self.log is None:
            self._load()
        else:
            self.absorb(self.ledger.store.read([(self.log.id, self.rules.position)]))

    def absorb(self, rows: Sequence[Row]) -> None:
        if not rows:
            return None
        if self.log is None or wants_reload(rows):
            return self._load()
        with self.lock:
            ahead = self.log.changed()  # a copy, so that a bad row leaves this as it was
            fresh = ahead.absorb([row for row in rows if row.position > ahead.chain.position])
            self._take(ahead, self.rules, self.entries, fresh)
        return None

    def snapshot(self) -> tuple[Log, list[RuleEntry], Rulebook]:
        with self.lock:
            assert self.log is not None
            return self.log, self.entries, self.rules

    def ensure_stored(self, now: int) -> Log:
        while self.log is None:
            log = self.ledger.new_tenant(self.name)
            try:
                self.ledger.append([announce_key(log, now).commit])
            except LostRace:
                self.ledger.check_key()
            self._load()
        return self.log

    def rules_as_of(self, instant: int) -> Rulebook:
        return Rulebook().after(entry for entry in self.entries if entry.recorded_at <= instant)

    def _load(self) -> None:
        log = self.ledger.find(self.ledger.tenant_lookup(self.name))
        if log is None:
            self.ledger.check_key()  # after a rotation, the old key finds no tenant
            return
        entries = log.load(self.ledger.store)
        with self.lock:
            if log.chain.position > self.rules.position:
                self._take(log, Rulebook(), [], entries)

    def _take(self, log: Log, rules: Rulebook, known: list[RuleEntry], entries: list[Entry]) -> None:
        fresh = [entry for entry in entries if isinstance(entry, RuleEntry)]
        self.entries, self.rules, self.log = known + fresh, rules.after(fresh), log


def announce_key(log: Log, now: int) -> Sealed:
    """Records which key signs from here on. It opens each rule log, and follows each rotation."""
    entry = RuleEntry(rule="store_key", content={"public_key": log.master.public_key.hex()})
    return log.seal(
        [entry], max(now, log.chain.time), log.chain.position, RELOAD if log.chain.position else 0
    )


def wants_reload(rows: Sequence[Row]) -> bool:
    return any((header := Header.unpack(row.header)) and header.flags & RELOAD for row in rows)
