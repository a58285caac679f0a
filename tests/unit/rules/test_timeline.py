"""The timeline's short cuts against the plain definition, on histories full of ties, rulings and markers."""

import random

import pytest

from tests.clock import START
from troth._model.entries import ClaimEntry, RulingEntry
from troth._model.enums import Origin, Outcome
from troth._model.times import DAY, FOREVER, parse_time, to_datetime, to_instant
from troth._rules import timeline as timelines
from troth._rules.effect import RevisionEffect
from troth._rules.succession import TimelineClaim, cancels, end_given_by
from troth._rules.timeline import Revision, Timeline

NOW = to_instant(START)
MIDNIGHT = parse_time(START.date()).start
DATES = ["2025", "2026", "2026-05", "2026-06", "2026-07", *(f"2026-06-{day:02}" for day in range(1, 22, 2))]


def point(position, approved_at=None, **claim):
    entry = ClaimEntry(position=position, subject="s", predicate="p", **claim)
    ruling = {"verb": "approve", "target": position, "by": "reviewer", "outcome": Outcome.ADDED}
    return TimelineClaim(
        entry, approved_at and RulingEntry(position=position, recorded_at=approved_at, **ruling)
    )


def any_history(chance):
    many, conflict = chance.random() < 0.3, chance.choice(["auto", "auto", "latest", "contest"])
    odds = [chance.choice([0, 0.1, 0.5]) for _ in range(7)]
    dated, ending, retracting, replacing, approved, erased, others = odds

    def maybe(share, *choices):
        return chance.choice(choices) if chance.random() < share else None

    for position in range(1, chance.randint(3, 16)):
        said = MIDNIGHT - chance.randrange(28) * DAY // 2
        claim = {"said_at": said, "conflict": conflict, "valid_from": maybe(2 * dated, *DATES)}
        claim |= {"source": maybe(others, "hr", "web") or "crm", "erased": chance.random() < erased / 2}
        claim["origin"] = maybe(others, Origin.INFERRED) or Origin.DIRECT
        if chance.random() < retracting:
            claim |= {"op": "retract", "value": maybe(0.7, *"abcx")}
        else:
            start = parse_time(claim["valid_from"]).start if claim["valid_from"] else -FOREVER
            ends = [date for date in DATES if parse_time(date).start > start]
            claim |= {"op": "add" if many else "set", "value": chance.choice("aabc")}
            claim |= {"item": maybe(0.7 * many, "x", "y"), "replaces": maybe(replacing, *"abc")}
            claim["valid_to"] = maybe(ending, None, *ends)
        yield point(position, maybe(approved, said, MIDNIGHT), **claim)


def by_definition(points):
    """Each claim ends at the earliest that any other says, and joins any run of its value that reaches it."""
    spans, in_order = {}, sorted(points, key=lambda point: point.said)
    called_off = {one: other for other in reversed(in_order) for one in points if cancels(other, one)}
    for one in sorted(points, key=lambda point: (point.start, point.said)):
        if one.only_ends:
            continue
        ends = [(one.start if one.hidden else one.until, None)]
        ends += [(end_given_by(other, one), other) for other in in_order if other not in (one, *called_off)]
        end, ended_by = (
            (one.start, called_off[one]) if one in called_off else min(ends, key=lambda pair: pair[0])
        )
        runs = (
            opener
            for other, (its_end, its_ender, opener) in spans.items()
            if (other.item, other.key, other.hidden, one.hidden) == (one.item, one.key, False, False)
            and (its_end, its_ender.said if its_ender else ()) >= (one.start, one.said)
        )
        spans[one] = (end, ended_by, next(runs, one))
    return spans


def shape(timeline):
    return {span.point: span[1:] for span in timeline.spans()}


def meaning(revision):
    effect = RevisionEffect(revision, NOW)
    displaced, repeated = {span.point for span in effect.displaced}, effect.repeated()
    return effect.outcome(), effect.changed_items(), displaced, repeated and repeated.opener


def check(seed):
    points, timeline = list(any_history(random.Random(seed))), Timeline()
    for one in points:
        before, revision = list(timeline.spans()), timeline.revise(one)
        timeline.apply(revision)
        assert meaning(revision) == meaning(Revision(one, before, list(timeline.spans()))), seed
    assert shape(timeline) == shape(Timeline(points)) == by_definition(points), seed
    holders = (timeline.holding(max(NOW, one.start)) for one in points)
    sides = ([(span.point.item, span.point.key) for span in spans] for spans in holders)
    assert timeline.has_contest(NOW) == any(len(set(held)) > len(dict(held)) for held in sides), seed


def test_any_arrival_gives_the_defined_timeline_and_the_effect_on_the_whole_of_it():
    for seed in range(1000):
        check(seed)


def day(number):
    return to_datetime(MIDNIGHT + number * DAY).date().isoformat()


KINDS = {
    "said": lambda number: {"said_at": NOW - number * DAY},
    "backdated": lambda number: {"said_at": NOW, "valid_from": day(-number)},
    "said and dated": lambda number: {"said_at": NOW - number * DAY, "valid_from": day(-number - 3)},
    "scheduled": lambda number: {"said_at": NOW, "valid_from": day(number)},
    "in one instant": lambda number: {"said_at": NOW},
}


@pytest.mark.parametrize("order", ["rising", "falling", "shuffled"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_claim_is_compared_with_a_few_others_however_late_it_comes(kind, order, monkeypatch):
    numbers, compared = list(range(400)), []
    if order != "rising":
        numbers.reverse() if order == "falling" else random.Random(1).shuffle(numbers)
    monkeypatch.setattr(timelines, "end_given_by", lambda *pair: compared.append(pair) or end_given_by(*pair))
    timeline = Timeline()
    for position, number in enumerate(numbers, 1):
        timeline.apply(timeline.revise(point(position, value=number % 5, **KINDS[kind](number))))
    assert len(compared) < 15 * len(numbers)
