"""Works out what a statement does to the stored facts: what it adds, replaces, ends or only unsettles."""

from collections.abc import Set
from dataclasses import dataclass, field, replace

from .frames import Statement
from .lexicon import HOLDING, Relation
from .matching import MODIFIERS, by_topic, by_value, is_anaphor, is_same, just_said
from .mentions import mention
from .placing import Place, place, uses
from .scene import Fact, Scene
from .tokens import Phrase, content, text_of, words_of
from .values import Value, alike, conjuncts, is_name, is_number, value_of
from .vocabulary import PEOPLE, THEIRS, WHOLES, verbs

_MISHAPS = verbs("mishap")
_RENAMING = verbs("setting")


@dataclass(frozen=True, slots=True)
class Edit:
    subject: str
    relation: Relation
    value: object
    item: object = None
    ends: bool = False
    replaces: Fact | None = None
    """What the words say that it replaces, or the fact that it ends."""


@dataclass(slots=True)
class Effect:
    edits: list[Edit] = field(default_factory=list)
    unsettled: list[Fact] = field(default_factory=list)
    says_more: bool = False


def effect_of(statement: Statement, cues: Set[str], scene: Scene) -> Effect | None:
    """None if the statement wasn't understood."""
    if statement.act == "stop":
        return _stop(statement, cues, scene)
    value = value_of(statement.value, scene.lexicon)
    if value is None:
        return None
    if dosed := _dose(statement, value, scene):
        return dosed
    effect = _change(statement, value, cues, scene) if statement.act == "change" or statement.old else None
    if effect is None and statement.act != "change":
        effect = _state(statement, value, cues, scene)
    if effect and (
        statement.rest
        or (statement.purpose and not any(e.relation.predicate.startswith("uses_") for e in effect.edits))
    ):
        effect.says_more = True
    return effect


def _dose(statement: Statement, value: Value, scene: Scene) -> Effect | None:
    """In "my warfarin dose is 5 mg" and "I'm on 5 mg", only the quantity of an item is given."""
    name = [
        token
        for token in statement.topic
        if token.word not in ("dose", "dosage", "of", "version", *MODIFIERS)
    ]
    if value.item or not (value.shape == "dose" or len(name) < len(statement.topic)):
        return None
    facts = by_value(name, statement, scene) if name else just_said(statement, value, scene, is_pointed=True)
    if len(facts) == 1 and (facts[0].known.many or not name or value.shape == "number"):
        return _replace(facts[0], value, scene)
    if (
        name
        and not facts
        and value.shape == "dose"
        and (drug := value_of([*name, *value.tokens], scene.lexicon))
    ):
        found = place(replace(statement, topic=(), verb="take", act="state"), drug, scene)
        is_drug = len(name) < len(statement.topic) or any(value_of(name, scene.lexicon).kinds)
        return Effect(_put(found.subject, found.relation, drug, None, scene)) if found and is_drug else None
    return None


def _state(statement: Statement, value: Value, cues: Set[str], scene: Scene) -> Effect | None:
    is_change = "also" not in cues and (statement.is_new or bool(cues & {"now", "instead", "correction"}))
    if statement.act == "start" and content([*statement.purpose, *statement.rest]) & PEOPLE:
        return None
    found = place(statement, value, scene)
    held = scene.holding(found.subject, found.relation) if found else []
    if (
        not held
        and (is_change or "apology" in cues)
        and (target := _meant(statement, value, found, cues, scene))
    ):
        return _replace(target, found.value if found else value, scene)
    if found is None:
        return None
    if found.relation.many or (held and held[0].known.many):
        return _add(statement, found, is_change, cues, scene)

    subject, relation, value, is_guess = found
    other = next((fact for fact in held if not is_same(value.tokens, fact, scene)), None)
    if other is None:
        alike_names = by_topic(statement.topic, statement, scene) if statement.topic and not held else []
        unsettled = [
            f for f in alike_names if content(statement.topic) < f.name and alike(value.shape, f.shape)
        ]
        return Effect([Edit(subject, relation, value.text)], unsettled)
    is_for_something_else = statement.purpose and not content(statement.purpose) <= other.context
    if (
        "also" in cues
        or statement.is_one_of
        or (is_guess and (not (is_change or "started" in cues) or is_for_something_else))
    ):
        unsettled = [] if "also" in cues or is_for_something_else else [other]
        is_tool = statement.verb in ("use", "run", "add") and not statement.topic
        edits = [Edit(*uses(statement, value, scene)[:2], value.text)] if is_tool else []
        return Effect(edits, unsettled, says_more=not edits)
    if not (alike(value.shape, other.shape) or relation in value.kinds or relation.slot or is_change):
        return Effect(unsettled=[other], says_more=True)
    is_reported = is_change or statement.act == "start" or bool(cues & {"apology", "since"})
    return Effect([Edit(subject, relation, value.text, replaces=other if is_reported else None)])


