"""`remember`, and reading a stored turn: `brief`, `submit`, `reread` and `rehearse`."""

from collections.abc import Sequence
from itertools import islice

from troth._engine import receipts
from troth._engine.context import OperationContext
from troth._engine.operations.checker import check_held
from troth._engine.operations.retention import expire_messages
from troth._engine.reader_context import (
    LockingKnowledge,
    SpaceKnowledge,
    briefing_for,
    exchange_for,
    message_for,
)
from troth._engine.transaction import Transaction
from troth._engine.turn_claims import TurnClaims, note_spans, prepare
from troth._engine.turns import turn_entries
from troth._model import requests
from troth._model.claims import Leftover, Reading
from troth._model.entries import MessageEntry, ReadingEntry
from troth._model.errors import NotFound, ReaderError
from troth._model.knowledge import Briefing, Knowledge, Message
from troth._model.results import Receipt, Rehearsal, TurnReceipt
from troth._reading.grounding import Exchange
from troth._reading.rules import cross_checked, read_by_rules, unaccounted
from troth._state.view import View
from troth._with_reader import with_readings

_MAX_CHARS_READ_INLINE = 8000
"""The English rules read a shorter turn inside its own commit, which saves a second one."""


def remember(ctx: OperationContext, request: requests.Remember) -> Receipt:
    if not request.dry_run:
        expire_messages(ctx)
    failures: list[Exception] = []
    deferred: list[str] = []

    def decide(tx: Transaction) -> None:
        del failures[:], deferred[:]
        for entry in turn_entries(tx, request):
            reading = Reading(request.claims or ())
            if entry.role == "user" and request.claims is None:
                # Once one is deferred, so are the rest: each must see what the one before it changed.
                is_long = len(entry.text) > _MAX_CHARS_READ_INLINE and not request.dry_run
                entry.unread = bool(deferred) or is_long or not request.read
                try:
                    reading = Reading() if is_long else _first_reading(tx.view, entry)
                except Exception as error:  # a fault in the rules must not lose the message
                    failures.append(error)
                    reading, entry.unread = Reading((), [Leftover(entry.text)]), True
                deferred.extend([tx.view.ids.of(tx.next_position)] if is_long or deferred else [])
            _store_turn(ctx, tx, entry, reading, is_own=request.claims is not None)

    receipt = ctx.write(request, decide, request.dry_run)
    if failures:
        stored = "" if request.dry_run else "the message is stored, but "
        raise ReaderError(f"{stored}the built-in reader failed on it: {failures[0]!r}") from failures[0]
    if request.dry_run:
        return _without_ids(receipt)
    if ctx.services.checker:
        receipt = receipt.model_copy(update={"changes": check_held(ctx, receipt.changes)})
    return (
        with_readings(receipt, _read_by_rules(ctx, deferred, again=False))
        if deferred and request.read
        else receipt
    )


def rehearse(ctx: OperationContext, request: requests.Rehearse) -> Rehearsal:
    unread: list[Briefing] = []

    def decide(tx: Transaction) -> None:
        readings, view = iter(request.readings), tx.view
        for entry in turn_entries(tx, request):
            reading = next(readings, None) if entry.role == "user" else Reading()
            if reading is None:
                return unread.append(briefing_for(view, tx.add(entry)))
            if entry.role == "user":
                reading = cross_checked(message_for(view, entry), reading, SpaceKnowledge(view, entry))
            _store_turn(ctx, tx, entry, reading, is_own=False)
        return None

    receipt = ctx.write(None, decide, dry_run=True)
    return Rehearsal(receipt=_without_ids(receipt), next=unread[0] if unread else None)


def brief(ctx: OperationContext, request: requests.Brief) -> list[Briefing]:
    with ctx.read() as view:
        entries = islice(_messages(ctx, view, request.ids, request.again), request.limit)
        return [briefing_for(view, entry) for entry in entries]


def submit(ctx: OperationContext, request: requests.Submit) -> Receipt:
    """Stores a reader's claims. If it missed a change that the English rules see, that casts doubt."""
    turn = _turn_to_read(ctx, request.id, request.again, is_named=True)
    return _store_reading(
        ctx, request, cross_checked(turn[0], request.reading, turn[1]) if turn else request.reading
    )


def reread(ctx: OperationContext, request: requests.Reread) -> Receipt:
    again = request.again and request.ids is not None
    with ctx.read() as view:
        ids = [view.ids.of(entry.position) for entry in _messages(ctx, view, request.ids, again)]
    return with_readings(Receipt(changes=[], messages=ids), _read_by_rules(ctx, ids, again))


