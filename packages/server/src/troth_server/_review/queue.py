"""Gathers the facts that wait into cases, each of which takes one ruling."""

import hashlib
from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from troth import Fact, State
from troth._service import canonical, name_key, value_key


@dataclass(frozen=True)
class Case:
    """A held change with its group, or the sides of a contest."""

    facts: list[Fact]

    @property
    def is_contest(self) -> bool:
        return self.facts[0].state == State.CONTESTED

    @property
    def fingerprint(self) -> str:
        """It changes when what the reviewer was shown does."""
        shown = [[fact.id, fact.state, fact.value, fact.displaces] for fact in self.facts]
        return hashlib.sha256(canonical(shown)).hexdigest()


def cases(waiting: Iterable[Fact]) -> list[Case]:
    gathered: dict[Hashable, list[Fact]] = {}
    for fact in waiting:
        gathered.setdefault((fact.user_id, fact.scope, _ruled_with(fact)), []).append(fact)
    return [Case(facts) for facts in gathered.values()]


def _ruled_with(fact: Fact) -> Hashable:
    if fact.state == State.CONTESTED:
        item = fact.value if fact.op == "add" and fact.item is None else fact.item
        return name_key(fact.subject), name_key(fact.predicate), value_key(item)
    return ("group", fact.group) if fact.group else fact.id
