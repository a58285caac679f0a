"""Parses clauses that describe a state: "my plan is Pro", "Dana is our contact", "we deploy to Fly"."""

from dataclasses import replace

from troth._model.names import OWNER

from .context import Context, relative
from .lexicon import HOLDING, Relation
from .noun_phrases import Mention, mention
from .statements import Statement
from .tokens import Phrase, content, name_tokens, stems_of, text_of, words_of
from .values import MOODS, conjuncts, is_name, is_number, parts, shape, value_of
from .verb_groups import START
from .wordlists import ARTICLES, PREPOSITIONS, SPEAKERS, THEIRS, VERBS, verb_pairs, verbs, words

LIGHT = verbs("light")
_LINKING = verbs("linking")
_KEEPING = verbs("keeping")
_AGENTS = verb_pairs("agents")
_KIN = words("nouns.people")
_GENERIC_OBJECTS = words("nouns.wholes") | {"code", "app", "everything"}
_OFFICES = words("nouns.offices")
_ROUGHLY = words("measures.roughly")
_BEFORE_A_VALUE = words("grammar.before_a_value")
_AFTER_A_VALUE = words("grammar.after_a_value")
_SKIPPED_IN_CUES = ARTICLES | SPEAKERS | THEIRS | {"new", "big", "huge"}
_PLACES = ("in", "on", "at", "with", "to", "through", "via")


def copula(actor: Mention, complement: Phrase, context: Context) -> list[Statement]:
    if not complement:
        return []
    if actor.lead == "it" or (actor.lead == "they" and actor.owner is None):
        return [_with_value(Statement("change", None, lead="it"), complement)]
    if found := inverted(actor, complement, context):
        return found
    is_timed = complement[0].word in ("at", "on") and shape(complement) in ("clock", "date")
    is_acronym = text_of(actor.name).isupper() and is_name(complement)
    if len(actor.name) == 1 and not actor.topic and (is_timed or is_acronym):
        actor = Mention(None, actor.name)  # "ORM is Prisma", "Standup is at 9:30"
    if _is_attribute(actor, complement, context):
        return _attribute(actor, complement)
    return state(actor, "be", complement, context)


def inverted(actor: Mention, complement: Phrase, context: Context) -> list[Statement]:
    """ "Dana is our contact at Acme" says what "Acme's contact is Dana" does."""
    is_bare = len(actor.topic) < 3 and not (actor.owner or actor.lead or context.lexicon.named(actor.topic))
    value = actor.name if not actor.topic else actor.topic if is_bare else ()
    said = _with_value(Statement("state", None), complement)
    is_noun_phrase = said.value[:1] == complement[:1] and "as" not in words_of(complement)
    role = mention(said.value, context) if value and is_noun_phrase else None
    if role is None or words_of(role.topic) in ([], ["favorite"]) or role.topic[0].word in MOODS:
        return []
    found, relation = (
        replace(said, value=value, lead=role.lead).about(role),
        context.lexicon.named(role.topic),
    )
    head = role.topic[-1].word
    if found.is_one_of:  # "Ana is a doctor at Mercy" doesn't make her its only one
        is_role = relation.many if relation else bool(role.owner and actor.name and head in _OFFICES)
    else:
        is_owned = role.owner and role.lead and (actor.name or role.topic[0].word == "favorite")
        is_office = role.is_person or head in _OFFICES or head.endswith(("er", "or"))
        is_role = bool(
            is_owned or relation or role.is_new or (role.lead == "the" and actor.name and is_office)
        )
    return [found] if is_role else []


