"""Decides whether a match is relevant to a query, or only shares a word with it."""

import math
from collections.abc import Iterable, Set
from heapq import nlargest

from troth._model.entries import MessageEntry
from troth._model.names import OWNER, name_key
from troth._recall.bm25 import BM25
from troth._recall.index import Document
from troth._recall.queries import Query, slot_tag, subject_tag
from troth._text.terms import terms

_ONE_WORD, _SEVERAL_WORDS, _LAST_RESORT = 0.45, 0.3, 0.2
"""The share of the query's weight that a match must have."""
_WORDS_WEIGHED = 5
"""A chatty message says much besides what it asks, so only its rarest words make up its weight."""


class Relevance:
    def __init__(self, query: Query, bm25: BM25[Document]) -> None:
        self._query = query
        # A word that is stored nowhere counts as the rarest.
        self._idfs = {word: bm25.idf(max(word, key=bm25.count)) for word in query.asked}
        self._weight = math.fsum(nlargest(_WORDS_WEIGHED, self._idfs.values()))
        self._has_unknown_name = not all(map(bm25.count, query.anchors))

    def accepts(self, key: Document, its_terms: Set[str]) -> bool:
        query = self._query
        whose = key.speaker if isinstance(key, MessageEntry) else key.record.subject
        matched = [word for word in query.asked if not its_terms.isdisjoint(word)]
        if not matched:
            return whose in query.speakers and not (query.asked or query.days)
        if not query.anchors.isdisjoint(its_terms):
            return True
        if isinstance(key, MessageEntry):
            if whose in query.speakers:
                return True
        elif name_key(key.record.subject) != OWNER and subject_tag(key.record.subject) in query.boosts:
            return True
        elif whose in query.speakers or (query.is_personal and subject_tag(OWNER) in its_terms):
            slot = {*terms(key.record.predicate), slot_tag(key.record.predicate)}
            if any(not slot.isdisjoint(word) for word in matched):
                return True
        share = self._share(matched)
        return share >= _SEVERAL_WORDS if matched[1:] else share >= _ONE_WORD and not self._has_unknown_name

    def nearly_accepts(self, its_terms: Set[str]) -> bool:
        """A lower bar, for when nothing passes `accepts` and the answer can only be in memory."""
        matched = [word for word in self._query.asked if not its_terms.isdisjoint(word)]
        return bool(matched) and not self._has_unknown_name and self._share(matched) >= _LAST_RESORT

    def _share(self, matched: Iterable[tuple[str, ...]]) -> float:
        return math.fsum(map(self._idfs.__getitem__, matched)) / self._weight
