"""Sets a reader's claims against a turn's sentences, and lists those that they don't account for."""

from collections.abc import Iterator, Sequence

from troth._model.claims import Claim, Leftover, Reading
from troth._model.knowledge import Knowledge, Message
from troth._model.names import name_key, value_key, value_text
from troth._reading.english import Parse
from troth._reading.english.clauses import SMALL_TALK, Clause
from troth._reading.english.context import Fact
from troth._reading.english.cues import Cue
from troth._reading.english.reader import Sentence
from troth._reading.english.requests import requested_verb
from troth._reading.english.tokens import content, words_of
from troth._reading.english.wordlists import SPEAKERS
from troth._text.matching import mentions
from troth._text.sentences import Range, overlaps

from .ties import doubted

_MOST_DOUBTS = 200
_QUESTION_ENDINGS = ("吗", "呢", "か", "？")


def leftovers(message: Message, claims: Sequence[Claim], knowledge: Knowledge) -> list[Leftover]:
    """The sentences that say more than the claims do, each with the facts that it may change.

    The claims may be any reader's, and `knowledge` is the space before they apply. With none, it lists
    every sentence that may state something, as for a turn that is waiting to be read.
    """
    return list(_leftovers(Parse(message, knowledge), claims))


def read_by_rules(message: Message, knowledge: Knowledge) -> Reading:
    """The English rules' claims with their `leftovers`, for the price of one parse."""
    parse = Parse(message, knowledge)
    return Reading(parse.claims, list(_leftovers(parse, parse.claims)))


def _leftovers(parse: Parse, claims: Sequence[Claim]) -> Iterator[Leftover]:
    sure = [claim for claim in claims if not claim.hedged and claim.origin in (None, "direct")]
    named = _named_by(sure, parse)
    beyond = [claim for claim in sure if not any(_agree(claim, own) for own in parse.claims)]
    located = [(at, claim) for claim in beyond if (at := _span(parse.text, claim))]
    open_clauses = [
        [clause for clause in sentence.unread if not _is_read(clause, sentence, located, parse.text)]
        for sentence in parse.sentences
    ]
    found: dict[Range, list[str]] = {}
    for sentence, clauses, facts in zip(
        parse.sentences, open_clauses, doubted(open_clauses, parse), strict=True
    ):
        facts = [*sentence.displaced, *sentence.unsettled, *facts]
        about = [fact.known.id for fact in facts if fact.known.id and named.isdisjoint(_keys(fact))]
        is_missed = claims is not parse.claims and not all(
            any(_agree(own, claim) for claim in claims) for own in sentence.claims
        )
        if (
            about
            or is_missed
            or sentence.says_more
            or (not sentence.is_restated and any(map(_may_state, clauses)))
        ):
            found.setdefault((sentence.start, sentence.end), []).extend(about)
    for (start, end), about in found.items():
        yield Leftover(parse.text[start:end], list(dict.fromkeys(about))[:_MOST_DOUBTS])


def _named_by(claims: Sequence[Claim], parse: Parse) -> set[tuple[str, str, str]]:
    """The slots and the items that the claims settle. "" stands for all that a slot holds."""
    named = set()
    for claim in claims:
        relation = parse.context.lexicon.relation(claim.predicate)
        values = [value_key(one) for one in (claim.value, claim.item, claim.replaces) if one is not None]
        is_item = claim.value is not None and (claim.op in ("add", "retract") or relation.many)
        for predicate in (claim.predicate, relation.predicate) if relation.slot else (claim.predicate,):
            named |= {
                (name_key(claim.subject), name_key(predicate), key) for key in (values if is_item else [""])
            }
    return named


def _keys(fact: Fact) -> list[tuple[str, str, str]]:
    return [(name_key(fact.subject), name_key(fact.known.predicate), key) for key in ("", *fact.keys)]


def _agree(one: Claim, other: Claim) -> bool:
    return one is other or (
        (one.op == "retract") == (other.op == "retract")
        and name_key(one.predicate) == name_key(other.predicate)
        and value_key(one.value) == value_key(other.value)
    )


def _span(text: str, claim: Claim) -> Range | None:
    start = text.find(claim.quote) if claim.quote else -1
    return (start, start + len(claim.quote or "")) if start >= 0 else None


def _is_read(clause: Clause, sentence: Sentence, claims: list[tuple[Range, Claim]], text: str) -> bool:
    """A claim that quotes a whole sentence accounts only for the clause that holds its value."""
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
