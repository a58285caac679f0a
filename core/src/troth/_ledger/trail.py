"""A few bytes of each entry that a process has seen: enough to say which are gone if the store goes back."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from troth._ledger.chain import Header

_LAYOUT = struct.Struct(">BqQ8s")


class Mark(NamedTuple):
    flags: int
    time: int
    rules_position: int
    body_hash: bytes
    """Its first bytes. Every body has a random nonce, so no two entries share them."""


class Trail:
    def __init__(self, log: bytes, marks: bytes | bytearray = b"") -> None:
        self.log, self._marks = log, bytearray(marks)

    def __len__(self) -> int:
        return len(self._marks) // _LAYOUT.size

    def __bytes__(self) -> bytes:
        return bytes(self._marks)

    def __iter__(self) -> Iterator[Mark]:
        return map(Mark._make, _LAYOUT.iter_unpack(bytes(self._marks)))

    def at(self, position: int) -> Mark:
        return Mark._make(_LAYOUT.unpack_from(self._marks, (position - 1) * _LAYOUT.size))

    def add(self, header: Header) -> None:
        self._marks += _LAYOUT.pack(header.flags, header.time, header.rules_position, header.body_hash)

    def copy(self) -> "Trail":
        return Trail(self.log, self._marks)

    def missing_from(self, newer: "Trail | None") -> range:
        """The positions of the entries that were seen here, and that a later reading of the log lacks."""
        shared = 0
        if newer is not None and newer.log == self.log:
            if newer._marks.startswith(self._marks):
                return range(0)
            shared = sum(ours == theirs for ours, theirs in zip(self, newer, strict=False))
        return range(shared + 1, len(self) + 1)
