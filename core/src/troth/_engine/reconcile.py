"""Checks claims against the admission rules, and adds them to a transaction as applied or held."""

from collections.abc import Sequence
from typing import Any

from troth._engine.transaction import Transaction
from troth._model.claims import Claim
from troth._model.entries import ClaimEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome, State
from troth._model.errors import InvalidInput
from troth._model.times import SECOND, parse_time, to_datetime
from troth._rules.admission import check_policy, hold_reason, quarantine_reason
from troth._rules.effect import RevisionEffect
from troth._rules.record import SlotRecord, proposal_key
from troth._rules.succession import TimelineClaim

_CLOCK_SKEW = 300 * SECOND


def said_at(given: Any, now: int) -> int:
    if given is None:
        return now
    instant = parse_time(given).start
    if instant > now + _CLOCK_SKEW:
        raise InvalidInput(
            f"said_at: {given} is over five minutes in the future (it is {to_datetime(now).isoformat()}); "
            "for a change that is still to come, use valid_from"
        )
    return min(instant, now)


def entry_for(tx: Transaction, claim: Claim, source: str, origin: str, said: int) -> ClaimEntry:
    """The claim as an entry: with canonical names, and the rules that its place on the timeline rests on."""
    rules = tx.state.rules
    slot, known_values = rules.slot(claim.predicate), rules.known_values(claim.predicate)
    value, item, replaces = claim.value, claim.item, claim.replaces
    if known_values:
        value, item, replaces = map(known_values.canonical, (value, item, replaces))
        item = known_values.item_of(value) if item is None and claim.op != "retract" else item
    op = claim.op
    if op is None:
        record = tx.state.record(claim.subject, claim.predicate)
        op = "add" if item is not None or (record.is_list if record else slot and slot.many) else "set"
    if op == "retract":
        value, item = item if value is None else value, None
    return ClaimEntry(
        op=op,
        subject=claim.subject,
        predicate=slot.predicate if slot else claim.predicate,
        value=value,
        item=item,
        valid_from=None if claim.valid_from is None else str(claim.valid_from),
        valid_to=None if claim.valid_to is None else str(claim.valid_to),
        replaces=replaces,
        confidence=claim.confidence,
        hedged=claim.hedged,
        cites=tuple(tx.view.entry(cited).position for cited in claim.cites),
        source=source,
        origin=Origin(origin),
        said_at=said,
        conflict=slot.conflict if slot else "auto",
        trust=rules.trust(source, claim.predicate),
    )


def in_groups(claims: Sequence[Claim]) -> list[list[Claim]]:
    """The groups are in the order of their first claims."""
    groups: dict[str | int, list[Claim]] = {}
    for index, claim in enumerate(claims):
        groups.setdefault(index if claim.group is None else claim.group, []).append(claim)
    return list(groups.values())


def _check_list_or_single(tx: Transaction, claim: ClaimEntry) -> None:
    record, slot = tx.state.record(claim.subject, claim.predicate), tx.state.rules.slot(claim.predicate)
    is_list = record.is_list if record else bool(slot and slot.many)
    if claim.op == "set" and is_list:
        raise InvalidInput(
            f"{claim.predicate!r} is a list for {claim.subject!r}; use add and retract, not set"
        )
    if claim.op == "add" and slot and not is_list:
        raise InvalidInput(
            f"{claim.predicate!r} is declared with one value; use set, or declare it with many=True"
        )


