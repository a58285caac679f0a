"""The engine, for a process that serves a store."""

from troth._client.local import LocalTransport
from troth._engine import Engine, Grant
from troth._engine.review_queries import (
    Case,
    CaseRuling,
    QueueFilter,
    QueuePage,
    ReviewQueries,
    SlotHistory,
    SlotSummary,
)

__all__ = [
    "Case",
    "CaseRuling",
    "Engine",
    "Grant",
    "LocalTransport",
    "QueueFilter",
    "QueuePage",
    "ReviewQueries",
    "SlotHistory",
    "SlotSummary",
]
