"""The checker: a second model that reads a message afresh, and may approve what gate "unclear" held."""

import logging
from collections.abc import Sequence
from copy import copy

from troth._engine.context import OperationContext
from troth._engine.operations.review import apply_approval
from troth._engine.reader_context import briefing_for
from troth._engine.transaction import Transaction
from troth._model.entries import CHECKER, ClaimEntry, MessageEntry, Why
from troth._model.enums import Origin, Outcome, State
from troth._model.errors import ReaderError
from troth._model.knowledge import Model
from troth._model.results import Change
from troth._rules.admission import hold_reason
from troth._rules.effect import RevisionEffect
from troth._rules.succession import TimelineClaim
from troth._rules.timeline import Span
from troth._state.view import View

logger = logging.getLogger("troth")


def check_held(ctx: OperationContext, changes: Sequence[Change]) -> list[Change]:
    """Returns the changes, with those that the checker agreed to shown as applied."""
    ruled: dict[str | None, Change] = {}
    seen: set[str] = set()
    for change in changes:
        if ctx.services.checker and change.outcome is Outcome.PENDING and change.id and change.id not in seen:
            ruled |= {one.id: one for one in _ask_checker(ctx.services.checker, ctx, change.id, seen)}
    return [ruled.get(change.id, change) for change in changes]


def _ask_checker(checker: Model, ctx: OperationContext, short_id: str, seen: set[str]) -> list[Change]:
    from troth._reading.llm import agrees

    with ctx.read() as view:
        group = _checkable(view, short_id)
        message = view.state.entries.get(group[0].quote[0]) if group and group[0].quote else None
        if not isinstance(message, MessageEntry) or message.origin is not Origin.DIRECT:
            return []
        briefing = briefing_for(view, message)
        facts = [view.claim_as_fact(claim, State.PENDING) for claim in group]

    def approve(tx: Transaction) -> None:
        apply_approval(tx, _checkable(tx.view, short_id), CHECKER, "a second, blind reading agreed")

    seen.update(fact.id for fact in facts)
    try:
        agreed = agrees(checker, briefing, facts)  # with no lock held
    except ReaderError as error:
        logger.warning("The checker gave no answer, so a change still waits: %s", error)
        return []
    return ctx.later().write(None, approve).changes if agreed else []


def _checkable(view: View, short_id: str) -> Sequence[ClaimEntry]:
    """The claim's group, if it's still pending and only a doubt about the reading holds it."""
    claim = view.state.claim_at(view.ids.parse(short_id)[0])
    if (
        claim is None
        or claim.position not in view.state.record_of(claim).held
        or view.state_of_held(claim) is not State.PENDING
    ):
        return []
    group = list(view.state.members(claim))
    ended = {span.point.claim for one in group for span in _displaced_by(view, one)}
    return group if all(_only_unclear(view, one, ended) for one in group) else []


def _displaced_by(view: View, claim: ClaimEntry) -> list[Span]:
    record = view.state.record_of(claim)
    return RevisionEffect(record.timeline.revise(TimelineClaim(claim)), view.now).displaced


def _only_unclear(view: View, claim: ClaimEntry, ended: set[ClaimEntry]) -> bool:
    slot = view.rules.slot(claim.predicate)
    if claim.origin is Origin.RETRIEVED or (
        claim.why is not Why.GROUP and not (slot and slot.gate == "unclear")
    ):
        return False
    # Approval would end a rival in an exclusive group. If the message doesn't say so, that takes a person.
    if any(span.point.claim not in ended for span in view.exclusive_rivals(claim)):
        return False
    as_direct = copy(claim)
    as_direct.origin = Origin.DIRECT
    return hold_reason(as_direct, _displaced_by(view, claim), view.rules) in (None, Why.GATE_UNCLEAR)
