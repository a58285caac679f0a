"""Checks a reader's claims against the message, and sets their origin. No reader is taken on trust."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from troth._engine.call import Call
from troth._engine.draft import Draft
from troth._engine.knowledge import previous_text
from troth._engine.reconcile import entry_for, in_groups, reconcile
from troth._model.claims import Claim, Leftover
from troth._model.entries import ClaimEntry, MessageEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome
from troth._model.errors import Denied, InvalidInput, NotFound
from troth._model.limits import MAX_NAME_CHARS
from troth._model.names import value_key, value_text
from troth._state.speakers import Perspective
from troth._state.view import View
from troth._text.matching import mentions
from troth._text.secrets import SECRET, find_secrets, is_secret_name
from troth._text.words import words

_RECENT_MESSAGES = 20


class Locator:
    """Finds quotes in a text. They mostly come in order, so each search starts where the last one hit."""

    def __init__(self, text: str) -> None:
        self._text, self._from = text, 0

    def find(self, quote: str | None) -> tuple[int, int] | None:
        if not quote:
            return None
        start = self._text.find(quote, self._from)
        start = self._text.find(quote) if start < 0 else start
        self._from = max(start, 0)
        return None if start < 0 else (start, start + len(quote))


def note_spans(view: View, text: str, leftovers: Sequence[Leftover]) -> list[list[int]]:
    locator, spans = Locator(text), {}
    for leftover in leftovers:
        if span := locator.find(leftover.quote):
            about = (view.ids.parse(short_id)[0] for short_id in leftover.about)
            spans[span[0]] = [*span, *(position for position in about if view.state.claim_at(position))]
    return list(spans.values())


def reconcile_reading(
    call: Call, draft: Draft, message: MessageEntry, claims: Sequence[Claim], strict: bool
) -> None:
    """Unless `strict`, a claim that the rules refuse is left out, and the others still count."""
    locator, perspective = Locator(message.text), Perspective(draft.view, message)
    claims = [_about(claim, perspective.stored(claim.subject, claim.predicate)) for claim in claims]
    for group in in_groups(claims):
        if draft.state.rules.policy.secrets == "drop" and any(_is_secret(claim, message) for claim in group):
            draft.skip(
                SkipEntry(outcome=Outcome.IGNORED, why=Why.REFUSED, message=message.position, quote=(0, 0))
            )
            continue
        if message.stands_for and not all(claim.quote and claim.quote in message.text for claim in group):
            continue  # it was read from words that have been erased since
        mark = draft.mark()
        try:
            reconcile(draft, [_entry(call, draft, message, claim, locator, strict) for claim in group])
        except (InvalidInput, NotFound, Denied):
            if strict:
                raise
            draft.rewind(mark)
            for span in dict.fromkeys(locator.find(claim.quote) for claim in group):
                draft.skip(
                    SkipEntry(outcome=Outcome.IGNORED, why=Why.REFUSED, message=message.position, quote=span)
                )


def _about(claim: Claim, subject: str) -> Claim:
    return claim if subject == claim.subject else replace(claim, subject=subject[:MAX_NAME_CHARS])


def _is_secret(claim: Claim, message: MessageEntry) -> bool:
    """It holds a secret, or its value isn't in a turn that had one taken out."""
    value = value_text(claim.value)
    if claim.op == "retract" or not (
        SECRET in message.text or is_secret_name(claim.predicate) or find_secrets(value)
    ):
        return False
    return is_secret_name(claim.predicate) or SECRET.strip("[]") in value or not mentions(message.text, value)


