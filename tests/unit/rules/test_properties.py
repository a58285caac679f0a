"""What must hold for any claims at all. The runs are seeded, so a failure can be repeated."""

from datetime import timedelta
from functools import partial

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.clock import START
from troth import Claim, Memory, Slot
from troth._model.entries import ClaimEntry
from troth._model.times import DAY, FOREVER, to_instant
from troth._rules.succession import TimelineClaim, cancels, end_given_by
from troth._rules.timeline import Timeline
from troth._state.ids import Ids

quick = partial(settings, derandomize=True, deadline=None, database=None)

NOW = to_instant(START)
VALUES = st.sampled_from("abc")
DATES = st.sampled_from(["2025", "2026", "2026-05", "2026-06", "2026-06-10", "2026-06-14", "2026-07", "2027"])
MOMENTS = [NOW + days * DAY for days in (-600, -200, -30, -10, -5, -3, -1, 0, 20, 400)]


@st.composite
def statements(draw, many):
    """The arguments of one claim, less when it was said."""
    op = draw(st.sampled_from(["add" if many else "set"] * 2 + ["retract"]))
    said = {
        "op": op,
        "source": draw(st.sampled_from(["crm", "crm", "hr"])),
        "valid_from": draw(st.none() | DATES),
    }
    if op == "retract":
        return said | {"value": draw(st.none() | VALUES | st.just("x"))}
    start = TimelineClaim(ClaimEntry(subject="s", predicate="p", said_at=-FOREVER, **said)).start
    ends = DATES.filter(
        lambda end: (
            TimelineClaim(ClaimEntry(subject="s", predicate="p", said_at=0, valid_from=end)).start > start
        )
    )
    return said | {
        "value": draw(VALUES),
        "item": draw(st.none() | st.just("x")) if many else None,
        "replaces": draw(st.none() | st.none() | VALUES),
        "valid_to": None if said["valid_from"] == "2027" else draw(st.none() | st.none() | ends),
    }


@st.composite
def histories(draw):
    """Claims on one slot, each said at its own time, in an order of arrival."""
    many = draw(st.booleans())
    hours = draw(st.lists(st.integers(1, 240), min_size=1, max_size=7, unique=True))
    slot = Slot("p", many=many, conflict=draw(st.sampled_from(["auto", "latest", "contest"])))
    return slot, [draw(statements(many)) | {"said_at": START - timedelta(hours=hour)} for hour in hours]


def points_of(history):
    slot, claims = history
    common = {"subject": "s", "predicate": "p", "conflict": slot.conflict}
    return [
        TimelineClaim(
            ClaimEntry(position=number, **common, **claim | {"said_at": to_instant(claim["said_at"])})
        )
        for number, claim in enumerate(claims, 1)
    ]


def shape(timeline):
    return {span.point: (span.end, span.ended_by, span.opener) for span in timeline.spans()}


def remembered(slot, claims):
    memory = Memory(":memory:", user_id="ann", slots=slot, clock=lambda: START)
    for claim in claims:
        memory.write([Claim("s", "p", **claim)], idempotency_key=str(claim["said_at"]))
    return memory


def answers(memory):
    beliefs = (
        memory.get("s", "p", valid_at=START + timedelta(microseconds=moment - NOW)) for moment in MOMENTS
    )
    return [
        (belief.status, sorted(belief.values), sorted(fact.value for fact in belief.candidates))
        for belief in beliefs
    ]


@quick(max_examples=400)
@given(histories())
def test_the_incremental_timeline_equals_a_full_replay(history):
    points, timeline = points_of(history), Timeline()
    for point in points:
        timeline.apply(timeline.revise(point))
    replayed = Timeline(points)
    assert shape(timeline) == shape(replayed)
    assert timeline.has_contest(NOW) == replayed.has_contest(NOW)


@quick(max_examples=400)
@given(histories())
def test_the_timeline_equals_comparing_every_pair(history):
    points = points_of(history)
    called_off = {point for point in points if any(cancels(other, point) for other in points)}
    plain = {
        point: min(
            [point.until, *(end_given_by(other, point) for other in set(points) - called_off - {point})]
        )
        for point in points
        if not point.only_ends
    } | {point: point.start for point in called_off}
    timeline = Timeline(points)
    assert {span.point: span.end for span in timeline.spans()} == plain
    starts = {max(NOW, point.start) for point in points}
    sides = ([(span.point.item, span.point.key) for span in timeline.holding(start)] for start in starts)
    assert timeline.has_contest(NOW) == any(len(set(held)) > len(dict(held)) for held in sides)


@quick(max_examples=80)
@given(histories(), st.randoms())
def test_any_order_of_arrival_gives_one_timeline(history, random):
    slot, claims = history
    with remembered(slot, claims) as one, remembered(slot, random.sample(claims, len(claims))) as other:
        assert answers(one) == answers(other)


@quick(max_examples=80)
@given(histories())
def test_a_replay_changes_nothing_and_a_reload_agrees(history):
    slot, claims = history
    with remembered(slot, claims) as memory:
        before = answers(memory), memory.facts(state="all", repeats=True)
        for claim in claims:
            memory.write([Claim("s", "p", **claim)], idempotency_key=str(claim["said_at"]))
        assert (answers(memory), memory.facts(state="all", repeats=True)) == before
        assert memory.facts(state="all", repeats=True, as_of=START) == before[1]


STEPS = st.tuples(
    st.sampled_from(["set", "set", "retract", "propose", "approve", "reject", "erase"]),
    VALUES,
    st.sampled_from(["crm", "hr"]),
)


@quick(max_examples=80)
@given(st.lists(STEPS, max_size=12))
def test_a_retired_value_is_never_current_until_it_is_said_again(steps):
    with Memory(":memory:", user_id="ann") as memory:
        held = set()
        for verb, value, source in steps:
            waiting = [fact.id for fact in memory.pending() if fact.value == value]
            known = [fact.id for fact in memory.facts(state="all") if fact.value == value]
            if verb in ("set", "retract"):
                getattr(memory, verb)("s", "p", value, source=source)
            elif verb == "propose":
                memory.set("s", "p", value, source="agent", origin="inferred")
            elif verb == "erase" and known:
                memory.erase(id=known[0])
            elif verb != "erase" and waiting:
                getattr(memory, verb)(waiting[0])
            belief = memory.get("s", "p")
            holds = {*belief.values, *(fact.value for fact in belief.candidates)}
            assert holds - held <= ({value} if verb in ("set", "propose", "approve") else set())
            assert verb not in ("retract", "erase") or value not in holds
            held = holds


@quick(max_examples=50)
@given(st.binary(min_size=16, max_size=16), st.integers(1, 2**39))
def test_an_id_leads_back_to_its_position(log, position):
    assert Ids(log).parse(Ids(log).of(position)) == (position, None)
