"""One space's log and state, kept in step with the store, and the size-bounded cache of spaces."""

import threading
from operator import attrgetter
from random import random
from time import monotonic
from typing import Self

from troth._engine.tenant import Tenant
from troth._ledger.chain import CorruptLog, needs_reload
from troth._ledger.fingerprints import Fingerprints
from troth._ledger.ledger import space_lookup
from troth._ledger.log import Log, PreparedCommit
from troth._ledger.snapshots import load_index, may_have_snapshot, resume_from_snapshot, save_snapshot
from troth._ledger.store import Diverged, Head, Listing
from troth._model.entries import Entry
from troth._model.operations import Address
from troth._recall.index import SNAPSHOT_LOADER, RecallIndex, cached_bytes
from troth._state.ids import Ids
from troth._state.space import SpaceState

CACHE_MB = 512

SNAPSHOT_AFTER = 500
"""The fewest new entries that are worth a new snapshot."""
_NEW_SHARE_AT_OPENING, _NEW_SHARE_LATER = 0.02, 0.25
"""The share of a log that must be new, too. Saving delays a recall, so an open space seldom does it."""

_IDLE_SECONDS = 600
_FILL_AFTER_EVICTION = 0.97
"""A little room is left, or a cache of many small spaces would be sorted at every write."""

# Costs in RAM, with recall's index, as tracemalloc measures them.
_SPACE_BYTES = 30_000
_MESSAGE_BYTES, _OTHER_ENTRY_BYTES = 450, 2_500
_BYTES_PER_STORED_BYTE = 3


class Space:
    """One user's memory in one scope. Enter it as a context manager to hold its lock."""

    def __init__(self, cache: "SpaceCache", tenant: Tenant, address: Address) -> None:
        assert address.user_id is not None
        self.tenant, self.address, self.user_id = tenant, address, address.user_id
        self.lock = threading.RLock()
        self.counted = 0
        """Its weight when the cache last counted it."""
        self.used_at = 0.0
        self.seen: Fingerprints | None = None
        """The entries that this process has seen stored. It survives `unload`, to detect a rollback."""
        self._cache = cache
        self._rule_log: Log | None = None
        """The rule log that `state.rules` was built from."""
        self._generation = tenant.generation
        self.unload()

    def __enter__(self) -> Self:
        self.lock.acquire()
        return self

    def __exit__(self, *error: object) -> None:
        is_changed = self.weight != self.counted
        self.lock.release()
        if is_changed:
            self._cache.reweigh(self)

    def unload(self) -> None:
        """Drops all that was read. The next catch-up starts from the beginning."""
        self.log: Log | None = None
        self.ids = Ids(b"")
        self.state = SpaceState(self.tenant.rules)
        self._is_quiet = False
        self._saved_index: bytes | None = None
        self._new_share = _NEW_SHARE_AT_OPENING

    @property
    def is_quiet(self) -> bool:
        """The last catch-up found nothing new, so there is probably no other writer."""
        return self._is_quiet and not self._is_damaged()

    @property
    def weight(self) -> int:
        """An estimate of the bytes that it takes in memory."""
        state, stored = self.state, self.log.body_bytes if self.log else 0
        messages = len(state.messages)
        entries = _MESSAGE_BYTES * messages + _OTHER_ENTRY_BYTES * (len(state.log) - messages)
        return _SPACE_BYTES + entries + _BYTES_PER_STORED_BYTE * stored + cached_bytes(state)

    @property
    def rules_head(self) -> Head:
        assert self._rule_log is not None
        return self._rule_log.head

    def time(self, now: int) -> int:
        """The ledger's time, which never goes back within a space."""
        return max(self.log.chain.time if self.log else 0, self.tenant.time(now))

    def rules_seen_by(self, position: int) -> int:
        """How long the rule log was when that entry was written, as far as is known."""
        log = self.log
        return log.fingerprints.at(position).rules_position if log and position > log.secrets.adopted else 0

    def catch_up(self) -> None:
        """Applies what other writers have stored. It takes one query, unless the log has to be reloaded."""
        tenant, log = self.tenant, self.log
        rule_log = tenant.log
        if rule_log is None or log is None or not log.chain.position or self._is_damaged():
            return self._load()
        try:
            rows = tenant.ledger.store.read_since([rule_log.head, log.head])
        except Diverged:
            return self._load()
        self._is_quiet = not rows
        if rows:
            tenant.apply_rows(rule_log, [row for row in rows if row.log != log.id])
            rows = [row for row in rows if row.log == log.id]
        if self._generation != tenant.generation or (rows and needs_reload(rows)):
            return self._load()
        if self.state.rules is not tenant.rules:
            self._adopt_rules()
        if rows:
            try:
                for entry in log.apply_rows(rows):
                    self.state.apply(entry)
            except CorruptLog:
                return self._load()  # which reports it
            except BaseException:
                self.unload()
                raise
        return None

    def ensure_log(self, now: int) -> Log:
        """The log to write to. A new one is stored with its first commit."""
        if self.log is None:
            self.tenant.ensure_stored(now)
            self._rule_log, _, self.state.rules = self.tenant.current()
            self.log = self.tenant.ledger.new_space(self._rule_log, self.user_id, self.address.scope)
            self.ids = Ids(self.log.id)
        return self.log

    def note_stored(self, log: Log, sealed: PreparedCommit) -> None:
        log.advance(sealed)
        self.log, self.seen = log, log.fingerprints

    def save_snapshot(self, index: RecallIndex) -> None:
        """Saves one if enough is new. Hold the lock, so that the index matches the log."""
        log, entries = self.log, self.state.log
        is_due = len(entries) - index.saved_entries >= max(SNAPSHOT_AFTER, self._new_share * len(entries))
        self._new_share = _NEW_SHARE_LATER
        if is_due and log and may_have_snapshot(log):
            index.saved_entries = len(entries)
            save_snapshot(self.tenant.ledger.store, log, entries, index.dump(self.state))

    def _is_damaged(self) -> bool:
        damaged = self.tenant.incidents.damaged
        return bool(damaged) and any(log and log.id in damaged for log in (self.log, self._rule_log))

    def _adopt_rules(self) -> None:
        self._rule_log, _, rules = self.tenant.current()
        if rules.reshaped_at == self.state.rules.reshaped_at:
            self.state.rules = rules
        else:
            self.state = SpaceState(rules, self.state.log)
            self.state.caches[SNAPSHOT_LOADER] = self._load_index

    def _load_index(self) -> bytes | None:
        """The snapshot's index. The copy that was read at opening is used once, since it's large."""
        saved, self._saved_index = self._saved_index, None
        if saved is None and self.log and len(self.state.log) >= SNAPSHOT_AFTER:
            return load_index(self.tenant.ledger.store, self.log)
        return saved

    def _load(self) -> None:
        tenant = self.tenant
        for is_last_try in (False, True):  # an erasure may change the key between the listing and the entries
            self.unload()
            self._generation = tenant.generation
            tenant.catch_up()
            rule_log = tenant.log
            lookup = rule_log and space_lookup(rule_log, self.user_id, self.address.scope)
            listing = tenant.find(lookup) if lookup else None
            try:
                if listing:
                    self._read(listing)
                break
            except CorruptLog as damage:
                if listing and is_last_try:
                    tenant.incidents.note_damage(listing.log, damage, self.address)
                    raise
        seen, self.seen = self.seen, self.log.fingerprints if self.log else None
        if seen and not self._was_repaired(seen):
            tenant.incidents.note_rollback(seen, self.seen, self.address)

    def _read(self, listing: Listing) -> None:
        tenant = self.tenant
        log, entries = self._read_log(listing)
        if rules_needed(log) > tenant.rules.position:
            tenant.catch_up()
        if rules_needed(log) > tenant.rules.position:
            raise CorruptLog("truncated", None, "has lost the end of its rule log")
        self._rule_log, _, rules = tenant.current()
        self.state = SpaceState(rules, sorted(entries, key=attrgetter("position")))
        self.log, self.ids = log, Ids(log.id)
        self.state.caches[SNAPSHOT_LOADER] = self._load_index
        tenant.incidents.damaged.pop(log.id, None)

    def _read_log(self, listing: Listing) -> tuple[Log, list[Entry]]:
        """From the snapshot and the tail if it can. A log that was found damaged is always read whole."""
        ledger = self.tenant.ledger
        is_damaged = listing.log in self.tenant.incidents.damaged
        if not is_damaged and (resumed := resume_from_snapshot(ledger.store, ledger.unwrap(listing))):
            log, entries, self._saved_index = resumed
            return log, entries
        return self.tenant.read_log(listing)

    def _was_repaired(self, seen: Fingerprints) -> bool:
        """What an operator has dropped on purpose is no rollback."""
        since = self.tenant.entries[seen.at(len(seen)).rules_position :]
        return any(entry.rule == "repair" and entry.content["log"] == seen.log.hex() for entry in since)


