"""Indexes a space's turns by conversation and by day, and tracks repeats and standing preferences."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from operator import attrgetter
from typing import Any

from blake3 import blake3

from troth._ledger.columns import pack_numbers, unpack_numbers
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


def speaker_of(turn: MessageEntry) -> tuple[object, ...]:
    return turn.role, turn.guest and turn.speaker


def said(turn: MessageEntry) -> tuple[int, int]:
    return turn.said_at, turn.position


class TurnIndex:
    def __init__(self) -> None:
        self.preferences: list[Preference] = []
        """In the order said, including those that cancel earlier ones."""
        self.speakers: dict[str, set[str]] = {}
        """The speakers' names, by their first word."""
        self.bytes = 0
        """The total length of the distinct turns."""
        self.latest: MessageEntry | None = None
        self._turns: dict[Conversation, list[MessageEntry]] = {}
        self._by_day: list[MessageEntry] = []
        self._originals: dict[int, MessageEntry] = {}
        """The first turn with each wording, by its hash."""
        self._copies: dict[MessageEntry, list[MessageEntry]] = {}
        """For each turn that has a repeat or is one, all that say the same."""

    def add(self, turn: MessageEntry) -> bool:
        """False if it repeats an earlier one."""
        if self._by_day and day_of(turn) < day_of(self._by_day[-1]):
            insort(self._by_day, turn, key=day_of)
        else:
            self._by_day.append(turn)
        if turn.kind == "message":
            self._turns.setdefault(conversation_of(turn), []).append(turn)
            if self.latest is None or said(turn) > said(self.latest):
                self.latest = turn
            if turn.role == "user":
                for first in words(turn.speaker)[:1] if turn.speaker else ():
                    self.speakers.setdefault(first, set()).add(turn.speaker or "")
                if turn.origin is Origin.DIRECT and not turn.guest:
                    self._add_preferences(turn)
        original = self._originals.setdefault(_wording_hash(turn), turn)
        if original is turn:
            self.bytes += len(turn.text)
        else:
            self._copies[turn] = self._copies.setdefault(original, [original])
            insort(self._copies[turn], turn, key=said)
        return original is turn

    def dump(self) -> dict[str, Any]:
        """As JSON, with each turn as its position."""

        def pack(turns: Iterable[MessageEntry]) -> str:
            return pack_numbers(map(_POSITION, turns))

        return {
            "preferences": pack(dict.fromkeys(preference.turn for preference in self.preferences)),
            "speakers": {first: sorted(names) for first, names in self.speakers.items()},
            "bytes": self.bytes,
            "latest": self.latest and self.latest.position,
            "conversations": list(map(pack, self._turns.values())),
            "by_day": pack(self._by_day),
            "wordings": pack_numbers(self._originals, "Q"),
            "originals": pack(self._originals.values()),
            "copies": [pack(copies) for turn, copies in self._copies.items() if turn is copies[0]],
        }

    def restore(self, entries: Mapping[int, Any], saved: Mapping[str, Any]) -> None:
        """The reverse of `dump`. `entries` has the turns by position."""

        def unpack(positions: str) -> list[MessageEntry]:
            return list(map(entries.__getitem__, unpack_numbers(positions)))

        for turn in unpack(saved["preferences"]):
            self._add_preferences(turn)
        self.speakers = {first: set(names) for first, names in saved["speakers"].items()}
        self.bytes, self.latest = saved["bytes"], entries.get(saved["latest"])
        self._turns = {conversation_of(turns[0]): turns for turns in map(unpack, saved["conversations"])}
        self._by_day = unpack(saved["by_day"])
        self._originals = dict(
            zip(unpack_numbers(saved["wordings"], "Q"), unpack(saved["originals"]), strict=True)
        )
        self._copies = {turn: copies for copies in map(unpack, saved["copies"]) for turn in copies}

    def copies(self, turn: MessageEntry) -> Iterator[MessageEntry]:
        """The turns that say the same, itself too, newest first."""
        return reversed(self._copies.get(turn, (turn,)))

    def newest(self) -> Iterator[MessageEntry]:
        return reversed(self._by_day)

    def between(self, first_day: int, last_day: int) -> list[MessageEntry]:
        turns = self._by_day
        return turns[bisect_left(turns, first_day, key=day_of) : bisect_right(turns, last_day, key=day_of)]

    def around(self, turn: MessageEntry, reach: int) -> Iterator[tuple[int, MessageEntry]]:
        """Its neighbours, each with how many turns later it came."""
        turns = self._turns[conversation_of(turn)] if turn.kind == "message" else []
        at = bisect_left(turns, turn.position, key=_POSITION)
        for index in range(max(0, at - reach), min(len(turns), at + reach + 1)):
            if index != at:
                yield index - at, turns[index]

    def _add_preferences(self, turn: MessageEntry) -> None:
        for preference in preferences_in(turn):
            insort(self.preferences, preference, key=lambda one: said(one.turn))


def _wording_hash(turn: MessageEntry) -> int:
    # No attempt counts as a repeat: each has its own id to prune by, and a repeated failure is worth showing.
    kind = turn.position if turn.kind == "attempt" else turn.kind
    text = turn.text.lower().strip(" .!\n")
    wording = f"{kind} {speaker_of(turn)} {turn.origin!s} {text}"
    return int.from_bytes(blake3(wording.encode(errors="surrogatepass")).digest(8))
