"""A BM25 inverted index. A search costs about the same even when a term is in every document."""

import math
from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from heapq import heappop, heappush
from itertools import chain, islice
from operator import itemgetter
from sys import intern
from typing import Any, Generic, TypeVar

from troth._ledger.columns import pack_numbers, unpack_numbers

K = TypeVar("K", bound=Hashable)

_K1, _B = 1.2, 0.4
_MAX_SCANNED = 96
_MAX_COMMON_TERMS = 8
_MAX_MASKS = 256
_LONG_DOCUMENT = 256


class _Documents(dict[int, tuple[K, tuple[str, ...]]]):
    """Each document's key and terms, by its number. A restored one is unpacked when it's first used."""

    def __init__(self, keys: Sequence[K] = (), packed_terms: Sequence[str] = ()) -> None:
        self._keys, self._packed_terms = keys, packed_terms

    def __missing__(self, number: int) -> tuple[K, tuple[str, ...]]:
        self[number] = self._keys[number], tuple(map(intern, self._packed_terms[number].split("\n")))
        return self[number]


class BM25(Generic[K]):
    """Documents are numbered in insertion order, and the newer of two equal matches ranks first."""

    def __init__(self) -> None:
        self._numbers: dict[K, int] = {}
        self._documents: _Documents[K] = _Documents()
        self._postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
        self._masks: dict[str, int] = {}  # the postings of common terms, a bit for each document
        self._next = self._total_length = 0

    def __contains__(self, key: K) -> bool:
        return key in self._numbers

    def __iter__(self) -> Iterator[K]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def put(self, key: K, terms: Sequence[str]) -> None:
        if key in self._numbers:
            self.remove(key)
        number, distinct = self._next, set(terms)
        kept = tuple(terms if len(terms) < _LONG_DOCUMENT else dict.fromkeys(terms))
        self._numbers[key], self._documents[number] = number, (key, kept)
        self._next += 1
        self._total_length += len(kept)
        postings = self._postings
        for term in distinct:
            postings[term].append(number)
        if self._masks:
            self._flip(number, distinct)

    def remove(self, key: K) -> None:
        number = self._numbers.pop(key, None)
        if number is not None:
            _, terms = self._documents[number]
            del self._documents[number]
            self._total_length -= len(terms)
            self._flip(number, terms)
            for term in set(terms):
                posting = self._postings[term]
                del posting[bisect_left(posting, number)]
                if not posting:
                    del self._postings[term]

    def dump(self, keys: Iterable[K]) -> dict[str, Any]:
        """A JSON form of the index, limited to these documents."""
        postings, documents = defaultdict[str, list[int]](list), list(map(self.terms, keys))
        for number, terms in enumerate(documents):
            for term in set(terms):
                postings[term].append(number)
        return {
            "documents": list(map("\n".join, documents)),
            "length": sum(map(len, documents)),
            "counts": {term: len(posting) for term, posting in postings.items()},
            "postings": pack_numbers(chain.from_iterable(postings.values())),
        }

    def restore(self, keys: Sequence[K], saved: Mapping[str, Any]) -> None:
        """Fills an empty index from what `dump` gave for the same keys."""
        self._numbers = {key: number for number, key in enumerate(keys)}
        self._documents = _Documents(keys, saved["documents"])
        self._next, self._total_length = len(keys), saved["length"]
        postings, start = unpack_numbers(saved["postings"]), 0
        for term, count in saved["counts"].items():
            self._postings[term] = postings[start : (start := start + count)]

    def terms(self, key: K) -> tuple[str, ...]:
        return self._documents[self._numbers[key]][1]

    def count(self, term: str) -> int:
        return len(self._postings.get(term, ()))

    def newest(self, having: Sequence[str]) -> Iterator[K]:
        """The documents that have all of the terms."""
        rarest, *others = sorted(having, key=self.count)
        documents = map(self._documents.__getitem__, reversed(self._postings.get(rarest, ())))
        if not others:
            return map(itemgetter(0), documents)
        return (key for key, terms in documents if all(term in terms for term in others))

    def idf(self, term: str) -> float:
        count = self.count(term)
        return math.log(1 + (len(self._numbers) - count + 0.5) / (count + 0.5))

    def weights(self, boosts: Mapping[str, float]) -> dict[str, float]:
        """Each indexed term's boost, times its inverse document frequency."""
        return {term: boost * self.idf(term) for term, boost in boosts.items() if term in self._postings}

    def scores(self, keys: Iterable[K], weights: Mapping[str, float]) -> dict[K, float]:
        return self._scores((self._numbers[key] for key in keys), weights)

    def search(self, weights: Mapping[str, float], limit: int, having: Sequence[str] = ()) -> dict[K, float]:
        """The best matches among the documents that contain every term in `having`, best first.

        Every document with a rare term is scored. Common terms contribute only their top candidates.
        """
        if not all(map(self.count, having)):
            return {}
        found: set[int] = set()
        common = []
        for term in sorted(weights, key=self.count):
            if len(found) + self.count(term) <= max(limit, _MAX_SCANNED):
                found.update(self._postings[term])
            else:
                common.append((weights[term], term))
        for term in having:
            if self.count(term) < len(self._numbers):
                found = {number for number in found if term in self._documents[number][1]}
        if common:
            found.update(islice(self._best_first(sorted(common)[::-1][:_MAX_COMMON_TERMS], having), limit))
        scores = self._scores(sorted(found, reverse=True), weights)
        return dict(sorted(scores.items(), key=itemgetter(1), reverse=True)[:limit])

    def _scores(self, numbers: Iterable[int], weights: Mapping[str, float]) -> dict[K, float]:
        """Many documents share a length and a set of matches, so each such score is computed once."""
        scores, is_asked = {}, weights.__contains__
        known: dict[tuple[int, tuple[str, ...]], float] = {}
        for key, terms in map(self._documents.__getitem__, numbers):
            signature = len(terms), tuple(filter(is_asked, terms))
            if (score := known.get(signature)) is None:
                score = known[signature] = self._score(*signature, weights)
            scores[key] = score
        return scores

    def _score(self, length: int, matches: Sequence[str], weights: Mapping[str, float]) -> float:
        damping = _K1 * (1 - _B + _B * length * len(self._numbers) / (self._total_length or 1))
        counts = {term: matches.count(term) for term in matches}
        # Summed exactly, so that equal matches tie in any order.
        return math.fsum([weights[term] * times / (times + damping) for term, times in counts.items()])

    def _best_first(self, weighted: Sequence[tuple[float, str]], having: Sequence[str]) -> Iterator[int]:
        """Best-first search over bitmaps: yields documents in order of how little query weight they lack."""
        masks, allowed = [self._mask(term) for _, term in weighted], 0
        for mask in masks:
            allowed |= mask
        for term in having:
            allowed &= self._mask(term)
        parts = [(0.0, 0, allowed)]
        while parts:
            lacking, depth, part = heappop(parts)
            for (weight, _), mask in zip(weighted[depth:], masks[depth:], strict=True):
                depth += 1
                if rest := part & ~mask:
                    heappush(parts, (lacking + weight, depth, rest))
                if not (part := part & mask):
                    break
            while part:
                yield (number := part.bit_length() - 1)
                part ^= 1 << number

    def _mask(self, term: str) -> int:
        if term not in self._masks:
            if len(self._masks) == _MAX_MASKS:
                del self._masks[next(iter(self._masks))]
            bits = bytearray(self._next // 8 + 1)
            for number in self._postings[term]:
                bits[number >> 3] |= 1 << (number & 7)
            self._masks[term] = int.from_bytes(bits, "little")
        return self._masks[term]

    def _flip(self, number: int, terms: Iterable[str]) -> None:
        for term in self._masks.keys() & terms:
            self._masks[term] ^= 1 << number
