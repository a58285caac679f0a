"""Decides which slot a statement's value belongs in."""

from dataclasses import replace
from typing import NamedTuple

from troth._model.names import OWNER
from troth._model.slots import built_in_slots

from .frames import LIGHT, Statement
from .lexicon import HOLDING, Relation, invent
from .matching import MODIFIERS, by_topic
from .predicates import START
from .scene import Scene
from .tokens import content, text_of
from .values import EMPTY, Value, bare, is_name, is_number, value_of
from .vocabulary import PEOPLE, PREPOSITIONS, words

_RESERVED = {slot.predicate for slot in built_in_slots()}
_SEVERAL = words("nouns.people")
_NEW = words("nouns.new")
_WEAK_CUES = HOLDING | {"take"}


class Place(NamedTuple):
    subject: str
    relation: Relation
    value: Value
    is_guess: bool = False
    """Only the value's kind says so, which is too little to displace on."""


def place(statement: Statement, value: Value, scene: Scene) -> Place | None:
    """By the attribute that is named, else by a cue, else by the value itself, else by the verb."""
    if statement.topic:
        found = _by_topic(statement, value, scene)
    else:
        found = (
            _by_cue(statement, value, scene)
            or by_kind(statement, value, scene)
            or _by_verb(statement, value, scene)
        )
    if found is None or not _fits(found.value, found.relation):
        return None
    subject = found.subject or _unsaid_subject(statement, found.relation, scene)
    return found._replace(subject=subject, relation=scene.as_stored(subject, found.relation))


def _fits(value: Value, relation: Relation) -> bool:
    if relation.named:
        is_typed_in_haste = (
            not value.article
            and len(value.tokens) <= 3
            and not value.is_description
            and value.shape == "word"
        )
        return (
            is_name(value.tokens)
            or is_typed_in_haste
            or value.tokens[0].named
            or (value.shape == "name" and len(value.tokens) == 1)
        )
    return len(relation.predicate) < 100 and (
        relation.predicate not in _RESERVED or relation.slot is not None
    )


def _unsaid_subject(statement: Statement, relation: Relation, scene: Scene) -> str:
    """Notes about a patient or a customer go on without naming them."""
    for fact in (*scene.said[:1], *scene.last[:1]):
        if not fact.subject.startswith(OWNER) and (relation.slot or fact.relation == relation):
            return fact.subject
    return OWNER


def _subject(statement: Statement, relation: Relation) -> str:
    """Empty where the context must tell. A clinician's "we" starts drugs for somebody else."""
    is_for_another = statement.lead == "we" and relation.personal and relation.many and relation.slot
    return "" if is_for_another else statement.subject or ""


def _by_topic(statement: Statement, value: Value, scene: Scene) -> Place | None:
    topic = [token for token in statement.topic if token.word not in _NEW or token.named] or statement.topic
    head = topic[-1]
    relation = scene.lexicon.named(topic)
    if relation is None and head.word == "name" and len(topic) > 1:
        relation = scene.lexicon.named(topic[:-1])
    if relation is None and statement.subject and len(topic) > 1 and (last := scene.lexicon.named([head])):
        # A gate mustn't be escaped by an adjective: "my worst allergy" is an allergy.
        relation = last if last.many and last.slot else None
    if relation is not None:
        trimmed = _without_head(value, relation, scene)
        is_description = value.is_description and not (
            relation.slot and not value.is_vague and len(value.tokens) == 1
        )
        return None if is_description else Place(_subject(statement, relation), relation, trimmed)

    is_favorite = "favorite" in content(topic)
    is_owned = statement.subject is not None
    if head.stem in EMPTY and not (is_favorite or (len(topic) > 1 and value.shape != "word")):
        return None
    if value.is_vague or value.is_everyday_word or (value.is_description and not is_favorite):
        return None
    if not (value.is_solid or (is_owned and len(value.tokens) <= 3) or by_topic(topic, statement, scene)):
        return None
    is_plural = (
        head.word != head.stem and head.word.endswith("s") and "and" in {token.word for token in value.tokens}
    )
    many = statement.is_one_of or is_plural or head.stem in _SEVERAL
    relation = invent(
        text_of([*topic[:-1], head]) if not many else " ".join([text_of(topic[:-1]), head.stem]), many=many
    )
    if many:
        relation = replace(relation, invented=False)
    wanted = content(topic) - MODIFIERS
    for fact in scene.near(topic):
        if fact.name - MODIFIERS == wanted and (statement.subject is None or fact.is_of(statement.subject)):
            if statement.subject or fact.is_of(OWNER) or fact in scene.last:
                return Place(
                    fact.subject,
                    replace(fact.relation, invented=relation.invented and fact.relation.invented),
                    value,
                )
    return Place(statement.subject or OWNER, relation, value)


