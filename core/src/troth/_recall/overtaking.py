"""Finds the turns that a later statement on the same topic has made out of date ("overtaken").

A wrong mark tells the model to distrust something true, so similarity isn't enough: the later one must also
give another value, or say that something changed.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

from troth._cached import cached_property
from troth._model.entries import MessageEntry
from troth._model.enums import Origin
from troth._model.names import OWNER, name_key, value_text
from troth._recall.index import Document, RecallIndex, SlotItem, holding_at
from troth._recall.queries import CHAT_TERMS, Query
from troth._recall.retired import SaidOrder
from troth._recall.turn_index import said, speaker_of
from troth._recall.visibility import Visibility
from troth._state.view import View
from troth._text.sentences import sentences
from troth._text.terms import key_terms, names

_CHANGE = re.compile(
    r"\b(?:now|nowadays|these days|any ?more|no longer|instead|actually|moved|switched|changed|replaced"
    r"|upgraded|downgraded|rescheduled|cancell?ed|(?:shifted|pushed|postponed) (?:\w+ )?to)\b",
    re.IGNORECASE,
)
_NEWS = re.compile(r"\b(?:just|new|recent(?:ly)?|finally|already|so far|currently|latest)\b", re.IGNORECASE)
_NUMBER = r"\d+(?:[.,:/-]\d+)*|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty|dozen"
_PERIOD = "minute|hour|day|week|fortnight|month|year"
_VALUE = re.compile(
    rf"""(?<![\w.])(?:
        (?P<sign>[$€£¥]?)(?P<amount>{_NUMBER})(?:st|nd|rd|th)?(?![\d])(?:[\ -]?(?P<unit>[^\W\d_]+))?
      | (?P<one>an?|one|every|each)\ (?P<period>{_PERIOD})\b
      | (?P<often>once|twice|half|daily|weekly|monthly|second|third|fourth|fifth)\b
      | (?P<day>(?:mon|tues|wednes|thurs|fri|satur|sun)day)s?\b )""",
    re.VERBOSE | re.IGNORECASE,
)
_ASKS_AN_AMOUNT = re.compile(
    r"\b(?:how (?:many|much|long|often|old|far|big)|what (?:time|day)|when)\b", re.IGNORECASE
)
_ITSELF, _YOU = re.compile(r"\b(?:i|my)\b", re.IGNORECASE), re.compile(r"\byour?\b", re.IGNORECASE)
_SHORT_QUESTION = 120
_AS_RELEVANT = 0.5
_MAX_COMPARED = 24
_MAX_SENTENCES = 4
_MAX_TEXT_LENGTH = 3000
_PADDING = 100
"""Smooths the IDF. In a small space, the words that two turns share would otherwise weigh almost nothing."""


class _Assertion(NamedTuple):
    """One sentence, or a fact."""

    topic: frozenset[str]
    values: frozenset[tuple[str, str]]
    """Its amounts and weekdays, each with its unit."""
    names: frozenset[str]
    weight: float
    """The summed IDF of `topic`."""
    opening: str | None
    """Its first key term, which is usually its subject."""
    has_change_word: bool
    has_news_word: bool


@dataclass
class _Content:
    """What a turn or a fact says. Splitting it into statements is slow, and seldom needed."""

    when: SaidOrder
    is_direct: bool
    text: str
    answers: frozenset[str]
    """The words of the query that it has."""
    statements: list[_Assertion] | None = None

    @cached_property
    def has_values(self) -> bool:
        return bool(_VALUE.search(self.text))

    @cached_property
    def has_change_word(self) -> bool:
        return bool(_CHANGE.search(self.text))


class Overtaking:
    """Compares the best matches of one recall with each other."""

    def __init__(
        self,
        view: View,
        index: RecallIndex,
        visibility: Visibility,
        query: Query,
        text: str,
        matches: Mapping[Document, float],
        rivals: Iterable[Document],
    ) -> None:
        """`rivals` are what may overtake, the most relevant first."""
        self._view, self._bm25, self._visibility = view, index.bm25, visibility
        self._weights: dict[str, float] = {}
        self._asked = {word[0]: self._weight(word[0]) for word in query.asked if self._bm25.count(word[0])}
        self._known: dict[Document, _Content | None] = {}
        self._later: dict[MessageEntry, Document | None] = {}
        self._asks_an_amount = bool(_ASKS_AN_AMOUNT.search(text))
        self._matches = matches
        self._asked_values = frozenset(map(_value_of, _VALUE.finditer(text[:_MAX_TEXT_LENGTH])))
        """In "my time in the 5K", the 5 is the subject and not the answer."""
        self._marked: set[MessageEntry] = set()
        self._rivals = {key: matches.get(key, 0) for key in islice(dict.fromkeys(rivals), _MAX_COMPARED)}

    def overtaker(self, turn: MessageEntry) -> Document | None:
        if turn not in self._later:
            self._later[turn] = next(self._later_than(turn), None)
        return self._later[turn]

    def mark(self, turn: MessageEntry) -> None:
        """For a turn that is known to be out of date."""
        self._marked.add(turn)

    def is_overtaken(self, turn: MessageEntry) -> bool:
        return turn in self._marked or self.overtaker(turn) is not None

    def _later_than(self, turn: MessageEntry) -> Iterator[Document]:
        score, earlier = self._matches.get(turn, 0), self._content(turn)
        assert earlier is not None
        earlier_terms = set(self._bm25.terms(turn)[:-1]) - CHAT_TERMS
        own = earlier_terms & self._asked.keys() or earlier_terms
        # With none of the query's words stored, a score can only be an embedder's.
        by_meaning = 0 if self._asked else min(1, score)
        asked = self._weigh(earlier.answers)
        share = by_meaning or asked / (math.fsum(self._asked.values()) or 1)
        for key, its_score in self._rivals.items():
            if its_score < _AS_RELEVANT * score or (
                isinstance(key, MessageEntry) and not _may_follow(key, turn)
            ):
                continue
            later = self._content(key) if by_meaning or not own.isdisjoint(self._bm25.terms(key)) else None
            # Pasted or inferred text never overtakes what a person said.
            if later and later.when > earlier.when and (later.is_direct or not earlier.is_direct):
                kept = self._weigh(earlier.answers & later.answers) / (asked or 1)
                # With an embedder, the scores also count what is said in other words.
                kept = max(kept, 0.8 * min(1, its_score / self._matches.get(turn, math.inf)))
                fit = kept * share
                is_close = kept >= 0.75 and fit >= 0.6
                if is_close or later.has_change_word or (earlier.has_values and later.has_values):
                    pairs = product(self._statements(key, later), self._statements(turn, earlier))
                    if any(self._overtakes(new, old, kept, fit) for new, old in pairs):
                        yield key

    def _overtakes(self, new: _Assertion, old: _Assertion, kept: float, fit: float) -> bool:
        """`fit` is the share of the query that both match. `kept` is the share of the old one's matches."""
        shared, removed, added = new.topic & old.topic, old.topic - new.topic, new.topic - old.topic
        has_other_name = bool(old.names & removed and new.names & added)
        if (
            has_other_name
            and not (old.names & removed).isdisjoint(self._asked)
            and not new.has_change_word
            and not (new.names & old.names)
        ):
            return False  # "Ben's desk is upstairs" says nothing about Ada's desk
        similarity = self._weigh(shared) / math.sqrt(new.weight * old.weight) if shared else 0
        old_values, new_values = old.values - new.values, new.values - old.values
        if old_values and new_values:
            is_same_unit = not {unit for _, unit in old_values if unit}.isdisjoint(
                unit for _, unit in new_values
            )
            if similarity >= 0.6 or (is_same_unit and similarity >= 0.4):
                return True
            is_asked = not shared.isdisjoint(self._asked)
            if not is_same_unit:
                return is_asked and self._asks_an_amount and kept >= 0.75 and fit >= 0.5
            signs = is_asked + self._asks_an_amount + (new.has_change_word or new.has_news_word)
            return kept >= 0.35 and fit >= (1, 0.4, 0.25, 0.2)[signs]
        if not (shared and removed and added):
            return False
        if new.has_change_word:
            return similarity >= 0.4 or (
                kept >= 0.75 and fit >= 0.5 and (has_other_name or (similarity >= 0.2 and len(shared) > 1))
            )
        if has_other_name and new.has_news_word:
            return kept >= 0.75 and fit >= 0.6 and len(shared.intersection(self._asked)) > 1
        # The same words with another ending: "The capital is Ghent", "The capital is Bruges".
        if old.opening not in shared:
            return False
        is_short = max(len(removed), len(added)) <= (4 if has_other_name else 2)
        return is_short and kept >= 0.99 and fit >= 0.6 and len(shared) > (1 if has_other_name else 2)

    def _content(self, key: Document) -> _Content | None:
        if key not in self._known:
            self._known[key] = self._of_fact(key) if isinstance(key, SlotItem) else self._of_turn(key)
        return self._known[key]

    def _of_turn(self, turn: MessageEntry) -> _Content:
        text = self._visibility.text_of(turn)[:_MAX_TEXT_LENGTH]
        its_terms = self._bm25.terms(turn) if text == turn.text and not turn.tags else key_terms(text)
        return _Content(
            said(turn), turn.origin is Origin.DIRECT, text, frozenset(self._asked.keys() & its_terms)
        )

    def _of_fact(self, slot_item: SlotItem) -> _Content | None:
        claims = holding_at(self._view, slot_item)
        if not claims or slot_item.record.is_list:
            return None
        claim, record = claims[-1], slot_item.record
        subject = "" if name_key(record.subject) == OWNER else record.subject
        text = f"the {subject} {record.predicate} is {value_text(claim.value)[:_MAX_TEXT_LENGTH]}"
        when = (claim.said_at, claim.quote[0] if claim.quote else claim.position)
        statement = self._statement(text)
        answers = statement.topic.intersection(self._asked)
        return _Content(when, claim.origin is Origin.DIRECT, text, answers, [statement])

    def _statements(self, key: Document, content: _Content) -> list[_Assertion]:
        """The few sentences that are most about the query."""
        if content.statements is None:
            text, answers = content.text, content.answers
            texts = [text[start:end] for start, end in sentences(text)]
            if isinstance(key, MessageEntry) and key.role == "assistant":
                # The user's news can't change what the assistant says of itself.
                texts = [one for one in texts if _YOU.search(one) or not _ITSELF.search(one)]
            found = [
                self._statement(one)
                for one in texts
                if not (one.endswith("?") and len(one) < _SHORT_QUESTION)
            ]
            if answers:
                found = [one for one in found if one.topic & answers or (one.values and self._asks_an_amount)]
                found.sort(key=lambda one: (not one.values, -self._weigh(one.topic & answers)))
            content.statements = found[:_MAX_SENTENCES]
        return content.statements

    def _statement(self, text: str) -> _Assertion:
        values = frozenset(map(_value_of, _VALUE.finditer(text))) - self._asked_values
        counts = {term for amount, _ in values for term in key_terms(amount)}
        ordered = [term for term in key_terms(text) if term not in counts and term not in CHAT_TERMS]
        topic = frozenset(ordered)
        return _Assertion(
            topic, values, frozenset(names(text)) & topic, self._weigh(topic), next(iter(ordered), None),
            bool(_CHANGE.search(text)), bool(_NEWS.search(text)),
        )  # fmt: skip

    def _weigh(self, its_terms: Iterable[str]) -> float:
        return math.fsum(map(self._weight, its_terms))

    def _weight(self, term: str) -> float:
        if term not in self._weights:
            self._weights[term] = math.log(1 + (len(self._bm25) + _PADDING) / (self._bm25.count(term) or 1))
        return self._weights[term]


def _may_follow(later: MessageEntry, turn: MessageEntry) -> bool:
    """Only the same speaker overtakes a person's turn, and the assistant overtakes nothing."""
    return (
        later.role != "assistant"
        and later.kind == turn.kind
        and said(later) > said(turn)
        and (turn.role != "user" or speaker_of(later) == speaker_of(turn))
    )


def _value_of(match: re.Match[str]) -> tuple[str, str]:
    if match["day"]:
        return match["day"].lower(), "weekday"
    if match["sign"] or re.search(r"\d[:/-]\d", match["amount"] or ""):  # money, or a time or a score
        return match["amount"], match["sign"] or re.sub(r"\d", "", match["amount"])
    unit = key_terms(match["unit"] or match["period"] or ("times" if match["often"] else ""))
    return (match["amount"] or match["often"] or "1").lower(), "".join(unit)
