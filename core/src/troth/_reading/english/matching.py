"""Finds the stored facts that a statement's words refer to."""

from dataclasses import replace

from troth._model.names import OWNER
from troth._text.stemming import stem

from .context import Context, StoredFact
from .lexicon import MODIFIERS
from .noun_phrases import mention
from .statements import Statement
from .tokens import Phrase, content, words_of
from .values import MEASURES, OLD, TITLES, Value, bare, is_number, item_of
from .wordlists import ANAPHORS, PEOPLE, THEIRS, WHOLES, words

_FILLER_WORDS = MODIFIERS | OLD | WHOLES | TITLES | PEOPLE | MEASURES | words("nouns.arrangements")
"""Words that may stand beside a value without making it another."""


def is_same(phrase: Phrase, fact: StoredFact, context: Context) -> bool:
    """Whether the words are this value, or this item."""
    return context.lexicon.canonical(fact.relation, phrase) in fact.spellings


def same_as(phrase: Phrase, facts: list[StoredFact], context: Context) -> StoredFact | None:
    """The fact, among those of one slot, whose value or item is this phrase."""
    spelling = context.lexicon.canonical(facts[0].relation, phrase) if facts else None
    return next((fact for fact in facts if spelling in fact.spellings), None)


def is_anaphor(phrase: Phrase) -> bool:
    return all(word in ANAPHORS or word == "the" for word in words_of(phrase))


def by_words(phrase: Phrase, statement: Statement, context: Context) -> list[StoredFact]:
    """The facts that a noun phrase stands for: "it", "warfarin" or "my car"."""
    if is_anaphor(phrase):
        return _by_anaphor(words_of(phrase), statement, context)
    if phrase[0].word not in THEIRS and (facts := by_value(phrase, statement, context)):
        return facts
    whose = mention(phrase, context)
    if whose is None or not (whose.topic or whose.name):
        return []
    if whose.topic and whose.owner and whose.lead != "our":
        statement = replace(statement, subject=whose.owner, lead=whose.lead)
    facts = by_value(whose.topic or whose.name, statement, context)
    if facts or not whose.topic or statement.topic:
        return facts
    relation = context.lexicon.named(whose.topic)
    if relation and (held := context.stored(statement.subject, relation.predicate)):
        return held
    facts = by_topic(whose.topic, statement, context)
    return [
        fact
        for fact in facts
        if content(whose.topic) & (fact.name if fact.relation.personal else fact.name | fact.relation.hints)
    ]


def by_value(phrase: Phrase, statement: Statement, context: Context) -> list[StoredFact]:
    """The facts whose value the phrase names, in full or in part."""
    phrase = bare(phrase)
    facts = context.near(phrase)
    kinds = {statement.relation, *(kind for _, _, kind in context.lexicon.kinds(phrase))}
    for relation in filter(None, kinds):
        facts += context.holding(statement.subject or OWNER, relation)
    facts = [fact for fact in dict.fromkeys(facts) if _may_refer_to(statement, fact)]
    item, said = item_of(phrase) or phrase, content(phrase)
    exact = [f for f in facts if is_same(phrase, f, context) or (f.known.many and is_same(item, f, context))]
    return _best_matches(exact or [fact for fact in facts if _names_part_of(said, fact)], statement)


def by_topic(topic: Phrase, statement: Statement, context: Context) -> list[StoredFact]:
    """The facts that a shorter or a looser name stands for: "the quote" for "quote size"."""
    said = content(topic) - MODIFIERS
    said = said - WHOLES or said
    facts = [fact for fact in context.near(topic) if said and _may_refer_to(statement, fact)]
    named = [f for f in facts if said <= f.name | f.owner and (said & f.name or not f.relation.personal)]
    is_known = context.lexicon.named(topic) is not None
    roots = set(map(stem, said))  # "my contribution" is what "I contribute"
    loose = [
        f for f in facts if roots <= set(map(stem, f.context - (content(f.item) if f.known.many else set())))
    ]
    return _best_matches(named or [f for f in loose if f.relation.is_catch_all or not is_known], statement)


def by_pronoun(
    statement: Statement, value: Value | None, context: Context, is_repair: bool = False
) -> list[StoredFact]:
    """What "it" or a bare correction stands for. Several facts mean that it can't be told which."""

    def fitting(facts: list[StoredFact]) -> list[StoredFact]:
        facts = [f for f in facts if statement.subject is None or _may_refer_to(statement, f)]
        facts = [f for f in facts if (_could_replace(value, f, context) if value else _could_end(f))]
        return [f for f in facts if value and _has_same_type(value, f)] or facts

    if context.antecedents is not None:
        return fitting(context.antecedents)
    if context.questions and not is_repair:
        return fitting(context.asked_about)
    last, nearby = fitting(context.last), fitting(context.nearby)
    return nearby if last and last[0] in nearby else []


