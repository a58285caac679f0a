"""Detects sentences that state a retired value. A check costs the same however many values are retired."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import Any, NamedTuple

from troth._model.names import value_text
from troth._text.languages import STOP_WORDS
from troth._text.matching import forms, is_vague, mentions
from troth._text.terms import key_terms, terms

SaidOrder = tuple[int, int]
"""When something was said, and then its place in the ledger."""

LONG_AGO: SaidOrder = (-(1 << 62), 0)

_MAX_NAME_LENGTH = 1000
_SHORT_WORD = 6
"""A longer word is seldom shared by chance."""
_WORD = re.compile(r"[^\W\d_]+")
_AMOUNT = re.compile(r"\s\d.*|^\d\S*\s", re.DOTALL)


class Stance(IntEnum):
    """How sure it is that a sentence means the retired value."""

    UNCLEAR = 1
    STATES = 2


class Retirement(NamedTuple):
    """Where and when a value ended."""

    slot_item: Hashable
    label: str
    """The slot, in words."""
    when: SaidOrder
    is_list: bool
    subject: Sequence[str]
    """The terms of its subject, unless that is the owner."""
    cues: Set[str]
    """Terms that tie a sentence to the slot: its names, and the words that its value was said in."""
    turns: Set[int]
    """The turns that stated or ended it."""


class RetiredMention(NamedTuple):
    stance: Stance
    label: str
    value: str
    is_tied: bool


@dataclass(slots=True)
class _Spelling:
    """One way to write a value."""

    key: str
    text: str
    forms: frozenset[str]
    is_vague: bool
    is_part: bool
    """It's the value without its amount: "warfarin" of "warfarin 5 mg"."""
    retirements: dict[Hashable, Retirement] = field(default_factory=dict)
    by_term: dict[str, dict[Hashable, None]] = field(default_factory=dict)
    """The slot items that each subject term or turn tag refers to."""
    last: Retirement | None = None
    has_own_term: bool = False
    """False for a value such as "no" or "A", which a turn's terms leave out. It's indexed by its cues."""
    filed_under: set[str] = field(default_factory=set)


class RetiredValues:
    """The retired values of one space, indexed by their terms."""

    def __init__(self) -> None:
        self._holding: dict[Hashable, Sequence[str]] = {}
        self._holders: Counter[str] = Counter()
        self._names: dict[tuple[str, str], _Spelling] = {}
        self._by_term: dict[str, dict[int, _Spelling]] = {}
        self._by_key: dict[str, list[_Spelling]] = {}
        self._versions: dict[str, int] = {}
        self._changes = count(1)

    def __len__(self) -> int:
        return len(self._names)

    def hold(self, slot_item: Hashable, keys: Sequence[str]) -> None:
        """Records an item's current values."""
        holders = self._holders
        for key in {*keys}.symmetric_difference(self._holding.get(slot_item, ())) if self._names else ():
            for name in self._by_key.get(key, ()):
                self._note_change(name)
        for key in self._holding.pop(slot_item, ()):
            holders[key] -= 1
        for key in keys:
            holders[key] = holders.get(key, 0) + 1
        if keys:
            self._holding[slot_item] = keys

    def retire(self, key: str, text: str, retirement: Retirement, is_part: bool = False) -> None:
        text = text[:_MAX_NAME_LENGTH]
        name = self._names.get((key, text))
        if name is None:
            name = self._names[key, text] = _Spelling(
                key, text, frozenset(forms(text)), is_vague(text), is_part
            )
            self._by_key.setdefault(key, []).append(name)
            own = [term for term in terms(text) if term not in STOP_WORDS]
            name.has_own_term = bool(own) and (not name.is_vague or text.isdigit())
            if name.has_own_term:  # indexed under its rarest term only
                self._file(min(own, key=lambda term: (len(self._by_term.get(term, ())), -len(term))), name)
        name.is_part &= is_part
        if earlier := name.retirements.get(retirement.slot_item):
            retirement = retirement._replace(
                when=max(retirement.when, earlier.when), cues=retirement.cues | earlier.cues
            )
        name.retirements[retirement.slot_item] = retirement
        if name.last is None or retirement.when >= name.last.when:
            name.last = retirement
        pointers = [*retirement.subject[-1:], *map(turn_tag, retirement.turns)]
        if not retirement.subject:
            pointers.append(_OWNERS)
        for pointer in pointers:
            name.by_term.setdefault(pointer, {})[retirement.slot_item] = None
        for term in (*retirement.cues, *pointers) if name.is_vague and not name.has_own_term else ():
            self._file(term, name)
        self._note_change(name)

    def version_for(self, its_terms: Iterable[str]) -> int:
        """It goes up when a value that a text with these terms might name changes. 0 if there is none."""
        return max(map(self._versions.__getitem__, self._versions.keys() & its_terms), default=0)

    def may_be_named(self, text: str, its_terms: Iterable[str], said: SaidOrder) -> bool:
        """A quick test of a whole turn: whether it has all the words of a value retired since it was said."""
        names = [name for name in self._names_under(its_terms) if name.last and said <= name.last.when]
        its_forms = set(forms(text)) if names else set()
        return any(name.forms <= its_forms for name in names)

    def mention_in(
        self, sentence: str, said: SaidOrder = LONG_AGO, context: Iterable[str] = ()
    ) -> RetiredMention | None:
        """The clearest mention of a value retired after `said`. `context` adds to the sentence's terms."""
        its_terms = {*terms(sentence), *context}
        names = self._names_under(its_terms)
        its_forms = set(forms(sentence)) if names else set()
        found = [
            mention
            for name in names
            if name.forms
            and name.forms <= its_forms
            and ("".join(name.forms).isascii() or mentions(sentence, name.text))
            and (mention := self._mention(name, sentence, its_terms, said))
        ]
        return max(found, default=None)

    def _mention(
        self, name: _Spelling, sentence: str, its_terms: Set[str], said: SaidOrder
    ) -> RetiredMention | None:
        pointed = {
            slot_item
            for term in name.by_term.keys() & {*its_terms, _OWNERS}
            for slot_item in name.by_term[term]
        }
        is_held = self._holders[name.key] > 0
        assert name.last is not None
        for retirement in (*map(name.retirements.__getitem__, pointed), name.last):
            if said > retirement.when or name.key in self._holding.get(retirement.slot_item, ()):
                continue
            is_its_turn = any(turn_tag(turn) in its_terms for turn in retirement.turns)
            is_its_subject = bool(retirement.subject) and its_terms >= set(retirement.subject)
            is_cued = not retirement.cues.isdisjoint(its_terms)
            if is_held:  # it's current in another slot, so the sentence must show which one it means
                is_meant = (
                    is_its_turn
                    or is_its_subject
                    or (is_cued and not retirement.subject and _is_first_person(sentence))
                )
            else:
                is_meant = is_its_turn or is_its_subject or is_cued
            if is_meant and (
                is_its_turn or not _is_another_word(name, sentence) or _is_beside(name, sentence, retirement)
            ):
                return RetiredMention(Stance.STATES, retirement.label, name.text, is_tied=True)
        if is_held or name.is_vague or said > name.last.when:
            return None
        stance = _stance_without_context(name, sentence, name.last)
        return None if stance is None else RetiredMention(stance, name.last.label, name.text, is_tied=False)

    def _file(self, term: str, name: _Spelling) -> None:
        self._by_term.setdefault(term, {})[id(name)] = name
        name.filed_under.add(term)

    def _note_change(self, name: _Spelling) -> None:
        self._versions.update(dict.fromkeys(name.filed_under, next(self._changes)))

    def _names_under(self, its_terms: Iterable[str]) -> Iterable[_Spelling]:
        found: dict[int, _Spelling] = {}
        for term in self._by_term.keys() & its_terms:
            found |= self._by_term[term]
        return found.values()


