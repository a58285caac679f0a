"""Frames for how things stand: "my plan is Pro", "Dana is our contact", "we deploy to Fly"."""

from dataclasses import replace

from troth._model.names import OWNER

from .context import Context, relative
from .lexicon import HOLDING, Relation
from .noun_phrases import Mention, mention
from .statements import Statement
from .tokens import Phrase, content, name_tokens, words_of
from .values import bare, conjuncts, is_name, is_number, parts, shape, value_of
from .verb_groups import START
from .wordlists import ARTICLES, PREPOSITIONS, SPEAKERS, THEIRS, VERBS, verb_pairs, verbs, words

LIGHT = verbs("light")
_LINKING = verbs("linking")
_KEEPING = verbs("keeping")
_AGENTS = verb_pairs("agents")
_RELATORS = verb_pairs("relators")
_MOODS = words("nouns.moods")
_KIN = words("nouns.people")
_WORKS = words("nouns.wholes") | {"code", "app", "everything"}
_OFFICES = words("nouns.offices")
_ROUGHLY = words("measures.roughly")
_BEFORE_A_VALUE = words("grammar.before_a_value")
_AFTER_A_VALUE = words("grammar.after_a_value")
_SKIPPED_IN_CUES = ARTICLES | SPEAKERS | THEIRS | {"new", "big", "huge"}
_WAYS_IN = ("with", "via", "through", "using")
_AIMS = frozenset(["goal", "aim", "objective", "step"])
_PLACES = ("in", "on", "at", "with", "to", "through", "via")


def copula(actor: Mention, complement: Phrase, context: Context) -> list[Statement]:
    if not complement:
        return []
    if actor.lead == "it" or (actor.lead == "they" and actor.owner is None):
        return [_equated(Statement("change", None, lead="it"), complement)]
    if found := inverted(actor, complement, context):
        return found
    if actor.is_one_of:
        return [replace(one, is_one_of=True) for one in _attribute(actor, complement)]
    if _is_a_common_noun(actor, complement):
        actor = Mention(None, actor.name)
    if _is_attribute(actor, complement, context):
        return _attribute(actor, complement)
    return state(actor, "be", complement, context)


def _is_a_common_noun(actor: Mention, complement: Phrase) -> bool:
    """Its capital makes no name of it: "ORM is Prisma", "Sprints are two weeks"."""
    if actor.topic or len(actor.name) != 1:
        return False
    [word] = actor.name
    is_timed = complement[0].word in ("at", "on") and shape(complement) in ("clock", "date")
    return is_timed or (word.text.isupper() and is_name(complement))


def inverted(actor: Mention, complement: Phrase, context: Context) -> list[Statement]:
    """ "Dana is our contact at Acme" says what "Acme's contact is Dana" does."""
    is_uncapitalised_name = len(actor.topic) < 3 and not (
        actor.owner or actor.lead or context.lexicon.named(actor.topic)
    )
    value = actor.name if not actor.topic else actor.topic if is_uncapitalised_name else ()
    is_one_of = words_of(complement[:2]) == ["one", "of"]
    complement = complement[2:] or complement if is_one_of else complement
    said = _equated(Statement("state", None), complement)
    is_noun_phrase = said.value[:1] == complement[:1] and "as" not in words_of(complement)
    role = mention(said.value, context) if value and is_noun_phrase else None
    if role is None or words_of(role.topic) in ([], ["favorite"], ["favorites"]):
        return []
    found = replace(said, value=value, lead=role.lead).about(role)
    relation = context.lexicon.named(role.topic)
    if not found.is_one_of:
        is_role = (
            bool(role.owner and role.lead and (actor.name or role.topic[0].word == "favorite"))
            or relation is not None
            or role.is_new
            or (role.lead == "the" and bool(actor.name) and _is_office(role))
        )
    elif relation:
        is_role = relation.many  # "Ana is a doctor at Mercy" doesn't make her its only one
    else:
        is_listed = any(f.known.many and role.topic[-1].stem in f.name for f in context.last)
        is_member = bool(role.owner and actor.name) and role.topic[-1].word in _OFFICES
        is_role = role.owner == OWNER or is_listed or is_member
    return [replace(found, is_one_of=found.is_one_of or is_one_of)] if is_role else []


def _is_office(role: Mention) -> bool:
    head = role.topic[-1].word
    return (role.is_person or head in _OFFICES or head.endswith(("er", "or"))) and role.topic[
        0
    ].word not in _MOODS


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
    names_a_slot = (
        first in ("on", "at", "in") and len(complement) > 2 and context.lexicon.named(complement[-1:])
    )
    is_thing = actor.is_whole or not (actor.owner or actor.lead) or names_a_slot
    is_passive = (
        first.endswith("ed")
        and len(complement) > 2
        and complement[1].word in ("to", "by")
        and complement[2].named
    )
    return not (
        cue_in("", complement, context)
        or is_passive
        or (is_thing and (first in PREPOSITIONS or first.endswith("ed")))
    )


def _attribute(actor: Mention, complement: Phrase) -> list[Statement]:
    found = _equated(
        Statement("state", actor.owner, actor.topic, lead=actor.lead, is_new=actor.is_new), complement
    )
    return [replace(found, verb="named") if complement[0].word in ("called", "named") else found]