def by_kind_or_unit(statement: Statement, value: Value, context: Context) -> list[StoredFact]:
    """The facts that share a kind, a unit or a noun with a new value."""
    facts = [f for f in context.near([*statement.actor, *value.tokens]) if _may_refer_to(statement, f)]
    is_named, redone = statement.subject not in (None, OWNER), statement.verb.removeprefix("re")

    def is_like(fact: StoredFact) -> bool:
        is_its_verb = redone != statement.verb and redone in fact.context  # "reassigned", of "assigned"
        is_plain = is_named and (is_its_verb or _has_same_type(value, fact))
        return is_plain or fact.relation in value.kinds or _shares_a_noun(value, fact)

    return [fact for fact in facts if statement.subject and not fact.relation.named and is_like(fact)]


def _shares_a_noun(value: Value, fact: StoredFact) -> bool:
    """ "78 kg" and "82 kg", or "room 330" and the slot "room"."""
    nouns = content(token for token in value.tokens if not (token.named or is_number(token)))
    return len(value.tokens) > 1 and bool(nouns & (fact.name | content(fact.tokens[-1:])))


def _by_anaphor(text: list[str], statement: Statement, context: Context) -> list[StoredFact]:
    if statement.relation and (held := context.stored(statement.subject, statement.relation.predicate)):
        return held if len(held) == 1 else [fact for fact in held if fact in context.last]
    facts = by_pronoun(statement, None, context)
    return facts[-1:] if "former" in text else facts[:1] if "latter" in text else facts


def _may_refer_to(statement: Statement, fact: StoredFact) -> bool:
    """ "I" and a name refer only to their own facts. "We" and "it" may also mean the thing discussed."""
    if statement.subject and fact.is_of(statement.subject):
        return True
    is_the_owners = fact.subject.startswith(f"{OWNER}'s ")
    if is_the_owners and fact.owner & PEOPLE:
        return statement.subject is None and statement.lead == "it"
    is_private = fact.relation.personal and not (fact.relation.slot and fact.relation.many)
    is_shared = statement.lead in ("we", "our", "it") and not is_private
    return statement.subject is None or (statement.subject == OWNER and (is_the_owners or is_shared))


def _names_part_of(said: set[str], fact: StoredFact) -> bool:
    key_words = said - fact.relation.hints - _FILLER_WORDS or said - fact.name
    return bool(key_words & fact.words) and said <= fact.words | fact.context | _FILLER_WORDS


def _has_same_type(value: Value, fact: StoredFact) -> bool:
    return value.shape == fact.shape not in ("word", "name", "number") or fact.relation in value.kinds


def _could_end(fact: StoredFact) -> bool:
    """Whether "it" in "I dropped it" could be this fact: not a place, a person or a personal figure."""
    is_figure = fact.shape not in ("name", "word") and not fact.known.many
    return not (fact.relation.named or fact.name & PEOPLE or (is_figure and fact.relation.personal))


def _could_replace(value: Value, fact: StoredFact, context: Context) -> bool:
    if fact.relation in value.kinds or _shares_a_noun(value, fact):
        return True
    if fact.relation.named and any(context.lexicon.kinds(fact.tokens)):
        return False  # an unknown name doesn't replace a known city
    if not value.item and any(map(is_number, fact.tokens)):
        return value.shape in (fact.shape, "number") or (value.shape != "date" and fact.shape == "name")
    if any(kind.named for kind in value.kinds):
        return any(kind.named for _, _, kind in context.lexicon.kinds(fact.tokens))
    return value.shape == fact.shape or (value.is_specific and {value.shape, fact.shape} == {"name", "word"})


def _best_matches(facts: list[StoredFact], statement: Statement) -> list[StoredFact]:
    """Among several: the subject's own, then those that the rest of the clause speaks of."""
    said = content([*statement.topic, *statement.purpose, *statement.rest])
    facts = [fact for fact in facts if fact.is_of(statement.subject or "")] or facts
    facts = [fact for fact in facts if said & fact.context] or facts
    return [fact for fact in facts if fact.relation == statement.relation] or facts
