"""What a recall shows of one place or one note. Nothing on a card names a retired value."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from troth._model import requests
from troth._model.entries import ClaimEntry
from troth._model.enums import Origin, State
from troth._model.names import value_key
from troth._model.results import Fact, Note, Verdict
from troth._recall.budget import width_for
from troth._recall.catalogue import Catalogue, Key, Place, holding_at, lone_claim, message_tag
from troth._recall.ranking import Ranking
from troth._recall.rendering import doubt_line, fact_line, note_line, slot_lines
from troth._rules.admission import LOW_CONFIDENCE
from troth._rules.record import SlotRecord
from troth._rules.succession import SINGLE
from troth._rules.verdict import NOT_UNDERSTOOD, verdict_of
from troth._state.runs import runs_of
from troth._state.space import NoteRef
from troth._state.view import View
from troth._text.escaping import size
from troth._text.terms import terms

_MOST_KEPT = 2048
_MOST_ITEMS = 8
_MOST_PENDING = 3
_MOST_DOUBTS = 2
_MOST_SCHEDULED = 2
_RETIRED = (State.SUPERSEDED, State.RETRACTED, State.EXPIRED)


class Quote(NamedTuple):
    """Someone's own words in a field of a fact."""

    fact: int
    field: str
    text: str
    terms: Set[str]


@dataclass(slots=True)
class Card:
    """What is shown whole or not at all. A kept one serves many recalls, so none is ever changed."""

    text: str
    size: int
    entries: int
    """How many facts and notes it adds."""
    facts: Sequence[Fact]
    notes: Mapping[NoteRef, Note]
    quotes: Sequence[Quote]
    width: int