def _equated(frame: Statement, complement: Phrase) -> Statement:
    """ "Set to 5, not 3" gives the value "5" and the old value "3"."""
    text = ["" if token.named else token.word for token in complement]
    if text[0] == "to" and len(text) > 2 and content(frame.topic[-1:]) & _AIMS:
        return replace(frame, verb="be", value=complement[1:])
    if text[0] == "to" and len(text) > 2:  # "my plan is to learn Greek"
        return replace(frame, verb="be", rest=complement)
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
            found.append(
                (relation, " ".join((lead + stems)[:length]), tail[kept[used - 1] + 1 :] if used else tail)
            )
    return min(found, key=lambda cue: len(cue[2]), default=None)


def _parted_cue(verb: str, tail: Phrase, context: Context) -> tuple[Relation, str, Phrase] | None:
    """A cue with an object inside: "format our code with"."""
    cut = next((index for index, token in enumerate(tail[:4]) if token.word in PREPOSITIONS), 0)
    is_general = cut > 0 and content(tail[:cut]) <= _WORKS
    return cue_in(verb, tail[cut:], context) if is_general and verb not in _KEEPING else None


def state(actor: Mention, verb: str, tail: Phrase, context: Context) -> list[Statement]:
    if not tail:
        return []
    if (
        actor.lead == "it"
        and verb in HOLDING
        and context.last
        and not context.last[0].subject.startswith(OWNER)
    ):
        actor = Mention(context.last[0].subject)  # "The app uses Stripe. It also uses Twilio."
    if actor.lead == "it":
        return [] if verb in ("make", "take", "work", "need") else copula(actor, tail, context)
    if verb == "have" and len(tail) > 2 and tail[0].word in ("me", "him", "her") and tail[1].word == "on":
        whom = mention(tail[:1], context)  # "the nurse has me on Fostair"
        return state(whom, "be", tail[1:], context) if whom else []
    thing = tail[1:] if tail[0].word in ("for", "on") else tail
    kept = mention(thing, context) if verb in _AGENTS and actor.name and not actor.topic else None
    if kept and kept.name and len(kept.name) + 1 < len(thing):  # "Dana owns the Acme account"
        return [Statement("state", kept.owner, name_tokens(_AGENTS[verb]), actor.name, verb="be")]
    if (role := _RELATORS.get(f"{verb} {tail[0].word}")) and is_name(tail[1:]):
        return [Statement("state", actor.as_subject(context), name_tokens(role), tail[1:], verb="be")]
    is_linked = verb in _LINKING or f"{verb} {tail[0].word}" in _LINKING
    if is_linked and not (actor.is_person or actor.is_whole) and context.lexicon.named(actor.topic):
        return _attribute(actor, tail)

    if verb == "have" and (name := _introduced(tail)):
        return [Statement("state", actor.as_subject(context), tail[1:2], name, verb="be", is_one_of=True)]
    if verb == "have" and (found := _announced(actor, tail, context)):
        return found
    frame, tail = _predicate(actor, verb, _without_works(verb, tail), context)
    tail, second = _second_cue(frame, tail, context)
    is_single = frame.relation is not None and not frame.relation.many and frame.verb not in HOLDING
    return ([_filled(frame, tail, context)] if is_single else _listed(frame, tail, context)) + second


def _announced(actor: Mention, tail: Phrase, context: Context) -> list[Statement]:
    """ "I have a new address, 4 Elm Road"."""
    cut = words_of(tail).index(",") if "," in words_of(tail[:-1]) else 0
    thing = mention(tail[:cut], context) if cut else None
    if not (thing and thing.is_new and context.lexicon.named(bare(tail[:cut]))):
        return []
    return _attribute(replace(thing, owner=actor.as_subject(context)), tail[cut + 1 :])


def _without_works(verb: str, tail: Phrase) -> Phrase:
    """In "we style the app with Sass", the object says nothing."""
    cut = next((index for index, token in enumerate(tail[:4]) if token.word in ("with", "using")), 0)
    is_idle = cut and content(tail[:cut]) and content(tail[:cut]) <= _WORKS and is_name(tail[cut + 1 :])
    return tail[cut:] if is_idle and verb not in _KEEPING | LIGHT else tail


def _introduced(tail: Phrase) -> Phrase:
    """ "Ivo" in "a brother, Ivo" and "a brother called Ivo"."""
    is_kin = len(tail) > 2 and tail[0].word in ARTICLES and tail[1].word in _KIN
    name = tail[2 + (tail[2].word in (",", "called", "named")) :] if is_kin else ()
    return name if is_name(name) else ()


