"""Whether a later statement is on a note's topic, and so may have overtaken it."""

import math
from collections.abc import Mapping
from functools import cached_property

from troth._recall.queries import is_tag
from troth._recall.terms import STOP_WORDS, names
from troth._recall.vectors import Vector, cosine

# Two notes that share a word of the query need less else in common. docs/recall.md says how these were set.
_OVERLAP, _OVERLAP_IF_ASKED = 0.3, 0.2
_COSINE, _COSINE_IF_ASKED = 0.6, 0.5
_AS_RELEVANT = 0.6
_AS_COMPLETE = 0.9
_RARE = 4
"""A word in no more documents than this marks out a topic."""


class Statement:
    """A note or a fact, as one query sees it."""

    def __init__(
        self,
        text: str,
        counts: Mapping[str, int],
        total: int,
        asked: Mapping[str, float],
        relevance: float,
        vector: "Vector | None",
    ) -> None:
        """`counts` has each of its terms, with how many of the `total` documents have that too."""
        self.text, self.counts, self.relevance, self.vector = text, counts, relevance, vector
        # The padding keeps a small space from making light of the very words that two notes share.
        self.weights = {
            term: math.log(1 + (total + 100) / count)
            for term, count in counts.items()
            if term not in STOP_WORDS and not is_tag(term)
        }
        self.length = math.hypot(*self.weights.values()) or 1.0
        self.asked = {term: asked[term] for term in asked.keys() & self.weights.keys()}

    @cached_property
    def names(self) -> set[str]:
        return names(self.text)

    def overtakes(self, earlier: "Statement") -> bool:
        if self.relevance < _AS_RELEVANT * earlier.relevance:
            return False
        shared = self.weights.keys() & earlier.weights.keys()
        is_asked = not shared.isdisjoint(self.asked)
        overlap = sum(self.weights[term] ** 2 for term in shared) / (self.length * earlier.length)
        is_alike = overlap > (_OVERLAP_IF_ASKED if is_asked else _OVERLAP)
        if not is_alike and self.vector and earlier.vector:
            is_alike = cosine(self.vector, earlier.vector) > (_COSINE_IF_ASKED if is_asked else _COSINE)
        return is_alike and not self._is_about_another(earlier, shared)

    def _is_about_another(self, earlier: "Statement", shared: set[str]) -> bool:
        """It answers less of the query, and has a name of its own: "Ben's desk" beside "Ada's desk"."""
        if sum(self.asked.values()) >= _AS_COMPLETE * sum(earlier.asked.values()):
            return False
        if self.names <= earlier.weights.keys() | self.asked.keys():
            return False
        lacks_a_name = not earlier.names.isdisjoint(earlier.asked.keys() - shared)
        return lacks_a_name or all(self.counts[term] > _RARE for term in shared - self.names - earlier.names)
