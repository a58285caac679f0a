"""Which later statement may have overtaken a note."""

import math
from collections.abc import Callable, Mapping, Set
from typing import NamedTuple

from troth._recall.vectors import Vector, cosine


class Topic(NamedTuple):
    """What a note or a fact is about."""

    weights: Mapping[str, float]
    length: float
    vector: "Vector | None"
    relevance: float
    """To the query."""

    @classmethod
    def of(
        cls, terms: Set[str], rarity: Callable[[str], float], vector: "Vector | None", relevance: float
    ) -> "Topic":
        weights = {term: rarity(term) for term in terms}
        return cls(weights, math.hypot(*weights.values()) or 1.0, vector, relevance)


def overlap(one: Topic, other: Topic) -> float:
    shared = one.weights.keys() & other.weights.keys()
    return sum(one.weights[term] ** 2 for term in shared) / (one.length * other.length)


def overtakes(later: Topic, earlier: Topic) -> bool:
    if later.relevance < 0.6 * earlier.relevance:
        return False
    if later.vector and earlier.vector and cosine(later.vector, earlier.vector) > 0.5:
        return True
    return overlap(later, earlier) > 0.3
