"""Parses clauses that report an event: a change, a replacement, a stop or a start."""

from dataclasses import replace

from .clauses import Clause
from .context import Context
from .cues import Cue
from .noun_phrases import Mention, mention
from .statements import Statement
from .states import copula, cue_in, state
from .tokens import Phrase, name_tokens, words_of
from .values import conjuncts, is_number, name_at, parts, value_of
from .verb_groups import CHANGE, LASTING, REPLACE, START, STOP, VerbGroup
from .wordlists import OTHERS, verb_pairs, verbs, words

_MOTION = verbs("motion")
_ABANDONING = verbs("forsaking")
_PRESCRIBING = verbs("prescribing")
_CARERS = words("nouns.carers")
_CONTAINERS = words("nouns.containers")
_INSTEAD_OF_TO = verb_pairs("towards")
_OBJECTS = OTHERS | {"me", "us"}

_Roles = dict[str, Phrase]
"""The phrase after each preposition, and the object under "". Each is removed once it is used."""


def event(clause: Clause, group: VerbGroup, actor: Mention, context: Context) -> list[Statement]:
    verb, subject, tail = group.verb, clause.words[: group.start], clause.words[group.end :]
    if len(tail) > 1 and (parted := f"{verb} {tail[-1].word}") in START | STOP:  # "turned it off"
        verb, tail = parted, tail[:-1]
    roles = _roles(tail, context)
    if group.passive:
        roles.setdefault("", subject)
    if (preposition := _INSTEAD_OF_TO.get(verb)) and preposition in roles:
        roles.setdefault("to", roles.pop(preposition))
    if verb in REPLACE and "to" not in roles:
        return [_replacement(actor, subject, roles, context)]
    if "to" in roles and _is_change(verb, actor, roles, clause, context):
        return _change(actor, verb.split()[0], roles, context)
    if verb in STOP or (verb in ("take", "switch", "move") and "from" in roles and "" in roles):
        return _stop(actor, verb, subject, roles, context)
    if verb == "become":
        return [replace(one, is_new=True) for one in copula(actor, tail, context)]
    if verb not in START:
        return []
    if group.passive and (not tail or (tail[0].word in ("to", "as") and not cue_in(verb, tail, context))):
        actor, tail = Mention(None), [*subject, *tail]
    return _start(actor, verb, tail, context)


def _roles(tail: Phrase, context: Context) -> _Roles:
    text = words_of(tail)
    cut = text.index("as") if "as" in text[:-1] else len(text)
    if cut < len(text) and mention(tail[cut + 1 :], context):  # "as our contact at Acme" is one phrase
        return dict(reversed(parts(tail[:cut]))) | {"as": tail[cut + 1 :]}
    return dict(reversed(parts(tail)))


def _is_change(verb: str, actor: Mention, roles: _Roles, clause: Clause, context: Context) -> bool:
    """Whether "verb + to" is a change. "Went to Rome" is a trip, but "went back to Pro" is a change."""
    if verb not in _MOTION:
        return verb in CHANGE or verb.split()[0] in ("move", "switch", "migrate")
    has_direction = Cue.BACK in clause.cues or "from" in roles or {"up", "down"} & set(words_of(clause.words))
    is_of_a_thing = (actor.topic and not actor.is_person) or ("" in roles and verb not in ("go", "take"))
    kinds = [kind for _, _, kind in context.lexicon.kinds(roles["to"])]
    if any(kind.named for kind in kinds):
        return False
    return bool(has_direction or is_of_a_thing or (verb == "return" and kinds))


def _is_carer(actor: Mention) -> bool:
    name = (actor.name or name_tokens(actor.owner or ""))[:1]  # "she" may stand for Dr Patel
    return any(token.word in _CARERS for token in (*actor.topic, *name))


def _base_statement(actor: Mention, context: Context, *, has_object: bool = True) -> Statement:
    """A doctor who stops a drug wasn't the one taking it."""
    if has_object and _is_carer(actor):
        return Statement("change", None)
    return Statement("change", actor.as_subject(context), lead=actor.lead, actor=actor.name)


