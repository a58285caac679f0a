"""The effect of one more claim on a timeline: the values that it displaces, and its `Outcome`."""

from collections.abc import Iterable

from troth._model.enums import Outcome
from troth._model.times import FOREVER
from troth._rules.spans import Span, overlap_in_conflict
from troth._rules.timeline import Revision

_Coverage = dict[tuple[str, str], list[tuple[int, int]]]


class RevisionEffect:
    def __init__(self, revision: Revision, now: int) -> None:
        self._revision, self._now = revision, now
        point = revision.point
        self._before, self._after = (
            _coverage(revision.before, now, FOREVER),
            _coverage(revision.after, now, FOREVER),
        )
        self.own = next((span for span in revision.after if span.point is point), None)
        # The spans that would otherwise hold, now or later: those that the claim cuts short or contests.
        self.displaced = [
            span for span in revision.before if span.end > max(now, span.point.start) and self._loses(span)
        ]
        self.displaced += [
            span for span in revision.after if self.own and overlap_in_conflict(span, self.own, since=now)
        ]

    def repeated(self) -> Span | None:
        """The span of the value that already holds, if the claim only says that again."""
        point, own = self._revision.point, self.own
        if self.displaced or own is None or not own.holds_at(self._now):
            return None
        same = (
            span
            for span in self._revision.before
            if (span.point.item, span.point.key) == (point.item, point.key)
        )
        return next((span for span in same if span.holds_at(self._now)), None)

    def changed_items(self) -> set[str]:
        """The items whose value is different as of now."""
        return {item for item, _ in _holding(self._before, self._now) ^ _holding(self._after, self._now)}

    def outcome(self) -> Outcome:
        point, now = self._revision.point, self._now
        held, holds = _holding(self._before, now), _holding(self._after, now)
        if held != holds:
            if point.only_ends or (point.item, point.key) not in holds:
                return Outcome.RETRACTED if held - holds else Outcome.ADDED
            if sum(item == point.item for item, _ in holds) > 1:
                return Outcome.CONTESTED
            return Outcome.SUPERSEDED if held - holds else Outcome.ADDED
        if self._before != self._after:
            return Outcome.RETRACTED if point.only_ends and point.start <= now else Outcome.SCHEDULED
        if point.only_ends and point.claim.op != "retract":
            return Outcome.BACKFILLED
        before, after = (
            _coverage(spans, -FOREVER, now) for spans in (self._revision.before, self._revision.after)
        )
        return Outcome.UNCHANGED if before == after else Outcome.BACKFILLED

    def _loses(self, span: Span) -> bool:
        start = max(span.point.start, self._now)
        kept = self._after.get((span.point.item, span.point.key), ())
        return not any(since <= start and span.end <= until for since, until in kept)


def _coverage(spans: Iterable[Span], since: int, until: int) -> _Coverage:
    """When each value holds within a window, as merged intervals."""
    clipped = sorted(
        (max(span.point.start, since), min(span.end, until), span.point.item, span.point.key)
        for span in spans
    )
    coverage: _Coverage = {}
    for start, end, item, key in clipped:
        if start < end:
            intervals = coverage.setdefault((item, key), [])
            if intervals and intervals[-1][1] >= start:
                intervals[-1] = (intervals[-1][0], max(intervals[-1][1], end))
            else:
                intervals.append((start, end))
    return coverage


def _holding(coverage: _Coverage, now: int) -> set[tuple[str, str]]:
    return {value for value, intervals in coverage.items() if intervals[0][0] == now}
