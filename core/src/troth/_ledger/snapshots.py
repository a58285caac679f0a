"""A space's snapshot: a copy of its entries and its recall index, so that opening reads only the log's tail.

A snapshot is encrypted, signed and bound to a tip. One that fails any check is ignored.
"""

import json
import sys
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import InvalidTag

from troth._ledger.chain import RELOAD, CorruptLog, digest, needs_reload
from troth._ledger.columns import from_columns, to_columns
from troth._ledger.fingerprints import Fingerprints
from troth._ledger.log import Log
from troth._ledger.store import FORMAT, Diverged, Store, WriteConflict
from troth._model.entries import Entry
from troth._model.errors import StoreError
from troth._model.proofs import is_signed_by

_SOURCES = ("_text/*.py", "_recall/*.py", "_ledger/*.py", "_model/names.py", "_model/entries.py")
_SIGNATURE_BYTES = 64
_MAX_LOG_BYTES = 256 * 2**20
"""A larger log gets no snapshot, which is one row, and keeps other writers waiting while it's saved."""


class LoadedSnapshot(NamedTuple):
    log: Log
    entries: list[Entry]
    """The snapshot's, and then those of the tail."""
    recall_index: bytes


def resume_from_snapshot(store: Store, unread: Log) -> LoadedSnapshot | None:
    """Opens a log from its snapshot and its tail. None if it has to be read from its start."""
    if (sections := _load(store, unread)) is None:
        return None
    tip, columns, index = sections
    saved, log = json.loads(tip), unread.changed()
    log.chain.resume(bytes.fromhex(saved["header"]))
    log.fingerprints, log.body_bytes = Fingerprints(log.id, b64decode(saved["trail"])), saved["body_bytes"]
    with suppress(Diverged, CorruptLog):
        tail = store.read_since([log.head])
        if not needs_reload(tail):
            newer = log.apply_rows(tail)
            return LoadedSnapshot(log, from_columns(json.loads(columns)) + newer, index)
    return None


def load_index(store: Store, log: Log) -> bytes | None:
    """The index in the stored snapshot, if that was made from entries that `log` still has."""
    if (sections := _load(store, log)) is None:
        return None
    saved = Fingerprints(log.id, b64decode(json.loads(sections[0])["trail"]))
    newer = range(len(saved) + 1, len(log.fingerprints) + 1)
    is_stale = saved.missing_from(log.fingerprints) or any(
        log.fingerprints.at(at).flags & RELOAD for at in newer
    )
    return None if is_stale else sections[2]


def may_have_snapshot(log: Log) -> bool:
    """A store of format 1 is left as it is until something is written to it."""
    is_current = log.chain.last is not None and log.chain.last.version == FORMAT
    return is_current and log.body_bytes <= _MAX_LOG_BYTES and code_version() is not None


def save_snapshot(store: Store, log: Log, entries: Sequence[Entry], index: object) -> None:
    """If it can't be stored, the next opening is only slower."""
    head = log.head
    assert head.header is not None
    tip = {
        "header": head.header.hex(),
        "trail": b64encode(bytes(log.fingerprints)).decode(),
        "body_bytes": log.body_bytes,
    }
    lines = (json.dumps(part, separators=(",", ":")).encode() for part in (tip, to_columns(entries), index))
    sealed = log.cipher.seal(b"\n".join(lines), _associated_data(log))
    with suppress(StoreError, WriteConflict):
        store.save_snapshot(head, log.master.sign(_signed_message(sealed)) + sealed)


@cache
def code_version() -> bytes | None:
    """A hash of the code that a snapshot depends on, so that no change is missed. None without its source."""
    sources = [sorted(Path(__file__).parent.parent.glob(pattern)) for pattern in _SOURCES]
    if not all(sources):
        return None
    tools = f"{sys.version_info[:2]} {sys.byteorder} {import_module('Stemmer').version()}".encode()
    return digest(b"".join([tools, *(path.read_bytes() for paths in sources for path in paths)]))


def _load(store: Store, log: Log) -> list[bytes] | None:
    """The stored snapshot's three lines of JSON, if it's intact and was made for this log by this code."""
    with suppress(InvalidTag, ValueError, StoreError):
        if stored := store.snapshot(log.id):
            signature, stored = stored[:_SIGNATURE_BYTES], stored[_SIGNATURE_BYTES:]
            # The body key outlasts a key rotation, so encryption alone would still trust the old key.
            if is_signed_by(log.master.public_key.hex(), signature.hex(), _signed_message(stored)):
                stored = log.cipher.open(stored, _associated_data(log))
                return stored.split(b"\n")
    return None


def _associated_data(log: Log) -> bytes:
    return b"snapshot" + log.id + (code_version() or b"")


def _signed_message(sealed: bytes) -> bytes:
    return b"troth 2 snapshot " + digest(sealed)
