"""The effect of saying that something changed, or ended."""

from collections.abc import Set
from dataclasses import replace

from troth._model.names import OWNER

from .effects import Edit, Effect, end, put, substitute, unsure_of
from .lexicon import HOLDING
from .matching import by_topic, by_value, by_words, is_anaphor, is_same, just_said
from .placing import Place, place, uses
from .scene import Fact, Scene
from .statements import Statement
from .tokens import Phrase, content, text_of, words_of
from .values import Value, alike, is_name, is_number, value_of
from .vocabulary import WHOLES, verbs

_MISHAPS = verbs("mishap")
_SETTING = verbs("setting")


def of_change(statement: Statement, value: Value, cues: Set[str], scene: Scene) -> Effect | None:
    """Finds what changed by its old value, else by its name, the new value or what was just said."""
    topic = statement.topic
    if is_name(topic) and not (scene.lexicon.named(topic) or _is_stored(topic, statement, scene)):
        statement = replace(statement, subject=scene.subject_named(topic), topic=(), lead="")
    if statement.old and (facts := by_words(statement.old, statement, scene)):
        fits = alike(value.shape, facts[0].shape) or value.kinds or not value.item or facts[0].known.many
        return substitute(facts[0], value, scene) if fits and len(facts) == 1 else unsure_of(facts)
    if statement.act != "change" or (statement.verb == "be" and not _corrects(statement, value, cues)):
        return None

    found = place(statement, value, scene) if statement.verb != "be" else None
    if statement.topic:
        found, facts = _by_name(statement, value, found, scene)
    else:
        found, facts = _by_context(statement, value, found, cues, scene)
    if statement.old and facts and facts[0].known.many:
        facts = []  # the entry that it names isn't stored, and the others stay
    if target := _one_of(facts, statement, value, scene):
        return substitute(target, found.value if found else value, scene)
    if (
        found
        and (not facts or facts == scene.holding(found.subject, found.relation))
        and (value.item or not found.relation.many)
    ):
        # Something changed. If it wasn't in this slot, it may be stored under other words.
        facts = facts or [f for f in scene.last if _may_be_the_same(f, found, statement)]
        return Effect([put(*found[:3])], facts, says_more=bool(statement.old))
    if not (facts or statement.topic) and statement.verb in ("switch", "migrate") and value.shape == "name":
        return Effect([put(*uses(statement, value, scene)[:3])], says_more=True)
    return unsure_of(facts) if facts else None


def _is_stored(name: Phrase, statement: Statement, scene: Scene) -> bool:
    """As a value, or in a predicate: "Postgres" in "Postgres version"."""
    return bool(by_value(name, statement, scene)) or any(content(name) <= f.name for f in scene.near(name))


def _in_other_words(statement: Statement, value: Value, scene: Scene) -> list[Fact]:
    """ "The limit is up to 25 MB" is the size that was just given in MB."""
    facts = just_said(statement, value, scene, is_pointed=False) if value.is_quantity and value.item else []
    is_the_same = statement.lead in ("the", "we") and statement.subject in (None, OWNER)
    return [f for f in facts if is_the_same and f.relation.invented and content(value.item) <= f.words]


def _may_be_the_same(fact: Fact, found: Place, statement: Statement) -> bool:
    is_unnamed = fact.relation.invented and not statement.topic
    has_its_unit = found.value.is_quantity and bool(content(found.value.item) & fact.words)
    return fact.is_of(found.subject) and fact.shape == found.value.shape and (is_unnamed or has_its_unit)


def _corrects(statement: Statement, value: Value, cues: Set[str]) -> bool:
    """ "It's 12" changes a fact only with "now", "sorry" or the like."""
    is_sorry = bool(cues & {"correction", "apology"})
    return not value.is_description and (
        is_sorry or (value.is_solid and bool(statement.old or cues & {"now", "instead"}))
    )


def _by_name(
    statement: Statement, value: Value, found: Place | None, scene: Scene
) -> tuple[Place | None, list[Fact]]:
    held = scene.holding(found.subject, found.relation) if found else []
    sets = statement.verb in _SETTING
    if not held and value.is_quantity and value.item:  # "the order grew to 220 seats"
        counted = scene.lexicon.named(value.item)
        held = scene.holding(statement.subject, counted) if counted and statement.subject else []
    facts = [
        fact
        for fact in held
        or by_topic(statement.topic, statement, scene)
        or by_value(statement.topic, statement, scene)
        or _in_other_words(statement, value, scene)
        if alike(value.shape, fact.shape) or fact.relation in value.kinds or (held and sets)
    ]
    # "I moved the desk to the window" gives no attribute a value.
    is_motion = (
        found
        and not sets
        and (found.relation.personal or (found.relation.invented and not value.is_quantity))
    )
    return None if not facts and (held or is_motion) else found, facts


