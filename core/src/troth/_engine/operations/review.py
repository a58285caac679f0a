"""The review queue, and rulings on what is in it."""

from collections.abc import Iterator, Sequence

from troth._engine.context import OperationContext
from troth._engine.transaction import Transaction, review_flag
from troth._ledger.chain import NEEDS_REVIEW, Header
from troth._ledger.store import Listing
from troth._model import requests
from troth._model.entries import ClaimEntry, RulingEntry
from troth._model.enums import Outcome, State
from troth._model.errors import Conflict, Denied, LedgerDamaged
from troth._model.names import value_key
from troth._model.operations import Address
from troth._model.results import Fact, Receipt
from troth._model.times import parse_time
from troth._rules.effect import RevisionEffect
from troth._rules.succession import TimelineClaim
from troth._state.runs import ValueRun
from troth._state.view import View


def pending(ctx: OperationContext, request: requests.Pending) -> list[Fact]:
    if not request.all_users:
        with ctx.read(request.as_of) as view:
            return _queue(view)
    ctx.tenant.catch_up()
    empty_queues, reshaped_at = ctx.tenant.empty_queues, ctx.tenant.rules.reshaped_at
    queue: list[Fact] = []
    for listing, last in _spaces(ctx):
        # The header's flag is stale if a rule has changed since the last write.
        is_quiet = last and not last.flags & NEEDS_REVIEW and last.rules_position >= reshaped_at
        mark = (last, reshaped_at)
        if request.as_of is None and (is_quiet or empty_queues.get(listing.log) == mark):
            continue
        if address := _address(ctx, listing):
            try:
                with ctx.at(address).read(request.as_of) as view:
                    found, is_open = _queue(view), review_flag(view)
            except LedgerDamaged:  # opening it has reported it
                continue
            queue += found
            if request.as_of is None and not is_open:
                empty_queues[listing.log] = mark
    return sorted(queue, key=lambda fact: fact.recorded_at)


def users(ctx: OperationContext, request: requests.Users) -> list[str]:
    ctx.tenant.catch_up()
    listings = [listing for listing, _ in _spaces(ctx)]
    if request.as_of is not None:
        instant, store = parse_time(request.as_of).start, ctx.ledger.store
        firsts = (
            (listing, Header.unpack(row.header))
            for listing in listings
            for row in store.page(listing.log, 0, 1)
        )
        listings = [listing for listing, first in firsts if first and first.time <= instant]
    addresses = filter(None, (_address(ctx, listing) for listing in listings))
    return sorted({address.user_id for address in addresses if address.user_id})


def approve(ctx: OperationContext, request: requests.Approve) -> Receipt:
    def decide(tx: Transaction) -> None:
        claim = _target(tx.view, request)
        side = _contested_side(tx.view, claim)
        speakers = [span.point.claim for span in side.spans] if side else _pending_group(tx.view, claim)
        if any(speaker.source == request.source for speaker in speakers):
            raise Denied(
                f"{request.source!r} proposed this, and nobody approves their own proposal; ask someone else"
            )
        apply_approval(tx, [side.support.claim] if side else speakers, request.source, request.reason)

    return ctx.write(request, decide)


def reject(ctx: OperationContext, request: requests.Reject) -> Receipt:
    def decide(tx: Transaction) -> None:
        claim = _target(tx.view, request)
        record = tx.state.record_of(claim)
        if side := _contested_side(tx.view, claim):
            spans = record.timeline.spans([side.opener.item])
            claims: Sequence[ClaimEntry] = [span.point.claim for span in spans if span.opener is side.opener]
        else:
            claims = _pending_group(tx.view, claim)
        for one in claims:
            tx.add(
                RulingEntry(
                    verb="reject",
                    target=one.position,
                    by=request.source,
                    reason=request.reason,
                    outcome=Outcome.REJECTED,
                )
            )
        if side:
            tx.lapse(record, {side.opener.item})

    return ctx.write(request, decide)


def apply_approval(tx: Transaction, claims: Sequence[ClaimEntry], by: str, reason: str | None) -> None:
    changes = []
    for claim in claims:
        record, ruling = tx.state.record_of(claim), tx.view.approval(claim, by)
        effect = RevisionEffect(record.timeline.revise(record.point_of(claim, ruling)), tx.now)
        ruling.outcome, ruling.reason = effect.outcome(), reason
        tx.add(ruling)
        changes.append((record, effect.changed_items()))
    for record, changed in changes:
        tx.lapse(record, changed)


def _target(view: View, request: requests.Ruling) -> ClaimEntry:
    claim = view.claim(request.id)
    if claim.position in view.state.undone:
        raise Conflict("this change was undone, so it can't be ruled on; see pending() for what waits")
    if request.displaces is not None:
        facts, _ = view.live_facts(view.state.record_of(claim))
        now = next((fact.displaces for fact in facts if fact.id == view.ids.of(claim.position)), ())
        if {*map(value_key, now)} != {*map(value_key, request.displaces)}:
            raise Conflict("this change has moved on since you saw it; look at it again")
    return claim


def _queue(view: View) -> list[Fact]:
    records = [record for record in view.state.maybe_open if view.needs_review(record)]
    facts = [
        fact for record in records for fact in view.live_facts(record)[0] if fact.state is not State.CURRENT
    ]
    return sorted(facts, key=lambda fact: view.ids.parse(fact.id))


def _spaces(ctx: OperationContext) -> Iterator[tuple[Listing, Header | None]]:
    if log := ctx.tenant.log:
        for listing, last in ctx.ledger.store.listings(log.id):
            yield listing, Header.unpack(last)


def _address(ctx: OperationContext, listing: Listing) -> Address | None:
    """None for a rule log, an erased user, a damaged listing, or a user that the caller may not see."""
    log = ctx.tenant.unwrap(listing)
    if log is None:
        return None
    secrets = log.secrets
    if secrets.user_id is None or (ctx.grant and not ctx.grant.may_see(secrets.user_id)):
        return None
    return Address(ctx.address.tenant, secrets.user_id, secrets.scope)


def _contested_side(view: View, claim: ClaimEntry) -> ValueRun | None:
    record, point = view.state.record_of(claim), TimelineClaim(claim)
    if claim.position in record.held or claim.position in view.state.dismissals:
        return None
    sides = view.holding(record, [point.item])
    return next((side for side in sides if side.opener.key == point.key), None) if len(sides) > 1 else None


def _pending_group(view: View, claim: ClaimEntry) -> Sequence[ClaimEntry]:
    if not claim.is_held or claim.position in view.state.approvals:
        raise Conflict("this fact is neither pending nor contested, so it needs no ruling; see pending()")
    if (state := view.state_of_held(claim)) is not State.PENDING:
        raise Conflict(f"this change is {state}, so it can't be ruled on; see pending() for what waits")
    return list(view.state.members(claim))
