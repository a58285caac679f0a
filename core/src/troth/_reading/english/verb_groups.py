"""Finds a clause's verb, with its auxiliaries, tense and negation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from .tokens import Phrase, Token, words_of
from .wordlists import (
    AUXILIARIES,
    BE,
    DETERMINERS,
    DO,
    HAVE,
    PREPOSITIONS,
    SUBJECT_PRONOUNS,
    PhraseTable,
    Verb,
    verbs,
    words,
)

CHANGE, REPLACE, START, STOP = (verbs(name) for name in ("change", "replace", "start", "stop"))
EVENTS = CHANGE | REPLACE | START | STOP
ALTERING = frozenset(verb for verb in CHANGE | REPLACE | STOP if " " not in verb) - verbs("motion") - {"up"}
"""The single words that suggest a change, wherever they stand."""
LASTING, SETTING = verbs("lasting"), verbs("setting")

_PHRASAL = PhraseTable((verb.split(), verb) for verb in EVENTS if " " in verb)
_RETURNING = frozenset(["go", "return", "revert", "switch", "change"])
_ORDERING = verbs("ordering")
_NEGATIONS = frozenset(["not", "never"])
_BEFORE_A_NOUN = DETERMINERS | PREPOSITIONS | words("nouns.new", "nouns.plain") | {"'s", "this", "no"}
_ROLES = words("nouns.roles")
_MAX_SUBJECT_LENGTH = 12

Tense = Literal["base", "present", "progressive", "perfect", "past", "modal"]


@dataclass(frozen=True, slots=True)
class VerbGroup:
    start: int
    end: int
    verb: str
    """In its base form, with any particle: "give up"."""
    tense: Tense
    negated: bool = False
    passive: bool = False
    phase: str | None = None
    """"start" in "started using", "stop" in "gave up drinking", and "again" in "went back to using"."""


def find_verb(phrase: Phrase, forms: Mapping[str, Verb]) -> VerbGroup | None:
    start = _first_verb(phrase, forms)
    if start is None:
        return None
    end = start
    while end < len(phrase) and (_is_auxiliary(phrase[end]) or phrase[end].word == "'s"):
        end += 1
    helpers = ["is" if t.word == "'s" else t.word for t in phrase[start:end] if t.word not in _NEGATIONS]
    negated = len(helpers) < end - start
    main = _verb_at(phrase, end, forms)
    after = _verb_at(phrase, end + 1, forms)
    if main and main.base == "get" and after and "participle" in after.forms:  # "got promoted"
        helpers.append("is" if phrase[end].word in ("get", "gets") else "been")
        main, end = after, end + 1
    last = helpers[-1] if helpers else ""
    tense = _tense(helpers, main)
    group = VerbGroup(start, end, "be", tense, negated)

    if main and phrase[end].word == "got" and last in ("have", "has", "is"):
        return replace(group, end=end + 1, verb="have", tense="present")
    if last in HAVE and main is None and end < len(phrase) and phrase[end].word.endswith("ed"):
        return replace(group, end=end + 1, verb=phrase[end].word, tense="past")  # a verb that isn't known
    if main is None or not _follows(last, main):
        return replace(group, verb="have") if last in HAVE else group if last in BE else None
    stems = [main.base, *(token.word for token in phrase[end + 1 : end + 3])]
    length, verb = _PHRASAL.at(stems, 0) or (1, main.base)
    if last in BE and "ing" in main.forms:
        tense = "progressive" if tense in ("present", "perfect") else tense
    elif last in BE and (verb not in EVENTS or (tense == "present" and verb not in STOP)):
        return group
    elif last in HAVE and tense == "present":
        tense = "perfect"
    passive = last in BE and "ing" not in main.forms
    return _with_phase(VerbGroup(start, end + length, verb, tense, negated, passive), phrase, forms)


def _with_phase(group: VerbGroup, phrase: Phrase, forms: Mapping[str, Verb]) -> VerbGroup:
    is_return = group.verb in _RETURNING and words_of(phrase[group.end : group.end + 1]) == ["to"]
    inner = _verb_at(phrase, group.end + is_return, forms)
    if inner and "ing" in inner.forms and group.end + is_return + 1 < len(phrase):
        if is_return:  # "switched to cycling to work"
            return replace(group, end=group.end + 2, verb=inner.base, phase="again")
        is_begun = group.verb in ("start", "begin", "resume")
        phase = "stop" if group.verb in STOP else "start" if is_begun else None
        if group.verb in ("finish", "complete") and inner.base in CHANGE | REPLACE:
            return replace(group, end=group.end + 1, verb=inner.base)
        if phase:
            return replace(group, end=group.end + 1, verb=inner.base, phase=phase)
    return group


def _tense(helpers: list[str], main: Verb | None) -> Tense:
    if not helpers:
        forms = main.forms if main else frozenset()
        if "past" in forms or forms == {"participle"}:
            return "past"
        return "present" if "s" in forms else "progressive" if "ing" in forms else "base"
    if helpers[0] in ("was", "were", "had", "did"):
        return "past"
    if helpers[0] == "be":
        return "base"
    if "been" in helpers or helpers[1:] == ["had"]:
        return "perfect"
    if helpers[0] == "do" and len(helpers) == 1 and main and main.base in EVENTS - LASTING:
        return "base"
    return "present" if helpers[0] in BE | HAVE | DO else "modal"


def _follows(helper: str, main: Verb) -> bool:
    if helper in BE:
        return bool(main.forms & {"ing", "participle"})
    return "participle" in main.forms if helper in HAVE else not helper or "base" in main.forms


def _first_verb(phrase: Phrase, forms: Mapping[str, Verb]) -> int | None:
    """Many nouns look like verbs, so a later auxiliary wins: "the test run is slow"."""
    first = clitic = None
    for index, token in enumerate(phrase[:_MAX_SUBJECT_LENGTH]):
        if first is not None and (token.word in SUBJECT_PRONOUNS or token.word in ("that", "to", "not")):
            break
        if _is_auxiliary(token) and (token.word != "not" or index == 0 or _verb_at(phrase, index + 1, forms)):
            return index
        if token.word == "'s":
            clitic = index
        elif _agrees(phrase, index, forms) and (
            first is None or (first == 0 and index <= 2 and _is_noun(phrase))
        ):
            first = index
            if index and phrase[index - 1].word in SUBJECT_PRONOUNS:
                break
    return clitic if first is None else first


def _is_noun(phrase: Phrase) -> bool:
    first, second = words_of(phrase[:2])
    return not (first.endswith("ed") or first in _ORDERING or second in DETERMINERS)


def _agrees(phrase: Phrase, index: int, forms: Mapping[str, Verb]) -> bool:
    verb = _verb_at(phrase, index, forms)
    if verb is None or index == 0:
        return verb is not None and words_of(phrase[1:2]) != ["'s"]  # "rent's 950"
    before = phrase[index - 1]
    if before.word in SUBJECT_PRONOUNS:
        return True
    if not before.is_word or (before.word in _BEFORE_A_NOUN and not before.named):
        return False
    if "ing" in verb.forms:
        return (before.named or before.word in _ROLES) and verb.base in LASTING | EVENTS
    return bool(verb.forms & {"s", "past"}) or ("base" in verb.forms and before.word.endswith("s"))


def _verb_at(phrase: Phrase, index: int, forms: Mapping[str, Verb]) -> Verb | None:
    return forms.get(phrase[index].word) if index < len(phrase) and not phrase[index].named else None


def _is_auxiliary(token: Token) -> bool:
    return (token.word in AUXILIARIES or token.word in _NEGATIONS) and not token.named
