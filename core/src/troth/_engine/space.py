"""One space's log and state, kept up to date; and the bounded cache of them."""

import gc
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Self

from troth._engine.tenant import Tenant, wants_reload
from troth._ledger.chain import Broken
from troth._ledger.ledger import space_lookup
from troth._ledger.log import Log
from troth._ledger.store import Row
from troth._model.operations import Address
from troth._state.ids import Ids
from troth._state.space import SpaceState

CACHE_BYTES = 96 << 20

# Rough costs in memory, indexes included, for the cache's bound.
_SPACE_BYTES = 12_000
_ENTRY_BYTES = 3_000


class Space:
    def __init__(self, cache: "SpaceCache", tenant: Tenant, address: Address) -> None:
        assert address.user_id is not None
        self.tenant, self.address, self.user_id = tenant, address, address.user_id
        self.lock = threading.RLock()
        self.counted = 0
        """The weight that the cache has it down for."""
        self._cache = cache
        self.forget()

    def __enter__(self) -> Self:
        self.lock.acquire()
        return self

    def __exit__(self, *error: object) -> None:
        self.lock.release()
        if self.weight != self.counted:
            self._cache.reweigh(self)

    def forget(self) -> None:
        """Drops all that was read. The next catch-up starts from the beginning."""
        self.log: Log | None = None
        self.ids = Ids(b"")
        self.state = SpaceState(self.tenant.rules)
        self.weight = _SPACE_BYTES
        self.is_quiet = False
        """The last catch-up found nothing new, so there is probably no other writer."""

    @property
    def time(self) -> int:
        """The ledger's time, which never goes back."""
        rules = self.tenant.log
        return max(self.log.chain.time if self.log else 0, rules.chain.time if rules else 0)

    def catch_up(self) -> None:
        """One query, as long as the space is stored and nothing was erased."""
        tenant, log = self.tenant, self.log
        rule_log = tenant.log
        if rule_log is None or log is None or not log.chain.position:
            return self._load()
        rows = tenant.ledger.store.read([(rule_log.id, tenant.rules.position), (log.id, log.chain.position)])
        self.is_quiet = not rows
        if rows:
            tenant.absorb([row for row in rows if row.log != log.id])
            rows = [row for row in rows if row.log == log.id]
        if rows and wants_reload(rows):
            return self._load()
        if self.state.rules is not tenant.rules:
            self._adopt_rules()
        if rows:
            try:
                for entry in log.absorb(rows):
                    self.state.take(entry)
            except BaseException:
                self.forget()
                raise
            self.weigh(rows)
        return None

    def ensure_log(self, now: int) -> Log:
        """The log to write to. A new one is stored with its first commit."""
        if self.log is None:
            rule_log = self.tenant.ensure_stored(now)
            self.state.rules = self.tenant.rules
            self.log = self.tenant.ledger.new_space(rule_log, self.user_id, self.address.scope)
            self.ids = Ids(self.log.id)
        return self.log

    def weigh(self, rows: Sequence[Row]) -> None:
        self.weight += sum(_ENTRY_BYTES + len(row.body or b"") for row in rows)

    def _adopt_rules(self) -> None:
        rules = self.tenant.rules
        if rules.reshaped_at == self.state.rules.reshaped_at:
            self.state.rules = rules
        else:
            self.state = SpaceState(rules, self.state.log)

    def _load(self) -> None:
        try:
            self._read_all()
        except Broken:
            self._read_all()  # an erasure may have changed the key between the directory and the entries

    def _read_all(self) -> None:
        tenant = self.tenant
        tenant.catch_up()
        self.forget()
        log = tenant.log and tenant.ledger.find(space_lookup(tenant.log, self.user_id, self.address.scope))
        if log is None:
            return
        with without_collection():
            entries = log.load(tenant.ledger.store)
            if rules_needed(log) > tenant.rules.position:
                tenant.catch_up()
            if rules_needed(log) > tenant.rules.position:
                raise Broken("truncated", None, "has lost the end of its rule log")
            self.state = SpaceState(tenant.rules, sorted(entries, key=attrgetter("position")))
        self.log, self.ids = log, Ids(log.id)
        self.weight += _ENTRY_BYTES * len(entries) + log.bytes_read


def rules_needed(log: Log) -> int:
    """How long the rule log was when this log was last written."""
    last = log.chain.last
    return last.rules_position if last and last.position > log.secrets.adopted else 0


@contextmanager
def without_collection() -> Iterator[None]:
    """Loading makes no garbage, but the collector would walk the growing heap again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


class SpaceCache:
    """Drops the spaces that were used longest ago. Two copies of one space are safe: one loses the race."""

    def __init__(self, capacity: int = CACHE_BYTES) -> None:
        self.capacity = capacity
        self.weight = 0
        self._spaces: OrderedDict[Address, Space] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, tenant: Tenant, address: Address) -> Space:
        with self._lock:
            space = self._spaces.get(address)
            if space is None:
                space = self._spaces[address] = Space(self, tenant, address)
            self._spaces.move_to_end(address)
            return space

    def reweigh(self, space: Space) -> None:
        with self._lock:
            if self._spaces.get(space.address) is space:
                weight = space.weight
                self.weight += weight - space.counted
                space.counted = weight
                while self.weight > self.capacity and len(self._spaces) > 1:
                    self.weight -= self._spaces.popitem(last=False)[1].counted

    def drop(self, address: Address) -> None:
        with self._lock:
            if space := self._spaces.pop(address, None):
                self.weight -= space.counted
