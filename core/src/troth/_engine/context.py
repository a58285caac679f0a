"""What an operation is given: its caller, the time, and the means to read a space and to write to it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeVar

from troth._engine import receipts
from troth._engine.access import Grant
from troth._engine.embedding_worker import EmbeddingWorker
from troth._engine.space import Space, SpaceCache
from troth._engine.tenant import Tenant
from troth._engine.transaction import Transaction
from troth._ledger.ledger import Ledger
from troth._ledger.log import Log
from troth._ledger.store import WriteConflict
from troth._model.errors import Conflict, Denied, InvalidInput, NotFound, StoreError, Unavailable
from troth._model.knowledge import Model
from troth._model.operations import Address
from troth._model.requests import Mutation
from troth._model.results import Receipt
from troth._model.times import parse_time
from troth._providers.embedding import CheckedEmbedder
from troth._state.space import SpaceState
from troth._state.view import View

R = TypeVar("R")

_OPTIMISTIC_ATTEMPTS = 2
_MAX_ATTEMPTS = 100


@dataclass(eq=False)
class Services:
    """The resources that all operations on one store share."""

    clock: Callable[[], int]
    spaces: SpaceCache
    embedding_worker: EmbeddingWorker
    model: Model | None
    checker: Model | None
    embedder: CheckedEmbedder | None
    read_only: bool = False


@dataclass(slots=True)
class OperationContext:
    services: Services
    tenant: Tenant
    address: Address
    now: int
    grant: Grant | None = None
    """The rights of the caller's API key. None means an administrator."""
    lines: Iterable[str] = ()
    """The uploaded dump, for `restore`."""
    read_up_to: int = 0
    """The length of the space's log when this operation first read it."""

    @property
    def ledger(self) -> Ledger:
        return self.tenant.ledger

    def at(self, address: Address) -> "OperationContext":
        """The same caller, in another of the tenant's spaces."""
        return OperationContext(self.services, self.tenant, address, self.now, self.grant)

    def later(self) -> "OperationContext":
        """A copy with the current time, for use after a wait or a model call."""
        return OperationContext(self.services, self.tenant, self.address, self.services.clock(), self.grant)

    def space(self) -> Space:
        """The cached space. Enter it to take its lock, and call `catch_up` before you read it."""
        return self.services.spaces.get(self.tenant, self.address)

    @contextmanager
    def read(self, as_of: Any = None, valid_at: Any = None, space: Space | None = None) -> Iterator[View]:
        """An up-to-date view, valid inside the block, which holds the lock. `space` pins one cached copy."""
        with space or self.space() as space:
            space.catch_up()
            self.read_up_to = self.read_up_to or (space.log.chain.position if space.log else 0)
            yield self.view(space, as_of, valid_at)

    def view(self, space: Space, as_of: Any = None, valid_at: Any = None) -> View:
        state, now = space.state, space.time(self.now)
        if as_of is not None:
            now = parse_time(as_of).start
            known = [entry for entry in state.log if entry.recorded_at <= now]
            rules_seen = space.rules_seen_by(known[-1].position) if known else 0
            state = SpaceState(self.tenant.rules_as_of(now, rules_seen), known)
        instant = None if valid_at is None else parse_time(valid_at).start
        return View(state, space.ids, self.address, now, instant)

    def write(
        self, request: object, decide: Callable[[Transaction], object], dry_run: bool = False
    ) -> Receipt:
        """Has `decide` add entries to a transaction, and commits it. It may run more than once."""
        self.check_writable()
        with self.space() as space:
            # The store rejects a commit that is based on a stale state, so a lone writer can skip catching
            # up. It can't vouch for an error or a no-op, so those are decided again on a fresh state.
            if space.is_quiet and not dry_run:
                try:
                    receipt, stored = self._commit(space, request, decide, dry_run)
                    if stored:
                        return receipt
                except (WriteConflict, InvalidInput, NotFound, Denied, Conflict):
                    pass

            def attempt() -> Receipt:
                space.catch_up()
                return self._commit(space, request, decide, dry_run)[0]

            return self.retry_on_conflict(attempt, lambda: space.log)

    def retry_on_conflict(self, attempt: Callable[[], R], log: Callable[[], Log | None]) -> R:
        """Retries after a write conflict. After two, it locks out other writers, so as not to starve."""
        for tries in count():
            contested = log() if tries >= _OPTIMISTIC_ATTEMPTS else None
            try:
                with self.ledger.store.exclusive(contested.id) if contested else nullcontext():
                    return attempt()
            except WriteConflict:
                self.ledger.check_key()
                if tries == _MAX_ATTEMPTS:
                    break
        raise Unavailable(
            "the log kept changing under this write, or has lost its end; try again, or run verify"
        )

    def check_writable(self) -> None:
        if self.services.read_only:
            raise StoreError("a dump opens read-only; restore it into a store to write to it")

    def _commit(
        self, space: Space, request: object, decide: Callable[[Transaction], object], dry_run: bool
    ) -> tuple[Receipt, bool]:
        """The receipt, and whether anything was stored."""
        tx = Transaction(space, space.time(self.now))
        try:
            if isinstance(request, Mutation) and request.idempotency_key is not None:
                tx.key_hash, tx.fingerprint = receipts.identify(tx.log, request)
                if earlier := receipts.earlier_receipt(tx.view, tx.key_hash, tx.fingerprint):
                    tx.rollback()
                    return earlier, False
            decide(tx)
            receipt = receipts.receipt_of(tx.view, tx.reported)
            tx.rollback() if dry_run else tx.commit()
        except Exception:
            tx.rollback()
            raise
        except BaseException:  # after Ctrl-C, the commit may be stored but missing from the cached log
            space.unload()
            raise
        return receipt, bool(tx.entries)
