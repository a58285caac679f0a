"""Decides which slot a statement's value belongs in."""

from dataclasses import replace
from typing import NamedTuple

from troth._model.names import OWNER
from troth._model.slots import built_in_slots

from .context import Context
from .lexicon import HOLDING, MODIFIERS, USES, Relation, invent
from .statements import Statement
from .states import LIGHT
from .tokens import Phrase, content, text_of, words_of
from .values import EMPTY, MEASURES, Value, bare, is_name, is_number, may_be_a_brand, value_of
from .verb_groups import START
from .wordlists import PEOPLE, PREPOSITIONS, VERBS, WHOLES, third_person, verbs, words

_RESERVED = {slot.predicate for slot in built_in_slots()}
_SEVERAL = words("nouns.people", "nouns.pets")
_NEW = words("nouns.new")
_WEAK_CUES = HOLDING | {"take"}
_ONE_OF_MANY = verbs("one_of_many")
_USING = verbs("using")
_TASTES = ("like", "love", "hate", "prefer")
_GROUPS = ("family", "people", "everyone")
_TRANSIENT_VERBS = ("want", "need", "see", "get")
_TOOLS = words("nouns.arrangements") | {"client", "version", "edition", "plugin", "extension"}
_MEANS = ("with", "on", "via", "through", "by", "in")
_POSSESSIONS = words("nouns.possessions")
_SORTED_POSSESSIONS = words("nouns.sorted_possessions")
_HAVING = ("have", "hold", "own", "open")
_HABIT_VERBS = verbs("habit") - LIGHT
_COLORS = words("nouns.colors")
_HAVING_ANYTHING = verbs("of_anything")
_AGENT_ENDINGS = ("er", "or", "ist", "ian", "ant", "man", "smith", "eur")
_OLDEST = 120
IS_A = "is_a"


class Assignment(NamedTuple):
    subject: str
    """Empty if the clause doesn't say. `assign_slot` then takes it from the context."""
    relation: Relation
    value: Value
    is_guess: bool = False
    """The slot was chosen by the value's kind alone, so the value must not displace another."""


def assign_slot(statement: Statement, value: Value, context: Context) -> Assignment | None:
    """Chooses the slot by the named attribute; else by a cue, by the value itself, or by the verb."""
    if statement.topic:
        found = _by_topic(statement, value, context)
    else:
        found = (
            _by_cue(statement, value, context)
            or _by_head(statement, value, context)
            or _by_kind(statement, value, context)
            or _by_words(statement, value, context)
        )
    if found is None or not _fits(found.value, found.relation, statement):
        return None
    if statement.is_generic and not statement.topic and (found.relation.personal or not value.is_specific):
        return None
    subject = found.subject or _implicit_subject(found.relation, context)
    if statement.lead == "they" and statement.act == "state" and subject == OWNER != statement.subject:
        return None  # "they live in Iceland", with no word of who they are
    return found._replace(subject=subject, relation=context.as_stored(subject, found.relation))


def uses(statement: Statement, value: Value, context: Context) -> Assignment:
    """The list for a tool of no known kind: "uses", or "uses_for_billing"."""
    purpose = bare(statement.purpose)
    is_job = 0 < len(purpose) == len(content(purpose) - EMPTY) <= 3 and not any(map(is_number, purpose))
    relation = invent(f"{USES} for {text_of(purpose)}", many=True) if is_job else None
    return Assignment(statement.subject or OWNER, relation or context.lexicon.relation(USES), value)


def without_head(value: Value, relation: Relation, context: Context) -> Value:
    """ "Pro" for "the Pro plan". A number keeps its unit, and a proper name or a known value stays whole."""
    tokens = value.tokens
    cut, named = _head(tokens, context)
    if named != relation or tokens[-1].named or is_number(tokens[cut - 1]):
        return value
    if any(end > cut and kind == relation for _, end, kind in context.lexicon.kinds(tokens)):
        return value
    return value_of(tokens[:cut], context.lexicon) or value


def _head(tokens: Phrase, context: Context) -> tuple[int, Relation | None]:
    """Where the phrase's last words name a relation, and which."""
    cuts = range(max(1, len(tokens) - 3), len(tokens))
    found = ((cut, context.lexicon.named(tokens[cut:])) for cut in cuts)
    return next(((cut, relation) for cut, relation in found if relation), (0, None))