def _is_attribute(actor: Mention, complement: Phrase, context: Context) -> bool:
    """Whether the subject names a slot ("my plan is…"), and not a thing that has one ("my site is on…")."""
    if not actor.topic:
        return False
    first, is_known = complement[0].word, context.lexicon.named(actor.topic) is not None
    if actor.is_person:
        return is_name(complement) or first in ("called", "named") or (is_known and len(complement) == 1)
    is_a_day = first in ("on", "at") and shape(complement) in ("date", "clock") and not actor.is_whole
    if is_known or is_a_day or first in ("called", "named"):
        return True
    names_a_slot = first in ("on", "at", "in") and complement[2:] and context.lexicon.named(complement[-1:])
    is_thing = actor.is_whole or not (actor.owner or actor.lead) or names_a_slot
    is_passive = first.endswith("ed") and (is_thing or words_of(complement[1:2]) in (["to"], ["by"]))
    is_passive = is_passive and bool(is_thing or (complement[2:] and complement[2].named))
    return not (cue_in("", complement, context) or is_passive or (is_thing and first in PREPOSITIONS))


def _attribute(actor: Mention, complement: Phrase) -> list[Statement]:
    frame = Statement("state", actor.owner, actor.topic, lead=actor.lead, is_new=actor.is_new)
    found = _with_value(frame, complement)
    return [replace(found, verb="named") if complement[0].word in ("called", "named") else found]


def _with_value(frame: Statement, complement: Phrase) -> Statement:
    """ "Set to 5, not 3" gives the value "5" and the old value "3"."""
    text = ["" if token.named else token.word for token in complement]
    if text[0] == "to" and len(text) > 2:  # "my goal is to…" gives a value, but "my plan is to…" doesn't
        is_aim = content(frame.topic[-1:]) & {"goal", "aim", "objective", "step"}
        return replace(frame, verb="be", value=complement[1:] if is_aim else ())
    start = int(len(text) > 1 and _is_participle(text[0]) and text[1] in _BEFORE_A_VALUE)
    while start < len(text) - 1 and (text[start] in _BEFORE_A_VALUE or text[start] in _ROUGHLY):
        start += 1
    end = next((index for index in range(start + 1, len(text)) if text[index] in _AFTER_A_VALUE), len(text))
    frame = replace(frame, verb="be", value=complement[start:end])
    old = dict(parts(complement[end:])).get("not")
    return replace(frame, old=old) if old else replace(frame, rest=complement[end:])


def _is_participle(word: str) -> bool:
    return word.endswith("ed") or (word in VERBS and "participle" in VERBS[word].forms)


def cue_in(verb: str, tail: Phrase, context: Context) -> tuple[Relation, str, Phrase] | None:
    """The relation that a cue names, the cue, and the words after it. A light verb may precede a cue."""
    kept = [index for index, token in enumerate(tail[:8]) if token.word not in _SKIPPED_IN_CUES]
    stems = ["" if tail[index].named else context.lexicon.stem(tail[index]) for index in kept]
    found = []
    for lead in (verb.split(), []) if verb in LIGHT or verb in START else (verb.split(),):
        length, relation = context.lexicon.cued(lead + stems) or (0, None)
        used = length - len(lead)
        if relation and used >= 0 and (lead or length > 1 or relation.slot):
            rest = tail[kept[used - 1] + 1 :] if used else tail
            found.append((relation, " ".join((lead + stems)[:length]), rest))
    return min(found, key=lambda cue: len(cue[2]), default=None)


def state(actor: Mention, verb: str, tail: Phrase, context: Context) -> list[Statement]:
    if not tail:
        return []
    if actor.lead == "it":
        return [] if verb in ("make", "take", "work", "need") else copula(actor, tail, context)
    thing = tail[1:] if tail[0].word in ("for", "on") else tail
    kept = mention(thing, context) if verb in _AGENTS and actor.name and not actor.topic else None
    if kept and kept.name and len(kept.name) + 1 < len(thing):  # "Dana owns the Acme account"
        return [Statement("state", kept.owner, name_tokens(_AGENTS[verb]), actor.name, verb="be")]
    is_linked = verb in _LINKING or f"{verb} {tail[0].word}" in _LINKING
    is_kept_there = verb == "live" and actor.lead == "our" and is_name(tail[1:])  # "our docs live in Notion"
    if is_linked and actor.is_generic and (is_kept_there or context.lexicon.named(actor.topic)):
        return _attribute(actor, tail)

    if verb == "have" and (name := _introduced(tail)):
        return [Statement("state", actor.as_subject(context), tail[1:2], name, verb="be", is_one_of=True)]
    cut = words_of(tail).index(",") if verb == "have" and "," in words_of(tail[:-1]) else 0
    if cut and (new := mention(tail[:cut], context)) and new.is_new and context.lexicon.named(new.topic):
        owned = replace(new, owner=actor.as_subject(context))
        return _attribute(owned, tail[cut + 1 :])  # "a new number, 555 0100"
    frame, tail = _predicate(actor, verb, _without_generic_object(verb, tail), context)
    tail, second = _second_cue(frame, tail, context)
    is_single = frame.relation is not None and not frame.relation.many and frame.verb not in HOLDING
    return (
        [_with_arguments(frame, tail, context)] if is_single else _one_per_item(frame, tail, context)
    ) + second


