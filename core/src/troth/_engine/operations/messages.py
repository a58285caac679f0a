"""`remember`, and reading a stored message: `brief`, `submit` and `reread`."""

from collections.abc import Sequence
from itertools import islice

from troth._engine import receipts
from troth._engine.call import Call
from troth._engine.checking import check_held
from troth._engine.draft import Draft
from troth._engine.knowledge import SpaceKnowledge, briefing_for, message_for
from troth._engine.operations.erasing import expire_messages
from troth._engine.readings import note_spans, reconcile_reading
from troth._engine.turns import turn_entries
from troth._model import requests
from troth._model.claims import Leftover, Reading
from troth._model.entries import MessageEntry, ReadingEntry
from troth._model.errors import NotFound, ReaderError
from troth._model.knowledge import Briefing
from troth._model.results import Receipt, Rehearsal, TurnReceipt, with_readings
from troth._state.view import View


def remember(call: Call, request: requests.Remember) -> Receipt:
    read_here = request.claims is not None or (request.read and call.engine.model is None)
    if request.dry_run and request.read and not read_here:
        return _dry_run_with_model(call, request)
    if not request.dry_run:
        expire_messages(call)
    failures: list[Exception] = []

    def decide(draft: Draft) -> None:
        failures.clear()
        for entry in turn_entries(draft, request):
            try:
                reading = _first_reading(draft.view, entry, request, read_here)
            except Exception as error:  # a fault in the reader must not lose the message
                failures.append(error)
                reading, entry.unread = Reading((), [Leftover(entry.text)]), True
            _store(call, draft, entry, reading, strict=request.claims is not None)

    receipt = call.write(request, decide, request.dry_run)
    if failures:
        stored = "" if request.dry_run else "the message is stored, but "
        raise ReaderError(f"{stored}the built-in reader failed on it: {failures[0]!r}") from failures[0]
    if request.dry_run:
        return _unstored(receipt)
    if call.engine.checker:
        receipt = receipt.model_copy(update={"changes": check_held(call, receipt.changes)})
    if request.read and not read_here:
        receipt = with_readings(receipt, _read_stored(call, receipt.messages, again=False))
    return receipt


def rehearse(call: Call, request: requests.Rehearse) -> Rehearsal:
    unread: list[Briefing] = []

    def decide(draft: Draft) -> None:
        readings = iter(request.readings)
        for entry in turn_entries(draft, request):
            reading = next(readings, None) if entry.role == "user" else Reading()
            if reading is None:
                return unread.append(briefing_for(draft.view, draft.add(entry)))
            _store(call, draft, entry, reading, strict=False)
        return None

    receipt = call.write(None, decide, dry_run=True)
    return Rehearsal(receipt=_unstored(receipt), next=unread[0] if unread else None)


def _dry_run_with_model(call: Call, request: requests.Remember) -> Receipt:
    from troth._reading.llm import read_with_model

    readings: list[Reading] = []
    while True:
        rehearsal = rehearse(call, requests.Rehearse(**vars(request), readings=readings))
        if not (rehearsal.next and call.engine.model):
            return rehearsal.receipt
        readings.append(read_with_model(call.engine.model, rehearsal.next))


def _first_reading(view: View, entry: MessageEntry, request: requests.Remember, read_here: bool) -> Reading:
    from troth._reading import english  # it loads its vocabulary, which most calls never need

    if entry.role != "user" or request.claims is not None:
        return Reading(request.claims or ())
    message, knowledge = message_for(view, entry), SpaceKnowledge(view, entry)
    entry.unread = not read_here
    return english.read(message, knowledge) if read_here else Reading((), english.skim(message, knowledge))


def _store(call: Call, draft: Draft, entry: MessageEntry, reading: Reading, strict: bool) -> None:
    entry.notes = note_spans(draft.view, entry.text, reading.leftovers) or ()
    draft.add(entry)
    if reading.claims:
        reconcile_reading(call, draft, entry, reading.claims, strict)


