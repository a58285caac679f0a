"""Parses a query into search terms. A tag is a term that starts with "#", and is used as a filter."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache, lru_cache
from sys import intern

from troth._model.names import OWNER, name_key
from troth._model.slots import Slot
from troth._recall.dates import Days, days_in
from troth._text.languages import STOP_WORDS
from troth._text.terms import key_terms, key_words, names, terms
from troth._text.words import fold, tokens, words

FACT, TURN, REPEAT = "#fact", "#turn", "#repeat"

_COURTESIES = frozenset(
    terms("""
        alright anyway awesome bye cool excellent fine good great hello hey hi hmm nice ok okay perfect
        sorry sure thank yeah yep
    """)
)
CHAT_TERMS = _COURTESIES | frozenset(
    terms("""
        advice agree ahead another answer anything ask based best better chat continue conversation course
        currently detail discuss earlier else everything explain get give go happen help idea kind know
        last let lot make maybe mean memory mention need next note one option previous recall recommend
        record remember remind right say see something sort sound suggest talk tell thing think time try
        type understood want way well wonder
    """)
)
"""Words that occur in any conversation, whatever its topic. They get a low weight."""

_SUBJECT = "#subject "
_MAX_QUERY_LENGTH = 8000
_FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine|we|our)\b", re.IGNORECASE)
_ABOUT_ME = re.compile(r"\b(?:about (?:me|myself|us)|who am i)\b", re.IGNORECASE)
_OF_THE_PAST = re.compile(r"\b(?:did (?:i|we|you)|what was)\b", re.IGNORECASE)
_OF_ONESELF = re.compile(
    r"\b(?:(?:did|have|had|was|were|am|are|(?<!how )do) (?:i|we)|(?:is|are|was|were|['’]s) (?:my|our)"
    r"|i (?:mentioned|said|told you)|how (?:many|much)\b[^.?!]{0,60}\b(?:my|our))\b",
    re.IGNORECASE,
)
_OWN_THING = re.compile(
    r"\b(?:my|our) (\w+(?: \w+(?= ?(?:[^\w\s]|$|(?:is|are|was|were)\b)))?)", re.IGNORECASE
)
_POINTS_BACK = re.compile(
    r"\b(?:it|that|those|them|there|they|he|she|else|instead|(?:what|how) about|^and)\b", re.IGNORECASE
)
_OF_A_REPLY = re.compile(
    r"\b(?:did you|you(?:['’](?:ve|d)| have| had)? (?:\w+ed|said|told|gave|wrote|sent|made)"
    r"|your (?:answer|reply|suggestion|recommendation|advice))\b",
    re.IGNORECASE,
)
_OWNER_BOOST, _SUBJECT_BOOST = 0.25, 0.1
_SEARCHED_FOR_SUBJECTS = 200  # characters
_MAX_WORDS_PER_SUBJECT = 4
_DESCRIPTION_BOOST = 0.5
_CHAT_BOOST, _SPEAKER_BOOST, _DATE_BOOST = 0.4, 0.1, 0.5


@dataclass(frozen=True)
class Query:
    asked: Sequence[tuple[str, ...]]
    """The words that say what it's about, each as the terms that match it."""
    boosts: Mapping[str, float]
    """Each term to search for, with how much it counts."""
    anchors: frozenset[str]
    """Names, and things called "my": one of them alone makes a match."""
    speakers: frozenset[str]
    days: Sequence[Days]
    is_personal: bool
    is_about_oneself: bool
    """It asks what only memory could know: "When did I…?" or "What is my…?", but not "How do I…?"."""
    is_about_a_reply: bool
    is_vague: bool
    """It can be understood only from the turns before it."""
    wants_everything: bool
    """It's empty, or asks "What do you know about me?"."""

    def taken_literally(self) -> "Query":
        """For a query of nothing but `CHAT_TERMS`, such as "ideas" or "notes": searches for those."""
        return replace(self, asked=[(term,) for term in self.boosts if term in CHAT_TERMS - _COURTESIES])


