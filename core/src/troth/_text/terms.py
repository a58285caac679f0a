"""The terms that a text is searched by."""

import re

from troth._text.languages import STOP_WORDS, STOP_WORDS_OF, language_of
from troth._text.stemming import stem
from troth._text.words import tokens

_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|\b[A-Z]\w+(?= [A-Z]\w|['’]s)")
_IN_A_SENTENCE = re.compile(r"(?<=[\w,] )[A-Z]\w+")


def terms(text: str) -> list[str]:
    """Every word's stem.

    A text in another language of the Latin alphabet gets that language's stems as well as the English ones,
    since a short query may not show its language.
    """
    found = tokens(text)
    stems = list(map(stem, found))
    if (language := language_of(found)) != "english":
        stems += [own for word in found if (own := stem(word, language)) != stem(word)]
    return stems


def key_words(text: str) -> list[tuple[str, ...]]:
    """The terms of each word that is no stop word, or is written as a name: "in May", "the US"."""
    found, kept = tokens(text), {name.lower() for name in _IN_A_SENTENCE.findall(text)}
    language = language_of(found)
    return [
        tuple(dict.fromkeys((stem(word), stem(word, language))))
        for word in found
        if word not in STOP_WORDS_OF[language] or word in kept
    ]


def key_terms(text: str) -> list[str]:
    found = tokens(text)
    if language_of(found) != "english":
        return [term for word in key_words(text) for term in word]
    kept = STOP_WORDS.intersection(map(str.lower, _IN_A_SENTENCE.findall(text)))
    return [stem(word) for word in found if word not in STOP_WORDS or word in kept]


def names(text: str) -> set[str]:
    """The terms that are written as names. A capital that only opens a sentence doesn't count."""
    return set(map(stem, tokens(" ".join(_NAME.findall(text))))) - STOP_WORDS