def _predicate(actor: Mention, verb: str, tail: Phrase, context: Context) -> tuple[Statement, Phrase]:
    """Takes the cue, or else the verb and its preposition. Also returns the words after them."""
    frame = Statement("state", actor.as_subject(context), lead=actor.lead, actor=actor.name)
    frame = replace(frame, is_generic=actor.is_generic and not context.is_subject(actor.topic))
    if (
        actor.topic
        and (cued := context.lexicon.cued([actor.topic[-1].stem, verb, tail[0].stem]))
        and cued[0] == 3
    ):
        return replace(frame, subject=actor.owner, verb=verb, relation=cued[1], is_generic=False), tail[
            1:
        ]  # "builds run on"
    cue = cue_in("" if verb == "be" else verb, tail, context) or _parted_cue(verb, tail, context)
    if cue and cue[2] and (cue[2][0].named or cue[2][0].word not in PREPOSITIONS):
        relation, verb, tail = cue
        if relation.named and actor.is_whole and actor.owner == OWNER and actor.lead == "my":
            frame = replace(frame, subject=relative(OWNER, actor.topic))  # "my company is based in"
        return replace(frame, verb=verb, relation=relation), tail
    is_known_value = any(start == 0 for start, _, _ in context.lexicon.kinds(tail))
    if verb == "be" and len(tail) > 1 and _is_participle(tail[0].word) and not is_known_value:
        if tail[0].word in _MOODS:
            return frame, ()
        verb, tail = tail[0].word if tail[1].word in PREPOSITIONS else tail[0].stem, tail[1:]
    if (
        len(tail) > 2
        and verb != "be"
        and (tail[0].word in ("up", "out") or (tail[0].word == "in" and tail[1].word in _WAYS_IN))
    ):
        verb, tail = f"{verb} {tail[0].word}", tail[1:]
    if len(tail) > 1 and tail[0].word in PREPOSITIONS and tail[0].word not in _ROUGHLY and not tail[0].named:
        verb, tail = tail[0].word if verb == "be" else f"{verb} {tail[0].word}", tail[1:]
    return replace(frame, verb=verb), tail


def _second_cue(frame: Statement, tail: Phrase, context: Context) -> tuple[Phrase, list[Statement]]:
    """ "I work at Acme as a chemist" tells of two slots, and so does "I'm a chemist at Acme"."""
    found = parts(tail)
    if len(found) != 2 or found[1][1][-1] is not tail[-1]:
        return tail, []
    (_, first), (preposition, last) = found
    kinds = [frame.relation] if frame.relation else [kind for _, _, kind in context.lexicon.kinds(first)]
    of_work = {cued[1] for word in ("at", "as") if (cued := context.lexicon.cued(["work", word]))}
    _, other = context.lexicon.cued(["work", preposition]) or (0, None)
    if other not in of_work or other in kinds or not of_work.intersection(kinds):
        return tail, []
    return first, [replace(frame, verb=f"work {preposition}", relation=other, value=last)]


def _listed(frame: Statement, tail: Phrase, context: Context) -> list[Statement]:
    """One statement for each item. In "classes on Monday and Friday", Friday is no item."""
    first, *others = conjuncts(tail)
    found = [_filled(frame, first, context)]
    prepositions = {word for word, _ in parts(first)} - {""}
    kinds = {kind for _, _, kind in context.lexicon.kinds(found[0].value)}
    is_list = bool({"and", "or", "plus"} & set(words_of(tail))) or frame.verb == "be"
    head = value_of(found[0].value, context.lexicon)
    for other in others:
        is_parallel = not prepositions or prepositions & {word for word, _ in parts(other)}
        is_same_kind = any(kind in kinds for _, _, kind in context.lexicon.kinds(other))
        if is_same_kind or (is_list and is_parallel and head and (head.article != "the" or head.is_solid)):
            found.append(_filled(frame, other, context))
        else:
            found[-1] = replace(found[-1], rest=[*found[-1].rest, *other])
    return found


def _filled(frame: Statement, phrase: Phrase, context: Context) -> Statement:
    """Gives the object, and what follows each preposition, its place."""
    if len(phrase) > 1 and phrase[0].word in _ROUGHLY and is_number(phrase[1]):
        phrase = phrase[1:]
    (preposition, value), *others = parts(phrase) or [("", phrase)]
    if preposition:
        return (
            replace(frame, value=phrase)
            if preposition == "every" and not others
            else replace(frame, rest=phrase)
        )
    frame = replace(frame, value=value)
    for preposition, part in others:
        if preposition == "not":
            frame = replace(frame, old=part)
        elif role := _role(frame, preposition, part, context):
            frame = replace(frame.about(role), relation=None)
        elif preposition == "for" and not frame.purpose:
            frame = replace(frame, purpose=part)
        elif kept := _kept_there(frame, preposition, part, context):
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
    return (
        role
        if (preposition == "as" and (role.lead not in ("", "a", "an") or known))
        or (known and (not known.personal or frame.verb == "add"))
        else None
    )


def _kept_there(frame: Statement, preposition: str, place: Phrase, context: Context) -> Mention | None:
    """In "we host our code on GitHub" the object is the topic, and the place is its value."""
    if frame.verb not in _KEEPING or preposition not in _PLACES or frame.rest or frame.topic:
        return None
    thing, value = mention(frame.value, context), value_of(place, context.lexicon)
    if not (thing and thing.topic and value) or thing.is_person or is_number(thing.topic[0]):
        return None
    return thing if value.shape in ("name", "email") or value.kinds else None
