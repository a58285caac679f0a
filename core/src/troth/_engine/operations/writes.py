"""`set`, `add`, `retract` and `write`."""

from dataclasses import replace

from troth._engine.call import Call
from troth._engine.draft import Draft
from troth._engine.reconcile import entry_for, in_groups, reconcile, said_at
from troth._engine.signatures import attach_signature
from troth._model import requests
from troth._model.claims import Claim
from troth._model.entries import ClaimEntry
from troth._model.errors import Denied, InvalidInput, NotFound
from troth._model.results import Receipt
from troth._state import repository
from troth._state.speakers import stored_subject

Writing = requests.Set | requests.Add | requests.Retract | requests.Write


def write(call: Call, request: Writing) -> Receipt:
    claims = request.claims
    groups = in_groups(claims)

    def decide(draft: Draft) -> None:
        for group in groups:
            try:
                reconcile(draft, [_entry(draft, claim, request) for claim in group])
            except (InvalidInput, NotFound, Denied) as error:
                if len(claims) == 1:
                    raise
                index = next(index for index, claim in enumerate(claims) if claim is group[0])
                raise type(error)(f"claims.{index}{' or its group' if group[1:] else ''}: {error}") from None

    return call.write(request, decide, dry_run=isinstance(request, requests.Write) and request.dry_run)


def _entry(draft: Draft, claim: Claim, request: Writing) -> ClaimEntry:
    if repository.is_named(draft.view, claim.subject) and not claim.signature:  # which covers the subject
        claim = replace(claim, subject=stored_subject(draft.view, claim.subject, claim.predicate))
    said = said_at(claim.said_at or request.said_at, draft.now)
    entry = entry_for(draft, claim, claim.source or request.source, claim.origin or request.origin, said)
    if claim.idempotency_key is not None:
        entry.once = draft.log.hash("claim", claim.idempotency_key.encode(), 12).hex()
    if claim.source and claim.origin:
        attach_signature(draft, entry, claim)
    return entry
