"""Finds the stored facts that a statement's words point at."""

from collections.abc import Callable
from dataclasses import replace

from troth._model.names import OWNER

from .lexicon import MODIFIERS
from .mentions import mention
from .scene import TITLES, Fact, Scene
from .statements import Statement
from .tokens import Phrase, content, words_of
from .values import MEASURES, OLD, Value, alike, bare, is_number, item_of
from .vocabulary import ANAPHORS, PEOPLE, THEIRS, VERBS, WHOLES, words

_NOUN_ENDINGS = ("ion", "ation", "ment", "al", "ance")
_SPARE = MODIFIERS | OLD | WHOLES | TITLES | PEOPLE | MEASURES | words("nouns.arrangements")
"""Words that may stand beside a value without making it another."""


def is_same(phrase: Phrase, fact: Fact, scene: Scene) -> bool:
    """Whether the words are this value, or this item."""
    return scene.lexicon.canonical(fact.relation, phrase) in fact.spellings


def same_as(phrase: Phrase, facts: list[Fact], scene: Scene) -> Fact | None:
    """The same, among the facts of one slot."""
    spelling = scene.lexicon.canonical(facts[0].relation, phrase) if facts else None
    return next((fact for fact in facts if spelling in fact.spellings), None)


def is_anaphor(phrase: Phrase) -> bool:
    return all(word in ANAPHORS or word == "the" for word in words_of(phrase))


def by_words(phrase: Phrase, statement: Statement, scene: Scene) -> list[Fact]:
    """The facts that a noun phrase stands for: "it", "warfarin" or "my car"."""
    if is_anaphor(phrase):
        return _by_anaphor(words_of(phrase), statement, scene)
    if phrase[0].word not in THEIRS and (facts := by_value(phrase, statement, scene)):
        return facts
    whose = mention(phrase, scene)
    if whose is None or not (whose.topic or whose.name):
        return []
    if whose.topic and whose.owner and whose.lead != "our":
        statement = replace(statement, subject=whose.owner, lead=whose.lead)
    facts = by_value(whose.topic or whose.name, statement, scene)
    if facts or not whose.topic or statement.topic:
        return facts
    relation = scene.lexicon.named(whose.topic)
    if (
        relation
        and statement.subject
        and (held := scene.holding(statement.subject, scene.as_stored(statement.subject, relation)))
    ):
        return held
    return [
        fact
        for fact in by_topic(whose.topic, statement, scene)
        if content(whose.topic) & (fact.name | fact.relation.hints)
    ]


def by_value(phrase: Phrase, statement: Statement, scene: Scene) -> list[Fact]:
    """The facts whose value the phrase names, in full or in part."""
    phrase = bare(phrase)
    facts = scene.near(phrase)
    for relation in filter(None, {statement.relation, *(kind for _, _, kind in scene.lexicon.kinds(phrase))}):
        facts += scene.holding(statement.subject or OWNER, relation)
    facts = [fact for fact in dict.fromkeys(facts) if _within_reach(statement, fact)]
    item, said = item_of(phrase), content(phrase)
    exact = [
        f for f in facts if is_same(phrase, f, scene) or (f.known.many and item and is_same(item, f, scene))
    ]
    return _closest(exact or [fact for fact in facts if _names_part_of(said, fact)], statement, scene)


def by_topic(topic: Phrase, statement: Statement, scene: Scene) -> list[Fact]:
    """The facts that a shorter or a looser name stands for: "the quote" for "quote size"."""
    said = content(topic) - MODIFIERS
    said = said - WHOLES or said
    facts = [fact for fact in scene.near(topic) if said and _within_reach(statement, fact)]
    named = [f for f in facts if said <= f.name | f.owner and (said & f.name or not f.relation.personal)]
    is_known = scene.lexicon.named(topic) is not None
    loose = (
        fact
        for fact in facts
        if _is_among(said, fact.context - content(fact.item if fact.known.many else ()))
        and (fact.relation.is_catch_all or not is_known)
    )
    return _closest(named or list(loose), statement, scene)


def _is_among(said: set[str], known: set[str]) -> bool:
    """A noun stands for its verb: "my contribution" is what "I contribute"."""
    return all(word in known or not known.isdisjoint(_verbs_behind(word)) for word in said)


def _verbs_behind(noun: str) -> list[str]:
    roots = [noun.removesuffix(ending) for ending in _NOUN_ENDINGS if noun.endswith(ending)]
    return [verb for root in roots for verb in (root, root + "e") if verb in VERBS]


