"""Finds the sentences that state a value, for an erasure. It matches words as recall does."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from troth._model.names import value_text
from troth._text.languages import STOP_WORDS
from troth._text.matching import Phrases, forms
from troth._text.redaction import ERASED, MASK, coverage, masked, readable
from troth._text.sentences import Range, sentences
from troth._text.slot_context import SlotContext, Term
from troth._text.spellings import is_distinctive, joined, spellings
from troth._text.words import words

_MAX_PARTS = 8


class Found(NamedTuple):
    sure: list[Range]
    unsure: list[Range]
    """These have a short or common value, and nothing that ties it to its slot."""


class ErasureTerms:
    """A distinctive value counts wherever it stands, and any other only where it's tied to its slot."""

    def __init__(self, terms: Collection[Term] = ()) -> None:
        self._is_empty = not terms
        worded = {term for term in terms if forms(term.phrase)}
        self._symbols = {term.phrase.strip() for term in terms if term not in worded} - {""}
        distinctive = {term.phrase for term in worded if not term.is_part and is_distinctive(term.phrase)}
        self._phrases = Phrases(spelling for phrase in distinctive for spelling in spellings(phrase))
        self._joined = set(filter(None, map(joined, distinctive)))
        self._common: dict[str, list[Term]] = {}
        for term in worded:
            if term.phrase not in distinctive:
                self._common.setdefault(forms(term.phrase)[0], []).append(term)

    def find(self, text: str, also: Sequence[Range] = (), question: str = "") -> Found:
        """The sentences that state a term, or that overlap one of the given ranges."""
        found = Found([], [])
        if self._is_empty and not also:
            return found
        spans, covered = sentences(text), coverage(also, len(text))
        # A phrase may run over what looks like a sentence's end, as "St. Ives" does.
        placed = [(form, span) for span in spans for form in forms(text[slice(*span)])]
        places = self._phrases.find([form for form, _ in placed])
        hit = {span for start, end in places for _, span in placed[start:end]}
        for span in spans:
            is_hit = span in hit or any(covered[slice(*span)])
            states = is_hit or self._states(text[slice(*span)].replace(MASK, " "), question)
            if states is not False:
                (found.sure if states else found.unsure).append(span)
            question = text[slice(*span)] if text[span[1] - 1] in "?？" else ""
        return found

    def may_occur_in(self, text: str) -> bool:
        return any(self.find(text))

    def scrub(self, value: Any, key: str = "") -> Any:
        """A JSON value without what states a term. A field's key can tie its value to a slot."""
        if isinstance(value, dict):
            kept = {name: part for name, part in value.items() if not self.find(name).sure}
            return {name: self.scrub(part, name) for name, part in kept.items()}
        if isinstance(value, list | tuple):
            return type(value)(self.scrub(part, key) for part in value)
        if value is None or isinstance(value, bool):
            return value
        text = value_text(value)
        sure = self.find(text, question=key).sure
        return value if not sure else readable(masked(text, sure)) if isinstance(value, str) else ERASED

    def _states(self, sentence: str, question: str) -> bool | None:
        if self._joined and any(run in self._joined for run in _runs(words(sentence))):
            return True
        symbols = [symbol for symbol in self._symbols if symbol in sentence]
        if any(len(symbol) > 2 or symbol == sentence for symbol in symbols):
            return True
        named = self._common.keys() & forms(sentence) if self._common else ()
        read = SlotContext(sentence if named else "", question)
        answers = {read.states(term) for form in named for term in self._common[form]}
        if True in answers:
            return True
        return None if None in answers or set(symbols) & set(sentence.rstrip(".").split()) else False


def phrases_of(value: Any) -> Iterator[str]:
    """The ways in which a text could repeat a value. True and false say nothing by themselves."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from phrases_of(part)
    elif value is not None and not isinstance(value, bool):
        yield value_text(int(value) if isinstance(value, float) and value.is_integer() else value)


def _runs(found: Sequence[str]) -> Iterator[str]:
    """Neighbouring words with no space between. Stop words would make "not able" the same as "notable"."""
    for start in range(len(found)):
        run = ""
        for word in found[start : start + _MAX_PARTS]:
            if word in STOP_WORDS and not run[-1:].isdigit():
                break
            run += word
            yield run
