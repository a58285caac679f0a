"""Chooses what a recall shows: what must always be there, and then the most relevant while it fits."""

import math
from collections.abc import Sequence
from itertools import chain

from troth._model import requests
from troth._model.results import Recall, assemble
from troth._model.slots import LESSON
from troth._providers.vectors import Vector
from troth._recall.budget import Allowance, room_for
from troth._recall.cards import Card, Cards
from troth._recall.catalogue import Catalogue, Key, Place
from troth._recall.queries import FACT, NOTE, slot_tag, subject_tag
from troth._recall.ranking import Ranking
from troth._recall.rendering import CHARS_PER_TOKEN, HISTORY_HEADING, NOTES_HEADING, block
from troth._state.space import NoteRef
from troth._state.view import View

_LEAST_FOR_LESSONS = 100  # tokens
_SHORTEST_LINE = 40  # bytes


class Selection:
    def __init__(
        self, view: View, catalogue: Catalogue, request: requests.Recall, vector: "Vector | None" = None
    ) -> None:
        self._view, self._catalogue, self._request = view, catalogue, request
        self._ranking = Ranking(view, catalogue, request, vector)
        self._cards = Cards(view, catalogue, request, self._ranking)
        self._chosen: dict[Key, Card] = {}
        self.overflowed = False
        """Whether the budget left something out."""

    def recall(self) -> Recall:
        request = self._request
        room = max(0, room_for(request.budget))
        # What must be shown is charged no more than half, so that the query is still answered.
        room -= min(self._choose_critical() + self._choose_lessons(), room // 2)
        for_past = Allowance(room // 2, request.limit)
        past = self._choose_past(for_past) if request.history else []
        self._choose_ranked(Allowance(room - for_past.spent, request.limit))
        return self._laid_out(past)

    def _choose_critical(self) -> int:
        for slot in self._view.rules.slots:
            for key in self._catalogue.index.newest([slot_tag(slot.predicate)]) if slot.critical else ():
                self._choose(key, Allowance(math.inf))
        return sum(card.size for card in self._chosen.values())

    def _choose_lessons(self) -> int:
        allowance = Allowance(max(self._request.budget // 3, _LEAST_FOR_LESSONS) * CHARS_PER_TOKEN)
        for key in self._ranking.of_slot(LESSON):
            if allowance.is_spent:
                break
            self._choose(key, allowance)
        return allowance.spent

    def _choose_past(self, allowance: Allowance) -> list[Card]:
        """Slots by relevance, and each one's latest values, oldest first."""
        ranking, index, subject = self._ranking, self._catalogue.past(self._view), self._request.subject
        having = [FACT if subject is None else subject_tag(subject)]
        hits = index.search(index.weights(ranking.boosts), ranking.depth, having)
        chosen: list[Card] = []
        for record in chain(hits, (record for record in index.newest(having) if record not in hits)):
            if allowance.is_spent:
                break
            paid = [
                card for card in self._cards.of_past(record) if allowance.pay(card.size, 1, HISTORY_HEADING)
            ]
            chosen += reversed(paid)
        return chosen

    def _choose_ranked(self, allowance: Allowance) -> None:
        """With no limit, notes get half of the room at first, and then what the facts have left."""
        has_limit = self._request.limit is not None
        for key in () if has_limit else self._places_if_all_fit(allowance):
            self._choose(key, allowance)
        for share in (math.inf if has_limit else allowance.room / 2, math.inf):
            for key in self._ranking.in_order():
                if allowance.is_spent:
                    break
                if isinstance(key, Place):
                    self._choose(key, allowance)
                elif share > 0:
                    share -= sum(self._choose(one, allowance) for one in self._ranking.with_latest(key))
            if share > 0:
                break
        self.overflowed = allowance.overflowed

    def _places_if_all_fit(self, allowance: Allowance) -> list[Key]:
        """Then no note may push one out, but for a note that is the best match of all."""
        ranking = self._ranking
        places = (
            ranking.all_places(most=int(allowance.room) // _SHORTEST_LINE)
            if self._catalogue.index.count(NOTE)
            else []
        )
        cards = (self._cards.of_place(place, math.inf) for place in places if place not in self._chosen)
        if not places or sum(card.size for card in cards if card) > allowance.room:
            return []
        best = ranking.hits[0] if ranking.hits else None
        thread = ranking.with_latest(best) if isinstance(best, NoteRef) else []
        return [*thread, *(key for key in ranking.hits if isinstance(key, Place)), *places]

    def _choose(self, key: Key, allowance: Allowance) -> int:
        """Takes a key's card if it can be paid for, and returns its size."""
        if key in self._chosen:
            return 0
        if isinstance(key, Place):
            card, heading, is_held = self._cards.of_place(key, allowance.left), "", bool(key.record.held)
        else:
            card, heading, is_held = self._cards.of_note(key), NOTES_HEADING, False
        if card is None or not allowance.pay(card.size, card.entries, heading):
            return 0
        self._chosen[key] = card
        if card.notes or is_held:  # only notes and proposals can be on two cards
            self._cards.take(card)
        return card.size

    def _laid_out(self, past: Sequence[Card]) -> Recall:
        """A note that stands beside a fact isn't written a second time."""
        chosen = self._chosen
        ordered = {key: chosen[key] for key in self._ranking.hits if key in chosen} | chosen
        of_places = [card for key, card in ordered.items() if isinstance(key, Place)]
        notes = {ref: note for card in chosen.values() if card.notes for ref, note in card.notes.items()}
        refs = self._ranking.threaded(notes)
        beside = {ref for card in of_places for ref in card.notes} if notes else ()
        sections = of_places, [chosen[ref] for ref in refs if ref not in beside], past
        fields = {
            "facts": [fact for card in of_places for fact in card.facts],
            "notes": [notes[ref] for ref in refs],
            "text": block(*([card.text for card in cards] for cards in sections)),
            "history": [fact for card in past for fact in card.facts],
            "warnings": [],
        }
        return assemble(Recall, fields)
