"""The words and forms by which a clause signals that something has changed."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from troth._reading.english.clauses import MAX_CLAUSE_LENGTH, SMALL_TALK, Clause
from troth._reading.english.context import Context
from troth._reading.english.cues import Cue
from troth._reading.english.dates import is_date_word
from troth._reading.english.requests import requested_verb
from troth._reading.english.tokens import Phrase, Token, content, stems_of, tokenize, words_of
from troth._reading.english.values import EMPTY, MOODS, is_code, is_number, nouns_in
from troth._reading.english.verb_groups import ALTERING, CHANGE, REPLACE, STOP
from troth._reading.english.wordlists import (
    DETERMINERS,
    OTHERS,
    PEOPLE,
    PREPOSITIONS,
    THEIRS,
    VERBS,
    PhraseTable,
    entries,
    phrases,
    words,
)
from troth._reading.replies import FOREIGN_NEGATIONS
from troth._text.languages import language_of
from troth._text.words import words as words_in_text

_CHANGE_WORDS = phrases("change.words")
_FAINT_WORDS = phrases("change.faint")
_FEEDBACK = words("change.feedback")
_IMPERSONAL = words("change.impersonal")
_NOT_OF_NOW = frozenset([Cue.UNREAL, Cue.FUTURE, Cue.STILL, Cue.TASK, Cue.ASKED])
_THINGS = frozenset(["it", "its", "them", "those", "that", "former", "latter", "one", "thing", "stuff"])
_NEGATIONS = frozenset(["no", "not", "never"])
_ENDED_STATES = words("nouns.ended")
_CHANGE_NOUNS = words("change.nouns")
_EARLIER = frozenset(["old", "original", "earlier", "previous", "former"])
_RETURNING = frozenset(["revert", "return", "restore", "stand"])


def words_in(clause: Clause) -> Phrase:
    """The clause's words, cut short so that an endless sentence costs no more than a long one."""
    return clause.words[:MAX_CLAUSE_LENGTH]


def is_request(clause: Clause) -> bool:
    """Whether it asks for a change, or for something "instead" or "from now on"."""
    is_asked_for = (
        Cue.WISH in clause.cues or Cue.ORDERED in clause.cues or "you" in words_of(clause.words[:2])
    )
    is_marked = is_asked_for and bool(clause.cues & {Cue.INSTEAD, Cue.NOW}) and not clause.is_conditional
    is_marked = is_marked and Cue.TASK not in clause.cues and not _only_asks_for_an_action(clause)
    is_remade = Cue.ORDERED in clause.cues and words_of(clause.words[:2]) in (["make", "my"], ["make", "it"])
    return is_marked or is_remade or requested_verb(clause) is not None


def _only_asks_for_an_action(clause: Clause) -> bool:
    """ "Try again" and "send it now" name no new value, unlike "use Postgres again" or "cancel it now"."""
    if clause.cues & {Cue.BACK, Cue.INSTEAD} or not ALTERING.isdisjoint(words_of(clause.words)):
        return False
    return len(content(clause.words)) <= 1 and not any(t.named or is_number(t) for t in clause.words)


def is_about_now(clause: Clause, context: Context) -> bool:
    """False for a question, a plan, a supposition, old history, or a change that didn't happen."""
    when, group = clause.when, clause.verb
    if clause.cues & {Cue.QUOTED, Cue.JOKE} or clause.is_conditional:
        return False
    if is_request(clause) or Cue.CORRECTION in clause.cues:
        return True
    if Cue.ENDED in clause.cues and Cue.ASKED not in clause.cues:
        return True
    is_standing = Cue.NOW in clause.cues  # "from now on it will go to Acme"
    if clause.cues & (_NOT_OF_NOW - {Cue.FUTURE} if is_standing else _NOT_OF_NOW):
        return False
    if when and when.direction(context.today) > 0 and not is_lapse(clause):
        return False
    if when and when.is_distant(context.today) and not when.is_start:
        return False
    return not (group and group.negated and (group.phase or group.verb in CHANGE | REPLACE | STOP))


