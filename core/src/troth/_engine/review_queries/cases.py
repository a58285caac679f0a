"""A case is what takes one ruling: a held change with its group, or the sides of a contest."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from troth._engine.review_queries.masks import Masks
from troth._model.entries import ClaimEntry
from troth._model.enums import State
from troth._model.names import value_key
from troth._model.proofs import canonical
from troth._model.results import Fact, FactEvent
from troth._rules.record import SlotRecord
from troth._rules.succession import TimelineClaim, item_of
from troth._state.events import ruling_event, rulings_on, with_events
from troth._state.runs import ValueRun, runs_of
from troth._state.view import View

CONTESTED = "contested"
"""Why a contest waits. A held change waits for a `Why`."""


class CaseRuling(NamedTuple):
    event: FactEvent
    stands: bool
    """Whether a person made it, and it can still be undone."""


class CaseSlot(NamedTuple):
    """What a case means for one slot."""

    proposed: list[Fact]
    holding: list[Fact]
    ending: list[Fact]
    """The values, of now or of later, that approval would end."""


@dataclass(frozen=True)
class Case:
    ids: list[str]
    """They identify the case, before and after a ruling."""
    facts: list[Fact]
    slots: list[CaseSlot]
    is_contest: bool
    waits: bool
    reasons: list[str]
    ruling: CaseRuling | None
    """The latest ruling on it."""
    version: str
    """Changes with what a ruling would do, and with each ruling."""
    displaces: dict[str, tuple[Any, ...]]
    """By fact, unmasked: to send with a ruling, never to show."""


def open_cases(view: View, record: SlotRecord) -> Iterator[tuple[Sequence[ClaimEntry], list[str]]]:
    """The claims of each case that involves the slot, and why it waits."""
    for claim in record.held.values():
        if view.state_of_held(claim) is State.PENDING:
            members = view.state.members(claim)
            yield members, _reasons(members)
    if record.timeline.has_contest(view.now):
        sides: dict[str, list[ClaimEntry]] = {}
        for run in view.holding(record):
            sides.setdefault(run.opener.item, []).append(run.opener.claim)
        for claims in sides.values():
            if len(claims) > 1:
                yield sorted(claims, key=lambda claim: claim.position), [CONTESTED]


def case_of(view: View, claims: Sequence[ClaimEntry], is_contest: bool) -> Case:
    """The case that these claims made, as it stands now. It may have been ruled on, or gained a side."""
    state, first, masks = view.state, claims[0], Masks(view)
    if is_contest:
        record, since = state.record_of(first), max(claim.position for claim in claims)
        sides = [run.opener.claim for run in view.holding(record, [item_of(first)])]
        keys = {TimelineClaim(claim).key for claim in (*claims, *sides)}
        ruled = [claim for claim in record.claims if not claim.erased and TimelineClaim(claim).key in keys]
        named, waits = list(dict.fromkeys((*claims, *sides))), len(sides) > 1
        claims = sorted(sides, key=lambda claim: claim.position) if waits else claims
    else:
        claims = ruled = list(state.members(first))
        named, since = claims[:1], 0
        waits = first.position in state.record_of(first).held and view.state_of_held(first) is State.PENDING

    by_slot: dict[SlotRecord, list[ClaimEntry]] = {}
    for claim in claims:
        by_slot.setdefault(state.record_of(claim), []).append(claim)
    slots = [_slot_change(view, record, own, waits) for record, own in by_slot.items()]
    facts = [fact for slot in slots for fact in slot.proposed]
    shown = [sorted(fact.id for fact in part) for slot in slots for part in slot]
    return Case(
        ids=[view.ids.of(claim.position) for claim in named],
        facts=masks.facts(facts),
        slots=[CaseSlot(*map(masks.facts, slot)) for slot in slots],
        is_contest=is_contest,
        waits=waits,
        reasons=[CONTESTED] if is_contest else _reasons(claims),
        ruling=latest_ruling(view, masks, ruled, since),
        version=version_of(view, ruled, shown),
        displaces={fact.id: fact.displaces for fact in facts},
    )


def latest_ruling(view: View, masks: Masks, claims: Iterable[ClaimEntry], since: int) -> CaseRuling | None:
    state = view.state
    found = [
        (ruling, claim)
        for claim in claims
        if claim.position in state.rulings and not claim.erased
        for ruling in rulings_on(view, claim.position)
        if ruling.position > since
    ]
    if not found:
        return None
    ruling, claim = max(
        found, key=lambda pair: (pair[0].recorded_at, pair[0].verb != "lapse", pair[0].position)
    )
    stands = ruling.verb in ("approve", "reject") and claim.position not in state.undone
    return CaseRuling(masks.event(ruling_event(view, claim, ruling)), stands)


def version_of(view: View, claims: Iterable[ClaimEntry], shown: object) -> str:
    """A hash of ids alone, so that it can't reveal a masked value."""
    rulings = [ruling.position for claim in claims for ruling in rulings_on(view, claim.position)]
    return hashlib.sha256(canonical([shown, rulings])).hexdigest()[:32]


def _reasons(claims: Iterable[ClaimEntry]) -> list[str]:
    reasons = dict.fromkeys(str(claim.why) for claim in claims if claim.why)
    return [reason for reason in reasons if reason != "group"] or list(reasons)


def _slot_change(view: View, record: SlotRecord, claims: list[ClaimEntry], waits: bool) -> CaseSlot:
    standing = {fact.id: fact for fact in view.live_facts(record)[0]}
    proposed = [
        standing.get(view.ids.of(claim.position)) or view.claim_as_fact(claim, State.SUPERSEDED)
        for claim in claims
    ]
    holding = [fact for fact in standing.values() if fact.state is not State.PENDING]
    ended = {value_key(value) for fact in proposed for value in fact.displaces} if waits else set()
    ahead: list[ValueRun] = runs_of(record.timeline.spans(ending_after=view.now)) if ended else []
    ending = [
        standing.get(view.ids.of(run.opener.claim.position)) or view.fact(run, State.SCHEDULED)
        for run in ahead
        if run.opener.key in ended
    ]
    return CaseSlot(with_events(view, record, proposed), holding, ending)
