"""Doubts about facts that a clause doesn't name: it has a pronoun, an ellipsis or a rival value.

Such a clause reaches only what the assistant has just asked about, or what the last few turns stated.
"""

from troth._reading.english.clauses import Clause
from troth._reading.english.context import StoredFact
from troth._reading.english.cues import REPAIRS, Cue
from troth._reading.english.tokens import content, tokenize, words_of
from troth._reading.english.values import is_number
from troth._reading.english.verb_groups import EVENTS
from troth._reading.english.wordlists import AUXILIARIES, PEOPLE, SPEAKERS

from . import rivals, signals
from .unread import GENERIC, UnreadClause, is_lasting


def implied_facts(
    unread: UnreadClause, turn: list[UnreadClause], pronouns: list[tuple[Clause, bool]]
) -> list[StoredFact]:
    """`pronouns` are the turn's unresolved pronouns: each one's clause, and whether it may mean a person."""
    clause, context = unread.clause, unread.context
    if any(one.is_of_a_relative for one in turn[: turn.index(unread) + 1]):
        return []
    if context.questions and not (context.asked_about or unread.reports_change):
        return []  # it answers a question about something else
    recent = context.asked_about or [fact for fact in context.nearby if not fact.relation.opposite]
    persons = [is_person for pronoun_clause, is_person in pronouns if pronoun_clause is clause]
    if unread is turn[0] and not persons:
        recent = [fact for fact in recent if not unread.is_about_another(fact)]
    recent = _still_under_discussion(recent, unread)
    if not recent:
        return []
    is_terse = len(content(unread.tokens)) <= 2 and not signals.is_feedback(clause)
    is_news = unread.reports_change or signals.has_happened(clause) or signals.calls_it_ended(clause)
    is_news = is_news or signals.is_lapse(clause) or (is_terse and (unread.is_hinted or unread.is_denial))
    is_corrected = _is_correction(unread)
    is_anothers_act = all(persons) and bool(unread.subject) and unread.has_own_noun  # "they closed the road"
    refers_back = (
        is_corrected
        or (bool(persons) and is_news and not is_anothers_act)
        or (unread.reports_change and unread.is_elliptical)
    )

    if found := _with_rival(unread, turn, recent, refers_back):
        return found
    touched = [fact for fact in recent if unread.said & (fact.context - fact.words - GENERIC)]
    if touched and (is_news or unread.is_denial) and not (unread.object or unread.is_story):
        return touched
    is_about_people = bool(persons) and all(persons) and not signals.names_a_change(clause)
    fitting = [fact for fact in recent if not is_about_people or _may_be_person(fact, unread)]
    if not refers_back:
        # A pronoun alone is a weak signal. It counts if another clause reports an event.
        is_remark = signals.is_feedback(clause) or signals.is_opinion(clause) or unread.is_story
        others = [one for one in turn if one is not unread]
        has_news = bool(persons) and not is_remark and any(map(_is_news, others))
        return [fact for fact in fitting if has_news and not is_lasting(fact)]
    is_pointed = is_corrected or is_about_people or (bool(persons) and unread.reports_change)
    latest = context.last + context.asked_about if is_pointed else []
    return [fact for fact in fitting if not is_lasting(fact) or fact in latest]


def _still_under_discussion(facts: list[StoredFact], unread: UnreadClause) -> list[StoredFact]:
    """Once the assistant has said something, "it" means that, or what the user said just before it.

    An order such as "make it shorter" is then for the assistant's own work, unless it gives a rival value.
    """
    context = unread.context
    if not context.replied or context.asked_about:
        return facts
    last = [] if unread.is_order else context.last
    return [
        fact
        for fact in facts
        if fact in last
        or context.replied & (fact.words | fact.name | fact.owner)
        or (unread.has_rival(fact) and not is_lasting(fact))
    ]


def reverted_facts(unread: UnreadClause) -> list[StoredFact]:
    """A return to how things were puts in doubt the changes that the last few turns reported."""
    if not signals.goes_back(unread.clause) or unread.is_of_a_relative:
        return []
    return [
        fact
        for fact in unread.context.nearby
        if any(t.stem in EVENTS and t.stem != t.word for t in tokenize(fact.known.evidence or ""))
    ]


def _with_rival(
    unread: UnreadClause, turn: list[UnreadClause], facts: list[StoredFact], refers_back: bool
) -> list[StoredFact]:
    """The facts whose value a price, a code or a name in the clause could replace."""
    clause, cues = unread.clause, unread.clause.cues
    if not refers_back and (unread.is_story or Cue.ALSO in cues):
        return []
    is_changing = any(one.reports_change and not one.object for one in turn)
    is_marked = refers_back or is_changing or bool(cues & {Cue.NOW, *REPAIRS}) or unread.says_another
    if clause.verb is None and len(turn) == 1:
        is_marked |= any(map(is_number, unread.tokens[-1:]))  # "fat fingers, 29"
    has_own_subject = bool(SPEAKERS.intersection(words_of(unread.subject[:1])))
    if found := [
        fact
        for fact in facts
        if (is_marked or not (is_lasting(fact) or has_own_subject)) and unread.has_rival(fact)
    ]:
        return found
    is_repair = bool(cues & REPAIRS) and not unread.subject
    if refers_back or is_repair:
        return [f for f in facts if (is_repair or not is_lasting(f)) and unread.has_rival_name(f)]
    is_switch = (is_changing and not unread.object) or (Cue.NOW in cues and unread.is_elliptical)
    is_switch |= bool(cues & REPAIRS) and not any(token.named for token in unread.subject[:1])
    has_news = any(map(_is_news, turn))
    return [
        fact
        for fact in facts
        if not is_lasting(fact)
        and (
            (is_switch and not fact.context & PEOPLE and unread.has_rival_name(fact))
            or (has_news and not has_own_subject and rivals.has_name_as_value(fact, clause, unread.context))
        )
    ]


def _is_news(unread: UnreadClause) -> bool:
    return unread.is_hinted or signals.has_happened(unread.clause)


def _is_correction(unread: UnreadClause) -> bool:
    """ "Sorry, I meant 12" and "Tuesday, not Monday" are. "I meant the summary" corrects the assistant."""
    clause = unread.clause
    if Cue.CORRECTION in clause.cues:
        return not ("meant" in words_of(clause.tokens) and unread.has_own_noun)
    said = words_of(signals.words_in(clause))
    return (
        clause.verb is None
        and "not" in said[1:-1]
        and AUXILIARIES.isdisjoint(said)
        and not unread.has_own_noun
    )


def _may_be_person(fact: StoredFact, unread: UnreadClause) -> bool:
    """Whether "she" or "they" could mean the fact's subject or its value."""
    is_named = fact.shape == "name" and not any(unread.context.lexicon.kinds(fact.tokens))
    return bool(fact.owner or fact.context & PEOPLE) or is_named or fact.relation.predicate == "pet"
