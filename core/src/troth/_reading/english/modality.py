"""Marks each clause as a statement, a question or an order, and spreads cues between clauses."""

from itertools import pairwise

from .clauses import CONDITIONS, PRESUPPOSING, QUESTION_WORDS, SUBORDINATING, Clause, clauses
from .cues import HEDGES, REPAIRS, Cue
from .lexicon import Lexicon
from .tokens import Phrase, content, words_of
from .wordlists import AUXILIARIES, DETERMINERS, SUBJECT_PRONOUNS, verbs

_TASKS = verbs("task")
_TELEGRAPHIC = verbs("telegraphic")
_CONTRAST_LINKS = frozenset(["but", "however", "though", "although", "yet", ";", "-", "—", "–"])
_POLITE_CONDITIONS = frozenset(["matter", "help", "relevant", "useful"])
_TAG_WORDS = frozenset(["right", "correct", "true", "what", "so", "wrong"])
_ASKED_SUBJECTS = SUBJECT_PRONOUNS | DETERMINERS - {"a", "an"} | {"there", "that", "this"}


def marked_clauses(sentence: Phrase, lexicon: Lexicon) -> list[Clause]:
    found = clauses(sentence, lexicon)
    _mark_questions(found, has_mark=any(token.word in ("?", "؟") for token in sentence[-3:]))
    for before, clause in pairwise([Clause(), *found]):
        if Cue.ASKED not in clause.cues and _is_imperative(clause, before):
            clause.cues |= {Cue.ORDERED, Cue.TASK} if clause.words[0].word in _TASKS else {Cue.ORDERED}
    _spread_cues(found)
    return found


def carry_cues(before: list[Clause], after: list[Clause]) -> None:
    """ "Just kidding" undoes the sentence before it, and "My mistake" marks the next as a correction."""
    if len(after) == 1 and not content(after[0].words):
        for clause in before:
            clause.cues |= after[0].cues & HEDGES
    goes_on = bool(after) and words_of(after[0].words[:1]) == ["it"]  # "I misread the tag. It is 12."
    if before and (goes_on or not content(before[-1].words)):
        for clause in after:
            clause.cues |= before[-1].cues & REPAIRS


def _mark_questions(found: list[Clause], *, has_mark: bool) -> None:
    asking = {clause for clause in found if _is_question(clause) and (has_mark or not _omits_subject(clause))}
    first = next((clause for clause in found if clause in asking), None)
    # With no question word, or only a check such as "didn't we?", the statement itself is in question.
    is_asking = has_mark and (first is None or first.link == "or" or _is_tag_question(first))
    for clause in found:
        goes_on = is_asking and (has_mark or clause.link not in (",", "-", "—", ";", "but", "so"))
        is_asking = clause in asking or goes_on
        if clause in asking or (goes_on and clause.link not in PRESUPPOSING):
            clause.cues.add(Cue.ASKED)


def _omits_subject(clause: Clause) -> bool:
    """ "Did my last shift" only leaves out "I"."""
    return words_of(clause.tokens[:2]) in (["did", "my"], ["did", "our"])


def _is_tag_question(clause: Clause) -> bool:
    text = words_of(clause.tokens[:4])
    is_tag = len(clause.tokens) <= 4 and not content(clause.words)
    return text[0] in AUXILIARIES and (
        is_tag or (text[1:2] == ["that"] and not _TAG_WORDS.isdisjoint(text[2:3]))
    )


def _is_question(clause: Clause) -> bool:
    """Whether it opens with a question word, or with an auxiliary before its subject."""
    start = [
        token for token in clause.tokens[:6] if token.word not in ("not", "please", "so", "also", "hey", "ok")
    ]
    first, second = [*words_of(start), "", ""][:2]
    if first in QUESTION_WORDS or first == "any":
        return True
    if first not in AUXILIARIES or start[0].named:
        return False
    if first in ("have", "has", "had", "am") or clause.link in ("and", "but", "which", "who"):
        return second in SUBJECT_PRONOUNS or second == "there"  # "…and has a dog" only leaves out its subject
    return second in _ASKED_SUBJECTS or (len(start) > 1 and start[1].named)


def _is_imperative(clause: Clause, before: Clause) -> bool:
    group, text = clause.verb, words_of(clause.words)
    shares_a_subject = (
        before.verb and clause.link in ("and", "or", "but", "then") and Cue.ORDERED not in before.cues
    )
    if group is None or group.start or shares_a_subject or Cue.CORRECTION in clause.cues:
        return False
    if text[:2] == ["call", "me"]:
        return not clause.words[-1].named
    is_base_form = group.tense == "base" or text[0] == group.verb  # "set" is its own past
    return "please" in words_of(clause.tokens) or (
        is_base_form and group.verb not in _TELEGRAPHIC and ":" not in text
    )


def _spread_cues(found: list[Clause]) -> None:
    """A hedge, a tense or a condition often reaches past its own clause."""
    everywhere = {cue for clause in found for cue in _mark_dependence(clause)}
    is_conditional = any(c.link in CONDITIONS and not content(c.words) & _POLITE_CONDITIONS for c in found)
    for before, clause in pairwise([Clause(), *found]):
        clause.is_conditional = is_conditional
        clause.cues |= everywhere | before.cues & REPAIRS
        if clause.link == "and" and Cue.ORDERED in before.cues and {"i", "we"} & set(words_of(before.words)):
            clause.cues.add(Cue.UNREAL)  # "tell her I'm busy and I moved" is all dictated
        has_subject = clause.verb is not None and clause.verb.start > 0
        if clause.link in _CONTRAST_LINKS or Cue.NOW in clause.cues:
            continue
        if clause.link in ("and", "or", "then", "that", "so") or not has_subject:
            clause.cues |= before.cues & (HEDGES | {Cue.PAST, Cue.FUTURE})
        if clause.link in ("and", "then") and not has_subject:
            clause.when = clause.when or before.when


def _mark_dependence(clause: Clause) -> set[Cue]:
    """Marks a clause that states nothing by itself. Returns the cues that it gives the whole sentence."""
    is_sequel = (
        clause.link == "then" and clause.verb and clause.verb.tense != "past" and Cue.NOW not in clause.cues
    )
    if clause.link in SUBORDINATING or is_sequel:
        clause.cues.add(Cue.ASIDE)
    if Cue.ASKED in clause.cues:
        return set()
    if clause.link in CONDITIONS:
        clause.cues.add(Cue.UNREAL)
        return set() if content(clause.words) & _POLITE_CONDITIONS else {Cue.UNREAL}
    if clause.link in ("when", "whenever", "once", "until"):
        return {Cue.PARTIAL}
    return set() if content(clause.words) or Cue.ASIDE in clause.cues else clause.cues & HEDGES
