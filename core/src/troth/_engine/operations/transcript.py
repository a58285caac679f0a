"""`messages`: lists stored turns."""

from heapq import nsmallest

from troth._engine import receipts
from troth._engine.context import OperationContext
from troth._engine.operations.retention import expire_messages
from troth._model import requests
from troth._model.entries import MessageEntry
from troth._model.errors import NotFound
from troth._model.results import StoredMessage
from troth._model.times import to_local
from troth._state.filters import TurnMatcher, retention_start
from troth._state.space import is_turn
from troth._state.view import View
from troth._text.redaction import readable


def messages(ctx: OperationContext, request: requests.Messages) -> list[StoredMessage]:
    expire_messages(ctx)
    with ctx.read(request.as_of) as view:
        wanted = TurnMatcher(request, retention_start(ctx.tenant.rules, ctx.now))
        turns = view.state.messages if request.thread is None else view.state.threads.get(request.thread, [])
        turns = [turn for turn in turns if is_turn(turn) and wanted.passes(turn)]
        if request.after is not None:
            last = view.state.entries.get(view.ids.parse(request.after)[0])
            if not isinstance(last, MessageEntry):
                raise NotFound(f"after: {request.after!r} is not the id of a message in this memory")
            turns = [turn for turn in turns if _order(turn) > _order(last)]
        count = len(turns) if request.limit is None else request.limit
        return [stored_message(view, turn) for turn in nsmallest(count, turns, key=_order)]


def _order(message: MessageEntry) -> tuple[int, int]:
    return message.said_at, message.position


def stored_message(view: View, message: MessageEntry) -> StoredMessage:
    return StoredMessage(
        id=view.ids.of(message.position),
        role=message.role,
        source=message.source,
        origin=message.origin,
        speaker=message.speaker,
        text=readable(message.text),
        said_at=to_local(message.said_at, message.offset),
        thread=message.thread,
        metadata=dict(message.metadata or {}),
        read=message.position not in view.state.unread,
        undone=message.position in view.state.undone,
        changes=receipts.changes_of(view, view.state.read_from.get(message.position, ())),
        reason=receipts.why_no_fact(view, message),
    )
