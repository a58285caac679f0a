"""The signs that a clause reports a change, and the values that it offers in a fact's place."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from troth._reading.english.clauses import LONGEST_CLAUSE, SMALL_TALK, Clause
from troth._reading.english.context import Context, Fact
from troth._reading.english.cues import Cue
from troth._reading.english.dates import is_date_word
from troth._reading.english.requests import requested_verb
from troth._reading.english.tokens import Phrase, Token, content, stems_of, tokenize, words_of
from troth._reading.english.values import is_code, is_drug, is_number, nouns_in, shape
from troth._reading.english.verb_groups import ALTERING, CHANGE, REPLACE, STOP
from troth._reading.english.wordlists import (
    DETERMINERS,
    OTHERS,
    PEOPLE,
    THEIRS,
    VERBS,
    Phrases,
    entries,
    phrases,
    words,
)

_CHANGE_WORDS = phrases("change.words")
_FAINT_WORDS = phrases("change.faint")
_FEEDBACK = words("change.feedback")
_IMPERSONAL = words("change.impersonal")
_NOT_OF_NOW = frozenset([Cue.UNREAL, Cue.FUTURE, Cue.STILL, Cue.TASK, Cue.ASKED])
_THINGS = frozenset(["it", "them", "those", "that", "former", "latter", "one"])
_SERIAL = re.compile(r"[A-Z]-?\d|\d[A-Z]|[a-z]\d")
_DIGITS = re.compile(r"\d")


def said_in(clause: Clause) -> Phrase:
    return clause.words[:LONGEST_CLAUSE]


def is_request(clause: Clause) -> bool:
    """It asks for a change, or for something "instead" or "from now on"."""
    is_asked_for = (
        Cue.WISH in clause.cues or Cue.ORDERED in clause.cues or "you" in words_of(clause.words[:2])
    )
    is_marked = is_asked_for and bool(clause.cues & {Cue.INSTEAD, Cue.NOW}) and not clause.is_conditional
    is_marked = is_marked and Cue.TASK not in clause.cues
    is_remade = Cue.ORDERED in clause.cues and words_of(clause.words[:2]) in (["make", "my"], ["make", "it"])
    return is_marked or is_remade or requested_verb(clause) is not None


def is_about_now(clause: Clause, context: Context) -> bool:
    """Not a question, a plan, a supposition, old history, or a change that didn't happen."""
    when, group = clause.when, clause.verb
    if clause.cues & {Cue.QUOTED, Cue.JOKE} or clause.is_conditional:
        return False
    if is_request(clause) or Cue.CORRECTION in clause.cues:
        return True
    if Cue.ENDED in clause.cues and Cue.ASKED not in clause.cues:
        return True
    if clause.cues & _NOT_OF_NOW:
        return False
    is_lapse = bool(
        group and group.negated and group.tense in ("past", "perfect")
    )  # "not had one in a month"
    if when and when.direction(context.today) > 0 and not is_lapse:
        return False
    if when and when.is_distant(context.today) and not when.is_start:
        return False
    return not (group and group.negated and (group.phase or group.verb in CHANGE | REPLACE | STOP))


def denies(clause: Clause) -> bool:
    return not {"no", "not", "never"}.isdisjoint(words_of(said_in(clause)))


def reports_change(clause: Clause) -> bool:
    """A verb of change counts unless it is in the plain present, where it is often a noun or a habit."""
    group = clause.verb
    if clause.cues & {Cue.INSTEAD, Cue.ENDED, Cue.CORRECTION} or _holds(clause, _CHANGE_WORDS):
        return True
    if group and (
        group.phase in ("stop", "again") or (group.tense in ("past", "perfect") and group.verb in STOP)
    ):
        return True
    if group and group.verb == "let" and not ALTERING.isdisjoint(words_of(said_in(clause))):  # "let it lapse"
        return True
    if is_request(clause) or (group and group.verb in ALTERING and group.tense == "past"):
        return True
    return any(VERBS[t.word].base in ALTERING and "base" not in VERBS[t.word].forms for t in _done(clause))


def _done(clause: Clause) -> Iterator[Token]:
    """Its verbs in a past form. "The ending" is none."""
    tokens = said_in(clause)
    for before, token in zip(["", *words_of(tokens)], tokens, strict=False):
        verb = None if token.named or before in DETERMINERS else VERBS.get(token.word)
        if verb and verb.forms & {"past", "participle"}:
            yield token


def hints_at_change(clause: Clause) -> bool:
    is_marked = bool(clause.cues & {Cue.NOW, Cue.DONE, Cue.APOLOGY})
    return is_marked or _holds(clause, _FAINT_WORDS) or reports_change(clause)


def has_happened(clause: Clause) -> bool:
    """Something was done, which "it was a long day" and "that fixed it" don't tell."""
    group, tokens = clause.verb, said_in(clause)
    if is_feedback(clause) or Cue.PAST in clause.cues:
        return False
    if group and group.verb not in ("be", "have"):
        return group.tense in ("past", "perfect") and not group.negated
    return any(token.word.endswith("ed") and token.word not in SMALL_TALK for token in tokens)


def is_feedback(clause: Clause) -> bool:
    tokens = said_in(clause)
    has_particle = not {"off", "out", "over", "back"}.isdisjoint(words_of(clause.tokens[:LONGEST_CLAUSE]))
    return content(tokens) <= _FEEDBACK | SMALL_TALK and not has_particle


