"""Builds receipts from stored entries, so that a retry gets the same receipt as the first try."""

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
    Why,
)
from troth._model.enums import Outcome
from troth._model.errors import Conflict
from troth._model.fields import adapter
from troth._model.proofs import canonical
from troth._model.requests import Mutation, Remember
from troth._model.results import Change, Receipt, TurnReceipt
from troth._model.times import parse_time, to_datetime
from troth._rules.admission import EXPLANATIONS
from troth._state.space import SpaceState
from troth._state.view import View


def identify(log: Log, request: Mutation) -> tuple[bytes, str]:
    """Keyed hashes of the request's idempotency key, and of what it asks for."""
    assert request.idempotency_key is not None
    content = adapter(type(request)).dump_python(request, mode="json", exclude_defaults=True, warnings=False)
    content.pop("read", None)
    if isinstance(request, Remember):
        content.pop("dry_run", None)
    # Format 1 hashed times in UTC, and turns without their details. A retry across an upgrade must match.
    if "said_at" in content:
        content["said_at"] = parse_time(content["said_at"]).text
    if isinstance(content.get("text"), list):
        content["text"] = [{"role": turn["role"], "content": turn["content"]} for turn in content["text"]]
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
    """The entries of a request's commit, and the claims that were read later from its messages."""
    entries = list(state.requests[key_hash])
    later = [
        state.read_from.get(entry.position, ())
        for entry in entries
        if isinstance(entry, MessageEntry) and entry.unread
    ]
    return entries + [entry for some in later for entry in some]


def receipt_of(view: View, entries: Sequence[Entry]) -> Receipt:
    messages = [entry for entry in entries if isinstance(entry, MessageEntry)]
    return Receipt(
        changes=changes_of(view, entries),
        messages=[view.ids.of(message.position) for message in messages if message.role == "user"],
        turns=[turn_receipt(view, message) for message in messages if message.kind == "message"],
        recorded_at=to_datetime((entries and entries[0].recorded_at) or view.now),
        tokens_saved=entries[0].tokens_saved if entries else 0,
    )


def changes_of(view: View, entries: Sequence[Entry]) -> list[Change]:
    shown = (entry for entry in entries if not view.state.is_correction(entry))  # its claim is reported
    return [_change(view, entry, *reported) for entry in shown if (reported := _reported(entry))]


def turn_receipt(view: View, message: MessageEntry) -> TurnReceipt:
    return TurnReceipt(id=view.ids.of(message.position), role=message.role, reason=why_no_fact(view, message))


def why_no_fact(view: View, message: MessageEntry) -> str | None:
    state = view.state
    if read := state.read_from.get(message.position):
        is_refused = all(isinstance(entry, SkipEntry) and entry.why is Why.REFUSED for entry in read)
        return EXPLANATIONS[Why.REFUSED] if is_refused else None
    if message.role != "user":
        return f"only a user's turn is read for facts, and this is the {message.role}'s"
    if message.position in state.unread:
        return "it has not been read yet"
    doubts = state.notes.doubting(message)
    if doubted := [claim for note in doubts for claim in map(state.claim_at, note.about) if claim]:
        slots = dict.fromkeys(f"{claim.subject} / {claim.predicate}" for claim in doubted)
        return f"the reader found no plain fact in it, but it may change {', '.join(slots)}"
    if state.notes.get(message.position):
        return "the reader found no plain, lasting fact in it"
    return "the reader found no statement in it: a question, a request or a greeting gives no fact"


def without_text(entries: Sequence[Entry]) -> Mapping[str, Any]:
    """What an erasure keeps of a receipt."""
    return {
        "changes": [reported for entry in entries if (reported := _reported(entry))],
        "messages": [
            entry.position for entry in entries if isinstance(entry, MessageEntry) and entry.role == "user"
        ],
        "time": entries[0].recorded_at,
    }


def _reported(entry: Entry) -> tuple[Outcome, int | None] | None:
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
    if outcome is Outcome.PENDING and approval and approval.by == CHECKER:  # to match the first receipt
        outcome, reason = approval.outcome, EXPLANATIONS[approval.outcome]
    if isinstance(entry, RulingEntry) and position != view.state.subject_of(entry):
        position, reason = view.state.subject_of(entry), "the ruling on it was taken back"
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
