"""What every route shares: the engine, the check on keys, and the threads that do blocking work."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from starlette.requests import Request

from troth import Denied, Receipt, StoreError, Unauthenticated
from troth._service import PERMISSIONS, Address, Operation, Permission, tracing
from troth._service.engine import Engine, Grant
from troth_server._limits import Limits, RateLimiter
from troth_server._logs import logger, visit
from troth_server._metrics import Metrics
from troth_server._supervisor import Worker
from troth_server._workers import Workers

R = TypeVar("R")


class Service:
    def __init__(self, engine: Engine, limits: Limits, worker: Worker | None = None) -> None:
        self.engine, self.limits = engine, limits
        self.metrics = Metrics(engine, worker)
        self.quick = Workers("quick", 32)
        self.patient = Workers("patient", 256)
        """For work that waits on a model, so that it can't hold up the rest."""
        self.feeds = Workers("feed", 8)
        """Few, so that a crowd of followers that poll at once queues here, and not ahead of other calls."""
        self.probes = Workers("probe", 2)
        self._rate = RateLimiter(limits.requests_per_minute)

    def admit(self, secret: str) -> Grant:
        with _keeping_quiet():
            grant = self.engine.authenticate(secret)
        current = visit.get()
        current.tenant, current.key = grant.tenant, grant.name
        self._rate.spend((grant.tenant, grant.name))
        return grant

    def ping(self) -> None:
        with _keeping_quiet():
            self.engine.ping()

    def run(
        self,
        operation: Operation[..., R],
        request: Any,
        address: Address,
        grant: Grant,
        lines: Iterable[str] = (),
    ) -> R:
        with tracing.operation_span(operation.name) as annotate:
            result = self.engine.run(operation, request, address, grant, lines=lines)
            annotate(tracing.describe(result))
        if isinstance(result, Receipt) and not getattr(request, "dry_run", False):
            self.metrics.count_outcomes(operation.name, result)
        return result


@contextmanager
def _keeping_quiet() -> Iterator[None]:
    """A store's error may name the database, so it goes to the log and not to a caller with no known key."""
    try:
        yield
    except StoreError as error:
        logger.error("the store failed: %s", error)
        raise type(error)("the server can't use its store; its log says why") from error


def bearer(request: Request) -> str:
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not secret.strip():
        raise Unauthenticated(
            'no API key was given: pass api_key=, set TROTH_API_KEY, or send "Authorization: Bearer KEY". '
            "`troth keys create` makes one"
        )
    return secret.strip()


def may(grant: Grant, permission: Permission) -> bool:
    return permission in PERMISSIONS[grant.role]


def may_audit_tenant(grant: Grant) -> bool:
    return may(grant, Permission.AUDIT) and grant.users is None


def require(grant: Grant, permission: Permission, action: str) -> None:
    if not may(grant, permission):
        roles = " or ".join(role for role, allowed in PERMISSIONS.items() if permission in allowed)
        raise Denied(f"a key with the role {grant.role} may not {action}; that takes {roles}")
