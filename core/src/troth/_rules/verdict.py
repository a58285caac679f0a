"""How far an action may rest on a value: the worst signal, with all the reasons."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from troth._model.enums import Level
from troth._model.results import STILL_UNREAD, Verdict
from troth._model.times import duration_text
from troth._rules.admission import LOW_CONFIDENCE
from troth._rules.succession import TimelineClaim


class Signal(NamedTuple):
    level: Level
    reason: str


UNKNOWN = Signal(Level.BLOCK, "no value is known")
CONTESTED = Signal(Level.BLOCK, "it is contested")
UNEXPECTED = Signal(Level.BLOCK, "it is not the expected value")
PRESENT = Signal(Level.BLOCK, "it holds a value that must be absent")
MAY_BE_PRESENT = Signal(Level.BLOCK, "a message that gave no fact names the value that must be absent")
UNREAD = Signal(Level.WARN, STILL_UNREAD)
PENDING_AT_GATE = Signal(Level.BLOCK, "a change is pending on a gated slot")
PENDING = Signal(Level.WARN, "a change is pending")
UNSUPPORTED = Signal(Level.WARN, "it was not said directly, and cites nothing")
UNSURE = Signal(Level.WARN, "its confidence is under 0.5")
CITES_RETIRED = Signal(Level.WARN, "it cites a claim that no longer holds")
RESTORED = Signal(Level.WARN, "it is back only because the source that replaced it lost trust")
NOT_UNDERSTOOD = Signal(Level.WARN, "a later message about it wasn't understood")
INDIRECT = Signal(Level.ADVISORY, "it was not said directly")
STALE = "it is stale"
CERTIFIED = Verdict(level=Level.CERTIFY)


class Freshness(NamedTuple):
    max_age: int | None = None
    settle: int | None = None


def signals_of(support: TimelineClaim, since: int, now: int, freshness: Freshness) -> Iterator[Signal]:
    """`support` is the best claim for a value, and `since` is when that value took hold."""
    if not support.direct:
        yield INDIRECT if support.claim.cites else UNSUPPORTED
    if support.claim.confidence < LOW_CONFIDENCE and not support.approved:
        yield UNSURE
    if freshness.max_age is not None and now - support.said[0] > freshness.max_age:
        yield Signal(Level.WARN, f"{STALE}: last stated over {duration_text(freshness.max_age)} ago")
    if freshness.settle is not None and now - since < freshness.settle:
        yield Signal(
            Level.WARN, f"it is still settling: it changed under {duration_text(freshness.settle)} ago"
        )


def verdict_of(signals: Iterable[Signal]) -> Verdict:
    distinct = dict.fromkeys(signals)
    ordered = (
        [signal for level in reversed(Level) for signal in distinct if signal.level is level]
        if distinct
        else []
    )
    if not ordered:
        return CERTIFIED
    return Verdict(level=ordered[0].level, reasons=tuple(signal.reason for signal in ordered))
