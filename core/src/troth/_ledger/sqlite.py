"""The SQLite store: one file, shared safely by threads and processes."""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import TracebackType

from troth._ledger.store import FORMAT, Commit, Listing, LostRace, Row
from troth._model.errors import StoreError, Unavailable

IN_MEMORY = ":memory:"
BUSY_SECONDS = 30.0

_APPLICATION_ID = 0x54525448  # "TRTH"
_POLL_SECONDS = 0.02
_CLEARER_CODES = {"SQLITE_IOERR_SHMSIZE": "SQLITE_FULL", "SQLITE_READONLY_DIRECTORY": "SQLITE_CANTOPEN"}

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
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)
_ROWS = (
    "SELECT log, CAST(position AS INTEGER), CAST(header AS BLOB),"
    " CAST(nullif(body, zeroblob(length(body))) AS BLOB), CAST(signature AS BLOB)"
    " FROM entries WHERE log = ? AND position > ?"
)
_BLANK = "UPDATE entries SET body = zeroblob(length(body)) WHERE log = ? AND position BETWEEN ? AND ?"
_LISTING = "log, tenant, lookup, CAST(sealed AS BLOB)"


class NotADatabase(StoreError):
    pass


class _Handle:
    """One connection, used by one thread at a time. It opens when it's first needed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.connection: sqlite3.Connection | None = None
        self.closed = False
        _handles.add(self)

    def __enter__(self) -> sqlite3.Connection:
        self.lock.acquire()
        try:
            return self.connection or self._connect()
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.lock.release()
        if isinstance(error, sqlite3.Error):
            raise _translated(error, self.path) from error

    def disconnect(self) -> None:
        with self.lock:
            if self.connection:
                self.connection.close()
            self.connection = None

    def _connect(self) -> sqlite3.Connection:
        if self.closed:
            raise StoreError("this memory is closed; open a new one")
        connection = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA secure_delete = ON")
        except BaseException:
            connection.close()
            raise
        self.connection = connection
        return connection


class SqliteStore:
    out_of_reach: Sequence[str] = ("disk blocks that the file system has not yet reused",)

    def __init__(self, path: str) -> None:
        # Absolute, because a connection may be opened again after the working directory has changed.
        self.path = path if path == IN_MEMORY else str(Path(path).expanduser().absolute())
        self._writer = _Handle(self.path)
        # Reads get their own connection, so that they don't queue behind a writer that waits for the lock.
        self._reader = self._writer if path == IN_MEMORY else _Handle(self.path)
        self._format = FORMAT

    def key_id(self) -> bytes | None:
        with self._writer as db:
            application, version, tables = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if application == 0 and tables == 0:
                if (
                    self.path != IN_MEMORY and Path(self.path).stat().st_size == 1
                ):  # SQLite takes it for empty
                    raise StoreError(f"{self.path} is not a Troth store")
                return None
            if application != _APPLICATION_ID:
                raise StoreError(f"{self.path} is not a Troth store: it's another program's database")
            if version > FORMAT:
                raise StoreError(
                    f"{self.path} has format {version}, newer than this Troth's {FORMAT}; upgrade Troth"
                )
            self._format = version
            return _key_id(db)

    def initialise(self, key_id: bytes) -> None:
        with self._writer as db:
            _use_wal(db)
        with self._transaction() as db:
            if self.key_id() is None:
                for statement in _SCHEMA:
                    db.execute(statement)
                db.execute("INSERT INTO troth VALUES (?)", (key_id,))
            db.execute("COMMIT")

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
        with self._reader as db:
            return [
                log
                for (log,) in db.execute("SELECT CAST(log AS BLOB) FROM entries EXCEPT SELECT log FROM logs")
            ]

    def read(self, cursors: Sequence[tuple[bytes, int]]) -> list[Row]:
        with self._reader as db:
            rows = db.execute(_rows_of(len(cursors)), sum(cursors, ())).fetchall()
        # The index has put them in order already, so this sort is one pass.
        return sorted(map(Row._make, rows), key=lambda row: row[:2]) if rows else rows

    def page(self, log: bytes, after: int, limit: int) -> list[Row]:
        with self._reader as db:
            return [
                Row(*row) for row in db.execute(f"{_ROWS} ORDER BY position LIMIT ?", (log, after, limit))
            ]

    def append(self, commits: Iterable[Commit], key_id: bytes, new_key_id: bytes | None = None) -> None:
        with self._transaction() as db:
            for commit in commits:
                if _tip(db, commit.log) != commit.after or (
                    commit.rules and _tip(db, commit.rules[0]) != commit.rules[1]
                ):
                    raise LostRace
                if commit.listing:
                    _put_listing(db, commit.listing, key_id, is_new=commit.after == 0)
                db.executemany("INSERT INTO entries VALUES (?, ?, ?, ?, ?)", commit.rows)
                if commit.blanks:
                    db.executemany(
                        _BLANK,
                        [(commit.log, first, last) for first, last in commit.blanks],
                    )
                    db.execute("DELETE FROM vectors WHERE log = ?", (commit.log,))
            if new_key_id:
                db.execute("UPDATE troth SET key_id = ?", (new_key_id,))
            if self._format < FORMAT:
                db.execute(f"PRAGMA user_version = {FORMAT}")
            db.execute("COMMIT")
            self._format = FORMAT

    @contextmanager
    def exclusive(self, log: bytes | None) -> Iterator[None]:
        with self._transaction():
            yield

    def wait(self, cursors: Sequence[tuple[bytes, int]], timeout: float) -> None:
        time.sleep(min(timeout, _POLL_SECONDS))

    def vectors(self, log: bytes) -> list[bytes]:
        with self._reader as db:
            return [sealed for (sealed,) in db.execute("SELECT sealed FROM vectors WHERE log = ?", (log,))]

    def save_vectors(self, log: bytes, tip: int, sealed: Sequence[bytes], replace: bool) -> bool:
        with self._transaction() as db:
            if _tip(db, log) != tip:
                return False
            if replace:
                db.execute("DELETE FROM vectors WHERE log = ?", (log,))
            db.executemany("INSERT INTO vectors VALUES (?, ?)", [(log, vector) for vector in sealed])
            db.execute("COMMIT")
            return True

    def scrub(self) -> bool:
        deadline = time.monotonic() + BUSY_SECONDS / 3
        while True:
            with self._writer as db:
                # Short waits, so that other writers get their turn while a reader is open.
                db.execute("PRAGMA busy_timeout = 100")
                try:
                    busy = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
                except sqlite3.OperationalError:  # a full disk, say; what was committed before still stands
                    return False
                finally:
                    db.execute(f"PRAGMA busy_timeout = {int(BUSY_SECONDS * 1000)}")
            if not busy or time.monotonic() > deadline:
                return not busy
            time.sleep(_POLL_SECONDS)

    def close(self) -> None:
        for handle in (self._reader, self._writer):
            handle.closed = True
            handle.disconnect()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """Joins the one that `exclusive` began, if any. Whatever isn't committed is rolled back."""
        with self._writer as db:
            try:
                if not db.in_transaction:
                    db.execute("BEGIN IMMEDIATE")
                yield db
            finally:
                if db.in_transaction:
                    db.execute("ROLLBACK")


