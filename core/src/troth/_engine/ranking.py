"""The order in which one query meets a space's facts and notes."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice

from troth._engine.catalogue import Catalogue, Key, Place, sentence_of
from troth._engine.state import NoteRef
from troth._engine.view import View
from troth._model.enums import Origin
from troth._model.names import OWNER, name_key
from troth._recall.queries import FACT, NOTE, WORK, slot_tag, subject_tag
from troth._recall.retired import Said
from troth._recall.terms import terms
from troth._recall.threads import Statement
from troth._recall.vectors import Vector
from troth._rules.succession import Point

_WORDS_WEIGHT = 0.4
"""What the best match by words adds to a cosine."""
_HOPS = 2
_LINKS_FOLLOWED = 3
_FACTS_A_LINK = 8
_HOP_SHARE = 0.5
_RECENT_WORK = 8
_MOST_RIVALS = 48
_MOST_COMPARED = 200  # terms


class Ranking:
    def __init__(
        self,
        view: View,
        catalogue: Catalogue,
        query: str,
        subject: str | None,
        depth: int,
        vector: "Vector | None",
        may_show: Callable[[NoteRef], bool],
    ) -> None:
        self._view, self._index, self._may_show = view, catalogue.index, may_show
        self._vectors = catalogue.meanings.table if vector and catalogue.meanings else None
        self._facts = [FACT] if subject is None else [subject_tag(subject)]
        self._notes = [NOTE] if subject is None or name_key(subject) == OWNER else [NOTE, *terms(subject)]
        self.boosts = catalogue.glossary.boosts(query)
        self._weights = self._index.weights(self.boosts)
        self._statements: dict[Key, Statement] = {}
        self._scores = self._index.search(self._weights, depth, self._facts)
        self._scores |= self._index.search(self._weights, max(depth, _MOST_RIVALS), self._notes)
        if vector:
            self._add_meaning(vector, depth, is_filtered=subject is not None)
        if subject is None:
            self._follow_links()
        self._raise_doubted()
        self.hits = sorted(self._scores, key=self._scores.__getitem__, reverse=True)

    def of_slot(self, predicate: str) -> Iterator[Key]:
        """All that a slot holds for any subject: the relevant first, and then the newest."""
        tag = slot_tag(predicate)
        if not self._index.count(tag):
            return iter(())
        relevant = self._index.search(self._weights, _MOST_RIVALS, [tag])
        hits = (key for key in self.hits if tag in self._index.terms(key))
        return chain(hits, relevant, self._index.newest([tag]))

    def rest(self) -> Iterator[Key]:
        """What may fill the room that the hits leave."""
        newest = self._index.newest
        work = islice(newest([WORK, *self._notes]), _RECENT_WORK)
        return chain(work, newest(self._facts), newest(self._notes))

    def threaded(self, keys: Iterator[Key]) -> Iterator[tuple[Key, bool]]:
        """Each key once, with whether something later has overtaken it. That then comes just before it."""
        done: set[Key] = set()

        def thread(key: Key) -> Iterator[tuple[Key, bool]]:
            done.add(key)
            if isinstance(key, Place):
                yield key, False
            elif self._may_show(key):
                later = self._overtakers(key)
                for other in later:
                    if other not in done:
                        yield from thread(other)
                yield key, bool(later)

        for key in keys:
            if key not in done:
                yield from thread(key)

    def _add_meaning(self, vector: Vector, depth: int, is_filtered: bool) -> None:
        index, by_words = self._index, self._scores
        if self._vectors is None:
            return
        if is_filtered:
            own = chain(islice(index.newest(self._facts), 1000), islice(index.newest(self._notes), 1000))
            cosines = self._vectors.nearest(vector, 0, [*by_words, *own])
        else:
            cosines = self._vectors.nearest(vector, depth, by_words)
        by_words |= index.scores([key for key in cosines if key not in by_words], self._weights)
        scale = _WORDS_WEIGHT / (max(by_words.values(), default=0) or 1)
        fused = {key: max(0, cosines.get(key, 0)) + scale * score for key, score in by_words.items()}
        self._scores = {key: score for key, score in fused.items() if score > 0}

    def _follow_links(self) -> None:
        """A value that is itself a subject brings that subject's facts, ranked under the link to them."""
        view, scores = self._view, self._scores
        reached = [key for key in scores if isinstance(key, Place)]
        for _ in range(_HOPS):
            links, reached = sorted(reached, key=scores.__getitem__, reverse=True)[:_LINKS_FOLLOWED], []
            for link in links:
                for run in view.holding(link.record, [link.item]):
                    value = run.opener.claim.value
                    if isinstance(value, str) and len(value) < 512 and name_key(value) in view.state.subjects:
                        reached += self._reach(subject_tag(value), scores[link])

    def _reach(self, tag: str, by: float) -> Iterator[Place]:
        relevant = self._index.search(self._weights, _FACTS_A_LINK, [tag])
        for key in dict.fromkeys([*relevant, *islice(self._index.newest([tag]), _FACTS_A_LINK)]):
            own = self._scores.get(key, 0)
            if isinstance(key, Place) and own < by:
                self._scores[key] = own + _HOP_SHARE * (by - own)
                yield key

    def _raise_doubted(self) -> None:
        """A note that may change a fact is shown beside it, so the fact must come no later than the note."""
        state, scores = self._view.state, self._scores
        for note in [key for key in scores if isinstance(key, NoteRef) and key.about]:
            for claim in filter(None, map(state.claim_at, note.about)):
                place = Place(state.record_of(claim), Point(claim).item)
                if place in self._index and self._facts[0] in self._index.terms(place):
                    runs = self._view.holding(place.record, [place.item])
                    if any(note in self._view.doubts(place.record, run.support) for run in runs):
                        scores[place] = max(scores.get(place, 0), math.nextafter(scores[note], math.inf))

    def _overtakers(self, note: NoteRef) -> list[Key]:
        """What was said later on a note's topic, newest first. Hearsay can't overtake a direct word."""
        message, found = note.message, []
        for key, said, origin, kind in self._rivals:
            if said <= (message.said_at, message.position):
                break
            may = kind == message.kind and (origin is Origin.DIRECT or message.origin is not Origin.DIRECT)
            if may and self._statement(key).overtakes(self._statement(note)):
                found.append(key)
        return found

    @cached_property
    def _rivals(self) -> Sequence[tuple[Key, Said, Origin, str]]:
        rivals: list[tuple[Key, Said, Origin, str]] = []
        newest = self._index.newest(self._notes)
        for key in dict.fromkeys(islice(chain(self.hits, newest), _MOST_RIVALS)):
            if isinstance(key, NoteRef):
                if self._may_show(key):
                    message = key.message
                    rivals.append((key, (message.said_at, message.position), message.origin, message.kind))
            elif runs := self._view.holding(key.record, [key.item]):
                claim = runs[-1].support.claim
                rivals.append(
                    (key, (claim.said_at, claim.message or claim.position), claim.origin, "message")
                )
        return sorted(rivals, key=lambda rival: rival[1], reverse=True)

    def _statement(self, key: Key) -> Statement:
        if key not in self._statements:
            index, vectors = self._index, self._vectors
            self._statements[key] = Statement(
                sentence_of(self._view, key)[: _MOST_COMPARED * 8],
                {term: index.count(term) for term in index.terms(key)[:_MOST_COMPARED]},
                len(index),
                self._weights,
                self._scores.get(key, 0),
                vectors[key] if vectors and key in vectors else None,
            )
        return self._statements[key]
