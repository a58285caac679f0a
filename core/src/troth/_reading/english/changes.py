"""The effect of saying that something changed, or ended."""

from collections.abc import Set
from dataclasses import replace

from .context import Context, StoredFact
from .cues import REPAIRS, Cue
from .effects import Edit, Effect, doubt_only, end, put, substitute
from .lexicon import HOLDING
from .matching import by_kind_or_unit, by_pronoun, by_topic, by_value, by_words, is_anaphor, is_same
from .slot_assignment import Assignment, assign_slot
from .statements import Statement
from .tokens import Phrase, content, text_of, words_of
from .values import Value, alike, is_name, is_number, value_of
from .verb_groups import SETTING
from .wordlists import PEOPLE, WHOLES, verbs, words

_MISHAPS = verbs("mishap")
_NOT_PLACES = words("nouns.departments") | WHOLES


def change_effect(statement: Statement, value: Value, cues: Set[Cue], context: Context) -> Effect | None:
    """Finds what changed by its old value, else by its name, the new value or what was just said."""
    topic = statement.topic
    if is_name(topic) and not (context.lexicon.named(topic) or _is_stored(topic, statement, context)):
        statement = replace(statement, subject=context.subject_named(topic), topic=(), lead="")
    if statement.old and (facts := by_words(statement.old, statement, context)):
        fits = alike(value.shape, facts[0].shape) or value.kinds or not value.item or facts[0].known.many
        fits = fits and not (statement.act == "change" and is_same(value.tokens, facts[0], context))
        return substitute(facts[0], value, context) if fits and len(facts) == 1 else doubt_only(facts)
    if statement.act != "change" or (statement.verb == "be" and not _corrects(statement, value, cues)):
        return None

    found = assign_slot(statement, value, context) if statement.verb != "be" else None
    if statement.topic:
        found, facts = _by_name(statement, value, found, context)
    else:
        found, facts = _by_context(statement, value, found, cues, context)
    if statement.old and facts and facts[0].known.many:
        facts = []  # the entry that it names isn't stored, and the others stay
    if target := _single_target(facts, statement, value, context):
        return substitute(target, found.value if found else value, context)
    is_its_slot = found is not None and (not facts or facts == context.holding(found.subject, found.relation))
    if found and is_its_slot and (value.item or not found.relation.many):
        return Effect([put(*found[:3])], facts, is_partly_read=bool(statement.old))
    return doubt_only(facts) if facts else _move_to_unknown_name(statement, value, context)


def _is_stored(name: Phrase, statement: Statement, context: Context) -> bool:
    """Whether the name is stored as a value, or in a predicate: "Postgres" in "Postgres version"."""
    is_a_predicate = any(content(name) <= fact.name for fact in context.near(name))
    return is_a_predicate or bool(by_value(name, statement, context))


def _corrects(statement: Statement, value: Value, cues: Set[Cue]) -> bool:
    """ "It's 12" changes a fact only with "now", "sorry" or the like."""
    is_sorry = bool(cues & REPAIRS)
    return not value.is_description and (
        is_sorry or (value.is_specific and bool(statement.old or cues & {Cue.NOW, Cue.INSTEAD}))
    )


def _by_name(
    statement: Statement, value: Value, found: Assignment | None, context: Context
) -> tuple[Assignment | None, list[StoredFact]]:
    held = context.holding(found.subject, found.relation) if found else []
    sets = statement.verb in SETTING
    topic = statement.topic
    facts = held or by_topic(topic, statement, context) or by_value(topic, statement, context)
    facts = [f for f in facts if alike(value.shape, f.shape) or f.relation in value.kinds or (held and sets)]
    # "I moved the desk to the window" gives no attribute a value.
    is_motion = found and (found.relation.personal or (found.relation.invented and not value.is_quantity))
    return None if not facts and (held or (is_motion and not sets)) else found, facts


def _by_context(
    statement: Statement, value: Value, found: Assignment | None, cues: Set[Cue], context: Context
) -> tuple[Assignment | None, list[StoredFact]]:
    if found and (held := context.holding(found.subject, found.relation)):
        return found, held
    if statement.purpose:
        return found, by_topic(statement.purpose, statement, context)
    if statement.old:
        return found, []
    if statement.lead == "it":
        return found, by_pronoun(statement, value, context, is_repair=Cue.CORRECTION in cues)
    is_new_plan = statement.verb in ("upgrade", "downgrade") and not value.is_quantity and not value.kinds
    is_new_address = statement.verb == "move" and is_number(value.tokens[0]) and is_name(value.tokens)
    if is_new_plan or is_new_address:
        return found, context.stored(statement.subject, "plan" if is_new_plan else "address")
    return found, [] if found and found.relation.named else by_kind_or_unit(statement, value, context)


