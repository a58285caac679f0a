"""Finds rivals: values in a clause that could replace a fact's value, by their kind or their format."""

import re
from collections.abc import Iterator

from troth._reading.english.clauses import Clause
from troth._reading.english.context import Context, StoredFact
from troth._reading.english.dates import is_date_word
from troth._reading.english.tokens import Token, content, words_of
from troth._reading.english.values import is_code, is_drug, is_number, shape

from .signals import is_proper_name, words_in

_SERIAL = re.compile(r"[A-Z]-?\d|\d[A-Z]|[a-z]\d")
_DIGIT = re.compile(r"\d")
_FIGURE = re.compile(r"\W?(\d[\d,]*(?:\.\d+)?)")
_ORDINAL = re.compile(r"\d\d?(?:st|nd|rd|th)")
_MAX_RATIO = 6
_BEFORE_A_VALUE = frozenset(["at", "to", "in", "with", "on", "under", "is", "'s"])


def has_same_kind(fact: StoredFact, clause: Clause, context: Context) -> bool:
    """Whether the clause has another known value of the fact's slot: a city for a city, a drug for a drug."""
    tokens = words_in(clause)
    for start, end, kind in context.lexicon.kinds(tokens):
        is_meant = not kind.grades or tokens[start].named or words_of(tokens[start - 1 : start]) == ["to"]
        is_its_kind = kind.predicate == fact.relation.predicate
        if is_its_kind and is_meant and not content(tokens[start:end]) <= fact.context | fact.words:
            return True
    drugs = {token.stem for token in tokens if is_drug(token)}
    return bool(drugs and drugs - fact.context - fact.words) and (
        fact.relation == context.lexicon.relation("medication") or any(map(is_drug, fact.tokens))
    )


def has_same_format(fact: StoredFact, clause: Clause) -> bool:
    """Whether the clause has another value written like the fact's: a price, a date, a dose or a code."""
    tokens = words_in(clause)
    if clause.when and not clause.when.is_now and fact.shape == "date":
        return True
    is_a_day = any(_ORDINAL.fullmatch(token.word) for token in fact.tokens)
    for index, token in enumerate(tokens):
        is_date = is_date_word(token.word) or _ORDINAL.fullmatch(token.word)
        if (token.word.isalpha() and not is_date) or token.stem in fact.context | fact.words:
            continue
        if (is_date and fact.shape == "date") or any(_is_similar_code(token, own) for own in fact.tokens):
            return True
        if is_number(token) and (is_a_day or not is_date) and any(map(is_number, fact.tokens)):
            # "3 apples" is not a new budget, but "75" and "75 dollars" may be.
            form, after = shape(tokens[index : index + 2]), tokens[index + 1 : index + 2]
            has_unit = bool(content(after) - fact.context) or words_of(after) in (["more"], ["of"])
            is_bare = form in ("number", "money") and not has_unit
            if form == fact.shape != "number" or (is_bare and _is_similar_size(token, fact)):
                return True
    return False


def has_other_name(fact: StoredFact, clause: Clause, context: Context) -> bool:
    """Whether the fact's value is a name, and the clause has another that isn't known as something else."""
    return any(True for _ in _other_names(fact, clause, context))


def has_name_as_value(fact: StoredFact, clause: Clause, context: Context) -> bool:
    """Whether such a name stands where a value would: "lands at Metro", but not "Maria brought cake"."""
    tokens = words_in(clause)
    return any(
        tokens[index - 1].word in _BEFORE_A_VALUE or tokens[index - 1].word.endswith("ing")
        for index in _other_names(fact, clause, context)
        if index
    )


def _other_names(fact: StoredFact, clause: Clause, context: Context) -> Iterator[int]:
    tokens = words_in(clause)
    names = [index for index, token in enumerate(tokens) if is_proper_name(token)]
    if names and fact.shape == "name":
        kinds = () if fact.relation.is_catch_all else context.lexicon.kinds(tokens)
        known = fact.context | fact.words | {t.stem for start, end, _ in kinds for t in tokens[start:end]}
        yield from (index for index in names if tokens[index].stem not in known)


def _is_similar_size(token: Token, fact: StoredFact) -> bool:
    figures = [
        float(match[1].replace(",", "")[:20])
        for one in (token, *fact.tokens)
        if (match := _FIGURE.match(one.word))
    ]
    return any(own / _MAX_RATIO <= figures[0] <= own * _MAX_RATIO for own in figures[1:])


def _is_similar_code(token: Token, own: Token) -> bool:
    """Codes and long numbers that are built alike: "KX-2290" and "KX-2917"."""
    if token.word.isalpha() or own.word.isalpha() or len(own.word) < 3:
        return False
    if all(_SERIAL.search(one.text) for one in (token, own)):
        return True
    if is_code(token) and not is_number(own):
        return token.word[:3] == own.word[:3] or not {*"@_./"}.isdisjoint({*token.word} & {*own.word})
    return _DIGIT.sub("0", token.word) == _DIGIT.sub("0", own.word)
