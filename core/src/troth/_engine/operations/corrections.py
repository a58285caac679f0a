"""`correct`: a reviewer's own claim, and their approval of it, in one commit."""

from troth._engine.context import OperationContext
from troth._engine.reconcile import entry_for
from troth._engine.transaction import Transaction
from troth._model import requests
from troth._model.claims import Claim
from troth._model.entries import ClaimEntry
from troth._model.enums import Origin, Outcome
from troth._model.errors import Conflict, Denied
from troth._model.names import value_key, value_text
from troth._model.results import Receipt
from troth._rules.admission import EXPLANATIONS, check_policy, quarantine_reason
from troth._rules.effect import RevisionEffect
from troth._rules.succession import TimelineClaim, item_of
from troth._state.runs import ValueRun, runs_of
from troth._state.view import View
from troth._text.matching import mentions


def correct(ctx: OperationContext, request: requests.Correct) -> Receipt:
    def decide(tx: Transaction) -> None:
        view, run = tx.view, _live_run(tx.view, request.id)
        claim = entry_for(tx, _claim(view, run, request), request.source, Origin.DIRECT, tx.now)
        check_policy(claim, view.rules)
        if why := quarantine_reason(claim, view.rules):
            raise Denied(f"{request.source!r} can't correct this value: {EXPLANATIONS[why]}")
        record, ruling = tx.state.record_of(claim), view.approval(claim, request.source)
        claim.position = ruling.target = tx.next_position
        ruling.position, ruling.reason = claim.position + 1, request.reason
        effect = RevisionEffect(record.timeline.revise(record.point_of(claim, ruling)), tx.now)
        claim.outcome, ruling.outcome = effect.outcome(), Outcome.UNCHANGED
        tx.add(claim)
        tx.add(ruling)
        tx.lapse(record, effect.changed_items())

    return ctx.write(request, decide)


def _live_run(view: View, id: str) -> ValueRun:
    claim = view.claim(id)
    for run in runs_of(view.state.record_of(claim).timeline.spans([item_of(claim)])):
        is_named = any(span.point.claim is claim for span in run.spans)
        if is_named and run.last.end > max(view.now, run.opener.start):
            return run
    raise Conflict("this value doesn't hold, now or later, so it can't be corrected; look at the slot again")


def _claim(view: View, run: ValueRun, request: requests.Correct) -> Claim:
    old = run.opener.claim
    if request.end:
        return Claim(old.subject, old.predicate, old.value, op="retract")
    is_list = view.state.record_of(old).is_list
    return Claim(
        old.subject,
        old.predicate,
        request.value,
        op="add" if is_list else "set",
        item=old.item if is_list and _is_about_the_same_item(old, request.value) else None,
        valid_from=old.valid_from if TimelineClaim(old).start > view.now else None,
        valid_to=run.last.point.claim.valid_to,
        replaces=None if value_key(request.value) == run.opener.key else old.value,
    )


def _is_about_the_same_item(old: ClaimEntry, value: object) -> bool:
    """ "warfarin 3 mg" and "3 mg" may be about warfarin. After "warfarin 5 mg", "apixaban" is not."""
    item = value_text(old.item)
    return mentions(value_text(value), item) or not mentions(value_text(old.value), item)
