"""Seals a space's snapshot, and opens it only for the log and the code that it was made from."""

from contextlib import suppress

from cryptography.exceptions import InvalidTag

from troth._ledger.log import Log
from troth._ledger.store import FORMAT, LostRace, Store
from troth._model.errors import StoreError

_POSITION_BYTES = 8


def load_snapshot(store: Store, log: Log, version: bytes) -> bytes | None:
    """None if there is none, or if it's damaged, of another version, or of entries that the log lacks."""
    with suppress(InvalidTag, ValueError, StoreError):
        if stored := store.snapshot(log.id):
            position = int.from_bytes(stored[:_POSITION_BYTES])
            if position <= len(log.trail):
                return log.cipher.open(stored[_POSITION_BYTES:], _binding(log, position, version))
    return None


def may_have_snapshot(log: Log) -> bool:
    """A store of format 1 is left as it is until something is written to it."""
    return log.chain.last is not None and log.chain.last.version == FORMAT


def save_snapshot(store: Store, log: Log, version: bytes, plain: bytes) -> None:
    """If it can't be stored, the next opening is only slower."""
    head = log.head
    sealed = log.cipher.seal(plain, _binding(log, head.position, version))
    with suppress(StoreError, LostRace):
        store.save_snapshot(head, head.position.to_bytes(_POSITION_BYTES) + sealed)


def _binding(log: Log, position: int, version: bytes) -> bytes:
    return b"snapshot" + log.id + log.trail.digest(position) + version
