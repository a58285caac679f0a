"""Checkpoints SQLite's write-ahead log so that a copy of the main file alone can be told from a whole store.

While a store is being written, its newest commits are only in the `-wal` file. Each checkpoint made here
carries a marker row into the main file, and the next commit deletes the row. So a reader sees the marker
only if it has the main file without the log. SQLite's own checkpoint at the last close carries the deletion.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from troth._ledger.sqlite_connection import WAL_BYTES, SqliteConnection
from troth._model.errors import StoreError

MARKER_TABLE = "CREATE TABLE IF NOT EXISTS wal_marker (present INTEGER PRIMARY KEY)"


class WriteAheadLog:
    def __init__(self, path: str, writer: SqliteConnection, reader: SqliteConnection) -> None:
        self._path, self._file = path, writer.wal
        self._writer, self._reader = writer, reader
        self._was_there = self._file.exists()  # connecting creates it
        self._marked_by: sqlite3.Connection | None = None
        self._due_at = WAL_BYTES
        self._is_accepted = False

    def check_copy(self, db: sqlite3.Connection, has_tables: bool) -> None:
        """Refuses a main file that was copied without its log."""
        if self._is_accepted:
            return
        # Format 1 has no marker, and kept even its tables in the log until the first checkpoint.
        needs_log = _is_marked(db) if has_tables else db.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        if needs_log and not (self._was_there or self._size()):
            raise StoreError(
                f"{self._path} is a partial copy of a store that was in use: its newest commits are in a "
                f"-wal file that is missing. Copy a live store with `troth backup`. To open this one without "
                f"those commits, create an empty file named {self._file}"
            )
        self._is_accepted = True
        self.unmark(db)  # a crash may have left it

    def before_write(self, db: sqlite3.Connection) -> None:
        """Checkpoints at a connection's first write, and whenever the log has grown large."""
        size = self._size()
        if size <= WAL_BYTES:
            self._due_at = WAL_BYTES
        if db is self._marked_by and size <= self._due_at:
            return
        with self.marked(db):
            # Up to SQLite 3.51.2, a commit during a checkpoint can corrupt the file. The lock prevents one.
            db.execute("BEGIN IMMEDIATE")
            try:
                with suppress(StoreError), self._reader as other:  # on a full disk, the commit may still fit
                    other.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
            finally:
                db.execute("ROLLBACK")
        # An open reader can keep the log from shrinking, and then it's no use trying at every write.
        self._marked_by, self._due_at = db, max(WAL_BYTES, self._size() * 5 // 4)

    @contextmanager
    def marked(self, db: sqlite3.Connection) -> Iterator[None]:
        try:
            db.execute(MARKER_TABLE)
            db.execute("INSERT OR IGNORE INTO wal_marker VALUES (1)")
            yield
        finally:
            self.unmark(db)

    def unmark(self, db: sqlite3.Connection) -> None:
        try:
            if self._is_accepted and _is_marked(db):
                db.execute("DELETE FROM wal_marker")
        except sqlite3.DatabaseError:  # read-only or full; the next write or the close tries again
            self._marked_by = None

    def _size(self) -> int:
        return _size_of(self._file)


def _size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _is_marked(db: sqlite3.Connection) -> bool:
    has_table = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'wal_marker'").fetchall()
    return bool(has_table and db.execute("SELECT 1 FROM wal_marker").fetchall())