def denies(clause: Clause) -> bool:
    return not _NEGATIONS.isdisjoint(words_of(words_in(clause))) or clause.tokens[0].word == "nobody"


def is_lapse(clause: Clause) -> bool:
    """Whether something hasn't happened for a while: "I haven't had one in a month"."""
    is_perfect = not {"have", "has", "'s"}.isdisjoint(words_of(clause.words[:3]))
    return clause.when is not None and is_perfect and denies(clause)


def denies_in_another_language(clause: Clause) -> bool:
    """The rules can't parse such a clause, but they can see a negation in it."""
    said = words_in_text(" ".join(words_of(clause.tokens[:MAX_CLAUSE_LENGTH])))  # without accents
    return not FOREIGN_NEGATIONS.isdisjoint(said) or ("no" in said and language_of(said) != "english")


def is_small_talk(clause: Clause) -> bool:
    tokens = words_in(clause)
    is_empty = content(tokens) <= SMALL_TALK and not any(token.named for token in tokens)
    return is_empty and not (denies(clause) or hints_at_change(clause))


def calls_it_ended(clause: Clause) -> bool:
    """Whether "is" leads to a word for being over: "it's off", "Ghent is history"."""
    complement = _complement(clause)
    return bool(complement) and complement[0].word in _ENDED_STATES and words_of(complement[1:2]) != ["to"]


def may_be_idiom(clause: Clause) -> bool:
    """Whether "is" leads to a phrase that the rules can't judge to be harmless: "is in the bin"."""
    complement = _complement(clause)
    is_phrase = bool(complement) and complement[0].word in DETERMINERS | PREPOSITIONS
    is_ordinary = any(token.named or token.word in MOODS or token.stem in EMPTY for token in complement)
    return is_phrase and not is_ordinary


def is_opinion(clause: Clause) -> bool:
    """Whether it only says how a thing is or feels: "it's lovely", "that was a long day"."""
    return not calls_it_ended(clause) and any(word in MOODS for word in words_of(words_in(clause)))


def _complement(clause: Clause) -> Phrase:
    group = clause.verb
    is_copula = group and group.verb == "be" and group.tense == "present" and not group.negated
    return words_in(clause)[group.end :] if group and is_copula else ()


def reports_change(clause: Clause) -> bool:
    """A verb of change counts unless it is in the plain present, where it is often a noun or a habit."""
    group = clause.verb
    if clause.cues & {Cue.INSTEAD, Cue.ENDED, Cue.CORRECTION} or _has_phrase(clause, _CHANGE_WORDS):
        return True
    if group and (
        group.phase in ("stop", "again") or (group.tense in ("past", "perfect") and group.verb in STOP)
    ):
        return True
    if (
        group and group.verb == "let" and not ALTERING.isdisjoint(words_of(words_in(clause)))
    ):  # "let it lapse"
        return True
    if names_a_change(clause):
        return True
    if is_request(clause) or (group and group.verb in ALTERING and group.tense == "past"):
        return True
    return any(
        VERBS[t.word].base in ALTERING and "base" not in VERBS[t.word].forms for t in _past_verbs(clause)
    )


def goes_back(clause: Clause) -> bool:
    """Whether it returns to how things were: "back on the earlier dose", "the original plan stands"."""
    said = set(stems_of(clause.tokens[:MAX_CLAUSE_LENGTH]))
    return bool(said & _EARLIER) and (Cue.BACK in clause.cues or bool(said & _RETURNING))


def names_a_change(clause: Clause) -> bool:
    """Whether it has a noun such as "the rename", which doesn't say what changed."""
    said = (
        ["the", *words_of(words_in(clause))]
        if clause.verb and clause.verb.start
        else words_of(words_in(clause))
    )
    return any(before in ("the", "that") and word in _CHANGE_NOUNS for before, word in pairwise(said))


def _past_verbs(clause: Clause) -> Iterator[Token]:
    """The verbs in a past form, unless a determiner makes a noun of one ("the cut")."""
    tokens = words_in(clause)
    for before, token in zip(["", *words_of(tokens)], tokens, strict=False):
        verb = None if token.named or before in DETERMINERS else VERBS.get(token.word)
        if verb and verb.forms & {"past", "participle"}:
            yield token


