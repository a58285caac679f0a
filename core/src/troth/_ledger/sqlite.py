"""The SQLite store: one file, shared safely by threads and processes."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import Any

from troth._ledger import sqlite_connection
from troth._ledger.sqlite_connection import IN_MEMORY, POLL_SECONDS, SqliteConnection
from troth._ledger.sqlite_wal import MARKER_TABLE, WriteAheadLog
from troth._ledger.store import FORMAT, SNAPSHOT, Commit, Head, Listing, Row, WriteConflict, after_heads
from troth._model.errors import StoreError

_APPLICATION_ID = 0x54525448  # "TRTH"
_MAX_PARAMETERS = 999
_MAX_TIPS = 4096

# A process of an older release that is still running doesn't look at the format again.
_REFUSE_OLD_WRITERS = (
    "CREATE TRIGGER IF NOT EXISTS old_writers BEFORE INSERT ON entries"
    f" WHEN substr(NEW.header, 1, 1) < x'{FORMAT:02x}'"
    f" BEGIN SELECT RAISE(ABORT, 'the store now has format {FORMAT}; upgrade Troth'); END"
)
# Entries only ever go at the end of their table, and are blanked at the same size. SQLite then never
# moves one, so it leaves no stray copy in a page for an erasure to miss.
_SCHEMA = (
    "CREATE TABLE troth (key_id BLOB NOT NULL)",
    "CREATE TABLE logs (log BLOB NOT NULL UNIQUE, tenant BLOB NOT NULL, lookup BLOB NOT NULL UNIQUE,"
    " sealed BLOB NOT NULL)",
    "CREATE INDEX logs_of_tenant ON logs (tenant)",
    "CREATE TABLE entries (log BLOB NOT NULL, position INTEGER NOT NULL, header BLOB NOT NULL, body BLOB,"
    " signature BLOB, UNIQUE (log, position))",
    "CREATE TABLE vectors (log BLOB NOT NULL, sealed BLOB NOT NULL)",
    "CREATE INDEX vectors_of_log ON vectors (log)",
    MARKER_TABLE,
    _REFUSE_OLD_WRITERS,
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_ROWS = (
    "SELECT log, CAST(position AS INTEGER), CAST(header AS BLOB),"
    " CAST(nullif(body, zeroblob(length(body))) AS BLOB), CAST(signature AS BLOB)"
    " FROM entries WHERE log = ? AND position > ?"
)
_HEAD = "SELECT log, position, CAST(header AS BLOB), NULL, NULL FROM entries WHERE log = ? AND position = ?"
_BLANK = "UPDATE entries SET body = zeroblob(length(body)) WHERE log = ? AND position BETWEEN ? AND ?"
_IS_SNAPSHOT = f"substr(sealed, 1, {len(SNAPSHOT)}) = x'{SNAPSHOT.hex()}'"
_LISTING = ", ".join(f"CAST({column} AS BLOB)" for column in Listing._fields)


class SqliteStore:
    out_of_reach: Sequence[str] = ("disk blocks that the file system has not yet reused",)

    def __init__(self, path: str) -> None:
        # Absolute, because a connection may be opened again after the working directory has changed.
        self.path = path if path == IN_MEMORY else str(Path(path).expanduser().absolute())
        self._writer = SqliteConnection(self.path)
        # Reads get their own connection, so that they don't queue behind a writer that waits for the lock.
        self._reader = self._writer if path == IN_MEMORY else SqliteConnection(self.path)
        self._version: object = None
        self._tips: set[Head] = set()
        """Heads that were found to end their logs, while the database was at `_version`."""
        self._wal_is_on: sqlite3.Connection | None = None
        self._wal = None if path == IN_MEMORY else WriteAheadLog(self.path, self._writer, self._reader)

    def key_id(self) -> bytes | None:
        with self._writer as db:
            application, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if application == 0 and tables == 0:
                # SQLite treats a file of one byte as an empty database.
                if self.path != IN_MEMORY and Path(self.path).stat().st_size == 1:
                    raise StoreError(f"{self.path} is not a Troth store")
                if self._wal:
                    self._wal.check_copy(db, has_tables=False)
                return None
            if application != _APPLICATION_ID:
                raise StoreError(f"{self.path} is not a Troth store: it's another program's database")
            if version > FORMAT:
                raise StoreError(
                    f"{self.path} has format {version}, newer than this Troth's {FORMAT}; upgrade Troth"
                )
            if self._wal:
                self._wal.check_copy(db, has_tables=True)
            return _key_id(db)

    def initialise(self, key_id: bytes) -> None:
        with self._transaction(is_first=True) as db:
            if self.key_id() is None:
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO troth VALUES (?)", (key_id,))
            db.execute("COMMIT")
            self._use_wal(db)  # only now, so that the tables are in the main file

    def find(self, lookup: bytes) -> Listing | None:
        with self._reader as db:
            found = db.execute(f"SELECT {_LISTING} FROM logs WHERE lookup = ?", (lookup,)).fetchall()
        return Listing(*found[0]) if found else None

    def listings(self, tenant: bytes | None) -> list[tuple[Listing, bytes | None]]:
        last = "SELECT CAST(header AS BLOB) FROM entries WHERE log = logs.log ORDER BY position DESC LIMIT 1"
        where, arguments = ("tenant = ?", [tenant]) if tenant else ("tenant = log", [])
        with self._reader as db:
            found = db.execute(
                f"SELECT {_LISTING}, ({last}) FROM logs WHERE {where} ORDER BY rowid", arguments
            )
            return [(Listing(*row[:4]), row[4]) for row in found]

    def unlisted(self) -> list[bytes]:
        query = (
            "SELECT CAST(log AS BLOB) FROM entries"
            " EXCEPT SELECT log FROM logs WHERE tenant IN (SELECT log FROM logs)"
        )
        with self._reader as db:
            return [log for (log,) in db.execute(query)]

    def read(self, cursors: Sequence[tuple[bytes, int]]) -> list[Row]:
        with self._reader as db:
            return _in_order(db.execute(_union(len(cursors), _ROWS), sum(cursors, ())).fetchall())

    def read_since(self, heads: Sequence[Head]) -> list[Row]:
        with self._reader as db:
            # It changes whenever another connection commits, and costs a quarter of the query below.
            version = db, db.execute("PRAGMA data_version").fetchall()
            if version != self._version or self._reader is self._writer or len(self._tips) > _MAX_TIPS:
                self._version, self._tips = version, set()
            elif self._tips.issuperset(heads):
                return []
            arguments = [part for log, position, _ in heads for part in (log, position, log, position)]
            rows = db.execute(_union(len(heads), _HEAD, _ROWS), arguments).fetchall()
            if [row[:3] for row in rows] == heads:
                self._tips.update(heads)
                return []
        return after_heads(heads, _in_order(rows))

    def page(self, log: bytes, after: int, limit: int) -> list[Row]:
        with self._reader as db:
            return [
                Row(*row) for row in db.execute(f"{_ROWS} ORDER BY position LIMIT ?", (log, after, limit))
            ]

    def append(self, commits: Iterable[Commit], key_id: bytes, new_key_id: bytes | None = None) -> None:
        with self._transaction() as db:
            needs_upgrade = db.execute("PRAGMA user_version").fetchone()[0] < FORMAT
            for commit in commits:
                for table in ("entries", "logs", "vectors") if commit.discards else ():
                    db.executemany(f"DELETE FROM {table} WHERE log = ?", zip(commit.discards))
                if not _ends_at(db, commit.log, commit.after, commit.follows) or (
                    commit.rules and not _ends_at(db, *commit.rules)
                ):
                    raise WriteConflict
                if any(row.header[0] < FORMAT for row in commit.rows):  # they come from a dump or a repair
                    db.execute("DROP TRIGGER IF EXISTS old_writers")
                    needs_upgrade = True
                if commit.listing:
                    _put_listing(db, commit.listing, key_id, is_new=commit.after == 0)
                db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", commit.rows)
                if commit.blanks:
                    db.executemany(
                        _BLANK,
                        [(commit.log, first, last) for first, last in commit.blanks],
                    )
                    db.execute("DELETE FROM vectors WHERE log = ?", (commit.log,))
                    _add_vectors(db, commit.log, commit.kept_vectors)
            if new_key_id:
                db.execute("UPDATE troth SET key_id = ?", (new_key_id,))
            if needs_upgrade:
                db.execute(_REFUSE_OLD_WRITERS)
                db.execute(f"PRAGMA user_version = {FORMAT}")
            db.execute("COMMIT")

    @contextmanager
    def exclusive(self, log: bytes | None) -> Iterator[None]:
        with self._transaction():
            yield

    def tips(self, lookups: Sequence[bytes]) -> dict[bytes, int]:
        # All in one row, since sqlite3 has to win the GIL back after each, with the connection held.
        query = (
            "SELECT group_concat(hex(lookup) || ':' ||"
            " (SELECT CAST(max(position) AS INTEGER) FROM entries WHERE log = logs.log), ' ')"
            " FROM logs WHERE lookup IN ({})"
        )
        tips = {}
        for start in range(0, len(lookups), _MAX_PARAMETERS):
            some = lookups[start : start + _MAX_PARAMETERS]
            with self._reader as db:
                [(found,)] = db.execute(query.format(",".join("?" * len(some))), some).fetchall()
            for lookup, tip in (pair.split(":") for pair in (found or "").split()):
                tips[bytes.fromhex(lookup)] = int(tip)
        return tips

    def wait(self, cursors: Sequence[tuple[bytes, int]], timeout: float) -> None:
        time.sleep(min(timeout, POLL_SECONDS))

    def vectors(self, log: bytes) -> list[bytes]:
        with self._reader as db:
            rows = db.execute(f"SELECT sealed FROM vectors WHERE log = ? AND NOT {_IS_SNAPSHOT}", (log,))
            return [sealed for (sealed,) in rows]

    def save_vectors(self, log: bytes, tip: int, sealed: Sequence[bytes], replace: bool) -> bool:
        with self._transaction() as db:
            if not _ends_at(db, log, tip, None):
                return False
            if replace:
                db.execute(f"DELETE FROM vectors WHERE log = ? AND NOT {_IS_SNAPSHOT}", (log,))
            _add_vectors(db, log, sealed)
            db.execute("COMMIT")
            return True

    def snapshot(self, log: bytes) -> bytes | None:
        with self._reader as db:
            found = db.execute(
                f"SELECT sealed FROM vectors WHERE log = ? AND {_IS_SNAPSHOT}", (log,)
            ).fetchall()
        return found[0][0][len(SNAPSHOT) :] if found else None

    def save_snapshot(self, head: Head, sealed: bytes) -> bool:
        with self._transaction() as db:
            if not _ends_at(db, *head):
                return False
            db.execute(f"DELETE FROM vectors WHERE log = ? AND {_IS_SNAPSHOT}", (head.log,))
            _add_vectors(db, head.log, [SNAPSHOT + sealed])
            db.execute("COMMIT")
            return True

    def scrub(self) -> bool:
        deadline = time.monotonic() + sqlite_connection.BUSY_SECONDS / 3
        while True:
            with self._writer as db:
                try:
                    with self._wal.marked(db) if self._wal else nullcontext():
                        busy = _truncate_wal(db)
                except sqlite3.OperationalError:  # a full disk, say; what was committed before still stands
                    return False
            if not busy or time.monotonic() > deadline:
                return not busy
            time.sleep(POLL_SECONDS)

    def copy_to(self, path: Path) -> None:
        """Writes the store as of one moment to a new file, while others go on reading and writing it."""
        with self._reader as db, closing(sqlite3.connect(path, isolation_level=None)) as copy:
            db.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")  # one file, which opens on read-only media too
            copy.execute("DROP TABLE IF EXISTS wal_marker")

    def close(self) -> None:
        if self._wal and self._writer.connection:
            with suppress(StoreError), self._writer as db:
                self._wal.unmark(db)
        for handle in (self._reader, self._writer):
            handle.closed = True
            handle.disconnect()

    def _use_wal(self, db: sqlite3.Connection) -> None:
        _use_wal(db)
        db.execute("PRAGMA user_version").fetchall()  # the first read creates the log's file
        self._writer.note_files()
        self._wal_is_on = db

    @contextmanager
    def _transaction(self, is_first: bool = False) -> Iterator[sqlite3.Connection]:
        """Joins the one that `exclusive` began, if any. Whatever isn't committed is rolled back."""
        with self._writer as db:
            try:
                if not db.in_transaction:
                    if self._wal and not is_first:
                        if self._wal_is_on is not db:  # it's off in a backup
                            self._use_wal(db)
                        self._wal.before_write(db)
                    db.execute("BEGIN IMMEDIATE")
                yield db
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK")