def _fits(value: Value, relation: Relation, statement: Statement) -> bool:
    if relation in value.kinds and relation.named:
        return True
    if relation.personal and value.is_everyday_word and relation not in value.kinds:
        return False
    has_its_shape = value.shape == "email" if relation.shape == "email" else any(map(is_number, value.tokens))
    if relation.shape and not has_its_shape:
        return False
    if not relation.named:
        return relation.slot is not None or relation.predicate not in _RESERVED
    if value.is_everyday_word or (value.kinds and value.shape == "word"):
        return False
    is_described = value.article in ("a", "an")
    is_plain = not (value.is_description or value.is_quantity) and len(value.tokens) <= 3
    if is_described:
        return is_plain and statement.verb in ("work at", "work for")
    return is_name(value.tokens) or (is_plain and not (value.article or any(t.named for t in value.tokens)))


def _implicit_subject(relation: Relation, context: Context) -> str:
    """Notes about a patient or a customer go on without naming them."""
    for fact in (*context.said[:1], *context.last[:1]):
        if not fact.subject.startswith(OWNER) and (relation.slot or fact.relation == relation):
            return fact.subject
    return OWNER


def _assign(relation: Relation, statement: Statement, value: Value, context: Context) -> Assignment:
    is_for_a_patient = statement.lead == "we" and relation.personal and relation.many and relation.slot
    subject = "" if is_for_a_patient else statement.subject or ""
    return Assignment(subject, relation, without_head(value, relation, context))


def _by_topic(statement: Statement, value: Value, context: Context) -> Assignment | None:
    topic = [token for token in statement.topic if token.named or token.word not in _NEW] or statement.topic
    relation = context.lexicon.named(topic)
    if relation is None and topic[-1].word == "name":
        relation = context.lexicon.named(topic[:-1])
    if relation is None and (head := context.lexicon.named(topic[-1:])) and head.many and head.slot:
        relation = head  # "my worst allergy" must go to the gated slot for allergies
    if relation is None:
        return _by_new_topic(statement, topic, value, context)
    is_owned = relation.personal and relation.verbs != HOLDING and "have" in relation.verbs
    if is_owned and not (relation.slot or value.is_specific or value.article):
        return None  # "my pets are loyal"
    if relation.named and relation.personal and statement.lead == "the" and not statement.subject:
        return None  # "the city is Portland" doesn't say whose
    if value.text.lower() in _COLORS and relation not in value.kinds and not value.tokens[0].named:
        return None  # "my car is black"
    is_status = relation.slot is not None and len(value.tokens) == 1 and not value.is_vague
    return None if value.is_description and not is_status else _assign(relation, statement, value, context)


def _by_new_topic(statement: Statement, topic: Phrase, value: Value, context: Context) -> Assignment | None:
    """The topic's own words name the predicate, unless a stored one has the same words."""
    head, is_favorite = topic[-1], "favorite" in content(topic)
    if value.is_vague or value.is_everyday_word or (value.is_description and not is_favorite):
        return None
    if any(is_number(t) and (t.word.isalpha() or len(topic) == 1) for t in topic) or (
        statement.lead == "this" and head.stem not in WHOLES
    ):
        return None  # "this function" will mean another tomorrow
    is_loose = statement.subject is None or (
        value.shape == "word" and not (value.kinds or is_favorite or head.stem in PEOPLE)
    )
    if is_loose and len(topic) == 1 and not (context.is_one_clause or _names_a_stored_slot(topic, context)):
        return None  # "tests fail, the status is 422" and "I'm ill and my neck is stiff" describe the moment
    is_remark = (len(topic) == 1 and head.word.endswith("ing")) or (value.article and not value.is_quantity)
    if statement.subject is None and is_remark and not is_name(value.tokens):
        return None  # "swimming is a good choice"
    is_a_tool = statement.verb == "named" or any(kind.verbs == HOLDING for kind in value.kinds)
    is_predicated = statement.subject is None or value.article in ("my", "our") or head.stem in _GROUPS
    if value.shape == "word" and is_predicated and not (is_favorite or is_a_tool):
        return None  # "demands are high", "my family is my strength"
    is_kept = statement.verb not in ("be", "have") and value.shape == "name"  # "we track issues in Linear"
    if head.stem in EMPTY and not (is_favorite or is_kept or (len(topic) > 1 and value.shape != "word")):
        return None
    is_brief_and_owned = (statement.subject or statement.verb == "named") and len(value.tokens) <= 3
    if not (value.is_specific or is_brief_and_owned or _names_a_stored_slot(topic, context)):
        return None

    is_plural = head.word.endswith("s") and head.word != head.stem and "and" in words_of(value.tokens)
    if statement.is_one_of or is_plural or head.stem in _SEVERAL:
        relation = replace(invent(f"{text_of(topic[:-1])} {head.stem}", many=True), invented=False)
    else:
        relation = invent(text_of(topic), many=False)
    for fact in context.near(topic):
        is_theirs = fact.is_of(statement.subject or OWNER) or (not statement.subject and fact in context.last)
        if is_theirs and fact.name - MODIFIERS == content(topic) - MODIFIERS:
            return Assignment(fact.subject, replace(fact.relation, invented=relation.invented), value)
    return Assignment(statement.subject or OWNER, relation, value)


