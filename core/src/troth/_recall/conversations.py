"""A space's turns as recall needs them: by conversation and day, with their repeats and preferences."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from datetime import date
from operator import attrgetter

from troth._model.entries import MessageEntry
from troth._model.enums import Origin
from troth._model.times import DAY, SECOND
from troth._recall.preferences import Preference, preferences_in
from troth._text.words import words

Conversation = tuple[str | None, int]
"""A thread, and one day of it."""

_EPOCH = date(1970, 1, 1).toordinal()
_POSITION = attrgetter("position")


def day_of(turn: MessageEntry) -> int:
    """The ordinal of the speaker's own day."""
    return (turn.said_at + turn.offset * SECOND) // DAY + _EPOCH


def conversation_of(turn: MessageEntry) -> Conversation:
    return turn.thread, day_of(turn)


def voice_of(turn: MessageEntry) -> tuple[object, ...]:
    return turn.role, turn.guest and turn.speaker


def said(turn: MessageEntry) -> tuple[int, int]:
    return turn.said_at, turn.position


class Conversations:
    def __init__(self) -> None:
        self.preferences: list[Preference] = []
        """In the order said, with those that end others."""
        self.speakers: dict[str, set[str]] = {}
        """The speakers' names, by their first word."""
        self.bytes = 0
        """Of the distinct turns."""
        self.latest: MessageEntry | None = None
        self._turns: dict[Conversation, list[MessageEntry]] = {}
        self._days: list[tuple[int, int, MessageEntry]] = []
        self._copies: dict[tuple[object, ...], list[MessageEntry]] = {}

    def add(self, turn: MessageEntry, may_have_preferences: bool) -> bool:
        """False if it repeats an earlier one."""
        insort(self._days, (day_of(turn), turn.position, turn))
        if turn.kind == "message":
            self._turns.setdefault(conversation_of(turn), []).append(turn)
            if self.latest is None or said(turn) > said(self.latest):
                self.latest = turn
            if turn.role == "user":
                for first in words(turn.speaker)[:1] if turn.speaker else ():
                    self.speakers.setdefault(first, set()).add(turn.speaker or "")
                is_read = may_have_preferences and turn.origin is Origin.DIRECT and not turn.guest
                for preference in preferences_in(turn) if is_read else ():
                    insort(self.preferences, preference, key=lambda one: said(one.turn))
        copies = self._copies.setdefault(_wording(turn), [])
        insort(copies, turn, key=said)
        self.bytes += len(turn.text) if len(copies) == 1 else 0
        return len(copies) == 1

    def copies(self, turn: MessageEntry) -> Iterator[MessageEntry]:
        """The turns that say the same, itself too, newest first."""
        return reversed(self._copies[_wording(turn)])

    def newest(self) -> Iterator[MessageEntry]:
        return (turn for _, _, turn in reversed(self._days))

    def between(self, first: int, last: int) -> list[MessageEntry]:
        start, end = bisect_left(self._days, (first,)), bisect_right(self._days, (last + 1,))
        return [turn for _, _, turn in self._days[start:end]]

    def around(self, turn: MessageEntry, reach: int) -> Iterator[tuple[int, MessageEntry]]:
        """Its neighbours, each with how many turns later it came."""
        turns = self._turns[conversation_of(turn)] if turn.kind == "message" else []
        place = bisect_left(turns, turn.position, key=_POSITION)
        for index in range(max(0, place - reach), min(len(turns), place + reach + 1)):
            if index != place:
                yield index - place, turns[index]


def _wording(turn: MessageEntry) -> tuple[object, ...]:
    # Each attempt has its own id to prune by, and a failure that repeats is worth seeing.
    own = turn.position if turn.kind == "attempt" else turn.kind
    return own, *voice_of(turn), turn.origin, hash(turn.text.lower().strip(" .!\n"))
