"""Scores a space's facts and turns for one query, and drops the irrelevant ones."""

from collections.abc import Iterator, Mapping
from heapq import nlargest
from itertools import islice
from typing import NamedTuple, TypeVar

from troth._model import requests
from troth._model.entries import MessageEntry
from troth._model.limits import MAX_NAME_CHARS
from troth._model.times import to_local
from troth._recall.candidates import Candidates
from troth._recall.index import Document, RecallIndex, SlotItem, holding_at
from troth._recall.queries import FACT, Query, parse_query, slot_tag, subject_tag
from troth._recall.relevance import Relevance
from troth._recall.retired import without_amount
from troth._recall.turn_index import Conversation, conversation_of, day_of, said, speaker_of
from troth._state.view import View
from troth._text.matching import mentions
from troth._text.spellings import is_distinctive
from troth._text.terms import key_terms

K = TypeVar("K")

_TOKENS_A_LINE = 14  # of a short one
_MIN_DEPTH = 40
_MAX_SCORED = 2000

_SIMILAR = 0.35
"""The threshold for a semantic match, on a scale from the cosine of unrelated text (0) to identical (1)."""
_WEAK, _STRONG = 0.2, 0.35
"""The share of the best score that a turn needs if it passes the `Relevance` test, and if it fails it."""
_FLOOR = 0.3
"""The share of the best score of its kind that a fact or a turn must reach."""

# The shares of a match's score that go to the turns around it, by how much later they came.
_NEIGHBOURS = {-2: 0.15, -1: 0.25, 1: 0.4, 2: 0.25}
_NEIGHBOURS_OF_BEST = {**_NEIGHBOURS, 3: 0.12, 4: 0.1}
"""The best match reaches further, since a question is often settled a few turns after it's raised."""
_CONVERSATION = 0.5
_SPEAKER, _REPLY, _UNASKED_REPLY = 1.5, 1.3, 0.8
_SIMILARITY_WEIGHT = 1.0
_ON_THE_DAY, _SOON_AFTER, _DAYS_AFTER = 0.8, 0.4, 7

_LAST_RESORT_TURNS, _FACTS_CHECKED_BY_VALUE = 2, 8
_CONTEXT_SHARE = 0.6
_HOPS, _LINKS_FOLLOWED, _FACTS_A_LINK = 2, 3, 8


class Similarity(NamedTuple):
    """The cosine of each document with the query."""

    cosines: Mapping[Document, float]
    typical: float
    """The cosine with something unrelated, which differs from model to model."""


