"""Lays out the bars of a slot's timeline chart."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from troth import Fact, State

_LIVE = (State.CURRENT, State.CONTESTED, State.SCHEDULED, State.PENDING)
_ENDED = (State.SUPERSEDED, State.RETRACTED, State.EXPIRED, State.ARCHIVED)
_MIN_WIDTH = 1.5  # per cent, so that a value that held for a moment can still be seen
_RIGHT_MARGIN = 0.08  # the share of the axis after the last date, for values with no end


@dataclass(frozen=True)
class Bar:
    """Where a fact is drawn, in per cent of the axis."""

    fact: Fact
    left: float
    width: float


@dataclass(frozen=True)
class TimelineChart:
    """One slot: every value that it has had, and every proposed one."""

    facts: list[Fact]
    now: datetime

    @cached_property
    def start(self) -> datetime:
        return min(self._dates)

    @cached_property
    def end(self) -> datetime:
        return max(self._dates)

    @property
    def bars(self) -> list[Bar]:
        return [self._bar(fact) for fact in sorted(self.facts, key=_start)]

    def position(self, moment: datetime) -> float:
        length = max(self.end - self.start, timedelta(microseconds=1))
        return round((moment - self.start) / length * 100 * (1 - _RIGHT_MARGIN), 2)

    @property
    def _dates(self) -> list[datetime]:
        return [self.now, *map(_start, self.facts), *(fact.valid_to for fact in self.facts if fact.valid_to)]

    def _bar(self, fact: Fact) -> Bar:
        left = self.position(_start(fact))
        if fact.valid_to and fact.state in (*_LIVE, *_ENDED):
            right = self.position(fact.valid_to)
        else:
            right = 100 if fact.state in _LIVE else left  # a value that was never current is only a mark
        return Bar(fact, left, round(max(right - left, _MIN_WIDTH), 2))


def _start(fact: Fact) -> datetime:
    return fact.valid_from or min(fact.said_at, fact.valid_to or fact.said_at)
