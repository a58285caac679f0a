"""Merges a timeline's spans into runs. A run of one value is one fact, however often it was said."""

from collections.abc import Iterable
from typing import NamedTuple

from troth._model.enums import State
from troth._rules.admission import LOW_CONFIDENCE
from troth._rules.succession import TimelineClaim
from troth._rules.timeline import Span

Order = tuple[int, tuple[int, int]]


class ValueRun(NamedTuple):
    opener: TimelineClaim
    spans: list[Span]

    @property
    def support(self) -> TimelineClaim:
        """The run's best claim: direct before inferred, confident before unsure, and then the latest."""
        if len(self.spans) == 1:
            return self.spans[0].point
        points = (span.point for span in self.spans)
        return max(
            points, key=lambda point: (point.direct, point.claim.confidence >= LOW_CONFIDENCE, point.said)
        )

    @property
    def last(self) -> Span:
        return (
            self.spans[0]
            if len(self.spans) == 1
            else max(self.spans, key=lambda span: (span.end, span.point.said))
        )

    @property
    def order(self) -> Order:
        """Its sort key in a history. A value comes before its replacement, even a backdated one."""
        ender = self.last.ended_by
        return min(self.opener.start, ender.start if ender else self.opener.start), self.opener.said

    def state_unless_holding(self, instant: int) -> State:
        last = self.last
        if self.opener.start > instant and last.end > self.opener.start:
            return State.SCHEDULED
        ender = last.ended_by
        if ender is None:
            return State.EXPIRED
        if ender.claim.op == "retract":
            return State.ARCHIVED if ender.claim.archives else State.RETRACTED
        return State.EXPIRED if ender.key == last.point.key else State.SUPERSEDED


def runs_of(spans: Iterable[Span]) -> list[ValueRun]:
    runs: dict[TimelineClaim, ValueRun] = {}
    for span in spans:
        if span.opener in runs:
            runs[span.opener].spans.append(span)
        elif not span.point.hidden:
            runs[span.opener] = ValueRun(span.opener, [span])
    return list(runs.values())