@cache
def _union(times: int, *queries: str) -> str:
    return " UNION ALL ".join(queries * times)


def _in_order(rows: list[Any]) -> list[Row]:
    # The index has put them in order already, so this sort is one pass.
    return sorted(map(Row._make, rows), key=itemgetter(0, 1))


def _add_vectors(db: sqlite3.Connection, log: bytes, sealed: Sequence[bytes]) -> None:
    db.executemany("INSERT INTO vectors VALUES (?, ?)", [(log, vector) for vector in sealed])


def _key_id(db: sqlite3.Connection) -> bytes:
    return b"".join(key_id for (key_id,) in db.execute("SELECT CAST(key_id AS BLOB) FROM troth"))


def _ends_at(db: sqlite3.Connection, log: bytes, position: int, header: bytes | None) -> bool:
    query = "SELECT position, header FROM entries WHERE log = ? ORDER BY position DESC LIMIT 1"
    last = db.execute(query, (log,)).fetchall() or [(0, None)]
    return bool(last[0][0] == position and header in (None, last[0][1]))


def _truncate_wal(db: sqlite3.Connection) -> bool:
    """True if it was kept from finishing. It waits briefly, so that other writers get their turn."""
    db.execute("PRAGMA busy_timeout = 100")
    try:
        return bool(db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0])
    finally:
        db.execute(f"PRAGMA busy_timeout = {int(sqlite_connection.BUSY_SECONDS * 1000)}")


def _put_listing(db: sqlite3.Connection, listing: Listing, key_id: bytes, is_new: bool) -> None:
    if _key_id(db) != key_id:
        raise WriteConflict
    if not is_new:
        db.execute(
            "UPDATE logs SET tenant = ?, lookup = ?, sealed = ? WHERE log = ?", (*listing[1:], listing.log)
        )
    elif not db.execute("INSERT OR IGNORE INTO logs VALUES (?, ?, ?, ?)", listing).rowcount:
        raise WriteConflict


def _use_wal(db: sqlite3.Connection) -> None:
    """This pragma ignores the busy time-out, and several processes may be creating the file at once."""
    deadline = time.monotonic() + sqlite_connection.BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(POLL_SECONDS)