def _meant(
    statement: Statement, value: Value, found: Place | None, cues: Set[str], scene: Scene
) -> Fact | None:
    """The fact that a change replaces, though it was stored under other words."""
    if statement.topic:
        facts = by_topic(statement.topic, statement, scene)
    elif statement.purpose:
        facts = by_topic(statement.purpose, statement, scene)
    elif found and (found.relation.personal and "correction" not in cues):
        facts = []
    else:
        verb = statement.verb.split()[0]
        facts = [
            fact
            for fact in just_said(statement, value, scene, is_pointed=False)
            if verb in fact.context or verb in ("use", "on", "be", "at", "with", "in") or "instead" in cues
        ]
    facts = [fact for fact in facts if alike(value.shape, fact.shape)]
    return facts[0] if len(facts) == 1 and not value.is_description else None


def _add(statement: Statement, found: Place, is_change: bool, cues: Set[str], scene: Scene) -> Effect | None:
    subject, relation, value, _ = found
    pieces = [value_of(piece, scene.lexicon) for piece in conjuncts(value.tokens)]
    held = scene.holding(subject, relation)
    effect = Effect()
    for piece in pieces:
        if piece is None or piece.is_vague or (not piece.item and not relation.invented):
            effect.says_more = True
            continue
        same = next((fact for fact in held if is_same(piece.item or piece.tokens, fact, scene)), None)
        if same and len(piece.item) == len(piece.tokens) < len(same.tokens):
            effect.says_more = True  # "warfarin" is no news beside "warfarin 5 mg", and mustn't replace it
            continue
        effect.edits += _put(subject, relation, piece, same if is_change else None, scene)
        if relation.opposite:
            opposite = scene.lexicon.relation(relation.opposite)
            effect.edits += [
                _end(f) for f in scene.holding(subject, opposite) if is_same(piece.tokens, f, scene)
            ]
        if same or "also" in cues or statement.is_one_of:
            continue
        rivals = [fact for fact in held if fact not in scene.said and alike(piece.shape, fact.shape)]
        latest = [
            fact
            for fact in held
            if fact in (*scene.last, *(scene.said if cues & {"correction", "instead"} else ()))
        ]
        if cues & {"instead", "correction"}:
            rivals = latest or rivals
        elif relation.invented:
            rivals = [fact for fact in rivals if is_change or _may_exclude(statement, piece, fact)]
        else:
            rivals = latest if is_change or "apology" in cues else []
        is_sure = bool(cues & {"instead", "correction"}) or (
            is_change and (relation.invented or _is_tool_swap(relation, statement))
        )
        if is_sure and len(rivals) == len(pieces) == 1:
            effect.edits = [_end(rivals[0]), *effect.edits]
        else:
            effect.unsettled += rivals
    return effect


def _may_exclude(statement: Statement, value: Value, fact: Fact) -> bool:
    """One may eat many things, but seldom listens on two ports, or prefers dark mode and light mode."""
    is_transitive = (" " not in statement.verb and fact.name == {statement.verb}) or statement.verb == "have"
    return not is_transitive or not value.item or bool(content(value.item) & content(fact.item))


def _is_tool_swap(relation: Relation, statement: Statement) -> bool:
    return (
        statement.act == "state"
        and not relation.personal
        and (relation.predicate == "uses" or statement.verb in ("use", "on"))
    ) or (statement.is_new and bool(statement.topic) and statement.topic[-1].stem not in PEOPLE)


def _put(subject: str, relation: Relation, value: Value, replaces: Fact | None, scene: Scene) -> list[Edit]:
    has_quantity = relation.many and 0 < len(value.item) < len(value.tokens)
    return [
        Edit(subject, relation, value.text, text_of(value.item) if has_quantity else None, replaces=replaces)
    ]


def _end(fact: Fact) -> Edit:
    return Edit(
        fact.subject,
        fact.relation,
        fact.known.value if fact.known.item is None else fact.known.item,
        ends=True,
        replaces=fact,
    )


