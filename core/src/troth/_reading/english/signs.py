"""The signs, in a clause that wasn't understood, that it changes something said before."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from .clauses import LONGEST_CLAUSE, SMALL_TALK, Clause
from .dates import is_date_word
from .predicates import ALTERING
from .scene import Fact, Scene
from .tokens import Phrase, Token, content, stem, stems_of, tokenize, words_of
from .values import is_code, is_drug, is_number, nouns_in, shape
from .vocabulary import (
    ANAPHORS,
    DETERMINERS,
    OTHERS,
    PEOPLE,
    SPEAKERS,
    SUBJECT_PRONOUNS,
    THEIRS,
    VERBS,
    Phrases,
    entries,
    load,
    phrases,
    words,
)

_CHANGE_WORDS = phrases("change.words")
_FAINT_WORDS = phrases("change.faint")
_CHANGE_STEMS = content(tokenize(" ".join(words("change.words", "change.faint"))))
_EVERYDAY = frozenset(map(stem, words("change.everyday")))
_OWN_TOPIC = DETERMINERS | SUBJECT_PRONOUNS | ANAPHORS | PEOPLE
_FEEDBACK = words("change.feedback")
_PARTICLES = Phrases(([word], word) for word in ("off", "out", "over", "back"))
_FEW_WORDS = 5
_SHORT_MESSAGE = 16
_OPENING_WORDS = 20
_IMPERSONAL = words("change.impersonal")
_DIGITS = re.compile(r"\d")
_DENIALS = frozenset(["no", "not", "never"])
_THINGS = frozenset(["it", "them", "those", "that", "former", "latter", "one", "stuff", "thing", "lot"])
_PERSONS = OTHERS | THEIRS
_THEY = frozenset(["they", "them", "their"])


def said_in(clause: Clause) -> Phrase:
    return clause.words[:LONGEST_CLAUSE]


def denies(clause: Clause) -> bool:
    return not _DENIALS.isdisjoint(words_of(said_in(clause)))


def reports_change(clause: Clause) -> bool:
    """A verb of change counts unless it is in the plain present, where it is often a noun or a habit."""
    if clause.cues & {"instead", "ended", "correction"} or _holds(clause, _CHANGE_WORDS):
        return True
    if clause.verb and clause.verb.verb in ALTERING and clause.verb.tense == "past":
        return True
    is_request = bool(clause.cues & {"asked", "ordered", "unsure"})
    forms = (VERBS[token.word] for token in _verbs_in(said_in(clause)))
    is_request = is_request or bool(clause.verb and clause.verb.verb == "let")  # "I let it lapse"
    return any(verb.base in ALTERING and (is_request or verb.forms - {"base", "s"}) for verb in forms)


def _verbs_in(tokens: Phrase) -> list[Token]:
    """Not "the ending" or "my move"."""
    return [
        token
        for before, token in zip(["", *words_of(tokens)], tokens, strict=False)
        if token.word in VERBS and not token.named and before not in DETERMINERS
    ]


def hints_at_change(clause: Clause) -> bool:
    return bool(clause.cues & {"now", "done"}) or _holds(clause, _FAINT_WORDS) or reports_change(clause)


def _holds(clause: Clause, known: Phrases[str]) -> bool:
    return any(known.within(["" if token.named else token.word for token in clause.tokens[:LONGEST_CLAUSE]]))


@cache
def _topics() -> Phrases[frozenset[str]]:
    about: dict[tuple[str, ...], frozenset[str]] = {}
    for topic in load("topics").values():
        for sign in entries(topic["signs"]):
            key = tuple(stems_of(tokenize(sign)))
            about[key] = about.get(key, frozenset()) | content(tokenize(topic["about"]))
    return Phrases(about.items())


def topics_changed(clause: Clause) -> set[str]:
    """The words for whatever the clause reports a change of: "loan", if it says "paid off"."""
    stems = stems_of(clause.tokens[:LONGEST_CLAUSE])
    return {word for _, _, about in _topics().within(stems) for word in about}


def loose_pronouns(clauses: Sequence[Clause]) -> Iterator[tuple[Clause, str]]:
    """Each pronoun that nothing before it in the message can stand for, as "thing" or "person"."""
    nouns: set[str] = set()
    length, has_name = 0, False
    for clause in clauses:
        tokens = said_in(clause)
        for index, token in enumerate(tokens[: max(0, _OPENING_WORDS - length)]):
            is_taken = nouns - PEOPLE if token.word in _THEY else nouns & PEOPLE
            is_owned = token.word in THEIRS and index > 1  # "the neighbours put up their lights"
            if token.word in _PERSONS and not (is_taken or is_owned):
                yield clause, "person"
            is_spoken_for = nouns - PEOPLE or (has_name and tells_a_story(clause))  # "saw Rome, it was hot"
            if token.word in _THINGS and not is_spoken_for and _stands_for_a_thing(tokens, index):
                yield clause, "thing"
        nouns |= content(nouns_in(tokens))
        has_name |= any(map(_is_a_name, tokens))
        length += len(tokens)


def _stands_for_a_thing(tokens: Phrase, index: int) -> bool:
    word, after = tokens[index].word, tokens[index + 1 : index + 4]
    if word in ("stuff", "thing", "lot"):
        return index > 0 and tokens[index - 1].word in ("the", "whole")
    if word == "one":
        return not {"the", "my", "this", "that"}.isdisjoint(words_of(tokens[max(0, index - 2) : index]))
    if word == "that" and index and tokens[index - 1].word not in VERBS:
        return False
    return not any(token.stem in _IMPERSONAL for token in after)


def tells_a_story(clause: Clause) -> bool:
    group = clause.verb
    return "past" in clause.cues or (
        group is not None and group.tense == "past" and group.verb in ("be", "have")
    )


def has_happened(clause: Clause) -> bool:
    group = clause.verb
    if group is None:
        return any(token.word.endswith("ed") for token in said_in(clause))
    if group.verb == "be" and group.tense != "past":  # "it's canned"
        return any(t.word.endswith("ed") and t.word not in SMALL_TALK for t in clause.words[group.end :][:2])
    return group.tense in ("past", "perfect") and not (group.negated or group.verb in ("be", "have"))


def is_terse(clause: Clause) -> bool:
    """It leaves out its verb, its subject or its object, so it leans on what came before."""
    group = clause.verb
    if group is None:
        return True
    rest = clause.words[group.end :]
    has_own_object = bool(rest) and rest[0].word in SPEAKERS
    return (group.start == 0 and not has_own_object) or not content(rest) - {"out", "up", "down"}


def names_nothing(clause: Clause) -> bool:
    """ "Rolled back" and "undo that" can only be about what came before."""
    tokens = said_in(clause)
    idle = content(_verbs_in(tokens[:1] if clause.verb is None else tokens[clause.verb.start :]))
    idle |= SMALL_TALK | _CHANGE_STEMS
    return len(tokens) <= _FEW_WORDS and content(tokens) <= idle and not nouns_in(tokens)


def is_long(message: Sequence[Clause]) -> bool:
    """Long enough to have a subject of its own. That takes fewer words if it opens with "I" or a question."""
    length = sum(len(clause.tokens) for clause in message)
    if length <= _SHORT_MESSAGE:
        return False
    opening = message[0]
    is_own = "asked" in opening.cues or words_of(opening.words[:1]) in (["i"], ["my"])
    return is_own or length > 2 * _SHORT_MESSAGE


def is_shop_talk(clauses: Sequence[Clause]) -> bool:
    """Clipped news that names no topic goes on with the last one: "stop loss triggered at the open".

    Its words are the trade's, which no list could hold. Those of everyday life are few enough to list.
    """
    tokens = [token for clause in clauses for token in said_in(clause)]
    if not tokens or tokens[0].word in _OWN_TOPIC or "asked" in clauses[0].cues:
        return False
    if has_happened(clauses[0]) and clauses[0].verb and not clauses[0].verb.start and len(clauses) == 1:
        return False  # "spilled the soup" only leaves out "I"
    if "ordered" in clauses[0].cues and not any(token.word.endswith("ed") for token in tokens):
        return False
    if any(token.stem in _EVERYDAY for clause in clauses for token in clause.tokens[:LONGEST_CLAUSE]):
        return False
    if not (SPEAKERS | {"i", "you"}).isdisjoint(words_of(tokens)):
        return False
    told = (
        clause for clause in clauses if not (tells_a_story(clause) or content(clause.words) <= SMALL_TALK)
    )
    return any(
        "ordered" in clause.cues or has_happened(clause) or hints_at_change(clause) or denies(clause)
        for clause in told
    )


def places_at_a_name(clause: Clause) -> bool:
    """ "Day three at Norvik", "first night in Ghent"."""
    tokens = said_in(clause)
    has_time = any(token.stem in ("day", "night", "week", "month", "morning", "new") for token in tokens)
    return has_time and any(word.word in ("at", "in") and name.named for word, name in pairwise(tokens))


def is_small_talk(clause: Clause) -> bool:
    tokens = said_in(clause)
    is_idle = content(tokens) <= SMALL_TALK and not any(token.named for token in tokens)
    return is_idle and not (clause.cues & {"apology", "now"} or denies(clause) or hints_at_change(clause))


def is_feedback(clause: Clause) -> bool:
    """ "That fixed it" and "it makes sense now" answer the assistant."""
    return content(said_in(clause)) <= _FEEDBACK | SMALL_TALK and not _holds(clause, _PARTICLES)


def offers_own_kind(fact: Fact, clause: Clause, scene: Scene) -> bool:
    """The clause holds something new that is plainly of the fact's kind: a drug, a price, a date."""
    known, tokens = fact.context | fact.words, said_in(clause)
    for start, end, kind in scene.lexicon.kinds(tokens):
        if kind.predicate == fact.relation.predicate and not content(tokens[start:end]) <= known:
            return True
    if clause.when and fact.shape == "date" and not clause.when.is_now:
        return True
    for index, token in enumerate(tokens):
        if token.stem in known or token.word == "one":
            continue
        if is_drug(token) and fact.relation == scene.lexicon.relation("medication"):
            return True
        if is_number(token) and any(map(is_number, fact.tokens)):
            # "Three apples" is no new budget, but "75" and "75 dollars" may be.
            form, after = shape(tokens[index : index + 2]), tokens[index + 1 : index + 2]
            has_unit = bool(content(after) - known) or words_of(after) in (["more"], ["of"])
            is_bare = form in ("number", "money") and not (has_unit or token.word.isalpha())
            if form == fact.shape != "number" or is_bare or any(_is_like(token, own) for own in fact.tokens):
                return True
        elif is_date_word(token.word) and fact.shape == "date":
            return True
    return offers_a_like_code(fact, clause)