_OWNERS = "#owner's"


def turn_tag(position: int) -> str:
    return f"#turn {position}"


def wording(value: Any) -> str:
    """What a text must have to name a value. Of an object, that's its values and not its keys."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return " ".join(wording(part) for part in parts if part is not None)
    return value_text(value)


def without_amount(value: Any) -> str | None:
    """ "warfarin" for "warfarin 5 mg", and "Elm Road" for "12 Elm Road". A bare unit names nothing."""
    if not isinstance(value, str) or len(value) > _MAX_NAME_LENGTH:
        return None
    rest = _AMOUNT.sub("", value).strip()
    is_unit = value[:1].isdigit() and not rest[:1].isupper()
    return rest if rest != value.strip() and key_terms(rest) and not is_unit and len(rest) > 3 else None


def _stance_without_context(name: _Spelling, sentence: str, retirement: Retirement) -> Stance | None:
    """For a sentence that doesn't mention the slot: decides by the value's shape and capitals."""
    if name.is_part:
        return Stance.STATES if retirement.is_list else Stance.UNCLEAR
    is_cased_word = name.text.isalpha() and name.text.lower() != name.text.upper()
    if not is_cased_word:  # a phrase, a code, or a script with no capitals
        is_plain_phrase = name.text.replace(" ", "").isalpha() and name.text.islower()
        return Stance.STATES if not is_plain_phrase or mentions(sentence, name.text) else Stance.UNCLEAR
    if name.text.islower():
        return Stance.STATES if retirement.is_list else Stance.UNCLEAR
    if _is_another_word(name, sentence):
        return None
    written = _written(name, sentence)
    if not written or written[0].islower():
        return Stance.STATES if retirement.is_list else Stance.UNCLEAR
    if sentence[: written.start()].strip(" \t\"'(*-•") or written[0].isupper():
        return Stance.STATES
    # A first word always has a capital. A name is then followed by a verb, unlike "Free" in "Free parking".
    following = _WORD.search(sentence, written.end())
    is_subject = not following or following[0] in STOP_WORDS or following[0].endswith(("s", "ed"))
    return Stance.STATES if is_subject or retirement.is_list else Stance.UNCLEAR


def _is_another_word(name: _Spelling, sentence: str) -> bool:
    """A short name in lower case, from somebody who does write capitals: "gluten free" isn't "Free"."""
    if not (name.text.isalpha() and name.text[0].isupper() and len(name.text) <= _SHORT_WORD):
        return False
    written = _written(name, sentence)
    return bool(written and written[0].islower() and not sentence.islower())


def _is_beside(name: _Spelling, sentence: str, retirement: Retirement) -> bool:
    """Whether a cue stands next to it: "the free plan", "live in leeds"."""
    written = _written(name, sentence)
    assert written is not None
    before, after = terms(sentence[: written.start()]), terms(sentence[written.end() :])
    return not retirement.cues.isdisjoint([*before[-2:], *after[:1]])


def _is_first_person(sentence: str) -> bool:
    return not {"i", "we"}.isdisjoint(forms(sentence)[:2])


def _written(name: _Spelling, sentence: str) -> re.Match[str] | None:
    """The value's word in the sentence, by preference where it has a capital."""
    found = [match for match in _WORD.finditer(sentence) if name.forms == {*forms(match[0])}]
    return min(found, key=lambda match: match[0].islower(), default=None)