def _replace(fact: Fact, value: Value, scene: Scene) -> Effect | None:
    from .placing import _without_head

    relation = replace(fact.relation, many=fact.known.many)
    value = _without_head(value, fact.relation, scene)
    if value.is_vague or (relation.named and not value.is_solid and value.article):
        return None
    if not relation.many:
        return Effect(
            [
                Edit(
                    fact.subject,
                    relation,
                    value.text,
                    replaces=None if is_same(value.tokens, fact, scene) else fact,
                )
            ]
        )
    has_item = fact.known.item is not None or not any(map(is_number, fact.tokens))
    if not value.item and has_item:
        item = text_of(fact.item)
        text = (
            f"{value.text} {item}"
            if is_number(fact.tokens[0]) and value.shape == "number"
            else f"{item} {value.text}"
        )
        return Effect([Edit(fact.subject, relation, text, item, replaces=fact)])
    if value.item and is_same(value.item, fact, scene):
        return Effect(_put(fact.subject, relation, value, fact, scene))
    pieces = [value_of(piece, scene.lexicon) for piece in conjuncts(value.tokens)]
    added = [edit for piece in pieces if piece for edit in _put(fact.subject, relation, piece, None, scene)]
    return Effect([_end(fact), *added])


def _change(statement: Statement, value: Value, cues: Set[str], scene: Scene) -> Effect | None:
    """Finds what changed by its old value, else by its name, else by the new value, else by what was just said."""
    topic = statement.topic
    if is_name(topic) and not by_value(topic, statement, scene) and not scene.lexicon.named(topic):
        statement, topic = replace(statement, subject=scene.subject_named(topic), topic=(), lead=""), ()
    if statement.old:
        facts = _named_by(statement.old, statement, scene)
        if len(facts) == 1 and (
            alike(value.shape, facts[0].shape) or not value.item or value.kinds or facts[0].shape == "dose"
        ):
            return _replace(facts[0], value, scene)
        if facts or statement.act != "change":
            return Effect(unsettled=facts, says_more=True) if facts else None
    is_pointed = statement.lead == "it" or "correction" in cues
    if statement.verb == "be" and not (statement.old or cues & {"correction", "apology", "now", "instead"}):
        return None
    if statement.verb == "be" and (
        value.is_description or (not value.is_solid and not cues & {"correction", "apology"})
    ):
        return None

    found = place(statement, value, scene) if statement.verb != "be" else None
    held = scene.holding(found.subject, found.relation) if found else []
    if topic:
        facts = (
            held
            or by_topic(topic, statement, scene)
            or by_value(topic, statement, scene)
            or _in_name(topic, statement, scene)
        )
        facts = [
            fact
            for fact in facts
            if alike(value.shape, fact.shape)
            or fact.relation in value.kinds
            or (fact in held and statement.verb in _RENAMING)
        ]
        if not facts and (
            held
            or (
                found
                and found.relation.invented
                and statement.verb not in _RENAMING
                and value.shape in ("word", "name")
            )
        ):
            found = None
        if not facts and found and found.relation.personal and statement.verb not in _RENAMING:
            found = None
    else:
        facts = held or (by_topic(statement.purpose, statement, scene) if statement.purpose else [])
        if not facts and not statement.purpose and not (found and found.relation.named):
            facts = just_said(statement, value, scene, is_pointed=is_pointed) if not statement.old else []
            facts = [
                fact
                for fact in facts
                if not (found and found.value is not value and not fact.relation.invented)
            ]
        if not facts and found is None and statement.verb in ("move", "relocate") and not statement.purpose:
            found = place(replace(statement, relation=scene.lexicon.relation("city")), value, scene)
            found = (
                found
                if found and not value.kinds and statement.lead != "it" and value.shape in ("name", "word")
                else None
            )
            facts = held = scene.holding(found.subject, found.relation) if found else []
    if len(facts) > 1 and facts[0].known.many:
        same_item = [fact for fact in facts if value.item and is_same(value.item, fact, scene)]
        facts = same_item or [fact for fact in facts if fact in (*scene.said, *scene.last)] or facts
    is_contest = facts == held and facts and not facts[0].known.many
    if statement.old and facts and facts[0].known.many:
        facts = []  # the entry that it names isn't stored, and the others stay
    if len(facts) == 1 or is_contest:
        is_old_entry = (
            facts[0].known.many
            and not topic
            and facts[0].relation.slot
            and facts[0] not in (*scene.said, *scene.last)
            and not (value.item and is_same(value.item, facts[0], scene))
        )
        if not is_old_entry:
            return _replace(facts[0], found.value if found else value, scene)
    if (
        found is None
        and not facts
        and not topic
        and statement.verb in ("switch", "migrate")
        and value.shape == "name"
    ):
        return Effect(_put(*uses(statement, value, scene)[:3], None, scene), says_more=True)
    edits = (
        _put(found.subject, found.relation, found.value, None, scene)
        if found and (held or not facts) and (found.value.item or not found.relation.many)
        else []
    )
    return Effect(edits, facts, says_more=not edits or bool(statement.old)) if edits or facts else None