def _holds(clause: Clause, known: Phrases[str]) -> bool:
    return any(known.within(["" if token.named else token.word for token in clause.tokens[:LONGEST_CLAUSE]]))


@cache
def _topics() -> Phrases[frozenset[str]]:
    about: dict[tuple[str, ...], frozenset[str]] = {}
    for topic in tomllib.loads(Path(__file__).with_name("topics.toml").read_text("utf-8")).values():
        for sign in entries(topic["signs"]):
            key = tuple(stems_of(tokenize(sign)))
            about[key] = about.get(key, frozenset()) | content(tokenize(topic["about"]))
    return Phrases(about.items())


def topics_changed(clause: Clause) -> set[str]:
    """The words for whatever the clause reports a change of: "loan", if it says "paid off"."""
    stems = stems_of(clause.tokens[:LONGEST_CLAUSE])
    joined = [stem for stem in stems if stem not in ("me", "us", "it", "him", "her")]  # "paid it off"
    return {word for text in (stems, joined) for _, _, about in _topics().within(text) for word in about}


def loose_pronouns(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, bool]]:
    """Each pronoun that nothing before it in the turn can stand for, and whether it may be a person."""
    nouns: set[str] = set()
    has_name = False
    for clause in clauses:
        tokens = said_in(clause)
        for index, token in enumerate(tokens):
            is_taken = nouns - PEOPLE if token.word in ("they", "them", "their") else nouns & PEOPLE
            is_owned = token.word in THEIRS and index > 1  # "the neighbours put up their lights"
            if token.word in OTHERS | THEIRS and not (is_taken or is_owned):
                yield clause, True
            if token.word in _THINGS and not (nouns - PEOPLE or has_name) and _is_a_thing(tokens, index):
                yield clause, False
        nouns |= content(nouns_in(tokens)) | content(tokens) & {"someone", "somebody"}
        has_name |= any(map(_is_a_name, tokens[1:]))


def _is_a_thing(tokens: Phrase, index: int) -> bool:
    word = tokens[index].word
    if word == "one":
        return not {"the", "my", "this", "that"}.isdisjoint(words_of(tokens[max(0, index - 2) : index]))
    if word == "that" and index and tokens[index - 1].word not in VERBS:
        return False
    return not any(token.stem in _IMPERSONAL for token in tokens[index + 1 : index + 4])


def offers_its_kind(fact: Fact, clause: Clause, context: Context) -> bool:
    """The clause holds another known value of the fact's slot: a city for a city, a drug for a drug."""
    tokens, known = said_in(clause), fact.context | fact.words
    for start, end, kind in context.lexicon.kinds(tokens):
        is_meant = not kind.grades or tokens[start].named or words_of(tokens[start - 1 : start]) == ["to"]
        if kind.predicate == fact.relation.predicate and is_meant and not content(tokens[start:end]) <= known:
            return True
    is_medication = fact.relation == context.lexicon.relation("medication") or any(map(is_drug, fact.tokens))
    return is_medication and any(is_drug(token) and token.stem not in known for token in tokens)


def offers_its_format(fact: Fact, clause: Clause) -> bool:
    """The clause holds another value written like the fact's: a price, a date, a dose, a code."""
    tokens, known = said_in(clause), fact.context | fact.words
    if clause.when and fact.shape == "date" and not clause.when.is_now:
        return True
    for index, token in enumerate(tokens):
        if token.stem in known or (is_number(token) and token.word.isalpha()):
            continue
        if is_number(token) and any(map(is_number, fact.tokens)):
            # "Three apples" is no new budget, but "75" and "75 dollars" may be.
            form, after = shape(tokens[index : index + 2]), tokens[index + 1 : index + 2]
            has_unit = bool(content(after) - known) or words_of(after) in (["more"], ["of"])
            is_bare = form in ("number", "money") and not has_unit
            is_its_size = any(
                abs(len(own.word) - len(token.word)) <= 1 for own in fact.tokens if is_number(own)
            )
            if form == fact.shape != "number" or (is_bare and is_its_size):
                return True
        if (is_date_word(token.word) and fact.shape == "date") or any(
            _is_like(token, t) for t in fact.tokens
        ):
            return True
    return False


def _is_like(token: Token, own: Token) -> bool:
    """Codes and long numbers that are built alike: "KX-2290" and "KX-2917"."""
    if token.word.isalpha() or own.word.isalpha() or len(own.word) < 3:
        return False
    if all(_SERIAL.search(one.text) for one in (token, own)):
        return True
    if is_code(own) and is_code(token):
        return token.word[:3] == own.word[:3] or not {*"@_./"}.isdisjoint({*token.word} & {*own.word})
    return _DIGITS.sub("0", token.word) == _DIGITS.sub("0", own.word)


def offers_a_name(fact: Fact, clause: Clause, context: Context) -> bool:
    """The fact's value is a name, and the clause holds another that isn't known for something else."""
    if fact.shape != "name":
        return False
    tokens = said_in(clause)
    others = () if fact.relation.is_catch_all else context.lexicon.kinds(tokens)
    known = fact.context | fact.words | {t.stem for start, end, _ in others for t in tokens[start:end]}
    return any(token.stem not in known and _is_a_name(token) for token in tokens)


def _is_a_name(token: Token) -> bool:
    return (token.named and not is_date_word(token.word)) or (is_code(token) and "-" not in token.word)
