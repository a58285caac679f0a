"""Scores a space's facts and turns for one query, and leaves out those that don't bear on it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from troth._model import requests
from troth._model.entries import MessageEntry
from troth._model.limits import MAX_NAME_CHARS
from troth._model.names import OWNER, name_key
from troth._model.times import SECOND, to_local
from troth._recall.catalogue import Catalogue, Key, Place, holding_at
from troth._recall.conversations import Conversation, conversation_of, day_of, said, voice_of
from troth._recall.queries import FACT, TURN, Query, parse_query, slot_tag, subject_tag
from troth._recall.visibility import Visibility
from troth._rules.succession import item_of
from troth._state.filters import TurnFilter
from troth._state.view import View
from troth._text.terms import key_terms, terms

_TOKENS_A_LINE = 14  # of a short one
_LEAST_DEPTH = 40
_MOST_SCORED = 2000

# What makes a match: a share of the query's weight, which is smaller where several words agree.
_COVERAGE = {1: 0.45, 2: 0.3, 3: 0.15}
_SIMILAR = 0.35
"""How far from a typical cosine towards 1 a match by meaning must be."""
_WEAK, _STRONG = 0.2, 0.35
"""The share of the best match that another needs: one that bears on the query by itself, and one that doesn't."""
_FLOOR = 0.3
"""The share of the best score that anything shown must reach."""

# The shares of a match's score that go to the turns around it, by how much later they came.
_NEIGHBOURS = {-2: 0.15, -1: 0.25, 1: 0.4, 2: 0.25}
_CONVERSATION = 0.5
_SPEAKER, _REPLY, _UNASKED_REPLY = 1.5, 1.3, 0.8
_MEANING = 1.0
_ON_THE_DAY, _SOON_AFTER, _DAYS_AFTER = 0.8, 0.4, 7

_CONTEXT_TURNS, _CONTEXT_SHARE = 4, 0.6
_SAME_SITTING = 6 * 3600 * SECOND
_HOPS, _LINKS_FOLLOWED, _FACTS_A_LINK = 2, 3, 8


class Nearness(NamedTuple):
    """An embedder's view of the query."""

    cosines: Mapping[Key, float]
    typical: float
    """The cosine with something unrelated, which differs from model to model."""