def _move_to_unknown_name(statement: Statement, value: Value, context: Context) -> Effect | None:
    """One may move to a town, a team or an app. A name that isn't known leaves the city in doubt."""
    is_bare_move = statement.verb == "move" and not (statement.topic or statement.relation)
    if not is_bare_move or statement.lead == "it" or value.kinds:
        return None
    if value.is_quantity or value.article or value.tokens[3:] or content(value.tokens) & _NOT_PLACES:
        return None
    tools = [f for f in context.nearby if not (f.relation.personal or f.name & PEOPLE) and f.shape == "name"]
    held = context.stored(statement.subject, "city")
    return doubt_only(held + (tools if statement.lead == "we" else [])) if held else None


def _single_target(
    facts: list[StoredFact], statement: Statement, value: Value, context: Context
) -> StoredFact | None:
    """The one fact to replace, if it is clear. An entry of a declared list must be named, or recent."""
    if not facts:
        return None
    if not facts[0].known.many:
        return facts[0] if len({(fact.subject, fact.relation.predicate) for fact in facts}) == 1 else None
    same_item = [fact for fact in facts if value.item and is_same(value.item, fact, context)]
    facts = same_item or (
        facts if statement.topic or facts[0].is_recent or not facts[0].relation.slot else []
    )
    return facts[0] if len(facts) == 1 else None


def ending_effect(statement: Statement, cues: Set[Cue], context: Context) -> Effect | None:
    old, rest = statement.old, [*statement.purpose, *statement.rest]
    if not old:
        quits = statement.verb in ("quit", "resign", "retire")
        return doubt_only(context.stored(statement.subject, "employer")) if quits else None
    value = value_of(old, context.lexicon)
    found = (
        assign_slot(statement, value, context) if value and (statement.act == "deny" or value.kinds) else None
    )
    facts = by_words(old, statement, context)
    if statement.act == "deny":
        facts = [fact for fact in facts if _is_denied(fact, statement, found)]
    elif facts and value and value.kinds:  # stopping penicillin doesn't end an allergy to it
        named = content(old)
        facts = [f for f in facts if not f.relation.personal or f.relation in value.kinds or named & f.name]
    elif not facts and statement.actor:  # "Dana left Acme"
        facts = by_value(statement.actor, replace(statement, subject=None, rest=old), context)
        rest += old if facts else ()
    if not facts:
        is_plain = not rest and Cue.PAST not in cues
        return _end_unstored_value(statement, found, cues, context) if found and is_plain else None

    is_qualified = bool(content(rest) - WHOLES - facts[0].context)  # "on Sundays"
    is_mishap = statement.verb in _MISHAPS and old[0].word == "my" and not facts[0].relation.named
    is_portion = any(map(is_number, old)) and not content(old) <= content(facts[0].tokens) | facts[0].context
    is_all = len(facts) == 1 or (is_anaphor(old) and {"them", "both"} & set(words_of(old)))
    if is_qualified or is_mishap or is_portion or not is_all:
        return doubt_only(facts)
    return Effect([end(fact) for fact in facts])


def _is_denied(fact: StoredFact, statement: Statement, found: Assignment | None) -> bool:
    """ "I don't like Berlin" names the city, and says nothing of living there."""
    verb = statement.verb.partition(" ")[0]
    meant = {relation.predicate for relation in (statement.relation, found and found.relation) if relation}
    if fact.relation.predicate in meant or (content(statement.topic) or {verb}) <= fact.context:
        return True
    is_having = statement.verb in HOLDING or verb in ("be", "take")
    is_general = is_having and not (statement.relation or statement.topic)
    return is_general and (not fact.relation.personal or statement.verb in fact.relation.verbs)


def _end_unstored_value(
    statement: Statement, found: Assignment, cues: Set[Cue], context: Context
) -> Effect | None:
    """The value that is denied or ended isn't stored."""
    subject, relation, value, _ = found
    if relation.opposite == "dislikes":
        return Effect([put(subject, context.lexicon.relation(relation.opposite), value)])
    if statement.act == "deny" and Cue.ENDED not in cues:
        return None
    # The message that stated the value may arrive later, so the retraction is stored anyway.
    named = text_of(value.item if relation.many and value.item else value.tokens)
    doubted = context.holding(subject, relation) if statement.topic and not relation.many else []
    return Effect([Edit(subject, relation, named, ends=True)], doubted, is_partly_read=True)