def _by_cue(statement: Statement, value: Value, scene: Scene) -> Place | None:
    relation = statement.relation
    if relation is None or value.is_vague:
        return None
    if statement.verb in _WEAK_CUES and relation not in value.kinds:
        is_bare_word = (
            not value.article
            and len(value.item) == 1
            and (value.item[0].named or not value.item[0].word.endswith(("s", "ing")))
        )
        is_likely = is_bare_word if relation.personal else value.shape == "name"
        if not is_likely or by_kind(statement, value, scene):
            return None
    is_passing_remark = value.article in ("the", "my", "our") and not value.is_solid and not relation.slot
    if is_passing_remark or _is_definite_description(value):
        return None
    return Place(_subject(statement, relation), relation, _without_head(value, relation, scene))


def _is_definite_description(value: Value) -> bool:
    """ "The city of Rome" says of what kind a value is, in words that can't be relied on to recur."""
    return (
        value.article == "the"
        and not value.tokens[0].named
        and "of" in {token.word for token in value.tokens}
    )


def by_kind(statement: Statement, value: Value, scene: Scene) -> Place | None:
    """ "The Pro plan" names its relation, and "warfarin" is known to be a medication."""
    verb, tokens = statement.verb, value.tokens
    verbs = {verb, "change"} if statement.act == "change" else {verb}
    if verbs & (HOLDING | START | {"be", "take", "follow"}) or statement.act == "stop":
        for cut in range(max(1, len(tokens) - 3), len(tokens)):
            relation = scene.lexicon.named(tokens[cut:])
            modifier = relation and value_of(tokens[:cut], scene.lexicon)
            if (
                relation
                and modifier
                and not modifier.is_vague
                and not (relation.named or tokens[-1].stem in PEOPLE)
            ):
                if (
                    relation in modifier.kinds
                    or modifier.shape != "word"
                    or relation.many
                    or verb in ("on", "at", "in")
                    or relation.slot
                ):
                    if verb != "be" or relation.slot or relation in modifier.kinds:
                        return Place(
                            _subject(statement, relation), relation, _without_head(value, relation, scene)
                        )
        if len(tokens) > 1 and (relation := scene.lexicon.named(tokens[:1])) and verb != "be":
            if is_number(tokens[1]) or tokens[1].word == "of":
                rest = value_of(tokens[2:], scene.lexicon) if tokens[1].word == "of" else value
                return rest and Place(_subject(statement, relation), relation, rest)
    is_means = (
        verb.rpartition(" ")[2] in ("with", "on", "via", "through", "by", "in")
        and verb.split()[0] not in LIGHT
    )
    kinds = [
        kind
        for kind in value.kinds
        if verbs & kind.verbs or statement.act == "stop" or (is_means and kind.verbs == HOLDING)
    ]
    if not kinds or (not value.item and not any(kind.predicate == "age" for kind in kinds)):
        return None
    held = [kind for kind in kinds if scene.holding(statement.subject or OWNER, kind)]
    relation = (held or kinds)[0]
    is_guess = not relation.personal and verb in (
        "use",
        "have",
        "own",
        "run",
        "buy",
        "get",
        "add",
        "need",
        "keep",
        "take",
        "require",
        "purchase",
    )
    return Place(_subject(statement, relation), relation, value, is_guess)