def _in_name(topic: Phrase, statement: Statement, scene: Scene) -> list[Fact]:
    """ "My dose" is that of the drug just named."""
    is_measure = content(topic) <= {"dose", "dosage", "version", "amount"}
    return just_said(statement, None, scene, is_pointed=True) if is_measure else []


def _named_by(phrase: Phrase, statement: Statement, scene: Scene) -> list[Fact]:
    """The facts that these words stand for: "it", "warfarin" or "my car"."""
    if is_anaphor(phrase):
        if (
            statement.relation
            and statement.subject
            and (held := scene.holding(statement.subject, statement.relation))
        ):
            return held if len(held) == 1 else [fact for fact in held if fact in scene.last]
        facts = just_said(statement, None, scene, is_pointed=True)
        said = words_of(phrase)
        return facts[-1:] if "former" in said else facts[:1] if "latter" in said else facts
    if phrase[0].word not in THEIRS and (facts := by_value(phrase, statement, scene, statement.relation)):
        return facts
    whose = mention(phrase, scene)
    if whose and whose.topic and whose.owner and whose.lead not in ("our", "the"):
        statement, phrase = replace(statement, subject=whose.owner, lead=whose.lead), whose.topic
    elif whose and whose.name and not whose.topic:
        phrase = whose.name
    if facts := by_value(phrase, statement, scene, statement.relation):
        return facts
    if whose is None or not whose.topic or statement.topic:
        return []
    relation = scene.lexicon.named(whose.topic)
    if relation and statement.subject:
        return scene.holding(statement.subject, scene.as_stored(statement.subject, relation))
    return [
        fact
        for fact in by_topic(whose.topic, statement, scene)
        if content(whose.topic) & (fact.name | fact.relation.hints)
    ]


def _stop(statement: Statement, cues: Set[str], scene: Scene) -> Effect | None:
    old, is_denial = statement.old, statement.verb.split()[0] not in _STOPS and statement.verb not in _STOPS
    if not old and statement.verb in ("quit", "resign") and statement.subject:
        return Effect(
            unsettled=scene.holding(statement.subject, scene.lexicon.relation("employer")), says_more=True
        )
    facts = _named_by(old, statement, scene) if old else []
    rest = [*statement.purpose, *statement.rest]
    if not facts and statement.actor and not is_denial:
        departed = by_value(statement.actor, replace(statement, subject=None, rest=old), scene)
        facts, rest = departed, [*rest, *old] if departed else rest
    value = value_of(old, scene.lexicon)
    found = (
        place(replace(statement, act="state" if is_denial else "stop"), value, scene)
        if value and (is_denial or value.kinds)
        else None
    )
    if is_denial:
        verb = statement.verb.split()[0]
        is_general = (
            statement.relation is None
            and (statement.verb in HOLDING or verb in ("be", "take"))
            and not statement.topic
        )
        facts = [
            fact
            for fact in facts
            if (found and fact.relation.predicate == found.relation.predicate)
            or fact.relation == statement.relation
            or (content(statement.topic) or {verb}) <= fact.context
            or (is_general and (not fact.relation.personal or statement.verb in fact.relation.verbs))
        ]
        if not facts and found and found.relation.slot:
            facts = [
                f for f in scene.holding(found.subject, found.relation) if is_same(found.value.item, f, scene)
            ]
    if not facts and is_denial and found and found.relation.opposite == "dislikes" and "past" not in cues:
        return Effect(
            [Edit(found.subject, scene.lexicon.relation("dislikes"), found.value.text)], says_more=bool(rest)
        )
    if not facts:
        has_ended = "past" not in cues and (not is_denial or bool(cues & {"ended", "stopped"}))
        if found and has_ended and not rest:
            text = text_of(
                found.value.item if found.relation.many and found.value.item else found.value.tokens
            )
            # It may yet be told that this began, so the ending is kept.
            others = [] if found.relation.many else scene.holding(found.subject, found.relation)
            return Effect(
                [Edit(found.subject, found.relation, text, ends=True)],
                others if statement.topic else [],
                says_more=True,
            )
        return None
    is_qualified = bool(content(rest) - WHOLES - facts[0].context) and "reason" not in cues
    is_mishap = statement.verb in _MISHAPS and "my" in words_of(old[:1]) and not facts[0].relation.named
    is_portion = any(map(is_number, old)) and not content(old) <= content(facts[0].tokens) | facts[0].context
    is_all = len(facts) == 1 or (is_anaphor(old) and old[-1].word in ("them", "both"))
    if is_qualified or is_mishap or is_portion or not is_all:
        return Effect(unsettled=facts, says_more=True)
    return Effect([_end(fact) for fact in facts])


_STOPS = verbs("stop") | {"switch", "move"}
