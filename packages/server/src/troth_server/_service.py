"""What every route shares: the engine, authentication, rate limits, metrics and thread pools."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from troth import Receipt, StoreError
from troth._service import Address, Operation, tracing
from troth._service.engine import Engine, Grant
from troth_server._limits import Limits, RateLimiter
from troth_server._logs import current_request, logger
from troth_server._long_poll import LongPolls
from troth_server._metrics import Metrics
from troth_server._supervisor import Worker
from troth_server._threads import ThreadPool

R = TypeVar("R")

FAST_THREADS, SLOW_THREADS, FEED_THREADS = 32, 256, 8


class Service:
    def __init__(self, engine: Engine, limits: Limits, worker: Worker | None = None) -> None:
        self.engine, self.limits = engine, limits
        self.metrics = Metrics(engine, worker)
        self.fast_pool = ThreadPool("fast", FAST_THREADS)
        self.slow_pool = ThreadPool("slow", SLOW_THREADS)
        """For work that may wait on a model, so that it can't block the fast operations."""
        self.feed_pool = ThreadPool("feed", FEED_THREADS)
        """Small, so that a burst of `changes` polls queues here and doesn't delay other calls."""
        self.probe_pool = ThreadPool("probe", 2)
        self.long_polls = LongPolls()
        self._rate = RateLimiter(limits.requests_per_minute)

    def authenticate(self, secret: str) -> Grant:
        with _hide_store_errors():
            grant = self.engine.authenticate(secret)
        current = current_request.get()
        current.tenant, current.key = grant.tenant, grant.name
        self._rate.spend((grant.tenant, grant.name))
        return grant

    def ping(self) -> None:
        with _hide_store_errors():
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
def _hide_store_errors() -> Iterator[None]:
    """A store's error may name the database, so it's logged and not sent to an unauthenticated caller."""
    try:
        yield
    except StoreError as error:
        logger.error("the store failed: %s", error)
        raise type(error)("the server can't use its store; its log says why") from error
