"""Whether a text names a value. Recall, erasure and the readers all ask here, so that they agree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from troth._text.languages import STOP_WORDS
from troth._text.sentences import Range
from troth._text.stemming import singular, stem
from troth._text.words import words

# Only ASCII, since Chinese and Japanese put no space between words.
_INSIDE_A_WORD = re.compile("(?<=[a-z0-9])[a-z0-9]", re.IGNORECASE)
_JOINS_PREFIXES = re.compile("[\u0590-\u06ff]")  # Hebrew and Arabic write "in London" as one word


def forms(text: str) -> tuple[str, ...]:
    """A text's words without case, accents, plurals or number formats.

    English words aren't stemmed, which would be too coarse: "Reading" is a town.
    """
    return tuple([form for word in words(text) for form in _forms_of(word)])


def mentions(text: str, phrase: str) -> bool:
    """Whether the phrase's words stand together in the text. "active" isn't in "inactive"."""
    wanted = " ".join(forms(phrase))
    return bool(wanted) and f" {wanted} " in f" {' '.join(forms(text))} "


def is_vague(phrase: str) -> bool:
    """Whether it could be about anything, as "3", "A" or "yes" could."""
    return all(
        (word.isascii() and len(word) <= (2 if word.isdigit() else 1))
        or word in STOP_WORDS
        or word in ("true", "false")
        for word in words(phrase)
    )


def occurrences(quote: str, text: str) -> Iterator[Range]:
    """Where a quote stands in a text, case and white space aside."""
    if not (parts := quote.split()):
        return
    # The edges are tested apart, since they'd make each quote's pattern several times slower to compile.
    pattern, position = re.compile(r"\s+".join(map(re.escape, parts)), re.IGNORECASE), 0
    while match := pattern.search(text, position):
        position = match.start() + 1
        if not any(_INSIDE_A_WORD.match(text, edge) for edge in match.span()):
            position = match.end()
            yield match.span()


class Phrases:
    """Finds any of many phrases in one pass."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = {found for phrase in phrases if (found := forms(phrase))}
        self._lengths: dict[str, set[int]] = {}
        for phrase in self._phrases:
            self._lengths.setdefault(phrase[0], set()).add(len(phrase))

    def __len__(self) -> int:
        return len(self._phrases)

    def find(self, found: Sequence[str]) -> Iterator[Range]:
        """Where they stand among a text's `forms`."""
        for start, form in enumerate(found):
            for length in self._lengths.get(form, ()):
                if tuple(found[start : start + length]) in self._phrases:
                    yield start, start + length


@lru_cache(maxsize=1 << 14)
def _forms_of(word: str) -> Sequence[str]:
    if word[0].isdigit():
        return word.split(".") if word.count(".") > 1 else (word,)  # a phone number, say
    if word.isascii():
        return (singular(word),)
    return tuple(word) if _JOINS_PREFIXES.match(word) else (stem(word),)
