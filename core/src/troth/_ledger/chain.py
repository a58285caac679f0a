"""Headers, and the checks on a log that need no secret: order, hashes and signatures."""

import struct
from collections.abc import Iterable, Mapping
from enum import IntFlag
from typing import NamedTuple

from blake3 import blake3

from troth._ledger.keys import key_id_of
from troth._ledger.store import FORMAT, Row
from troth._model.errors import LedgerDamaged
from troth._model.proofs import Damage, is_signed_by

NO_KEY = bytes(16)
_LAYOUT = struct.Struct(">BBB8sQqQ16s32s32s")


class Flag(IntFlag):
    ENDS_COMMIT = 1
    NEEDS_REVIEW = 2
    """After this commit the space has something waiting or contested."""
    RELOAD = 4
    """This commit changed earlier bodies or the directory, so what was read before it is stale."""


ENDS_COMMIT, NEEDS_REVIEW, RELOAD = map(int, Flag)  # plain ints are much quicker to test


class Header(NamedTuple):
    version: int
    kind: int
    flags: int
    key_id: bytes
    position: int
    time: int
    rules_position: int
    key_hash: bytes
    body_hash: bytes
    previous: bytes

    def pack(self) -> bytes:
        return _LAYOUT.pack(*self)

    @classmethod
    def unpack(cls, data: bytes | None) -> "Header | None":
        return cls._make(_LAYOUT.unpack(data)) if data and len(data) == _LAYOUT.size else None


class CorruptLog(LedgerDamaged):
    """The first bad entry of a log."""

    def __init__(self, kind: Damage, position: int | None, detail: str) -> None:
        where = f"entry {position}" if position else "it"
        super().__init__(f"the ledger fails its check: {where} {detail}; run verify, and repair it")
        self.kind, self.position, self.detail = kind, position, f"{where} {detail}"
        self._arguments = kind, position, detail

    def __reduce__(self) -> tuple[type["CorruptLog"], tuple[Damage, int | None, str]]:
        return type(self), self._arguments


def digest(data: bytes) -> bytes:
    return blake3(data).digest()


def needs_reload(rows: Iterable[Row]) -> bool:
    return any((header := Header.unpack(row.header)) and header.flags & RELOAD for row in rows)


def tip_message(tip: bytes) -> bytes:
    return b"troth 1 tip " + tip


class Chain:
    """Follows a log from its start, one row at a time."""

    def __init__(self, log: bytes, signers: Mapping[bytes, int | None]) -> None:
        """`signers` has each public key that may have signed, and the last position that it counts for."""
        self.position = self.time = 0
        self.tip = digest(b"troth 1 log " + log)
        self.last: Header | None = None
        self._signers = {key_id_of(key): (key, until) for key, until in signers.items()}

    def follow(self, row: Row) -> Header:
        position = self.position + 1
        if row.position != position:
            raise CorruptLog("missing_entry", position, "is missing")
        header = Header.unpack(row.header)
        if header is None or not 1 <= header.version <= FORMAT:
            raise CorruptLog("altered_header", position, f"has no header of format {FORMAT} or older")
        if header.position != position:
            raise CorruptLog("broken_chain", position, f"was written as entry {header.position}")
        if header.previous != self.tip:
            raise CorruptLog("broken_chain", position, "does not follow the entry before it")
        if row.body is not None and digest(row.body) != header.body_hash:
            raise CorruptLog("altered_body", position, "has a body that does not match its header")
        if (row.signature is None) == bool(header.flags & ENDS_COMMIT):
            raise CorruptLog("bad_signature", position, "has lost or gained a signature")
        self.advance(header, digest(row.header))
        return header

    def resume(self, last: bytes | None) -> None:
        """Goes straight to a log's last header, without checking what is before it."""
        header = Header.unpack(last)
        if last is None or header is None:
            raise CorruptLog("altered_header", None, "has a log with no readable last entry")
        self.advance(header, digest(last))

    def advance(self, header: Header, tip: bytes) -> None:
        self.position, self.time, self.tip, self.last = header.position, header.time, tip, header

    def check_signature(self, signature: bytes | None) -> None:
        """Checks the tip's signature, which vouches for every entry before it too."""
        if self.last is None:
            return
        if signature is None:
            raise CorruptLog("incomplete_commit", self.position, "is the last, but its commit goes on")
        key, until = self._signers.get(self.last.key_id, (b"", 0))
        if (until is not None and self.position > until) or not is_signed_by(
            key.hex(), signature.hex(), tip_message(self.tip)
        ):
            raise CorruptLog("bad_signature", self.position, "is not signed by this store's key")