def _without_head(value: Value, relation: Relation, scene: Scene) -> Value:
    """ "Pro" for "the Pro plan". A number keeps its unit, and a proper name stays whole."""
    tokens = value.tokens
    for cut in range(max(1, len(tokens) - 3), len(tokens)):
        if (
            scene.lexicon.named(tokens[cut:]) == relation
            and not tokens[-1].named
            and not is_number(tokens[cut - 1])
        ):
            is_known_whole = any(
                end > cut and kind == relation for _, end, kind in scene.lexicon.kinds(tokens)
            )
            return value if is_known_whole else value_of(tokens[:cut], scene.lexicon) or value
    return value


def _by_verb(statement: Statement, value: Value, scene: Scene) -> Place | None:
    """With nothing else to go by, the predicate is the verb, and nobody knows whether it is a list."""
    verb, subject, tokens = statement.verb, statement.subject, value.tokens
    if value.is_vague or statement.act == "change" or _is_definite_description(value):
        return None
    if verb in ("be", "turn"):
        if (
            len(tokens) == 1
            and tokens[0].word.isdigit()
            and int(tokens[0].word[:4]) < 120
            and statement.lead in ("i", "he", "she", "my")
        ):
            return Place(subject or "", scene.lexicon.relation("age"), value)
        is_own_name = (
            statement.lead == "i" and is_name(tokens) and not value.article and not tokens[0].text.isupper()
        )
        return (
            Place(OWNER, scene.lexicon.relation("name"), value, is_guess=True)
            if is_own_name and verb == "be"
            else None
        )
    is_numbered = (
        len(tokens) == 2 and not tokens[0].named and is_number(tokens[1]) and not is_number(tokens[0])
    )
    if is_numbered and verb in ("in", "on", "at", "run", "run on", "use"):
        return Place(subject or "", invent(tokens[0].word, many=False), value)
    is_named_thing = (
        value.shape == "name"
        and not tokens[-1].named
        and len(tokens) > 1
        and is_name(tokens[:-1])
        and not is_number(tokens[-1])
    )
    if is_named_thing and verb in ("have", "on", "at", "use", "own") and tokens[-1].stem not in EMPTY:
        name = value_of(tokens[:-1], scene.lexicon)
        return name and Place(subject or "", invent(tokens[-1].word, many=True), name)
    if verb == "on" and value.article and len(tokens) == 2 and tokens[1].stem not in EMPTY:
        grade = value_of(tokens[:1], scene.lexicon)
        if grade and grade.is_solid:
            return Place(subject or "", invent(tokens[1].word, many=False), grade)
    if verb in ("use", "on", "run", "run on", "add", "depend on", "rely on", "start on"):
        is_tool = value.shape == "name" or (
            verb == "use" and value.article not in ("my", "the", "our") and len(tokens) <= 3
        )
        return uses(statement, value, scene) if is_tool else None
    first = verb.split()[0]
    if subject is None or first in PREPOSITIONS or (statement.act == "start" and first in START):
        return None
    if not value.item and first == "have":
        return None
    is_plain = len(tokens) <= 3 and (not value.article or (subject != OWNER and len(tokens) > 1))
    if not (value.shape != "word" or (is_plain and first not in LIGHT)) or (
        first in ("want", "need", "see") and subject == OWNER
    ):
        return None
    return Place(subject, invent(_third_person(verb), many=True), value)


def uses(statement: Statement, value: Value, scene: Scene) -> Place:
    purpose = bare(statement.purpose)
    if 0 < len(purpose) <= 3 and len(content(purpose)) == len(purpose) and not is_number(purpose[0]):
        return Place(statement.subject or OWNER, invent(f"uses for {text_of(purpose)}", many=True), value)
    return Place(statement.subject or OWNER, scene.lexicon.relation("uses"), value)


def _third_person(verb: str) -> str:
    first, space, preposition = verb.partition(" ")
    if first == "have":
        first = "has"
    elif not first.endswith(("ed", "en", "aid", "ilt", "ent")) or first == "rent" or first == "indent":
        first = (
            first[:-1] + "ies"
            if first[-1] == "y" and first[-2] not in "aeiou"
            else first + ("es" if first.endswith(("s", "sh", "ch", "o")) else "s")
        )
    return first + space + preposition
