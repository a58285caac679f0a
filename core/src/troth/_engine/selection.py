"""Chooses what a recall shows: what must always be there, and then the most relevant while it fits."""

import math
from collections.abc import Iterable
from itertools import chain

from troth._engine.cards import Cards
from troth._engine.catalogue import Catalogue, Key, Place
from troth._engine.ranking import Ranking
from troth._engine.view import View
from troth._model import requests
from troth._model.results import Recall
from troth._model.slots import LESSON
from troth._recall.page import Allowance, Card, room_for, width_for
from troth._recall.queries import FACT, slot_tag, subject_tag
from troth._recall.rendering import CHARS_PER_TOKEN, HISTORY_HEADING, NOTES_HEADING, block
from troth._recall.vectors import Vector

_LEAST_FOR_LESSONS = 100  # tokens
_TOKENS_A_LINE = 14  # of a short one
_LEAST_DEPTH = 24


class Selection:
    def __init__(
        self, view: View, catalogue: Catalogue, request: requests.Recall, vector: "Vector | None" = None
    ) -> None:
        self._view, self._catalogue, self._request = view, catalogue, request
        self._cards = Cards(view, catalogue, width_for(request.budget), request.history)
        self._depth = request.budget // _TOKENS_A_LINE
        if request.limit is not None:
            self._depth = min(self._depth, 2 * request.limit)
        self._depth = max(self._depth, _LEAST_DEPTH)
        self._ranking = Ranking(
            view, catalogue, request.query, request.subject, self._depth, vector, self._cards.may_show
        )
        self._chosen: dict[Key, Card] = {}
        self._has_notes = False
        self.overflowed = False
        """Whether the budget left something out."""

    def recall(self, warnings: Iterable[str] = ()) -> Recall:
        request = self._request
        room = room_for(request.budget)
        # What must be shown is charged no more than half, so that the query is still answered.
        room -= min(self._choose_critical() + self._choose_lessons(), max(0, room // 2))
        past = self._choose_past(room // 2) if request.history else []
        room -= sum(card.size for card in past) + (len(HISTORY_HEADING) + 1 if past else 0)
        always, ranked = list(self._chosen), self._choose_ranked(Allowance(room, request.limit))

        hits = set(self._ranking.hits)
        last_hit = max((at for at, key in enumerate(ranked, 1) if key in hits), default=0)
        order = dict.fromkeys(chain(ranked[:last_hit], always, ranked[last_hit:]))
        cards = [self._chosen[key] for key in order]
        return Recall(
            facts=[fact for card in cards for fact in card.facts],
            notes=[note for card in cards for note in card.notes],
            history=[fact for card in past for fact in card.facts],
            text=block(
                [line for key in order if isinstance(key, Place) for line in self._chosen[key].lines],
                [line for key in order if not isinstance(key, Place) for line in self._chosen[key].lines],
                [line for card in past for line in card.lines],
            ),
            warnings=list(warnings),
        )

    def _choose_critical(self) -> int:
        slots = (slot for slot in self._view.rules.slots if slot.critical)
        for key in chain.from_iterable(
            self._catalogue.index.newest([slot_tag(slot.predicate)]) for slot in slots
        ):
            self._choose(key, False, None)
        return sum(card.size for card in self._chosen.values())

    def _choose_lessons(self) -> int:
        room = max(self._request.budget // 3, _LEAST_FOR_LESSONS) * CHARS_PER_TOKEN
        allowance = Allowance(room)
        for key in self._ranking.of_slot(LESSON):
            if key not in self._chosen:
                self._choose(key, False, allowance)
            if allowance.is_spent:
                break
        return room - allowance.room

    def _choose_past(self, room: int) -> list[Card]:
        request, index = self._request, self._catalogue.past(self._view)
        having = [FACT if request.subject is None else subject_tag(request.subject)]
        hits = index.search(index.weights(self._ranking.boosts), self._depth, having)
        allowance = Allowance(room - len(HISTORY_HEADING) - 1, request.limit)
        chosen: list[Card] = []
        for record in chain(hits, (record for record in index.newest(having) if record not in hits)):
            if allowance.is_spent:
                break
            chosen += reversed(list(filter(allowance.pay, self._cards.of_past(record))))
        return chosen

    def _choose_ranked(self, allowance: Allowance) -> list[Key]:
        """Notes get half of the room at first, and then what the facts have left."""
        ranking, order = self._ranking, []
        put_off: list[tuple[Key, bool]] = []
        room_for_notes = allowance.room // 2
        for key, earlier in ranking.threaded(chain(ranking.hits, ranking.rest())):
            if allowance.is_spent or len(put_off) > 4 * self._depth:
                break
            order.append(key)
            if key in self._chosen:
                continue
            if isinstance(key, Place):
                self._choose(key, earlier, allowance)
            elif room_for_notes > 0 or self._request.limit is not None:
                room_for_notes -= self._choose(key, earlier, allowance)
            else:
                put_off.append((key, earlier))
        for key, earlier in put_off:
            if not allowance.is_spent:
                self._choose(key, earlier, allowance)
        self.overflowed = allowance.overflowed
        return [key for key in order if key in self._chosen]

    def _choose(self, key: Key, earlier: bool, allowance: Allowance | None) -> int:
        """Takes a key's card if it can be paid for, and returns its size."""
        if isinstance(key, Place):
            card, heading = self._cards.of_place(key, allowance.left if allowance else math.inf), ""
        else:
            card, heading = self._cards.of_note(key, earlier), "" if self._has_notes else NOTES_HEADING
        if card is None or (allowance and not allowance.pay(card, heading)):
            return 0
        self._has_notes |= bool(heading)
        self._chosen[key] = card
        self._cards.take(card)
        return card.size