class Ranking:
    def __init__(
        self,
        view: View,
        catalogue: Catalogue,
        request: requests.Recall,
        wanted: TurnFilter,
        visibility: Visibility,
    ) -> None:
        self._view, self._catalogue, self._index = view, catalogue, catalogue.index
        self._request, self._wanted, self._visibility = request, wanted, visibility
        lines = request.budget // _TOKENS_A_LINE
        self.depth = max(_LEAST_DEPTH, lines if request.limit is None else min(lines, 2 * request.limit))
        self.of_facts = [FACT] if request.subject is None else [subject_tag(request.subject)]
        self._subject_terms = (
            [] if name_key(request.subject or OWNER) == OWNER else key_terms(request.subject or "")
        )

        self.query = self._parsed(request.query)
        self._context = list(map(self._parsed, self._turns_before())) if self.query.is_vague else []
        self._context = [query for query in self._context if query.asked]
        boosts: dict[str, float] = {}
        for age, query in reversed(list(enumerate(self._context, 1))):
            boosts |= {term: boost * _CONTEXT_SHARE**age for term, boost in query.boosts.items()}
        self.boosts = boosts | dict(self.query.boosts)
        self.weights = self._index.weights(self.boosts)
        self.matches: dict[Key, float] = self._index.search(self.weights, self.depth, self.of_facts)
        """By their own words and meaning, whether or not that is enough to show them."""
        self.matches.update(self._matching_turns().items())
        self.scores: dict[Key, float] = {}
        """What bears on the query, best first."""

    @property
    def wants_everything(self) -> bool:
        """No query, or one such as "What do you know about me?"."""
        query = self.query
        is_about_me = query.is_vague and not query.asked and query.is_personal and not self._context
        return not self._request.query.strip() or (is_about_me and "about" in self._request.query.lower())

    def rank(self, nearness: Nearness | None) -> None:
        best = max(self.matches.values(), default=0) or 1
        matches = {key: score / best for key, score in self.matches.items()}
        relevant = {key for key in matches if self._bears(key)}
        if nearness:
            relevant.update(self._add_meaning(matches, nearness))
        relevant.update(self._add_days(matches))
        self.matches = matches
        if not relevant:
            return
        strictness = 1 if self._request.limit is None else 0.3  # a limit says itself how many are wanted
        turns = {key: score for key, score in matches.items() if isinstance(key, MessageEntry)}
        scores: dict[Key, float] = {
            key: matches[key] for key in matches if isinstance(key, Place) and key in relevant
        }
        if any(isinstance(key, MessageEntry) for key in relevant):
            best = max(turns.values()) * strictness
            turns = {
                turn: score
                for turn, score in turns.items()
                if score >= best * (_WEAK if turn in relevant else _STRONG)
            }
            spread = self._with_neighbours(turns)
            scale = max(turns.values()) / max(spread.values(), default=1)
            scores.update({turn: score * scale for turn, score in spread.items()})
        floor = _FLOOR * strictness * max(scores.values(), default=0)
        scores = {key: score for key, score in scores.items() if score >= floor}
        if self._request.subject is None:
            self._follow_doubts(scores)
            self._follow_links(scores)
        self.scores = dict(sorted(scores.items(), key=lambda pair: -pair[1]))

    def allows(self, turn: MessageEntry) -> bool:
        if self._subject_terms and name_key(turn.speaker or "") != name_key(self._request.subject or ""):
            if turn not in self._index or not {*self._index.terms(turn)}.issuperset(self._subject_terms):
                return False
        return self._visibility.allows(turn)

    def filtered(self) -> Iterator[MessageEntry]:
        """The turns that pass the request's filters, newest first."""
        thread = self._wanted.thread
        turns = (
            self._catalogue.turns.newest()
            if thread is None
            else reversed(self._view.state.threads.get(thread, ()))
        )
        return (turn for turn in turns if self._wanted.passes(turn) and turn in self._index)

    def narrowed(self) -> Iterator[Key]:
        """What a filter or a subject leaves, which may be far from the nearest of all."""
        if self._request.subject:
            yield from self._index.newest(self.of_facts)
        if self._wanted.is_set:
            yield from self.filtered()

    def of_slot(self, predicate: str) -> Iterator[Key]:
        """All that a slot holds for any subject: the relevant first, and then the newest."""
        tag = slot_tag(predicate)
        if self._index.count(tag):
            yield from self._index.search(self.weights, self.depth, [tag])
            yield from self._index.newest([tag])

    def _parsed(self, text: str) -> Query:
        latest = self._catalogue.turns.latest
        today = to_local(self._view.instant, latest.offset if latest else 0).date()
        return parse_query(text, self._catalogue.glossary, self._catalogue.turns.speakers, today)

    def _turns_before(self) -> list[str]:
        """What a vague query follows, newest first: from the request, or else from the conversation under way."""
        query, latest = self._request.query.strip(), self._catalogue.turns.latest
        texts = [text for text in self._request.seen if text.strip() != query]
        if self._wanted.thread is not None:
            latest = next(self.filtered(), None)
        elif latest and self._view.now - latest.said_at > _SAME_SITTING:
            latest = None
        # A request with nothing else in it opens a conversation, unless the caller only sends the last turn.
        if latest and not texts and (latest.text.strip() == query or not self._request.seen):
            turns = [*self._view.state.turns_before(latest, _CONTEXT_TURNS), latest]
            texts = [turn.text for turn in turns if turn.text.strip() != query and self._visibility.of(turn)]
        return texts[::-1][:_CONTEXT_TURNS] if query else []

    def _matching_turns(self) -> dict[MessageEntry, float]:
        index, weights = self._index, self.weights
        if self._wanted.is_set:
            has_a_term = (
                turn for turn in self.filtered() if not weights.keys().isdisjoint(index.terms(turn))
            )
            return self._allowed(index.scores(islice(has_a_term, 10 * _MOST_SCORED), weights), copies=False)
        for depth in (self.depth, 5 * self.depth):  # the best may all be hidden
            hits = index.search(weights, depth, [TURN, *self._subject_terms])
            found = self._allowed(hits, copies=True)
            if len(hits) < depth or 2 * len(found) >= self.depth:
                break
        return found

    def _allowed(self, hits: Mapping[Key, float], copies: bool) -> dict[MessageEntry, float]:
        """The best that may be shown. A match in a sentence that is left out doesn't count."""
        found: dict[MessageEntry, float] = {}
        for key in sorted(hits, key=hits.__getitem__, reverse=True):
            if (
                len(found) < self.depth
                and isinstance(key, MessageEntry)
                and (turn := self._newest_copy(key, copies))
            ):
                share = (
                    self._weigh(self._terms(turn)) / self._weigh(self._index.terms(key))
                    if hits[key] and self._is_cut(turn)
                    else 1
                )
                if share:
                    found[turn] = hits[key] * share
        return found

    def _newest_copy(self, turn: MessageEntry, copies: bool = True) -> MessageEntry | None:
        return next(
            filter(self.allows, islice(self._catalogue.turns.copies(turn), 50) if copies else [turn]), None
        )

    def _is_cut(self, turn: MessageEntry) -> bool:
        visible = self._visibility.of(turn)
        return bool(visible and visible.hidden)

    def _terms(self, key: Key) -> Iterable[str]:
        if isinstance(key, Place) or not self._is_cut(key):
            return self._index.terms(key)
        return key_terms(self._visibility.text_of(key))

    def _weigh(self, its_terms: Iterable[str]) -> float:
        return math.fsum(map(self.weights.__getitem__, self.weights.keys() & its_terms))

    def _bears(self, key: Key) -> bool:
        its_terms = set(self._terms(key))
        return any(self._answers(key, its_terms, query) for query in (self.query, *self._context[:2]))

    def _answers(self, key: Key, its_terms: set[str], query: Query) -> bool:
        matched = [word for word in query.asked if not its_terms.isdisjoint(word)]
        if not matched:
            is_theirs = isinstance(key, MessageEntry) and key.speaker in query.speakers
            return (
                not query.asked
                and not query.days
                and (is_theirs or (isinstance(key, Place) and key.record.subject in query.speakers))
            )
        if not query.anchors.isdisjoint(its_terms):
            return True
        if isinstance(key, Place):
            is_named = key.record.subject in query.speakers or (
                query.is_personal and subject_tag(OWNER) in its_terms
            )
            slot = {
                *terms(key.record.predicate),
                slot_tag(self._view.rules.predicate_key(key.record.predicate)),
            }
            if is_named and any(not slot.isdisjoint(word) for word in matched):
                return True
        elif key.speaker in query.speakers:
            return True
        if len(matched) == 1 and not all(map(self._index.count, query.anchors)):
            return False  # it's about something that is stored nowhere
        share = math.fsum(map(self._rarity, matched)) / math.fsum(map(self._rarity, query.asked))
        return share >= _COVERAGE.get(len(matched), 0)

    def _rarity(self, word: tuple[str, ...]) -> float:
        """A word that is stored nowhere counts as the rarest."""
        return self._index.rarity(max(word, key=self._index.count))

    def _add_meaning(self, matches: dict[Key, float], nearness: Nearness) -> Iterator[Key]:
        """Adds to the scores, and yields what is near enough to count as a match."""
        span = max(1 - nearness.typical, 1e-6)
        lifts = {key: (cosine - nearness.typical) / span for key, cosine in nearness.cosines.items()}
        best = max(max(lifts.values(), default=0), _SIMILAR)
        for key, lift in lifts.items():
            if isinstance(key, MessageEntry):
                own = key if key in matches else self._newest_copy(key)
                # The vector is of the whole turn, so it may be near for what is left out.
                shown: Key | None = None if own is None or (own not in matches and self._is_cut(own)) else own
            else:
                shown = key if self.of_facts[0] in self._index.terms(key) else None
            if shown is not None and lift > 0:
                matches[shown] = matches.get(shown, 0) + _MEANING * lift / best
                if lift >= _SIMILAR and not (self.query.is_vague and not self.query.asked):
                    yield shown

    def _add_days(self, matches: dict[Key, float]) -> Iterator[Key]:
        """Adds to the scores of the days that the query names, and yields the turns that it selects."""
        query, best = self.query, max(matches.values(), default=0) or 1
        for rank, days in enumerate(query.days):
            first, last = days.first.toordinal(), days.last.toordinal()
            # People tell of a day on the days after it, too.
            turns = self._catalogue.turns.between(first, last + (_DAYS_AFTER if query.asked else 0))[
                -_MOST_SCORED:
            ]
            if query.asked and not days.is_past:
                continue
            own = self._index.scores(turns, self.weights)
            top = max(own.values(), default=0) or 1
            ordered = sorted(turns, key=lambda turn: (day_of(turn) > last, -own[turn], turn.role != "user"))
            for turn in islice(filter(self.allows, ordered), 2 * self.depth):
                is_on_the_day, is_a_match = day_of(turn) <= last, turn in matches or own[turn] > 0
                if is_a_match or (is_on_the_day and (last - first < _DAYS_AFTER or not query.asked)):
                    lift = (_ON_THE_DAY if is_on_the_day else _SOON_AFTER) / (1 + rank) * best
                    matches[turn] = matches.get(turn, 0) + lift * (0.5 + 0.5 * own[turn] / top)
                    if is_on_the_day and (is_a_match or len(query.asked) <= 1):
                        yield turn

    def _with_neighbours(self, turns: Mapping[MessageEntry, float]) -> dict[MessageEntry, float]:
        """An answer often has none of the question's words, while the turns around it do."""
        spread, best = dict(turns), dict[Conversation, float]()
        for turn, score in turns.items():
            if turn.thread is not None:
                best[conversation_of(turn)] = max(score, best.get(conversation_of(turn), 0))
            around = dict(self._catalogue.turns.around(turn, 2))
            # With no thread, only a change of speaker shows that turns belong together.
            if turn.thread is None:
                around = {
                    step: one
                    for step, one in around.items()
                    if abs(step) == 1 and voice_of(one) != voice_of(turn)
                }
            for step, other in around.items():
                is_its_reply = step == 1 and other.role == "assistant" and turn.role == "user"
                spread[other] = spread.get(other, 0) + score * (
                    2 * _NEIGHBOURS[step]
                    if is_its_reply and self.query.is_about_a_reply
                    else _NEIGHBOURS[step]
                )
        scores = {
            turn: (score + _CONVERSATION * best.get(conversation_of(turn), 0)) * self._voice(turn)
            for turn, score in spread.items()
        }
        ordered = sorted(scores, key=lambda turn: (scores[turn], said(turn)), reverse=True)
        return {turn: scores[turn] for turn in islice(filter(self.allows, ordered), self.depth)}

    def _voice(self, turn: MessageEntry) -> float:
        if turn.role != "user":
            return _REPLY if self.query.is_about_a_reply else _UNASKED_REPLY
        return _SPEAKER if turn.speaker in self.query.speakers else 1

    def _follow_doubts(self, scores: dict[Key, float]) -> None:
        """A turn that may change a fact brings that fact along."""
        state = self._view.state
        for turn in (
            [key for key in scores if isinstance(key, MessageEntry) and key in self.matches]
            if state.doubts
            else ()
        ):
            for note in state.notes.get(turn.position, ()):
                for claim in filter(None, map(state.claim_at, note.about)):
                    if (place := Place(state.record_of(claim), item_of(claim))) in self._index:
                        scores[place] = max(scores.get(place, 0), scores[turn] * 0.9)

    def _follow_links(self, scores: dict[Key, float]) -> None:
        """A value that is itself a subject lifts that subject's facts halfway to the link's own score."""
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
                        scores[key] = (self.matches.get(key, 0) + scores[link]) / 2
                        reached.append(key)

    def _linked_from(self, link: Place) -> Iterator[Key]:
        for claim in holding_at(self._view, link):
            is_name = isinstance(claim.value, str) and len(claim.value) <= MAX_NAME_CHARS
            if is_name and self._index.count(tag := subject_tag(claim.value)):
                yield from self._index.search(self.weights, _FACTS_A_LINK, [tag])
                yield from islice(self._index.newest([tag]), _FACTS_A_LINK)
