"""A connection to a SQLite file that survives forks and a replaced file, and raises Troth's errors."""

import os
import sqlite3
import threading
import weakref
from pathlib import Path
from types import TracebackType

from troth._model.errors import StoreError, Unavailable

IN_MEMORY = ":memory:"
BUSY_SECONDS = 30.0
POLL_SECONDS = 0.02
WAL_BYTES = 4 << 20

_CLEARER_CODES = {"SQLITE_IOERR_SHMSIZE": "SQLITE_FULL", "SQLITE_READONLY_DIRECTORY": "SQLITE_CANTOPEN"}


class NotADatabase(StoreError):
    pass


class SqliteConnection:
    """One connection, used by one thread at a time. It opens when it's first needed."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.lock = threading.RLock()
        self.connection: sqlite3.Connection | None = None
        self.closed = False
        self.wal = Path(f"{os.path.realpath(path)}-wal")
        self._inode: int | None = None
        self._wal_inode: int | None = None
        _handles.add(self)

    def __enter__(self) -> sqlite3.Connection:
        self.lock.acquire()
        try:
            if self.connection and self._inode and self._inode != _inode(self.path):
                self._leave_replaced_file()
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

    def note_files(self) -> None:
        if self.path != IN_MEMORY:
            self._inode, self._wal_inode = _inode(self.path), _inode(self.wal)

    def _leave_replaced_file(self) -> None:
        """The connection would go on reading and writing a file that nobody else can see."""
        if _inode(self.path) is None:
            raise StoreError(f"{self.path} was moved or deleted while it was open; put it back")
        if self._wal_inode and self._wal_inode == _inode(self.wal):
            raise StoreError(
                f"{self.path} was replaced while it was open, and the old file's write-ahead log would "
                "corrupt the new one; delete the -wal and -shm files beside it"
            )
        self.disconnect()

    def _connect(self) -> sqlite3.Connection:
        if self.closed:
            raise StoreError("this memory is closed; open a new one")
        connection = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            connection.execute("PRAGMA synchronous = FULL")
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the drive's cache
            connection.execute("PRAGMA wal_autocheckpoint = 0")  # see sqlite_wal.py
            connection.execute(f"PRAGMA journal_size_limit = {WAL_BYTES}")
        except BaseException:
            connection.close()
            raise
        self.connection = connection
        self.note_files()
        return connection


def _inode(path: str | Path) -> int | None:
    try:
        return os.stat(path).st_ino  # noqa: PTH116 (it runs at every read)
    except OSError:
        return None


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
_handles: "weakref.WeakSet[SqliteConnection]" = weakref.WeakSet()
_paused: list[SqliteConnection] = []
_forking = threading.Lock()


def _before_fork() -> None:
    _forking.acquire()
    waiting = list(_handles)
    while waiting:  # never blocks on one lock while it holds another, so it can't deadlock with a writer
        handle = waiting.pop()
        if handle.lock.acquire(timeout=POLL_SECONDS):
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
