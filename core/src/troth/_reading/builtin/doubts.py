"""Says which stored facts may be changed by words that weren't understood.

A doubted fact stops guarded tools, so a mention isn't enough: there must be a sign of change.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from .clauses import LONGEST_CLAUSE, SMALL_TALK, Clause
from .dates import is_date_word
from .lexicon import MODIFIERS
from .notes import requests_a_change
from .predicates import ALTERING, CHANGE, REPLACE, STOP
from .scene import TITLES, Fact, Scene
from .tokens import Phrase, content, words_of
from .values import EMPTY, MEASURES, is_code, is_number, shape
from .vocabulary import ANAPHORS, PEOPLE, VERBS, WHOLES, verbs, words

_CHANGE_WORDS = words("change.words")
_CHANGE_CUES = frozenset(["now", "instead", "ended", "correction", "done"])
_NOT_OF_NOW = frozenset(["unreal", "joke", "future", "still", "task", "quoted"])
_DENIALS = frozenset(["no", "not", "never"])
_RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
_GENERIC = MODIFIERS | WHOLES | TITLES | EMPTY | MEASURES | verbs("holding", "light")
_SECOND_THOUGHT_CLAUSES = 8


def named_in(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts that these clauses name, and deny, change or give another value."""
    found = _about_now(unread, scene)
    return [fact for clause in found for fact in scene.near(_said(clause)) if _is_named(fact, clause, scene)]


def second_thoughts(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts of the message before, if these clauses read like a change to them."""
    found = list(islice(_about_now(unread, scene), _SECOND_THOUGHT_CLAUSES))
    if any("correction" in clause.cues for clause in found):
        return scene.last
    return [fact for fact in scene.last if _is_second_thought(fact, found, scene)]


def _is_second_thought(fact: Fact, found: list[Clause], scene: Scene) -> bool:
    """No one sign is enough, since any sentence may hold "it", a name or "stopped". Two are."""
    tokens = [token for clause in found for token in _said(clause)]
    cues = {cue for clause in found for cue in clause.cues}
    changes = [clause for clause in found if _reports_change(clause)]
    offers = any(_offers_value(fact, clause, scene) for clause in found if not _tells_a_story(clause))
    refers = bool(ANAPHORS.intersection(words_of(tokens)) or content(tokens) & (fact.context - _GENERIC))
    if changes and (offers or refers or any(map(_is_terse, changes))):
        return True
    if fact.relation.named or "also" in cues:
        return offers and "apology" in cues
    if refers and "not" in words_of(tokens):
        return True
    if fact.shape not in ("name", "word"):
        return offers
    is_list = fact.known.many and not fact.relation.invented
    return offers and not is_list and (refers or any(clause.verb is None for clause in found))


def _is_named(fact: Fact, clause: Clause, scene: Scene) -> bool:
    said = content(_said(clause))
    name = fact.name - _GENERIC or fact.name
    names_value = bool(said & (content(fact.item) - _GENERIC - fact.name))
    names_slot = bool(name) and name <= said
    is_hinted = bool(said & (fact.relation.hints - _GENERIC))
    if not (names_value or names_slot or is_hinted) or not (
        fact in scene.last or _may_be_about(fact, clause, said)
    ):
        return False
    changes, offers = _reports_change(clause), _offers_value(fact, clause, scene)
    denies = not _DENIALS.isdisjoint(words_of(_said(clause)))
    if names_value:
        return changes or denies or "past" in clause.cues or (offers and fact.shape not in ("name", "word"))
    if _tells_a_story(clause):
        return False
    if fact.known.many and not fact.relation.invented:
        return names_slot and (changes or denies) and not offers
    return changes or (names_slot and (denies or offers))


def _may_be_about(fact: Fact, clause: Clause, said: set[str]) -> bool:
    """A clause that opens with another name is about somebody else."""
    opens_with_a_name = bool(clause.verb and clause.verb.start and clause.words[0].named)
    if fact.owner:
        return fact.owner <= said or (not opens_with_a_name and bool(said & fact.words - _GENERIC))
    return not opens_with_a_name or clause.words[0].stem in fact.words


def _said(clause: Clause) -> Phrase:
    return clause.words[:LONGEST_CLAUSE]


def _about_now(unread: Sequence[Clause], scene: Scene) -> Iterator[Clause]:
    for clause in unread:
        if _is_of_a_relative(clause):
            return
        if "correction" in clause.cues or _bears_on_now(clause, scene):
            yield clause


def _is_of_a_relative(clause: Clause) -> bool:
    """ "My neighbour switched" changes nothing of the speaker's, but "my sister moved in with me" may."""
    if clause.verb is None or not content(clause.words[: clause.verb.start]) & _RELATIVES:
        return False
    rest = words_of(clause.words[clause.verb.start :])
    return not ({"me", "us", "my", "our"}.intersection(rest) or clause.verb.verb in ("die", "pass away"))


def _bears_on_now(clause: Clause, scene: Scene) -> bool:
    when, group = clause.when, clause.verb
    if clause.cues & _NOT_OF_NOW or ("asked" in clause.cues and not requests_a_change(clause)):
        return False
    if when and (when.direction(scene.today) > 0 or (when.is_distant(scene.today) and not when.is_start)):
        return False
    return not (group and group.negated and (group.phase or group.verb in CHANGE | REPLACE | STOP))


def _reports_change(clause: Clause) -> bool:
    """A verb of change counts unless it is in the plain present, where it is often a noun or a habit."""
    is_request = bool(clause.cues & {"asked", "ordered", "unsure"})
    return bool(clause.cues & _CHANGE_CUES) or any(
        token.word in _CHANGE_WORDS
        or (
            token.word in VERBS
            and token.stem in ALTERING
            and (is_request or VERBS[token.word].forms - {"base", "s"})
        )
        for token in _said(clause)
        if not token.named
    )


def _tells_a_story(clause: Clause) -> bool:
    group = clause.verb
    return "past" in clause.cues or (
        group is not None and group.tense == "past" and group.verb in ("be", "have")
    )


def _is_terse(clause: Clause) -> bool:
    """It leaves out its subject or its object, so it leans on what came before."""
    return clause.verb is None or clause.verb.start == 0 or clause.verb.end == len(clause.words)


def _offers_value(fact: Fact, clause: Clause, scene: Scene) -> bool:
    """The clause holds something new that could be the fact's value."""
    known, tokens = fact.context | fact.words, _said(clause)
    for start, end, kind in scene.lexicon.kinds(tokens):
        if kind.predicate == fact.relation.predicate and not content(tokens[start:end]) <= known:
            return True
    for index, token in enumerate(tokens):
        if token.stem in known or token.word == "one":
            continue
        if is_number(token) and any(map(is_number, fact.tokens)):
            # "Three apples" is no new budget, but "75" and "75 dollars" may be.
            form, unit = shape(tokens[index : index + 2]), content(tokens[index + 1 : index + 2])
            if form == fact.shape != "number" or (form in ("number", "money") and unit <= known | SMALL_TALK):
                return True
        elif (token.named or is_code(token) or is_date_word(token.word)) and shape([token]) == fact.shape:
            return True
    return False
