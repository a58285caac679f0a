"""Finds the stored facts that a statement's words point at."""

from troth._model.names import OWNER

from .frames import Statement
from .lexicon import Relation
from .scene import TITLES, Fact, Scene
from .tokens import Phrase, content, words_of
from .values import OLD, Value, alike, bare, is_number, item_of
from .vocabulary import ANAPHORS, PEOPLE, WHOLES, words

MODIFIERS = words("nouns.new", "nouns.plain")
_MEASURES = words("measures.doses", "measures.schedules")
_SPARE = MODIFIERS | OLD | WHOLES | TITLES | PEOPLE | _MEASURES


def within_reach(statement: Statement, fact: Fact, scene: Scene) -> bool:
    """ "I" and a name reach only their own facts. "We", "it" and no subject also reach what is being discussed."""
    if statement.subject and fact.is_of(statement.subject):
        return True
    is_relative = fact.subject.startswith(OWNER + "'s ") and bool(fact.owner & PEOPLE)
    if statement.subject is None:
        return not is_relative or statement.lead == "it"
    is_private = fact.relation.personal and not (fact.relation.slot and fact.relation.many)
    is_own_thing = fact.subject.startswith(OWNER + "'s ") or (
        statement.lead in ("we", "our", "it") and not is_private
    )
    return statement.subject == OWNER and not is_relative and is_own_thing


def is_same(phrase: Phrase, fact: Fact, scene: Scene) -> bool:
    """Whether the words name this value, or this item."""
    relation, said = fact.relation, scene.lexicon.canonical(fact.relation, phrase)
    return said in (
        scene.lexicon.canonical(relation, fact.tokens),
        scene.lexicon.canonical(relation, fact.item),
    )


def by_value(
    phrase: Phrase, statement: Statement, scene: Scene, relation: Relation | None = None
) -> list[Fact]:
    """The facts whose value the phrase names, in full or in part."""
    phrase = bare(phrase)
    facts = scene.near(phrase)
    for kind in (relation, *(kind for _, _, kind in scene.lexicon.kinds(phrase))):
        if kind:
            facts += scene.holding(statement.subject or OWNER, kind)
    facts = [fact for fact in dict.fromkeys(facts) if within_reach(statement, fact, scene)]
    item = item_of(phrase)
    exact = [
        fact
        for fact in facts
        if is_same(phrase, fact, scene) or (fact.known.many and item and is_same(item, fact, scene))
    ]
    said = content(phrase)
    partial = (
        fact
        for fact in facts
        if (said - fact.relation.hints - _SPARE or said - fact.name) & (own := content(fact.tokens))
        and said <= own | fact.context | _SPARE
    )
    return _closest(exact or list(partial), statement, scene)


def by_topic(topic: Phrase, statement: Statement, scene: Scene) -> list[Fact]:
    """The facts that a shorter or a looser name stands for: "the quote" for "quote size"."""
    said = content(topic) - MODIFIERS
    said = said - WHOLES or said
    relation = scene.lexicon.named(topic)
    facts = [fact for fact in scene.near(topic) if said and within_reach(statement, fact, scene)]
    named = [
        fact
        for fact in facts
        if said <= fact.name | fact.owner and not (fact.relation.personal and not said & fact.name)
    ]
    loose = (
        fact
        for fact in facts
        if said <= fact.context - content(fact.item if fact.known.many else ())
        and (relation is None or fact.relation.invented or fact.relation.predicate == "uses")
    )
    return _closest(named or list(loose), statement, scene)


def just_said(statement: Statement, value: Value | None, scene: Scene, *, is_pointed: bool) -> list[Fact]:
    """What an ellipsis stands for: a fact just stated, that the new value could take the place of.

    `is_pointed` is for "it" and for corrections, which leave no doubt that the last fact is meant.
    """
    named_subject = statement.subject not in (None, OWNER)
    for facts in (scene.said, scene.last, scene.recent if named_subject else ()):
        found = [
            fact
            for fact in facts
            if (within_reach(statement, fact, scene) or (is_pointed and statement.subject is None))
            and (value is None or _could_replace(value, fact, scene, is_pointed))
        ]
        same_kind = [fact for fact in found if value and fact.relation in value.kinds]
        if found:
            return same_kind or found
    return []


def _could_replace(value: Value, fact: Fact, scene: Scene, is_pointed: bool) -> bool:
    if fact.relation in value.kinds:
        return is_pointed or not fact.relation.named
    if not value.item and any(map(is_number, fact.tokens)):
        return alike(value.shape, fact.shape) and (is_pointed or not fact.relation.named)
    if is_pointed:
        return alike(value.shape, fact.shape, strictly=not value.is_solid)
    if (fact.relation.personal and not fact.relation.slot) or fact.relation.named:
        return False
    old_kinds = [kind for _, _, kind in scene.lexicon.kinds(fact.tokens)]
    if (
        value.kinds
        and not set(value.kinds) & set(old_kinds)
        and not (fact.relation.invented or fact.relation.predicate == "uses" or _is_ambiguous(value))
    ):
        return False
    if old_kinds and value.kinds and not set(value.kinds) & set(old_kinds) and not _is_ambiguous(value):
        return False
    is_one_word = len(value.tokens) == 1 and not value.article
    return alike(
        value.shape, fact.shape, strictly=not (value.is_solid or (is_one_word and fact.relation.slot))
    )


def _is_ambiguous(value: Value) -> bool:
    """Words such as "Gold" and "Premium" are grades of many things besides plans."""
    return all(kind.predicate == "plan" for kind in value.kinds)


def is_anaphor(phrase: Phrase) -> bool:
    return bool(phrase) and all(word in ANAPHORS or word == "the" for word in words_of(phrase))


def _closest(facts: list[Fact], statement: Statement, scene: Scene) -> list[Fact]:
    """Among several, the subject's own, then those that the rest of the clause speaks of, then the latest."""
    said = content([*statement.topic, *statement.purpose, *statement.rest])
    for is_closer in (
        lambda fact: statement.subject and fact.is_of(statement.subject),
        lambda fact: said & fact.context,
        lambda fact: fact.relation == statement.relation,
        lambda fact: statement.subject is None and fact in (*scene.said, *scene.last),
    ):
        if len(facts) > 1:
            facts = list(filter(is_closer, facts)) or facts
    return facts
