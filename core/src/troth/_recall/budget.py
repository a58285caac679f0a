"""The size limits of a recall."""

import math
from collections.abc import Hashable, Mapping

from troth._recall.rendering import CHARS_PER_TOKEN, CLOSING, OPENING

_MAX_MISSES = 8
_MIN_WIDTH = 120


class Budget:
    """Tracks the bytes, and the number of facts and notes, that a recall may still add."""

    def __init__(self, room: float, limit: int | None = None) -> None:
        self.room, self.spent = room, 0
        self.left = math.inf if limit is None else limit
        self.is_spent = self.left <= 0
        self.overflowed = False
        self._misses = 0
        self._headings: set[Hashable] = set()

    def try_spend(self, size: int, entries: int, headings: Mapping[Hashable, str] = {}) -> bool:
        """False if it doesn't fit. A heading is counted once, with the first entry under it."""
        size += sum(len(text.encode()) + 1 for key, text in headings.items() if key not in self._headings)
        is_too_long = self.spent + size > self.room
        if is_too_long or entries > self.left:
            self.overflowed |= is_too_long
            self._misses += 1
            self.is_spent |= self._misses >= _MAX_MISSES
            return False
        self.spent += size
        self.left -= entries
        self.is_spent |= self.left <= 0
        self._headings.update(headings)
        return True


def room_for(budget: int) -> int:
    return budget * CHARS_PER_TOKEN - len(OPENING) - len(CLOSING) - 1


def width_for(budget: int) -> int:
    """One value or note may take a quarter of the text."""
    return max(_MIN_WIDTH, budget * CHARS_PER_TOKEN // 4)
