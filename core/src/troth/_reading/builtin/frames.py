"""Turns a clause into statements: who or what has, gains, changes or loses which value."""

from dataclasses import dataclass, replace
from typing import Literal

from troth._model.names import OWNER

from .clauses import Clause
from .lexicon import HOLDING, Relation
from .mentions import Mention, mention
from .predicates import CHANGE, LASTING, REPLACE, START, STOP, VerbGroup
from .scene import Scene, name_at, relative
from .tokens import Phrase, name_tokens, words_of
from .values import conjuncts, is_name, is_number, parts, value_of
from .vocabulary import ARTICLES, OTHERS, PREPOSITIONS, SPEAKERS, THEIRS, VERBS, verbs, words

LIGHT = verbs("light")
_HABIT = verbs("habit") | {"have"}
_LINKING = verbs("linking")
_MOTION = verbs("motion")
_CARERS = words("nouns.carers")
_OBJECTS = OTHERS | {"me", "us"}
_SKIPPED_IN_CUES = ARTICLES | SPEAKERS | THEIRS | {"new", "big", "huge"}
_AGENTS = {"own": "owner", "manage": "manager", "lead": "lead", "maintain": "maintainer", "handle": "owner"}
_ROUGHLY = frozenset(["about", "around", "approximately", "roughly", "approx"])


@dataclass(frozen=True, slots=True)
class Statement:
    act: Literal["state", "start", "change", "stop"]
    subject: str | None
    """None where the clause doesn't say."""
    topic: Phrase = ()
    """The attribute, if the clause names one: "default branch"."""
    value: Phrase = ()
    old: Phrase = ()
    verb: str = ""
    """With its preposition, "run on"; for "is on", the preposition alone."""
    relation: Relation | None = None
    """What a cue points to."""
    purpose: Phrase = ()
    """What follows "for"."""
    rest: Phrase = ()
    """Words that have no place in the frame."""
    actor: Phrase = ()
    """A name that may itself be a stored value, as in "Dana left Acme"."""
    lead: str = ""
    """The pronoun or determiner that stands for the subject."""
    is_new: bool = False
    is_one_of: bool = False


def statements(clause: Clause, actor: Mention, scene: Scene) -> list[Statement]:
    """For a clause with a verb. Empty unless it tells how things stand now, or will."""
    group = clause.verb
    assert group is not None
    tail = clause.words[group.end :]
    is_planned = "future" in clause.cues or clause.when is not None
    has_happened = group.tense in ("past", "perfect") or "done" in clause.cues or group.passive
    is_hedged = bool(clause.cues & {"unsure", "unreal"})
    is_event = (
        has_happened
        or is_planned
        or is_hedged
        or (
            group.tense == "progressive"
            and "now" in clause.cues
            and not group.phase
            and group.verb in LASTING
        )
    )
    if group.tense == "modal":
        return []
    if group.phase:
        if group.negated or not is_event:
            return []
        found = _state(actor, group.verb, tail, scene)
        return _ended(found) if group.phase == "stop" else [replace(one, act="start") for one in found]
    if _is_state(group, clause):
        is_denied = (
            group.negated or "ended" in clause.cues or ("past" in clause.cues and group.tense == "base")
        )
        if "no" in words_of(tail[:1]):
            is_denied, tail = True, tail[1:]
        found = _copula(actor, tail, scene) if group.verb == "be" else _state(actor, group.verb, tail, scene)
        return _ended(found) if is_denied else found
    return _event(actor, group, tail, clause, scene) if is_event and not group.negated else []


def verbless(clause: Clause, carried: Mention | None, scene: Scene) -> list[Statement]:
    """Notes and labels leave out "is": "allergic to nuts", "plan: Pro", "Okafor on warfarin"."""
    phrase, text = clause.words, words_of(clause.words)
    found: list[Statement] = []
    for index, word in enumerate(text[:7]):
        is_label = word in (":", "=")
        if is_label or word == "on" or scene.lexicon.cued([token.stem for token in phrase[index:]]):
            actor = mention(phrase[:index], scene) if index else carried or Mention(None)
            if actor and (is_label or not actor.topic or scene.is_subject(actor.topic)):
                found = _copula(actor, phrase[index + is_label :], scene)
                break
    if not found and (
        clause.cues & {"correction", "instead"}
        or "not" in text[1:]
        or ("apology" in clause.cues and _is_plain_value(phrase, scene))
    ):
        found = _copula(Mention(None, lead="it"), phrase, scene)
    if not found and (found := _attribute_then_number(phrase, carried, scene)):
        return found
    return _ended(found) if "ended" in clause.cues else found