def _by_context(
    statement: Statement, value: Value, found: Place | None, cues: Set[str], scene: Scene
) -> tuple[Place | None, list[Fact]]:
    if found and (held := scene.holding(found.subject, found.relation)):
        return found, held
    if statement.purpose:
        return found, by_topic(statement.purpose, statement, scene)
    if not statement.old and not (found and found.relation.named):
        facts = just_said(statement, value, scene, is_pointed=statement.lead == "it" or "correction" in cues)
        names_its_slot = found is not None and found.value is not value
        if facts := [fact for fact in facts if fact.relation.invented or not names_its_slot]:
            return found, facts
    is_removal = (
        statement.verb == "move" and statement.lead != "it" and not (value.kinds or value.is_quantity)
    )
    if found is None and is_removal:
        found = place(replace(statement, relation=scene.lexicon.relation("city")), value, scene)
    return found, scene.holding(found.subject, found.relation) if found else []


def _one_of(facts: list[Fact], statement: Statement, value: Value, scene: Scene) -> Fact | None:
    """The fact to replace, unless there's a choice. A declared list is changed by name, or straight away."""
    if not facts:
        return None
    if not facts[0].known.many:
        return facts[0] if len({(fact.subject, fact.relation.predicate) for fact in facts}) == 1 else None
    same_item = [fact for fact in facts if value.item and is_same(value.item, fact, scene)]
    latest = [fact for fact in facts if fact in scene.said or fact in scene.last]
    facts = same_item or latest or (facts if statement.topic or not facts[0].relation.slot else [])
    return facts[0] if len(facts) == 1 else None


def of_ending(statement: Statement, cues: Set[str], scene: Scene) -> Effect | None:
    old, rest = statement.old, [*statement.purpose, *statement.rest]
    if not old:
        quits = statement.subject if statement.verb in ("quit", "resign", "retire") else None
        return unsure_of(scene.holding(quits, scene.lexicon.relation("employer"))) if quits else None
    value = value_of(old, scene.lexicon)
    found = place(statement, value, scene) if value and (statement.act == "deny" or value.kinds) else None
    facts = by_words(old, statement, scene)
    if statement.act == "deny":
        facts = [fact for fact in facts if _is_denied(fact, statement, found)]
    elif facts and value and value.kinds:  # to stop penicillin is not to lose the allergy to it
        facts = [
            f for f in facts if not f.relation.personal or f.relation in value.kinds or content(old) & f.name
        ]
    elif not facts and statement.actor:  # "Dana left Acme"
        facts = by_value(statement.actor, replace(statement, subject=None, rest=old), scene)
        rest += old if facts else ()
    if not facts:
        return (
            _of_unknown(statement, found, cues, scene) if found and not rest and "past" not in cues else None
        )

    is_qualified = bool(content(rest) - WHOLES - facts[0].context)  # "on Sundays"
    is_mishap = statement.verb in _MISHAPS and old[0].word == "my" and not facts[0].relation.named
    is_portion = any(map(is_number, old)) and not content(old) <= content(facts[0].tokens) | facts[0].context
    is_all = len(facts) == 1 or (is_anaphor(old) and {"them", "both"} & set(words_of(old)))
    if is_qualified or is_mishap or is_portion or not is_all:
        return unsure_of(facts)
    return Effect([end(fact) for fact in facts])


def _is_denied(fact: Fact, statement: Statement, found: Place | None) -> bool:
    """ "I don't like Berlin" names the city, and says nothing of living there."""
    verb = statement.verb.partition(" ")[0]
    if fact.relation.predicate in (
        relation.predicate for relation in (statement.relation, found and found.relation) if relation
    ):
        return True
    if (content(statement.topic) or {verb}) <= fact.context:
        return True
    is_general = not (statement.relation or statement.topic) and (
        statement.verb in HOLDING or verb in ("be", "take")
    )
    return is_general and (not fact.relation.personal or statement.verb in fact.relation.verbs)


def _of_unknown(statement: Statement, found: Place, cues: Set[str], scene: Scene) -> Effect | None:
    """The value that is denied or ended isn't stored."""
    subject, relation, value, _ = found
    if relation.opposite == "dislikes":
        return Effect([put(subject, scene.lexicon.relation(relation.opposite), value)])
    if statement.act == "deny" and "ended" not in cues:
        return None
    # The message that began it may yet arrive, so the ending is kept.
    ending = Edit(
        subject, relation, text_of(value.item if relation.many and value.item else value.tokens), ends=True
    )
    return Effect(
        [ending], scene.holding(subject, relation) if statement.topic and not relation.many else [], True
    )
