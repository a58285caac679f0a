"""The time span in which each claim held. Adjoining spans of one value form a run, which is one fact."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from troth._model.times import FOREVER
from troth._rules.succession import TimelineClaim

T = TypeVar("T")

Moment = tuple[int, tuple[int, ...]]
"""An instant, and as a tie-break when the claim was said."""

_END = attrgetter("end")
_START = attrgetter("start")


class Span(NamedTuple):
    """The time in which a claim holds: from `point.start` until `end`."""

    point: TimelineClaim
    end: int
    ended_by: TimelineClaim | None
    opener: TimelineClaim
    """The first claim of the unbroken run of this value, which gives the fact its id."""

    def holds_at(self, instant: int) -> bool:
        return self.point.start <= instant < self.end


class Spans:
    """One item's spans, kept in two orders, so that those around any moment are found without the rest."""

    __slots__ = ("_by_end", "_by_start")

    def __init__(self) -> None:
        self._by_end: list[Span] = []
        self._by_start: list[TimelineClaim] = []

    def put(self, span: Span, in_place_of: Span | None) -> None:
        if in_place_of is None:
            _insert(self._by_start, span.point, _START)
        elif self._by_end[-1] is in_place_of:
            self._by_end.pop()
        else:
            del self._by_end[bisect_left(self._by_end, _order(in_place_of), key=_order)]
        _insert(self._by_end, span, _order)

    def ending_after(self, instant: int) -> list[Span]:
        return self._by_end[bisect_right(self._by_end, instant, key=_END) :]

    def starting_from(self, instant: int) -> Iterator[TimelineClaim]:
        points = self._by_start
        return map(points.__getitem__, range(bisect_left(points, instant, key=_START), len(points)))

    def around(self, point: TimelineClaim, reach: int) -> list[Span]:
        """Those that haven't ended before a claim begins, and that start by `reach`."""
        spans, beginning = self._by_end, _beginning(point)
        first = bisect_left(spans, point.start, key=_END)
        if first < len(spans) and _ending(spans[first]) < beginning:
            first = bisect_left(spans, beginning, first, key=_ending)
        if reach >= FOREVER:
            return spans[first:]
        # Knowing how many there are lets the search stop early. An open one may have begun at any time.
        count = bisect_right(self._by_start, reach, key=_START) - first
        still_open = bisect_left(spans, FOREVER, first, key=_END)
        likely = chain(spans[still_open:], map(spans.__getitem__, range(first, still_open)))
        return list(islice((span for span in likely if span.point.start <= reach), count))


def overlap_in_conflict(one: Span, other: Span, since: int = -FOREVER) -> bool:
    return (
        one.point.item == other.point.item
        and one.point.key != other.point.key
        and max(one.point.start, other.point.start, since) < min(one.end, other.end)
    )


def any_in_conflict(spans: Iterable[Span]) -> bool:
    longest: Span | None = None
    for span in sorted(spans, key=lambda span: span.point.start):
        if longest and overlap_in_conflict(longest, span):
            return True
        if longest is None or span.end > longest.end:
            longest = span
    return False


def in_runs(spans: list[Span], since: TimelineClaim) -> list[Span]:
    """The same spans, each with its opener. One that began before `since` has the right one already."""
    if len({span.point.key for span in spans}) == len(spans):
        return spans
    joined, beginning = list(spans), _beginning(since)
    longest: dict[str, Span] = {}
    for begins, index in sorted((_beginning(span.point), index) for index, span in enumerate(spans)):
        span = spans[index]
        if not span.point.hidden:
            last = longest.get(span.point.key)
            if begins >= beginning:
                opener = last.opener if last and _ending(last) >= begins else span.point
                if opener is not span.opener:
                    joined[index] = span = Span(span.point, span.end, span.ended_by, opener)
            if last is None or _ending(span) >= _ending(last):
                longest[span.point.key] = span
    return joined


def _beginning(point: TimelineClaim) -> Moment:
    return point.start, point.said


def _ending(span: Span) -> Moment:
    return span.end, span.ended_by.said if span.ended_by else ()


def _order(span: Span) -> tuple[Moment, Moment]:
    return _ending(span), _beginning(span.point)


def _insert(items: list[T], item: T, key: Callable[[T], Any]) -> None:
    """Inserts in order. Most items belong at the end, which needs no search."""
    if items and key(item) < key(items[-1]):
        insort(items, item, key=key)
    else:
        items.append(item)