def _is_plain_value(phrase: Phrase, scene: Scene) -> bool:
    """After "no" or "sorry", a name may answer anything. A number or a known thing is safer."""
    value = value_of(phrase, scene.lexicon)
    return bool(
        value
        and scene.last
        and (value.shape not in ("name", "word") or scene.last[0].relation in value.kinds)
    )


def _attribute_then_number(phrase: Phrase, carried: Mention | None, scene: Scene) -> list[Statement]:
    """ "Weight 71 kg", "Okafor weight 71 kg"."""
    cut = next((index for index, token in enumerate(phrase) if is_number(token)), 0)
    actor = mention(phrase[:cut], scene) if cut else None
    if actor and actor.topic and scene.lexicon.named(actor.topic):
        return _copula(replace(actor, owner=actor.owner or (carried and carried.owner)), phrase[cut:], scene)
    return []


def _is_state(group: VerbGroup, clause: Clause) -> bool:
    if group.passive:
        return False
    if group.tense == "progressive":
        return group.verb in LASTING or group.verb == "be"
    if group.tense == "perfect":
        lasts = (clause.when and clause.when.is_start) or "for" in words_of(clause.words)
        return bool(lasts) and group.verb in LASTING | {"be", "have", "own"}
    is_known = group.verb in _HABIT or group.verb == "be" or group.verb.split()[0] not in VERBS
    is_dated_event = clause.when is not None and group.verb in START | CHANGE and group.verb not in LASTING
    is_proposed_event = (
        bool(clause.cues & {"future", "unreal", "done"}) and group.verb in (START | CHANGE | STOP) - LASTING
    )
    return group.tense != "past" and is_known and not (is_dated_event or is_proposed_event)


def _ended(found: list[Statement]) -> list[Statement]:
    return [replace(one, act="stop", old=one.value, value=()) for one in found if one.act != "change"]


def _copula(actor: Mention, complement: Phrase, scene: Scene) -> list[Statement]:
    if not complement:
        return []
    if actor.lead == "it" or (actor.lead == "they" and actor.owner is None):
        value, old, rest = _value_and_old(complement)
        return [Statement("change", None, value=value, old=old, rest=rest, verb="be", lead="it")]
    if found := _inverted(actor, complement, scene):
        return found
    is_attribute = bool(actor.topic) and scene.lexicon.named(actor.topic) is not None
    first = complement[0]
    if actor.is_person:
        is_attribute = (
            is_name(complement)
            or first.word in ("called", "named")
            or (is_attribute and len(complement) == 1)
        )
    elif actor.topic and not is_attribute:
        leads_to_value = first.word in PREPOSITIONS or first.word.endswith("ed")
        is_thing = actor.is_whole or not (actor.owner or actor.lead) or _names_its_relation(complement, scene)
        is_attribute = not (_cue("", complement, scene) or (leads_to_value and is_thing))
    if not is_attribute:
        return _state(actor, "be", complement, scene)
    return _attribute(actor, complement)


def _attribute(actor: Mention, complement: Phrase) -> list[Statement]:
    value, old, rest = _value_and_old(complement)
    return [
        Statement(
            "state",
            actor.owner,
            actor.topic,
            value,
            old,
            "be",
            rest=rest,
            lead=actor.lead,
            is_new=actor.is_new,
        )
    ]


