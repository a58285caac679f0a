"""From a question to the terms to search for. Tags are terms that no text can give, so they can filter."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from sys import intern

from troth._model.names import OWNER, name_key
from troth._model.slots import Slot
from troth._text.languages import STOP_WORDS
from troth._text.terms import key_terms, terms
from troth._text.words import fold, tokens

FACT, NOTE, WORK = "#fact", "#note", "#work"

_SUBJECT = "#subject "
_LONGEST_QUERY = 8000
_FIRST_PERSON = re.compile(r"\b(?:i|me|my|mine)\b", re.IGNORECASE)
_OWNER_BOOST, _SUBJECT_BOOST = 0.25, 0.1
_WORD = re.compile(r"[^\W_]+")
_SEARCHED_FOR_SUBJECTS = 200  # characters
_MOST_WORDS_A_SUBJECT = 4
_DESCRIPTION_BOOST = 0.5


def subject_tag(subject: str) -> str:
    return intern(_SUBJECT + name_key(subject))


@lru_cache(maxsize=1024)
def slot_tag(predicate: str) -> str:
    return f"#slot {name_key(predicate)}"


def is_tag(term: str) -> bool:
    return term[0] == "#"


def subject_boosts(query: str) -> dict[str, float]:
    """A subject's own facts come before those that only mention it, and "my plan" is the owner's."""
    words = _WORD.findall(fold(query[:_SEARCHED_FOR_SUBJECTS]))
    boosts = {}
    for start in (start for start, word in enumerate(words) if word not in STOP_WORDS):
        tag = _SUBJECT
        for word in words[start : start + _MOST_WORDS_A_SUBJECT]:
            boosts[tag + word] = _SUBJECT_BOOST
            tag += word + "_"
    if _FIRST_PERSON.search(query, 0, _LONGEST_QUERY):
        boosts[subject_tag(OWNER)] = _OWNER_BOOST
    return boosts


class Glossary:
    """What the declared slots add to a query: "where do I live" means `city`, and "Coumadin" warfarin."""

    def __init__(self, slots: Iterable[Slot]) -> None:
        self._implied: dict[str, dict[str, float]] = {}
        for slot in slots:
            tag = [slot_tag(slot.predicate)]
            self._imply(slot.description, tag, _DESCRIPTION_BOOST)
            self._imply(" ".join([*slot.aliases, *slot.cues]), tag, 1.0)
            for value, names in slot.values.items() if isinstance(slot.values, Mapping) else ():
                for name in names:
                    if len(tokens(name)) == 1:
                        self._imply(name, key_terms(value), 1.0)

    def boosts(self, query: str) -> dict[str, float]:
        """Each term to search for, with how much it counts."""
        query = query[:_LONGEST_QUERY]
        asked = key_terms(query) or terms(query)
        boosts: dict[str, float] = {}
        for term in asked:
            for implied, boost in self._implied.get(term, {}).items():
                boosts[implied] = max(boost, boosts.get(implied, 0))
        return boosts | dict.fromkeys(asked, 1.0)

    def _imply(self, text: str, implied: list[str], boost: float) -> None:
        for term in key_terms(text):
            self._implied.setdefault(term, {}).update(dict.fromkeys(implied, boost))
