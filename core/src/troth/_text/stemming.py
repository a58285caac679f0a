"""One form for a word's inflections, from Snowball's stemmers."""

import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from importlib import import_module

from troth._text.languages import STOP_WORDS

_MAX_WORD_LENGTH = 40
_LANGUAGE_OF_SCRIPT = {
    "ARABIC": "arabic",
    "ARMENIAN": "armenian",
    "CYRILLIC": "russian",
    "DEVANAGARI": "hindi",
    "GREEK": "greek",
    "TAMIL": "tamil",
}
# Snowball only removes endings. A question asks "where did she grow up", and the answer says "grew".
_IRREGULAR = """
    ate:eat became:become began:begin bought:buy broke:break broken:break brought:bring built:build came:come
    caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw driven:drive
    drove:drive eaten:eat fell:fall felt:feel flew:fly flown:fly fought:fight found:find gave:give given:give
    goes:go gone:go got:get grew:grow grown:grow heard:hear held:hold kept:keep knew:know known:know lost:lose
    made:make men:man met:meet paid:pay ran:run rode:ride said:say sang:sing saw:see seen:see sent:send
    shot:shoot slept:sleep sold:sell spent:spend spoke:speak spoken:speak swam:swim taken:take taught:teach
    thought:think threw:throw told:tell took:take went:go woke:wake women:woman won:win wore:wear
    written:write wrote:write
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str = "english") -> str:
    """`language` counts for the Latin alphabet. Another script says for itself which stemmer fits."""
    word = word[:_MAX_WORD_LENGTH]
    if word[0].isdigit() or word in STOP_WORDS:
        return word
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script != "LATIN":
        return _snowball(word, _LANGUAGE_OF_SCRIPT[script]) if script in _LANGUAGE_OF_SCRIPT else word
    if language != "english":
        return _snowball(word, language)
    root = _snowball(_BASE_FORMS.get(word, word), language)
    # Snowball leaves "allergy" apart from "allergic", and "member" from "membership".
    return root[:-4] if root.endswith("ship") and len(root) > 8 else root[:4] + root[4:].removesuffix("i")


def singular(word: str) -> str:
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if word.endswith("ies") and len(word) > 4 else word[:-1]


def _snowball(word: str, language: str) -> str:
    # A stemmer has state, but holds the GIL for the whole call.
    return _stemmer(language)(word) or word


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    stem_word: Callable[[str], str] = import_module("Stemmer").Stemmer(language, 0).stemWord
    return stem_word
