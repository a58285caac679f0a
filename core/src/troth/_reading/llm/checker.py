"""The checker: a second model reads the message on its own, and must find the same change."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

from troth._model.claims import Claim, Reading
from troth._model.knowledge import Briefing, Model
from troth._model.results import Fact
from troth._model.times import parse_time, to_datetime
from troth._reading.declared_slots import DeclaredSlots
from troth._reading.llm.entries import claim_from
from troth._reading.llm.prompt import MAX_MESSAGE_CHARS
from troth._reading.llm.reader import propose
from troth._reading.removals import check_removals
from troth._reading.rules import BriefedKnowledge
from troth._text.matching import mentions


@dataclass(frozen=True)
class NormalizedChange:
    """A value starting or ending, normalised so that two readers' claims can be compared."""

    subject: str
    predicate: str
    ends: bool
    value: str | None
    """None when a whole slot ends."""
    item: str | None
    period: tuple[date | None, date | None]

    def touches(self, other: "NormalizedChange") -> bool:
        """Whether both are about one entry of one slot, as "warfarin" and "warfarin 5 mg" are."""
        if (self.subject, self.predicate) != (other.subject, other.predicate):
            return False
        mine, theirs = self.item or self.value, other.item or other.value
        return mine is None or theirs is None or mentions(mine, theirs) or mentions(theirs, mine)

    def matches(self, other: "NormalizedChange") -> bool:
        if not self.touches(other) or (self.ends, self.period) != (other.ends, other.period):
            return False
        return (self.value is None) == (other.value is None) if self.ends else self.value == other.value


def agrees(model: Model, briefing: Briefing, held: Sequence[Fact]) -> bool:
    """Whether the model's own reading makes every change in `held`, and nothing at odds with them.

    The model sees the message and the current facts, never `held`. Raises `ReaderError` if it fails.
    """
    message, slots = briefing.message, DeclaredSlots(briefing.slots)
    if not held or len(message.text) > MAX_MESSAGE_CHARS:  # the unseen part might take the change back
        return False
    today = message.said_at.astimezone(UTC).date()

    def effect(about: Claim | Fact, ends: bool, value: Any, item: Any = None) -> NormalizedChange:
        canonical = [
            None if part is None else slots.canonical(about.predicate, part) for part in (value, item)
        ]
        start, end = (_day(moment) for moment in _period(about))
        period = (None if start == today else start, None if ends else end)
        return NormalizedChange(
            *slots.address(about.subject, about.predicate), ends, canonical[0], canonical[1], period
        )

    def effects(claim: Claim) -> Iterator[NormalizedChange]:
        yield effect(claim, claim.op == "retract", claim.value, claim.item)
        if claim.replaces is not None:
            yield effect(claim, True, claim.replaces)

    sure: list[NormalizedChange] = []
    doubtful: list[NormalizedChange] = []
    claims = [claim for one in propose(model, [briefing])[0] if (claim := claim_from(one, briefing, slots))]
    for claim in check_removals(Reading(claims), message, BriefedKnowledge(briefing)).claims:
        (doubtful if claim.hedged or claim.origin else sure).extend(effects(claim))

    wanted = [effect(fact, fact.op == "retract", fact.value, fact.item) for fact in held]
    displaced = [effect(fact, True, value) for fact in held for value in fact.displaces]
    return (
        all(any(map(change.matches, sure)) for change in wanted)
        and not any(_competes(own, change, slots) for own in doubtful for change in wanted)
        and not any(_is_at_odds(own, wanted, displaced, slots) for own in sure)
    )


def _is_at_odds(
    own: NormalizedChange,
    wanted: list[NormalizedChange],
    displaced: list[NormalizedChange],
    slots: DeclaredSlots,
) -> bool:
    if any(map(own.matches, wanted)):
        return False
    if own.ends:  # ending the old dose is the same change in other words
        is_old = any(own.value == old.value and own.touches(old) for old in displaced)
        return not is_old and any(map(own.touches, wanted))
    return any(_competes(own, change, slots) for change in wanted) or any(map(own.touches, displaced))


def _competes(own: NormalizedChange, change: NormalizedChange, slots: DeclaredSlots) -> bool:
    """Whether the two values can't both hold."""
    if (own.subject, own.predicate) != (change.subject, change.predicate):
        return False
    slot = slots.slot(change.predicate)
    if slot is None or not slot.many or own.touches(change):
        return True
    return any(
        all(
            any(slots.names(side.value or "", slot.predicate, member) for member in group)
            for side in (own, change)
        )
        for group in slot.exclusive
    )


def _period(about: Claim | Fact) -> tuple[date | str | None, date | str | None]:
    """An undated fact shows when it was said as its start, which no reader chose."""
    undated = isinstance(about, Fact) and about.precision is None
    return None if undated else about.valid_from, about.valid_to


def _day(moment: datetime | date | str | None) -> date | None:
    return None if moment is None else to_datetime(parse_time(moment).start).date()
