"""Ruling on held changes and contests from code. These are plain functions over `pending` and `approve`."""

from collections import defaultdict
from collections.abc import Callable

from troth._client.memory import Memory
from troth._model.enums import State
from troth._model.errors import Conflict, NotFound
from troth._model.names import value_key
from troth._model.results import Fact, Receipt

__all__ = ["Oracle", "resolve", "trust_vote"]

Oracle = Callable[[Fact], bool | None]
"""Says of a pending or contested fact: yes, no, or None if it doesn't know."""


def resolve(
    memory: Memory, oracle: Oracle, *, source: str = "resolver", all_users: bool = False
) -> list[Receipt]:
    """Puts each waiting fact to the oracle, and returns the receipts of the rulings that it made.

    A group is approved if every member gets a yes, and rejected if any gets a no. So is a side of a
    contest, unless another side gets a yes too. An error from the oracle is raised before any ruling.
    """
    cases: dict[tuple[object, ...], list[tuple[Fact, bool | None]]] = defaultdict(list)
    for fact in memory.pending(all_users):
        case = (
            (fact.subject, fact.predicate, _item(fact))
            if fact.state is State.CONTESTED
            else (fact.group or fact.id,)
        )
        cases[fact.user_id, fact.scope, *case].append((fact, oracle(fact)))

    receipts = []
    for answered in cases.values():
        for fact, approves in _rulings(answered):
            space = memory.for_user(fact.user_id, fact.scope)
            try:
                receipts.append((space.approve if approves else space.reject)(fact.id, source=source))
            except (Conflict, NotFound):
                continue  # it has moved on, perhaps through an earlier ruling of this run
    return receipts


def trust_vote(memory: Memory, *, margin: float = 0.0) -> Oracle:
    """An oracle for contests: each source has one vote, for what it last said, weighted by its trust.

    A value wins if it leads by more than `margin`. A tie is unknown, and so is every held change:
    a vote is no way round a gate.
    """

    def oracle(fact: Fact) -> bool | None:
        if fact.state is not State.CONTESTED:
            return None
        space = memory.for_user(fact.user_id, fact.scope)
        claims = space.facts(subject=fact.subject, predicate=fact.predicate, state="contested", repeats=True)
        in_order = sorted(claims, key=lambda claim: claim.said_at)
        ballots = {claim.source: claim for claim in in_order if _item(claim) == _item(fact)}
        tally: dict[str, float] = defaultdict(float)
        for ballot in ballots.values():
            tally[value_key(ballot.value)] += max(ballot.trust, 0)
        best, second, *_ = [*sorted(tally.values(), reverse=True), 0.0, 0.0]
        return tally[value_key(fact.value)] == best if round(best - second, 9) > margin else None

    return oracle


def _rulings(answered: list[tuple[Fact, bool | None]]) -> list[tuple[Fact, bool]]:
    yes, no = ([fact for fact, answer in answered if answer is wanted] for wanted in (True, False))
    if answered[0][0].state is State.CONTESTED:
        return [(yes[0], True)] if len(yes) == 1 else [(fact, False) for fact in no]
    return [(no[0], False)] if no else [(yes[0], True)] if len(yes) == len(answered) else []


def _item(fact: Fact) -> str | None:
    return value_key(fact.value if fact.item is None else fact.item) if fact.op == "add" else None
