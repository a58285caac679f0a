"""The effect of saying that a value holds: it is new, joins a list, or displaces another."""

from collections.abc import Set
from dataclasses import replace

from troth._model.names import OWNER

from .context import Context, StoredFact
from .cues import Cue
from .effects import Effect, doubt_only, end, put, substitute
from .lexicon import MODIFIERS
from .matching import by_kind_or_unit, by_pronoun, by_topic, by_value, is_same, same_as
from .slot_assignment import IS_A, Assignment, assign_slot, uses
from .statements import Statement
from .tokens import content
from .values import Value, alike, conjuncts, value_of
from .wordlists import PEOPLE, words

QUANTITIES = words("measures.quantities")
_SUBSTITUTING = frozenset([Cue.INSTEAD, Cue.CORRECTION])


def assertion_effect(statement: Statement, value: Value, cues: Set[Cue], context: Context) -> Effect | None:
    if statement.act == "start" and content([*statement.purpose, *statement.rest]) & PEOPLE:
        return None  # "I bought a Pixel for my son"
    is_change = Cue.ALSO not in cues and (statement.is_new or Cue.NOW in cues or bool(cues & _SUBSTITUTING))
    found = assign_slot(statement, value, context)
    held = context.holding(found.subject, found.relation) if found else []
    is_repair = Cue.APOLOGY in cues and value.is_specific
    if not held and (is_change or is_repair) and (meant := _replaced_fact(statement, value, found, context)):
        return substitute(meant, found.value if found else value, context)
    if found is None:
        return None
    is_unowned = statement.subject is None and statement.act == "state" and not (is_change or is_repair)
    is_the_users = found.subject == OWNER and (held or not found.relation.invented)
    if is_unowned and is_the_users and context.has_other_owner and not found.relation.many:
        return None  # "call the garage, the number is 555 0100"
    if found.relation.predicate == IS_A and is_change:
        return Effect([put(*found[:3])], list(context.stored(found.subject, "occupation")))
    if found.relation.many or any(fact.known.many for fact in held):
        return _add_to_list(statement, found, is_change, cues, context)
    return _set(statement, found, is_change, cues, context)


def quantity_effect(statement: Statement, value: Value, context: Context) -> Effect | None:
    """In "my warfarin dose is 5 mg" and "I'm on 5 mg", the value is only the quantity of an item."""
    name = [token for token in statement.topic if token.word not in QUANTITIES | MODIFIERS | {"of"}]
    says_so = bool(content(statement.topic) & QUANTITIES)
    if value.item or not (says_so or value.shape == "dose"):
        return None
    facts = by_value(name, statement, context) if name else by_pronoun(statement, value, context)
    if len(facts) == 1:
        return substitute(facts[0], value, context)
    drug = value_of([*name, *value.tokens], context.lexicon) if name and value.shape == "dose" else None
    if facts or drug is None or not (says_so or any(context.lexicon.kinds(name))):
        return None
    found = assign_slot(replace(statement, act="state", topic=(), verb="take"), drug, context)
    return Effect([put(found.subject, found.relation, drug)]) if found else None


def _replaced_fact(
    statement: Statement, value: Value, found: Assignment | None, context: Context
) -> StoredFact | None:
    """The fact that a change replaces, though it was stored under other words."""
    if named := statement.topic or statement.purpose:
        facts = by_topic(named, statement, context)
    else:
        facts = [] if found and found.relation.personal else by_kind_or_unit(statement, value, context)
    facts = [fact for fact in facts if alike(value.shape, fact.shape)]
    return facts[0] if len(facts) == 1 and not value.is_description else None


def _set(
    statement: Statement, found: Assignment, is_change: bool, cues: Set[Cue], context: Context
) -> Effect:
    subject, relation, value, is_guess = found
    held = context.holding(subject, relation)
    other = next((fact for fact in held if not is_same(value.tokens, fact, context)), None)
    if other is None:
        # "My address" may be the shipping address that is stored.
        longer = by_topic(statement.topic, statement, context) if statement.topic and not held else []
        maybe = [f for f in longer if content(statement.topic) < f.name and alike(value.shape, f.shape)]
        return Effect([put(subject, relation, value)], maybe)

    if relation.named and value.article in ("a", "an") and other.shape == "name" and not is_change:
        return Effect(is_partly_read=True)  # "a hospital" may be the employer that is stored by name
    is_beside = Cue.ALSO in cues or (is_guess and not content(statement.purpose) <= other.context)
    if is_beside or statement.is_one_of or (is_guess and not is_change and Cue.STARTED not in cues):
        effect = doubt_only([] if is_beside else [other])
        if statement.verb in ("use", "run", "add") and not statement.topic:
            effect.edits.append(put(*uses(statement, value, context)[:3]))
        return effect
    if not (alike(value.shape, other.shape) or relation in value.kinds or relation.slot or is_change):
        return doubt_only([other])  # "my flight is BA12" doesn't undo "my flight is at 9:15"
    is_reported = is_change or statement.act == "start" or bool(cues & {Cue.APOLOGY, Cue.STARTED})
    return Effect([put(subject, relation, value, other if is_reported else None)])


def _add_to_list(
    statement: Statement, found: Assignment, is_change: bool, cues: Set[Cue], context: Context
) -> Effect:
    subject, relation = found.subject, found.relation
    held = context.holding(subject, relation)
    items = [value_of(piece, context.lexicon) for piece in conjuncts(found.value.tokens)]
    effect = Effect()
    for item in items:
        if item is None or item.is_vague or not (item.item or relation.invented):
            effect.is_partly_read = True
            continue
        same = same_as(item.item or item.tokens, held, context)
        if same and len(item.item) == len(item.tokens) < len(same.tokens):
            effect.is_partly_read = True  # a bare "warfarin" mustn't replace "warfarin 5 mg"
            continue
        effect.edits.append(put(subject, relation, item, same if is_change else None))
        if relation.opposite:
            opposites = context.holding(subject, context.lexicon.relation(relation.opposite))
            effect.edits += [end(fact) for fact in opposites if is_same(item.tokens, fact, context)]
        if same or Cue.ALSO in cues or statement.is_one_of:
            continue
        rivals = _rivals(statement, item, held, is_change, cues)
        if len(rivals) == len(items) == 1 and (
            cues & _SUBSTITUTING or (is_change and _is_swap(statement, found))
        ):
            effect.edits.insert(0, end(rivals[0]))
        else:
            effect.doubted += rivals
    return effect


def _rivals(
    statement: Statement, value: Value, held: list[StoredFact], is_change: bool, cues: Set[Cue]
) -> list[StoredFact]:
    """The entries that a new one may be meant to take the place of."""
    earlier = [fact for fact in held if fact.known.id and alike(value.shape, fact.shape)]
    if cues & _SUBSTITUTING or (is_change and held and not held[0].relation.invented):
        return [fact for fact in held if fact.is_recent] or (earlier if cues & _SUBSTITUTING else [])
    # One may eat many things, but seldom listens on two ports, or prefers dark mode and light mode.
    is_exclusive = is_change or not value.item or " " in statement.verb
    return [
        f for f in earlier if f.relation.invented and (is_exclusive or content(value.item) & content(f.item))
    ]


def _is_swap(statement: Statement, found: Assignment) -> bool:
    """Whether "now" means that a list's new entry replaces the old: true of tools, but not of drugs."""
    if found.relation.personal or content(statement.topic) & PEOPLE:
        return False
    is_tool = statement.act == "state" and statement.verb in ("use", "on")
    return found.relation.invented or is_tool or statement.is_new or statement.lead == "the"