def _value_and_old(complement: Phrase) -> tuple[Phrase, Phrase, Phrase]:
    """ "Set to 5, not 3" gives "5" and "3"."""
    text = ["" if token.named else token.word for token in complement]
    start = 0
    if len(text) > 1 and (
        text[0] in ("called", "named", "due", "worth")
        or (_is_participle(text[0]) and (text[1] in PREPOSITIONS or text[1] == "out"))
    ):
        start = 1
    while start < len(text) - 1 and (
        text[start] in PREPOSITIONS - {"not", "under", "over", "after", "before", "without"}
        or text[start] in ("out", "up", "down", ":")
    ):
        start += 1
    for end in range(start + 1, len(text)):
        if text[end] in ("not", "instead", "rather", "since", "because", "after", "until", "due"):
            preposition, other = (parts(complement[end:]) or [("", ())])[0]
            return (
                (complement[start:end], other, ())
                if preposition == "not"
                else (complement[start:end], (), complement[end:])
            )
    return complement[start:], (), ()


def _is_participle(word: str) -> bool:
    return word.endswith("ed") or (word in VERBS and "participle" in VERBS[word].forms)


def _names_its_relation(complement: Phrase, scene: Scene) -> bool:
    return (
        len(complement) > 2
        and complement[0].word in ("on", "at", "in")
        and scene.lexicon.named(complement[-1:]) is not None
    )


def _inverted(actor: Mention, complement: Phrase, scene: Scene) -> list[Statement]:
    """ "Dana is our contact at Acme" says what "Acme's contact is Dana" does."""
    is_unknown_word = not (actor.owner or actor.lead) and not scene.lexicon.named(actor.topic)
    value = actor.name if not actor.topic else actor.topic if is_unknown_word else ()
    is_one_of = words_of(complement[:2]) == ["one", "of"]
    described, old, _ = _value_and_old(complement[2:] if is_one_of else complement)
    role = mention(described, scene) if value and complement[0].word not in PREPOSITIONS else None
    if role is None or not role.topic:
        return []
    relation = scene.lexicon.named(role.topic)
    is_one_of = is_one_of or role.lead in ("a", "an", "another")
    if is_one_of and role.lead not in SPEAKERS:
        fits = (
            relation.many
            if relation
            else role.owner == OWNER
            or any(role.topic[-1].stem in f.name and f.known.many for f in scene.last)
        )
    else:
        fits = bool(role.owner and role.lead) or relation is not None or (role.lead == "the" and role.is_new)
    if not fits:
        return []
    return [
        Statement(
            "state",
            role.owner,
            role.topic,
            value,
            old,
            "be",
            lead=role.lead,
            is_new=role.is_new,
            is_one_of=is_one_of,
        )
    ]


def _cue(verb: str, tail: Phrase, scene: Scene) -> tuple[Relation, str, Phrase] | None:
    """The relation that a cue names, the cue, and the words after it."""
    kept = [index for index, token in enumerate(tail[:8]) if token.word not in _SKIPPED_IN_CUES]
    stems = ["" if tail[index].named else tail[index].stem for index in kept]
    for lead in (verb.split(), []) if verb in LIGHT | START else (verb.split(),):
        if found := scene.lexicon.cued(lead + stems):
            length, relation = found
            if (used := length - len(lead)) >= 0 and (lead or length > 1 or relation.slot):
                return (
                    relation,
                    " ".join((lead + stems)[:length]),
                    tail[kept[used - 1] + 1 :] if used else tail,
                )
    return None


