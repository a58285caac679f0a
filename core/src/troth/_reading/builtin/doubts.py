"""Says which stored facts may be changed by words that weren't understood.

A doubted fact stops guarded tools, so a mention isn't enough: there must be a sign of change.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from .clauses import LONGEST_CLAUSE, SMALL_TALK, Clause
from .dates import is_date_word
from .lexicon import MODIFIERS
from .notes import requests_a_change
from .predicates import ALTERING, CHANGE, REPLACE, STOP
from .scene import TITLES, Fact, Scene
from .tokens import Phrase, content, words_of
from .values import EMPTY, MEASURES, is_code, is_drug, is_number, shape
from .vocabulary import ANAPHORS, PEOPLE, SPEAKER, SPEAKERS, VERBS, WHOLES, phrases, verbs, words

_CHANGE_WORDS = phrases("change.words")
_CHANGE_CUES = frozenset(["now", "instead", "ended", "correction", "done"])
_NOT_OF_NOW = frozenset(["unreal", "joke", "future", "still", "task", "quoted"])
_DENIALS = frozenset(["no", "not", "never"])
_RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
_GENERIC = MODIFIERS | WHOLES | TITLES | EMPTY | MEASURES | verbs("holding", "light")
_SECOND_THOUGHT_CLAUSES = 8


def named_in(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts that these clauses name, and deny, change or give another value."""
    found = (clause for clause in _about_now(unread, scene) if _has_any_sign(clause, scene))
    return [fact for clause in found for fact in scene.near(_said(clause)) if _is_named(fact, clause, scene)]


