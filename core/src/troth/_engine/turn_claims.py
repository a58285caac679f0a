"""Stores a reading of a turn: each claim is grounded, and then goes through admission."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from troth._engine.access import Grant
from troth._engine.reader_context import SpaceKnowledge, exchange_for
from troth._engine.reconcile import entry_for, in_groups, reconcile
from troth._engine.transaction import Transaction
from troth._model.claims import Claim, Leftover
from troth._model.entries import ClaimEntry, MessageEntry, RulingEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome
from troth._model.errors import Denied, InvalidInput, NotFound
from troth._model.limits import MAX_NAME_CHARS
from troth._model.names import value_key, value_text
from troth._reading.grounding import Exchange, Target, is_stated, origin_of
from troth._state.space import is_turn
from troth._state.speakers import Perspective
from troth._state.view import View
from troth._text.matching import forms, mentions
from troth._text.secrets import SECRET, find_secrets, is_secret_name
from troth._text.sentences import Range, sentences

_RECENT_MESSAGES = 40
_MAX_RELAYED_CHARS = 20_000


class QuoteFinder:
    """Finds quotes in a text. They mostly come in order, so each search starts where the last one hit."""

    def __init__(self, text: str) -> None:
        self._text, self._from = text, 0

    def find(self, quote: str | None) -> Range | None:
        if not quote:
            return None
        start = self._text.find(quote, self._from)
        start = self._text.find(quote) if start < 0 else start
        self._from = max(start, 0)
        return None if start < 0 else (start, start + len(quote))


def note_spans(view: View, text: str, leftovers: Sequence[Leftover]) -> list[list[int]]:
    """Each leftover as its start, its end and the claims that it may change. Equal starts are merged."""
    spans: dict[int, list[int]] = {}
    quotes = QuoteFinder(text)
    for leftover in leftovers:
        if span := quotes.find(leftover.quote):
            _, end, *known = spans.get(span[0], span)
            about = filter(view.state.claim_at, (view.ids.parse(short_id)[0] for short_id in leftover.about))
            spans[span[0]] = [span[0], max(end, span[1]), *dict.fromkeys([*known, *about])]
    return sorted(spans.values())


def prepare(exchange: Exchange) -> Exchange:
    """Does the part of grounding that goes through the whole turn, so that no lock need be held for it."""
    _ = exchange.third_party_ranges, exchange.sentences, exchange.context  # each is cached
    return exchange


class TurnClaims:
    """`is_own` is for claims that the caller passed: one that the rules refuse is then an error."""

    def __init__(
        self,
        tx: Transaction,
        message: MessageEntry,
        grant: Grant | None,
        *,
        is_own: bool,
        prepared: Exchange | None = None,
    ) -> None:
        self._tx, self._message, self._grant, self._is_own = tx, message, grant, is_own
        self._quotes, self._perspective = QuoteFinder(message.text), Perspective(tx.view, message)
        exchange = exchange_for(tx.view, message)
        self._exchange = (
            prepared if prepared and prepared == exchange else exchange
        )  # an erasure may change it

    def apply(self, claims: Sequence[Claim]) -> None:
        tx, message = self._tx, self._message
        for group in in_groups(claims):
            if tx.state.rules.policy.secrets == "drop" and any(map(self._is_secret, group)):
                self._refuse((0, 0))
                continue
            if message.stands_for and not all(claim.quote and claim.quote in message.text for claim in group):
                continue  # it was read from words that have been erased since
            mark = tx.savepoint()
            try:
                entries = list(map(self._entry, group))
                corrections = [
                    (entry, self._corrected_claim(entry))
                    for claim, entry in zip(group, entries, strict=True)
                    if claim.corrects
                ]
                reconcile(tx, entries)
            except (InvalidInput, NotFound, Denied):
                if self._is_own:
                    raise
                tx.rollback_to(mark)
                for span in dict.fromkeys(self._quotes.find(claim.quote) for claim in group):
                    self._refuse(span)
            else:
                for entry, corrected in corrections:
                    if corrected and entry.outcome is Outcome.SUPERSEDED and entry.origin is Origin.DIRECT:
                        self._undo_corrected(corrected)

    def _entry(self, claim: Claim) -> ClaimEntry:
        tx, message = self._tx, self._message
        subject = self._perspective.stored(claim.subject, claim.predicate)[:MAX_NAME_CHARS]
        stored = claim if subject == claim.subject else replace(claim, subject=subject)
        entry = entry_for(tx, stored, message.source, message.origin, message.said_at)
        entry.message, entry.signed = message.position, message.signed
        if not self._is_own and entry.op != "retract":  # a reader may misjudge whether a slot is a list
            record, slot = (
                tx.state.record(subject, entry.predicate),
                tx.state.rules.slot(entry.predicate),
            )
            if (record and record.is_list) or (slot and slot.many):
                entry.op = "add"
            elif slot:
                entry.op, entry.item = "set", None
        span = (
            (0, len(message.text)) if self._is_own and claim.quote is None else self._quotes.find(claim.quote)
        )
        grounded = origin_of(
            entry, span, _target(tx.view, message, entry), self._exchange, is_own=self._is_own
        )
        if span:
            entry.quote = (message.position, *span)
        if claim.origin in (Origin.RETRIEVED, Origin.RECALLED):
            entry.origin = Origin(claim.origin)
        elif entry.origin is Origin.DIRECT or grounded is Origin.RETRIEVED:
            entry.origin = (
                Origin.INFERRED if claim.origin == Origin.INFERRED and grounded is Origin.DIRECT else grounded
            )
        if entry.origin is not Origin.DIRECT and (grounded is not Origin.INFERRED or self._is_own):
            entry.cites = (*entry.cites, message.position)
        if message.origin is Origin.INFERRED and entry.origin is Origin.INFERRED:
            self._attribute_to_user(entry)
        return entry

    def _attribute_to_user(self, claim: ClaimEntry) -> None:
        """If an agent's claim repeats what the user has just said, it counts as the user's own."""
        view, state = self._tx.view, self._tx.state
        if claim.op == "retract" or claim.hedged:
            return
        for turn in islice(reversed(state.messages), _RECENT_MESSAGES):
            is_the_users = (
                is_turn(turn) and turn.origin is Origin.DIRECT and not turn.guest and view.is_active(turn)
            )
            if not is_the_users or (self._grant and not self._grant.may_read(turn)):
                continue
            text = turn.text[:_MAX_RELAYED_CHARS]
            for span in sentences(text) if _may_name(text, claim) else ():
                if is_stated(claim, span, _target(view, turn, claim), exchange_for(view, turn)):
                    claim.source, claim.origin, claim.said_at = turn.source, Origin.DIRECT, turn.said_at
                    claim.quote, claim.signed = (turn.position, *span), turn.signed
                    claim.trust = state.rules.trust(turn.source, claim.predicate)
                    return

    def _corrected_claim(self, entry: ClaimEntry) -> ClaimEntry | None:
        """The claim that a correction undoes: one that the same speaker made once, and nobody ruled on."""
        record = self._tx.state.record(entry.subject, entry.predicate)
        for run in self._tx.view.holding(record) if record else ():
            old = run.opener.claim
            is_meant = (
                entry.op == "set"
                if entry.replaces is None
                else value_key(entry.replaces) in (run.opener.key, run.opener.item)
            )
            if (
                is_meant
                and len(run.spans) == 1
                and old.message
                and old.source == entry.source
                and not run.opener.approved
            ):
                return old
        return None

    def _undo_corrected(self, corrected: ClaimEntry) -> None:
        """An undo bypasses the gates, so it's kept only if it leaves the current values as they are."""
        tx, record = self._tx, self._tx.state.record_of(corrected)
        mark, before = tx.savepoint(), {run.opener.key for run in tx.view.holding(record)}
        tx.add(
            RulingEntry(
                verb="undo", target=corrected.position, by=self._message.source, outcome=Outcome.UNDONE,
                reason="the speaker corrected it", message=self._message.position,
            )
        )  # fmt: skip
        if {run.opener.key for run in tx.view.holding(record)} != before:
            tx.rollback_to(mark)

    def _is_secret(self, claim: Claim) -> bool:
        """Whether it holds a secret, or may hold one that was cut out of its turn."""
        value, text = value_text(claim.value), self._message.text
        if claim.op == "retract" or not (
            SECRET in text or is_secret_name(claim.predicate) or find_secrets(value)
        ):
            return False
        return is_secret_name(claim.predicate) or SECRET.strip("[]") in value or not mentions(text, value)

    def _refuse(self, quote: Range | None) -> None:
        self._tx.skip(
            SkipEntry(outcome=Outcome.IGNORED, why=Why.REFUSED, message=self._message.position, quote=quote)
        )


def _target(view: View, message: MessageEntry, claim: ClaimEntry) -> Target:
    subject, rules = Perspective(view, message).spoken(claim.subject), view.rules
    holding = SpaceKnowledge(view, message).beside(claim)
    return Target(subject, rules.slot(claim.predicate), rules.known_values(claim.predicate), holding)


def _may_name(text: str, claim: ClaimEntry) -> bool:
    return not {*forms(value_text(claim.value))}.isdisjoint(forms(text))
