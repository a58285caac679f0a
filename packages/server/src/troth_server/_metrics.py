"""Prometheus metrics. They name no tenant, user or value."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
    write_to_textfile,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from troth import Fact, LedgerDamaged, Receipt, State, StoreError
from troth._service import Address, operations, requests
from troth._service.engine import Engine
from troth_server._supervisor import Worker

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
_SHARE_SECONDS = 1.0


class _EngineCounts(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def collect(self) -> Iterator[Metric]:
        incidents = self._engine.incidents()
        times, commits = (
            sum(one.rollback_count for one in incidents),
            sum(one.lost_commits for one in incidents),
        )
        yield CounterMetricFamily("troth_rollbacks", "Logs found to be rolled back.", times)
        yield CounterMetricFamily("troth_lost_commits", "Acknowledged commits lost in rollbacks.", commits)
        cache = self._engine.spaces
        yield CounterMetricFamily("troth_cache_hits", "Times that a space was found in RAM.", cache.hits)
        yield CounterMetricFamily(
            "troth_cache_misses", "Times that a space was loaded from the store.", cache.misses
        )
        yield CounterMetricFamily("troth_cache_evictions", "Spaces dropped to make room.", cache.evictions)
        yield GaugeMetricFamily("troth_cache_bytes", "Estimated RAM of the cached spaces.", cache.weight)


class _AllWorkers(Collector):
    """Merges the metrics that each worker last wrote, since a scrape reaches only one of them."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        for file in sorted(self._folder.glob("*.prom")):
            for family in text_string_to_metric_families(file.read_text()):
                whole = merged.setdefault(family.name, Metric(family.name, family.documentation, family.type))
                for sample in family.samples:
                    whole.add_sample(sample.name, sample.labels | {"worker": file.stem}, sample.value)
        return iter(merged.values())


class Metrics:
    def __init__(self, engine: Engine, worker: Worker | None = None) -> None:
        self._engine, self._worker, self._publish_lock = engine, worker, threading.Lock()
        self._queue_registry = store = CollectorRegistry()
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Counter(
            "troth_requests", "Requests answered.", ["route", "status"], registry=registry
        )
        self._latency = Histogram(
            "troth_request_duration_seconds",
            "Time to answer.",
            ["route"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._outcomes = Counter(
            "troth_outcomes", "Changes in the receipts given.", ["operation", "outcome"], registry=registry
        )
        self._depth = Gauge("troth_queue_depth", "Facts that await a ruling.", ["state"], registry=store)
        self._age = Gauge("troth_queue_age_seconds", "How long the oldest has waited.", registry=store)
        self._damaged = Gauge("troth_damaged_logs", "Logs found damaged, and left out.", registry=registry)
        self._damaged.set_function(lambda: sum(len(found.damaged) for found in engine.incidents()))
        registry.register(_EngineCounts(engine))

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._latency.labels(route).observe(seconds)

    def count_outcomes(self, operation: str, receipt: Receipt) -> None:
        for change in receipt.changes:
            self._outcomes.labels(operation, change.outcome).inc()

    def render(self) -> bytes:
        try:
            pending, contested, age = self._measure_queue()
        except StoreError:  # still serve the other metrics during an outage
            pending = contested = age = math.nan
        self._depth.labels(State.PENDING).set(pending)
        self._depth.labels(State.CONTESTED).set(contested)
        self._age.set(age)
        if self._worker is None:
            return generate_latest(self._registry) + generate_latest(self._queue_registry)
        self._publish(self._worker)
        return generate_latest(_AllWorkers(self._worker.folder)) + generate_latest(self._queue_registry)

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """Writes this worker's metrics to the shared folder every second."""
        stopping = threading.Event()

        def repeat() -> None:
            while self._worker and not stopping.is_set():
                with suppress(OSError):  # such as a full disk, which the next scrape reports
                    self._publish(self._worker)
                stopping.wait(_SHARE_SECONDS)

        thread = threading.Thread(target=repeat, name="troth-metrics", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _publish(self, worker: Worker) -> None:
        with self._publish_lock:  # or older counts could replace newer ones
            write_to_textfile(str(worker.folder / f"{worker.number}.prom"), self._registry)

    def _measure_queue(self) -> tuple[float, float, float]:
        """Reads the review queue from the store each time, since other processes change it too."""
        queue: list[Fact] = []
        for tenant in self._engine.tenants():
            with suppress(LedgerDamaged):  # a damaged rule log; the engine itself skips damaged users
                queue += self._engine.run(
                    operations.PENDING, requests.Pending(all_users=True), Address(tenant)
                )
        pending, now = sum(fact.state == State.PENDING for fact in queue), datetime.now(UTC)
        oldest = min([now, *(fact.recorded_at for fact in queue)])
        return pending, len(queue) - pending, (now - oldest).total_seconds()
