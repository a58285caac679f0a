"""An inverted index."""

import heapq
import math
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar

from troth._recall.words import words

K = TypeVar("K", bound=Hashable)


class Index(Generic[K]):
    def __init__(self) -> None:
        self._words: dict[K, set[str]] = {}
        self._postings: dict[str, dict[K, None]] = {}

    def put(self, key: K, text: str | None) -> None:
        for word in self._words.pop(key, ()):
            del self._postings[word][key]
        if text is not None:
            self._words[key] = set(words(text))
            for word in self._words[key]:
                self._postings.setdefault(word, {})[key] = None

    def newest(self) -> Iterator[K]:
        return reversed(self._words)

    def search(self, query: str, limit: int) -> list[K]:
        scores: dict[K, float] = Counter()
        for word in dict.fromkeys(words(query)):
            keys = self._postings.get(word, {})
            for key in keys:
                scores[key] += math.log(1 + len(self._words) / len(keys))
        return heapq.nlargest(limit, scores, key=scores.__getitem__)
