"""The engine, for a process that serves a store."""

from troth._client.local import LocalTransport
from troth._engine import Engine, Grant
from troth._engine.review_queries import (
    Case,
    QueueFilter,
    QueuePage,
    ReviewQueries,
    SlotSummary,
)

__all__ = [
    "Case",
    "Engine",
    "Grant",
    "LocalTransport",
    "QueueFilter",
    "QueuePage",
    "ReviewQueries",
    "SlotSummary",
]