@cache
def _rows_of(logs: int) -> str:
    return " UNION ALL ".join([_ROWS] * logs)


def _key_id(db: sqlite3.Connection) -> bytes:
    return b"".join(key_id for (key_id,) in db.execute("SELECT CAST(key_id AS BLOB) FROM troth"))


def _tip(db: sqlite3.Connection, log: bytes) -> int:
    return db.execute("SELECT max(position) FROM entries WHERE log = ?", (log,)).fetchone()[0] or 0


def _put_listing(db: sqlite3.Connection, listing: Listing, key_id: bytes, is_new: bool) -> None:
    if _key_id(db) != key_id:
        raise LostRace
    if not is_new:
        db.execute(
            "UPDATE logs SET tenant = ?, lookup = ?, sealed = ? WHERE log = ?", (*listing[1:], listing.log)
        )
    elif not db.execute("INSERT OR IGNORE INTO logs VALUES (?, ?, ?, ?)", listing).rowcount:
        raise LostRace


def _use_wal(db: sqlite3.Connection) -> None:
    """This pragma ignores the busy time-out, and several processes may be creating the file at once."""
    deadline = time.monotonic() + BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(_POLL_SECONDS)


def _translated(error: sqlite3.Error, path: str) -> StoreError:
    name = getattr(error, "sqlite_errorname", "")
    code = _CLEARER_CODES.get(name) or "_".join(name.split("_")[:2])
    if code in ("SQLITE_BUSY", "SQLITE_LOCKED"):
        return Unavailable(f"{path} has been locked by another process for {BUSY_SECONDS:g} s; try again")
    if code == "SQLITE_NOTADB":
        return NotADatabase(f"{path} is not a Troth store ({error})")
    advice = {
        "SQLITE_CANTOPEN": "can't be opened; check that its folder exists and may be written",
        "SQLITE_READONLY": "is read-only, so nothing was stored",
        "SQLITE_FULL": "can't grow because the disk is full, so nothing was stored",
        "SQLITE_CORRUPT": "is damaged or cut short; restore it from a dump",
    }
    return StoreError(f"{path} {advice.get(code, 'could not be used')} ({error})")


# A connection must not cross a fork: the child would believe that it holds its parent's file locks.
_handles: "weakref.WeakSet[_Handle]" = weakref.WeakSet()
_paused: list[_Handle] = []
_forking = threading.Lock()


def _before_fork() -> None:
    _forking.acquire()
    waiting = list(_handles)
    while waiting:  # never blocks on one lock while it holds another, so it can't deadlock with a writer
        handle = waiting.pop()
        if handle.lock.acquire(timeout=_POLL_SECONDS):
            _paused.append(handle)
            if handle.path != IN_MEMORY:
                handle.disconnect()
        else:
            waiting = [*_paused, *waiting, handle]
            while _paused:
                _paused.pop().lock.release()


def _after_fork() -> None:
    while _paused:
        _paused.pop().lock.release()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
