"""Doubts about facts that a clause names, by value, slot or subject, however long ago they were stated.

A long turn contains every sort of word, so there the signal must be plain, and in the same clause.
"""

from troth._model.names import OWNER
from troth._reading.english.answers import in_first_person
from troth._reading.english.context import Context, StoredFact
from troth._reading.english.cues import Cue
from troth._reading.english.modality import marked_clauses
from troth._reading.english.tokens import tokenize, words_of
from troth._reading.english.values import is_drug, shape
from troth._reading.english.verb_groups import ALTERING
from troth._reading.english.wordlists import BE, DO, HAVE, PEOPLE, verbs, words

from . import rivals, signals
from .unread import UnreadClause, is_lasting

_HAVING = verbs("holding") | {"be", "take", "do"}
_PERSONS = PEOPLE | words("nouns.offices", "nouns.carers")


def named_facts(unread: UnreadClause, turn: list[UnreadClause]) -> list[StoredFact]:
    """The facts that this clause of the turn names, and may change."""
    is_beside_change = unread.in_short_turn and any(  # "The rent? Doubled."
        other is not unread and other.reports_change and other.is_elliptical for other in turn
    )
    if not (is_beside_change or _has_signal(unread)):
        return []
    return [fact for fact in _candidates(unread) if _may_change(fact, unread, is_beside_change)]


def confirmed_facts(context: Context) -> list[StoredFact]:
    """For a turn that says yes: the facts changed in the assistant's question, "Have you moved to Oslo?"."""
    question = context.questions[-1]
    if question[0].word not in BE | DO | HAVE or "still" in words_of(question):
        return []
    is_about_the_user = words_of(question[1:2]) in (["you"], ["your"])
    has_change_verb = any(token.stem in ALTERING for token in question)
    found = []
    for clause in marked_clauses(tokenize(in_first_person(question[1:])), context.lexicon):
        if has_change_verb or (is_about_the_user and Cue.NOW in clause.cues):
            asked = UnreadClause(clause, 0, None, context, in_short_turn=True)
            found += [fact for fact in _candidates(asked) if asked.has_rival(fact) and not _is_list(fact)]
    return found


def _has_signal(unread: UnreadClause) -> bool:
    """A cheap test that spares most clauses a search."""
    clause = unread.clause
    if unread.reports_change or unread.topics or Cue.PAST in clause.cues or unread.is_denial:
        return True
    if not unread.in_short_turn:
        return (
            clause.when is not None
            or any(not token.word.isalpha() for token in unread.tokens if token.is_word)
            or any(unread.context.lexicon.kinds(unread.tokens))
        )
    is_specific = unread.says_another or shape(unread.tokens) != "word" or clause.when is not None
    return is_specific or unread.is_hinted or signals.calls_it_ended(clause) or signals.may_be_idiom(clause)


def _candidates(unread: UnreadClause) -> list[StoredFact]:
    """The stored facts that share a word, a kind of value or a topic with the clause."""
    context, lexicon, tokens = unread.context, unread.context.lexicon, unread.tokens
    slots = {kind.predicate for _, _, kind in lexicon.kinds(tokens)}
    slots |= {relation.predicate for token in tokens if (relation := lexicon.named([token]))}
    slots |= {"medication"} if any(map(is_drug, tokens)) else set()
    slots |= {"email"} if shape(tokens) == "email" else set()
    facts = context.matching(tokens) + context.matching(tokenize(" ".join(sorted(unread.topics))))
    facts += context.nearby if unread.in_short_turn or slots or unread.topics else []
    for predicate in sorted(slots | unread.topics):
        facts += context.stored(OWNER, predicate)
    return [fact for fact in dict.fromkeys(facts) if fact.known.id]


def _may_change(fact: StoredFact, unread: UnreadClause, is_beside_change: bool) -> bool:
    is_short, clause = unread.in_short_turn, unread.clause
    if unread.is_of_a_relative and not unread.is_subject(fact.words | fact.name | fact.owner):
        return False
    changes = unread.changes(fact) or is_beside_change
    if unread.names_value(fact):
        # "Zappa died in Berlin" changes nothing about the capital of Germany.
        is_aside = fact.owner and unread.is_about_another(fact)
        return not is_aside and _changes_value(fact, unread, changes)
    names_owner = unread.names_subject(fact)
    if unread.is_about_another(fact) or (
        fact.owner and not names_owner and fact not in unread.context.nearby
    ):
        return False
    if unread.names_topic(fact) and (names_owner or unread.is_mine or is_short):
        return True
    if unread.names_slot(fact) and not fact.relation.opposite:
        return changes or _suggests_new_value(fact, unread)
    is_moved = changes or (is_short and Cue.NOW in clause.cues)
    if is_moved and (is_short or unread.is_mine) and rivals.has_same_kind(fact, clause, unread.context):
        is_daydream = (Cue.WISH in clause.cues or "lets" in words_of(clause.words[:1])) and is_lasting(fact)
        return not is_daydream and (not _is_list(fact) or (unread.changes(fact) and not is_lasting(fact)))
    if fact.shape == "email" and is_moved and unread.has_rival(fact):
        return True
    has_named_subject = any(token.named for token in unread.subject)
    if not (names_owner and is_short and (unread.is_subject(fact.owner) or not has_named_subject)):
        return False
    has_rival = (is_moved or unread.is_hinted) and (unread.has_rival(fact) or unread.has_rival_name(fact))
    return unread.changes(fact) or has_rival


def _suggests_new_value(fact: StoredFact, unread: UnreadClause) -> bool:
    """For a clause that names the fact's slot, but has no verb of change."""
    if _is_list(fact) or unread.is_story:
        return False
    is_central = not unread.subject or unread.says_another or unread.is_subject(fact.name | fact.owner)
    is_hinted = is_central and (
        unread.is_hinted or unread.says_another or unread.is_denial or signals.calls_it_ended(unread.clause)
    )
    return unread.has_rival(fact) or (unread.in_short_turn and (is_hinted or unread.has_rival_name(fact)))


def _changes_value(fact: StoredFact, unread: UnreadClause, changes: bool) -> bool:
    """For a clause that names the fact's value."""
    clause, is_short = unread.clause, unread.in_short_turn
    verb = clause.verb.verb if clause.verb else "be"
    is_denied = signals.denies(clause) or Cue.PAST in clause.cues
    if fact.relation.opposite:  # a like or a dislike is a common word, which comes up in all sorts of news
        return (is_denied and verb in fact.context) or (is_short and unread.is_mine and unread.changes(fact))
    if changes or unread.names_topic(fact) or signals.denies_in_another_language(clause):
        return True
    if is_denied and (is_short or unread.is_mine) and verb in _HAVING | fact.context:
        return True
    if not is_short:
        return False
    if unread.is_subject(fact.words):
        # A person may really be "in the garden", but a city or a tool is "in the bin" only as an idiom.
        is_person = not _PERSONS.isdisjoint(fact.context)
        if signals.calls_it_ended(clause) or (signals.may_be_idiom(clause) and not is_person):
            return True
    return signals.is_lapse(clause) or ((unread.is_hinted or unread.has_rival(fact)) and not unread.object)


def _is_list(fact: StoredFact) -> bool:
    return fact.known.many and not fact.relation.invented
