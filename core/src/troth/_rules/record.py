"""All the claims ever made about one slot, and the state of each under the current rules."""

from collections.abc import Iterator
from typing import Any

from troth._model.entries import ClaimEntry, Entry, RulingEntry, Why
from troth._model.enums import Outcome, State
from troth._model.names import value_key
from troth._rules.rulebook import Rulebook
from troth._rules.succession import TimelineClaim, item_of
from troth._rules.timeline import Revision, Span, Timeline


class SpaceEntries:
    """The rules, entries and rulings that all slot records of one space share."""

    def __init__(self, rules: Rulebook) -> None:
        self.rules = rules
        self.entries: dict[int, Entry] = {}
        self.approvals: dict[int, RulingEntry] = {}
        self.dismissals: dict[int, RulingEntry] = {}
        """Rejections and lapses, by the claim's position."""
        self.undone: dict[int, RulingEntry] = {}
        """The rulings that took something back, by its position."""

    def claim_at(self, position: int | None) -> ClaimEntry | None:
        """None if there's none, or it was erased."""
        entry = self.entries.get(position or 0)
        return entry if isinstance(entry, ClaimEntry) and not entry.erased else None


class SlotRecord:
    __slots__ = (
        "_adds",
        "_distrusted",
        "_shared",
        "_timeline",
        "_unfiltered",
        "claims",
        "held",
        "predicate",
        "subject",
    )

    def __init__(self, subject: str, predicate: str, shared: SpaceEntries) -> None:
        self.subject, self.predicate = subject, predicate
        self.claims: list[ClaimEntry] = []
        self.held: dict[int, ClaimEntry] = {}
        """Pending or quarantined, and not yet ruled on."""
        self._shared = shared
        self._adds = self._distrusted = False
        self._timeline: Timeline | None = None
        self._unfiltered: Timeline | None = None

    @property
    def timeline(self) -> Timeline:
        """Built when it's first needed, so that opening a space stays quick."""
        if self._timeline is None:
            points = list(self._points())
            trusted = [point for point in points if not self.is_distrusted(point.claim)]
            self._adds = any(point.claim.op == "add" for point in trusted)
            self._distrusted = len(trusted) < len(points)
            self._timeline = Timeline(trusted)
        return self._timeline

    @property
    def is_list(self) -> bool:
        slot = self._shared.rules.slot(self.predicate)
        return bool(slot and slot.many) or (self.timeline is not None and self._adds)

    def extend(self, claim: ClaimEntry, revision: Revision | None) -> None:
        """Brings the timeline up to date with a claim that was just admitted, or approved after a wait."""
        if self._timeline is None or self.is_distrusted(claim):
            self.refresh()
        else:
            approval = self._shared.approvals.get(claim.position)
            self._timeline.apply(revision or self._timeline.revise(self.point_of(claim, approval)))
            self._adds |= claim.op == "add"
            self._unfiltered = None

    def refresh(self) -> None:
        self._timeline = self._unfiltered = None

    def point_of(self, claim: ClaimEntry, approval: RulingEntry | None) -> TimelineClaim:
        rivals = map(self._shared.entries.get, approval.displaces) if approval else ()
        also_ends = [item_of(rival) for rival in rivals if isinstance(rival, ClaimEntry)]
        return TimelineClaim(claim, approval, also_ends, rejected=claim.position in self._shared.dismissals)

    def is_distrusted(self, claim: ClaimEntry) -> bool:
        """An approval outlasts distrust of the source, since a person has vouched for the claim."""
        shared = self._shared
        return shared.rules.distrusts(claim.source, self.predicate) and claim.position not in shared.approvals

    def is_restored(self, span: Span, instant: int) -> bool:
        """Whether a claim holds only because what displaced it has been quarantined."""
        if not self._distrusted:
            return False
        if self._unfiltered is None:
            self._unfiltered = Timeline(self._points())
        others = self._unfiltered.holding(instant, [span.point.item])
        return not any(other.point.claim is span.point.claim for other in others)

    def holders(self, proposal: ClaimEntry, now: int) -> list[Span]:
        """What holds in the items that a claim would change."""
        return self.timeline.holding(now, self.timeline.items_touched_by(TimelineClaim(proposal)))

    def state_of_held(self, claim: ClaimEntry, now: int) -> State:
        if claim.position in self._shared.undone:
            return State.UNDONE
        if ruling := self._shared.dismissals.get(claim.position):
            return State.LAPSED if ruling.verb == "lapse" else State.REJECTED
        awaits_trust = claim.why in (Why.DISTRUSTED, Why.GROUP)
        if self.is_distrusted(claim) or (claim.outcome is Outcome.QUARANTINED and not awaits_trust):
            return State.QUARANTINED
        basis = [self._shared.claim_at(position) for position in claim.basis]
        if not self._shared.undone.keys().isdisjoint(claim.basis):
            return State.PENDING  # what it was proposed against was a mistake, and not a change
        then = {value_key(held.value) if held else None for held in basis}
        return (
            State.PENDING if then == {span.point.key for span in self.holders(claim, now)} else State.LAPSED
        )

    def _points(self) -> Iterator[TimelineClaim]:
        for claim in self.claims:
            approval = self._shared.approvals.get(claim.position)
            if (approval or not claim.is_held) and claim.position not in self._shared.undone:
                yield self.point_of(claim, approval)


def proposal_key(claim: ClaimEntry) -> tuple[Any, ...]:
    """Equal for two claims that would make the same change to one slot."""
    values = (
        None if value is None else value_key(value) for value in (claim.value, claim.item, claim.replaces)
    )
    return (claim.op, claim.valid_from, claim.valid_to, *values)
