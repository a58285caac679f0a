"""Compares a reader's claims with a turn's sentences, and lists the sentences that they don't account for."""

from collections.abc import Iterator, Sequence

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Knowledge, Message
from troth._model.names import name_key, value_key, value_text
from troth._reading.english import Parse
from troth._reading.english.clauses import SMALL_TALK, Clause
from troth._reading.english.context import StoredFact
from troth._reading.english.cues import Cue
from troth._reading.english.reader import Sentence
from troth._reading.english.requests import requested_verb
from troth._reading.english.tokens import content, words_of
from troth._reading.english.wordlists import SPEAKERS
from troth._reading.replies import yes_or_no
from troth._text.matching import mentions
from troth._text.sentences import Range, overlaps

from . import signals
from .explicit import confirmed_facts, named_facts
from .implicit import implied_facts, reverted_facts
from .unread import UnreadClause

_MAX_DOUBTS = 200
_SHORT_TURN_TOKENS = 24
_OPENING_CLAUSES = 8
_QUESTION_ENDINGS = ("吗", "呢", "か", "？")


def find_leftovers(message: Message, claims: Sequence[Claim], knowledge: Knowledge) -> list[Leftover]:
    """The sentences that say more than the claims do, each with the facts that it may change.

    The claims may come from any reader, and `knowledge` is the space before they apply. With no claims, as
    for a turn that is waiting to be read, this lists every sentence that may state something.
    """
    return list(_leftovers(Parse(message, knowledge), claims))


def read_by_rules(message: Message, knowledge: Knowledge) -> Reading:
    """The English rules' claims and leftovers, from a single parse."""
    parse = Parse(message, knowledge)
    return Reading(parse.claims, list(_leftovers(parse, parse.claims)))


def _leftovers(parse: Parse, claims: Sequence[Claim]) -> Iterator[Leftover]:
    sure = [claim for claim in claims if not claim.hedged and claim.origin in (None, "direct")]
    settled = _settled_keys(sure, parse)
    extra = [claim for claim in sure if not any(_agree(claim, own) for own in parse.claims)]
    located = [(span, claim) for claim in extra if (span := _quote_span(parse.text, claim))]
    unread = [
        [clause for clause in sentence.unread if not _is_read(clause, sentence, located, parse.text)]
        for sentence in parse.sentences
    ]
    found: dict[Range, list[str]] = {}
    for sentence, clauses, facts in zip(parse.sentences, unread, _doubted(unread, parse), strict=True):
        facts = [*sentence.displaced, *sentence.doubted, *facts]
        about = [fact.known.id for fact in facts if fact.known.id and settled.isdisjoint(_keys(fact))]
        is_missed = claims is not parse.claims and not all(
            any(_agree(own, claim) for claim in claims) for own in sentence.claims
        )
        may_state = not sentence.is_restated and any(map(_may_state, clauses))
        if about or is_missed or sentence.is_partly_read or may_state:
            found.setdefault((sentence.start, sentence.end), []).extend(about)
    for (start, end), about in found.items():
        yield Leftover(parse.text[start:end], list(dict.fromkeys(about))[:_MAX_DOUBTS])


def _doubted(sentences: Sequence[Sequence[Clause]], parse: Parse) -> list[list[StoredFact]]:
    """For each sentence's unread clauses, the facts that they may change."""
    context, found = parse.context, [list[StoredFact]() for _ in sentences]
    every = [clause for one in parse.sentences if not one.is_restated for clause in one.clauses]
    is_short = sum(len(clause.tokens) for clause in every) <= _SHORT_TURN_TOKENS
    turn = [
        UnreadClause(clause, number, clauses[index - 1] if index else None, context, is_short)
        for number, clauses in enumerate(sentences)
        for index, clause in enumerate(clauses)
        if signals.is_about_now(clause, context) and not signals.is_small_talk(clause)
    ]
    for unread in turn:
        found[unread.sentence] += named_facts(unread, turn) + reverted_facts(unread)
    if found and context.questions and yes_or_no(parse.text):
        found[0] += confirmed_facts(context)
    is_explained = any(found) or any(
        one.displaced or one.doubted or (one.is_restated and one.claims) for one in parse.sentences
    )
    # A long turn has its own things to refer to, so only a correction at its start reaches back.
    opening = [
        unread
        for unread in turn[:_OPENING_CLAUSES]
        if is_short or (Cue.CORRECTION in unread.clause.cues and unread.clause in every[:2])
    ]
    if opening and not is_explained and not any(Cue.QUOTED in clause.cues for clause in every):
        pronouns = list(signals.unresolved_pronouns(every[:_OPENING_CLAUSES]))
        for unread in opening:
            found[unread.sentence] += implied_facts(unread, turn, pronouns)
    return found


def _settled_keys(claims: Sequence[Claim], parse: Parse) -> set[tuple[str, str, str]]:
    """The subject, predicate and item of all that the claims settle. An item of "" means the whole slot."""
    settled = set()
    for claim in claims:
        relation = parse.context.lexicon.relation(claim.predicate)
        values = [value_key(one) for one in (claim.value, claim.item, claim.replaces) if one is not None]
        is_item = claim.value is not None and (claim.op in ("add", "retract") or relation.many)
        for predicate in (claim.predicate, relation.predicate) if relation.slot else (claim.predicate,):
            settled |= {
                (name_key(claim.subject), name_key(predicate), key) for key in (values if is_item else [""])
            }
    return settled


def _keys(fact: StoredFact) -> list[tuple[str, str, str]]:
    return [(name_key(fact.subject), name_key(fact.known.predicate), key) for key in ("", *fact.keys)]


def _agree(one: Claim, other: Claim) -> bool:
    return one is other or (
        (one.op == "retract") == (other.op == "retract")
        and name_key(one.predicate) == name_key(other.predicate)
        and value_key(one.value) == value_key(other.value)
    )


def _quote_span(text: str, claim: Claim) -> Range | None:
    start = text.find(claim.quote) if claim.quote else -1
    return (start, start + len(claim.quote or "")) if start >= 0 else None


def _is_read(clause: Clause, sentence: Sentence, claims: list[tuple[Range, Claim]], text: str) -> bool:
    """A claim that quotes a whole sentence accounts only for the clause that contains its value."""
    whole = sentence.start, sentence.end
    span = whole if sentence.is_restated else (clause.tokens[0].start, clause.tokens[-1].end)
    for quoted, claim in claims:
        value = "" if claim.value is None else value_text(claim.value)
        if overlaps(quoted, span) and (
            mentions(text[slice(*span)], value) or not mentions(text[slice(*whole)], value)
        ):
            return True
    return False


def _may_state(clause: Clause) -> bool:
    """False for small talk, and for a question or a task that says nothing of the speaker."""
    if clause.cues & {Cue.ASKED, Cue.TASK}:
        text = words_of(clause.tokens)
        return requested_verb(clause) is not None or not SPEAKERS.isdisjoint(text) or "i" in text[3:]
    if clause.tokens[-1].word.endswith(_QUESTION_ENDINGS):
        return False
    has_substance = content(token for token in clause.words if token.word not in SMALL_TALK) - SMALL_TALK
    has_name = any(token.named and not token.text.isupper() for token in clause.words[1:])
    return bool(has_substance or has_name or clause.cues & {Cue.CORRECTION, Cue.ENDED})
