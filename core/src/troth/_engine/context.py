"""One operation under way: its caller, and its ways to read a space and to commit to one."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from troth._engine import receipts
from troth._engine.access import Grant
from troth._engine.space import Space
from troth._engine.tenant import Tenant
from troth._engine.transaction import Transaction
from troth._ledger.log import Log
from troth._ledger.store import LostRace
from troth._model.errors import Conflict, Denied, InvalidInput, NotFound, StoreError, Unavailable
from troth._model.operations import Address, Operation
from troth._model.requests import Mutation
from troth._model.results import Receipt
from troth._model.times import parse_time
from troth._state.space import SpaceState
from troth._state.view import View

if TYPE_CHECKING:
    from troth._engine.engine import Engine

R = TypeVar("R")

_OPTIMISTIC_ATTEMPTS = 2
_MAX_ATTEMPTS = 100


@dataclass(slots=True)
class OperationContext:
    engine: "Engine"
    tenant: Tenant
    address: Address
    now: int
    grant: Grant | None = None
    lines: Iterable[str] = ()
    read_up_to: int = 0
    """Where the space's log ended when this call first read it."""

    def at(self, address: Address) -> "OperationContext":
        return OperationContext(self.engine, self.tenant, address, self.now, self.grant)

    def later(self) -> "OperationContext":
        """The same call after a wait, or after a model has had its turn."""
        return OperationContext(self.engine, self.tenant, self.address, self.engine.now(), self.grant)

    def run(self, operation: Operation[..., R], request: Any, /) -> R:
        """Another operation in the same space, for the same caller."""
        return self.engine.run(operation, request, self.address, self.grant)

    def space(self) -> Space:
        """The space, not yet caught up. Enter it, to hold its lock."""
        return self.engine.spaces.get(self.tenant, self.address)

    def read(self, answer: Callable[[View], R], as_of: Any = None, valid_at: Any = None) -> R:
        with self.space() as space:
            space.catch_up()
            self.read_up_to = self.read_up_to or (space.log.chain.position if space.log else 0)
            return answer(self.view(space, as_of, valid_at))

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
        """Has `decide` add entries to a draft, and commits them. It may run more than once."""
        self.check_writable()
        with self.space() as space:
            # The store refuses a commit that was decided on old news, so a lone writer needn't ask for
            # news first. Any other answer, a refusal too, counts only once the space has caught up.
            if space.is_quiet and not dry_run:
                try:
                    receipt, stored = self._commit(space, request, decide, dry_run)
                    if stored:
                        return receipt
                except (LostRace, InvalidInput, NotFound, Denied, Conflict):
                    pass

            def attempt() -> Receipt:
                space.catch_up()
                return self._commit(space, request, decide, dry_run)[0]

            return self.retry_on_conflict(attempt, lambda: space.log)

    def retry_on_conflict(self, attempt: Callable[[], R], log: Callable[[], Log | None]) -> R:
        """Retries a lost race. After two it holds other writers back, so that a long batch can't starve."""
        for tries in count():
            contested = log() if tries >= _OPTIMISTIC_ATTEMPTS else None
            try:
                with self.engine.ledger.store.exclusive(contested.id) if contested else nullcontext():
                    return attempt()
            except LostRace:
                self.engine.ledger.check_key()
                if tries == _MAX_ATTEMPTS:
                    break
        raise Unavailable(
            "the log kept changing under this write, or has lost its end; try again, or run verify"
        )

    def check_writable(self) -> None:
        if self.engine.read_only:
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
        except BaseException:  # Ctrl-C may come between the commit and the note of it
            space.forget()
            raise
        return receipt, bool(tx.entries)
