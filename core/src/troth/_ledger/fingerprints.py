"""A few bytes for each entry that a process has seen, so that it can name those lost in a rollback."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from troth._ledger.chain import Header

_LAYOUT = struct.Struct(">BqQ8s")


class Fingerprint(NamedTuple):
    flags: int
    time: int
    rules_position: int
    body_hash: bytes
    """Its first bytes. Every body has a random nonce, so no two entries share them."""


class Fingerprints:
    def __init__(self, log: bytes, packed: bytes | bytearray = b"") -> None:
        self.log, self._packed = log, bytearray(packed)

    def __len__(self) -> int:
        return len(self._packed) // _LAYOUT.size

    def __bytes__(self) -> bytes:
        return bytes(self._packed)

    def __iter__(self) -> Iterator[Fingerprint]:
        return map(Fingerprint._make, _LAYOUT.iter_unpack(bytes(self._packed)))

    def at(self, position: int) -> Fingerprint:
        return Fingerprint._make(_LAYOUT.unpack_from(self._packed, (position - 1) * _LAYOUT.size))

    def add(self, header: Header) -> None:
        self._packed += _LAYOUT.pack(header.flags, header.time, header.rules_position, header.body_hash)

    def copy(self) -> "Fingerprints":
        return Fingerprints(self.log, self._packed)

    def missing_from(self, newer: "Fingerprints | None") -> range:
        """The positions of the entries that were seen here, and that a later reading of the log lacks."""
        shared = 0
        if newer is not None and newer.log == self.log:
            if newer._packed.startswith(self._packed):
                return range(0)
            shared = sum(ours == theirs for ours, theirs in zip(self, newer, strict=False))
        return range(shared + 1, len(self) + 1)
