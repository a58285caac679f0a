"""Receipts are worked out from entries, so a retry gets the same one as the first try did."""

from collections.abc import Mapping, Sequence
from typing import Any

from troth._ledger.log import Log
from troth._model.entries import (
    CHECKER,
    ClaimEntry,
    DecisionEntry,
    Entry,
    MessageEntry,
    RulingEntry,
    SkipEntry,
)
from troth._model.enums import Outcome
from troth._model.errors import Conflict
from troth._model.fields import adapter
from troth._model.proofs import canonical
from troth._model.requests import Mutation
from troth._model.results import Change, Receipt
from troth._model.times import to_datetime
from troth._rules.admission import EXPLANATIONS
from troth._state.space import SpaceState
from troth._state.view import View


def identify(log: Log, request: Mutation) -> tuple[bytes, str]:
    """Keyed hashes of the request's idempotency key, and of what it asks for."""
    assert request.idempotency_key is not None
    content = adapter(type(request)).dump_python(request, mode="json", exclude_defaults=True, warnings=False)
    content.pop("read", None)
    for part in (content, *(content.get("claims") or ())):
        if part.pop("signature", None):  # signing stamps the time, which differs on each try
            part.pop("said_at", None)
    fingerprint = log.hash("request", canonical([type(request).__name__, content]), 8).hex()
    return log.hash("key", request.idempotency_key.encode()), fingerprint


def check_same_request(first: Entry, fingerprint: str) -> None:
    if first.request != fingerprint:
        raise Conflict("this idempotency key was used for a different request; use a new key")


def earlier_receipt(view: View, key_hash: bytes, fingerprint: str) -> Receipt | None:
    if spent := view.state.spent.get(key_hash):
        changes = [
            Change(
                outcome=outcome, id=position and view.ids.of(position), reason=EXPLANATIONS[Outcome(outcome)]
            )
            for outcome, position in spent["changes"]
        ]
        messages = [view.ids.of(position) for position in spent["messages"]]
        return Receipt(changes=changes, messages=messages, recorded_at=to_datetime(spent["time"]))
    if key_hash not in view.state.requests:
        return None
    entries = entries_of_request(view.state, key_hash)
    check_same_request(entries[0], fingerprint)
    return receipt_of(view, entries)


def entries_of_request(state: SpaceState, key_hash: bytes) -> list[Entry]:
    """Its commit, and what was read later from the messages in it."""
    entries = list(state.requests[key_hash])
    later = [
        state.read_from.get(entry.position, ())
        for entry in entries
        if isinstance(entry, MessageEntry) and entry.unread
    ]
    return entries + [entry for some in later for entry in some]


def receipt_of(view: View, entries: Sequence[Entry]) -> Receipt:
    return Receipt(
        changes=[_change(view, entry, *told) for entry in entries if (told := _told(entry))],
        messages=[view.ids.of(entry.position) for entry in entries if isinstance(entry, MessageEntry)],
        recorded_at=to_datetime((entries and entries[0].recorded_at) or view.now),
        tokens_saved=entries[0].tokens_saved if entries else 0,
    )


def without_text(entries: Sequence[Entry]) -> Mapping[str, Any]:
    """What an erasure keeps of a receipt."""
    return {
        "changes": [told for entry in entries if (told := _told(entry))],
        "messages": [entry.position for entry in entries if isinstance(entry, MessageEntry)],
        "time": entries[0].recorded_at,
    }


def _told(entry: Entry) -> tuple[Outcome, int | None] | None:
    """The outcome that an entry reports, and the position that it's about."""
    match entry:
        case ClaimEntry():
            return entry.outcome, entry.same_as or entry.position
        case SkipEntry():
            return entry.outcome, entry.same_as
        case RulingEntry() if entry.verb != "lapse":
            return entry.outcome, entry.target
        case DecisionEntry():
            return Outcome.ADDED, entry.position
        case MessageEntry() if entry.kind != "message":
            return Outcome.ADDED, entry.position
    return None


def _change(view: View, entry: Entry, outcome: Outcome, position: int | None) -> Change:
    reason = EXPLANATIONS[getattr(entry, "why", None) or outcome]
    approval = view.state.approvals.get(position or 0)
    if outcome is Outcome.PENDING and approval and approval.by == CHECKER:  # as the first receipt said
        outcome, reason = approval.outcome, EXPLANATIONS[approval.outcome]
    short_id = None if position is None else view.ids.of(position)
    claim = entry if isinstance(entry, ClaimEntry) and not entry.erased else view.state.claim_at(position)
    if claim is None:
        return Change(outcome=outcome, id=short_id, reason=reason)
    return Change(
        outcome=outcome,
        id=short_id,
        reason=reason,
        subject=claim.subject,
        predicate=claim.predicate,
        value=claim.value,
        op=claim.op,
    )
