"""Which texts name a value that no longer holds. A check costs the same however many values there are."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from troth._model.names import value_text
from troth._text.languages import STOP_WORDS
from troth._text.stemming import singular
from troth._text.terms import terms
from troth._text.words import tokens

Said = tuple[int, int]
"""When something was said, and then its place in the ledger."""

LONG_AGO: Said = (-(1 << 62), 0)
_LONGEST_NAME = 1000


class _Tie(NamedTuple):
    """Terms that tie a mention of a value to the place where it was retired."""

    terms: Sequence[str]
    place: Hashable
    when: Said


@dataclass(slots=True)
class _Name:
    key: str
    text: str
    terms: Sequence[str]
    is_vague: bool
    """ "3" or "yes" may be about anything, so it counts only with a tie."""
    when: Said = LONG_AGO
    ties: dict[str, _Tie] = field(default_factory=dict)


class Retired:
    def __init__(self) -> None:
        self._holding: dict[Hashable, Sequence[str]] = {}
        self._holders: Counter[str] = Counter()
        self._names: dict[tuple[str, str], _Name] = {}
        self._by_term: dict[str, list[_Name]] = {}  # each name once, under its least crowded term

    def __len__(self) -> int:
        return len(self._names)

    def hold(self, place: Hashable, keys: Sequence[str]) -> None:
        """Says which values a place holds now."""
        holders = self._holders
        for key in self._holding.pop(place, ()):
            holders[key] -= 1
        for key in keys:
            holders[key] = holders.get(key, 0) + 1
        if keys:
            self._holding[place] = keys

    def retire(
        self,
        place: Hashable,
        key: str,
        text: str,
        when: Said,
        ties: Iterable[Sequence[str]],
        loose_ties: Iterable[Sequence[str]],
    ) -> None:
        """Records one way to write a value that ended.

        A text with one of the `ties` means this place, even if the value holds in another. `loose_ties` are
        enough for a vague value.
        """
        name = self._name(key, text[:_LONGEST_NAME])
        name.when = max(name.when, when)
        for tie in (*ties, *(loose_ties if name.is_vague else ())):
            if tie and (tie[-1] not in name.ties or name.ties[tie[-1]].when < when):
                name.ties[tie[-1]] = _Tie(tie, place, when)

    def named_in(self, text: str, its_terms: Set[str], said: Said = LONG_AGO) -> bool:
        """Whether a text has all the words of a value that was retired since it was said."""
        for term in self._by_term.keys() & its_terms:
            for name in self._by_term[term]:
                # Stems are too coarse for the last word: "Reading" is a town.
                if self._is_meant(name, its_terms, said) and _words(name.text) <= _words(text):
                    return True
        return False

    def _is_meant(self, name: _Name, its_terms: Set[str], said: Said) -> bool:
        if said > name.when or not all(term in its_terms for term in name.terms):
            return False
        if not (name.is_vague or self._holders[name.key]):
            return True
        return any(
            said <= tie.when
            and name.key not in self._holding.get(tie.place, ())
            and all(term in its_terms for term in tie.terms)
            for tie in map(name.ties.get, its_terms)
            if tie
        )

    def _name(self, key: str, text: str) -> _Name:
        if (key, text) not in self._names:
            name = self._names[key, text] = _Name(key, text, terms(text), all(map(_is_vague, tokens(text))))
            if name.terms:
                roomiest = min(name.terms, key=lambda term: (len(self._by_term.get(term, ())), -len(term)))
                self._by_term.setdefault(roomiest, []).append(name)
        return self._names[key, text]


def wording(value: Any) -> str:
    """What a text must have to name a value. Of an object, that's its values and not its keys."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return " ".join(wording(part) for part in parts if part is not None)
    return value_text(value)


def _is_vague(token: str) -> bool:
    is_short = len(token) <= (2 if token.isdigit() else 1)
    return (is_short and token.isascii()) or token in STOP_WORDS or token in ("true", "false")


def _words(text: str) -> set[str]:
    return set(map(singular, tokens(text)))
