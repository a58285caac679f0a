"""Says which stored facts may be changed by words that weren't understood.

A doubted fact stops guarded tools, so a mention isn't enough: there must be a sign of change.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from . import signs
from .clauses import LONGEST_CLAUSE, Clause
from .lexicon import MODIFIERS
from .notes import requests_a_change
from .predicates import CHANGE, REPLACE, STOP
from .scene import TITLES, Fact, Scene
from .signs import said_in
from .tokens import content, words_of
from .values import EMPTY, MEASURES, is_drug, is_number, shape
from .vocabulary import PEOPLE, SPEAKER, SPEAKERS, WHOLES, verbs, words

_CHANGE_CUES = frozenset(["now", "instead", "ended", "correction", "done"])
_NOT_OF_NOW = frozenset(["unreal", "joke", "future", "still", "task", "quoted"])
_RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
_GENERIC = (
    MODIFIERS
    | WHOLES
    | TITLES
    | EMPTY
    | MEASURES
    | verbs("holding", "light")
    | words("nouns.streets")
    | {"out", "up"}
)
_SECOND_THOUGHT_CLAUSES = 8


def named_in(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts that these clauses name, and deny, change or give another value."""
    found = (clause for clause in _about_now(unread, scene) if _has_any_sign(clause, scene))
    return [fact for c in found for fact in scene.near(said_in(c)) if _is_named(fact, c, scene)]


