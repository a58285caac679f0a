"""The review page's index of the queue always agrees with `pending`."""

import random
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

import pytest

from troth import Claim, Role, Slot, TrothError
from troth._service import Address, view_through
from troth._service.engine import Engine, Grant, LocalTransport, QueueFilter, ReviewQueries


@pytest.mark.parametrize("seed", range(6))
def test_after_any_writes_rulings_and_time(seed):
    now, dice, ids = datetime(2030, 1, 1, tzinfo=UTC), random.Random(seed), []

    def claim():
        start = dice.choice([None, None, now + timedelta(days=2)])
        op = dice.choice([None, None, "retract"])
        return Claim("user", dice.choice("abc"), dice.choice("xyz"), op=op, valid_from=start, group="one")

    actions = [
        *[lambda: memory.write([claim()], source=dice.choice("pq"))] * 4,
        *[lambda: memory.write([claim(), claim()], origin="inferred")] * 2,
        lambda: memory.approve(dice.choice(ids)),
        lambda: memory.reject(dice.choice(ids)),
        lambda: memory.undo(dice.choice(ids)),
        lambda: memory.correct(dice.choice(ids), dice.choice("xyz")),
        lambda: memory.trust("q", dice.choice([0.1, 0.5])),
    ]
    with closing(Engine.open(":memory:", clock=lambda: now)) as engine:
        memory, queries = (
            view_through(LocalTransport(engine), Address("default", "ann")),
            ReviewQueries(engine),
        )
        memory.declare([Slot("c", many=True, gate="removal")])
        for _ in range(60):
            with suppress(TrothError, IndexError):
                ids = [*ids[-4:], *filter(None, (change.id for change in dice.choice(actions)().changes))]
            now += timedelta(days=dice.choice([0, 0, 1]), seconds=1)
            page = queries.queue(Grant("desk", Role.REVIEWER, "default"), QueueFilter())
            shown = [fact.id for case in page.cases.values() for fact in case.facts]
            assert all(case.waits for case in page.cases.values())
            assert sorted(shown) == sorted(fact.id for fact in memory.pending())
