"""Finds what is intact in a damaged log, with the help of a dump if there is one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from troth._ledger.audit import LogAudit, check_author
from troth._ledger.chain import ENDS_COMMIT, RELOAD, Chain, CorruptLog, Header, digest
from troth._ledger.log import BlankCheck, Log
from troth._ledger.store import Row
from troth._model.entries import Entry


class IntactPart(NamedTuple):
    rows: list[Row]
    entries: list[Entry]
    unexplained: set[int]
    """The blank rows that no erasure among `entries` names."""


def intact_part(log: Log, rows: Sequence[Row]) -> IntactPart:
    """The commits up to the first break in the chain, and moves `log` to their end.

    The chain runs over headers, so a bad body costs only its own entry, which is left blank.
    """
    checker = LogAudit(Chain(log.id, log.signers))
    read: list[tuple[Row, Entry | None]] = []
    whole = 0
    with suppress(CorruptLog):
        for row in rows:
            header = checker.step(row._replace(body=None))
            entry = _intact_entry(log, row, header)
            read.append((row if entry else row._replace(body=None), entry))
            if header.flags & ENDS_COMMIT:
                whole = len(read)
                log.chain.advance(header, checker.chain.tip)
    blanks = BlankCheck()
    for row, entry in read[:whole]:
        blanks.see(row.position, entry)
    erased = blanks.restored
    return IntactPart(
        [row._replace(body=None) if row.position in erased else row for row, _ in read[:whole]],
        [entry for row, entry in read[:whole] if entry and row.position not in erased],
        blanks.unexplained,
    )


def mended(stored: Sequence[Row], dumped: Sequence[Row]) -> list[Row]:
    """The dump's rows, and then those that were stored since. What was erased since stays erased."""
    later = [row for row in stored if row.position > len(dumped)]
    headers = (Header.unpack(row.header) for row in later)
    may_have_erased = any(header is None or header.flags & RELOAD for header in headers)
    blank = {row.position for row in stored if row.body is None and may_have_erased}
    return [*(row._replace(body=None) if row.position in blank else row for row in dumped), *later]


def _intact_entry(log: Log, row: Row, header: Header) -> Entry | None:
    if row.body is None or digest(row.body) != header.body_hash:
        return None
    try:
        entry = log.open(row, header)
        check_author(entry, row.position)
    except CorruptLog:
        return None
    return entry
