"""The change feed. It merges three streams: a space's entries, scheduled starts and ends, and rules."""

import heapq
import time
from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from troth._engine.context import OperationContext
from troth._engine.feed_watcher import IdleFeed
from troth._engine.operations.settings import describe
from troth._engine.space import Space
from troth._ledger.fingerprints import Fingerprints
from troth._ledger.ledger import space_lookup
from troth._model import requests
from troth._model.entries import ClaimEntry, Entry, ErasureEntry, RuleEntry, RulingEntry
from troth._model.enums import Outcome
from troth._model.errors import Conflict, InvalidInput
from troth._model.names import name_key
from troth._model.results import Event, Feed
from troth._model.times import FOREVER, to_datetime
from troth._rules.admission import EXPLANATIONS
from troth._rules.record import SlotRecord, SpaceEntries
from troth._rules.succession import TimelineClaim
from troth._state.space import SpaceState
from troth._state.view import View


class Cursor(NamedTuple):
    """How far each stream has been read."""

    entry: int = 0
    rule: int = 0
    due_at: int = 0
    due_entry: int = 0
    check: int = 0
    """A few bytes of the last entry's hash, since after a failover another may take its position."""

    @classmethod
    def parse(cls, text: str | int) -> "Cursor":
        try:
            parts = [0] * 4 if text in (0, "0") else [int(part, 16) for part in str(text).split("-")]
            return cls._make(parts if len(parts) != 4 else [*parts, 0])  # the release wrote four
        except (ValueError, TypeError):
            raise InvalidInput(
                f"after: {text!r} is not a cursor; pass 0, or the cursor of an earlier page"
            ) from None

    def __str__(self) -> str:
        return "-".join(f"{part:x}" for part in self)


class _FeedItem(NamedTuple):
    at: int
    advances: dict[str, int]
    """The cursor's fields that change once it has been read."""
    event: dict[str, Any] | None


def changes(ctx: OperationContext, request: requests.Changes) -> Feed:
    cursor, deadline = Cursor.parse(request.after), time.monotonic() + request.wait
    while True:
        with ctx.space() as space:
            space.catch_up()
            events, cursor = _page(ctx, space, request, cursor)
            logs = [log for log in (ctx.tenant.log, space.log) if log and log.chain.position]
        left = deadline - time.monotonic()
        if events or left <= 0:
            return Feed(events=events, cursor=str(cursor))
        ctx.ledger.store.wait(
            list(zip([log.id for log in logs], (cursor.rule, cursor.entry), strict=False)), left
        )
        ctx = ctx.later()


def idle(ctx: OperationContext, after: str) -> IdleFeed:
    """What must happen before the feed has anything past this cursor."""
    cursor, address = Cursor.parse(after), ctx.address
    tips = {ctx.ledger.tenant_lookup(address.tenant): cursor.rule}
    with ctx.space() as space:
        space.catch_up()
        if rule_log := ctx.tenant.log:
            tips[space_lookup(rule_log, space.user_id, address.scope)] = cursor.entry
        return IdleFeed(tips, min((moment for moment, *_ in _moments(space.state, cursor)), default=FOREVER))


def _page(
    ctx: OperationContext, space: Space, request: requests.Changes, cursor: Cursor
) -> tuple[list[Event], Cursor]:
    events: list[Event] = []
    view = ctx.view(space)
    stored = space.log.fingerprints if space.log else Fingerprints(b"")
    if cursor.entry > len(stored) or cursor.check not in (0, _checksum(stored, cursor.entry)):
        raise Conflict(
            "after: this cursor is from another memory, or from commits that the store has since lost; "
            "drop any copy that you keep, and read the feed again from 0"
        )
    rules = ctx.tenant.entries[cursor.rule : view.rules.position]
    streams = (_due(view, cursor), map(_rule, rules), _entries(view, cursor))
    for item in heapq.merge(*streams, key=attrgetter("at")):
        if len(events) == request.limit:
            break
        cursor = cursor._replace(**item.advances)
        cursor = cursor._replace(check=_checksum(stored, cursor.entry))
        if item.event and _matches(view, item.event, request):
            events.append(Event(cursor=str(cursor), at=to_datetime(item.at), **item.event))
    return events, cursor


def _checksum(stored: Fingerprints, position: int) -> int:
    return int.from_bytes(stored.at(position).body_hash[:4]) if position else 0


def _entries(view: View, cursor: Cursor) -> Iterator[_FeedItem]:
    log = view.state.log
    for index in range(bisect_right(log, cursor.entry, key=attrgetter("position")), len(log)):
        yield _FeedItem(log[index].recorded_at, {"entry": log[index].position}, _event(view, log[index]))


