"""One slot's timeline: when each admitted claim held, and what ended it."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from troth._model.times import FOREVER
from troth._rules.spans import Span, Spans, any_in_conflict, in_runs, overlap_in_conflict
from troth._rules.succession import EVERYTHING, SINGLE, TimelineClaim, cancels, end_given_by

__all__ = ["Revision", "Span", "Timeline"]

_SAID = attrgetter("said")
_START = attrgetter("start")


class Revision(NamedTuple):
    """What one more claim would do: the spans around all that it changes, before and after."""

    point: TimelineClaim
    before: Sequence[Span]
    after: Sequence[Span]
    """Unless it's `rebuilt`, in the same order as `before`, and then the claim's own span."""
    rebuilt: "Timeline | None" = None


class Timeline:
    """A claim is compared only with its neighbours in time, whenever it arrives."""

    __slots__ = (
        "_cancelled", "_enders", "_items_of", "_last_said", "_once_contested", "_points", "_scheduled",
        "_spans", "_widest", "known_since", "stable_from",
    )  # fmt: skip

    def __init__(self, points: Iterable[TimelineClaim] = ()) -> None:
        self._points: list[TimelineClaim] = []
        self._spans: dict[str, Spans] = {}
        self._enders: dict[str, list[TimelineClaim]] = {}  # by the value or item that they name
        self._items_of: dict[str, set[str]] = {}  # for a value that differs from its item
        self._scheduled: list[TimelineClaim] = []  # said before their start
        self._once_contested: dict[str, None] = {}
        self._last_said = (-FOREVER, 0)
        self._widest = 0  # the furthest that any claim reaches past its own start
        self.known_since = FOREVER
        """From when an empty list means "none", and not "unknown"."""
        self.stable_from = -FOREVER
        """No claim starts or ends after this instant, so the same values hold at every later one."""
        ordered = sorted(points, key=_SAID)
        self._cancelled = _cancellations(ordered)
        for point in ordered:
            self.apply(self._insertion(point))

    @property
    def claim_count(self) -> int:
        return len(self._points)

    def revise(self, point: TimelineClaim) -> Revision:
        """Works out what a claim would do, and changes nothing."""
        if not self._involves_cancelling(point):
            return self._insertion(point)
        rebuilt = Timeline([*self._points, point])
        return Revision(point, list(self.spans()), list(rebuilt.spans()), rebuilt)

    def apply(self, revision: Revision) -> None:
        if revision.rebuilt:
            for name in self.__slots__:
                setattr(self, name, getattr(revision.rebuilt, name))
            return
        point = revision.point
        for old, new in zip(revision.before, revision.after, strict=False):
            if new is not old:
                self._spans[old.point.item].put(new, old)
        if not point.only_ends:
            *others, own = revision.after
            if point.item not in self._spans:
                self._spans[point.item] = Spans()
            self._spans[point.item].put(own, None)
            if any(overlap_in_conflict(own, other) for other in others):
                self._once_contested[point.item] = None
        self._index(point)

    def newest_items(self) -> Iterator[str]:
        return reversed(self._spans)

    def items_touched_by(self, point: TimelineClaim) -> Sequence[str]:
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
            if spans := self._spans.get(item):
                yield from spans.ending_after(ending_after)

    def holding(self, instant: int, items: Iterable[str] | None = None) -> list[Span]:
        return [span for span in self.spans(items, instant) if span.point.start <= instant]

    def met_by(self, point: TimelineClaim) -> list[Span]:
        """The spans of a claim's item that it could come after."""
        spans = self._spans.get(point.item)
        return spans.around(point, point.period_end) if spans else []

    def retractions(self) -> list[TimelineClaim]:
        return [point for point in self._points if point.only_ends]

    def has_contest(self, now: int) -> bool:
        """Whether two values overlap, now or later."""
        return any(any_in_conflict(self.spans([item], now)) for item in self._once_contested)

    def _index(self, point: TimelineClaim) -> None:
        self._points.append(point)
        self._last_said = max(self._last_said, point.said)
        self.stable_from = max(self.stable_from, point.start, point.until if point.until < FOREVER else 0)
        if point.start > point.said[0] and not point.only_ends:
            insort(self._scheduled, point, key=_START)
        if point in self._cancelled:
            return
        if not point.only_ends:
            self._widest = max(self._widest, _reach(point, naming=False) - point.start)
        for name in point.names:
            insort(self._enders.setdefault(name, []), point, key=_latest)
        if point.item not in (SINGLE, point.key):
            self._items_of.setdefault(point.key, set()).add(point.item)
        if not point.hidden and (point.claim.op != "retract" or point.key == EVERYTHING):
            self.known_since = min(self.known_since, point.start)

    def _involves_cancelling(self, point: TimelineClaim) -> bool:
        """A claim that is called off ends nothing, so what it had ended must be worked out again."""
        if point.names and self._scheduled:
            ahead = self._scheduled[bisect_right(self._scheduled, point.said[0], key=_START) :]
            if any(cancels(point, other) for other in ahead):
                return True
        may_be_cancelled = point.said < self._last_said and point.start > point.said[0]
        return may_be_cancelled and any(
            cancels(other, point) for other in chain(self._enders_of(point), self._cancelled)
        )

    def _insertion(self, point: TimelineClaim) -> Revision:
        """Widens a window of time past the claim until it covers every span that the claim changes."""
        own = [] if point.only_ends else [self._span_of(point)]
        reach = max(_reach(point, naming=bool(point.names)), own[0].end if own else point.start)
        items = self.items_touched_by(point)
        while True:
            before: list[Span] = []
            after: list[Span] = []
            for item in reversed(items) if own else items:  # so that its own item comes last
                old = self._spans[item].around(point, reach) if item in self._spans else []
                new = [self._cut(span, point) for span in old] + (own if item == point.item else [])
                before += old
                after += in_runs(new, point)
            if reach >= FOREVER:
                return Revision(point, before, after)
            ends = (old.end for old, new in zip(before, after, strict=False) if new is not old)
            if (furthest := max(ends, default=reach)) <= reach:
                return Revision(point, before, after)
            reach = 2 * furthest - point.start

    def _span_of(self, point: TimelineClaim) -> Span:
        if canceller := self._cancelled.get(point):
            return Span(point, point.start, canceller, point)
        span = Span(point, point.start if point.hidden else point.until, None, point)
        if spans := self._spans.get(point.item):
            # One that starts no later can end it only by having been said later.
            since = point.start - self._widest if point.said < self._last_said else point.start + 1
            for other in spans.starting_from(since):
                if other.start > span.end:
                    break
                span = self._cut(span, other)
        for ender in self._enders_of(point):
            if ender.start <= span.end:
                span = self._cut(span, ender)
        return span

    def _enders_of(self, point: TimelineClaim) -> Iterator[TimelineClaim]:
        if self._enders:
            for name in {point.key, point.item, EVERYTHING}:
                enders = self._enders.get(name, ())
                # One that was said earlier and starts no later can't end it.
                since = point.start + 1 if point.said > self._last_said else min(point.start, point.said[0])
                yield from enders[bisect_left(enders, since, key=_latest) :]

    def _cut(self, span: Span, other: TimelineClaim) -> Span:
        if self._cancelled and (other in self._cancelled or span.point in self._cancelled):
            return span
        end = end_given_by(other, span.point)
        first_to_say_so = end == span.end and span.ended_by is not None and other.said < span.ended_by.said
        return Span(span.point, end, other, span.opener) if end < span.end or first_to_say_so else span


def _latest(point: TimelineClaim) -> int:
    return max(point.start, point.said[0])


def _reach(point: TimelineClaim, naming: bool) -> int:
    """A claim can't end one that starts later than this, except by calling it off."""
    reach = point.period_end if point.until == FOREVER else max(point.period_end, point.until)
    return max(reach, point.said[0]) if naming or point.approved else reach


def _cancellations(ordered: list[TimelineClaim]) -> dict[TimelineClaim, TimelineClaim]:
    """Each scheduled claim that was called off, with the claim that first did so."""
    cancelled: dict[TimelineClaim, TimelineClaim] = {}
    scheduled: dict[str, list[TimelineClaim]] = {}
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
