"""What a recall shows of one slot's item. Nothing on a card names a retired value, or a secret."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from troth._model import requests
from troth._model.entries import ClaimEntry
from troth._model.enums import Origin, State
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.results import Fact, Note
from troth._model.slots import LESSON, PROCEDURE
from troth._recall.budget import width_for
from troth._recall.candidates import Candidates
from troth._recall.catalogue import Catalogue, Key, Place, holding_at, lone_claim
from troth._recall.rendering import doubt_line, fact_line, slot_lines
from troth._recall.retired import Stance, turn_tag
from troth._recall.turn_cards import TurnCards
from troth._recall.visibility import Visibility
from troth._rules.admission import LOW_CONFIDENCE
from troth._rules.record import SlotRecord
from troth._rules.succession import SINGLE
from troth._rules.verdict import verdict_of
from troth._state.notes import NoteRef
from troth._state.runs import runs_of
from troth._state.view import View
from troth._text.escaping import size
from troth._text.sentences import overlaps

_MOST_KEPT, _BYTES_EACH = 2048, 2_500
_MOST_ITEMS = 8
_MOST_PENDING = 3
_MOST_DOUBTS = 2
_MOST_SCHEDULED = 2
_RETIRED = (State.SUPERSEDED, State.RETRACTED, State.EXPIRED)


@dataclass(slots=True)
class FactCard:
    """What is shown whole or not at all. A kept one serves many recalls, so none is ever changed."""

    text: str
    size: int
    entries: int
    """How many facts and notes it adds."""
    facts: Sequence[Fact]
    width: int
    doubts: Mapping[NoteRef, Note] = field(default_factory=dict)


class KeptCards(dict[Key, FactCard]):
    """The cards of places that were recalled lately, and that nothing has touched since."""

    def forget(self, key: Key, is_wanted: bool) -> None:
        self.pop(key, None)

    @property
    def memory_bytes(self) -> int:
        return _BYTES_EACH * len(self)


class FactCards:
    """Makes the cards of one recall, and knows which proposals are on those that were taken."""

    def __init__(
        self, view: View, catalogue: Catalogue, request: requests.Recall, visibility: Visibility,
        candidates: Candidates,
        turns: TurnCards, is_shared: bool,
    ) -> None:  # fmt: skip
        self._view, self._catalogue, self._visibility, self._turns = view, catalogue, visibility, turns
        self._candidates = candidates
        kept = catalogue.watchers.setdefault("cards", KeptCards())
        assert isinstance(kept, KeptCards)
        self._kept = KeptCards() if is_shared else kept
        self._owner = view.address.user_id if is_shared else None
        self._width, self._history = width_for(request.budget), request.history
        self._most_doubts = _MOST_DOUBTS if request.limit is None else 1
        self._taken: set[str] = set()

    def take(self, card: FactCard) -> None:
        self._taken.update(fact.id for fact in card.facts)

    def of(self, place: Place, most: float) -> FactCard | None:
        """A place's facts. The words that may change them come too, up to `most` entries in all."""
        card, is_doubted = self._kept.get(place), place in self._view.state.doubts
        if card is None or card.width != self._width or place.record.held or is_doubted:
            card = self._drawn(place, is_doubted)
        if self._catalogue.retired and not self._history:
            card = self._without_retired(card)
        if is_doubted and card.facts:
            card = self._with_doubts(card, place, most)
        return card if card.text else None

    def of_past(self, record: SlotRecord) -> Iterator[FactCard]:
        """A slot's retired values, newest first."""
        for _, fact in sorted(self._view.past_and_present(record), key=lambda pair: pair[0], reverse=True):
            if fact.state in _RETIRED:
                yield self._card([fact])

    def _card(
        self, facts: Sequence[Fact], coming: Sequence[Fact] = (), footer: Sequence[str] = ()
    ) -> FactCard:
        facts, coming = self._masked(facts), self._masked(coming)
        lines = [*slot_lines(self._named(facts), self._width), *footer]
        text = "\n".join([*lines, *(fact_line(fact, self._width) for fact in self._named(coming))])
        return FactCard(text, size(text) + 1, len(facts) or 1, facts, self._width)

    def _masked(self, facts: Sequence[Fact]) -> Sequence[Fact]:
        if self._view.rules.policy.secrets == "keep":
            return facts
        return [self._catalogue.secrets.masked(self._view, fact) for fact in facts]

    def _named(self, facts: Sequence[Fact]) -> Sequence[Fact]:
        """In a shared memory, "user" is somebody else."""
        if self._owner is None:
            return facts
        return [
            fact.model_copy(update={"subject": self._owner + fact.subject[len(OWNER) :]})
            if name_key(fact.subject.partition("'s ")[0]) == OWNER
            else fact
            for fact in facts
        ]

    def _drawn(self, place: Place, is_doubted: bool) -> FactCard:
        view, record = self._view, place.record
        slot = view.rules.slot(record.predicate)
        is_quiet = not (record.held or is_doubted or (slot and (slot.max_age or slot.settle)))
        if is_quiet and (claim := lone_claim(view, record)) and _is_certain(claim):
            card = self._card([view.lone_fact(claim, State.CURRENT, verdict_of(()))])
        else:
            card = self._from_timeline(place)
        if is_quiet and card.facts and all(map(_may_be_kept, card.facts)):
            if len(self._kept) >= _MOST_KEPT:
                for oldest in list(islice(self._kept, _MOST_KEPT // 4)):
                    del self._kept[oldest]
            self._kept[place] = card
        return card

    def _items(self, place: Place) -> list[str]:
        """A change that waits is shown with all that it would replace, and with the rest of its group."""
        waiting = self._view.waiting(place.record) if place.record.held else []
        groups = {one.claim.group or one.claim.position for one in waiting if place.item in one.items}
        linked = (one for one in waiting if (one.claim.group or one.claim.position) in groups)
        items = list(dict.fromkeys([place.item, *(item for one in linked for item in one.items)]))
        return items if len(items) <= _MOST_ITEMS else [place.item]

    def _from_timeline(self, place: Place) -> FactCard:
        view = self._view
        facts = [
            fact for fact in view.standing(place.record, self._items(place))[0] if fact.id not in self._taken
        ]
        if place.item != SINGLE and (before := holding_at(view, Place(place.record, SINGLE))):
            # A value that was set before the slot became a list, and then added, has a card already.
            shown = {value_key(claim.value) for claim in before}
            facts = [
                fact for fact in facts if fact.state is State.PENDING or value_key(fact.value) not in shown
            ]
        pending = [fact for fact in facts if fact.state is State.PENDING]
        facts = [fact for fact in facts if fact.state is not State.PENDING] + pending[-_MOST_PENDING:]
        older = len(pending) - _MOST_PENDING  # or a flood of proposals would push out the value that holds
        later = max(view.instant, view.now)
        spans = place.record.timeline.spans([place.item], ending_after=later)
        coming = [run for run in runs_of(spans) if later < run.opener.start < run.last.end]
        return self._card(
            facts,
            [view.fact(run, State.SCHEDULED) for run in coming[:_MOST_SCHEDULED]],
            [f"  - and {older} older PENDING proposals"] if older > 0 else [],
        )

    def _without_retired(self, card: FactCard) -> FactCard:
        """A quote or a reason that names a retired value is dropped, and a lesson that does is marked."""
        retired = self._catalogue.retired
        for index, fact in enumerate(card.facts):
            if not (fact.evidence or fact.ruled_by or fact.predicate in (LESSON, PROCEDURE)):
                continue
            claim = self._view.claim(fact.id)
            context = [turn_tag(claim.quote[0])] if claim.quote else []
            for name, text in (("evidence", fact.evidence), ("reason", fact.ruled_by and fact.reason)):
                if (
                    text
                    and (mention := retired.mention_in(text, context=context))
                    and mention.stance is Stance.STATES
                ):
                    facts = list(card.facts)
                    facts[index] = facts[index].model_copy(update={name: None})
                    card = replace(card, facts=facts)
            if fact.predicate in (LESSON, PROCEDURE):
                mention = retired.mention_in(value_text(fact.value), (claim.said_at, claim.position))
                if mention and mention.value != fact.value and mention.value != fact.item:
                    text = f"{card.text} (may be out of date: said before {mention.label} changed)"
                    card = replace(card, text=text, size=size(text) + 1)
        return card

    def _with_doubts(self, card: FactCard, place: Place, most: float) -> FactCard:
        view = self._view
        flagged = (
            ref
            for run in view.holding(place.record, [place.item])
            for ref in view.doubts(place.record, run.support)
        )
        shown = islice(
            filter(self._may_show, dict.fromkeys(flagged)),
            max(0, int(min(self._most_doubts, most - card.entries))),
        )
        doubts = {ref: self._turns.note(ref.message, [(ref.start, ref.end)]) for ref in shown}
        text = "\n".join([card.text, *(doubt_line(note, self._width) for note in doubts.values())])
        return replace(
            card, text=text, size=size(text) + 1, entries=card.entries + len(doubts), doubts=doubts
        )

    def _may_show(self, ref: NoteRef) -> bool:
        visible = self._visibility.of(ref.message) if self._candidates.allows(ref.message) else None
        return visible is not None and not any(
            overlaps(span, (ref.start, ref.end)) for span in visible.hidden
        )


def _is_certain(claim: ClaimEntry) -> bool:
    """Whether the claim gives its verdict no signal."""
    return claim.origin is Origin.DIRECT and claim.confidence >= LOW_CONFIDENCE and not claim.cites


def _may_be_kept(fact: Fact) -> bool:
    """What it cites may be retired meanwhile, and a caller may change a list or an object that it's given."""
    return not (fact.cites or isinstance(fact.value, dict | list) or isinstance(fact.item, dict | list))
