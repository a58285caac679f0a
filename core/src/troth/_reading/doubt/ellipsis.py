"""What a pronoun, or a change that leaves out what changed, may be about.

It reaches only what the assistant has just asked about, or what this conversation's last few turns stated.
"""

from troth._reading.english.clauses import Clause
from troth._reading.english.context import Fact
from troth._reading.english.cues import REPAIRS, Cue
from troth._reading.english.tokens import content, words_of
from troth._reading.english.wordlists import PEOPLE, SPEAKERS

from . import signs
from .remarks import GENERIC, Remark, is_lasting


def implied(remark: Remark, turn: list[Remark], pronouns: list[tuple[Clause, bool]]) -> list[Fact]:
    """`pronouns` are the turn's loose ones, each with whether it may be a person."""
    clause, context = remark.clause, remark.context
    if any(one.is_of_a_relative for one in turn[: turn.index(remark) + 1]):
        return []
    if context.questions and not (context.asked_about or remark.reports_change):
        return []  # it answers a question about something else
    nearby = context.asked_about or [fact for fact in context.nearby if not fact.relation.opposite]
    persons = [is_person for pointing, is_person in pronouns if pointing is clause]
    is_curt = len(content(remark.tokens)) <= 2 and not signs.is_feedback(clause)
    is_news = remark.reports_change or signs.has_happened(clause)
    is_news = is_news or (is_curt and (remark.is_hinted or signs.denies(clause)))
    is_corrected = Cue.CORRECTION in clause.cues and not (
        "meant" in words_of(clause.tokens) and remark.has_a_noun
    )
    is_anothers_doing = all(persons) and bool(remark.subject) and remark.has_a_noun  # "they closed the road"
    leans = (
        is_corrected
        or (bool(persons) and is_news and not is_anothers_doing)
        or (remark.reports_change and remark.is_elliptical)
    )

    if found := _by_new_value(remark, turn, nearby, leans):
        return found
    touched = [fact for fact in nearby if remark.said & (fact.context - fact.words - GENERIC)]
    if touched and (is_news or signs.denies(clause)) and not remark.object:
        return touched
    is_of_people = bool(persons) and all(persons)
    fitting = [fact for fact in nearby if not is_of_people or _may_be_somebody(fact, remark)] if leans else []
    is_pointed = is_corrected or is_of_people or (bool(persons) and remark.reports_change)
    latest = context.last + context.asked_about if is_pointed else []
    return [fact for fact in fitting if not is_lasting(fact) or fact in latest]


def _by_new_value(remark: Remark, turn: list[Remark], facts: list[Fact], leans: bool) -> list[Fact]:
    """Those whose place a price, a code or a name in the remark could take."""
    cues = remark.clause.cues
    if not leans and (remark.is_story or Cue.ALSO in cues):
        return []
    is_changing = any(one.reports_change and not one.object for one in turn)
    is_marked = leans or is_changing or bool(cues & {Cue.NOW, *REPAIRS})
    has_own_subject = bool(SPEAKERS.intersection(words_of(remark.subject[:1])))
    if offered := [
        f for f in facts if remark.offers(f) and (is_marked or not (is_lasting(f) or has_own_subject))
    ]:
        return offered
    is_repair = bool(cues & REPAIRS) and not remark.subject
    if not (
        leans
        or is_repair
        or (is_changing and not remark.object)
        or (Cue.NOW in cues and remark.is_elliptical)
    ):
        return []
    named = [fact for fact in facts if remark.offers_a_name(fact) and (is_repair or not is_lasting(fact))]
    return [fact for fact in named if leans or is_repair or not fact.context & PEOPLE]


def _may_be_somebody(fact: Fact, remark: Remark) -> bool:
    """Whether "she" or "they" could be its subject or its value."""
    is_named = fact.shape == "name" and not any(remark.context.lexicon.kinds(fact.tokens))
    return bool(fact.owner or fact.context & PEOPLE) or is_named or fact.relation.predicate == "pet"