def parse_query(text: str, glossary: "Glossary", speakers: Mapping[str, set[str]], today: date) -> Query:
    text = text[:_MAX_QUERY_LENGTH]
    days, undated = days_in(text, today)
    named = {word: speakers[word] for word in words(text) if word in speakers} if speakers else {}
    light = dict.fromkeys(key_terms(text), _DATE_BOOST) if days else {}
    of_speakers = set(terms(" ".join(name for some in named.values() for name in some)))
    asked = []
    for word in dict.fromkeys(key_words(undated)):
        if word[0] in of_speakers or word[0] in CHAT_TERMS:
            light[word[0]] = _SPEAKER_BOOST if word[0] in of_speakers else _CHAT_BOOST
        else:
            asked.append((*word, *(term for own in word for term in glossary.implied(own))))
            light |= dict.fromkeys(word, 1.0)
    anchors = names(undated) | set(key_terms(" ".join(_OWN_THING.findall(undated))))
    return Query(
        asked,
        _subject_boosts(text) | glossary.boosts(undated) | light,
        frozenset(anchors - of_speakers - CHAT_TERMS),
        frozenset(name for some in named.values() for name in some),
        days,
        wants_everything=not text.strip() or (not asked and bool(_ABOUT_ME.search(text))),
        is_personal=bool(_FIRST_PERSON.search(text)),
        is_about_oneself=bool(_OF_ONESELF.search(text)),
        is_about_a_reply=bool(_OF_A_REPLY.search(text)),
        is_vague=not (days or named or _ABOUT_ME.search(text) or _OF_THE_PAST.search(text))
        and (not asked or (len(asked) <= 2 and bool(_POINTS_BACK.search(text)))),
    )


def subject_tag(subject: str) -> str:
    return intern(_SUBJECT + name_key(subject))


@lru_cache(maxsize=1024)
def slot_tag(predicate: str) -> str:
    return f"#slot {name_key(predicate)}"


def is_tag(term: str) -> bool:
    return term[0] == "#"


def _subject_boosts(query: str) -> dict[str, float]:
    """A subject's own facts come before those that only mention it, and "my plan" is the owner's."""
    said = re.findall(r"[^\W_]+", fold(query[:_SEARCHED_FOR_SUBJECTS]))  # split as a subject's name is
    boosts = {}
    for start in (start for start, word in enumerate(said) if word not in STOP_WORDS):
        tag = _SUBJECT
        for word in said[start : start + _MAX_WORDS_PER_SUBJECT]:
            boosts[tag + word] = _SUBJECT_BOOST
            tag += word + "_"
    if _FIRST_PERSON.search(query):
        boosts[subject_tag(OWNER)] = _OWNER_BOOST
    return boosts


@cache
def _common_cues() -> list[tuple[str, str]]:
    """One-word synonyms of the predicates that the English reader knows without a declared slot."""
    from troth._reading.english.wordlists import entries, load  # slow, and only a recall needs it

    return [
        (predicate, found[0])
        for predicate, table in load("relations").items()
        for phrase in (*entries(table.get("aliases", "")), *entries(table.get("cues", "")))
        if len(found := key_terms(phrase)) == 1
    ]


class Glossary:
    """Query expansion from the declared slots: "where do I live" means `city`, and "Coumadin" warfarin."""

    def __init__(self, slots: Iterable[Slot]) -> None:
        self._implied: dict[str, dict[str, float]] = {}
        for predicate, term in _common_cues():
            self._implied.setdefault(term, {})[slot_tag(predicate)] = _DESCRIPTION_BOOST
        for slot in slots:
            tag = [slot_tag(slot.predicate)]
            self._imply(slot.description, tag, _DESCRIPTION_BOOST)
            self._imply(" ".join([*slot.aliases, *slot.cues]), tag, 1.0)
            for value, others in slot.values.items() if isinstance(slot.values, Mapping) else ():
                for name in others:
                    if len(tokens(name)) == 1:
                        self._imply(name, key_terms(value), 1.0)

    def implied(self, term: str) -> Iterable[str]:
        return self._implied.get(term, ())

    def boosts(self, query: str) -> dict[str, float]:
        """Each term to search for, with how much it counts."""
        query = query[:_MAX_QUERY_LENGTH]
        asked = key_terms(query) or terms(query)
        boosts: dict[str, float] = {}
        for term in asked:
            for implied, boost in self._implied.get(term, {}).items():
                boosts[implied] = max(boost, boosts.get(implied, 0))
        return boosts | dict.fromkeys(asked, 1.0)

    def _imply(self, text: str, implied: list[str], boost: float) -> None:
        for term in key_terms(text):
            self._implied.setdefault(term, {}).update(dict.fromkeys(implied, boost))
