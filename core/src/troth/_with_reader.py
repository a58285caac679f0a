"""Runs a reader, such as a model, between the engine's transactions: store a turn, brief, read, submit.

Whichever side was given the reader runs this: a `Memory`, or a server's engine. No operation of the engine
calls such a reader, so it never runs while a lock is held.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, Protocol, TypeVar
from weakref import WeakValueDictionary

from troth._model import operations, requests
from troth._model.claims import Reading
from troth._model.errors import Denied, ReaderError
from troth._model.knowledge import Briefing
from troth._model.operations import Address, Operation
from troth._model.results import STILL_UNREAD, Receipt, Verdict
from troth._reading.protocol import Reader, read_with

R = TypeVar("R")

_BATCH = 8
_MAX_FAILURES_IN_A_ROW = 3
"""More means that the model is down, and not that one turn is too hard for it."""
_MAX_WAIT = 60.0  # seconds

_backlog_locks: "WeakValueDictionary[Address, Any]" = WeakValueDictionary()


class RunOperation(Protocol):
    """Runs one operation in one space, without a reader."""

    def __call__(self, operation: Operation[..., R], request: Any, /) -> R: ...


def uses_reader(operation: Operation[..., Any], request: Any) -> bool:
    if operation is operations.REMEMBER:
        return request.read and request.claims is None
    return operation is operations.REREAD or operation is operations.CHECK


def run_with_reader(
    run: RunOperation, reader: Reader, operation: Operation[..., Any], request: Any, address: Address
) -> Any:
    match request:
        case requests.Remember(dry_run=True):
            return _dry_run(run, reader, request)
        case requests.Remember():
            stored = run(operation, replace(request, read=False))
            return with_readings(stored, list(_read(run, reader, stored.messages, again=False)))
        case requests.Reread():
            return _reread(run, reader, request, address)
    return _check(run, reader, request, address)


def with_readings(stored: Receipt, readings: list[Receipt]) -> Receipt:
    """Adds to a receipt the changes that came of reading its messages."""
    turns = {turn.id: turn for receipt in (stored, *readings) for turn in receipt.turns}
    changes = [change for receipt in (stored, *readings) for change in receipt.changes]
    return stored.model_copy(update={"changes": changes, "turns": list(turns.values())})


def _reread(run: RunOperation, reader: Reader, request: requests.Reread, address: Address) -> Receipt:
    again = request.again and request.ids is not None
    with _one_at_a_time(address):
        readings = list(_read(run, reader, request.ids, again))
    read = [turn.id for receipt in readings for turn in receipt.turns if turn.id]
    return with_readings(Receipt(changes=[], messages=read), readings)


def _check(run: RunOperation, reader: Reader, request: requests.Check, address: Address) -> Verdict:
    """If unread turns keep a check from passing, reads them and checks again."""
    verdict = run(operations.CHECK, request)
    if STILL_UNREAD not in verdict.reasons or request.as_of is not None:
        return verdict
    with suppress(ReaderError, Denied):
        _reread(run, reader, requests.Reread(), address)
    return run(operations.CHECK, request)


def _dry_run(run: RunOperation, reader: Reader, request: requests.Remember) -> Receipt:
    readings: list[Reading] = []
    while True:
        rehearsal = run(operations.REHEARSE, requests.Rehearse(**vars(request), readings=readings))
        if rehearsal.next is None:
            return rehearsal.receipt
        readings += read_with(reader, [rehearsal.next])


def _read(run: RunOperation, reader: Reader, ids: Sequence[str] | None, again: bool) -> Iterator[Receipt]:
    """A turn that fails stays unread and doesn't hold up the rest. Its error is raised at the end."""
    size = _BATCH if hasattr(reader, "read_many") else 1
    done: set[str] = set()
    failures: dict[str, ReaderError] = {}
    left, in_a_row = list(ids or ()), 0
    while in_a_row < _MAX_FAILURES_IN_A_ROW and (ids is None or left):
        # Each batch is briefed afresh, so that it sees what the one before it changed.
        if ids is None:
            briefed = run(operations.BRIEF, requests.Brief(limit=size + len(failures)))
        else:
            briefed = run(operations.BRIEF, requests.Brief(left[:size], again=again))
        briefings = [one for one in briefed if one.id not in done and one.id not in failures][:size]
        if ids is None and not briefings:
            break
        try:
            readings = read_with(reader, briefings)
        except ReaderError as error:
            if briefings[1:]:
                size = 1
                continue
            failures[briefings[0].id], in_a_row = error, in_a_row + 1
        else:
            yield from _submit(run, briefings, readings, again)
            done.update(briefing.id for briefing in briefings)
            in_a_row = 0
        del left[:size]
    if failures:
        raise next(iter(failures.values()))


def _submit(
    run: RunOperation, briefings: list[Briefing], readings: list[Reading], again: bool
) -> Iterator[Receipt]:
    for briefing, reading in zip(briefings, readings, strict=True):
        yield run(operations.SUBMIT, requests.Submit(briefing.id, reading, again=again))


@contextmanager
def _one_at_a_time(address: Address) -> Iterator[None]:
    """A check then waits for the backlog that a background thread is reading, and doesn't read it too."""
    lock = _backlog_locks.setdefault(address, threading.RLock())
    is_held = lock.acquire(timeout=_MAX_WAIT)
    try:
        yield
    finally:
        if is_held:
            lock.release()