def _names_a_stored_slot(topic: Phrase, context: Context) -> bool:
    return any(content(topic) & fact.name for fact in context.near(topic))


def _by_cue(statement: Statement, value: Value, context: Context) -> Assignment | None:
    relation = statement.relation
    if relation is None or value.is_vague or value.is_definite_description:
        return None
    if value.shape == "date" and relation.personal and relation.many:
        return None
    if statement.verb in _WEAK_CUES and relation not in value.kinds:
        # "I own X" is a holding if X is a name. "I take X" is a drug with a dose, or a declared slot.
        is_drug = may_be_a_brand(value.item) and value.article in ("", "my") and value.shape != "number"
        is_drug = (
            is_drug and bool(relation.slot or value.tokens[1:]) and (value.item[0].named or not value.article)
        )
        is_theirs = statement.subject not in (None, OWNER) and statement.verb not in ("on", "buy")
        is_likely = is_drug if relation.personal else value.shape == "name" or is_theirs
        if not is_likely or _by_head(statement, value, context) or _by_kind(statement, value, context):
            return None
    is_passing_remark = not (value.is_specific or (relation.slot and not relation.opposite)) and (
        statement.rest or value.article in ("the", "my", "our")
    )
    is_of_one_thing = (value.article or "the" in words_of(value.tokens)) and value.shape != "name"
    runs_on = not value.is_specific and len(value.tokens) > 2  # probably two phrases with no comma between
    is_praise = relation.opposite and (statement.subject is None or is_of_one_thing or runs_on)
    return None if is_passing_remark or is_praise else _assign(relation, statement, value, context)


def _by_head(statement: Statement, value: Value, context: Context) -> Assignment | None:
    """The value names its own relation: "the Pro plan", "a budget of $500", "region 4"."""
    verb, tokens = statement.verb, value.tokens
    if statement.act in ("state", "deny") and verb not in _WEAK_CUES and verb not in ("be", "follow", "want"):
        return None
    if len(tokens) > 1 and context.lexicon.named(tokens):  # "a phone number" names a slot, and has no value
        return None
    cut, relation = _head(tokens, context)
    grade = value_of(tokens[:cut], context.lexicon) if relation else None
    if relation and grade and not (grade.is_vague or relation.named or tokens[-1].stem in PEOPLE):
        # "I have a meal plan" doesn't set the slot `plan`, but "I'm on the meal plan" does.
        is_graded = verb != "be" and (grade.shape != "word" or relation.many or verb in ("on", "at", "in"))
        if is_graded or relation.slot or relation in grade.kinds:
            return _assign(relation, statement, value, context)
    if len(tokens) > 1 and verb != "be" and (relation := context.lexicon.named(tokens[:1])):
        rest = value_of(tokens[2:], context.lexicon) if tokens[1].word == "of" else None
        if rest or is_number(tokens[1]):
            return _assign(relation, statement, rest or value, context)
    return None


def _by_kind(statement: Statement, value: Value, context: Context) -> Assignment | None:
    """A known value picks its slot if the verb fits: "take" and "warfarin" give `medication`."""
    verb = statement.verb
    said = {verb, "change"} if statement.act == "change" else {verb}
    is_means = verb.rpartition(" ")[2] in _MEANS and verb.partition(" ")[0] not in LIGHT
    kinds = [
        kind
        for kind in value.kinds
        if statement.act == "stop" or said & kind.verbs or (is_means and kind.verbs == HOLDING)
    ]
    if verb in _HAVING_ANYTHING and value.shape == "word":  # "I need space", "I got a fish"
        kinds = [kind for kind in kinds if kind.verbs != HOLDING]
    if statement.purpose or (verb == "eat" and statement.rest):  # "for fun", "at weekends"
        kinds = [kind for kind in kinds if kind.many or kind.verbs == HOLDING or value.shape != "word"]
    held = [kind for kind in kinds if context.holding(statement.subject or OWNER, kind)]
    relation = next(iter(held + kinds), None)
    if relation is None or (relation.many and not value.item):
        return None
    is_guess = not relation.personal and verb in _ONE_OF_MANY
    return _assign(relation, statement, value, context)._replace(is_guess=is_guess)


