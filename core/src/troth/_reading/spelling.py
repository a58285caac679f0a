"""Finds where a text misspells a name, so that a misspelt allergy is not taken to be absent."""

import re
from collections.abc import Iterator

from troth._text.words import fold

_SHORTEST = 5
_WORD = re.compile(r"(?<!\w)(?:[A-Z][ .-]){3,}[A-Z](?!\w)|[^\W\d_]{4,}")  # spelled out, or written whole
_DOUBLED = re.compile(r"(.)\1+")
_SAME_SOUND = str.maketrans("ykz", "ics")


def misspellings(name: str, text: str) -> Iterator[str]:
    """The words of the text that start as a one-word name does, and differ from it by one slip at most."""
    if len(name) < _SHORTEST or not name.isalpha():
        return
    wanted = _sound(name)
    for word in _WORD.findall(text):
        if word.lower() != name.lower() and _is_one_slip_apart(wanted, _sound(word)):
            from troth._reading.english.wordlists import COMMON_WORDS

            if word.lower() not in COMMON_WORDS:  # "later" is no misspelling of latex
                yield word


def _sound(word: str) -> str:
    letters = "".join(filter(str.isalpha, fold(word)))
    return _DOUBLED.sub(r"\1", letters.replace("ph", "f").translate(_SAME_SOUND))


def _is_one_slip_apart(one: str, other: str) -> bool:
    """A slip adds, drops or changes a letter, or swaps two neighbours. The first letter must be right."""
    at = next((index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if at is None:
        return abs(len(one) - len(other)) <= 1
    a, b = one[at:], other[at:]
    return at > 0 and (a[1:] in (b, b[1:]) or a == b[1:] or a == b[1:2] + b[0] + b[2:])