def _state(actor: Mention, verb: str, tail: Phrase, scene: Scene) -> list[Statement]:
    if not tail:
        return []
    if actor.lead == "it":
        return _copula(actor, tail, scene) if verb not in ("make", "take", "work", "need") else []
    if (
        verb in _AGENTS
        and actor.name
        and not actor.topic
        and (kept := mention(tail, scene))
        and kept.name
        and len(kept.name) + 1 < len(tail)
    ):
        return [Statement("state", kept.owner, name_tokens(_AGENTS[verb]), actor.name, verb="be")]
    if actor.topic and not actor.is_person and scene.lexicon.named(actor.topic) and not actor.is_whole:
        if verb in _LINKING or f"{verb} {tail[0].word}" in _LINKING:
            return _attribute(actor, tail)
    subject = actor.as_subject(scene)
    relation = None
    thing = [actor.topic[-1].stem] if actor.topic and not actor.is_person else []
    if thing and (cued := scene.lexicon.cued([*thing, verb, tail[0].stem])) and cued[0] == 3:
        relation, subject, tail = cued[1], actor.owner, tail[1:]
    elif (
        (cue := _cue("" if verb == "be" else verb, tail, scene))
        and cue[2]
        and cue[2][0].word not in PREPOSITIONS
    ):
        relation, verb, tail = cue
        if relation.personal and actor.is_whole and actor.owner == OWNER:
            subject = relative(OWNER, actor.topic)
    else:
        if verb == "be" and len(tail) > 1 and _is_participle(tail[0].word):
            if not any(start == 0 for start, _, _ in scene.lexicon.kinds(tail)):
                verb, tail = tail[0].stem if tail[1].word not in PREPOSITIONS else tail[0].word, tail[1:]
        if len(tail) > 2 and verb != "be" and tail[0].word in ("up", "out"):
            verb, tail = f"{verb} {tail[0].word}", tail[1:]
        if len(tail) > 1 and tail[0].word in PREPOSITIONS - _ROUGHLY and not tail[0].named:
            verb, tail = tail[0].word if verb == "be" else f"{verb} {tail[0].word}", tail[1:]
    frame = Statement("state", subject, verb=verb, relation=relation, lead=actor.lead, actor=actor.name)
    is_single = relation is not None and not relation.many and verb not in HOLDING
    tail, others = _other_cues(frame, tail, scene)
    return [_filled(frame, one, scene) for one in ([tail] if is_single else conjuncts(tail))] + others


def _other_cues(frame: Statement, tail: Phrase, scene: Scene) -> tuple[Phrase, list[Statement]]:
    """ "I work at Acme as a chemist" holds two cues, and so does "I'm a chemist at Acme"."""
    *first, (preposition, last) = parts(tail) or [("", tail)]
    if not first or last[-1] is not tail[-1]:
        return tail, []
    verbs = {frame.verb.split()[0]}
    if frame.verb in ("be", "join") and (
        frame.relation or any(k.predicate == "occupation" for *_, k in scene.lexicon.kinds(first[0][1]))
    ):
        verbs = {"work"}
    cued = scene.lexicon.cued([*verbs, preposition])
    if not cued or cued[0] != 2 or cued[1] == frame.relation or (not frame.relation and verbs != {"work"}):
        return tail, []
    return tail[: -len(last) - 1], [
        replace(frame, verb=f"{verbs.pop()} {preposition}", relation=cued[1], value=last)
    ]


def _filled(frame: Statement, phrase: Phrase, scene: Scene) -> Statement:
    """Gives the object, and what follows each preposition, its place."""
    if len(phrase) > 1 and phrase[0].word in _ROUGHLY:
        phrase = phrase[1:]
    (preposition, value), *others = parts(phrase) or [("", phrase)]
    if preposition:
        return replace(frame, rest=phrase)
    frame = replace(frame, value=value)
    for preposition, part in others:
        role = (
            mention(part, scene)
            if preposition in ("as", "for", "in", "to", "on") and not frame.topic
            else None
        )
        known = scene.lexicon.named(role.topic) if role and role.topic and not role.is_whole else None
        if preposition == "not":
            frame = replace(frame, old=part)
        elif (
            role
            and role.topic
            and frame.relation is None
            and (preposition == "as" or (known and not known.personal))
        ):
            frame = _about(frame, role)
        elif role and known and preposition in ("as", "to") and frame.verb in START:
            frame = replace(_about(frame, role), relation=None)
        elif preposition == "for" and not frame.purpose:
            frame = replace(frame, purpose=part)
        elif (
            not frame.rest
            and not frame.topic
            and (held := _is_kept_somewhere(frame, preposition, part, scene))
        ):
            frame = replace(frame, topic=held.topic, value=part, subject=held.owner or frame.subject)
        else:
            frame = replace(frame, rest=[*frame.rest, *part])
    return frame


def _about(frame: Statement, role: Mention) -> Statement:
    is_one_of = role.lead in ("a", "an", "another")
    frame = replace(frame, subject=role.owner, lead=role.lead) if role.owner else frame
    return replace(frame, topic=role.topic, is_one_of=is_one_of, is_new=role.is_new)


