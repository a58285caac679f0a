"""Searches the turns that a request is allowed to see."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from troth._model import requests
from troth._model.entries import MessageEntry
from troth._model.names import OWNER, name_key
from troth._model.times import SECOND
from troth._recall.index import Document, RecallIndex, SlotItem
from troth._recall.queries import TURN
from troth._recall.visibility import Visibility
from troth._state.filters import TurnMatcher
from troth._state.view import View
from troth._text.terms import key_terms

_MAX_SCORED = 20_000
_MAX_COPIES = 50
_CONTEXT_TURNS = 4
_SESSION_GAP = 6 * 3600 * SECOND


class Candidates:
    """Applies one request's filters, and the visibility rules, to the index of turns."""

    def __init__(
        self,
        view: View,
        index: RecallIndex,
        request: requests.RecallQuery,
        wanted: TurnMatcher,
        visibility: Visibility,
    ) -> None:
        self._view, self._turns, self._bm25 = view, index.turns, index.bm25
        self._request, self._visibility, self.wanted = request, visibility, wanted
        self._seen = {text.strip() for text in request.seen}
        self._subject = name_key(request.subject or OWNER)
        self._subject_terms = [] if self._subject == OWNER else key_terms(request.subject or "")

    def allows(self, turn: MessageEntry) -> bool:
        if not self.wanted.passes(turn) or turn.text.strip() in self._seen or not self._visibility.of(turn):
            return False
        is_theirs = self._subject in (OWNER, name_key(turn.speaker or ""))
        return is_theirs or {*self._bm25.terms(turn)}.issuperset(self._subject_terms)

    def newest(self) -> Iterator[MessageEntry]:
        """The turns that pass the request's filters, newest first."""
        thread = self.wanted.thread
        turns = self._turns.newest() if thread is None else reversed(self._view.state.threads.get(thread, ()))
        return (turn for turn in turns if self.wanted.passes(turn) and turn in self._bm25)

    def search(self, weights: Mapping[str, float], depth: int) -> dict[MessageEntry, float]:
        bm25 = self._bm25
        if self.wanted.is_set or self._subject_terms:
            turns = (turn for turn in self.newest() if not weights.keys().isdisjoint(bm25.terms(turn)))
            return self._allowed(bm25.scores(islice(turns, _MAX_SCORED), weights), weights, depth)
        for deeper in (depth, 5 * depth):  # the best may all be hidden
            hits = bm25.search(weights, deeper, [TURN])
            found = self._allowed(
                {self.latest_copy(key) or key: score for key, score in hits.items()}, weights, depth
            )
            if len(hits) < deeper or 2 * len(found) >= depth:
                break
        return found

    def latest_copy(self, key: Document) -> MessageEntry | None:
        """A repeated turn is searched for once, and shown as it was last said."""
        copies = self._turns.copies(key) if isinstance(key, MessageEntry) else ()
        return next(filter(self.allows, islice(copies, _MAX_COPIES)), None)

    def terms(self, key: Document) -> Iterable[str]:
        """The terms of its visible part."""
        if isinstance(key, SlotItem) or not self.has_hidden_text(key):
            return self._bm25.terms(key)
        return key_terms(self._visibility.text_of(key))

    def has_hidden_text(self, turn: MessageEntry) -> bool:
        visible = self._visibility.of(turn)
        return bool(visible and visible.hidden)

    def before_the_query(self) -> list[str]:
        """The turns before the query, newest first: from the request, or from the stored conversation."""
        query, seen, latest = self._request.query.strip(), self._request.seen, self._turns.latest
        texts = [text for text in seen if text.strip() != query]
        if self.wanted.thread is not None:
            latest = next(self.newest(), None)
        elif latest and self._view.now - latest.said_at > _SESSION_GAP:
            latest = None
        # A caller that lists only the query may have stored it, and then its thread has the rest.
        if latest and not texts and (latest.text.strip() == query or not seen):
            turns = [*self._view.state.turns_before(latest, _CONTEXT_TURNS), latest]
            texts = [self._visibility.text_of(turn) for turn in turns if turn.text.strip() != query]
        return texts[::-1][:_CONTEXT_TURNS] if query else []

    def _allowed(
        self, hits: Mapping[Document, float], weights: Mapping[str, float], depth: int
    ) -> dict[MessageEntry, float]:
        """Keeps the allowed hits, and discounts any match that lies in a hidden sentence."""

        def weigh(terms: Iterable[str]) -> float:
            return math.fsum(map(weights.__getitem__, weights.keys() & terms))

        found: dict[MessageEntry, float] = {}
        for turn in sorted(hits, key=hits.__getitem__, reverse=True):
            if len(found) < depth and isinstance(turn, MessageEntry) and self.allows(turn):
                share = (
                    weigh(self.terms(turn)) / weigh(self._bm25.terms(turn))
                    if self.has_hidden_text(turn)
                    else 1
                )
                if share:
                    found[turn] = hits[turn] * share
        return found