def _entry(
    call: Call, draft: Draft, message: MessageEntry, claim: Claim, locator: Locator, strict: bool
) -> ClaimEntry:
    entry = entry_for(draft, claim, message.source, message.origin, message.said_at)
    entry.message, entry.signed = message.position, message.signed
    if not strict and entry.op != "retract":  # a reader may misjudge whether a slot is a list
        record, slot = (
            draft.state.record(entry.subject, entry.predicate),
            draft.state.rules.slot(entry.predicate),
        )
        if (record and record.is_list) or (slot and slot.many):
            entry.op = "add"
        elif slot:
            entry.op, entry.item = "set", None
    span = (0, len(message.text)) if strict and claim.quote is None else locator.find(claim.quote)
    is_borne = span is not None and _bears(draft.view, message, message.text[slice(*span)], entry)
    if span:
        entry.quote = (message.position, *span)
    if claim.origin in (Origin.RETRIEVED, Origin.RECALLED):
        entry.origin = Origin(claim.origin)
    elif entry.origin is Origin.DIRECT and (claim.origin == Origin.INFERRED or not is_borne):
        entry.origin = Origin.INFERRED
    if entry.origin is not Origin.DIRECT and (is_borne or strict):
        entry.cites = (*entry.cites, message.position)
    if message.origin is Origin.INFERRED and entry.origin is Origin.INFERRED:
        _credit_to_the_user(call, draft, entry)
    return entry


def _bears(view: View, message: MessageEntry, quote: str, claim: ClaimEntry) -> bool:
    """Whether the value's words are in the quote. Which item is meant may be clear from before."""
    if claim.value is None:
        return True
    missing = set(words(value_text(claim.value))) - _words_and_meanings(view, quote, claim)
    if not missing:
        return bool(words(value_text(claim.value))) or value_text(claim.value) in quote
    referent = claim.value if claim.op == "retract" else claim.item
    if referent is None or not missing <= set(words(value_text(referent))):
        return False
    earlier = f"{previous_text(view, message) or ''}\n{message.text}"
    if missing <= _words_and_meanings(view, earlier, claim):
        return True
    record = view.state.record(claim.subject, claim.predicate)
    held = (run.opener for run in view.holding(record)) if record else ()
    is_held = any(value_key(referent) in (point.key, point.item) for point in held)
    # "Stop the warfarin" may end "warfarin 5 mg", but a quote that names nothing of a value may not.
    return is_held and missing < set(words(value_text(claim.value)))


def _words_and_meanings(view: View, text: str, claim: ClaimEntry) -> set[str]:
    """The text's words, and those of each known value that it calls by another name."""
    found = set(words(text))
    if vocabulary := view.rules.vocabulary(claim.predicate):
        for known in (claim.value, claim.item, vocabulary.item_of(claim.value)):
            if isinstance(known, str) and any(
                found >= set(words(name)) for name in vocabulary.names_of(known)
            ):
                found |= set(words(known))
    return found


def _credit_to_the_user(call: Call, draft: Draft, claim: ClaimEntry) -> None:
    """An agent that passes on what a person has just said is their reader, so the claim is theirs."""
    from troth._reading.english import affirms

    if claim.op == "retract" or claim.hedged:
        return
    state, value = draft.state, value_text(claim.value)
    for message in islice(reversed(state.messages), _RECENT_MESSAGES):
        may_speak = call.grant is None or call.grant.may_read(message)
        if (
            message.origin is not Origin.DIRECT
            or message.kind != "message"
            or message.unsigned
            or message.guest
            or message.position in state.undone
            or not may_speak
        ):
            continue
        read = [entry for entry in state.read_from.get(message.position, ()) if isinstance(entry, ClaimEntry)]
        spans = [(note.start, note.end) for note in state.notes.get(message.position, ())]
        spans += [
            (entry.quote[1], entry.quote[2])
            for entry in read
            if entry.quote and entry.origin is Origin.DIRECT
        ]
        for start, end in spans:
            if affirms(message.text[start:end], value):
                claim.source, claim.origin, claim.said_at = message.source, Origin.DIRECT, message.said_at
                claim.quote, claim.signed = (message.position, start, end), message.signed
                claim.trust = state.rules.trust(message.source, claim.predicate)
                return