def _is_kept_somewhere(frame: Statement, preposition: str, place: Phrase, scene: Scene) -> Mention | None:
    """In "we host our code on GitHub" the object is the topic, and the place its value."""
    if frame.verb not in _KEEPING or preposition not in ("in", "on", "at", "with", "to", "through", "via"):
        return None
    thing, value = mention(frame.value, scene), value_of(place, scene.lexicon)
    is_common_noun = thing and thing.topic and not thing.is_person and not is_number(thing.topic[0])
    return (
        thing
        if (is_common_noun and value and value.shape in ("name", "email"))
        or (is_common_noun and value and value.kinds)
        else None
    )


_KEEPING = verbs("keeping")


def _event(actor: Mention, group: VerbGroup, tail: Phrase, clause: Clause, scene: Scene) -> list[Statement]:
    verb = group.verb
    if len(tail) > 1 and f"{verb} {tail[-1].word}" in START | STOP:
        verb, tail = f"{verb} {tail[-1].word}", tail[:-1]
    subject_words = clause.words[: group.start]
    roles = dict(reversed(parts(tail)))
    if "as" in roles and mention(role := tail[words_of(tail).index("as") + 1 :], scene):
        roles = dict(reversed(parts(tail[: -len(role) - 1]))) | {"as": role}
    if group.passive and "" not in roles:
        roles[""] = subject_words
    if verb in REPLACE and "to" not in roles:
        return _replacement(actor, subject_words, roles, scene)
    if "to" in roles and (verb in CHANGE or verb.split()[0] in CHANGE & {"move", "switch", "migrate"}):
        is_plain = clause.cues & {"back"} or "from" in roles or {"up", "down", "over"} & set(words_of(tail))
        if (
            verb not in _MOTION
            or is_plain
            or (actor.topic and not actor.is_person)
            or (verb != "go" and "" in roles and verb != "take")
        ):
            return _change(actor, verb, roles, scene)
    if verb in STOP or (verb in ("take", "switch", "move") and "from" in roles and "" in roles):
        return _stop(actor, verb, roles, subject_words, scene)
    if verb == "become":
        return [replace(one, is_new=True) for one in _copula(actor, tail, scene)]
    return _start(actor, group, verb, tail, subject_words, scene) if verb in START else []


def _doer(actor: Mention, scene: Scene) -> Statement:
    """A doctor who stops a drug wasn't the one taking it."""
    if {token.word for token in (*actor.topic, *actor.name[:1])} & _CARERS:
        return Statement("change", None)
    return Statement("change", actor.as_subject(scene), lead=actor.lead, actor=actor.name)


def _change(actor: Mention, verb: str, roles: dict[str, Phrase], scene: Scene) -> list[Statement]:
    value = roles.pop("to")
    if len(value) > 1 and value[0].word.endswith("ing") and value[0].stem in LASTING:
        value = value[1:]
    old = roles.pop("from", None) or roles.pop("not", ())
    frame = (
        _doer(actor, scene) if "" in roles else Statement("change", actor.as_subject(scene), lead=actor.lead)
    )
    frame = replace(frame, verb=verb, value=value, old=old)
    changed = (
        mention(roles.pop(""), scene)
        if "" in roles
        else actor
        if actor.topic and not actor.is_person
        else Mention(None)
    )
    if changed is None:
        return []
    if changed.topic and not (
        changed.is_whole and len(changed.topic) == 1 and not scene.lexicon.named(changed.topic)
    ):
        is_own = changed == actor
        frame = replace(
            frame,
            topic=changed.topic,
            subject=changed.owner or (None if is_own else frame.subject),
            lead=changed.lead if changed.owner or is_own else frame.lead,
        )
    elif changed.name and changed != actor:
        frame = replace(frame, topic=changed.name)
    elif changed.owner:
        frame = replace(frame, subject=changed.owner, lead=changed.lead)
    elif changed.lead:
        frame = replace(frame, lead="it")
    if (cued := scene.lexicon.cued([verb, "to"])) and cued[0] == 2 and not frame.topic:
        frame = replace(frame, relation=cued[1])
    return [_with_role(frame, roles, scene)]


