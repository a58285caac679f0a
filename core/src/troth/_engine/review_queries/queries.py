"""The review page's queries. Each checks the API key as an operation would."""

from bisect import bisect_right
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

from troth._engine.access import Grant, authorise
from troth._engine.context import OperationContext
from troth._engine.engine import Engine
from troth._engine.review_queries.cases import Case, case_of
from troth._engine.review_queries.masks import Masks
from troth._engine.review_queries.queue import QueueFilter, QueueItem, SpaceQueue, TenantQueue
from troth._engine.review_queries.slots import (
    SlotHistory,
    SlotSummary,
    history_of,
    matching_slots,
    summary_of,
)
from troth._engine.review_queries.transcript import Transcript, TurnPage
from troth._model import operations, requests
from troth._model.enums import State
from troth._model.errors import LedgerDamaged, NotFound
from troth._model.operations import Address
from troth._model.proofs import Problem
from troth._model.results import Fact, Recall
from troth._model.times import to_datetime
from troth._rules.record import SlotRecord
from troth._state.view import View

SpaceKey = tuple[str, str | None]
"""A user and a scope."""

_CASES_PER_PAGE = 25


class QueuePage(NamedTuple):
    cases: dict[str, Case]
    """By a key that sorts them oldest first, and that `after` takes."""
    total: int
    has_more: bool


class ReviewQueries:
    """Make one for the whole process, since it caches the queue's index."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._queues: dict[str, TenantQueue] = {}

    def queue(self, grant: Grant, wanted: QueueFilter, after: str = "") -> QueuePage:
        ctx = self._context(grant, Address(grant.tenant))
        items = self._queues.setdefault(grant.tenant, TenantQueue()).refresh(ctx)
        if grant.users is not None:
            items = [item for item in items if grant.may_see(item.user_id)]
        return self._page(grant, wanted.apply(items), after)

    def waiting(self, grant: Grant, space: SpaceKey, slot: tuple[str, str] | None = None) -> QueuePage:
        with self._read(grant, space) as view:
            queue = SpaceQueue.of(view)
            items = queue.items if slot is None else sorted(set(queue.by_slot.get(_record(view, *slot), ())))
        return self._page(grant, items, "")

    def case(self, grant: Grant, space: SpaceKey, ids: Sequence[str], is_contest: bool) -> Case:
        with self._read(grant, space) as view:
            claims = [view.claim(id) for id in ids]
            if not claims:
                raise NotFound("this names no change")
            return case_of(view, claims, is_contest)

    def slots(
        self, grant: Grant, space: SpaceKey, query: str, part: slice, as_of: datetime | None
    ) -> tuple[list[SlotSummary], int]:
        """Some of the slots that match, and how many do."""
        with self._read(grant, space, as_of) as view:
            records = matching_slots(view, query)
            return [summary_of(view, record) for record in records[part]], len(records)

    def slot(
        self, grant: Grant, space: SpaceKey, slot: tuple[str, str], as_of: datetime | None
    ) -> SlotHistory:
        with self._read(grant, space, as_of) as view:
            return history_of(view, _record(view, *slot))

    def slot_of(self, grant: Grant, space: SpaceKey, id: str) -> tuple[SlotSummary, Any]:
        """The slot that a fact is in, and the fact's value, unmasked."""
        with self._read(grant, space) as view:
            claim = view.claim(id)
            return summary_of(view, view.state.record_of(claim)), claim.value

    def turns(self, grant: Grant, space: SpaceKey, as_of: datetime | None = None, **which: Any) -> TurnPage:
        """`which` is as for `Transcript.page`."""
        with self._read(grant, space, as_of) as view:
            return Transcript.of(view).page(view, **which)

    def facts(self, grant: Grant, space: SpaceKey, ids: Sequence[str], most: int) -> list[Fact]:
        """The first of these claims that are in this space, as they were stated."""
        with self._read(grant, space) as view:
            claims = filter(None, (view.state.claim_at(view.ids.parse(id)[0]) for id in ids))
            return Masks(view).facts(
                view.claim_as_fact(claim, State.CURRENT) for claim in islice(claims, most)
            )

    def recall(self, grant: Grant, space: SpaceKey, query: str, as_of: datetime | None) -> Recall:
        """A reviewer's preview. It passes `as_of`, so that it isn't recorded as shown to an agent."""
        ctx = self._context(grant, Address(grant.tenant, *space))
        ctx.tenant.catch_up()
        if as_of is None and ctx.tenant.rules.policy.record_recalls:
            as_of = to_datetime(ctx.now)
        return self._engine.run(
            operations.RECALL, requests.RecallQuery(query, as_of=as_of), ctx.address, grant
        )

    def damaged(self, grant: Grant) -> list[Problem]:
        """The damaged spaces that this process has found, of those that the key may see."""
        return [one for one in self._engine.damaged(grant.tenant) if grant.may_see(one.user_id or "")]

    def check_access(self, grant: Grant, space: SpaceKey) -> None:
        self._context(grant, Address(grant.tenant, *space))

    def _page(self, grant: Grant, items: list[QueueItem], after: str) -> QueuePage:
        start, cases = bisect_right(items, after, key=attrgetter("order")), {}
        for item in items[start : start + _CASES_PER_PAGE]:
            with suppress(NotFound, LedgerDamaged):  # erased or damaged since the index was updated
                cases[item.order] = self.case(grant, (item.user_id, item.scope), item.ids, item.is_contest)
        return QueuePage(cases, len(items), start + _CASES_PER_PAGE < len(items))

    def _read(
        self, grant: Grant, space: SpaceKey, as_of: datetime | None = None
    ) -> AbstractContextManager[View]:
        return self._context(grant, Address(grant.tenant, *space)).read(as_of)

    def _context(self, grant: Grant, address: Address) -> OperationContext:
        authorise(grant, operations.PENDING, requests.Pending(address.user_id is None), address)
        return self._engine.context(address, grant)


def _record(view: View, subject: str, predicate: str) -> SlotRecord:
    record = view.state.record(subject, predicate)
    if record is None or all(claim.erased for claim in record.claims):
        raise NotFound("Nothing is recorded in that slot.")
    return record
