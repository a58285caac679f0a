"""Plans the erasure of a conversation, or of the turns before a time."""

from collections import defaultdict
from collections.abc import Callable

from troth._engine.erasure.plan import ErasurePlan, copy_of
from troth._model.entries import ClaimEntry, MessageEntry
from troth._model.names import value_key
from troth._rules.record import SlotRecord
from troth._state.space import SpaceState, is_turn
from troth._text.erasure_terms import ErasureTerms
from troth._text.redaction import masked
from troth._text.sentences import Range


class ThreadErasure(ErasurePlan):
    """Erases a conversation's turns, and each value that no other conversation or write states."""

    def __init__(self, state: SpaceState, thread: str) -> None:
        super().__init__(state)
        turns = {turn.position: turn for turn in state.messages if turn.thread == thread}
        for turn in turns.values():
            self.remove(turn)
        for record in state.records() if turns else ():
            if any(_rests_on(claim) in turns and not claim.erased for claim in record.claims):
                # A claim kept when its own thread was erased may have been kept for this thread's sake.
                orphans = [claim for claim in record.claims if claim.detached or _rests_on(claim) in turns]
                if len(orphans) == len(record.claims):
                    self.erase_slot(record)  # even its subject and predicate are the conversation's words
                else:
                    self._erase_unsupported(record, [claim for claim in orphans if not claim.erased])
        self._erase_echoes()
        self.redact_the_rest(ErasureTerms())

    def _erase_unsupported(self, record: SlotRecord, claims: list[ClaimEntry]) -> None:
        own = set(claims)
        spans = [span for span in record.timeline.spans() if not span.point.claim.erased]
        lasting = {span.opener for span in spans if span.point.claim not in own}
        supported = {span.point.claim for span in spans if span.opener in lasting}
        known = {
            value_key(name)
            for claim in record.claims
            if not claim.erased and (claim not in own or claim in supported)
            for name in (claim.value, claim.item)
            if name is not None
        }
        # A retraction stays while others name its value, or that value would come back.
        unsupported = [
            claim
            for claim in claims
            if claim not in supported
            and claim.value is not None
            and (claim.op != "retract" or value_key(claim.value) not in known)
        ]
        if unsupported:
            self.erase_values(record, unsupported, everywhere=False)
        for claim in claims:
            self._detach(claim, known)

    def _detach(self, claim: ClaimEntry, known: set[str]) -> None:
        copy = self.replacements.get(claim) or copy_of(claim)
        assert isinstance(copy, ClaimEntry)
        copy.quote, copy.proof, copy.detached = None, None, True
        copy.cites = tuple(
            cited for cited in claim.cites if self.state.entries.get(cited) not in self.removed
        )
        if claim.replaces is not None and value_key(claim.replaces) not in known:
            copy.replaces = f"\0{claim.position}.replaces"
        self.replacements[claim] = copy

    def _erase_echoes(self) -> None:
        """A later reply that states an erased value got it from memory."""
        if not self.claims:
            return
        terms, since = ErasureTerms(self.terms), min(claim.position for claim in self.claims)
        for turn in self.state.messages:
            if turn not in self.replacements and turn.role == "assistant" and turn.position > since:
                echoes, unsure = terms.find(turn.text, question=self.question_before(turn))
                self.unsure.update(dict.fromkeys((turn.position, start) for start, _ in unsure))
                if echoes:
                    self.replacements[turn] = copy_of(turn, text=masked(turn.text, echoes), proof=None)
                    self.redacted += 1


class AgeErasure(ErasurePlan):
    """Erases older turns. One that a fact rests on leaves a stub, with only the words that are quoted."""

    def __init__(self, state: SpaceState, is_old: Callable[[MessageEntry], bool]) -> None:
        super().__init__(state)
        quotes: defaultdict[int, list[Range]] = defaultdict(list)
        # The first turn under each of the owner's names is how the owner is told from a guest.
        needed: set[int | None] = {turn.position for turn in state.speakers.values()}
        for claim in state.log:
            if isinstance(claim, ClaimEntry) and not claim.erased:
                needed.update(claim.cites, [claim.message, _rests_on(claim)])
                if claim.quote:
                    quotes[claim.quote[0]].append((claim.quote[1], claim.quote[2]))
        for turn in state.messages:
            if is_turn(turn) and is_old(turn):
                self.remove(turn)
                # Keep the turn's doubts, or erasing it would certify the doubted fact again.
                doubts = [
                    [note.start, note.end, *note.about]
                    for note in state.notes.get(turn.position, ())
                    if note.about
                ]
                if doubts or turn.position in needed:
                    self.replacements[turn] = _stub(turn, quotes[turn.position], doubts)
        self.redact_the_rest(ErasureTerms())


def _rests_on(claim: ClaimEntry) -> int | None:
    return claim.quote[0] if claim.quote else claim.message


def _stub(turn: MessageEntry, quotes: list[Range], doubts: list[list[int]]) -> MessageEntry:
    text = turn.text[: max((end for _, end in quotes), default=0)]
    return copy_of(
        turn, text=masked(text, [(0, len(text))], quotes), notes=doubts or (), expired=True, unread=False,
        metadata=None, proof=None, withheld=(),
    )  # fmt: skip
