"""`remember`, and reading a stored message: `brief`, `submit` and `reread`."""

from collections.abc import Sequence
from itertools import islice

from troth._engine import receipts
from troth._engine.call import Call
from troth._engine.checking import check_held
from troth._engine.draft import Draft
from troth._engine.knowledge import SpaceKnowledge, briefing_for, message_for
from troth._engine.operations.writes import attach_signature
from troth._engine.readings import note_spans, reconcile_reading
from troth._engine.reconcile import said_at
from troth._model import requests
from troth._model.claims import ChatMessage, Reading
from troth._model.entries import MessageEntry, ReadingEntry, SkipEntry, Why
from troth._model.enums import Origin, Outcome
from troth._model.errors import NotFound, ReaderError
from troth._model.knowledge import Briefing
from troth._model.results import Change, Receipt
from troth._state.view import View


def remember(call: Call, request: requests.Remember) -> Receipt:
    from troth._reading import english  # it loads its vocabulary, which most calls never need

    turns = [ChatMessage("user", request.text)] if isinstance(request.text, str) else request.text
    read_here = request.claims is not None or (request.read and call.engine.model is None)
    failures: list[Exception] = []

    def store(draft: Draft, text: str) -> None:
        entry = MessageEntry(
            text=text,
            source=request.source,
            origin=Origin(request.origin),
            said_at=said_at(request.said_at, draft.now),
        )
        attach_signature(draft, entry, request)
        entry.unsigned = entry.source in draft.state.rules.signers and not entry.signed
        message, knowledge = message_for(draft.view, entry), SpaceKnowledge(draft.view)
        try:
            if request.claims is not None:
                reading = Reading(request.claims)
            else:
                reading = (
                    english.read(message, knowledge)
                    if read_here
                    else Reading((), english.skim(message, knowledge))
                )
            entry.unread, entry.notes = not read_here, note_spans(draft.view, text, reading.leftovers)
        except Exception as error:  # a fault in the reader must not lose the message
            failures.append(error)
            reading, entry.unread, entry.notes = Reading(), True, [[0, len(text)]]
        draft.add(entry)
        reconcile_reading(call, draft, entry, reading.claims, strict=request.claims is not None)

    def decide(draft: Draft) -> None:
        failures.clear()
        for turn in turns:
            assert isinstance(turn, ChatMessage)
            if request.origin == Origin.RECALLED:
                draft.skip(SkipEntry(outcome=Outcome.IGNORED, why=Why.RECALLED))
            elif turn.role.lower() in ("user", "human") and turn.content.strip():
                store(draft, turn.content)

    receipt = call.write(request, decide)
    if failures:
        raise ReaderError(
            f"the message is stored, but the built-in reader failed on it: {failures[0]!r}"
        ) from failures[0]
    changes = check_held(call, receipt.changes)
    if request.read and not read_here:
        changes += _read_stored(call, receipt.messages, again=False)
    return receipt if changes == receipt.changes else receipt.model_copy(update={"changes": changes})


def brief(call: Call, request: requests.Brief) -> list[Briefing]:
    def answer(view: View) -> list[Briefing]:
        entries = islice(_messages(call, view, request.ids, request.again), request.limit)
        return [briefing_for(view, entry) for entry in entries]

    return call.read(answer)


def submit(call: Call, request: requests.Submit) -> Receipt:
    earlier: list[Receipt] = []

    def decide(draft: Draft) -> None:
        message = _message(call, draft.view, request.id)
        if message.position not in draft.state.unread and not request.again:
            earlier[:] = [receipts.receipt_of(draft.view, draft.state.read_from.get(message.position, ()))]
            return
        draft.add(
            ReadingEntry(
                message=message.position,
                notes=note_spans(draft.view, message.text, request.reading.leftovers),
            )
        )
        reconcile_reading(call, draft, message, request.reading.claims, strict=False)

    receipt = call.write(request, decide)
    return (
        earlier[0] if earlier else receipt.model_copy(update={"changes": check_held(call, receipt.changes)})
    )


def reread(call: Call, request: requests.Reread) -> Receipt:
    ids = call.read(
        lambda view: [
            view.ids.of(entry.position) for entry in _messages(call, view, request.ids, request.again)
        ]
    )
    return Receipt(
        changes=_read_stored(call, ids, again=request.again and request.ids is not None), messages=ids
    )


def _read_stored(call: Call, ids: Sequence[str], again: bool) -> list[Change]:
    changes = []
    for short_id in ids:
        if reading := _reading_of(call, short_id, again):
            changes += submit(call.later(), requests.Submit(short_id, reading, again=again)).changes
    return changes


def _reading_of(call: Call, short_id: str, again: bool) -> Reading | None:
    from troth._reading import english

    if model := call.engine.model:
        from troth._reading.llm import read_with_model

        briefings = brief(call, requests.Brief([short_id], again=again))
        return read_with_model(model, briefings[0]) if briefings else None  # with no lock held

    def read(view: View) -> Reading | None:
        entries = _messages(call, view, [short_id], again)
        return english.read(message_for(view, entries[0]), SpaceKnowledge(view)) if entries else None

    return call.read(read)


def _messages(call: Call, view: View, ids: Sequence[str] | None, again: bool) -> list[MessageEntry]:
    unread, grant = view.state.unread, call.grant
    if ids is None:
        return [
            entry
            for _, entry in sorted(unread.items())
            if not grant or grant.may_speak(entry.source, entry.origin)
        ]
    named = [_message(call, view, short_id) for short_id in ids if not _was_erased(view, short_id)]
    return [entry for entry in named if again or entry.position in unread]


def _message(call: Call, view: View, short_id: str) -> MessageEntry:
    entry = view.entry(short_id)
    if not isinstance(entry, MessageEntry):
        raise NotFound(f"the id {short_id!r} does not belong to a message")
    if call.grant:  # a reading speaks in the name of the message's source
        call.grant.check_speaker(entry.source, entry.origin)
    return entry


def _was_erased(view: View, short_id: str) -> bool:
    position, log = view.ids.parse(short_id)[0], view.state.log
    return bool(log) and 0 < position < log[-1].position and position not in view.state.entries
