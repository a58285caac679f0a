"""Decides which unread words are worth keeping, and which stored facts they put in doubt."""

from collections.abc import Iterator, Sequence

from .clauses import LONGEST_CLAUSE, SMALL_TALK, Clause
from .dates import is_date_word
from .matching import MODIFIERS
from .predicates import CHANGE, REPLACE, STOP
from .scene import TITLES, Fact, Scene
from .tokens import content, words_of
from .values import EMPTY, is_code, is_number, shape
from .vocabulary import ANAPHORS, PEOPLE, SPEAKERS, VERBS, WHOLES, verbs, words

_CHANGE_VERBS = {verb for verb in CHANGE | REPLACE | STOP if " " not in verb} - verbs("motion") - {"up"}
_CHANGE_WORDS = words("change.words")
_CHANGE_CUES = frozenset(["now", "instead", "ended", "correction", "done"])
_RELATIVES = PEOPLE - words("nouns.carers", "nouns.staff")
_GENERIC = (
    MODIFIERS
    | WHOLES
    | TITLES
    | EMPTY
    | verbs("holding", "light")
    | words("measures.schedules", "measures.doses")
)
_QUESTION_ENDINGS = ("吗", "呢", "か", "哪里", "什么")
_DENIALS = frozenset(["no", "not", "never"])
_LONG_REQUEST = 12
_MOST_CLAUSES = 8


def may_state(clause: Clause, scene: Scene) -> bool:
    """False for small talk, and for a question or a task with no fact buried in it."""
    if clause.cues & {"asked", "task"}:
        return _buries_a_fact(clause, scene)
    if clause.tokens[-1].word.endswith(_QUESTION_ENDINGS):
        return False
    said = {token.stem for token in clause.words if token.word not in SMALL_TALK} & content(clause.words)
    return (
        bool(said - SMALL_TALK)
        or any(token.named and token.word not in ("ok", "okay") for token in clause.words[1:])
        or bool(clause.cues & {"correction", "ended"})
    )


def _buries_a_fact(clause: Clause, scene: Scene) -> bool:
    text = words_of(clause.tokens)
    if "asked" in clause.cues and _requests_a_change(clause):
        return True
    start = next(
        (index for index, word in enumerate(text) if word in SPEAKERS or (word in ("i", "we") and index > 2)),
        None,
    )
    if start is None:
        return clause.link in ("which", "who", "where", "when", "while") and bool({"i", "we"} & set(text[:2]))
    rest = clause.tokens[start + 1 :]
    return (
        len(text) >= _LONG_REQUEST
        or any(token.named or is_number(token) for token in rest)
        or any(scene.lexicon.kinds(rest))
    )


def _requests_a_change(clause: Clause) -> bool:
    text = words_of(clause.tokens)
    return (
        "you" in text[:3] and any(word in _CHANGE_VERBS for word in text[:6]) and bool(SPEAKERS & set(text))
    )


