"""The order in which one query meets a space's facts and notes."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import chain, islice
from operator import attrgetter
from typing import NamedTuple

from troth._model import requests
from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.enums import Origin
from troth._model.limits import MAX_NAME_CHARS
from troth._model.names import OWNER, name_key, value_text
from troth._providers.vectors import Vector, VectorTable
from troth._recall.catalogue import Catalogue, Key, Place, holding_at, sentence_of
from troth._recall.queries import FACT, NOTE, WORK, slot_tag, subject_boosts, subject_tag
from troth._recall.retired import Said
from troth._recall.threads import Statement, Topics, reports_a_change, topic_terms
from troth._rules.succession import item_of
from troth._state.space import NoteRef
from troth._state.view import View
from troth._text.terms import key_terms, terms

_TOKENS_A_LINE = 14  # of a short one
_WORDS_WEIGHT = 0.25
"""What the best match by words adds to a cosine."""
_HOPS = 2
_LINKS_FOLLOWED = 3
_FACTS_A_LINK = 8
_RECENT_WORK = 8
_MOST_OF_A_SUBJECT = 1000
_MOST_RIVALS = 40
_FACTS_QUESTIONED = 3


class Rival(NamedTuple):
    """A fact or a note that may have overtaken a note."""

    key: Key
    said: Said
    origin: Origin
    kind: str
    statement: Statement


class Ranking:
    def __init__(
        self, view: View, catalogue: Catalogue, request: requests.Recall, vector: "Vector | None"
    ) -> None:
        self._view, self._catalogue, self._index = view, catalogue, catalogue.index
        self._history = request.history
        self._vectors = catalogue.meanings.table if vector and catalogue.meanings else None
        subject, lines = request.subject, request.budget // _TOKENS_A_LINE
        self._facts = [FACT] if subject is None else [subject_tag(subject)]
        self._notes = [NOTE] if subject is None or name_key(subject) == OWNER else [NOTE, *terms(subject)]
        self._overtakers: dict[NoteRef, Key | None] = {}
        self._showable: dict[NoteRef, bool] = {}

        self.depth = max(_MOST_RIVALS, lines if request.limit is None else min(lines, 2 * request.limit))
        self.boosts = subject_boosts(request.query) | catalogue.glossary.boosts(request.query)
        self._weights = self._index.weights(self.boosts)
        self._topics = Topics(self._weights, self._index.count, len(self._index))
        self._scores = self._index.search(self._weights, self.depth, self._facts)
        self._scores |= self._index.search(self._weights, self.depth, self._notes)
        exact = []
        if vector and self._vectors:
            exact = self._best_exact_matches(request.query)
            self._add_meaning(self._vectors, vector, subject)
        if subject is None:
            if view.state.doubts:
                self._follow_doubts()
            self._follow_links()
        self.hits = sorted(self._scores, key=self._scores.__getitem__, reverse=True)
        if exact:
            self.hits.sort(key=set(exact).__contains__, reverse=True)

    def in_order(self) -> Iterator[Key]:
        """The hits, and then the rest, newest first. A key may come twice."""
        newest = self._index.newest
        work = islice(newest([WORK, *self._notes]), _RECENT_WORK)
        return chain(self.hits, work, newest(self._facts), islice(newest(self._notes), 2 * self.depth))

    def all_places(self, most: int) -> list[Place]:
        """Newest first, or none if there are more than `most`."""
        if self._index.count(self._facts[0]) > most:
            return []
        return [key for key in self._index.newest(self._facts) if isinstance(key, Place)]

    def with_latest(self, note: NoteRef) -> list[Key]:
        """A note, after the last word on its topic: the rest of a long thread mustn't crowd the note out."""
        if not self.may_show(note):
            return []
        latest: Key = note
        while isinstance(latest, NoteRef) and (later := self._overtaker(latest)):
            latest = later
        return [latest, note]

    def news(self) -> dict[Place, NoteRef]:
        """For the facts that best answer the query, a later note that seems to change them."""
        news = {}
        for place in self.hits[:_FACTS_QUESTIONED] if self._index.count(NOTE) else ():
            if isinstance(place, Place) and (claims := holding_at(self._view, place)):
                value = value_text(claims[-1].value)
                notes = (rival for rival in self._rivals.values() if isinstance(rival.key, NoteRef))
                for note in self._later_than(self._rivals[place], notes):
                    if isinstance(note, NoteRef) and reports_a_change(note.text, value):
                        news[place] = note
                        break
        return news

    def threaded(self, notes: Collection[NoteRef]) -> list[NoteRef]:
        """The same notes, with those on one topic together, and newest first."""
        placed: dict[NoteRef, None] = {}
        shown = [rival for key, rival in self._rivals.items() if key in notes] if notes else []
        shown.sort(key=attrgetter("said"), reverse=True)

        def place(note: NoteRef) -> None:
            if note not in placed and self._overtaker(note):
                for later in self._later_than(
                    self._as_rival(note), (rival for rival in shown if rival.key not in placed)
                ):
                    assert isinstance(later, NoteRef)
                    place(later)
            placed[note] = None

        for note in notes:
            place(note)
        return list(placed)

    def of_slot(self, predicate: str) -> Iterable[Key]:
        """All that a slot holds for any subject: the relevant first, and then the newest."""
        index, tag = self._index, slot_tag(predicate)
        if not index.count(tag):
            return ()
        hits = (key for key in self.hits if tag in index.terms(key))
        return chain(hits, index.search(self._weights, self.depth, [tag]), index.newest([tag]))

    def may_show(self, note: NoteRef) -> bool:
        if note not in self._showable:
            view = self._view
            self._showable[note] = (
                note.message.said_at <= view.instant
                and view.is_served(note.message, note.start)
                and (self._history or not self._catalogue.is_outdated(note))
            )
        return self._showable[note]

    def is_earlier(self, note: NoteRef) -> bool:
        return bool(self._overtaker(note)) or (self._history and self._catalogue.is_outdated(note))

    def _best_exact_matches(self, query: str) -> list[Key]:
        """Embedders blur names and numbers, so the best match keeps its place if it has every word asked."""
        asked, best = set(key_terms(query)), max(self._scores.values(), default=0)
        top = (key for key, score in self._scores.items() if score == best)
        return [key for key in top if asked and asked.issubset(self._index.terms(key))]

    def _add_meaning(self, vectors: VectorTable[Key], vector: Vector, subject: str | None) -> None:
        index, by_words = self._index, self._scores
        if subject is None:
            cosines = vectors.nearest(vector, self.depth, also=by_words)
        else:
            own = (islice(index.newest(having), _MOST_OF_A_SUBJECT) for having in (self._facts, self._notes))
            cosines = vectors.nearest(vector, 0, also=chain(by_words, *own))
        by_words |= index.scores([key for key in cosines if key not in by_words], self._weights)
        scale = _WORDS_WEIGHT / (max(by_words.values(), default=0) or 1)
        fused = {key: max(0, cosines.get(key, 0)) + scale * score for key, score in by_words.items()}
        self._scores = {key: score for key, score in fused.items() if score > 0}

    def _follow_doubts(self) -> None:
        state = self._view.state
        for note in [key for key in self._scores if isinstance(key, NoteRef) and key.about]:
            for claim in filter(None, map(state.claim_at, note.about)):
                if (place := Place(state.record_of(claim), item_of(claim))) in self._index:
                    self._scores[place] = max(self._scores.get(place, 0), self._scores[note] / 2)

    def _follow_links(self) -> None:
        """A value that is itself a subject lifts that subject's facts halfway to the link's own score."""
        scores = self._scores
        reached = list(scores)
        for _ in range(_HOPS):
            best_first = sorted(reached, key=scores.__getitem__, reverse=True)
            links, reached = (
                islice((key for key in best_first if isinstance(key, Place)), _LINKS_FOLLOWED),
                [],
            )
            for link in links:
                for key in self._linked_from(link):
                    if key not in reached and scores.get(key, 0) < scores[link]:
                        scores[key] = (scores.get(key, 0) + scores[link]) / 2
                        reached.append(key)

    def _linked_from(self, link: Place) -> Iterator[Key]:
        for claim in holding_at(self._view, link):
            is_name = isinstance(claim.value, str) and len(claim.value) <= MAX_NAME_CHARS
            if is_name and self._index.count(tag := subject_tag(claim.value)):
                yield from self._index.search(self._weights, _FACTS_A_LINK, [tag])
                yield from islice(self._index.newest([tag]), _FACTS_A_LINK)

    def _overtaker(self, note: NoteRef) -> Key | None:
        """The most relevant of what was said later on a note's topic."""
        if note not in self._overtakers:
            self._overtakers[note] = next(self._later_than(self._as_rival(note), self._rivals.values()), None)
        return self._overtakers[note]

    def _as_rival(self, note: NoteRef) -> Rival:
        return self._rivals.get(note) or self._rival(note, note.message, note.message.position)

    def _later_than(self, earlier: Rival, rivals: Iterable[Rival]) -> Iterator[Key]:
        """Those on its topic that were said later. Hearsay can't overtake a direct word."""
        _, said, origin, kind, statement = earlier
        for rival in rivals:
            if (
                rival.said > said
                and rival.kind == kind
                and (rival.origin is Origin.DIRECT or origin is not Origin.DIRECT)
                and self._topics.overtakes(rival.statement, statement)
                and (isinstance(rival.key, Place) or self.may_show(rival.key))
            ):
                yield rival.key

    @cached_property
    def _rivals(self) -> Mapping[Key, Rival]:
        """The most relevant first, and of equals the newest."""
        rivals = []
        for key in dict.fromkeys(islice(chain(self.hits, self._index.newest(self._notes)), _MOST_RIVALS)):
            if isinstance(key, NoteRef):
                rivals.append(self._rival(key, key.message, key.message.position))
            elif claims := holding_at(self._view, key):
                claim = claims[-1]
                rivals.append(self._rival(key, claim, claim.quote[0] if claim.quote else claim.position))
        rivals.sort(key=attrgetter("statement.relevance", "said"), reverse=True)
        return {rival.key: rival for rival in rivals}

    def _rival(self, key: Key, entry: MessageEntry | ClaimEntry, position: int) -> Rival:
        vectors = self._vectors
        statement = Statement(
            partial(sentence_of, self._view, key),
            topic_terms(self._index.terms(key)),
            self._scores.get(key, 0),
            vectors[key] if vectors and key in vectors else None,
        )
        kind = entry.kind if isinstance(entry, MessageEntry) else "message"
        return Rival(key, (entry.said_at, position), entry.origin, kind, statement)