class Ranking:
    """Combines BM25, embeddings, dates, neighbouring turns and links between facts into one score."""

    def __init__(
        self, view: View, index: RecallIndex, request: requests.RecallQuery, candidates: Candidates
    ) -> None:
        self._view, self._index, self._bm25 = view, index, index.bm25
        self._request, self._candidates = request, candidates
        lines = request.budget // _TOKENS_A_LINE
        self.depth = max(_MIN_DEPTH, lines if request.limit is None else min(lines, 2 * request.limit))
        self.of_facts = [FACT] if request.subject is None else [subject_tag(request.subject)]

        self.query = self._parsed(request.query)
        earlier = map(self._parsed, candidates.before_the_query()) if self.query.is_vague else ()
        self._context = [query for query in earlier if query.asked]
        if not (self._context or self.query.asked or self.query.days or self.query.speakers):
            self.query = self.query.taken_literally()
        self.boosts: dict[str, float] = {}
        for age, query in reversed(list(enumerate([self.query, *self._context]))):
            self.boosts |= {term: boost * _CONTEXT_SHARE**age for term, boost in query.boosts.items()}
        self.weights = self._bm25.weights(self.boosts)
        self.matches: dict[Document, float] = self._bm25.search(self.weights, self.depth, self.of_facts)
        """The raw score of each hit, before the relevance cut-off."""
        self.matches.update(candidates.search(self.weights, self.depth).items())
        self.scores: dict[Document, float] = {}
        """The final scores of the relevant documents, best first."""

    def rank(self, similarity: Similarity | None) -> None:
        best = max(self.matches.values(), default=0) or 1
        matches = self.matches = {key: score / best for key, score in self.matches.items()}
        tests = [Relevance(query, self._bm25) for query in (self.query, *self._context[:3])]
        with_terms = ((key, set(self._candidates.terms(key))) for key in matches)
        relevant = {key for key, terms in with_terms if any(test.accepts(key, terms) for test in tests)}
        best_facts = islice((key for key in matches if isinstance(key, SlotItem)), _FACTS_CHECKED_BY_VALUE)
        relevant.update([key for key in best_facts if key not in relevant and self._is_named(key)])
        if similarity:
            relevant.update(self._add_similarity(matches, similarity))
        relevant.update(self._add_days(matches))
        if not relevant and self.query.is_about_oneself:
            relevant.update(self._closest_own_turns(tests[0]))

        strictness = 1 if self._request.limit is None else 0.3  # with a limit, the caller sets the cut-off
        facts = {key: matches[key] for key in matches if isinstance(key, SlotItem) and key in relevant}
        scores: dict[Document, float] = dict(
            _scaled(facts, max(facts.values(), default=0), _FLOOR * strictness)
        )
        if any(isinstance(key, MessageEntry) for key in relevant):
            turns = {key: score for key, score in matches.items() if isinstance(key, MessageEntry)}
            best = max(turns.values())
            least = {True: best * _WEAK * strictness, False: best * _STRONG * strictness}
            strong = [turn for turn, score in turns.items() if score >= least[turn in relevant]]
            sure = [turn for turn in strong if turn in relevant]
            others = [turn for turn in strong if turn not in relevant]
            # At most one unsure turn for each sure one, or the query's commonest word would fill the block.
            unsure = nlargest(self._request.limit or len(sure), others, turns.__getitem__)
            spread = self._with_neighbours({turn: turns[turn] for turn in (*sure, *unsure)})
            scores.update(_scaled(spread, best, _FLOOR * strictness))
        if self._request.subject is None:
            self._follow_links(scores)
        self.scores = dict(sorted(scores.items(), key=lambda pair: -pair[1]))

    def narrowed(self) -> Iterator[Document]:
        """The documents that pass the request's filters. A vector search over all might miss them."""
        if self._request.subject:
            yield from self._bm25.newest(self.of_facts)
        if self._candidates.wanted.is_set:
            yield from self._candidates.newest()

    def of_slot(self, predicate: str) -> Iterator[Document]:
        """All that a slot holds for any subject: the relevant first, and then the newest."""
        tag = slot_tag(predicate)
        if self._bm25.count(tag):
            yield from self._bm25.search(self.weights, self.depth, [tag])
            yield from self._bm25.newest([tag])

    def _is_named(self, slot_item: SlotItem) -> bool:
        """Whether the query names its value. "Can I drink on warfarin?" needs the medication."""
        values = (claim.value for claim in holding_at(self._view, slot_item) if isinstance(claim.value, str))
        names = (without_amount(value) or value for value in values if len(value) <= MAX_NAME_CHARS)
        return any(
            self.boosts.keys() >= {*key_terms(name)}
            and mentions(self._request.query, name)
            and is_distinctive(name)
            for name in names
        )

    def _closest_own_turns(self, test: Relevance) -> list[MessageEntry]:
        """A question often words an event differently from the turn that told of it: "buy" for "got"."""
        own = (key for key in self.matches if isinstance(key, MessageEntry) and key.role == "user")
        close = (turn for turn in own if test.nearly_accepts(set(self._candidates.terms(turn))))
        return nlargest(_LAST_RESORT_TURNS, close, self.matches.__getitem__)

    def _parsed(self, text: str) -> Query:
        latest = self._index.turns.latest
        today = to_local(self._view.instant, latest.offset if latest else 0).date()
        return parse_query(text, self._index.glossary, self._index.turns.speakers, today)

    def _add_similarity(self, matches: dict[Document, float], similarity: Similarity) -> Iterator[Document]:
        """Adds the embedding scores, and yields the documents that are similar enough to be relevant."""
        span = max(1 - similarity.typical, 1e-6)
        lifts = {key: (cosine - similarity.typical) / span for key, cosine in similarity.cosines.items()}
        best = max(max(lifts.values(), default=0), _SIMILAR)
        for key, lift in lifts.items():
            if isinstance(key, MessageEntry):
                own = key if key in matches else self._candidates.latest_copy(key)
                # The vector covers the whole turn, so the match may come from a hidden sentence.
                shown: Document | None = (
                    None
                    if own is None or (own not in matches and self._candidates.has_hidden_text(own))
                    else own
                )
            else:
                shown = key if self.of_facts[0] in self._bm25.terms(key) else None
            if shown is not None and lift > 0:
                matches[shown] = matches.get(shown, 0) + _SIMILARITY_WEIGHT * lift / best
                if lift >= _SIMILAR and (self.query.asked or self.query.speakers):
                    yield shown

    def _add_days(self, matches: dict[Document, float]) -> Iterator[Document]:
        """Adds to the scores of the days that the query names, and yields the turns that it selects."""
        query, best = self.query, max(matches.values(), default=0) or 1
        for rank, days in enumerate(query.days):
            first, last = days.first.toordinal(), days.last.toordinal()
            if query.asked and not days.is_past:
                continue
            # People also talk about an event in the days after it.
            until = last + _DAYS_AFTER if query.asked else last
            turns = self._index.turns.between(first, until)[-_MAX_SCORED:]
            own = self._bm25.scores(turns, self.weights)
            top = max(own.values(), default=0) or 1
            ordered = sorted(turns, key=lambda turn: (day_of(turn) > last, -own[turn], turn.role != "user"))
            for turn in islice(filter(self._candidates.allows, ordered), 2 * self.depth):
                is_on_the_day, is_a_match = (
                    day_of(turn) <= last,
                    bool(query.asked) and (turn in matches or own[turn] > 0),
                )
                if is_a_match or (is_on_the_day and (last - first < _DAYS_AFTER or not query.asked)):
                    lift = (_ON_THE_DAY if is_on_the_day else _SOON_AFTER) / (1 + rank) * best
                    matches[turn] = matches.get(turn, 0) + lift * (0.5 + 0.5 * own[turn] / top)
                    if is_on_the_day and (is_a_match or len(query.asked) <= 1):
                        yield turn

    def _with_neighbours(self, turns: Mapping[MessageEntry, float]) -> dict[MessageEntry, float]:
        """An answer often has none of the question's words, while the turns around it do."""
        spread, best = dict(turns), dict[Conversation, float]()
        highest = max(turns.values(), default=0)
        for turn, score in turns.items():
            if turn.thread is not None:
                best[conversation_of(turn)] = max(score, best.get(conversation_of(turn), 0))
            shares = _NEIGHBOURS_OF_BEST if score == highest else _NEIGHBOURS
            around = {
                step: one for step, one in self._index.turns.around(turn, max(shares)) if step in shares
            }
            # With no thread, only a change of speaker shows that turns belong together.
            if turn.thread is None:
                around = {
                    step: one
                    for step, one in around.items()
                    if abs(step) == 1 and speaker_of(one) != speaker_of(turn)
                }
            for step, other in around.items():
                is_its_reply = step == 1 and other.role == "assistant" and self.query.is_about_a_reply
                spread[other] = spread.get(other, 0) + score * shares[step] * (2 if is_its_reply else 1)
        scores = {
            turn: (score + _CONVERSATION * best.get(conversation_of(turn), 0)) * self._speaker_boost(turn)
            for turn, score in spread.items()
        }
        ordered = sorted(scores, key=lambda turn: (scores[turn], said(turn)), reverse=True)
        return {turn: scores[turn] for turn in islice(filter(self._candidates.allows, ordered), self.depth)}

    def _speaker_boost(self, turn: MessageEntry) -> float:
        if turn.role != "user":
            return _REPLY if self.query.is_about_a_reply else _UNASKED_REPLY
        return _SPEAKER if turn.speaker in self.query.speakers else 1

    def _follow_links(self, scores: dict[Document, float]) -> None:
        """If a fact's value is another subject ("manager = Ana"), boosts that subject's facts too."""
        reached = list(scores)
        for _ in range(_HOPS):
            best_first = sorted(reached, key=scores.__getitem__, reverse=True)
            links, reached = (
                islice((key for key in best_first if isinstance(key, SlotItem)), _LINKS_FOLLOWED),
                [],
            )
            for link in links:
                for key in self._linked_from(link):
                    if key not in reached and scores.get(key, 0) < scores[link]:
                        scores[key] = (self.matches.get(key, 0) + scores[link]) / 2
                        reached.append(key)

    def _linked_from(self, link: SlotItem) -> Iterator[Document]:
        for claim in holding_at(self._view, link):
            is_name = isinstance(claim.value, str) and len(claim.value) <= MAX_NAME_CHARS
            if is_name and self._bm25.count(tag := subject_tag(claim.value)):
                yield from self._bm25.search(self.weights, _FACTS_A_LINK, [tag])
                yield from islice(self._bm25.newest([tag]), _FACTS_A_LINK)


def _scaled(scores: Mapping[K, float], best: float, floor: float) -> Iterator[tuple[K, float]]:
    """Drops scores under `floor` times the highest, and rescales the rest so that the highest is `best`."""
    highest = max(scores.values(), default=0)
    return ((key, score * best / highest) for key, score in scores.items() if score >= floor * highest)
