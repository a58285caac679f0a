"""Decides from its context whether a short or common word in a sentence is a given slot's value."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from troth._cached import cached_property
from troth._text.languages import STOP_WORDS
from troth._text.matching import forms, is_vague
from troth._text.sentences import Range
from troth._text.spellings import CALENDAR, is_everyday
from troth._text.stemming import stem
from troth._text.words import words

_CHUNK = re.compile(r"""([^\s;:"{}\[\]()]+)([;"}\])]?)""")
_SOMEONE_ELSES = ("his", "her", "their", "s")
_MAX_BETWEEN = 3


class Term(NamedTuple):
    """One way to write a value, and what would show that a sentence means it."""

    phrase: str
    slot_names: tuple[str, ...] = ()
    """The slot's names and cues, and the words that the value was said in."""
    subject: str | None = None
    """None for the owner."""
    is_part: bool = False
    """It's only a part of the value, such as a drug without its dose, so a match is never certain."""


class _Word(NamedTuple):
    form: str
    written: str
    ends_clause: bool
    is_filler: bool


class SlotContext:
    def __init__(self, text: str, question: str = "") -> None:
        """`question` is the one that it may answer."""
        self._text, self._question = text, question
        self._words: list[_Word] = []
        for written, closer in _CHUNK.findall(text):
            own = [(form, word in STOP_WORDS) for word in words(written) for form in forms(word)]
            ends = bool(closer) or written.endswith((",", ".", "!", "?"))
            self._words += [
                _Word(form, written, ends and index == len(own), is_filler)
                for index, (form, is_filler) in enumerate(own, 1)
            ]

    def states(self, term: Term) -> bool | None:
        """True if it gives the term as that slot's value, False if it hasn't the term, and None if unsure."""
        places = list(self._ranges(term.phrase))
        if not places:
            return False
        if not term.is_part and any(
            self._is_name(term.phrase, at) or self._is_tied(term, at) for at in places
        ):
            return True
        is_article = forms(term.phrase) in (("a",), ("i",)) and all(
            self._continues_phrase(end) for _, end in places
        )
        return (
            False if is_article and all(self._is_plain(term.phrase, start) for start, _ in places) else None
        )

    def _ranges(self, phrase: str) -> Iterator[Range]:
        wanted, found = forms(phrase), tuple(word.form for word in self._words)
        for start, form in enumerate(found):
            if form == wanted[0] and found[start : start + len(wanted)] == wanted:
                yield start, start + len(wanted)

    def _is_plain(self, phrase: str, start: int) -> bool:
        """Whether the letter is written as the English word would be."""
        return start == 0 or phrase[:1] in "Ii" or "A" not in self._words[start].written

    def _is_name(self, phrase: str, at: Range) -> bool:
        """A capital shows it: "on Free" is the plan and "gluten free" isn't. Any first word has one."""
        is_capitalised = (
            phrase[0].isupper() and not phrase.isupper() and not CALENDAR.issuperset(forms(phrase))
        )
        written = " ".join(dict.fromkeys(word.written for word in self._words[slice(*at)]))
        return is_capitalised and phrase in written and (at[0] > 0 or not is_everyday(phrase))

    def _is_tied(self, term: Term, at: Range) -> bool:
        if term.subject and not set(forms(term.subject)) <= set(forms(f"{self._question} {self._text}")):
            return False
        others = [*self._words[: at[0]], *self._words[at[1] :]]
        if self._question and all(word.is_filler for word in others) and not self._continues_phrase(at[1]):
            asked = SlotContext(self._question)
            if any(asked._names(term)):
                return True
        return any(self._is_beside(term.phrase, at, name) for name in self._names(term))

    def _is_beside(self, phrase: str, value: Range, name: Range) -> bool:
        is_after = name[1] <= value[0]
        between = self._words[name[1] : value[0]] if is_after else self._words[value[1] : name[0]]
        if len(between) > _MAX_BETWEEN or not all(word.is_filler for word in between):
            return False
        if not is_vague(phrase):
            return True
        if is_after:  # "The children have 2 tablets" counts tablets
            return not self._continues_phrase(value[1])
        if len(phrase) == 1 and phrase.isalpha():  # "A is my blood type", but not "A blood type is needed"
            return phrase in self._words[value[0]].written and bool(between) and between[0].form == "is"
        return not between

    def _continues_phrase(self, end: int) -> bool:
        """Whether the word before `end` goes on into a phrase."""
        if end == len(self._words) or self._words[end - 1].ends_clause:
            return False
        return self._words[end].form not in ("and", "but", "so", "now", "too")

    def _names(self, term: Term) -> Iterator[Range]:
        """Where the slot is named, as the right subject's."""
        places, stems = self._content
        for name in term.slot_names:
            wanted = SlotContext(name)._content[1]
            for index in range(len(stems)) if wanted else ():
                if stems[index : index + len(wanted)] == wanted:
                    start = places[index]
                    if term.subject or not (start and self._words[start - 1].form in _SOMEONE_ELSES):
                        yield start, places[index + len(wanted) - 1] + 1

    @cached_property
    def _content(self) -> tuple[Sequence[int], Sequence[str]]:
        places = [index for index, word in enumerate(self._words) if not word.is_filler]
        return places, [stem(self._words[index].form) for index in places]
