"""`set`, `add`, `retract` and `write`: facts that code states, with no reader."""

from dataclasses import replace

from troth._engine.context import OperationContext
from troth._engine.reconcile import entry_for, in_groups, reconcile, said_at
from troth._engine.signatures import attach_signature
from troth._engine.transaction import Transaction
from troth._model import requests
from troth._model.claims import Claim
from troth._model.entries import ClaimEntry
from troth._model.errors import Denied, InvalidInput, NotFound
from troth._model.results import Receipt
from troth._state import repository
from troth._state.speakers import stored_subject

Writing = requests.Set | requests.Add | requests.Retract | requests.Write


def write(ctx: OperationContext, request: Writing) -> Receipt:
    claims = request.claims
    groups = in_groups(claims)

    def decide(tx: Transaction) -> None:
        for group in groups:
            try:
                reconcile(tx, [_entry(tx, claim, request) for claim in group])
            except (InvalidInput, NotFound, Denied) as error:
                if len(claims) == 1:
                    raise
                index = next(index for index, claim in enumerate(claims) if claim is group[0])
                raise type(error)(f"claims.{index}{' or its group' if group[1:] else ''}: {error}") from None

    return ctx.write(request, decide, dry_run=isinstance(request, requests.Write) and request.dry_run)


def _entry(tx: Transaction, claim: Claim, request: Writing) -> ClaimEntry:
    if repository.is_named(tx.view, claim.subject) and not claim.signature:  # a signature fixes the subject
        claim = replace(claim, subject=stored_subject(tx.view, claim.subject, claim.predicate))
    said = said_at(claim.said_at or request.said_at, tx.now)
    entry = entry_for(tx, claim, claim.source or request.source, claim.origin or request.origin, said)
    if claim.idempotency_key is not None:
        entry.once = tx.log.hash("claim", claim.idempotency_key.encode(), 12).hex()
    if claim.source and claim.origin:
        attach_signature(tx, entry, claim)
    return entry
