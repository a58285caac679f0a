"""Whether a user may have said that a slot holds a value, though no reader made a fact of it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from troth._engine.reader_context import message_for
from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.enums import Origin
from troth._model.names import OWNER, name_key, value_text
from troth._reading.replies import question_of, yes_or_no
from troth._reading.spelling import misspellings
from troth._recall.index import RecallIndex, index_of
from troth._recall.retired import without_amount
from troth._rules.known_values import names_the_same
from troth._state.view import View
from troth._text.matching import mentions, occurrences
from troth._text.sentences import Range, overlaps, sentences
from troth._text.terms import key_terms

_NEARBY_TURNS = 6
# Only ways of asking to be given a thing. Any other order may be a warning: "Avoid ibuprofen".
_ASKS_FOR = re.compile(
    r"""(?:please,?\ )?(?:prescribe|order|refill|renew|start|give|get|send|buy|book
        |(?:i|we)(?:\ need|\ want|\ would\ like|['’]d\ like))
        (?:\ (?:me|us|him|her|them|on|some|more|an?|the|my))*\ """,
    re.VERBOSE | re.IGNORECASE,
)
_AFTER_A_REQUEST = re.compile(r"(?i)(?: \d\S*(?: ?[a-z]{1,3}\b)?)?(?: for [\w ]{1,30})?(?:,? please)?[.!]?")
_BESIDES = re.compile(r"(?i)\b(?:besides|other than|apart from|aside from|except|in addition to)\b([^.?!]*)")


def may_hold(view: View, subject: str, predicate: str, value: Any) -> bool:
    """True if a turn names the value in words that gave no claim, and nothing has settled that since."""
    search, record = _MentionSearch(view, subject, predicate, value), view.state.record(subject, predicate)
    settled = max(
        (when for claim in (record.claims if record else ()) if (when := search.settles(claim))), default=None
    )
    return any(
        settled is None or (turn.said_at, turn.position) > settled for turn in search.turns(index_of(view))
    )


class _MentionSearch:
    def __init__(self, view: View, subject: str, predicate: str, value: Any) -> None:
        self._view, self._subject = view, subject
        slot, known_values = view.rules.slot(predicate), view.rules.known_values(predicate)
        bare = without_amount(value) or value_text(value)
        self._names = {bare, *(known_values.names_of(known_values.canonical(bare)) if known_values else ())}
        self._is_the_subject = names_the_same(subject, bare)
        self._cues = [
            set(key_terms(name)) for name in (predicate, *((*slot.aliases, *slot.cues) if slot else ()))
        ]

    def settles(self, claim: ClaimEntry) -> tuple[int, int] | None:
        """When a claim of this very value took effect, such as its ending, or was ruled on."""
        state = self._view.state
        if claim.erased or claim.position in state.undone or not self._is_about_it(claim):
            return None
        if ruling := state.approvals.get(claim.position) or state.dismissals.get(claim.position):
            return None if ruling.verb == "lapse" else (ruling.recorded_at, ruling.position)
        counts = claim.origin is Origin.DIRECT and not (
            claim.is_held or state.record_of(claim).is_distrusted(claim)
        )
        return (claim.said_at, claim.position) if counts else None

    def turns(self, index: RecallIndex) -> Iterator[MessageEntry]:
        for turn, name in self._mentions(index):
            if turn.role == "user":
                if self._counts(turn) and self._states(turn, name):
                    yield turn
            elif (reply := _reply_to(turn, index)) and self._counts(reply) and self._agrees(reply, name):
                yield reply

    def _mentions(self, index: RecallIndex) -> Iterator[tuple[MessageEntry, str]]:
        """Each turn that names the value, with its spelling. A misspelling needs the slot named too."""
        for name in self._names:
            yield from ((turn, name) for turn in _turns_with(key_terms(name), index))
        for turn in dict.fromkeys(turn for cue in self._cues for turn in _turns_with([*cue], index)):
            for one in filter(None, (turn, None if turn.role == "user" else _reply_to(turn, index))):
                yield from ((one, word) for name in self._names for word in misspellings(name, one.text))

    def _counts(self, turn: MessageEntry) -> bool:
        """Whether it's a person's word, and may be about the subject."""
        view = self._view
        if turn.origin is not Origin.DIRECT or turn.said_at > view.instant or not view.is_active(turn):
            return False
        if name_key(self._subject) == OWNER:
            return not turn.guest or any(mentions(turn.text, name) for name in view.state.speakers)
        own = set(key_terms(self._subject)) - {OWNER}
        nearby = (*view.state.turns_before(turn, _NEARBY_TURNS), turn)
        return any(not own.isdisjoint(key_terms(f"{one.speaker or ''} {one.text}")) for one in nearby)

    def _states(self, turn: MessageEntry, name: str) -> bool:
        """A request for the thing itself is no sign, unless it names the slot too."""
        state = self._view.state
        unread = [(note.start, note.end) for note in state.notes.get(turn.position, ())]
        read = [claim for claim in state.read_from.get(turn.position, ()) if isinstance(claim, ClaimEntry)]
        is_asked = self._names_the_slot(question_of(message_for(self._view, turn)))
        for span in sentences(turn.text):
            sentence = turn.text[slice(*span)]
            if mentions(sentence, name):
                is_read = any(self._is_about_it(claim) and _quotes(claim, span) for claim in read)
                is_tied = self._names_the_slot(sentence) or is_asked
                is_left = any(overlaps(span, one) for one in unread) or turn.position in state.unread
                is_left = is_left and not (self._is_the_subject or _asks_for(sentence, name))
                if is_left or (is_tied and not (is_read and self._is_anothers(read, span))):
                    return True
        return False

    def _agrees(self, reply: MessageEntry, name: str) -> bool:
        """The assistant named the value and the slot, and the user didn't say no."""
        said = message_for(self._view, reply).assistant or ""
        nearby = " ".join(turn.text for turn in self._view.state.turns_before(reply, 3))
        answer = yes_or_no(reply.text)
        is_accepted = answer is True or (answer is None and "?" in said)
        # "Any allergies besides penicillin?" takes that one as given, whatever the answer.
        is_accepted = is_accepted or any(mentions(rest, name) for rest in _BESIDES.findall(said))
        return (
            mentions(said, name)
            and is_accepted
            and (self._names_the_slot(said) or (answer is True and self._names_the_slot(nearby)))
        )

    def _is_anothers(self, read: list[ClaimEntry], span: Range) -> bool:
        return all(
            name_key(claim.subject) != name_key(self._subject) for claim in read if _quotes(claim, span)
        )

    def _is_about_it(self, claim: ClaimEntry) -> bool:
        named = (one for one in (claim.value, claim.item, claim.replaces) if one is not None)
        return any(names_the_same(one, name) for one in named for name in self._names)

    def _names_the_slot(self, text: str) -> bool:
        said = set(key_terms(text))
        return any(cue and cue <= said for cue in self._cues)


def _turns_with(terms: Sequence[str], index: RecallIndex) -> Iterator[MessageEntry]:
    found = index.bm25.newest(terms) if terms else ()
    return (turn for turn in found if isinstance(turn, MessageEntry) and turn.kind == "message")


def _reply_to(turn: MessageEntry, index: RecallIndex) -> MessageEntry | None:
    return next((one for step, one in index.turns.around(turn, 3) if step > 0 and one.role == "user"), None)


def _asks_for(sentence: str, name: str) -> bool:
    """Whether that's all it does."""
    return any(
        _ASKS_FOR.fullmatch(sentence, 0, start) and _AFTER_A_REQUEST.fullmatch(sentence, end)
        for start, end in occurrences(name, sentence)
    )


def _quotes(claim: ClaimEntry, span: Range) -> bool:
    return claim.quote is not None and overlaps((claim.quote[1], claim.quote[2]), span)
