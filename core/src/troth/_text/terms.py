"""Turns text in any script into the terms that it's searched by."""

import re
import unicodedata
from functools import lru_cache
from operator import add

from troth._model.names import fold

# Scripts written without spaces, or with endings joined on: Thai, Lao, Myanmar, Khmer, kana, Han and Hangul.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_NUMBER = r"\d+(?:[.,]\d+)*"
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ASCII_TOKEN = re.compile(rf"[a-z]+|{_NUMBER}")
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|({_NUMBER}|[^\s\d.,{_UNSPACED}]+)")
# Accents, and the vowel points of Hebrew and Arabic, which writers often leave out.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]")
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|\b[A-Z]\w+(?= [A-Z]\w|['’]s)")
_VERB_ENDING = re.compile(r"(?<=..)(?:ing|(?<!e)ed)$")
_NOUN_ENDING = re.compile(r"(?<=.{5})(?:ship|ment|ness|(?<=at)ion)$")
_LAST_SOUND = re.compile(r"(?<=...)(?:ic|[eiy])$|(?<=..([^aeiou]))\1$")
_LONGEST_TOKEN = 40

_STOP_WORDS = """
    a about actually after again all also am an and any are as at be been before being but by can could d did
    didn do does doesn doing don for from had has have having he her here him his how i if in into is isn it
    its just ll m many me mine more much my no not now of off on or our out please re really s she should so
    some still t than that the their them then there these they this those to too up us ve very was wasn we
    were what when where which while who whom whose why will with would yes you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# A question asks "where did she grow up", and the answer says "grew".
_IRREGULAR = """
    ate:eat became:become began:begin bought:buy broke:break brought:bring built:build came:come
    caught:catch children:child chose:choose drank:drink drew:draw driven:drive drove:drive eaten:eat
    flew:fly gave:give given:give got:get grew:grow grown:grow held:hold kept:keep knew:know lost:lose
    made:make met:meet paid:pay ran:run rode:ride sang:sing sent:send slept:sleep sold:sell spent:spend
    spoke:speak spoken:speak swam:swim taken:take taught:teach told:tell took:take went:go woke:wake
    wore:wear written:write wrote:write
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())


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


_LETTERS = _Letters()


def tokens(text: str) -> list[str]:
    """Folded words and numbers. A script with no spaces gives each character, and each pair."""
    if "," in text:
        text = _THOUSANDS.sub("", text)
    if text.isascii():
        return _ASCII_TOKEN.findall(text.lower())
    found: list[str] = []
    for unspaced, word in _TOKEN.findall(fold(text).translate(_LETTERS)):
        found += [word] if word else [*unspaced, *map(add, unspaced, unspaced[1:])]
    return found


def terms(text: str) -> list[str]:
    found = tokens(text)
    if len(text) > _LONGEST_TOKEN:
        found = [token[:_LONGEST_TOKEN] for token in found]
    return list(map(stem, found))


def key_terms(text: str) -> list[str]:
    """Without stop words, unless one is written as a name: "in May", "the US"."""
    kept = {name.lower() for name in _NAME.findall(text)}
    return [
        stem(token[:_LONGEST_TOKEN]) for token in tokens(text) if token not in STOP_WORDS or token in kept
    ]


def names(text: str) -> set[str]:
    """The terms that are written as names. A capital that only opens a sentence doesn't count."""
    return set(terms(" ".join(_NAME.findall(text)))) - STOP_WORDS


def singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 4 else word[:-1]


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """Light, and for English. Other languages mostly inflect a word's end, so its start stands for it."""
    if word[0].isdigit() or word in STOP_WORDS:
        return word
    if not word.isascii():
        return word[:5]
    word = _NOUN_ENDING.sub("", singular(_BASE_FORMS.get(word, word)))
    bare = _VERB_ENDING.sub("", word)
    if len(bare) > 2 and not {*bare}.isdisjoint("aeiouy"):
        word = bare
    return _LAST_SOUND.sub("", _LAST_SOUND.sub("", word))
