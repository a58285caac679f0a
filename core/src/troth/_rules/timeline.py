"""One slot's timeline: when each admitted claim held, and what ended it."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from troth._model.times import FOREVER
from troth._rules.succession import EVERYTHING, SINGLE, Point, cancels, end_given_by


class Span(NamedTuple):
    """A claim holds from its point's start until `end`."""

    point: Point
    end: int
    ended_by: Point | None
    opener: Point
    """The first claim of the unbroken run of this value, which gives the fact its id."""

    def holds_at(self, instant: int) -> bool:
        return self.point.start <= instant < self.end


class Revision(NamedTuple):
    """What one more claim would do: the spans that it could touch, before and after."""

    point: Point
    before: Sequence[Span]
    after: Sequence[Span]
    tails: Mapping[str, tuple[int, list[Span]]]
    """For each item, the index from which its spans change, and the new ones."""
    rebuilt: "Timeline | None" = None


_END = attrgetter("end")
_SAID = attrgetter("said")


def _reach(point: Point) -> int:
    return max(point.start, point.said[0])


class Timeline:
    """Each item's spans are sorted by their end, so a claim said in order only looks at the last few."""

    __slots__ = ("_contested", "_enders", "_items_of", "_last_said", "_points", "_spans", "known_since")

    def __init__(self, points: Iterable[Point] = ()) -> None:
        self._points: list[Point] = []
        self._spans: dict[str, list[Span]] = {}
        self._last_said: dict[str, tuple[int, int]] = {}
        self._enders: dict[str, list[Point]] = {}  # by the value or item that they name
        self._items_of: dict[str, set[str]] = {}  # for a value that differs from its item
        self._contested: dict[str, int] = {}  # until when
        self.known_since = FOREVER
        """From when an empty list means "none", and not "unknown"."""
        ordered = sorted(points, key=_SAID)
        cancelled = _cancellations(ordered)
        for point in ordered:
            if point in cancelled:
                self._points.append(point)
                insort(
                    self._spans.setdefault(point.item, []),
                    Span(point, point.start, cancelled[point], point),
                    key=_END,
                )
            else:
                self.apply(self._extension(point))

    def revise(self, point: Point) -> Revision:
        """Works out what a claim would do, and changes nothing."""
        if all(
            point.said > self._last_said.get(item, (-FOREVER, 0)) for item in self.items_touched_by(point)
        ):
            revision = self._extension(point)
            cancelling = any(cancels(point, span.point) for span in revision.before)
            if not cancelling and not any(cancels(ender, point) for ender in self._enders_of(point)):
                return revision
        rebuilt = Timeline([*self._points, point])
        return Revision(point, list(self.spans()), list(rebuilt.spans()), {}, rebuilt)

    def apply(self, revision: Revision) -> None:
        if revision.rebuilt:
            for name in self.__slots__:
                setattr(self, name, getattr(revision.rebuilt, name))
            return
        point = revision.point
        self._points.append(point)
        for item, (index, tail) in revision.tails.items():
            self._spans.setdefault(item, [])[index:] = tail
            self._last_said[item] = point.said
            if len(tail) > 1 or item in self._contested:
                self._note_contest(item, tail)
        for name in point.names:
            insort(self._enders.setdefault(name, []), point, key=_reach)
        if point.item not in (SINGLE, point.key):
            self._items_of.setdefault(point.key, set()).add(point.item)
        if not point.hidden and (point.claim.op != "retract" or point.key == EVERYTHING):
            self.known_since = min(self.known_since, point.start)

    def newest_items(self) -> Iterator[str]:
        return reversed(self._spans)

    def items_touched_by(self, point: Point) -> Sequence[str]:
        if EVERYTHING in point.names:
            return list(self._spans)
        own = () if point.only_ends else (point.item,)
        if not point.names:
            return own
        named = (
            item for name in point.names for item in (name, SINGLE, *sorted(self._items_of.get(name, ())))
        )
        return list(dict.fromkeys((*own, *(item for item in named if item in self._spans))))

    def spans(self, items: Iterable[str] | None = None, ending_after: int = -FOREVER) -> Iterator[Span]:
        for item in self._spans if items is None else items:
            spans = self._spans.get(item, ())
            yield from spans[bisect_right(spans, ending_after, key=_END) :]

    def holding(self, instant: int, items: Iterable[str] | None = None) -> list[Span]:
        return [span for span in self.spans(items, instant) if span.point.start <= instant]

    def retractions(self) -> list[Point]:
        return [point for point in self._points if point.only_ends]

    def has_contest(self, now: int) -> bool:
        """Whether two values overlap, now or later."""
        return any(until > now for until in self._contested.values())

    def _extension(self, point: Point) -> Revision:
        """Adds a claim said after all that it touches. Spans that ended by the horizon can't change."""
        horizon = min(point.start, point.said[0])
        before: list[Span] = []
        after: list[Span] = []
        tails = {}
        for item in self.items_touched_by(point):
            spans = self._spans.get(item, [])
            index = bisect_right(spans, horizon, key=_END)
            old = spans[index:]
            new = [_cut(span, point) for span in old]
            if item == point.item and not point.only_ends:
                new.append(self._span_of(point, old))
            if len(new) > 1:
                new = sorted(_join_runs(new, horizon), key=_END)
            tails[item] = (index, new)
            before += old
            after += new
        return Revision(point, before, after, tails)

    def _span_of(self, point: Point, neighbours: list[Span]) -> Span:
        span = Span(point, point.start if point.hidden else point.until, None, point)
        for neighbour in neighbours:
            if not _is_cancelled(neighbour):
                span = _cut(span, neighbour.point)
        for ender in self._enders_of(point):
            span = _cut(span, ender)
        return span

    def _enders_of(self, point: Point) -> Iterator[Point]:
        if self._enders:
            for name in {point.key, point.item, EVERYTHING}:
                enders = self._enders.get(name, ())
                # One that was said earlier and starts no later can't end it.
                yield from enders[bisect_left(enders, min(point.start, point.said[0]), key=_reach) :]

    def _note_contest(self, item: str, tail: list[Span]) -> None:
        until = -FOREVER
        longest: Span | None = None
        for span in sorted(tail, key=lambda span: span.point.start):
            if longest and overlap_in_conflict(longest, span):
                until = max(until, min(longest.end, span.end))
            if longest is None or span.end > longest.end:
                longest = span
        self._contested.pop(item, None)
        if until > -FOREVER:
            self._contested[item] = until