def just_said(statement: Statement, value: Value | None, scene: Scene, *, is_pointed: bool) -> list[Fact]:
    """What an ellipsis stands for: a fact just stated, that the new value could take the place of.

    `is_pointed` is for "it" and for corrections, which leave no doubt that the last fact is meant.
    """
    has_name = statement.subject not in (None, OWNER)
    for facts in (scene.said, scene.last, scene.recent if has_name else ()):
        found = [
            fact
            for fact in facts
            if (_within_reach(statement, fact) or (is_pointed and statement.subject is None))
            and (value is None or _could_replace(value, fact, scene, is_pointed))
            and (facts is scene.said or not scene.has_digressed or _is_plainly_for(value, fact))
        ]
        if found:
            return [fact for fact in found if value and fact.relation in value.kinds] or found
    return []


def _by_anaphor(text: list[str], statement: Statement, scene: Scene) -> list[Fact]:
    if (
        statement.relation
        and statement.subject
        and (held := scene.holding(statement.subject, statement.relation))
    ):
        return held if len(held) == 1 else [fact for fact in held if fact in scene.last]
    facts = just_said(statement, None, scene, is_pointed=True)
    return facts[-1:] if "former" in text else facts[:1] if "latter" in text else facts


def _within_reach(statement: Statement, fact: Fact) -> bool:
    """ "I" and a name reach only their own facts. "We" and "it" also reach the thing discussed."""
    if statement.subject and fact.is_of(statement.subject):
        return True
    is_the_owners = fact.subject.startswith(f"{OWNER}'s ")
    if is_the_owners and fact.owner & PEOPLE:
        return statement.subject is None and statement.lead == "it"
    is_private = fact.relation.personal and not (fact.relation.slot and fact.relation.many)
    is_shared = statement.lead in ("we", "our", "it") and not is_private
    return statement.subject is None or (statement.subject == OWNER and (is_the_owners or is_shared))


def _names_part_of(said: set[str], fact: Fact) -> bool:
    telling = said - fact.relation.hints - _SPARE or said - fact.name
    return bool(telling & fact.words) and said <= fact.words | fact.context | _SPARE


def _is_plainly_for(value: Value | None, fact: Fact) -> bool:
    is_alike = value is not None and value.shape == fact.shape not in ("word", "name", "number")
    return is_alike or (value is not None and fact.relation in value.kinds)


def _could_replace(value: Value, fact: Fact, scene: Scene, is_pointed: bool) -> bool:
    relation = fact.relation
    is_quantity = not value.item and any(map(is_number, fact.tokens))
    if relation in value.kinds or (is_quantity and alike(value.shape, fact.shape)):
        return is_pointed or not relation.named
    if len(value.tokens) > 1 and value.tokens[-1].stem in (
        *fact.name,
        fact.tokens[-1].stem if fact.tokens else "",
    ):
        return not relation.named
    if not (value.is_solid or is_pointed) and (relation.personal or any(scene.lexicon.kinds(fact.tokens))):
        return False  # "I switched to decaf" tells of no drug and no plan
    if is_pointed and not (relation.personal and relation.many and len(value.item) > 2):
        return alike(value.shape, fact.shape, strictly=not value.is_solid)
    if relation.named or (relation.personal and not relation.slot):
        return False
    if relation.personal and relation.many:  # "moved to ICU" names no drug, and nobody switches allergies
        is_brand = len(value.item) == 1 and not value.text.isupper() and not value.kinds
        return is_brand and relation.predicate == scene.lexicon.relation("medication").predicate
    if telling := {kind for kind in value.kinds if not kind.grades}:
        old_kinds = {kind for _, _, kind in scene.lexicon.kinds(fact.tokens)}
        if not (telling & old_kinds or (relation.is_catch_all and not old_kinds)):
            return False
    return alike(value.shape, fact.shape, strictly=not value.is_solid)


def _closest(facts: list[Fact], statement: Statement, scene: Scene) -> list[Fact]:
    """Among several: the subject's own, then those that the rest of the clause speaks of, then the latest."""
    said = content([*statement.topic, *statement.purpose, *statement.rest])
    tests: tuple[Callable[[Fact], object], ...] = (
        lambda fact: statement.subject and fact.is_of(statement.subject),
        lambda fact: said & fact.context,
        lambda fact: fact.relation == statement.relation,
        lambda fact: statement.subject is None and (fact in scene.said or fact in scene.last),
    )
    for is_closer in tests:
        if len(facts) > 1:
            facts = list(filter(is_closer, facts)) or facts
    return facts
