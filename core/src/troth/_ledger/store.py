"""The interface of a store. It holds encrypted rows, and knows nothing about facts."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

FORMAT = 2

SNAPSHOT = b"troth snapshot\0\0"
"""Starts the row that holds a log's snapshot. It's among the vectors, so whatever purges them purges it."""


class Row(NamedTuple):
    log: bytes
    position: int
    header: bytes
    body: bytes | None
    """None once it's erased."""
    signature: bytes | None
    """On the last entry of each commit."""


class Listing(NamedTuple):
    """A log's row in the directory, which is the table of all logs."""

    log: bytes
    tenant: bytes
    """The id of its tenant's rule log."""
    lookup: bytes
    """A keyed hash of its name, unique in the store."""
    sealed: bytes
    """Its name and keys, under the master key."""


class Head(NamedTuple):
    """Where a log ended when it was last seen. After a failover, another entry may have that position."""

    log: bytes
    position: int
    header: bytes | None


class Commit(NamedTuple):
    log: bytes
    after: int
    """The position that the log must end at. At 0 the listing is new, and its lookup must be free."""
    rows: Sequence[Row] = ()
    rules: Head | None = None
    """A rule log, and where it must end."""
    listing: Listing | None = None
    blanks: Sequence[Sequence[int]] = ()
    """Inclusive ranges of positions whose bodies are destroyed. The log's vectors go with them."""
    follows: bytes | None = None
    """The header that the log must end with."""
    discards: Sequence[bytes] = ()
    """Damaged logs that are deleted first, with their listings and vectors."""
    kept_vectors: Sequence[bytes] = ()
    """The vectors that are put back after `blanks`. Any other goes, even one that was saved just now."""


class WriteConflict(Exception):
    """Someone else wrote first. Nothing was stored: catch up, decide again, and retry."""


class Diverged(Exception):
    """A log no longer has an entry that was read from it. Read it again from its start."""


def after_heads(heads: Sequence[Head], rows: list[Row]) -> list[Row]:
    """Takes rows that start at each head, checks the heads, and returns the rest."""
    if not {row[:3] for row in rows}.issuperset(heads):
        raise Diverged
    return [row for row in rows if row[:3] not in heads] if len(rows) > len(heads) else []


class Store(Protocol):
    """Safe to call from any thread. A driver's errors come out as `StoreError`."""

    out_of_reach: Sequence[str]
    """Where erased bytes may remain in this kind of store, for an erasure's receipt."""

    def key_id(self) -> bytes | None:
        """The id of the master key, or None for a new store."""

    def initialise(self, key_id: bytes) -> None:
        """Creates the schema, unless someone else has."""

    def find(self, lookup: bytes) -> Listing | None: ...

    def listings(self, tenant: bytes | None) -> list[tuple[Listing, bytes | None]]:
        """A tenant's logs, or with None each tenant's rule log, with the last header of each."""

    def unlisted(self) -> list[bytes]:
        """The logs that have entries but no listing under any tenant."""

    def read(self, cursors: Sequence[tuple[bytes, int]]) -> list[Row]:
        """The rows of one or two logs after the given positions, from one snapshot, each log's in order."""

    def read_since(self, heads: Sequence[Head]) -> list[Row]:
        """As `read`, but it raises `Diverged` unless each log still has its head."""

    def page(self, log: bytes, after: int, limit: int) -> list[Row]: ...

    def append(self, commits: Iterable[Commit], key_id: bytes, new_key_id: bytes | None = None) -> None:
        """Stores all of the commits durably, or none.

        A store of an older format is marked as this one first, so that an older Troth refuses it.
        Raises `WriteConflict` if a log doesn't end as expected, or if a listing is written and the master key
        is no longer `key_id`. The commits may be made lazily, and an error in that undoes them all.
        """

    def exclusive(self, log: bytes | None) -> AbstractContextManager[None]:
        """Keeps other writers from a log, or from all, until this thread appends or leaves the block."""

    def tips(self, lookups: Sequence[bytes]) -> dict[bytes, int]:
        """The last position of each of these logs that is stored, by its lookup."""

    def wait(self, cursors: Sequence[tuple[bytes, int]], timeout: float) -> None:
        """Returns once one of the logs may have grown past its position, and within the time-out."""

    def vectors(self, log: bytes) -> list[bytes]: ...

    def save_vectors(self, log: bytes, tip: int, sealed: Sequence[bytes], replace: bool) -> bool:
        """Stores them only if the log still ends at `tip`, so that none can slip in behind an erasure."""

    def snapshot(self, log: bytes) -> bytes | None: ...

    def save_snapshot(self, head: Head, sealed: bytes) -> bool:
        """Replaces the log's snapshot only if the log still ends at `head`, so none outlives an erasure."""

    def scrub(self) -> bool:
        """Removes what blanking has left in journals. False if something kept it from finishing."""

    def close(self) -> None: ...