def _unstored(receipt: Receipt) -> Receipt:
    """The ids of a dry run's turns would come to name other entries."""
    turns = [turn.model_copy(update={"id": None}) for turn in receipt.turns]
    return receipt.model_copy(update={"messages": [], "turns": turns})


def brief(call: Call, request: requests.Brief) -> list[Briefing]:
    def answer(view: View) -> list[Briefing]:
        entries = islice(_messages(call, view, request.ids, request.again), request.limit)
        return [briefing_for(view, entry) for entry in entries]

    return call.read(answer)


def submit(call: Call, request: requests.Submit) -> Receipt:
    earlier: list[Receipt] = []
    turns: list[TurnReceipt] = []

    def decide(draft: Draft) -> None:
        message = _message(call, draft.view, request.id)
        if _wants_reading(draft.view, message, request.again):
            notes = note_spans(draft.view, message.text, request.reading.leftovers)
            draft.add(ReadingEntry(message=message.position, notes=notes))
            reconcile_reading(call, draft, message, request.reading.claims, strict=False)
        else:
            earlier[:] = [receipts.receipt_of(draft.view, draft.state.read_from.get(message.position, ()))]
        turns[:] = [receipts.turn_receipt(draft.view, message)]

    receipt = call.write(request, decide)
    if earlier:
        return earlier[0].model_copy(update={"turns": turns})
    return receipt.model_copy(update={"changes": check_held(call, receipt.changes), "turns": turns})


def reread(call: Call, request: requests.Reread) -> Receipt:
    ids = call.read(
        lambda view: [
            view.ids.of(entry.position) for entry in _messages(call, view, request.ids, request.again)
        ]
    )
    read = _read_stored(call, ids, again=request.again and request.ids is not None)
    return with_readings(Receipt(changes=[], messages=ids), read)


def _read_stored(call: Call, ids: Sequence[str], again: bool) -> list[Receipt]:
    return [
        submit(call.later(), requests.Submit(short_id, reading, again=again))
        for short_id in ids
        if (reading := _reading_of(call, short_id, again))
    ]


def _reading_of(call: Call, short_id: str, again: bool) -> Reading | None:
    from troth._reading import english

    if model := call.engine.model:
        from troth._reading.llm import read_with_model

        briefings = brief(call, requests.Brief([short_id], again=again))
        return read_with_model(model, briefings[0]) if briefings else None  # with no lock held

    def read(view: View) -> Reading | None:
        entries = _messages(call, view, [short_id], again)
        return (
            english.read(message_for(view, entries[0]), SpaceKnowledge(view, entries[0])) if entries else None
        )

    return call.read(read)


def _messages(call: Call, view: View, ids: Sequence[str] | None, again: bool) -> list[MessageEntry]:
    unread, grant = view.state.unread, call.grant
    if ids is None:
        return [entry for _, entry in sorted(unread.items()) if not grant or grant.may_read(entry)]
    named = [_message(call, view, short_id) for short_id in ids if not _was_erased(view, short_id)]
    return [entry for entry in named if _wants_reading(view, entry, again)]


def _wants_reading(view: View, message: MessageEntry, again: bool) -> bool:
    if message.role != "user" or message.expired or message.position in view.state.undone:
        return False
    return again or message.position in view.state.unread


def _message(call: Call, view: View, short_id: str) -> MessageEntry:
    entry = view.entry(short_id)
    if not isinstance(entry, MessageEntry):
        raise NotFound(f"the id {short_id!r} does not belong to a message")
    if call.grant and entry.role == "user" and not call.grant.may_read(entry):
        call.grant.check_speaker(entry.source, entry.origin)
    return entry


def _was_erased(view: View, short_id: str) -> bool:
    position, log = view.ids.parse(short_id)[0], view.state.log
    return bool(log) and 0 < position < log[-1].position and position not in view.state.entries
