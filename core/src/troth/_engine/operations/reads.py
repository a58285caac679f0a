"""`get`, `check`, `facts` and `history`: reading facts by their slot."""

from collections.abc import Iterator

from troth._engine.absence import may_hold
from troth._engine.context import OperationContext
from troth._engine.fast_get import fast_belief
from troth._engine.reader_context import message_for
from troth._model import requests
from troth._model.enums import Level, Origin, State
from troth._model.errors import LedgerDamaged, NotFound
from troth._model.names import value_key
from troth._model.results import Belief, Fact, Verdict
from troth._model.times import parse_duration
from troth._reading.replies import is_small_talk
from troth._recall.masking import masked_facts
from troth._rules.known_values import names_the_same
from troth._rules.record import SlotRecord
from troth._rules.verdict import MAY_BE_PRESENT, PRESENT, UNEXPECTED, UNREAD, Freshness, Signal, verdict_of
from troth._state.events import past_with_events
from troth._state.runs import ValueRun, runs_of
from troth._state.speakers import records_of, stored_subject
from troth._state.view import View, unknown

_LIVE_STATES = {State.CURRENT, State.CONTESTED, State.PENDING}


def get(ctx: OperationContext, request: requests.Get) -> Belief:
    subject, predicate = request.subject, request.predicate
    try:
        with ctx.space() as space:
            space.catch_up()
            is_now = not (request.as_of or request.valid_at)
            if is_now and (belief := fast_belief(space, subject, predicate, space.time(ctx.now))):
                return belief
            view = ctx.view(space, request.as_of, request.valid_at)
            return view.belief(stored_subject(view, subject, predicate), predicate)
    except LedgerDamaged as damage:
        return unknown(subject, predicate, Signal(Level.BLOCK, str(damage)))


def check(ctx: OperationContext, request: requests.Check) -> Verdict:
    try:
        with ctx.read(request.as_of, request.valid_at) as view:
            return verdict_on(view, request)
    except LedgerDamaged as damage:
        return verdict_of([Signal(Level.BLOCK, str(damage))])


def verdict_on(view: View, request: requests.Check) -> Verdict:
    limits = [None if limit is None else parse_duration(limit) for limit in (request.max_age, request.settle)]
    subject, predicate = stored_subject(view, request.subject, request.predicate), request.predicate
    belief, known_values = (
        view.belief(subject, predicate, Freshness(*limits)),
        view.rules.known_values(predicate),
    )
    expect, absent = (
        known_values.canonical(value) if known_values else value for value in (request.expect, request.absent)
    )
    held = [name for fact in belief.facts for name in (fact.value, fact.item) if name is not None]
    signals = []
    if expect is not None and value_key(expect) not in map(value_key, held):
        signals.append(UNEXPECTED)
    if absent is not None and any(names_the_same(absent, name) for name in held):
        signals.append(PRESENT)
    elif absent is not None and may_hold(view, subject, predicate, absent):
        signals.append(MAY_BE_PRESENT)
    signals += [Signal(belief.verdict.level, reason) for reason in belief.verdict.reasons]
    return verdict_of([*signals, *([UNREAD] if _awaits_reading(view) else [])])


def _awaits_reading(view: View) -> bool:
    return any(
        turn.origin is Origin.DIRECT and view.is_active(turn) and not is_small_talk(message_for(view, turn))
        for turn in reversed(view.state.unread.values())
    )


def history(ctx: OperationContext, request: requests.History) -> list[Fact]:
    with ctx.read(request.as_of) as view:
        records = records_of(view, request.subject, request.predicate)
        dated = [pair for record in records for pair in past_with_events(view, record)]
        facts = [fact for _, fact in sorted(dated, key=lambda pair: pair[0])]
        return masked_facts(view, facts) if request.masked else facts


def facts(ctx: OperationContext, request: requests.Facts) -> list[Fact]:
    states = set(State) if "all" in request.state else set(map(State, request.state))
    with ctx.read(request.as_of, request.valid_at) as view:
        after = 0 if request.after is None else view.ids.parse(request.after)[0]
        if request.after is not None and not 0 < after <= (
            view.state.log[-1].position if view.state.log else 0
        ):
            raise NotFound(f"after: {request.after!r} is not an id from this memory")
        found = [
            (position, fact)
            for record in records_of(view, request.subject, request.predicate)
            if record.claims and record.claims[-1].position > after
            for fact in _facts_of(view, record, states, request.repeats)
            if fact.state in states
            and _passes(fact, request)
            and (position := view.ids.parse(fact.id)[0]) > after
        ]
        page = [fact for _, fact in sorted(found, key=lambda pair: pair[0])[: request.limit]]
        return masked_facts(view, page) if request.masked else page


def _facts_of(view: View, record: SlotRecord, states: set[State], repeats: bool) -> Iterator[Fact]:
    live, _ = view.live_facts(record)
    if states <= _LIVE_STATES and not repeats:
        yield from live
        return
    yield from (fact for fact in live if fact.state is State.PENDING)
    yield from view.off_the_timeline(record)
    on_timeline = {fact.id: fact for _, fact in view.past_and_present(record)}
    if repeats:
        for run in runs_of(record.timeline.spans()):
            whole = on_timeline.pop(view.ids.of(run.opener.claim.position))
            yield from (
                view.fact(ValueRun(span.point, [span]), whole.state, whole.verdict) for span in run.spans
            )
        for point in record.timeline.retractions():
            if not point.hidden and view.ids.of(point.claim.position) not in on_timeline:
                yield view.claim_as_fact(point.claim, State.RETRACTED)
    yield from on_timeline.values()


def _passes(fact: Fact, request: requests.Facts) -> bool:
    return (
        request.source in (None, fact.source)
        and _within(fact.confidence, request.min_confidence, request.max_confidence)
        and _within(fact.trust, request.min_trust, request.max_trust)
    )


def _within(number: float, least: float | None, most: float | None) -> bool:
    return (least is None or number >= least) and (most is None or number <= most)