def second_thoughts(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts of the message before, if these clauses read like a change to them."""
    found = list(islice(_about_now(unread, scene), _SECOND_THOUGHT_CLAUSES))
    if any("correction" in clause.cues for clause in found):
        return scene.last
    return [fact for fact in scene.last if _is_second_thought(fact, found, scene)]


def _is_second_thought(fact: Fact, found: list[Clause], scene: Scene) -> bool:
    """No one sign is enough, since any sentence may hold "it", a name or "stopped". Two are."""
    found = [clause for clause in found if not _describes_another(fact, clause)]
    tokens = [token for clause in found for token in _said(clause)]
    text, cues = words_of(tokens), {cue for clause in found for cue in clause.cues}
    changes = [clause for clause in found if _reports_change(clause)]
    offers = [c for c in found if not _tells_a_story(c) and _offers_value(fact, c, scene)]
    refers = bool(ANAPHORS.intersection(text) or content(tokens) & (fact.context - _GENERIC))
    if "ended" in cues or (changes and (offers or refers or any(map(_is_terse, changes)))):
        return True
    if "apology" in cues and (offers or (refers and not _DENIALS.isdisjoint(text))):
        return True
    if "also" in cues:
        return False
    if fact.relation.named:
        return any(clause.verb is None for clause in offers)
    if (refers and "not" in text) or any(map(_befalls_it, found)):
        return True
    if fact.known.many and not fact.relation.invented and fact.shape in ("name", "word"):
        return bool(offers) and refers and fact.relation.personal
    return bool(offers) and (refers or fact.shape not in ("name", "word") or any(map(_is_terse, offers)))


def _has_any_sign(clause: Clause, scene: Scene) -> bool:
    """A cheap test, to spare most clauses a search."""
    tokens = _said(clause)
    is_specific = shape(tokens) != "word" or any(scene.lexicon.kinds(tokens)) or any(map(is_drug, tokens))
    return (
        is_specific
        or bool(clause.when or "past" in clause.cues or _DENIALS.intersection(words_of(tokens)))
        or _reports_change(clause)
    )


def _is_named(fact: Fact, clause: Clause, scene: Scene) -> bool:
    said = content(_said(clause))
    name = fact.name - _GENERIC or fact.name
    names_value = bool(said & (content(fact.item) - _GENERIC - fact.name))
    names_slot = bool(name) and name <= said
    is_hinted = bool(said & (fact.relation.hints - _GENERIC))
    if not (names_value or names_slot or is_hinted) or not (
        fact in scene.last or _may_be_about(fact, clause, said)
    ):
        return False
    if _describes_another(fact, clause):
        return False
    changes, offers = _reports_change(clause), _offers_value(fact, clause, scene)
    denies = not _DENIALS.isdisjoint(words_of(_said(clause)))
    if names_value:
        return changes or denies or "past" in clause.cues or (offers and fact.shape not in ("name", "word"))
    if _tells_a_story(clause):
        return False
    if fact.known.many and not fact.relation.invented:
        return names_slot and (changes or denies) and not offers
    return changes or (names_slot and (denies or offers))


def _describes_another(fact: Fact, clause: Clause) -> bool:
    """The sentence is about a name that has no part in the fact."""
    group = clause.verb
    if group is None or clause.link or (fact.owner and fact.owner <= content(_said(clause))):
        return False
    names = content(token for token in clause.words[: group.start] if token.named)
    if not names or names & fact.words:
        return False
    if not fact.owner:
        return fact.relation.personal and not fact.known.many and SPEAKER.isdisjoint(words_of(clause.words))
    return not clause.cues & _CHANGE_CUES and group.verb not in CHANGE | REPLACE | STOP


def _may_be_about(fact: Fact, clause: Clause, said: set[str]) -> bool:
    """A clause that opens with another name is about somebody else."""
    opens_with_a_name = bool(clause.verb and clause.verb.start and clause.words[0].named)
    if fact.owner:
        return fact.owner <= said or (not opens_with_a_name and bool(said & fact.words - _GENERIC))
    return not opens_with_a_name or clause.words[0].stem in fact.words


def _said(clause: Clause) -> Phrase:
    return clause.words[:LONGEST_CLAUSE]


def _about_now(unread: Sequence[Clause], scene: Scene) -> Iterator[Clause]:
    for clause in unread:
        if _is_of_a_relative(clause):
            return
        if "correction" in clause.cues or _is_a_preference(clause) or _bears_on_now(clause, scene):
            yield clause


def _is_a_preference(clause: Clause) -> bool:
    """ "We would like invoices instead" is politeness, and no wish."""
    text = words_of(clause.tokens[:LONGEST_CLAUSE])
    return "would" in text and ("instead" in text or "now" in clause.cues) and "asked" not in clause.cues


def _is_of_a_relative(clause: Clause) -> bool:
    """ "My neighbour switched" changes nothing of the speaker's, but "my sister moved in with me" may."""
    if clause.verb is None or not content(clause.words[: clause.verb.start]) & _RELATIVES:
        return False
    rest = words_of(clause.words[clause.verb.start :])
    return not ({"me", "us", "my", "our"}.intersection(rest) or clause.verb.verb in ("die", "pass away"))


def _bears_on_now(clause: Clause, scene: Scene) -> bool:
    when, group = clause.when, clause.verb
    if clause.cues & _NOT_OF_NOW or ("asked" in clause.cues and not requests_a_change(clause)):
        return False
    if when and (when.direction(scene.today) > 0 or (when.is_distant(scene.today) and not when.is_start)):
        return False
    return not (group and group.negated and (group.phase or group.verb in CHANGE | REPLACE | STOP))


def _reports_change(clause: Clause) -> bool:
    """A verb of change counts unless it is in the plain present, where it is often a noun or a habit."""
    if clause.cues & _CHANGE_CUES or any(
        _CHANGE_WORDS.within(["" if t.named else t.word for t in _said(clause)])
    ):
        return True
    if clause.verb and clause.verb.verb in ALTERING and clause.verb.tense == "past":
        return True
    is_request = bool(clause.cues & {"asked", "ordered", "unsure"})
    forms = (VERBS[token.word] for token in _said(clause) if token.word in VERBS and not token.named)
    return any(verb.base in ALTERING and (is_request or verb.forms - {"base", "s"}) for verb in forms)


def _tells_a_story(clause: Clause) -> bool:
    group = clause.verb
    return "past" in clause.cues or (
        group is not None and group.tense == "past" and group.verb in ("be", "have")
    )


def _befalls_it(clause: Clause) -> bool:
    """Something happened to "it" or "those", or was done to it by somebody other than the speaker."""
    group = clause.verb
    if (
        group is None
        or group.tense not in ("past", "perfect")
        or group.verb in ("be", "have", "work", "help")
    ):
        return False
    subject, thing = words_of(clause.words[: group.start]), words_of(clause.words[group.end : group.end + 1])
    return subject != ["i"] and not {"it", "those", "them"}.isdisjoint([*subject[:1], *thing])


def _is_terse(clause: Clause) -> bool:
    """It leaves out its subject or its object, so it leans on what came before."""
    group = clause.verb
    if group is None:
        return True
    rest = clause.words[group.end :]
    has_own_object = bool(rest) and rest[0].word in SPEAKERS
    return (group.start == 0 and not has_own_object) or not content(rest) - {"out", "up", "down"}


def _offers_value(fact: Fact, clause: Clause, scene: Scene) -> bool:
    """The clause holds something new that could be the fact's value."""
    known, tokens = fact.context | fact.words, _said(clause)
    for start, end, kind in scene.lexicon.kinds(tokens):
        if kind.predicate == fact.relation.predicate and not content(tokens[start:end]) <= known:
            return True
    if clause.when and fact.shape == "date" and not clause.when.is_now:
        return True
    for index, token in enumerate(tokens):
        if token.stem in known or token.word == "one":
            continue
        if is_drug(token) and fact.relation == scene.lexicon.relation("medication"):
            return True
        if is_number(token) and any(map(is_number, fact.tokens)):
            # "Three apples" is no new budget, but "75" and "75 dollars" may be.
            form, unit = shape(tokens[index : index + 2]), content(tokens[index + 1 : index + 2])
            if form == fact.shape != "number" or (form in ("number", "money") and unit <= known | SMALL_TALK):
                return True
        elif (token.named or is_code(token) or is_date_word(token.word)) and shape([token]) == fact.shape:
            return True
    return False
