"""Whether a turn supports a claim's subject, predicate and value. It applies to every reader.

A reader's job is to name the predicate, in any language, so the check takes its word for that unless the
turn plainly says the value of something else. An agent's tool call gets no such credit.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from troth._cached import cached_property
from troth._model.entries import ClaimEntry
from troth._model.enums import Origin
from troth._model.knowledge import Known, Message
from troth._model.names import OWNER, name_key, value_key, value_text
from troth._model.slots import Slot
from troth._reading.framing import third_party_ranges
from troth._reading.replies import question_of, yes_or_no
from troth._rules.known_values import KnownValues
from troth._text.languages import STOP_WORDS, language_of
from troth._text.matching import forms, occurrences
from troth._text.sentences import Range, overlaps, sentences
from troth._text.terms import key_terms
from troth._text.words import words

_NUMBERS = {
    word: str(number)
    for number, word in enumerate(
        words("zero one two three four five six seven eight nine ten eleven twelve")
    )
}
_FIRST_PERSON = frozenset(
    words("""
        i me my mine we us our ich mein meine mir je mon ma mes yo mi io mio mia eu meu minha ik mijn
        я мой моя
    """)
)
_SAID_OF = re.compile(
    r"(?i)\b(?:(?P<whose>my|our)|the|(?P<other>his|her|their|\w+['’]s)) (?P<thing>\w+(?: \w+){0,3}?)"
    r" (?:is|are|was) (?:now |still |currently )?\W?\Z"
)
_ASKS_WHETHER = re.compile(
    r"(?i)(?:is|are|am|was|were|do|does|should) (?!(?:you|my|our)\b)\w+ (?P<rest>[^,;:]*)\?"
)
_QUALIFIERS = frozenset(key_terms("new current correct actual real main"))
_MAX_QUOTE_LENGTH = 2000


@dataclass
class Exchange:
    """A turn, with the earlier turns that it may refer to."""

    message: Message
    earlier: Sequence[str] = ()
    """The last few turns of its conversation, of either side."""

    @cached_property
    def third_party_ranges(self) -> list[Range]:
        return third_party_ranges(self.message.text, self.message.previous, self.message.in_role_play)

    @cached_property
    def sentences(self) -> Sequence[Range]:
        return sentences(self.message.text)

    @cached_property
    def question(self) -> str:
        return question_of(self.message)

    @cached_property
    def context(self) -> set[str]:
        return {form for text in (*self.earlier, self.message.text) for form in forms(text)}

    @cached_property
    def is_english(self) -> bool:
        said = words(self.message.text[:_MAX_QUOTE_LENGTH])
        return language_of(said) == "english" and (
            self.message.text.isascii() or len(STOP_WORDS.intersection(said)) > 1
        )


@dataclass(frozen=True)
class Target:
    """The slot that a claim is for."""

    subject: str
    """As the speaker would call it."""
    slot: Slot | None
    vocabulary: KnownValues | None
    holding: Sequence[Known]


def origin_of(
    claim: ClaimEntry, span: Range | None, target: Target, exchange: Exchange, *, is_own: bool
) -> Origin:
    """The origin of a claim read from that range of a turn. `is_own` is for claims that the caller passed."""
    if span is None:
        return Origin.INFERRED
    evidence = _Evidence(claim, span, target, exchange)
    if evidence.is_third_party():
        return Origin.RETRIEVED
    is_supported = (
        evidence.has_value() and (is_own or evidence.has_subject()) and not evidence.is_about_another()
    )
    is_supported = is_supported and (is_own or not evidence.is_only_asked())
    return Origin.DIRECT if is_supported else Origin.INFERRED


def is_stated(claim: ClaimEntry, span: Range, target: Target, exchange: Exchange) -> bool:
    """Whether a sentence names all three parts of a claim that an agent makes in the user's name."""
    evidence = _Evidence(claim, span, target, exchange)
    if (
        not (evidence.says(claim.value) and evidence.names_the_slot())
        or evidence.is_third_party()
        or evidence.is_about_another(exactly=True)
    ):
        return False
    if name_key(target.subject) == OWNER:
        is_theirs = not _FIRST_PERSON.isdisjoint(words(evidence.quote)) or (
            bool(exchange.question) and not evidence.names_the_slot(alone=True)
        )
    else:
        is_theirs = {*_own_words(target.subject)} <= {*forms(evidence.quote), *forms(exchange.question)}
    from troth._reading.english import affirms

    return is_theirs and affirms(evidence.quote, value_text(claim.value))