def reconcile(tx: Transaction, group: Sequence[ClaimEntry]) -> None:
    """Applies the claims in order, or if any of them must wait, holds them all."""
    claims = []
    for claim in group:
        check_policy(claim, tx.state.rules)
        if claim.once in tx.state.once:
            tx.skip(SkipEntry(outcome=Outcome.UNCHANGED, why=Why.ALREADY_WRITTEN))
        elif claim.origin is Origin.RECALLED:
            tx.skip(_skip(claim, Outcome.IGNORED, Why.RECALLED))
        else:
            claims.append(claim)

    mark = tx.savepoint()
    first = tx.next_position if len(claims) > 1 else None
    quarantined, held = False, {}
    changes: list[tuple[SlotRecord, RevisionEffect]] = []
    for claim in claims:
        _check_list_or_single(tx, claim)
        claim.group = first
        if why := quarantine_reason(claim, tx.state.rules):
            quarantined, held[claim] = True, why
        elif why := _apply(tx, claim, changes):
            held[claim] = why
    for claim in claims:
        is_new = claim not in held and claim.why is None and tx.state.entries.get(claim.position) is claim
        if is_new and tx.view.exclusive_rivals(claim):
            held[claim] = Why.EXCLUSIVE

    if held:
        tx.rollback_to(mark)
        _hold(tx, claims, held, Outcome.QUARANTINED if quarantined else Outcome.PENDING)
    else:
        for record, effect in changes:
            if record.held:
                tx.lapse(record, effect.changed_items())


def _apply(
    tx: Transaction, claim: ClaimEntry, changes: list[tuple[SlotRecord, RevisionEffect]]
) -> Why | None:
    """Adds the claim to the transaction, or returns why it must wait."""
    rules, record = tx.state.rules, tx.state.ensure_record(claim.subject, claim.predicate)
    claim.position = tx.next_position
    point = TimelineClaim(claim)
    if rules.scores:
        others = (span.point.claim for span in record.timeline.met_by(point))
        rescored = {
            other.source: score
            for other in others
            if (score := rules.trust(other.source, claim.predicate)) != other.trust
        }
        claim.rivals = rescored or None
    revision = record.timeline.revise(point)
    effect = RevisionEffect(revision, tx.now)

    if repeated := effect.repeated():
        if claim.origin is not Origin.DIRECT:
            tx.skip(_skip(claim, Outcome.UNCHANGED, Why.REPEAT, repeated.opener.claim.position))
            return None
        # An earlier start makes this claim the run's opener, and so the fact's id.
        opener = (effect.own or repeated).opener.claim
        claim.outcome, claim.why = Outcome.UNCHANGED, Why.REPEAT
        claim.same_as = None if opener is claim else opener.position
    elif why := hold_reason(claim, effect.displaced, rules):
        return why
    else:
        outcome = effect.outcome()
        claim.outcome = Outcome.ARCHIVED if claim.archives and outcome is Outcome.RETRACTED else outcome
        changes.append((record, effect))
    tx.add(claim, revision)
    return None


def _hold(
    tx: Transaction, claims: Sequence[ClaimEntry], reasons: dict[ClaimEntry, Why], outcome: Outcome
) -> None:
    duplicates = _already_waiting(tx, claims) if outcome is Outcome.PENDING else []
    for claim, duplicate in zip(claims, duplicates, strict=False):
        tx.skip(_skip(claim, outcome, reasons.get(claim, Why.GROUP), duplicate.position))
    for claim in () if duplicates else claims:
        record = tx.state.ensure_record(claim.subject, claim.predicate)
        claim.outcome, claim.why, claim.same_as = outcome, reasons.get(claim, Why.GROUP), None
        claim.basis = tuple(span.point.claim.position for span in record.holders(claim, tx.now))
        tx.add(claim)


def _already_waiting(tx: Transaction, claims: Sequence[ClaimEntry]) -> list[ClaimEntry]:
    """The same proposal, claim for claim, if it's pending."""
    state, duplicates = tx.state, []
    for claim in claims:
        record = state.record(claim.subject, claim.predicate)
        duplicate = record and state.proposals.get((record, proposal_key(claim)))
        if not (record and duplicate and duplicate.position in record.held):
            return []
        duplicates.append(duplicate)
    is_whole = set(duplicates) == set(state.members(duplicates[0]))
    return duplicates if is_whole and tx.view.state_of_held(duplicates[0]) is State.PENDING else []


def _skip(claim: ClaimEntry, outcome: Outcome, why: Why, same_as: int | None = None) -> SkipEntry:
    return SkipEntry(outcome=outcome, why=why, same_as=same_as, message=claim.message, once=claim.once)