def _change(actor: Mention, verb: str, roles: _Roles, context: Context) -> list[Statement]:
    value = roles.pop("to")
    if len(value) > 1 and value[0].word.endswith("ing") and value[0].stem in LASTING:  # "to using Vim"
        value = value[1:]
    frame = _base_statement(actor, context, has_object="" in roles)
    frame = replace(frame, verb=verb, value=value, old=roles.pop("from", ()) or roles.pop("not", ()))
    changed = mention(roles.pop(""), context) if "" in roles else Mention(None) if actor.is_person else actor
    if changed is None:
        return []
    is_owner = changed.is_whole and len(changed.topic) == 1 and not context.lexicon.named(changed.topic)
    if changed.is_person and not context.lexicon.named(changed.topic):
        return []
    if changed.topic and not is_owner:
        frame = replace(frame, topic=changed.topic)
        if changed.owner or changed == actor:
            frame = replace(frame, subject=changed.owner, lead=changed.lead)
    elif changed.name and changed != actor:  # "upgraded Acme" and "upgraded Node" look alike
        frame = replace(frame, topic=changed.name)
    elif changed.name and any(map(is_number, value)) and not context.is_subject(changed.name):
        frame = replace(frame, subject=None, topic=changed.name)  # "Warfarin was raised to 7 mg"
    elif changed.owner:
        frame = replace(frame, subject=changed.owner, lead=changed.lead)
    elif changed.lead:
        frame = replace(frame, lead="it")
    length, relation = context.lexicon.cued([verb, "to"]) or (0, None)
    return [_with_role(replace(frame, relation=relation if length == 2 else None), roles, context)]


def _with_role(frame: Statement, roles: _Roles, context: Context) -> Statement:
    """ "As our linter" names the topic. Whatever else remains is left over."""
    for preposition in ("as", "for"):
        role = mention(roles[preposition], context) if preposition in roles and not frame.topic else None
        known = role and context.lexicon.named(role.topic)
        if role and role.topic and (preposition == "as" or (known and not known.personal)):
            frame = frame.about(role)
            del roles[preposition]
    purpose = roles.pop("for", ())
    return replace(frame, purpose=purpose, rest=[token for part in roles.values() for token in part])


def _replacement(actor: Mention, subject: Phrase, roles: _Roles, context: Context) -> Statement:
    """ "We replaced A with B", "A was replaced by B", "B took over from A"."""
    new = roles.pop("with", ()) or roles.pop("by", ()) or (roles.pop("for", ()) if "" in roles else ())
    old = roles.pop("", ()) or roles.pop("from", ()) or roles.pop("for", ())
    frame = _base_statement(actor, context) if new and old != subject else Statement("change", None)
    frame = replace(frame, verb="replace", value=new or actor.name or subject, old=old)
    return _with_role(frame, roles, context)


def _stop(actor: Mention, verb: str, subject: Phrase, roles: _Roles, context: Context) -> list[Statement]:
    frame = replace(_base_statement(actor, context), act="stop", verb=verb)
    ended = roles.pop("", ())
    is_pronoun = len(ended) == 1 and ended[0].word in _OBJECTS
    if "from" in roles and (is_pronoun or (ended == subject and verb.startswith("take"))):  # "took me off it"
        whom = mention(ended, context)
        if whom is None:
            return []
        frame, ended = replace(frame, subject=whom.as_subject(context), lead=whom.lead), ()
    ended = ended or roles.pop("from", ()) or roles.pop("with", ()) or roles.pop("on", ())
    if actor.lead not in ("i", "we") and (not ended or ended == subject):  # "the trial ended"
        frame, ended = replace(frame, subject=actor.owner if actor.topic else None, actor=()), subject
    new = value_of(roles["for"], context.lexicon) if verb in _ABANDONING and "for" in roles else None
    if new and new.is_specific and not new.is_quantity:
        frame = replace(frame, act="change", verb="replace", old=ended, value=roles.pop("for"))
        return [_with_role(frame, roles, context)]
    frame = _with_role(frame, roles, context)
    return [replace(frame, old=_without_container(one)) for one in conjuncts(ended)]


def _without_container(phrase: Phrase) -> Phrase:
    """ "Her course of amoxicillin" is the amoxicillin."""
    text = words_of(phrase[:4])
    cut = text.index("of") if "of" in text else None
    return phrase if cut is None or (cut and text[cut - 1] not in _CONTAINERS) else phrase[cut + 1 :]


def _start(actor: Mention, verb: str, tail: Phrase, context: Context) -> list[Statement]:
    if cut := _recipient(verb, tail):
        whom = mention(tail[:cut], context)
        if whom is None:
            return []
        actor, tail = whom, tail[cut:]
    elif _is_carer(actor) and verb in _PRESCRIBING:
        actor = Mention(None)
    first = tail[0].word if tail else ""
    found = state(actor, "on", tail[1:], context) if first == "on" else state(actor, verb, tail, context)
    return [replace(one, act="start") for one in found if one.act == "state"]


def _recipient(verb: str, tail: Phrase) -> int:
    """How many words name who gets the thing: "put him on…", "gave me…", "offered Acme a…"."""
    text = words_of(tail)
    if verb in _PRESCRIBING and "on" in text[1:4] and (tail[0].word in _OBJECTS or verb != "add"):
        return text.index("on")
    if len(text) > 1 and text[0] in _OBJECTS - {"her"}:
        return 1
    length = len(name_at(tail, 0))
    return length if text[length : length + 1] in (["a"], ["an"]) else 0
