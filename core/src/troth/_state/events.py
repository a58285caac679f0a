"""The statements, retractions and rulings behind a fact, each under its own author and date."""

from collections.abc import Iterable, Iterator

from troth._model.entries import ClaimEntry, MessageEntry, RulingEntry
from troth._model.results import Fact, FactEvent, FactEventKind
from troth._model.times import to_datetime
from troth._rules.record import SlotRecord
from troth._rules.succession import TimelineClaim
from troth._state.runs import Order, ValueRun, runs_of
from troth._state.space import is_turn
from troth._state.view import View

_KINDS: dict[str, FactEventKind] = {
    "approve": "approved",
    "reject": "rejected",
    "lapse": "lapsed",
    "undo": "undone",
}


def past_with_events(view: View, record: SlotRecord) -> list[tuple[Order, Fact]]:
    """A slot's history. A rejected proposal isn't on the timeline, so it joins the value it challenged."""
    runs, rivals = _runs_by_id(view, record), dict[TimelineClaim, list[ClaimEntry]]()
    for claim in record.claims if view.state.dismissals else ():
        ruling = view.state.dismissals.get(claim.position)
        if ruling and ruling.verb == "reject" and not claim.erased:
            spans = record.holders(claim, ruling.recorded_at)
            for opener in {span.opener for span in spans}:
                rivals.setdefault(opener, []).append(claim)
    return [
        (order, _add_events(view, fact, run := runs.get(fact.id), rivals.get(run.opener, []) if run else []))
        for order, fact in view.past_and_present(record)
    ]


def with_events(view: View, record: SlotRecord, facts: Iterable[Fact]) -> list[Fact]:
    runs = _runs_by_id(view, record)
    return [_add_events(view, fact, runs.get(fact.id), []) for fact in facts]


def rulings_on(view: View, position: int) -> Iterator[RulingEntry]:
    """The rulings on an entry, each followed by any that undid it."""
    for ruling in view.state.rulings.get(position, ()):
        if ruling.verb in _KINDS:
            yield ruling
            yield from rulings_on(view, ruling.position)


def ruling_event(view: View, claim: ClaimEntry, ruling: RulingEntry) -> FactEvent:
    kind = _KINDS[ruling.verb]
    if view.state.is_correction(ruling):
        kind = "retracted" if claim.op == "retract" else "corrected"
    return FactEvent(
        kind=kind,
        id=view.ids.of(claim.position),
        by=ruling.by,
        at=to_datetime(ruling.recorded_at),
        value=claim.value,
        reason=ruling.reason,
        of_ruling=ruling.target != claim.position,
    )


def _runs_by_id(view: View, record: SlotRecord) -> dict[str, ValueRun]:
    return {view.ids.of(run.opener.claim.position): run for run in runs_of(record.timeline.spans())}


def _add_events(view: View, fact: Fact, run: ValueRun | None, rivals: list[ClaimEntry]) -> Fact:
    claims = [span.point.claim for span in run.spans] if run else [view.claim(fact.id)]
    ender = run.last.ended_by if run else None
    kinds: dict[ClaimEntry, FactEventKind] = {
        claim: "retracted" if claim.op == "retract" else "stated" for claim in claims
    }
    if ender and ender.only_ends:
        kinds[ender.claim] = "retracted"
    kinds |= dict.fromkeys(rivals, "proposed")
    dated = [pair for claim, kind in kinds.items() if not claim.erased for pair in _events(view, claim, kind)]
    events = tuple(event for _, event in sorted(dated, key=lambda pair: pair[0]))
    return fact.model_copy(update={"events": events})


def _events(
    view: View, claim: ClaimEntry, kind: FactEventKind
) -> Iterator[tuple[tuple[int, int], FactEvent]]:
    rulings = list(rulings_on(view, claim.position))
    if not any(map(view.state.is_correction, rulings)):
        yield (claim.said_at, claim.position), _statement(view, claim, kind)
    for ruling in rulings:
        if not (ruling.verb == "undo" and getattr(view.state.entries[ruling.target], "verb", "") == "lapse"):
            yield (ruling.recorded_at, ruling.position), ruling_event(view, claim, ruling)


def _statement(view: View, claim: ClaimEntry, kind: FactEventKind) -> FactEvent:
    turn = view.state.entries.get(claim.quote[0] if claim.quote else claim.message or 0)
    return FactEvent(
        kind=kind,
        id=view.ids.of(claim.position),
        by=claim.source,
        at=to_datetime(claim.said_at),
        value=claim.value,
        origin=claim.origin,
        evidence=view.state.evidence(claim),
        message=view.ids.of(turn.position) if isinstance(turn, MessageEntry) and is_turn(turn) else None,
    )
