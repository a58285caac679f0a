"""What the review page reads: a page at a time, under a key's limits, with secrets masked."""

from troth._engine.review_queries.cases import Case
from troth._engine.review_queries.queries import QueuePage, ReviewQueries
from troth._engine.review_queries.queue import QueueFilter
from troth._engine.review_queries.slots import SlotSummary

__all__ = ["Case", "QueueFilter", "QueuePage", "ReviewQueries", "SlotSummary"]