def offers_a_like_code(fact: Fact, clause: Clause) -> bool:
    codes = (t for t in said_in(clause) if is_code(t) and t.stem not in fact.context | fact.words)
    return any(_is_like(code, own) for code in codes for own in fact.tokens)


def _is_like(token: Token, own: Token) -> bool:
    """Codes and long numbers that are built alike: "KX-2290" and "KX-2917"."""
    if token.word.isalpha() or own.word.isalpha() or len(own.word) < 3:
        return False
    if is_code(own) and is_code(token):
        return token.word[:3] == own.word[:3] or not {*"@_./"}.isdisjoint({*token.word} & {*own.word})
    return _DIGITS.sub("0", token.word) == _DIGITS.sub("0", own.word)


def offers_a_name(fact: Fact, clause: Clause, scene: Scene) -> bool:
    """The fact's value is a name, and the clause holds another that isn't known for something else."""
    if fact.shape != "name":
        return False
    tokens = said_in(clause)
    others = () if fact.relation.is_catch_all else scene.lexicon.kinds(tokens)
    known = fact.context | fact.words | {t.stem for start, end, _ in others for t in tokens[start:end]}
    return any(token.stem not in known and _is_a_name(token) for token in tokens)


def _is_a_name(token: Token) -> bool:
    return (token.named and not is_date_word(token.word)) or (is_code(token) and "-" not in token.word)
