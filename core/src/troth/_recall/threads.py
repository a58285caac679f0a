"""Whether a later statement is on a note's topic, and so may have overtaken it."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from troth._recall.queries import is_tag
from troth._recall.terms import STOP_WORDS, names
from troth._recall.vectors import Vector, cosine

# Two statements that share a word of the query need less else in common. See docs/recall.md for the tuning.
_OVERLAP, _OVERLAP_IF_ASKED = 0.3, 0.15
_COSINE, _COSINE_IF_ASKED = 0.5, 0.4
_AS_RELEVANT = 0.6
_AS_COMPLETE = 0.9
_RARE = 4
"""A word in no more documents than this marks out a topic."""
_PADDING = 100
"""Documents added to the count, or a small space would make light of the very words that two notes share."""
_LONGEST_TEXT = 2000


class Statement(NamedTuple):
    """A note or a fact."""

    text: Callable[[], str]
    terms: frozenset[str]
    length: float
    relevance: float
    vector: "Vector | None"


class Topics:
    """Compares statements in the light of one query."""

    def __init__(self, asked: Mapping[str, float], count: Callable[[str], int], total: int) -> None:
        """`asked` has the query's weights, and `count` says how many of the `total` documents have a term."""
        self._asked, self._count, self._total = asked, count, total
        self._weights: dict[str, float] = {}

    def statement(
        self, text: Callable[[], str], terms: Iterable[str], relevance: float, vector: "Vector | None"
    ) -> Statement:
        own = frozenset(term for term in set(terms) - STOP_WORDS if not is_tag(term))
        for term in own.difference(self._weights):
            self._weights[term] = math.log(1 + (self._total + _PADDING) / self._count(term)) ** 2
        return Statement(text, own, math.sqrt(self._weigh(own)) or 1.0, relevance, vector)

    def overtakes(self, later: Statement, earlier: Statement) -> bool:
        if later.relevance < _AS_RELEVANT * earlier.relevance:
            return False
        shared = later.terms & earlier.terms
        is_asked = not shared.isdisjoint(self._asked)
        overlap = self._weigh(shared) / (later.length * earlier.length)
        is_alike = overlap > (_OVERLAP_IF_ASKED if is_asked else _OVERLAP)
        if not is_alike and later.vector and earlier.vector:
            is_alike = cosine(later.vector, earlier.vector) > (_COSINE_IF_ASKED if is_asked else _COSINE)
        return is_alike and not self._is_about_another(later, earlier)

    def _is_about_another(self, later: Statement, earlier: Statement) -> bool:
        """Statements of one pattern look alike: "Ben's desk is upstairs" is no news of Ada's desk."""
        if self._answers(later) >= _AS_COMPLETE * self._answers(earlier):
            return False
        shared, lacking = later.terms & earlier.terms, (earlier.terms - later.terms).intersection(self._asked)
        # All that they share is commonplace, beside what was asked and is missing.
        if shared and min(map(self._count, shared)) > _RARE * min(map(self._count, lacking)):
            return True
        new_names, old_names = (names(one.text()[:_LONGEST_TEXT]) for one in (later, earlier))
        if not new_names.difference(earlier.terms, self._asked):
            return False
        shared_words = shared - new_names - old_names
        return bool(lacking & old_names) or all(self._count(term) > _RARE for term in shared_words)

    def _answers(self, statement: Statement) -> float:
        return math.fsum(self._asked[term] for term in statement.terms.intersection(self._asked))

    def _weigh(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, terms))
