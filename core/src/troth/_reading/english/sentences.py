"""Finds a message's sentences, and marks the words that are somebody else's."""

import re
from collections.abc import Iterator

from .tokens import Phrase, Token, tokenize, words_of
from .vocabulary import AUXILIARIES, COMMON_WORDS, DETERMINERS, PREPOSITIONS, VERBS, words

_STOPS = frozenset(".!?。।؟")
_CLOSERS = frozenset("\"”'’)»」")
_BULLETS = frozenset("-*•>#")
_LEADING_ABBREVIATIONS = words("grammar.leading_abbreviations")
_ABBREVIATIONS = words("grammar.abbreviations")
_QUOTING = words("reporting.quoting")
_DOCUMENTS = words("reporting.documents")
_UNFINISHED = (PREPOSITIONS | DETERMINERS | {",", "and", "or", "no"}) - {"off", "over", "on", "in", "her"}

_QUOTATION = re.compile(
    r""" ^[ \t]*>.* | ^[ \t]*```(?s:.*?)(?:```|\Z)
       | ^(?:[-=\ ]{0,40}(?:begin\ )?(?:forwarded|original)\ message|from:\ )(?s:.*)
       | (?P<inline> "[^"]*" | “[^“”]*” | «[^«»]*» | (?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))*+['’] )""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)


def sentences(text: str) -> Iterator[list[Token]]:
    tokens = tokenize(text)
    _mark_quotations(text, tokens)
    _mark_introduced(tokens)
    sentence: list[Token] = []
    stopped = is_list = False
    skipped = None
    for index, token in enumerate(tokens):
        following = tokens[index + 1] if index + 1 < len(tokens) else None
        if stopped and not (token.start == sentence[-1].end and token.word in _STOPS | _CLOSERS):
            yield sentence
            sentence, stopped, is_list = [], False, False
        is_list = is_list or (token.word == "\n" and words_of(sentence[-1:]) == [":"])
        if token.word == "\n" and following and following.word in _BULLETS - {">", "#"} and is_list:
            skipped = following  # the items under a heading read as "heading: one, two"
            sentence += (
                []
                if sentence[-1].word == ":"
                else [Token("", ",", ",", sentence[-1].end, sentence[-1].end, False)]
            )
        elif token is skipped:
            continue
        elif token.word == "\n":
            stopped = bool(sentence) and sentence[-1].word not in _UNFINISHED
        elif token.word in ".)" and _is_numbering(sentence, following):
            sentence = []
        elif token.word == "." and sentence and _is_abbreviation(sentence, following):
            sentence[-1].text += "."
            sentence[-1].end = token.end
        elif sentence or not (token.word in _BULLETS or token.word in _STOPS):
            sentence.append(token)
            stopped = stopped or token.word in _STOPS
    if sentence:
        yield sentence


def _is_numbering(sentence: Phrase, following: Token | None) -> bool:
    return len(sentence) == 1 and sentence[0].word.isdigit() and following is not None and following.named


def _is_abbreviation(sentence: Phrase, following: Token | None) -> bool:
    token = sentence[-1]
    if following is None or not following.is_word or token.text.endswith("."):
        return False
    if token.word in _LEADING_ABBREVIATIONS or (
        token.word == "st" and not (sentence[-2:-1] and sentence[-2].named)
    ):
        return True
    if token.word in _ABBREVIATIONS or token.word[-2:-1] == ".":
        return following.text.islower() and not token.word[-1].isdigit()
    return len(token.text) == 1 and token.text.isupper() and following.word not in COMMON_WORDS


def _mark_quotations(text: str, tokens: list[Token]) -> None:
    """Quotation marks around a name or a title quote nobody."""
    last = 0
    for match in _QUOTATION.finditer(text):
        while last < len(tokens) and tokens[last].start < match.start():
            last += 1
        first = last
        while last < len(tokens) and tokens[last].start < match.end():
            last += 1
        inside = tokens[first:last]
        has_verb = any((t.word in VERBS or t.word in AUXILIARIES) and not t.named for t in inside)
        if not match["inline"] or (len(inside) > 4 and has_verb):
            for token in inside:
                token.quoted = True


def _mark_introduced(tokens: list[Token]) -> None:
    """After "she wrote:" or "here is the email:" all is quoted, unless marks show where that ends."""
    for index, token in enumerate(tokens):
        if token.word != ":" or token.quoted:
            continue
        lead = set(words_of(tokens[max(0, index - 8) : index]))
        shown = (
            lead & _DOCUMENTS and lead & {"this", "following", "here", "from"} and not lead & {"my", "our"}
        )
        if (lead & _QUOTING or shown) and not any(after.quoted for after in tokens[index + 1 : index + 4]):
            for after in tokens[index + 1 :]:
                after.quoted = True
            return
