"""Whether a later statement is on a note's topic, and so may have overtaken it."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import filterfalse

from troth._providers.vectors import Vector, cosine
from troth._recall.queries import is_tag
from troth._text.languages import STOP_WORDS
from troth._text.terms import names, terms

# Two statements that share a word of the query need less else in common.
_OVERLAP, _OVERLAP_IF_ASKED = 0.3, 0.15
_COSINE, _COSINE_IF_ASKED = 0.5, 0.4
_AS_RELEVANT, _AS_RELEVANT_IF_NEWS = 0.6, 0.4
_AS_COMPLETE = 0.9
_RARE = 4
"""A word in no more documents than this marks out a topic."""
_PADDING = 100
"""Documents added to the count, or a small space would make light of the very words that two notes share."""
_NEWS = re.compile(
    r"\b(?:now|nowadays|these days|just|new|recently|finally|already|any ?more|no longer|instead"
    r"|moved|shifted|switched|changed|upgraded|downgraded)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)\b", re.IGNORECASE)
_LONGEST_TEXT = 2000
_MOST_COMPARED = 200  # terms


@dataclass(slots=True)
class Statement:
    """A note or a fact."""

    text: Callable[[], str]
    terms: frozenset[str]
    relevance: float
    vector: "Vector | None"
    length: float = 0.0
    """Worked out when it's first compared with one that shares a word."""


def topic_terms(indexed: Sequence[str]) -> frozenset[str]:
    return frozenset(filterfalse(is_tag, set(indexed[:_MOST_COMPARED]) - STOP_WORDS))


def reports_a_change(note: str, value: str) -> bool:
    """Whether a note on a fact's topic has a word of change or another number, and lacks the fact's value."""
    note = note[:_LONGEST_TEXT]
    has_news = _NEWS.search(note) or (_NUMBER.search(note) and _NUMBER.search(value))
    return bool(has_news) and not set(terms(note)).issuperset(terms(value[:_LONGEST_TEXT]))


class _Weights(dict[str, float]):
    def __init__(self, count: Callable[[str], int], total: int) -> None:
        self._count, self._total = count, total + _PADDING

    def __missing__(self, term: str) -> float:
        weight = self[term] = math.log(1 + self._total / self._count(term)) ** 2
        return weight


class Topics:
    """Compares statements in the light of one query."""

    def __init__(self, asked: Mapping[str, float], count: Callable[[str], int], total: int) -> None:
        """`asked` has the query's weights, and `count` says how many of the `total` documents have a term."""
        self._asked, self._count, self._weights = asked, count, _Weights(count, total)

    def overtakes(self, later: Statement, earlier: Statement) -> bool:
        if later.relevance < _AS_RELEVANT_IF_NEWS * earlier.relevance:
            return False
        shared = later.terms & earlier.terms
        is_asked = not shared.isdisjoint(self._asked)
        overlap = self._weigh(shared) / (self._length(later) * self._length(earlier)) if shared else 0
        is_alike = overlap > (_OVERLAP_IF_ASKED if is_asked else _OVERLAP)
        if not is_alike and later.vector and earlier.vector:
            is_alike = cosine(later.vector, earlier.vector) > (_COSINE_IF_ASKED if is_asked else _COSINE)
        if is_alike and later.relevance < _AS_RELEVANT * earlier.relevance:
            is_alike = bool(_NEWS.search(later.text(), 0, _LONGEST_TEXT))
        return is_alike and not self._is_about_another(later, earlier)

    def _is_about_another(self, later: Statement, earlier: Statement) -> bool:
        """Statements of one pattern look alike: "Ben's desk is upstairs" is no news of Ada's desk."""
        if self._answers(later) >= _AS_COMPLETE * self._answers(earlier):
            return False
        shared, lacking = later.terms & earlier.terms, (earlier.terms - later.terms).intersection(self._asked)
        # All that they share is commonplace, beside what was asked and is missing.
        if shared and min(map(self._count, shared)) > _RARE * min(map(self._count, lacking)):
            return True
        new, old = (one.text()[:_LONGEST_TEXT] for one in (later, earlier))
        new_names, old_names = names(new), names(old)
        names_another = bool(new_names.difference(earlier.terms, self._asked))
        if _NEWS.search(new):  # then the new name is as likely a new value
            return names_another and bool(lacking & old_names)
        # "Ada plays the oboe" is no news of where she grew up.
        if shared and shared <= self._asked.keys() and min(map(self._count, lacking)) > _RARE:
            return True
        if not names_another:
            return False
        shared_words = shared - new_names - old_names
        return bool(lacking & old_names) or all(self._count(term) > _RARE for term in shared_words)

    def _answers(self, statement: Statement) -> float:
        return math.fsum(self._asked[term] for term in statement.terms.intersection(self._asked))

    def _length(self, statement: Statement) -> float:
        statement.length = statement.length or math.sqrt(self._weigh(statement.terms))
        return statement.length

    def _weigh(self, terms: Iterable[str]) -> float:
        return math.fsum(map(self._weights.__getitem__, terms))