class _Evidence:
    def __init__(self, claim: ClaimEntry, span: Range, target: Target, exchange: Exchange) -> None:
        self._claim, self._span, self._target, self._exchange = claim, span, target, exchange
        self.quote = exchange.message.text[slice(*span)]
        self._said = self._words_and_synonyms(self.quote)

    def says(self, value: Any) -> bool:
        wanted = forms(value_text(value))
        return not self._missing(wanted, self._said) if wanted else value_text(value) in self.quote

    def has_value(self) -> bool:
        claim, exchange = self._claim, self._exchange
        if claim.value is None or self.says(claim.value):
            return True
        if isinstance(claim.value, bool):
            return self.names_the_slot()
        wanted = set(forms(value_text(claim.value)))
        missing, held = self._missing(wanted, self._said), self._target.holding
        if not wanted:
            return False
        if missing < wanted and any(missing <= {*forms(value_text(fact.value))} for fact in held):
            return True  # "bumped to 19", after "React 17"; or "stop the warfarin", for "warfarin 5 mg"
        if exchange.question and self._agrees(missing < wanted):
            asked = self._words_and_synonyms(exchange.question)
            is_held = any(value_key(claim.value) == value_key(fact.value) for fact in held)
            if not self._missing(missing, asked) or (
                claim.op == "retract" and is_held and not asked.isdisjoint(forms(value_text(claim.value))[:1])
            ):
                return True
        referent = claim.value if claim.op == "retract" else claim.item
        if referent is not None and missing <= {
            *forms(value_text(referent))
        }:  # "I stopped it", "it's 10 mg now"
            before = self._words_and_synonyms(f"{exchange.message.previous or ''}\n{exchange.message.text}")
            if not self._missing(missing, before):
                return True
        return claim.op != "retract" and any(self._goes_back(fact) for fact in held)

    def has_subject(self) -> bool:
        """The speaker needs no naming. Anyone else must have come up in the conversation."""
        target, own = self._target, _own_words(self._target.subject)
        if not own or len(self._missing(own, self._exchange.context)) < len({*own}):
            return True
        # The words may point at a known subject by its slot or its value: "the renewal is now in May".
        return bool(target.holding) and (
            self.names_the_slot() or any(fact.turns_ago for fact in target.holding)
        )

    def names_the_slot(self, alone: bool = False) -> bool:
        """Whether the quote, or its question unless `alone`, has the slot's name, a cue or its value."""
        text = self.quote if alone else f"{self._exchange.question}\n{self.quote}"
        said = set(key_terms(text))
        if any(terms and said >= terms for terms in map(set, map(key_terms, self._slot_names()))):
            return True
        others = (
            fact for fact in self._target.holding if value_key(fact.value) != value_key(self._claim.value)
        )
        return any(key_terms(value_text(fact.value)) and self.says(fact.value) for fact in others)

    def is_about_another(self, exactly: bool = False) -> bool:
        """Whether the value is said of something else, as in "my gym membership is active"."""
        claim, target = self._claim, self._target
        known = {term for name in (*self._slot_names(), target.subject) for term in key_terms(name)}
        if (
            name_key(target.subject) == OWNER
            and (relative := _relative_in(self.quote))
            and relative not in known
        ):
            return not self.says(claim.value) or relative not in key_terms(value_text(claim.value))
        replaces = any(
            not fact.many and value_key(fact.value) != value_key(claim.value) for fact in target.holding
        )
        if not (exactly or replaces) or claim.op == "retract":
            return False
        places = [
            _SAID_OF.search(self.quote[max(0, start - 100) : start])
            for start, _ in occurrences(value_text(claim.value), self.quote[:_MAX_QUOTE_LENGTH])
        ]
        if not (places and (said_of := places[0]) and all(places)):
            return False
        thing = set(key_terms(said_of["thing"])) - _QUALIFIERS
        if exactly:
            return not thing <= known or (bool(said_of["other"]) and name_key(target.subject) == OWNER)
        known.update(
            key_terms(target.slot.description if target.slot else ""), key_terms(self._exchange.question)
        )
        known.update(term for fact in target.holding for term in key_terms(fact.evidence or ""))
        return (
            bool(thing) and thing.isdisjoint(known) and bool(said_of["whose"]) and not self.names_the_slot()
        )

    def is_only_asked(self) -> bool:
        """ "Am I on warfarin?" states nothing, where "Is it safe with my warfarin?" does."""
        text = self._exchange.message.text
        if "?" not in text[self._span[0] : self._span[1] + _MAX_QUOTE_LENGTH]:
            return False
        asked = [
            _ASKS_WHETHER.fullmatch(text, *one)
            for one in self._exchange.sentences
            if overlaps(self._span, one)
        ]
        return bool(asked) and all(one and _FIRST_PERSON.isdisjoint(words(one["rest"])) for one in asked)

    def is_third_party(self) -> bool:
        """Whether the value stands only in pasted, quoted or fictional text."""
        ranges, (start, _) = self._exchange.third_party_ranges, self._span
        if not any(overlaps(self._span, one) for one in ranges):
            return False
        places = [
            (start + first, start + last)
            for first, last in occurrences(value_text(self._claim.value), self.quote)
        ]
        return all(any(overlaps(place, one) for one in ranges) for place in places)

    def _agrees(self, adds_to_it: bool) -> bool:
        """A yes confirms the value that the question named. A no supports only its retraction."""
        answer = yes_or_no(self._exchange.message.text)
        return adds_to_it or answer is True or (answer is False and self._claim.op == "retract")

    def _goes_back(self, fact: Known) -> bool:
        """ "Rolled that back" returns to the previous value of a fact that is under discussion."""
        if fact.previous is None or value_key(fact.previous) != value_key(self._claim.value):
            return False
        is_named = not self._missing(forms(value_text(fact.value)), self._exchange.context)
        return bool(fact.turns_ago) or is_named or self.names_the_slot()

    def _slot_names(self) -> list[str]:
        slot = self._target.slot
        return [self._claim.predicate, *((*slot.aliases, *slot.cues) if slot else ())]

    def _words_and_synonyms(self, text: str) -> set[str]:
        """Its words, with numbers as digits and known values under their main names too."""
        found, claim, vocabulary = set(forms(text)), self._claim, self._target.vocabulary
        found.update([_NUMBERS[word] for word in _NUMBERS.keys() & found])
        for known in (claim.value, claim.item, vocabulary.item_of(claim.value)) if vocabulary else ():
            if (
                vocabulary
                and isinstance(known, str)
                and any(found >= {*forms(name)} for name in vocabulary.names_of(known))
            ):
                found.update(forms(known))
        return found

    def _missing(self, wanted: Iterable[str], said: set[str]) -> set[str]:
        missing = set(wanted) - said
        if missing and not self._exchange.is_english:  # "do Warszawy" names Warszawa
            return {word for word in missing if not any(_is_inflected(word, other) for other in said)}
        return missing


def _own_words(subject: str) -> Sequence[str]:
    return [form for form in forms(subject) if form != OWNER and form not in STOP_WORDS]


def _is_inflected(word: str, other: str) -> bool:
    stem = word[: max(4, len(word) - 2)]
    return word.isalpha() and len(word) > 4 and other.startswith(stem) and len(other) <= len(word) + 3


def _relative_in(quote: str) -> str | None:
    """The relative or friend whom the words are about, if the speaker has no part in them."""
    opening = re.match(r"(?i)\W*(?:my|our|his|her|their) (?:\w+ )??(\w+)(?:['’]s)? (?:\w+ )", quote[:200])
    if opening is None or not _FIRST_PERSON.isdisjoint(words(quote[:_MAX_QUOTE_LENGTH])[1:]):
        return None
    from troth._reading.english import RELATIVES

    return next((key_terms(word)[0] for word in words(quote[:100])[1:3] if word in RELATIVES), None)