def rules_needed(log: Log) -> int:
    """How long the rule log was when this log was last written."""
    last = log.chain.last
    return last.rules_position if last and last.position > log.secrets.adopted else 0


class SpaceCache:
    """Any space can be evicted at any time: if two copies of it write, one gets a conflict and retries."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.weight = self.hits = self.misses = self.evictions = 0
        self._spaces: dict[Address, Space] = {}
        self._lock = threading.Lock()

    def get(self, tenant: Tenant, address: Address) -> Space:
        with self._lock:
            if space := self._spaces.get(address):
                self.hits += 1
            else:
                self.misses += 1
                space = self._spaces[address] = Space(self, tenant, address)
            space.used_at = monotonic()
            return space

    def reweigh(self, space: Space) -> None:
        with self._lock:
            if self._spaces.get(space.address) is space:
                weight = space.weight
                self.weight += weight - space.counted
                space.counted = weight
                if self.weight > self.capacity:
                    self._evict(keep=space)

    def of(self, tenant: Tenant) -> list[Space]:
        with self._lock:
            return [space for space in self._spaces.values() if space.tenant is tenant]

    def _evict(self, keep: Space) -> None:
        """Evicts idle spaces, and then random ones. With LRU, users who take turns would always miss."""
        largest, idle_since = (
            max(self._spaces.values(), key=attrgetter("counted")),
            monotonic() - _IDLE_SECONDS,
        )
        # One user who outweighs the cache would otherwise be read again after every call by anyone else.
        spared = largest if largest.counted > self.capacity and largest.used_at > idle_since else None
        beside = spared.counted if spared else 0
        if self.weight - beside <= self.capacity:
            return
        for space in sorted(self._spaces.values(), key=lambda one: (min(one.used_at, idle_since), random())):
            if self.weight - beside <= self.capacity * _FILL_AFTER_EVICTION:
                break
            if space is not keep and space is not spared:
                del self._spaces[space.address]
                self.weight -= space.counted
                self.evictions += 1
