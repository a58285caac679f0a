"""What a statement does to the stored facts, and the steps from which that is built."""

from dataclasses import dataclass, field, replace

from .context import Context, StoredFact
from .lexicon import Relation
from .matching import is_same
from .slot_assignment import without_head
from .tokens import text_of
from .values import Value, conjuncts, is_number, value_of


@dataclass(frozen=True, slots=True)
class Edit:
    subject: str
    relation: Relation
    value: object
    item: object = None
    ends: bool = False
    target: StoredFact | None = None
    """The fact that the words say it replaces, or that it ends."""


@dataclass(slots=True)
class Effect:
    edits: list[Edit] = field(default_factory=list)
    doubted: list[StoredFact] = field(default_factory=list)
    """Facts that it may change, though the reader can't tell how."""
    is_partly_read: bool = False
    is_temporary: bool = False
    """The new value is temporary, and replaces nothing."""


def put(subject: str, relation: Relation, value: Value, target: StoredFact | None = None) -> Edit:
    has_quantity = relation.many and 0 < len(value.item) < len(value.tokens)
    return Edit(subject, relation, value.text, text_of(value.item) if has_quantity else None, target=target)


def end(fact: StoredFact) -> Edit:
    value = fact.known.value if fact.known.item is None else fact.known.item
    return Edit(fact.subject, fact.relation, value, ends=True, target=fact)


def doubt_only(facts: list[StoredFact]) -> Effect:
    return Effect(doubted=facts, is_partly_read=True)


def substitute(fact: StoredFact, value: Value, context: Context) -> Effect | None:
    """The value takes the fact's place: in a list, as a new quantity of the same item or as another item."""
    subject, relation = fact.subject, replace(fact.relation, many=fact.known.many)
    value = without_head(value, fact.relation, context)
    if value.is_vague or (relation.named and value.article and not value.is_specific):
        return None
    if not relation.many:
        return Effect([put(subject, relation, value, None if is_same(value.tokens, fact, context) else fact)])
    if value.item and is_same(value.item, fact, context):
        return Effect([put(subject, relation, value, fact)])
    if not value.item and (fact.known.item is not None or not any(map(is_number, fact.tokens))):
        item = text_of(fact.item)
        is_count = is_number(fact.tokens[0]) and value.shape == "number"
        text = f"{value.text} {item}" if is_count else f"{item} {value.text}"
        return Effect([Edit(subject, relation, text, item, target=fact)])
    items = (value_of(piece, context.lexicon) for piece in conjuncts(value.tokens))
    return Effect([end(fact), *(put(subject, relation, item) for item in items if item)])