def named_in(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts that these clauses name, and deny, change or give another value."""
    return [
        fact
        for clause in _about_now(unread, scene)
        for fact in scene.near(clause.tokens)
        if _is_named(fact, clause, scene)
    ]


def second_thoughts(unread: Sequence[Clause], scene: Scene) -> list[Fact]:
    """The facts of the message before, if these clauses read like a change to them.

    No one sign is enough: any sentence may hold "it", a number or "stopped". Two are.
    """
    found = list(_about_now(unread, scene))[:_MOST_CLAUSES]
    if any("correction" in clause.cues for clause in found):
        return scene.last
    return [fact for fact in scene.last if _is_second_thought(fact, found, scene)]


def _is_second_thought(fact: Fact, found: list[Clause], scene: Scene) -> bool:
    tokens = [token for clause in found for token in clause.tokens[:LONGEST_CLAUSE]]
    said = set(words_of(tokens))
    changes = any(_reports_change(clause) for clause in found)
    offers = any(_offers_value(fact, clause, scene) for clause in found if not _tells_a_story(clause))
    refers = bool(said & ANAPHORS or content(tokens) & (fact.context - _GENERIC))
    is_terse = any(_is_terse(clause) for clause in found if _reports_change(clause))
    if changes and (offers or refers or is_terse):
        return True
    if fact.relation.named or any("also" in clause.cues for clause in found):
        return offers and any("apology" in clause.cues for clause in found)
    if refers and said & _DENIALS and any(clause.verb and clause.verb.negated for clause in found):
        return True
    is_quantity = fact.shape not in ("name", "word")
    if fact.known.many and not fact.relation.invented:
        return offers and is_quantity
    return offers and (refers or is_quantity or any(clause.verb is None for clause in found))


def _about_now(unread: Sequence[Clause], scene: Scene) -> Iterator[Clause]:
    for clause in unread:
        if _is_of_a_relative(clause):
            return
        if _bears_on_now(clause, scene):
            yield clause


def _is_of_a_relative(clause: Clause) -> bool:
    """ "My neighbour switched" changes nothing of the speaker's, but "my sister moved in with me" may."""
    if clause.verb is None or not content(clause.words[: clause.verb.start]) & _RELATIVES:
        return False
    rest = words_of(clause.words[clause.verb.start :])
    return not ({"me", "us", "my", "our"} & set(rest) or clause.verb.verb in ("die", "pass away"))


def _bears_on_now(clause: Clause, scene: Scene) -> bool:
    if "correction" in clause.cues:
        return True
    is_question = "asked" in clause.cues and not _requests_a_change(clause)
    if is_question or clause.cues & {"unreal", "joke", "future", "still", "task", "quoted"}:
        return False
    if (when := clause.when) and not when.is_start and when.is_distant(scene.today):
        return False
    if when and when.direction(scene.today) > 0:
        return False
    group = clause.verb
    return not (group and group.negated and (group.phase or group.verb in CHANGE | REPLACE | STOP))


def _reports_change(clause: Clause) -> bool:
    """A verb of change counts unless it is in the plain present, where it is often a noun or a habit."""
    is_request = bool(clause.cues & {"asked", "ordered", "unsure"})
    return bool(clause.cues & _CHANGE_CUES) or any(
        token.word in _CHANGE_WORDS
        or (token.stem in _CHANGE_VERBS and (is_request or VERBS[token.word].forms - {"base", "s"}))
        for token in clause.words[:LONGEST_CLAUSE]
        if not token.named
    )


def _tells_a_story(clause: Clause) -> bool:
    return "past" in clause.cues or bool(
        clause.verb and clause.verb.tense == "past" and clause.verb.verb in ("be", "have")
    )


def _is_terse(clause: Clause) -> bool:
    """It leaves out its subject or its object, so it leans on what came before."""
    has_no_subject = clause.verb is None or clause.verb.start == 0
    return has_no_subject or clause.verb.end == len(clause.words)


def _is_named(fact: Fact, clause: Clause, scene: Scene) -> bool:
    said = content(clause.tokens[:LONGEST_CLAUSE])
    if fact not in scene.last and not _may_be_about_owner(fact, clause, said):
        return False
    changes, denies = _reports_change(clause), bool(_DENIALS & set(words_of(clause.words)))
    if said & (content(fact.item) - _GENERIC - fact.name):
        is_recounted = fact.shape not in ("name", "word") and _offers_value(fact, clause, scene)
        return changes or denies or "past" in clause.cues or is_recounted
    if _tells_a_story(clause):
        return False
    name = fact.name - _GENERIC or fact.name
    offers = _offers_value(fact, clause, scene)
    if fact.known.many and not fact.relation.invented:
        return name <= said and (changes or denies) and not offers
    is_hinted = bool(said & (fact.relation.hints - _GENERIC)) and changes
    return is_hinted or (bool(name) and name <= said and (changes or denies or offers))


def _may_be_about_owner(fact: Fact, clause: Clause, said: set[str]) -> bool:
    if fact.owner:
        return fact.owner <= said or bool(
            said & content(fact.tokens) - _GENERIC and not _opens_with_a_name(clause)
        )
    return not _opens_with_a_name(clause) or bool(content(clause.words[:1]) & content(fact.tokens))


def _opens_with_a_name(clause: Clause) -> bool:
    return bool(clause.verb and clause.verb.start and clause.words[0].named)


def _offers_value(fact: Fact, clause: Clause, scene: Scene) -> bool:
    """The clause holds something new that could be the fact's value."""
    known = fact.context | content(fact.tokens)
    tokens = clause.words[:LONGEST_CLAUSE]
    for start, end, kind in scene.lexicon.kinds(tokens):
        if kind.predicate == fact.relation.predicate and not content(tokens[start:end]) <= known:
            return True
    has_number = any(map(is_number, fact.tokens))
    for index, token in enumerate(tokens):
        if token.stem in known or token.word == "one":
            continue
        if is_number(token):
            # "Three apples" is no new budget, but "75" and "75 dollars" may be.
            form, unit = shape(tokens[index : index + 2]), content(tokens[index + 1 : index + 2])
            if has_number and (
                form == fact.shape != "number" or (form in ("number", "money") and unit <= known | SMALL_TALK)
            ):
                return True
        elif (token.named or is_code(token) or is_date_word(token.word)) and shape([token]) == fact.shape:
            return True
    return False
