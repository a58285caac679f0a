"""When one claim ends another. This is frozen with the format version, since stored timelines rest on it.

Every rule here looks at one pair of claims, and a claim ends at the earliest time that any other gives.
That is why the order of arrival can't matter.
"""

from collections.abc import Sequence

from troth._model.entries import ClaimEntry, RulingEntry
from troth._model.enums import Origin
from troth._model.names import value_key
from troth._model.times import FOREVER, parse_time

SINGLE = ""
"""The item of every value in a slot that is not a list."""
EVERYTHING = "*"
"""What a retraction of the whole slot names. No value has this key."""


def item_of(claim: ClaimEntry) -> str:
    return value_key(claim.value if claim.item is None else claim.item) if claim.op == "add" else SINGLE


class TimelineClaim:
    """A claim with its times and keys worked out. The timeline calls one a *point*."""

    __slots__ = (
        "approved", "claim", "dated", "direct", "hidden", "item", "key", "names",
        "only_ends", "period_end", "said", "start", "until",
    )  # fmt: skip

    def __init__(
        self,
        claim: ClaimEntry,
        approval: RulingEntry | None = None,
        also_ends: Sequence[str] = (),
        rejected: bool = False,
    ) -> None:
        self.claim = claim
        self.key = EVERYTHING if claim.value is None else value_key(claim.value)
        self.item = item_of(claim)
        self.approved = approval is not None
        self.direct = self.approved or claim.origin is Origin.DIRECT
        # A rejected or erased value never holds, but what it ended stays ended.
        self.hidden = claim.erased or rejected
        self.said = (approval.recorded_at, approval.position) if approval else (claim.said_at, claim.position)
        self.until = FOREVER if claim.valid_to is None else parse_time(claim.valid_to).start
        self.only_ends = claim.op == "retract"
        self.dated = claim.valid_from is not None
        self.start, self.period_end = claim.said_at, claim.said_at + 1
        if claim.valid_from is not None:
            self.start, self.period_end = parse_time(claim.valid_from)[:2]
        elif self.until <= claim.said_at:  # "until 2019", with no start: a dated retraction of its own value
            self.only_ends = self.dated = True
            self.start, self.period_end, self.until = self.until, self.until, FOREVER
        replaced = () if claim.replaces is None else (value_key(claim.replaces),)
        # The keys of the values and items that it ends explicitly.
        self.names: tuple[str, ...] = (self.key,) if self.only_ends else (*replaced, *also_ends)


def end_given_by(other: TimelineClaim, point: TimelineClaim) -> int:
    """When `other` makes `point` stop holding: FOREVER if it doesn't, `point.start` if it never held."""
    if _is_named_by(other, point):
        if other.said > point.said:
            ends = _comes_after(other, point) or _ends_retroactively(other, point)
        else:
            ends = _comes_after(other, point) and not _overrules(point, other)
    elif other.only_ends or other.item != point.item:
        ends = False
    elif other.key == point.key:
        if other.said < point.said:
            return FOREVER
        ends = _takes_over(other, point)
        if not ends and point.start < other.until:
            return other.until  # the value has gained an end
    else:
        ends = _overrules(other, point) or _succeeds(other, point)
    return max(other.start, point.start) if ends else FOREVER


def cancels(other: TimelineClaim, point: TimelineClaim) -> bool:
    """Whether `other` calls off a scheduled claim, which then ends nothing itself."""
    return (
        point.start > other.said[0]
        and other.said > point.said
        and not point.only_ends
        and _is_named_by(other, point)
        and end_given_by(other, point) == point.start
    )


def _is_named_by(other: TimelineClaim, point: TimelineClaim) -> bool:
    names = other.names
    return bool(names) and (point.key in names or point.item in names or EVERYTHING in names)


def _ends_retroactively(other: TimelineClaim, point: TimelineClaim) -> bool:
    """Whether a claim ends a later-starting one that it names. A dated retraction may not."""
    return not (other.only_ends and other.dated and point.dated and point.start >= other.period_end)


def _comes_after(other: TimelineClaim, point: TimelineClaim) -> bool:
    if _is_dated_around(other, point):
        return True
    return not _is_dated_around(point, other) and (other.start, other.said) > (point.start, point.said)


def _is_dated_around(dated: TimelineClaim, undated: TimelineClaim) -> bool:
    """ "I moved today" starts at midnight, yet it follows what was said this morning."""
    return (
        dated.dated
        and not undated.dated
        and dated.until == FOREVER
        and dated.said > undated.said
        and dated.start <= undated.start < dated.period_end
    )


def _takes_over(repeat: TimelineClaim, point: TimelineClaim) -> bool:
    """A repeat replaces its own source's earlier claim. Another source's claim goes on holding too."""
    return (
        repeat.claim.source == point.claim.source
        and repeat.claim.confidence >= point.claim.confidence
        and repeat.direct >= point.direct
        and _comes_after(repeat, point)
    )


def _overrules(other: TimelineClaim, point: TimelineClaim) -> bool:
    """An approved claim displaces what held at the ruling, unless their dates put it in the past."""
    return (
        other.approved
        and other.said > point.said
        and point.start <= other.said[0]
        and point.start < other.until
        and not (other.dated and _is_dated_past(point, other))
    )


def _succeeds(other: TimelineClaim, point: TimelineClaim) -> bool:
    if not _comes_after(other, point):
        return False
    if point.said > other.said and (_is_named_by(point, other) or _overrules(point, other)):
        return False
    return _is_dated_past(other, point) or (other.said > point.said and _wins_conflict(other, point))


def _is_dated_past(other: TimelineClaim, point: TimelineClaim) -> bool:
    return other.dated and other.start >= point.period_end


def _wins_conflict(other: TimelineClaim, point: TimelineClaim) -> bool:
    new, old = other.claim, point.claim
    if new.conflict != "auto":
        return new.conflict == "latest"
    old_trust = new.rivals.get(old.source, old.trust) if new.rivals else old.trust
    return new.source == old.source or new.trust > old_trust or (other.direct and not point.direct)