def _event(view: View, entry: Entry) -> dict[str, Any] | None:
    if isinstance(entry, ClaimEntry) and not entry.erased:
        return _claim_event(view, entry, "claim", entry.outcome, EXPLANATIONS[entry.why or entry.outcome])
    if isinstance(entry, RulingEntry) and (claim := view.state.claim_at(view.state.subject_of(entry))):
        return _claim_event(
            view, claim, "ruling", entry.outcome, entry.reason or EXPLANATIONS[entry.outcome]
        ) | {"source": entry.by}
    if isinstance(entry, ErasureEntry):
        reason = (
            f"{len(entry.claims)} claims were erased; drop any copy that you keep, and read the facts again"
        )
        return {"kind": "erasure", "outcome": Outcome.ERASED, "reason": reason, "source": entry.by}
    return None


def _rule(entry: RuleEntry) -> _FeedItem:
    """Slots, trust and policy can change what holds without any entry in the space."""
    bears_on_facts = entry.rule in ("slot", "trust", "policy") and entry.outcome is not Outcome.UNCHANGED
    event = {"kind": "rule", "outcome": entry.outcome, "reason": describe(entry), "source": entry.by}
    return _FeedItem(entry.recorded_at, {"rule": entry.position}, event if bears_on_facts else None)


def _moments(state: SpaceState, cursor: Cursor) -> Iterator[tuple[int, int, ClaimEntry]]:
    """The scheduled starts and ends that the cursor hasn't passed."""
    return (
        (moment, claim.position, claim)
        for claim in state.scheduled
        for moment in {TimelineClaim(claim).start, TimelineClaim(claim).until} - {FOREVER}
        if claim.recorded_at < moment and (moment, claim.position) > cursor[2:]
    )


def _due(view: View, cursor: Cursor) -> Iterator[_FeedItem]:
    for moment, position, claim in sorted(one for one in _moments(view.state, cursor) if one[0] <= view.now):
        outcome = _took_effect(view, claim, moment)
        event = _claim_event(view, claim, "due", outcome, EXPLANATIONS[outcome]) if outcome else None
        yield _FeedItem(moment, {"due_at": moment, "due_entry": position}, event)


def _took_effect(view: View, claim: ClaimEntry, moment: int) -> Outcome | None:
    """What a claim's start or end did, by what was known at that moment. None if it was called off."""
    then = SpaceEntries(view.rules)
    then.entries = view.state.entries
    for known, all_rulings in (
        (then.approvals, view.state.approvals),
        (then.dismissals, view.state.dismissals),
        (then.undone, view.state.undone),
    ):
        known.update(
            {position: ruling for position, ruling in all_rulings.items() if ruling.recorded_at < moment}
        )
    record = SlotRecord(claim.subject, claim.predicate, then)
    record.claims = [other for other in view.state.record_of(claim).claims if other.recorded_at < moment]
    before, after = record.timeline.holding(moment - 1), record.timeline.holding(moment)

    ended = [span for span in before if all(span.point.key != other.point.key for other in after)]
    displaces = any(span.ended_by and span.ended_by.claim is claim for span in ended)
    if own := next(
        (span.point for span in after if span.point.claim is claim and span.point.start == moment), None
    ):
        if any(span.point.item == own.item and span.point.key != own.key for span in after):
            return Outcome.CONTESTED
        return Outcome.SUPERSEDED if displaces else Outcome.ADDED
    if any(span.point.claim is claim and span.point.until == moment for span in ended):
        return Outcome.EXPIRED
    return Outcome.RETRACTED if displaces else None


def _claim_event(view: View, claim: ClaimEntry, kind: str, outcome: Outcome, reason: str) -> dict[str, Any]:
    return {
        "kind": kind,
        "outcome": outcome,
        "reason": reason,
        "id": view.ids.of(claim.same_as or claim.position),
        "subject": claim.subject,
        "predicate": claim.predicate,
        "value": claim.value,
        "op": claim.op,
        "source": claim.source,
    }


def _matches(view: View, event: dict[str, Any], request: requests.Changes) -> bool:
    """An erasure passes every filter but `outcome`, since it can't say what it was about."""
    if request.outcome is not None and event["outcome"] not in request.outcome:
        return False
    keys = {"subject": name_key, "predicate": view.rules.predicate_key, "source": str}
    return event["kind"] == "erasure" or all(
        (wanted := getattr(request, name)) is None or (name in event and key(event[name]) == key(wanted))  # type: ignore[operator]
        for name, key in keys.items()
    )
