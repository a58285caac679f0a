"""The engine: it holds the open ledger and its caches, and dispatches each operation to its handler."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from time import time_ns
from typing import Any, TypeVar

from troth._engine import admin
from troth._engine.access import Grant, authorise
from troth._engine.context import OperationContext, Services
from troth._engine.embedding_worker import EmbeddingWorker
from troth._engine.feed_watcher import FeedWatcher, IdleFeed
from troth._engine.handlers import HANDLERS
from troth._engine.incidents import Incidents
from troth._engine.operations import feed, retention, settings
from troth._engine.space import CACHE_MB, SpaceCache
from troth._engine.tenant import Tenant
from troth._ledger.dump import is_dump
from troth._ledger.keys import HOW_TO_MAKE_ONE, fresh_key
from troth._ledger.ledger import Ledger
from troth._ledger.sqlite_connection import NotADatabase
from troth._model.errors import InvalidInput, LedgerDamaged, MissingUser, StoreError
from troth._model.knowledge import Embedder, Model
from troth._model.operations import RESTORE, Address, Operation
from troth._model.proofs import Problem
from troth._model.requests import Restore
from troth._model.times import to_instant
from troth._providers.embedding import CheckedEmbedder, resolve_embedder
from troth._reading.protocol import Reader, choose_reader
from troth._with_reader import run_with_reader, uses_reader

R = TypeVar("R")


class Engine:
    """Synchronous, and safe to share between threads. It locks one space at a time."""

    def __init__(
        self,
        ledger: Ledger,
        *,
        model: Model | None = None,
        reader: Reader | None = None,
        checker: Model | None = None,
        embedder: CheckedEmbedder | None = None,
        clock: Callable[[], datetime] | None = None,
        cache_mb: int | None = None,
    ) -> None:
        self.ledger, self.reader, self._clock = ledger, choose_reader(reader, model), clock
        spaces = SpaceCache((cache_mb or CACHE_MB) << 20)
        self._services = Services(self.now, spaces, EmbeddingWorker(), model, checker, embedder)
        self._reset()

    @property
    def spaces(self) -> SpaceCache:
        return self._services.spaces

    @property
    def read_only(self) -> bool:
        return self._services.read_only

    @classmethod
    def open(
        cls,
        target: str | os.PathLike[str],
        *,
        model: str | Model | None = None,
        reader: Reader | None = None,
        checker: str | Model | None = None,
        embedder: str | Embedder | None = None,
        clock: Callable[[], datetime] | None = None,
        cache_mb: int | None = None,
    ) -> "Engine":
        if not (cache_mb is None or (type(cache_mb) is int and cache_mb > 0)):
            raise InvalidInput(f"cache_mb: must be a whole number of megabytes above 0, not {cache_mb!r}")
        if not (clock is None or callable(clock)):
            raise InvalidInput("clock: must be a callable that returns an aware datetime")
        make = partial(
            cls,
            model=_resolve_model(model),
            reader=reader,
            checker=_resolve_model(checker),
            embedder=resolve_embedder(embedder),
            clock=clock,
            cache_mb=cache_mb,
        )
        path = Path(target).expanduser()
        try:
            return make(Ledger.open(os.fspath(target)))
        except NotADatabase as error:
            # Only now may the file be opened: closing a live database would drop this process's locks on it.
            if not is_dump(path):
                raise StoreError(*error.args) from error.__cause__
        ledger, tenant = admin.ledger_for_replay(path)
        engine = make(ledger)
        with path.open(encoding="utf-8-sig", errors="replace") as lines:
            engine.run(RESTORE, Restore(), Address(tenant), lines=lines)
        engine._services.read_only = True
        return engine

    def run(
        self,
        operation: Operation[..., R],
        request: Any,
        address: Address,
        grant: Grant | None = None,
        *,
        lines: Iterable[str] = (),
    ) -> R:
        """Authorises an operation and runs it. Without a grant the caller is an administrator."""
        if self.reader and not self.read_only and uses_reader(operation, request):
            if grant:
                request, address = authorise(grant, operation, request, address)
            step = partial(self._dispatch, address=address, grant=grant)
            return run_with_reader(step, self.reader, operation, request, address)  # type: ignore[no-any-return]
        return self._dispatch(operation, request, address, grant, lines)

    def context(
        self, address: Address, grant: Grant | None = None, lines: Iterable[str] = ()
    ) -> OperationContext:
        return OperationContext(
            self._services, self.tenant(address.tenant), address, self.now(), grant, lines
        )

    def idle(self, address: Address, cursor: str) -> IdleFeed:
        """What `watcher` should wait for, after `changes` has returned this cursor and no events."""
        return feed.idle(self.context(address), cursor)

    def authenticate(self, secret: str) -> Grant:
        name = settings.tenant_named_in(secret)
        # A made-up key must not be able to fill the table of tenants.
        tenant = self.tenant(name) if name in self._tenants else Tenant(self.ledger, name)
        tenant.catch_up()
        return settings.grant_for(secret, name, tenant.rules)

    def tenant(self, name: str) -> Tenant:
        if self._process != os.getpid():
            self._reset()  # after a fork, another thread's locks would never be released
        return self._tenants.get(name) or self._tenants.setdefault(name, Tenant(self.ledger, name))

    def tenants(self) -> list[str]:
        """The names of all tenants, except any whose listing is damaged."""
        names = []
        for listing, _ in self.ledger.store.listings(None):
            with suppress(LedgerDamaged):  # any call in that tenant reports the damage
                names.append(self.ledger.unwrap(listing).secrets.tenant)
        return sorted(names)

    def scopes(self, tenant: str, user_id: str) -> list[str | None]:
        """The scopes in which a user has a space."""
        self.tenant(tenant).catch_up()
        own = [log.secrets for log, _ in self.tenant(tenant).logs() if log.secrets.user_id == user_id]
        scopes = {space.scope for space in own} | {one.scope for one in self.damaged(tenant, user_id)}
        return sorted(scopes, key=lambda scope: scope or "")

    def damaged(self, tenant: str, user_id: str | None = None) -> list[Problem]:
        """The tenant's damaged logs, or one user's, that this process has found so far."""
        problems = self.tenant(tenant).incidents.problems()
        return [problem for problem in problems if user_id in (None, problem.user_id)]

    def incidents(self) -> list[Incidents]:
        """The incidents of each tenant that this process has served."""
        return [tenant.incidents for tenant in list(self._tenants.values())]

    def derive_secret(self, purpose: str) -> bytes:
        """32 bytes that every process with this master key can derive, and nobody else."""
        return self.ledger.master.derive(f"secret for {purpose}")

    def now(self) -> int:
        if self._clock is None:
            return time_ns() // 1000
        time = self._clock()
        if not isinstance(time, datetime) or time.utcoffset() is None:
            raise InvalidInput(f"clock: returned {time!r}, which is not an aware datetime")
        return to_instant(time)

    def rotate_master_key(self, new_key: str | None) -> None:
        if self.read_only:
            raise InvalidInput("target: is a dump, and a dump's key can't be changed")
        if new_key is None and self.ledger.key_file is None:
            raise InvalidInput(
                f"new_key: is needed when the key is in TROTH_KEY; make one with: {HOW_TO_MAKE_ONE}"
            )
        admin.rotate(self.ledger, new_key or fresh_key(), self.now())

    def expire_messages(self, should_stop: Callable[[], bool] = lambda: False) -> None:
        """Applies each tenant's `keep_messages`, also to the users who have not been back."""
        for name in self.tenants():
            with suppress(LedgerDamaged):  # the other tenants mustn't wait for its repair
                retention.expire_all(self.context(Address(name)), should_stop)

    def ping(self) -> None:
        """Raises unless the store answers, and still has this master key."""
        self.ledger.check_key()

    def close(self) -> None:
        self._services.embedding_worker.stop()
        self.ledger.store.close()
        self._reset()

    def _dispatch(
        self,
        operation: Operation[..., R],
        request: Any,
        address: Address,
        grant: Grant | None,
        lines: Iterable[str] = (),
    ) -> R:
        if grant:
            request, address = authorise(grant, operation, request, address)
        if address.user_id is None and operation.needs_user(request):
            raise MissingUser(f"{operation.name} needs a user_id")
        return HANDLERS[operation](self.context(address, grant, lines), request)  # type: ignore[no-any-return]

    def _reset(self) -> None:
        """Drops everything that holds a lock, a thread or decrypted text."""
        self._services.spaces = SpaceCache(self.spaces.capacity)
        self._services.embedding_worker = EmbeddingWorker()
        self.watcher = FeedWatcher(self.ledger.store, self.now)
        self._tenants: dict[str, Tenant] = {}
        self._process = os.getpid()


def _resolve_model(model: str | Model | None) -> Model | None:
    if model is None:
        return None
    from troth._reading.llm import resolve_model

    return resolve_model(model)
