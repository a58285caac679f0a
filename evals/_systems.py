"""What the evaluations compare. Each system opens an empty memory, with `remember` and `recall`."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from evals._turns import TurnStore
from troth import Fact, Memory, Recall, Verdict


class Rate(NamedTuple):
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes):
        outcomes = list(outcomes)
        return cls(sum(map(bool, outcomes)), len(outcomes))

    @property
    def share(self):
        return self.hits / self.total if self.total else 0.0

    def __str__(self):
        return f"{self.hits}/{self.total} {self.share:6.1%}"


class Share(NamedTuple):
    """The mean of scores from 0 to 1."""

    share: float
    total: int

    @classmethod
    def of(cls, scores):
        scores = list(scores)
        return cls(sum(scores) / (len(scores) or 1), len(scores))

    def __str__(self):
        return f"of {self.total} {self.share:6.1%}"


@dataclass(frozen=True)
class Troth:
    model: str | None = None

    @property
    def name(self):
        return self.model or "built-in reader"

    def open(self, **options):
        return Memory(":memory:", user_id="eval", model=self.model, **options)

    open_for_turns = open


class Baseline:
    name = "baseline"

    def open(self, similarity=None, **_options):
        return SentenceStore(similarity or word_similarity)

    def open_for_turns(self):
        return TurnStore()


class SentenceStore:
    """Stores every sentence, and returns the nearest as current facts: it has no notion of change."""

    def __init__(self, similarity):
        self._similarity = similarity
        self._facts = []

    def __enter__(self):
        return self

    def __exit__(self, *error):
        pass

    def remember(self, text, said_at=None):
        said_at = said_at or datetime.now(UTC)
        for sentence in re.split(r"(?<=[.!?])\s+", text.strip()):
            self._facts.append(
                Fact(
                    id=str(len(self._facts)),
                    subject="",
                    predicate="",
                    value=sentence,
                    state="current",
                    verdict=Verdict(level="certify"),
                    source="user",
                    origin="direct",
                    said_at=said_at,
                    recorded_at=said_at,
                    valid_from=None,
                    user_id="eval",
                )
            )

    def facts(self):
        return self._facts

    def recall(self, query, limit=1, **_options):
        scores = self._similarity(query, [fact.value for fact in self._facts])
        ranked = sorted(zip(scores, self._facts, strict=True), key=lambda pair: -pair[0])
        nearest = [fact for _, fact in ranked[:limit]]
        return Recall(facts=nearest, notes=[], text="\n".join(fact.value for fact in nearest))


def word_similarity(query, sentences):
    """The TF-IDF cosine of the query and each sentence."""
    counts = [Counter(re.findall(r"\w+", text.casefold())) for text in (query, *sentences)]
    spread = Counter(word for count in counts for word in count)
    asked, *stored = [
        {word: times * math.log(1 + len(counts) / spread[word]) for word, times in count.items()}
        for count in counts
    ]
    return [
        sum(weight * vector.get(word, 0) for word, weight in asked.items())
        / (math.hypot(*vector.values()) or 1)
        for vector in stored
    ]
