"""Reading stored turns: brief, read, submit. The client and the engine both run this."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Protocol, TypeVar
from weakref import WeakValueDictionary

from troth._model import operations, requests
from troth._model.claims import Reading
from troth._model.errors import Denied, ReaderError
from troth._model.knowledge import Briefing
from troth._model.operations import Address, Operation
from troth._model.results import STILL_UNREAD, Receipt, Verdict, with_readings
from troth._reading.protocol import Reader, read_with

R = TypeVar("R")

_BATCH = 8
_MOST_FAILURES = 3
"""In a row. More means that the model is down, and not that one turn is beyond it."""
_LONGEST_WAIT = 60.0  # seconds

_backlogs: "WeakValueDictionary[Address, Any]" = WeakValueDictionary()


class Run(Protocol):
    """Runs an operation in one space."""

    def __call__(self, operation: Operation[..., R], request: Any, /) -> R: ...


def read_stored(run: Run, reader: Reader, stored: Receipt) -> Receipt:
    """Reads the turns that `remember` has just stored, and adds what came of them to its receipt."""
    return with_readings(stored, list(_read(run, reader, stored.messages, again=False)))


def reread(run: Run, reader: Reader, request: requests.Reread, address: Address) -> Receipt:
    again = request.again and request.ids is not None
    with _one_at_a_time(address):
        readings = list(_read(run, reader, request.ids, again))
    read = [turn.id for receipt in readings for turn in receipt.turns if turn.id]
    return with_readings(Receipt(changes=[], messages=read), readings)


def check_once_read(
    run: Run, reader: Reader, request: requests.Check, address: Address, check: Callable[[], Verdict]
) -> Verdict:
    """Reads the turns that a check would have to refuse for. If that can't be done, the refusal stands."""
    verdict = check()
    if STILL_UNREAD not in verdict.reasons or request.as_of is not None:
        return verdict
    with suppress(ReaderError, Denied):
        reread(run, reader, requests.Reread(), address)
    return check()


def dry_run(run: Run, reader: Reader, request: requests.Remember) -> Receipt:
    readings: list[Reading] = []
    while True:
        rehearsal = run(operations.REHEARSE, requests.Rehearse(**vars(request), readings=readings))
        if rehearsal.next is None:
            return rehearsal.receipt
        readings += read_with(reader, [rehearsal.next])


def _read(run: Run, reader: Reader, ids: Sequence[str] | None, again: bool) -> Iterator[Receipt]:
    """A turn that fails stays unread and doesn't hold up the rest. Its error is raised at the end."""
    size = _BATCH if hasattr(reader, "read_many") else 1
    done: set[str] = set()
    failures: dict[str, ReaderError] = {}
    left, in_a_row = list(ids or ()), 0
    while in_a_row < _MOST_FAILURES and (ids is None or left):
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


def _submit(run: Run, briefings: list[Briefing], readings: list[Reading], again: bool) -> Iterator[Receipt]:
    for briefing, reading in zip(briefings, readings, strict=True):
        yield run(operations.SUBMIT, requests.Submit(briefing.id, reading, again=again))


@contextmanager
def _one_at_a_time(address: Address) -> Iterator[None]:
    """A check then waits for the backlog that a background thread is reading, and doesn't read it too."""
    lock = _backlogs.setdefault(address, threading.RLock())
    is_held = lock.acquire(timeout=_LONGEST_WAIT)
    try:
        yield
    finally:
        if is_held:
            lock.release()
