"""Fits what is recalled into a budget."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from troth._model.results import Fact, Note
from troth._recall import rendering
from troth._recall.escaping import size

_MOST_MISSES = 4


class Card(NamedTuple):
    """What is shown whole or not at all."""

    lines: Sequence[str]
    size: int
    facts: Sequence[Fact] = ()
    notes: Sequence[Note] = ()

    @classmethod
    def of(cls, lines: Sequence[str], facts: Sequence[Fact] = (), notes: Sequence[Note] = ()) -> "Card":
        return cls(lines, sum(map(size, lines)) + len(lines), facts, notes)


class Allowance:
    """Room in bytes, and a count of facts and notes, that cards are paid from."""

    def __init__(self, room: int, limit: int | None = None) -> None:
        self.room = room
        self.left = math.inf if limit is None else limit
        self.overflowed = False
        self._misses = 0

    @property
    def is_spent(self) -> bool:
        return self.left <= 0 or self._misses >= _MOST_MISSES

    def pay(self, card: Card, heading: str = "") -> bool:
        cost = card.size + (len(heading) + 1 if heading else 0)
        count = len(card.facts) + len(card.notes) or 1
        if cost > self.room or count > self.left:
            self.overflowed |= cost > self.room
            self._misses += 1
            return False
        self.room -= cost
        self.left -= count
        return True


def room_for(budget: int) -> int:
    return budget * rendering.CHARS_PER_TOKEN - len(rendering.OPENING) - len(rendering.CLOSING) - 1


def width_for(budget: int) -> int:
    """One value or note may take a quarter of the text."""
    return max(120, budget * rendering.CHARS_PER_TOKEN // 4)
