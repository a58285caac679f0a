"""What ties a remark to a stored fact at any distance: its value, its slot or its subject.

A long turn holds every sort of word, so there the sign must be plain, and in the clause that names the fact.
"""

from collections.abc import Sequence

from troth._reading.english import Parse
from troth._reading.english.clauses import SMALL_TALK, Clause
from troth._reading.english.context import Fact
from troth._reading.english.cues import Cue
from troth._reading.english.tokens import content
from troth._reading.english.wordlists import verbs

from . import signs
from .ellipsis import implied
from .remarks import Remark, is_lasting

_HAVING = verbs("holding") | {"be", "take", "do"}
_SHORT_TURN = 24
_OPENING_CLAUSES = 8


def doubted(sentences: Sequence[Sequence[Clause]], parse: Parse) -> list[list[Fact]]:
    """For each sentence's unread clauses, the facts that they may change."""
    context, found = parse.context, [list[Fact]() for _ in sentences]
    if not any(sentences):
        return found
    every = [clause for one in parse.sentences if not one.is_restated for clause in one.clauses]
    is_short = sum(len(clause.tokens) for clause in every) <= _SHORT_TURN
    remarks = [
        Remark(clause, number, clauses[index - 1] if index else None, context)
        for number, clauses in enumerate(sentences)
        for index, clause in enumerate(clauses)
        if signs.is_about_now(clause, context) and not _is_idle(clause)
    ]
    unplaced = [one for one in remarks if is_short and one.reports_change and one.is_elliptical]
    for remark in remarks:
        is_beside = any(other is not remark for other in unplaced)  # "The rent? Doubled."
        if is_beside or remark.has_a_sign:
            facts = remark.candidates()
            found[remark.sentence] += [fact for fact in facts if _is_tied(fact, remark, is_short, is_beside)]
    is_placed = any(
        one.displaced or one.unsettled or (one.is_restated and one.claims) for one in parse.sentences
    )
    if remarks and not (is_placed or any(found)):
        pronouns = list(signs.loose_pronouns(every[:_OPENING_CLAUSES]))
        for remark in remarks[:_OPENING_CLAUSES]:
            if is_short or (Cue.CORRECTION in remark.clause.cues and remark.clause in every[:2]):
                found[remark.sentence] += implied(remark, remarks, pronouns)
    return found


def _is_idle(clause: Clause) -> bool:
    tokens = signs.said_in(clause)
    is_small_talk = content(tokens) <= SMALL_TALK and not any(token.named for token in tokens)
    return is_small_talk and not (signs.denies(clause) or signs.hints_at_change(clause))


def _is_tied(fact: Fact, remark: Remark, is_short: bool, is_beside_a_change: bool) -> bool:
    names_owner = bool(fact.owner & remark.said)
    is_subject = bool(content(remark.subject) & (fact.words | fact.name | fact.owner))
    if remark.is_of_a_relative and not is_subject:
        return False
    changes = remark.changes(fact) or is_beside_a_change
    if remark.names_value(fact):
        return _changes_value(fact, remark, is_short, changes)
    is_anothers = any(token.named for token in remark.subject) and not (names_owner or remark.is_mine)
    if is_anothers or (fact.owner and not names_owner and fact not in remark.context.nearby):
        return False
    if remark.names_topic(fact) and (names_owner or remark.is_mine or is_short):
        return True
    is_listed = fact.known.many and not fact.relation.invented
    if remark.names_slot(fact) and not fact.relation.opposite:
        is_central = is_subject or not remark.subject or "new" in remark.said
        is_hinted = is_central and (remark.is_hinted or signs.denies(remark.clause))
        is_suggested = remark.offers(fact) or (is_short and (is_hinted or remark.offers_a_name(fact)))
        return changes or (is_suggested and not (is_listed or remark.is_story))
    is_moved = changes or (is_short and Cue.NOW in remark.clause.cues)
    if (
        is_moved
        and signs.offers_its_kind(fact, remark.clause, remark.context)
        and (is_short or remark.is_mine)
    ):
        is_a_daydream = Cue.WISH in remark.clause.cues and is_lasting(fact)
        return not is_a_daydream and (not is_listed or (remark.changes(fact) and not is_lasting(fact)))
    if fact.shape == "email" and is_moved and remark.offers(fact):
        return True
    offers = (is_moved or remark.is_hinted) and (remark.offers(fact) or remark.offers_a_name(fact))
    return names_owner and is_short and (remark.changes(fact) or offers)


def _changes_value(fact: Fact, remark: Remark, is_short: bool, changes: bool) -> bool:
    clause = remark.clause
    verb = clause.verb.verb if clause.verb else "be"
    is_denied = signs.denies(clause) or Cue.PAST in clause.cues
    if fact.relation.opposite:  # a taste is a common word, which comes up in all sorts of news
        return (is_denied and verb in fact.context) or (is_short and remark.is_mine and remark.changes(fact))
    is_denied = is_denied and verb in _HAVING | fact.context and (is_short or remark.is_mine)
    is_hinted = is_short and (remark.is_hinted or remark.offers(fact)) and not remark.object
    return changes or is_denied or is_hinted or remark.names_topic(fact)