def second_thoughts(unread: Sequence[Clause], message: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts of the message before, if these clauses of this one read like a change to them."""
    found = list(islice(_about_now(unread, scene), _SECOND_THOUGHT_CLAUSES))
    if all(map(signs.is_small_talk, found)) or scene.has_changed_last:
        return []
    if any(map(_corrects, found)):
        return scene.last
    pronouns = list(signs.loose_pronouns(message[:_SECOND_THOUGHT_CLAUSES]))
    is_about = _is_mentioned_in_passing if signs.is_long(message) else _is_second_thought
    return [
        fact
        for fact in scene.last
        if is_about(fact, [c for c in found if not _describes_another(fact, c)], pronouns, scene)
    ]


def _corrects(clause: Clause) -> bool:
    """ "My mistake", or "sorry" and a bare name or code."""
    is_bare = clause.verb is None and len(clause.words) <= 2 and shape(clause.words) != "word"
    return "correction" in clause.cues or ("apology" in clause.cues and is_bare)


def _is_mentioned_in_passing(
    fact: Fact, found: list[Clause], pronouns: list[tuple[Clause, str]], scene: Scene
) -> bool:
    """A long message holds every sort of word, so one clause must both point at the fact and change it."""
    pointing = _pointing_at(fact, pronouns)
    return any(
        signs.topics_changed(clause) & fact.topic
        or (
            signs.reports_change(clause)
            and (clause in pointing or _touches(fact, clause) or signs.offers_own_kind(fact, clause, scene))
        )
        for clause in found
    )


def _touches(fact: Fact, clause: Clause) -> bool:
    return bool(content(said_in(clause)) & (fact.context - _GENERIC))


def _pointing_at(fact: Fact, pronouns: list[tuple[Clause, str]]) -> list[Clause]:
    return [clause for clause, kind in pronouns if kind == "thing" or fact.may_be_somebody]


def _is_second_thought(
    fact: Fact, found: list[Clause], pronouns: list[tuple[Clause, str]], scene: Scene
) -> bool:
    """A message with a subject of its own changes nothing, so something must tie it to the fact."""
    if any(signs.topics_changed(clause) & fact.topic for clause in found):
        return True
    cues = {cue for clause in found for cue in clause.cues}
    changes = [clause for clause in found if signs.reports_change(clause)]
    is_sorry, denies = "apology" in cues, any(map(signs.denies, found))
    hints = is_sorry or any(map(signs.hints_at_change, found))
    is_touched = any(_touches(fact, clause) for clause in found)
    pointing = [clause for clause in _pointing_at(fact, pronouns) if clause in found]
    if changes and (is_touched or pointing or any(_leans_back(clause, found) for clause in changes)):
        return True
    if "also" in cues and (fact.known.many or fact.shape in ("name", "word")):
        return False
    if (is_touched or pointing) and (any(map(signs.has_happened, found)) or (is_touched and pointing)):
        return not all(map(signs.is_feedback, found))
    if (is_sorry and denies and (is_touched or pointing)) or any(map(_befalls_it, pointing)):
        return True
    if not fact.relation.named and signs.is_shop_talk(found):
        return True

    present = [clause for clause in found if is_sorry or not signs.tells_a_story(clause)]
    kinds = [clause for clause in present if signs.offers_own_kind(fact, clause, scene)]
    names = [clause for clause in present if signs.offers_a_name(fact, clause, scene)]
    if fact.relation.named:  # any sentence may mention a town or a firm
        is_there = any(signs.is_terse(clause) and signs.places_at_a_name(clause) for clause in names)
        return is_there or any(changes or is_sorry or len(clause.words) <= 2 for clause in kinds + names)
    if fact.known.many and not fact.relation.invented and fact.shape in ("name", "word"):
        return bool(kinds and (hints or pointing)) or bool(names and changes)
    if kinds or (is_touched and (hints or denies)):
        return True
    return bool(names) and (hints or is_touched or bool(pointing) or any(map(signs.is_terse, names)))


def _leans_back(clause: Clause, found: list[Clause]) -> bool:
    """It reports a change, and doesn't say of what: "rolled back", "the blue one instead"."""
    if clause.cues & {"ended", "instead"} and signs.is_terse(clause):
        return True
    has_subject = bool(clause.verb and clause.verb.start) or clause.link in ("and", "which", "who")
    return signs.names_nothing(clause) and (clause is found[0] or not has_subject)


def _befalls_it(clause: Clause) -> bool:
    """Something happened to "it" or "her", and that is more than a word of thanks or complaint."""
    is_denied = signs.denies(clause) and clause.words[0].word != "that"
    is_restated = words_of(clause.words[-3:-1]) in (["it", "is"], ["one", "is"])  # "this one's main"
    is_news = is_denied or is_restated or signs.has_happened(clause) or signs.hints_at_change(clause)
    return is_news and not signs.is_feedback(clause)


def _has_any_sign(clause: Clause, scene: Scene) -> bool:
    """A cheap test, to spare most clauses a search."""
    tokens = said_in(clause)
    is_specific = shape(tokens) != "word" or any(scene.lexicon.kinds(tokens)) or any(map(is_drug, tokens))
    return (
        is_specific
        or bool(clause.when or "past" in clause.cues or signs.denies(clause))
        or signs.hints_at_change(clause)
    )


def _is_named(fact: Fact, clause: Clause, scene: Scene) -> bool:
    said = content(said_in(clause))
    name = fact.name - _GENERIC or fact.name
    is_measure = fact.shape not in ("name", "word") and not fact.known.many  # "kg" names no weight
    value = content(filter(is_number, fact.tokens)) if is_measure else content(fact.item)
    names_value = bool(said & (value - _GENERIC - fact.name))
    names_slot = bool(name) and name <= said
    is_hinted = bool(said & (fact.relation.hints - _GENERIC)) and (
        fact in scene.last or not (SPEAKER | SPEAKERS).isdisjoint(words_of(said_in(clause)))
    )
    if not (names_value or names_slot or is_hinted) or not (
        fact in scene.last or _may_be_about(fact, clause, said)
    ):
        return False
    if _describes_another(fact, clause):
        return False
    changes, denies = signs.hints_at_change(clause), signs.denies(clause)
    offers = signs.offers_own_kind(fact, clause, scene) or signs.offers_a_name(fact, clause, scene)
    if names_value:
        return changes or denies or "past" in clause.cues or (offers and fact.shape not in ("name", "word"))
    if signs.tells_a_story(clause):
        return False
    if fact.known.many and not fact.relation.invented:
        return names_slot and (changes or denies) and not offers
    if names_slot:
        return changes or denies or offers
    return signs.reports_change(clause) or (changes and offers)


def _describes_another(fact: Fact, clause: Clause) -> bool:
    """The sentence is about a name that has no part in the fact."""
    group = clause.verb
    if (
        group is None
        or clause.link
        or "apology" in clause.cues
        or (fact.owner and fact.owner <= content(said_in(clause)))
    ):
        return False
    names = content(
        token for token in clause.words[: group.start] if token.named and not token.text.isupper()
    )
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
    if "ended" in clause.cues and not clause.cues & {"asked", "quoted", "joke"} and clause.link != "if":
        return True  # "they don't want to pay for it any more"
    if clause.cues & _NOT_OF_NOW or ("asked" in clause.cues and not requests_a_change(clause)):
        return False
    is_lapse = bool(
        group and group.negated and group.tense in ("past", "perfect")
    )  # "haven't had one in a month"
    if when and (
        (when.direction(scene.today) > 0 and not is_lapse)
        or (when.is_distant(scene.today) and not when.is_start)
    ):
        return False
    return not (group and group.negated and (group.phase or group.verb in CHANGE | REPLACE | STOP))