def _first_reading(view: View, entry: MessageEntry) -> Reading:
    """The English rules' claims; or, for a turn that waits for a reader, only the doubts that it casts."""
    message, knowledge = message_for(view, entry), SpaceKnowledge(view, entry)
    return (
        Reading((), unaccounted(message, (), knowledge))
        if entry.unread
        else read_by_rules(message, knowledge)
    )


def _store_turn(
    ctx: OperationContext, tx: Transaction, entry: MessageEntry, reading: Reading, is_own: bool
) -> None:
    entry.notes = note_spans(tx.view, entry.text, reading.leftovers) or ()
    tx.add(entry)
    if reading.claims:
        TurnClaims(tx, entry, ctx.grant, is_own=is_own).apply(reading.claims)


def _without_ids(receipt: Receipt) -> Receipt:
    """Drops the ids from a dry run's receipt, since later entries will get them."""
    turns = [turn.model_copy(update={"id": None}) for turn in receipt.turns]
    return receipt.model_copy(update={"messages": [], "turns": turns})


def _read_by_rules(ctx: OperationContext, ids: Sequence[str], again: bool) -> list[Receipt]:
    return [
        _store_reading(ctx.later(), requests.Submit(short_id, reading, again=again), reading)
        for short_id in ids
        if (turn := _turn_to_read(ctx.later(), short_id, again)) and (reading := read_by_rules(*turn))
    ]


def _turn_to_read(
    ctx: OperationContext, short_id: str, again: bool, is_named: bool = False
) -> tuple[Message, Knowledge] | None:
    """What the English rules need to read a turn with no lock held. None if it needs no reading."""
    with ctx.read() as view:
        entry = None if not is_named and _was_erased(view, short_id) else _message(ctx, view, short_id)
        if entry is None or not _wants_reading(view, entry, again):
            return None
        return message_for(view, entry), LockingKnowledge(view, entry, ctx.read)


def _store_reading(ctx: OperationContext, request: requests.Submit, reading: Reading) -> Receipt:
    earlier: list[Receipt] = []
    turns: list[TurnReceipt] = []
    prepared = _prepared_if_long(ctx, request.id) if reading.claims else None

    def decide(tx: Transaction) -> None:
        message = _message(ctx, tx.view, request.id)
        if _wants_reading(tx.view, message, request.again):
            notes = note_spans(tx.view, message.text, reading.leftovers)
            tx.add(ReadingEntry(message=message.position, notes=notes))
            TurnClaims(tx, message, ctx.grant, is_own=False, prepared=prepared).apply(reading.claims)
        else:
            earlier[:] = [receipts.receipt_of(tx.view, tx.state.read_from.get(message.position, ()))]
        turns[:] = [receipts.turn_receipt(tx.view, message)]

    receipt = ctx.write(request, decide)
    if earlier:
        return earlier[0].model_copy(update={"turns": turns})
    return receipt.model_copy(update={"changes": check_held(ctx, receipt.changes), "turns": turns})


def _prepared_if_long(ctx: OperationContext, short_id: str) -> Exchange | None:
    """A contended transaction holds the store's write lock, so the slow part of grounding is done first."""
    with ctx.read() as view:
        message = _message(ctx, view, short_id)
        if len(message.text) <= _MAX_CHARS_READ_INLINE:
            return None
        exchange = exchange_for(view, message)
    return prepare(exchange)


def _messages(
    ctx: OperationContext, view: View, ids: Sequence[str] | None, again: bool
) -> list[MessageEntry]:
    unread, grant = view.state.unread, ctx.grant
    if ids is None:
        return [entry for _, entry in sorted(unread.items()) if not grant or grant.may_read(entry)]
    named = [_message(ctx, view, short_id) for short_id in ids if not _was_erased(view, short_id)]
    return [entry for entry in named if _wants_reading(view, entry, again)]


def _wants_reading(view: View, message: MessageEntry, again: bool) -> bool:
    if message.role != "user" or message.expired or message.position in view.state.undone:
        return False
    return again or message.position in view.state.unread


def _message(ctx: OperationContext, view: View, short_id: str) -> MessageEntry:
    entry = view.entry(short_id)
    if not isinstance(entry, MessageEntry):
        raise NotFound(f"the id {short_id!r} does not belong to a message")
    if ctx.grant and entry.role == "user" and not ctx.grant.may_read(entry):
        ctx.grant.check_speaker(entry.source, entry.origin)
    return entry


def _was_erased(view: View, short_id: str) -> bool:
    position, log = view.ids.parse(short_id)[0], view.state.log
    return bool(log) and 0 < position < log[-1].position and position not in view.state.entries
