"""The full check of a log: every hash, signature and body, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator

from troth._ledger.chain import ENDS_COMMIT, Chain, CorruptLog, Header, digest
from troth._ledger.log import BlankCheck, Log
from troth._ledger.store import Row
from troth._model.entries import Entry, SourcedEntry
from troth._model.proofs import Tip, is_signed_by


class LogAudit:
    """Checks a hash chain without the key, and compares it with a checkpoint's tip if given one."""

    def __init__(self, chain: Chain, expected: Tip | None = None) -> None:
        self.chain, self._expected = chain, expected
        self._unsigned_since: int | None = None

    def step(self, row: Row) -> Header:
        try:
            header = self.chain.follow(row)
        except CorruptLog as damage:
            raise self._blame(damage, row) from None
        if header.flags & ENDS_COMMIT:
            self.chain.check_signature(row.signature)
        self._unsigned_since = None if row.signature else row.position
        if (
            self._expected
            and self._expected.position == row.position
            and self._expected.hash != digest(row.header).hex()
        ):
            raise CorruptLog("rewritten", row.position, "is not the one that the checkpoint saw")
        return header

    def finish(self) -> None:
        position = self.chain.position
        if position == 0:
            raise CorruptLog("missing_entry", 1, "is missing")
        if self._unsigned_since:
            self.chain.check_signature(None)
        if self._expected and position < self._expected.position:
            raise CorruptLog(
                "truncated", position + 1, f"is missing: the checkpoint saw {self._expected.position}"
            )

    def _blame(self, damage: CorruptLog, row: Row) -> CorruptLog:
        """Inside a commit, an edited header only shows as a break at the entry after it."""
        header = Header.unpack(row.header)
        if (
            damage.kind == "broken_chain"
            and self._unsigned_since
            and header
            and header.position == row.position
        ):
            return CorruptLog(
                "broken_chain", self._unsigned_since, "or the one after it has an altered header"
            )
        return damage


def audited(
    log: Log, rows: Iterable[Row], expected: Tip | None = None
) -> Iterator[tuple[Row, Header, Entry | None]]:
    """Yields each row once it has passed. It raises `CorruptLog` at the first that doesn't, or at the end."""
    checker, blanks = LogAudit(log.chain, expected), BlankCheck()
    for row in rows:
        header = checker.step(row)
        entry = log.open(row, header)
        blanks.see(row.position, entry)
        check_author(entry, row.position)
        yield row, header, entry
    checker.finish()
    blanks.check()


def check_author(entry: Entry | None, position: int) -> None:
    proof = entry.proof if isinstance(entry, SourcedEntry) else None
    if proof and not is_signed_by(proof["public_key"], proof["signature"], proof["statement"].encode()):
        raise CorruptLog("bad_author_signature", position, "does not bear its author's signature")


def audit(log: Log, rows: Iterable[Row], expected: Tip | None = None) -> None:
    deque(audited(log, rows, expected), maxlen=0)