def _without_generic_object(verb: str, tail: Phrase) -> Phrase:
    """Drops an object that adds nothing: "our code" in "we format our code with Black"."""
    cut = next((index for index, token in enumerate(tail[:4]) if token.word in ("with", "using")), 0)
    is_uninformative = content(tail[:cut]) and content(tail[:cut]) <= _GENERIC_OBJECTS
    return tail[cut:] if is_uninformative and verb not in _KEEPING | LIGHT else tail


def _introduced(tail: Phrase) -> Phrase:
    """ "Ivo" in "a brother, Ivo" and "a brother called Ivo"."""
    is_kin = len(tail) > 2 and tail[0].word in ARTICLES and tail[1].word in _KIN
    name = tail[2 + (tail[2].word in (",", "called", "named")) :] if is_kin else ()
    return name if is_name(name) else ()


def _predicate(actor: Mention, verb: str, tail: Phrase, context: Context) -> tuple[Statement, Phrase]:
    """Takes the cue, or else the verb and its preposition. Also returns the words after them."""
    frame = Statement("state", actor.as_subject(context), lead=actor.lead, actor=actor.name)
    frame = replace(frame, is_generic=actor.is_generic and not context.is_subject(actor.topic))
    length, cued = context.lexicon.cued([*stems_of(actor.topic[-1:]), verb, tail[0].stem]) or (0, None)
    if length == 3:  # "builds run on"
        return replace(frame, subject=actor.owner, verb=verb, relation=cued, is_generic=False), tail[1:]
    cue = cue_in("" if verb == "be" else verb, tail, context)
    if cue and cue[2] and (cue[2][0].named or cue[2][0].word not in PREPOSITIONS):
        relation, verb, tail = cue
        if relation.named and actor.is_whole and actor.owner == OWNER and actor.lead == "my":
            frame = replace(frame, subject=relative(OWNER, actor.topic))  # "my company is based in"
        return replace(frame, verb=verb, relation=relation), tail
    is_known_value = any(start == 0 for start, _, _ in context.lexicon.kinds(tail))
    if verb == "be" and len(tail) > 1 and _is_participle(tail[0].word) and not is_known_value:
        if tail[0].word in MOODS or tail[1].word in ("and", ","):
            return frame, ()
        verb, tail = tail[0].word if tail[1].word in PREPOSITIONS else tail[0].stem, tail[1:]
    has_particle = len(tail) > 2 and tail[0].word in ("up", "out", "in") and tail[1].word in PREPOSITIONS
    if has_particle and verb != "be":
        verb, tail = f"{verb} {tail[0].word}", tail[1:]
    if len(tail) > 1 and tail[0].word in PREPOSITIONS and tail[0].word not in _ROUGHLY and not tail[0].named:
        verb, tail = tail[0].word if verb == "be" else f"{verb} {tail[0].word}", tail[1:]
    return replace(frame, verb=verb), tail


