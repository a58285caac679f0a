"""Decides which parts of a turn a model may see, and with what warning. Every recalled turn passes here."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from troth._model import requests
from troth._model.entries import ClaimEntry, MessageEntry, SkipEntry, Why
from troth._model.enums import State
from troth._recall.index import RecallIndex, SlotItem
from troth._recall.queries import CHAT_TERMS
from troth._recall.retired import LONG_AGO, RetiredMention, RetiredValues, Stance, turn_tag
from troth._recall.turn_index import said
from troth._state.filters import TurnMatcher
from troth._state.view import View
from troth._text.matching import mentions
from troth._text.redaction import MASK
from troth._text.sentences import Range, overlaps, sentences
from troth._text.terms import key_terms, terms

_SECOND_PERSON = re.compile(r"\byou(?:rs?)?\b", re.IGNORECASE)
_LINE_OF_A_BLOCK = re.compile(
    r"^\W*\S.{0,160} / \S.{0,80}(?: = .* \(since |: (?:CONTESTED|PENDING|NOT YET))", re.MULTILINE
)
_MAX_ECHO_LENGTH = 40  # terms
_MAX_SENTENCE_LENGTH = 4000
_MAX_CACHED = 4096
_SHORT_ANSWER = 2  # terms


class Visible(NamedTuple):
    hidden: list[Range]
    marks: list[tuple[Range, str]]
    """Warnings that go with the turn if that range of it is shown."""


class Visibility:
    """Caches its answers for the length of one recall."""

    def __init__(
        self, view: View, index: RecallIndex, request: requests.RecallQuery, wanted: TurnMatcher
    ) -> None:
        self._view, self._index, self._wanted = view, index, wanted
        self._history = request.history
        self._known: dict[MessageEntry, Visible | None] = {}

    def of(self, turn: MessageEntry) -> Visible | None:
        """None if nothing of it may be shown, whatever is asked."""
        if turn not in self._known:
            view = self._view
            counts = turn.said_at <= view.instant and view.is_active(turn) and self._wanted.is_kept(turn)
            self._known[turn] = self._visible(turn) if counts and turn in self._index.bm25 else None
        return self._known[turn]

    def text_of(self, turn: MessageEntry) -> str:
        visible = self.of(turn)
        ends = [0, *(end for span in visible.hidden for end in span), len(turn.text)] if visible else []
        return "\n".join(turn.text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))

    def question_for(self, turn: MessageEntry) -> MessageEntry | None:
        """If the turn is a short answer, the question that it answers."""
        before = next((other for step, other in self._index.turns.around(turn, 1) if step < 0), None)
        if before is None or (before.role, before.speaker) == (turn.role, turn.speaker):
            return None
        length = self._index.length(turn)
        is_asked = "?" in before.text[-200:] or "？" in before.text[-200:]
        return before if length <= (3 * _SHORT_ANSWER if is_asked else 0) else None

    def _visible(self, turn: MessageEntry) -> Visible | None:
        hidden, marks = [(start, end) for start, end in turn.withheld], []
        for span, state in self._withheld_ranges(turn):
            if state is State.PENDING:
                marks.append((span, "not applied: it waits for approval"))
            else:
                hidden.append(span)
                if state is State.REJECTED:
                    marks.append(((0, len(turn.text)), "a change that it proposed was rejected"))
        if turn.role != "user":
            hidden += (
                [match.span() for match in _LINE_OF_A_BLOCK.finditer(turn.text)] if " / " in turn.text else []
            )
            if turn.role == "assistant" and self._is_an_echo(turn):
                return None
        for span, mention in retired_mentions(self._view, self._index, turn):
            if mention.stance is Stance.STATES and not self._history:
                hidden.append(span)
            else:
                marks.append((span, f"said before {mention.label} changed"))
        if hidden or MASK in turn.text:
            spans = sentences(turn.text.replace(MASK, "\n"))
            hidden = _covering(spans, hidden)
            if not any(key_terms(turn.text[slice(*span)]) for span in {*spans}.difference(hidden)):
                return None
        if self._index.length(turn) <= _SHORT_ANSWER and (question := self.question_for(turn)):
            asked = self._visible_question(question)
            if asked is None and self._index.length(turn) == 0:
                return None
        return Visible(hidden, marks)

    def _visible_question(self, question: MessageEntry) -> Visible | None:
        """None if its last sentence, which asks, is left out."""
        if self._index.length(question) == 0:
            return Visible([], [])
        visible = self.of(question)
        end = len(question.text.rstrip())
        return None if visible is None or any(span[1] >= end for span in visible.hidden) else visible

    def _withheld_ranges(self, turn: MessageEntry) -> Iterator[tuple[Range, State]]:
        """The words that were archived, or that gave a claim which was refused or held."""
        view, state = self._view, self._view.state
        for note in state.notes[turn.position] if state.archivings else ():
            if not view.is_active(turn, note.start):
                yield (note.start, note.end), State.ARCHIVED
        claims = self._index.quoting.get(turn.position, ())
        for claim in claims:
            if claim.quote and (standing := _unless_applied(view, claim)):
                yield (claim.quote[1], claim.quote[2]), standing
        for skip in state.read_from.get(turn.position, ()):
            if isinstance(skip, SkipEntry) and skip.why is Why.REFUSED:
                if skip.quote:
                    yield (skip.quote[0], skip.quote[1]), State.QUARANTINED
                else:  # format 1 didn't record the refused words, so hide all that can't be accounted for
                    others = [(note.start, note.end) for note in state.notes[turn.position]]
                    others += [(claim.quote[1], claim.quote[2]) for claim in claims if claim.quote]
                    spans = sentences(turn.text)
                    yield from ((span, State.QUARANTINED) for span in {*spans} - {*_covering(spans, others)})

    def _is_an_echo(self, reply: MessageEntry) -> bool:
        """Whether a reply only repeats what is already in memory."""
        bm25 = self._index.bm25
        if self._index.length(reply) > _MAX_ECHO_LENGTH or not _SECOND_PERSON.search(reply.text):
            return False
        stated = (
            text for span in sentences(reply.text) if not (text := reply.text[slice(*span)]).endswith("?")
        )
        own = set(key_terms(" ".join(stated))) - CHAT_TERMS
        if not own or ("?" in reply.text and {*key_terms(reply.text)} - CHAT_TERMS - own):
            return False
        if any(bm25.count(term) < 2 for term in own):
            return False
        for key in bm25.search(bm25.weights(dict.fromkeys(own, 1.0)), 6):
            if isinstance(key, SlotItem) or (
                key.role == "user" and key.position < reply.position and "?" not in key.text
            ):
                own.difference_update(bm25.terms(key))
        return not own


def retired_mentions(
    view: View, index: RecallIndex, turn: MessageEntry
) -> list[tuple[Range, RetiredMention]]:
    """The sentences that name a retired value. The answer is cached until one of those values changes."""
    retired, bm25 = index.retired, index.bm25
    if not (retired and turn in bm25):
        return []
    context = [turn_tag(turn.position), *(key_terms(turn.speaker or "") if turn.guest else ())]
    its_terms = [*bm25.terms(turn), *context]
    if not (version := retired.version_for(its_terms)):
        return []
    before = view.state.turns_before(turn, 4) if turn.role != "user" else []
    asked = next((one for one in reversed(before) if one.role == "user"), None)
    if asked:
        version = max(version, retired.version_for(bm25.terms(asked) if asked in bm25 else terms(asked.text)))
    cache = index.mentions
    if turn not in cache or cache[turn][0] != version:
        if len(cache) >= _MAX_CACHED:
            cache.clear()
        since = said(turn) if turn.role == "user" else LONG_AGO
        is_possible = retired.may_be_named(
            " ".join([turn.text.replace(MASK, "\n"), *turn.tags]), its_terms, since
        )
        cache[turn] = version, list(_mentions(retired, turn, asked, context)) if is_possible else []
    return cache[turn][1]


def _mentions(
    retired: RetiredValues, turn: MessageEntry, asked: MessageEntry | None, context: list[str]
) -> Iterator[tuple[Range, RetiredMention]]:
    """A user's mention counts only before the change; a reply's counts after too. It answers `asked`."""
    if turn.tags and (mention := retired.mention_in(" ".join(turn.tags), said(turn))):
        yield (0, len(turn.text)), mention
    for start, end in sentences(turn.text.replace(MASK, "\n")):
        sentence = turn.text[start : min(end, start + _MAX_SENTENCE_LENGTH)]
        mention = retired.mention_in(sentence, said(turn), context)
        if mention is None and turn.role != "user" and (echo := retired.mention_in(sentence, LONG_AGO)):
            # A reply may go on with a subject that the user brought up after the change.
            is_the_subject = (
                asked and mentions(asked.text, echo.value) and not retired.mention_in(asked.text, said(asked))
            )
            if echo.stance is Stance.STATES and (echo.is_tied or not is_the_subject):
                mention = echo
            elif not is_the_subject and _SECOND_PERSON.search(sentence):
                mention = echo._replace(stance=Stance.STATES)
        if mention:
            yield (start, end), mention


def retired_ranges(view: View, index: RecallIndex, turn: MessageEntry) -> list[Range]:
    """The sentences that are left out because they state a retired value."""
    return [span for span, mention in retired_mentions(view, index, turn) if mention.stance is Stance.STATES]


def _unless_applied(view: View, claim: ClaimEntry) -> State | None:
    state = view.state
    if claim.position in state.undone:
        return State.UNDONE
    if claim.is_held and claim.position not in state.approvals:
        return view.state_of_held(claim)
    if claim.position in state.dismissals:
        return State.REJECTED
    return State.QUARANTINED if state.record_of(claim).is_distrusted(claim) else None


def _covering(spans: list[Range], ranges: list[Range]) -> list[Range]:
    """The sentences that overlap any of the ranges."""
    ranges, covering, at = sorted(ranges), [], 0
    for span in spans:
        while at < len(ranges) and ranges[at][1] <= span[0]:
            at += 1
        if at < len(ranges) and overlaps(span, ranges[at]):
            covering.append(span)
    return covering
