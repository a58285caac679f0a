"""Folds text and splits it into words, in any script."""

import re
import unicodedata
from operator import add

from troth._model.names import fold

__all__ = ["fold", "searchable", "tokens", "words"]

# Scripts written without spaces, or with endings joined on: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_NUMBER = r"\d+(?:[.,]\d+)*"
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ASCII_WORD = re.compile(rf"[a-z]+|{_NUMBER}")
# Left to `re` to compile at first use, since its wide ranges would slow every command's start.
_WORD = rf"([{_UNSPACED}]+)|({_NUMBER}|[^\s\d.,{_UNSPACED}]+)"
# Accents, and the vowel points of Hebrew and Arabic, which writers often leave out.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")


class _Letters(dict[int, str]):
    """A table for `str.translate`. It keeps the marks that Indic words are spelt with, as `\\w` doesn't."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category[0] in "LMN" or character in ".,":
            bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", character))
            self[code] = unicodedata.normalize("NFC", bare)
            return self[code]
        return f" {character} " if category == "So" else " "


_LETTERS = _Letters({ord("й"): "й"})  # a letter of its own, which Russian endings depend on


def words(text: str) -> list[str]:
    """Words and numbers, without case or accents. A script with no spaces gives each character."""
    return _split(text, pairs=False)


def tokens(text: str) -> list[str]:
    """The same for a search index, where a script with no spaces also gives each pair of characters."""
    return _split(text, pairs=True)


def searchable(text: str) -> str:
    """For a search box: the text without case, accents or punctuation, to find part of a word in."""
    return " ".join(words(text)) or fold(text).strip()


def _split(text: str, *, pairs: bool) -> list[str]:
    if "," in text:
        text = _THOUSANDS.sub("", text)
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    found: list[str] = []
    for run, word in re.findall(_WORD, fold(text).translate(_LETTERS)):
        found += [word] if word else [*run, *(map(add, run, run[1:]) if pairs else ())]
    return found
