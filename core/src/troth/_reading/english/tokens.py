"""Cuts text into words and marks, and spells out contractions and shorthand."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from troth._text.stemming import singular
from troth._text.words import fold, words

from .wordlists import COMMON_WORDS, ENDINGS, FUNCTION_WORDS, HAVE, SHORTHAND, VERBS

_TOKEN = re.compile(
    r"""(?P<word>
          (?: (?<![\w.]) (?: [$€£¥\#@~+/.] | -(?=\d) | ['’](?=\d\d\b) ) )?
          \w[\w\u0300-\u036f]*
          (?: (?: [-./@'’&+=] | :// | (?<=\d)[,:](?=\d) ) \w+ )*
          (?: % | (?<=\d)\([a-z]\) | \+\+? | \# )?
        ) | [-=]> | \n | \S""",
    re.VERBOSE,
)
_CONTRACTION = re.compile(r"(?:n't|'(?:m|re|ve|ll|d|s))$")
_NOT_A_NOUN = re.compile(r" (?:an?|the|my|our|in|on|at|not)\b(?!-)")  # after which "its" is "it's"
_OPENING = frozenset('.!?:\n"“>-*•(')


@dataclass(slots=True)
class Token:
    text: str
    """As it was typed. Empty for the second word of shorthand such as "im"."""
    word: str
    """In lower case, and spelled out."""
    stem: str
    start: int
    end: int
    is_word: bool
    named: bool = False
    """Its capitals mark it as a name."""
    opens: bool = False
    """It opens a sentence, so its capital tells little."""
    quoted: bool = False


Phrase = Sequence[Token]


def tokenize(text: str, *, opens_sentence: bool = True, offset: int = 0) -> list[Token]:
    tokens: list[Token] = []
    for match in _TOKEN.finditer(text):
        typed, start, end = match[0], offset + match.start(), offset + match.end()
        word = fold(typed).replace("’", "'")
        if word == "its" and _NOT_A_NOUN.match(text, match.end()):
            tokens += _spell_out(typed, "it's", start, opens_sentence)
        elif "'" in word or (word in SHORTHAND and not (typed.isupper() and len(typed) == 1)):
            tokens += _spell_out(typed, word, start, opens_sentence)
        else:
            named = _is_name(typed, word, opens_sentence)
            tokens.append(
                Token(typed, word, stem(word), start, end, bool(match.lastgroup), named, opens_sentence)
            )
        opens_sentence = word in _OPENING
    return tokens


def _spell_out(typed: str, word: str, start: int, opens_sentence: bool) -> Iterator[Token]:
    end = start + len(typed)
    if word in SHORTHAND:
        first, *others = SHORTHAND[word]
        yield Token(typed, first, stem(first), start, end, True)
        yield from (Token("", other, stem(other), end, end, True) for other in others)
    elif word.endswith("'d") and word[:-2] not in FUNCTION_WORDS and not typed[:-2].istitle():  # "cc'd"
        yield Token(typed, word[:-2] + "ed", word[:-2], start, end, True)
    elif (ending := _CONTRACTION.search(word)) and ending.start():
        cut = len(typed) - len(ending[0]) + (typed.lower() == "its")
        root, meaning = word[: ending.start()], ENDINGS[ending[0]][0]
        root = SHORTHAND.get(root, [root])[0]
        named = _is_name(typed[:cut], root, opens_sentence)
        yield Token(typed[:cut], root, stem(root), start, start + cut, True, named)
        if meaning == "'s" and root in FUNCTION_WORDS:
            meaning = "is"
        yield Token(typed[cut:], meaning, meaning, start + cut, end, True)
    else:
        yield Token(typed, word, word, start, end, len(word) > 1, _is_name(typed, word, opens_sentence))


def _is_name(typed: str, word: str, opens_sentence: bool) -> bool:
    if typed == typed.lower() or word == "i" or typed[0].isdigit() or typed[0] in "$€£¥":
        return False
    return not (word in COMMON_WORDS and (opens_sentence or (typed.isupper() and len(typed) > 1)))


def stem(word: str) -> str:
    """One form for a verb's tenses, and for a noun and its plural."""
    if word in VERBS:
        return VERBS[word].base
    if not word.isascii() and word.isalpha() and len(bare := words(word)) == 1:
        return bare[0]  # "Malmö" is Malmo
    if word in HAVE:
        return "have"
    if word[-1] != "s" or word in FUNCTION_WORDS:
        return word
    return word[:-2] if word.endswith(("sses", "ches", "shes", "xes")) else singular(word)


def text_of(phrase: Phrase) -> str:
    """The words as they were typed, with one space for each gap."""
    pieces = []
    for index, token in enumerate(phrase):
        pieces.append(" " + token.text if index and token.start != phrase[index - 1].end else token.text)
    return "".join(pieces)


def words_of(phrase: Iterable[Token]) -> list[str]:
    return [token.word for token in phrase]


def stems_of(phrase: Iterable[Token]) -> list[str]:
    return [token.stem for token in phrase if token.is_word]


def content(phrase: Iterable[Token]) -> set[str]:
    """The stems that carry meaning."""
    return {token.stem for token in phrase if token.is_word and token.word not in FUNCTION_WORDS}


def name_tokens(name: str) -> list[Token]:
    """The words of a subject or a predicate."""
    return tokenize(name.replace("_", " "), opens_sentence=False)
