"""A fast path for `get`, for the usual slot: one directly stated value, with no ruling, date or doubt.

It takes under half the time of `View.belief`, which `get` needs to keep pace with a key-value store. A cache
wouldn't help a slot's first read. A property test checks that the two always give the same answer.
"""

from troth._engine.space import Space
from troth._model.entries import ClaimEntry
from troth._model.enums import Origin, State, Status
from troth._model.results import Belief, copied
from troth._model.times import FOREVER, to_datetime
from troth._rules.admission import LOW_CONFIDENCE
from troth._rules.record import SlotRecord
from troth._rules.succession import SINGLE
from troth._rules.verdict import CERTIFIED


def fast_belief(space: Space, subject: str, predicate: str, now: int) -> Belief | None:
    """None unless the slot is that simple."""
    state = space.state
    record = state.record(subject, predicate)
    if record is None or record.held or not record.claims:
        return None
    claim, slot = record.claims[-1], state.rules.slot(predicate)
    if not (
        claim.op == "set"
        and claim.origin is Origin.DIRECT
        and claim.confidence >= LOW_CONFIDENCE
        and not (claim.valid_from or claim.valid_to or claim.group or claim.cites or claim.erased)
        and claim.position not in state.approvals
        and claim.position not in state.dismissals
        and claim.position not in state.undone
        and not (slot and (slot.max_age or slot.settle))
        and not record.is_distrusted(claim)
        and (record, SINGLE) not in state.doubts
        and (len(record.claims) == 1 or _holds_alone(record, claim, now))
    ):
        return None
    value, said_at = claim.value, to_datetime(claim.said_at)
    fact = {
        "id": space.ids.of(claim.position),
        "subject": record.subject,
        "predicate": record.predicate,
        "value": value,
        "state": State.CURRENT,
        "verdict": CERTIFIED,
        "source": claim.source,
        "origin": claim.origin,
        "said_at": said_at,
        "recorded_at": said_at if claim.recorded_at == claim.said_at else to_datetime(claim.recorded_at),
        "valid_from": said_at,
        "evidence": claim.quote and state.evidence(claim),
        "confidence": claim.confidence,
        "trust": state.rules.trust(claim.source, predicate),
        "signed": claim.signed,
        "user_id": space.user_id,
        "scope": space.address.scope,
    }
    belief = {
        "subject": record.subject,
        "predicate": record.predicate,
        "status": Status.CURRENT,
        "value": value,
        "values": [copied(value)],
        "facts": [fact],
        "candidates": [],
        "pending": [],
        "verdict": CERTIFIED,
    }
    return Belief.model_validate(belief)


def _holds_alone(record: SlotRecord, claim: ClaimEntry, now: int) -> bool:
    spans = record.timeline.holding(now)
    if len(spans) != 1:
        return False
    [span] = spans
    return (
        span.opener.claim is span.point.claim is claim
        and span.end == FOREVER
        and not record.is_restored(span, now)
    )
