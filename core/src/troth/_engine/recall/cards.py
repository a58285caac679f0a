"""What a recall shows of one place or one note. Nothing on a card names a retired value."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

from troth._engine.recall.catalogue import Catalogue, Place, message_tag
from troth._engine.recall.ranking import Ranking
from troth._engine.runs import runs_of
from troth._engine.state import NoteRef
from troth._engine.view import View
from troth._model import requests
from troth._model.enums import State
from troth._model.results import Fact, Note
from troth._recall.budget import width_for
from troth._recall.escaping import size
from troth._recall.rendering import doubt_line, fact_line, note_line, slot_lines
from troth._recall.terms import terms
from troth._rules.record import SlotRecord

_MOST_KEPT = 512
_MOST_ITEMS = 8
_MOST_PENDING = 3
_MOST_DOUBTS = 2
_MOST_SCHEDULED = 2
_RETIRED = (State.SUPERSEDED, State.RETRACTED, State.EXPIRED)


class Card(NamedTuple):
    """What is shown whole or not at all."""

    lines: Sequence[str]
    size: int
    entries: int
    """How many facts and notes it adds."""
    facts: Sequence[Fact]
    notes: Mapping[NoteRef, Note]

    @classmethod
    def of(
        cls, lines: Sequence[str], facts: Sequence[Fact] = (), notes: Mapping[NoteRef, Note] | None = None
    ) -> "Card":
        return cls(lines, sum(map(size, lines)) + len(lines), len(facts) or 1, facts, notes or {})


class Quote(NamedTuple):
    """Someone's own words in a field of a fact."""

    fact: int
    field: str
    text: str
    terms: Set[str]


class Standing(NamedTuple):
    card: Card
    quotes: Sequence[Quote]
    width: int


class Cards:
    """Makes the cards of one recall, and knows which facts and notes are on those that were taken."""

    def __init__(self, view: View, catalogue: Catalogue, request: requests.Recall, ranking: Ranking) -> None:
        self._view, self._catalogue, self._ranking = view, catalogue, ranking
        self._width, self._history = width_for(request.budget), request.history
        self._most_doubts = _MOST_DOUBTS if request.limit is None else 1
        self._taken: set[str | NoteRef] = set()

    def take(self, card: Card) -> None:
        self._taken.update([fact.id for fact in card.facts], card.notes)

    def of_place(self, place: Place, most: float) -> Card | None:
        """A place's facts. The notes that may change them come too, up to `most` entries in all."""
        card, quotes, _ = self._standing(place)
        if quotes and not self._history:
            card = self._without_retired(card, quotes)
        if card.facts and place in self._view.state.doubts:
            card = self._with_doubts(card, place, most)
        return card if card.lines else None

    def of_note(self, ref: NoteRef) -> Card | None:
        if ref in self._taken:
            return None
        note = self._view.note(ref, self._ranking.is_earlier(ref))
        return Card.of([note_line(note, self._width)], notes={ref: note})

    def of_past(self, record: SlotRecord) -> Iterator[Card]:
        """A slot's retired values, newest first."""
        for _, fact in sorted(self._view.past_and_present(record), key=lambda pair: pair[0], reverse=True):
            if fact.state in _RETIRED:
                yield Card.of([fact_line(fact, self._width)], [fact])

    def _standing(self, place: Place) -> Standing:
        view, kept, record = self._view, self._catalogue.standings, place.record
        is_quiet = not record.held and place not in view.state.doubts
        standing = kept.get(place)
        if standing and is_quiet and standing.width == self._width:
            return standing
        facts = [fact for fact in view.standing(record, self._items(place))[0] if fact.id not in self._taken]
        standing = self._drawn(place, facts)
        slot = view.rules.slot(record.predicate)
        ages = slot and (slot.max_age or slot.settle)
        if is_quiet and not ages and not any(fact.cites for fact in facts):
            if len(kept) == _MOST_KEPT:
                del kept[next(iter(kept))]
            kept[place] = standing
        return standing

    def _items(self, place: Place) -> list[str]:
        """A change that waits is shown with all that it would replace, and with the rest of its group."""
        waiting = self._view.waiting(place.record) if place.record.held else []
        groups = {one.claim.group or one.claim.position for one in waiting if place.item in one.items}
        linked = (one for one in waiting if (one.claim.group or one.claim.position) in groups)
        items = list(dict.fromkeys([place.item, *(item for one in linked for item in one.items)]))
        return items if len(items) <= _MOST_ITEMS else [place.item]

    def _drawn(self, place: Place, facts: list[Fact]) -> Standing:
        view = self._view
        pending = [fact for fact in facts if fact.state is State.PENDING]
        facts = [fact for fact in facts if fact.state is not State.PENDING] + pending[-_MOST_PENDING:]
        lines = slot_lines(facts, self._width)
        if len(pending) > _MOST_PENDING:  # or a flood of proposals would push out the value that holds
            lines.append(f"  - and {len(pending) - _MOST_PENDING} older PENDING proposals")
        later = max(view.instant, view.now)
        spans = place.record.timeline.spans([place.item], ending_after=later)
        coming = [run for run in runs_of(spans) if later < run.opener.start < run.last.end]
        lines += [fact_line(view.fact(run, State.SCHEDULED), self._width) for run in coming[:_MOST_SCHEDULED]]
        return Standing(Card.of(lines, facts), list(self._quotes(facts)), self._width)

    def _quotes(self, facts: Sequence[Fact]) -> Iterator[Quote]:
        for index, fact in enumerate(facts):
            if fact.evidence:
                quote = self._view.claim(fact.id).quote
                tags = [message_tag(quote[0])] if quote else []
                yield Quote(index, "evidence", fact.evidence, {*terms(fact.evidence), *tags})
            if fact.ruled_by and fact.reason:
                yield Quote(index, "reason", fact.reason, set(terms(fact.reason)))

    def _without_retired(self, card: Card, quotes: Sequence[Quote]) -> Card:
        for quote in quotes:
            if self._catalogue.retired.named_in(quote.text, quote.terms):
                facts = list(card.facts)
                facts[quote.fact] = facts[quote.fact].model_copy(update={quote.field: None})
                card = card._replace(facts=facts)
        return card

    def _with_doubts(self, card: Card, place: Place, most: float) -> Card:
        view, ranking = self._view, self._ranking
        runs = view.holding(place.record, [place.item])
        doubts = filter(
            ranking.may_show, (ref for run in runs for ref in view.doubts(place.record, run.support))
        )
        notes, entries = {}, card.entries
        for ref in dict.fromkeys(islice(doubts, self._most_doubts)):
            if ref in self._taken or entries < most:
                notes[ref] = view.note(ref, ranking.is_earlier(ref))
                entries += ref not in self._taken
        lines = [*card.lines, *(doubt_line(note, self._width) for note in notes.values())]
        return Card.of(lines, card.facts, notes)._replace(entries=entries)
