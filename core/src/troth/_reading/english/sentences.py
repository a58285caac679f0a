"""A message's sentences as tokens, without hesitations, and with somebody else's words marked."""

from collections.abc import Iterator, Sequence

from troth._text import sentences as boundaries
from troth._text.sentences import Range

from .tokens import Phrase, Token, tokenize, words_of
from .wordlists import COMMON_WORDS, DETERMINERS, PREPOSITIONS, SUBJECT_PRONOUNS, phrases, words

_BULLETS = frozenset("-*•>#")
_ABBREVIATIONS = words("grammar.abbreviations")
_LEADING_ABBREVIATIONS = words("grammar.leading_abbreviations")
_HESITATIONS = phrases("speech.hesitations", "speech.asides")
_UNFINISHED = (PREPOSITIONS | DETERMINERS | {",", "and", "or", "no"}) - {"off", "over", "on", "in", "her"}


def sentences(text: str, third_party_ranges: Sequence[Range] = ()) -> Iterator[list[Token]]:
    """The items under a heading read as "heading: one, two"."""
    sentence: list[Token] = []
    frames, is_list = list(reversed(third_party_ranges)), False
    for start, end in boundaries.sentences(text):
        tokens = tokenize(text[start:end], offset=start)
        for token in tokens if frames else ():
            while frames and frames[-1][1] <= token.start:
                frames.pop()
            token.quoted = bool(frames) and frames[-1][0] <= token.start
        is_item = tokens[0].word in _BULLETS or (tokens[0].word.isdigit() and _is_numbered(tokens))
        is_list = is_item and bool(sentence) and (is_list or sentence[-1].word == ":")
        del tokens[: 0 if not is_item else 2 if tokens[0].is_word else 1]
        if is_list and sentence[-1].word != ":":
            sentence.append(Token("", ",", ",", sentence[-1].end, sentence[-1].end, False))
        elif sentence and tokens and not (is_list or _goes_on(sentence, tokens[0])):
            yield from filter(None, [_without_hesitations(sentence)])
            sentence = []
        sentence += tokens
    yield from filter(None, [_without_hesitations(sentence)])


def _is_numbered(tokens: Phrase) -> bool:
    return len(tokens) > 2 and tokens[1].word in (".", ")")


def _goes_on(sentence: Phrase, following: Token) -> bool:
    """After a wrapped line, or the full stop of "St. Louis", "Acme Inc. is" or "John F. Kennedy"."""
    if sentence[-1].word != "." or len(sentence) == 1:
        return sentence[-1].word in _UNFINISHED
    last = sentence[-2]
    if last.word in _LEADING_ABBREVIATIONS or (
        last.word == "st" and not (sentence[-3:-2] or [last])[0].named
    ):
        return True
    if last.word in _ABBREVIATIONS or last.word[-2:-1] == ".":
        return following.text.islower() and not last.word[-1].isdigit()
    return len(last.text) == 1 and last.text.isupper() and following.word not in COMMON_WORDS


def _without_hesitations(sentence: list[Token]) -> list[Token]:
    """Drops "um" and ", you know," with their commas, and a stuttered "I, I". Joins "Dr" to its full stop."""
    kept: list[Token] = []
    text, index = words_of(sentence), 0
    while index < len(sentence):
        token, (end, kind) = sentence[index], _HESITATIONS.at(text, index) or (index + 1, "")
        is_set_off = text[end : end + 1] == [","] and (not kept or kept[-1].word == ",")
        if (kind == "hesitations" and not token.text.isupper()) or (kind and is_set_off):
            index = end + (text[end : end + 1] == [","])
            if words_of(kept[-1:]) == [","] and SUBJECT_PRONOUNS.isdisjoint(text[index : index + 1]):
                kept.pop()
            continue
        if token.word == "." and kept and kept[-1].is_word and _is_inside(sentence, index):
            kept[-1].text, kept[-1].end = kept[-1].text + ".", token.end
        elif token.word in ("i", "my") and words_of(kept[-2:]) in ([token.word], [token.word, ","]):
            kept = [token]
        elif kept or token.word not in ".!?":
            kept.append(token)
        index += 1
    return kept


def _is_inside(sentence: Phrase, index: int) -> bool:
    return index + 1 < len(sentence) and sentence[index + 1].is_word