def _with_role(frame: Statement, roles: dict[str, Phrase], scene: Scene) -> Statement:
    """ "As our linter" names the topic; anything else is left over."""
    for preposition in ("as", "for"):
        role = mention(roles[preposition], scene) if preposition in roles and not frame.topic else None
        if role and role.topic and (preposition == "as" or scene.lexicon.named(role.topic)):
            frame = _about(frame, role)
            del roles[preposition]
    purpose = roles.pop("for", ())
    return replace(frame, purpose=purpose, rest=[token for part in roles.values() for token in part])


def _replacement(
    actor: Mention, subject_words: Phrase, roles: dict[str, Phrase], scene: Scene
) -> list[Statement]:
    new = (
        roles.pop("with", None) or roles.pop("by", None) or (roles.pop("for", None) if "" in roles else None)
    )
    old = roles.pop("", None) or roles.pop("from", None) or roles.pop("for", ())
    frame = _doer(actor, scene) if new and old != subject_words else Statement("change", None)
    frame = replace(frame, verb="replace", value=new or actor.name or subject_words, old=old)
    return [_with_role(frame, roles, scene)]


def _stop(
    actor: Mention, verb: str, roles: dict[str, Phrase], subject_words: Phrase, scene: Scene
) -> list[Statement]:
    frame = replace(_doer(actor, scene), act="stop", verb=verb)
    ended = roles.pop("", ())
    if (len(ended) == 1 and ended[0].word in _OBJECTS and "from" in roles) or (
        ended == subject_words and not actor.topic and "from" in roles and verb.startswith("take")
    ):
        whom = mention(ended, scene)
        if whom is None:
            return []
        frame, ended = replace(frame, subject=whom.owner, lead=whom.lead), ()
    ended = ended or next((roles.pop(word) for word in ("from", "with", "of") if word in roles), ())
    if not ended and not (actor.lead in ("i", "we") or ("as" in roles and not actor.name)):
        ended = subject_words
    if ended == subject_words:
        frame = replace(frame, subject=actor.owner if actor.topic else None, actor=())
    if (
        "for" in roles
        and (new := value_of(roles["for"], scene.lexicon))
        and new.is_solid
        and new.shape not in ("money", "number", "date")
    ):
        if verb in ("ditch", "drop", "dump", "leave", "abandon", "quit", "give up"):
            return [
                _with_role(
                    replace(frame, act="change", verb="replace", old=ended, value=roles.pop("for")),
                    roles,
                    scene,
                )
            ]
    frame = _with_role(frame, roles, scene)
    return [
        replace(frame, old=one[1:] if one[:1] and one[0].word == "of" else one) for one in conjuncts(ended)
    ]


def _start(
    actor: Mention, group: VerbGroup, verb: str, tail: Phrase, subject_words: Phrase, scene: Scene
) -> list[Statement]:
    text = words_of(tail)
    if ("on" in text[1:4] and verb in ("start", "put", "place", "restart")) or (
        text[:1] and text[0] in _OBJECTS and len(text) > 1 and text[0] != "her"
    ):
        cut = text.index("on") if "on" in text[1:4] else 1
        whom = mention(tail[:cut], scene)
        if whom is None:
            return []
        actor, tail = whom, tail[cut:]
    elif (name := name_at(tail, 0)) and text[len(name) : len(name) + 1] in (["a"], ["an"]):
        actor, tail = Mention(scene.subject_named(name)), tail[len(name) :]
    elif not _doer(actor, scene).subject and verb in (
        "start",
        "restart",
        "add",
        "prescribe",
        "give",
        "resume",
    ):
        actor = Mention(None)
    if text[:1] == ["as"] and actor.name and (found := _inverted(actor, tail[1:], scene)):
        return [replace(one, is_new=True) for one in found]
    if group.passive and (not tail or (text[0] in ("to", "as") and not _cue(verb, tail, scene))):
        actor, tail = Mention(None), [*subject_words, *tail]
    if words_of(tail[:1]) == ["on"]:
        verb, tail = "on", tail[1:]
    return [replace(one, act="start") for one in _state(actor, verb, tail, scene)]
