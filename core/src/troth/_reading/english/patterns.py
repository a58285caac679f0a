"""Decides whether a clause is a state, an event, or a note that leaves out its verb."""

from dataclasses import replace

from .clauses import Clause
from .context import Context
from .cues import REPAIRS, Cue
from .events import event
from .matching import is_same
from .noun_phrases import Mention, mention
from .statements import Statement
from .states import copula, state
from .tokens import Phrase, words_of
from .values import is_number, value_of
from .verb_groups import EVENTS, LASTING, VerbGroup
from .wordlists import VERBS, verbs

_HABIT = verbs("habit") | {"be", "have"}
_MAX_LABEL_LENGTH = 7


def with_verb(clause: Clause, group: VerbGroup, actor: Mention, context: Context) -> list[Statement]:
    """Empty unless the clause tells how things stand now, or will."""
    tail = clause.words[group.end :]
    if group.tense == "modal":
        return []
    if group.verb == "be" and words_of(tail[:1]) == ["born"]:  # past tense, but it still holds
        return [] if group.negated else state(actor, "be", tail, context)
    if group.verb == "be" and group.tense == "past" and actor.lead == "it" and not group.negated:
        return copula(actor, tail, context) if clause.cues & REPAIRS and words_of(tail[:1]) != ["a"] else []
    if group.verb == "be" and group.tense == "present" and not group.negated:
        if _has_moved(clause, tail):
            return event(clause, replace(group, verb="change"), actor, context)
        if words_of(tail[:1]) == ["off"] and any(is_same(tail[1:], f, context) for f in context.near(tail)):
            return event(clause, replace(group, end=group.end + 1, verb="stop"), actor, context)
    is_known = group.verb == "be" and group.tense == "perfect" and any(context.lexicon.kinds(tail[:1]))
    if is_known or (not group.phase and _is_state(group, clause)):  # "has been suspended"
        used_to = Cue.PAST in clause.cues and group.tense == "base"
        is_denied = group.negated or used_to or Cue.ENDED in clause.cues
        return _stated(actor, group.verb, tail, context, is_denied=is_denied)
    is_dated = clause.when or clause.cues & {Cue.DONE, Cue.FUTURE, Cue.UNSURE, Cue.UNREAL}
    if group.negated or not (group.tense in ("past", "perfect") or group.passive or is_dated):
        return []
    if group.phase is None:
        return event(clause, group, actor, context)
    found = state(actor, group.verb, tail, context)
    if group.phase == "stop":
        clause.cues.add(Cue.ENDED)
        return _denied(found)
    return [replace(one, act="start") for one in found if one.act == "state"]


def without_verb(clause: Clause, carried: Mention, context: Context) -> list[Statement]:
    """Notes and labels leave out "is": "allergic to nuts", "plan: Pro", "Okafor on warfarin"."""
    phrase, group = clause.words, clause.verb
    if group and group.verb in ("have", "be") and group.tense == "present" and not group.negated:
        text = words_of(phrase)
        is_announced = text[0] in ("i", "we", "here", "this") and ":" in text[group.end + 1 :]
        phrase = phrase[group.end :] if is_announced else phrase  # "I have a new address: …"
    for index, word in enumerate(words_of(phrase[:_MAX_LABEL_LENGTH])):
        is_label = word in (":", "=")
        is_cue = word == "on" or context.lexicon.cued([token.stem for token in phrase[index:]])
        if not (is_label or is_cue or (index and is_number(phrase[index]))):
            continue
        actor = mention(phrase[:index], context) if index else carried
        if actor is None:
            continue
        if is_label or not is_cue:
            fits = is_label or bool(actor.topic and context.lexicon.named(actor.topic))
        else:  # "Congratulations on the house" is about nobody's house
            has_the = "the" in words_of(phrase[index : index + 2])
            is_remark = has_the and not context.lexicon.named(phrase[-1:])
            fits = (not actor.topic or context.is_subject(actor.topic)) and not is_remark
        actor = replace(actor, owner=actor.owner or (carried.owner if carried.name else None))
        tail, is_denied = phrase[index + is_label :], Cue.ENDED in clause.cues
        if fits and (found := _stated(actor, "be", tail, context, is_denied=is_denied)):
            return found
    return copula(Mention(None, lead="it"), phrase, context) if _is_bare_correction(clause, context) else []


def _is_bare_correction(clause: Clause, context: Context) -> bool:
    if clause.cues & {Cue.CORRECTION, Cue.INSTEAD} or "not" in words_of(clause.words[1:]):
        return True
    # After "no" or "sorry" a name may answer anything. A number or a known thing is safer.
    value = value_of(clause.words, context.lexicon) if Cue.APOLOGY in clause.cues else None
    return value is not None and (value.is_quantity or bool(value.kinds))


def _has_moved(clause: Clause, tail: Phrase) -> bool:
    """ "Is down to 78 kg", "is back to normal"."""
    if words_of(tail[:2]) in (["down", "to"], ["up", "to"]):
        return len(tail) > 2 and is_number(tail[2])
    return Cue.BACK in clause.cues and words_of(tail[:1]) == ["to"]


def _is_state(group: VerbGroup, clause: Clause) -> bool:
    verb = group.verb
    if group.passive or group.tense == "past" or Cue.DONE in clause.cues:
        return False
    if group.tense == "progressive":
        return verb in LASTING or verb == "be"
    if group.tense == "perfect":
        lasts = bool((clause.when and clause.when.is_start) or clause.duration) or "for" in words_of(
            clause.words
        )
        return lasts and (verb in LASTING or verb in ("be", "have", "own"))
    is_dated = clause.when or clause.cues & {Cue.FUTURE, Cue.UNREAL, Cue.DONE}
    if is_dated and verb in EVENTS - LASTING:
        return False
    return verb in _HABIT or verb.split()[0] not in VERBS  # the latter comes from a slot's cue


def _stated(actor: Mention, verb: str, tail: Phrase, context: Context, *, is_denied: bool) -> list[Statement]:
    if words_of(tail[:1]) in (["no"], ["not"]):
        is_denied, tail = True, tail[1:]
    if "or" in words_of(tail) and not is_denied:
        return []
    found = copula(actor, tail, context) if verb == "be" else state(actor, verb, tail, context)
    return _denied(found) if is_denied else found


def _denied(found: list[Statement]) -> list[Statement]:
    return [replace(one, act="deny", old=one.value, value=()) for one in found if one.act != "change"]