def hints_at_change(clause: Clause) -> bool:
    is_marked = bool(clause.cues & {Cue.NOW, Cue.DONE, Cue.APOLOGY})
    return is_marked or _has_phrase(clause, _FAINT_WORDS) or reports_change(clause)


def has_happened(clause: Clause) -> bool:
    """Whether it reports an event. "It was a long day" and "that fixed it" don't."""
    group, tokens = clause.verb, words_in(clause)
    if is_feedback(clause) or Cue.PAST in clause.cues:
        return False
    if group and group.verb not in ("be", "have"):
        return group.tense in ("past", "perfect") and not group.negated
    return any(t.word.endswith("ed") and not t.named and t.word not in SMALL_TALK for t in tokens)


def is_feedback(clause: Clause) -> bool:
    """Whether it only comments on the assistant's answer: "that didn't work"."""
    tokens = words_in(clause)
    has_particle = not {"off", "out", "over", "back"}.isdisjoint(words_of(clause.tokens[:MAX_CLAUSE_LENGTH]))
    return content(tokens) <= _FEEDBACK | SMALL_TALK and not has_particle


def _has_phrase(clause: Clause, known: PhraseTable[str]) -> bool:
    return any(
        known.within(["" if token.named else token.word for token in clause.tokens[:MAX_CLAUSE_LENGTH]])
    )


@cache
def _topics() -> PhraseTable[frozenset[str]]:
    about: dict[tuple[str, ...], frozenset[str]] = {}
    for topic in tomllib.loads(Path(__file__).with_name("topics.toml").read_text("utf-8")).values():
        for sign in entries(topic["signs"]):
            key = tuple(stems_of(tokenize(sign)))
            about[key] = about.get(key, frozenset()) | content(tokenize(topic["about"]))
    return PhraseTable(about.items())


def topics_changed(clause: Clause) -> set[str]:
    """The words for whatever the clause reports a change of: "loan", if it says "paid off"."""
    stems = stems_of(clause.tokens[:MAX_CLAUSE_LENGTH])
    parted = [part for stem in stems for part in stem.split("-")]
    joined = [stem for stem in parted if stem not in ("me", "us", "it", "him", "her")]  # "paid it off"
    return {word for text in (stems, joined) for _, _, about in _topics().within(text) for word in about}


def unresolved_pronouns(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, bool]]:
    """The clause of each pronoun with no antecedent in the turn, and whether it may mean a person."""
    nouns: set[str] = set()
    has_name = False
    for clause in clauses:
        tokens = words_in(clause)
        for index, token in enumerate(tokens):
            is_taken = nouns - PEOPLE if token.word in ("they", "them", "their") else nouns & PEOPLE
            is_owned = token.word in THEIRS and index > 1  # "the neighbours put up their lights"
            if token.word in OTHERS | THEIRS and not (is_taken or is_owned):
                yield clause, True
            # "It's off" is too likely to end a fact to be given to any noun that came before it.
            is_free = not (nouns - PEOPLE or has_name) or calls_it_ended(clause)
            if token.word in _THINGS and is_free and _is_a_thing(tokens, index):
                yield clause, False
        nouns |= content(nouns_in(tokens)) | content(tokens) & {"someone", "somebody"}
        has_name |= any(map(is_proper_name, tokens[1:]))


def _is_a_thing(tokens: Phrase, index: int) -> bool:
    word = tokens[index].word
    if word == "its":
        return index == 1 and tokens[0].word in VERBS  # "failed its inspection" has no subject of its own
    if word in ("one", "thing", "stuff"):
        return not {"the", "my", "this", "that", "whole"}.isdisjoint(
            words_of(tokens[max(0, index - 2) : index])
        )
    if word == "that" and index and tokens[index - 1].word not in VERBS:
        return False
    return not any(token.stem in _IMPERSONAL for token in tokens[index + 1 : index + 4])


def is_proper_name(token: Token) -> bool:
    return (token.named and not is_date_word(token.word)) or (is_code(token) and "-" not in token.word)