def _second_cue(frame: Statement, tail: Phrase, context: Context) -> tuple[Phrase, list[Statement]]:
    """ "I work at Acme as a chemist" tells of two slots, and so does "I'm a chemist at Acme"."""
    found = parts(tail)
    if len(found) != 2 or found[1][1][-1] is not tail[-1] or not (frame.relation or frame.verb == "be"):
        return tail, []
    (_, first), (preposition, last) = found
    kinds = [frame.relation] if frame.relation else [kind for _, _, kind in context.lexicon.kinds(first)]
    of_work = {cued[1] for word in ("at", "as") if (cued := context.lexicon.cued(["work", word]))}
    _, other = context.lexicon.cued(["work", preposition]) or (0, None)
    _, other = context.lexicon.cued([first[-1].stem, preposition]) or (0, other)  # "student at" is no job
    if other not in of_work or other in kinds or not of_work.intersection(kinds):
        return tail, []
    return first, [replace(frame, verb=f"work {preposition}", relation=other, value=last)]


def _one_per_item(frame: Statement, tail: Phrase, context: Context) -> list[Statement]:
    """One statement for each item. In "classes on Monday and Friday", Friday is no item."""
    first, *others = conjuncts(tail)
    found = [_with_arguments(frame, first, context)]
    prepositions = {word for word, _ in parts(first)} - {""}
    kinds = {kind for _, _, kind in context.lexicon.kinds(found[0].value)}
    is_list = bool({"and", "or", "plus"} & set(words_of(tail))) or frame.verb == "be"
    is_list |= len(others) > 1 and tail[-1].named  # "Advil, latex, Keflex"
    head = value_of(found[0].value, context.lexicon)
    for other in others:
        is_parallel = not prepositions or prepositions & {word for word, _ in parts(other)}
        is_same_kind = any(kind in kinds for _, _, kind in context.lexicon.kinds(other))
        if is_same_kind or (is_list and is_parallel and head and (head.article != "the" or head.is_specific)):
            found.append(_with_arguments(frame, other, context))
        else:
            found[-1] = replace(found[-1], rest=[*found[-1].rest, *other])
    return found


def _with_arguments(frame: Statement, phrase: Phrase, context: Context) -> Statement:
    """Fills in the statement from the verb's object and its prepositional phrases."""
    if len(phrase) > 1 and phrase[0].word in _ROUGHLY and is_number(phrase[1]):
        phrase = phrase[1:]
    (preposition, value), *others = parts(phrase) or [("", phrase)]
    if preposition:
        is_schedule = preposition == "every" and not others
        return replace(frame, value=phrase) if is_schedule else replace(frame, rest=phrase)
    frame = replace(frame, value=value)
    for preposition, part in others:
        if preposition == "not":
            frame = replace(frame, old=part)
        elif role := _role(frame, preposition, part, context):
            frame = replace(frame.about(role), relation=None)
        elif preposition == "for" and not frame.purpose:
            frame = replace(frame, purpose=part)
        elif kept := _object_as_topic(frame, preposition, part, context):
            frame = replace(frame.about(kept), value=part)
        else:
            frame = replace(frame, rest=[*frame.rest, *part])
    return frame


def _role(frame: Statement, preposition: str, phrase: Phrase, context: Context) -> Mention | None:
    """ "As my editor" names the attribute. So may "for testing" and "in rent"."""
    is_open = not frame.topic and (frame.relation is None or frame.verb in HOLDING)
    role = mention(phrase, context) if is_open and preposition in ("as", "for", "in", "to", "on") else None
    if role is None or not role.topic:
        return None
    known = None if role.is_whole else context.lexicon.named(role.topic)
    is_titled = preposition == "as" and (known or role.lead not in ("", "a", "an"))
    return role if is_titled or (known and (not known.personal or frame.verb == "add")) else None


def _object_as_topic(frame: Statement, preposition: str, place: Phrase, context: Context) -> Mention | None:
    """In "we host our code on GitHub" the object is the topic, and the place is its value."""
    if frame.verb not in _KEEPING or preposition not in _PLACES or frame.rest or frame.topic:
        return None
    thing, value = mention(frame.value, context), value_of(place, context.lexicon)
    if not (thing and thing.topic and value) or thing.is_person or is_number(thing.topic[0]):
        return None
    return (
        thing if value.shape in ("name", "email") or any(not kind.personal for kind in value.kinds) else None
    )