def overlap_in_conflict(one: Span, other: Span, since: int = -FOREVER) -> bool:
    return (
        one.point.item == other.point.item
        and one.point.key != other.point.key
        and max(one.point.start, other.point.start, since) < min(one.end, other.end)
    )


def _cut(span: Span, other: Point) -> Span:
    end = end_given_by(other, span.point)
    first_to_say_so = end == span.end and span.ended_by is not None and other.said < span.ended_by.said
    return Span(span.point, end, other, span.opener) if end < span.end or first_to_say_so else span


def _is_cancelled(span: Span) -> bool:
    return span.ended_by is not None and cancels(span.ended_by, span.point)


def _cancellations(ordered: list[Point]) -> dict[Point, Point]:
    """Each scheduled claim that was called off, with the claim that first did so."""
    cancelled: dict[Point, Point] = {}
    scheduled: dict[str, list[Point]] = {}
    for point in ordered:
        for name in point.names:
            waiting = scheduled.get(name, [])
            cancelled.update(
                {other: point for other in waiting if other not in cancelled and cancels(point, other)}
            )
            waiting[:] = [
                other for other in waiting if other not in cancelled and other.start > point.said[0]
            ]
        if point.start > point.said[0]:
            for name in {point.key, point.item, EVERYTHING}:
                scheduled.setdefault(name, []).append(point)
    return cancelled


def _join_runs(spans: list[Span], horizon: int) -> Iterator[Span]:
    """Gives each span its opener. One that began by the horizon keeps its own, whose past is out of sight."""
    longest: dict[str, Span] = {}
    for span in sorted(spans, key=lambda span: (span.point.start, span.point.said)):
        point = span.point
        if not point.hidden:
            last = longest.get(point.key)
            joined = last and (last.end > point.start or (last.end == point.start and last.ended_by is point))
            opener = last.opener if last and joined else span.opener if point.start <= horizon else point
            if opener is not span.opener:
                span = Span(point, span.end, span.ended_by, opener)
            if last is None or span.end >= last.end:
                longest[point.key] = span
        yield span