def _by_words(statement: Statement, value: Value, context: Context) -> Assignment | None:
    """With nothing else to go by, the predicate is the value's noun or the verb."""
    verb, subject, last = statement.verb, statement.subject, value.tokens[-1]
    if value.is_vague or value.is_definite_description or statement.act == "change":
        return None
    if verb in ("be", "turn"):
        return _identity(statement, value, context)
    if statement.actor and verb in ("in", "on", "run") and len(value.tokens) == 2 and is_number(last):
        noun = value.tokens[0]  # "Mrs Obuya is in room 214"
        if not (noun.named or is_number(noun) or value.article):
            return Assignment(subject or "", invent(noun.word, many=False), value)
    if verb in _HAVING and subject and len(content(value.tokens)) == len(value.tokens) <= 3:
        is_sorted = len(value.tokens) > 1 and last.stem in _SORTED_POSSESSIONS
        if last.stem in _POSSESSIONS or is_sorted:
            return Assignment(subject, invent("has", many=True), value)
    is_plain = len(value.tokens) <= 3 and content(statement.rest) <= MEASURES and not value.is_description
    if verb in _USING:
        is_a_tool = (
            verb == "use" and is_plain and (value.article not in ("my", "the", "our") or last.stem in _TOOLS)
        )
        is_named = value.shape == "name" and (value.tokens[0].named or "of" not in words_of(value.tokens))
        return uses(statement, value, context) if is_named or is_a_tool else None

    first, space, preposition = verb.partition(" ")
    if subject is None or first in PREPOSITIONS or (statement.act == "start" and {first, verb} & START):
        return None
    is_aim = preposition == "to" and not value.tokens[0].named and value.tokens[0].word in VERBS
    is_aim |= bool(preposition) and first in _TASTES
    is_uninformative = first in ("have", "make") and not (value.item and (statement.actor or statement.lead))
    is_count = value.is_quantity and value.shape != "money" and not content(value.item) & PEOPLE
    is_uninformative |= first == "have" and statement.lead == "i" and is_count  # "I have a 7am flight"
    if is_aim or is_uninformative or first == "take" or (first in _TRANSIENT_VERBS and subject == OWNER):
        return None
    has_more = statement.rest and (value.shape == "name" or not statement.actor)  # "goes from 40% to 0"
    is_in_passing = statement.is_generic and not context.is_one_clause  # "it's slow, the table has 9m rows"
    if value.shape == "word":
        is_indefinite = value.article in ("a", "an") and preposition in ("in", "at", "for")
        is_lasting = (first in _HABIT_VERBS or first.endswith("ed")) and not (
            last.stem in PEOPLE or statement.is_generic
        )
        if not (is_lasting and is_plain and (not value.article or is_indefinite or subject != OWNER)):
            return None
    elif first in LIGHT and (has_more or is_in_passing or value.tokens[0].word == "every"):
        return None
    return Assignment(subject, invent(third_person(first) + space + preposition, many=True), value)


def _identity(statement: Statement, value: Value, context: Context) -> Assignment | None:
    """ "I'm 34", "I'm Sam", and "she is a glazier", which may be a job or a pastime."""
    text, subject = value.text, statement.subject
    if value.article in ("a", "an") and subject and not (statement.purpose or statement.rest):
        is_agent = text.isalpha() and text.islower() and text.endswith(_AGENT_ENDINGS) and text not in PEOPLE
        return Assignment(subject, invent(IS_A, many=True), value) if is_agent else None
    is_an_age = len(text) <= 3 and text.isdecimal() and int(text) < _OLDEST
    if is_an_age and statement.lead in ("i", "he", "she", "my"):
        return Assignment(subject or "", context.lexicon.relation("age"), value)
    is_name_given = statement.lead == "i" and is_name(value.tokens) and not (value.article or text.isupper())
    return (
        Assignment(OWNER, context.lexicon.relation("name"), value, is_guess=True) if is_name_given else None
    )