class Cards:
    """Makes the cards of one recall, and knows which facts and notes are on those that were taken."""

    def __init__(self, view: View, catalogue: Catalogue, request: requests.Recall, ranking: Ranking) -> None:
        self._view, self._catalogue, self._ranking = view, catalogue, ranking
        self._kept, self._doubts, self._news = catalogue.cards, view.state.doubts, ranking.news()
        self._width, self._history = width_for(request.budget), request.history
        self._most_doubts = _MOST_DOUBTS if request.limit is None else 1
        self._taken: set[str | NoteRef] = set()

    def take(self, card: Card) -> None:
        self._taken.update([fact.id for fact in card.facts], card.notes)

    def of_place(self, place: Place, most: float) -> Card | None:
        """A place's facts. The notes that may change them come too, up to `most` entries in all."""
        card, is_doubted = self._kept.get(place), place in self._doubts or place in self._news
        if card is None or card.width != self._width or place.record.held or is_doubted:
            card = self._drawn(place, is_doubted)
        if card.quotes and not self._history:
            card = self._without_retired(card)
        if is_doubted and card.facts:
            card = self._with_doubts(card, place, most)
        return card if card.text else None

    def of_note(self, ref: NoteRef) -> Card | None:
        if ref in self._taken:
            return None
        card, is_earlier = self._kept.get(ref), self._ranking.is_earlier(ref)
        if card is None or card.width != self._width or card.notes[ref].earlier != is_earlier:
            note = self._view.note(ref, is_earlier)
            card = self._card([note_line(note, self._width)], notes={ref: note})
            self._keep(ref, card)
        return card

    def of_past(self, record: SlotRecord) -> Iterator[Card]:
        """A slot's retired values, newest first."""
        for _, fact in sorted(self._view.past_and_present(record), key=lambda pair: pair[0], reverse=True):
            if fact.state in _RETIRED:
                yield self._card([fact_line(fact, self._width)], [fact])

    def _card(
        self, lines: Sequence[str], facts: Sequence[Fact] = (), notes: Mapping[NoteRef, Note] | None = None
    ) -> Card:
        text, quotes = "\n".join(lines), list(self._quotes(facts))
        return Card(text, size(text) + 1, len(facts) or 1, facts, notes or {}, quotes, self._width)

    def _keep(self, key: Key, card: Card) -> None:
        if len(self._kept) >= _MOST_KEPT:
            for oldest in list(islice(self._kept, _MOST_KEPT // 4)):
                del self._kept[oldest]
        self._kept[key] = card

    def _drawn(self, place: Place, is_doubted: bool) -> Card:
        view, record = self._view, place.record
        slot = view.rules.slot(record.predicate)
        is_quiet = not (record.held or is_doubted or (slot and (slot.max_age or slot.settle)))
        if is_quiet and (claim := lone_claim(view, record)) and _is_certain(claim):
            fact = view.lone_fact(claim, State.CURRENT, verdict_of(()))
            card = self._card([fact_line(fact, self._width)], [fact])
        else:
            card = self._from_timeline(place)
        if is_quiet and card.facts and all(map(_may_be_kept, card.facts)):
            self._keep(place, card)
        return card

    def _items(self, place: Place) -> list[str]:
        """A change that waits is shown with all that it would replace, and with the rest of its group."""
        waiting = self._view.waiting(place.record) if place.record.held else []
        groups = {one.claim.group or one.claim.position for one in waiting if place.item in one.items}
        linked = (one for one in waiting if (one.claim.group or one.claim.position) in groups)
        items = list(dict.fromkeys([place.item, *(item for one in linked for item in one.items)]))
        return items if len(items) <= _MOST_ITEMS else [place.item]

    def _from_timeline(self, place: Place) -> Card:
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
        if place in self._news:
            facts = list(map(_doubted, facts))
        pending = [fact for fact in facts if fact.state is State.PENDING]
        facts = [fact for fact in facts if fact.state is not State.PENDING] + pending[-_MOST_PENDING:]
        lines = slot_lines(facts, self._width)
        if len(pending) > _MOST_PENDING:  # or a flood of proposals would push out the value that holds
            lines.append(f"  - and {len(pending) - _MOST_PENDING} older PENDING proposals")
        later = max(view.instant, view.now)
        spans = place.record.timeline.spans([place.item], ending_after=later)
        coming = [run for run in runs_of(spans) if later < run.opener.start < run.last.end]
        lines += [fact_line(view.fact(run, State.SCHEDULED), self._width) for run in coming[:_MOST_SCHEDULED]]
        return self._card(lines, facts)

    def _quotes(self, facts: Sequence[Fact]) -> Iterator[Quote]:
        for index, fact in enumerate(facts):
            if fact.evidence:
                quote = self._view.claim(fact.id).quote
                tags = [message_tag(quote[0])] if quote else []
                yield Quote(index, "evidence", fact.evidence, {*terms(fact.evidence), *tags})
            if fact.ruled_by and fact.reason:
                yield Quote(index, "reason", fact.reason, set(terms(fact.reason)))

    def _without_retired(self, card: Card) -> Card:
        for quote in card.quotes:
            if self._catalogue.retired.named_in(quote.text, quote.terms):
                facts = list(card.facts)
                facts[quote.fact] = facts[quote.fact].model_copy(update={quote.field: None})
                card = replace(card, facts=facts)
        return card

    def _with_doubts(self, card: Card, place: Place, most: float) -> Card:
        view, ranking = self._view, self._ranking
        runs = view.holding(place.record, [place.item])
        flagged = (ref for run in runs for ref in view.doubts(place.record, run.support))
        doubts = [self._news[place]] if place in self._news else []
        doubts += islice(filter(ranking.may_show, flagged), self._most_doubts)
        notes, entries = {}, card.entries
        for ref in islice(dict.fromkeys(doubts), self._most_doubts):
            if ref in self._taken or entries < most:
                notes[ref] = view.note(ref, ranking.is_earlier(ref))
                entries += ref not in self._taken
        text = "\n".join([card.text, *(doubt_line(note, self._width) for note in notes.values())])
        return replace(card, text=text, size=size(text) + 1, entries=entries, notes=notes)


def _is_certain(claim: ClaimEntry) -> bool:
    """Whether the claim gives its verdict no signal."""
    return claim.origin is Origin.DIRECT and claim.confidence >= LOW_CONFIDENCE and not claim.cites


def _doubted(fact: Fact) -> Fact:
    verdict = fact.verdict
    if fact.state is not State.CURRENT or NOT_UNDERSTOOD.reason in verdict.reasons:
        return fact
    level = NOT_UNDERSTOOD.level if verdict.allowed else verdict.level
    return fact.model_copy(
        update={"verdict": Verdict(level=level, reasons=(*verdict.reasons, NOT_UNDERSTOOD.reason))}
    )


def _may_be_kept(fact: Fact) -> bool:
    """What it cites may be retired meanwhile, and a caller may change a list or an object that it's given."""
    return not (fact.cites or isinstance(fact.value, dict | list) or isinstance(fact.item, dict | list))
