"""The PostgreSQL store: any number of processes on one database, with no leader."""

import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, TypeVar

from troth._ledger.store import FORMAT, SNAPSHOT, Commit, Head, Listing, Row, WriteConflict, after_heads
from troth._model.errors import InvalidInput, StoreError, Unavailable

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import ConnectionPool
except ImportError as error:
    raise StoreError('PostgreSQL needs its driver: pip install "troth[postgres]"') from error

from troth._ledger.postgres_listener import Listener
from troth._ledger.postgres_schema import Connection, create, key_id_in, upgrade

R = TypeVar("R")

RETRY_SECONDS = 10.0
"""How long a call keeps trying while the database can't be reached."""

LOCK_SECONDS = 30.0
"""How long a write waits for a lock."""

_POOL_SIZE = 10
_STORE_LOCK = int.from_bytes(b"troth")
_WATCH = """
    INSERT INTO troth_watchers VALUES (%s, now() + interval '60 s') ON CONFLICT (log)
    DO UPDATE SET until = excluded.until WHERE troth_watchers.until < now() + interval '10 s' RETURNING log
"""
# The heads come back without their bodies, which may be large.
_SINCE = """
    SELECT log, position, header, CASE WHEN (log, position) IN ((%s, %s), (%s, %s)) THEN NULL ELSE body END,
    signature FROM troth_read(%s, %s, %s, %s)
"""
_IS_SNAPSHOT = f"substr(sealed, 1, {len(SNAPSHOT)}) = decode('{SNAPSHOT.hex()}', 'hex')"
_LISTING = "log, tenant, lookup, sealed"
_RACES = (
    psycopg.errors.UniqueViolation,
    psycopg.errors.DeadlockDetected,
    psycopg.errors.SerializationFailure,
)


class _WrongIsolation(Exception):
    """The database's default is stricter than read committed, so a commit must begin its own transaction."""


class PostgresStore:
    out_of_reach: Sequence[str] = ("PostgreSQL's old pages until they are reused, its WAL, and its archives",)

    def __init__(self, url: str) -> None:
        try:
            defaults = {"connect_timeout": 5, "tcp_user_timeout": 30_000, "keepalives_idle": 10}
            self._settings: dict[str, Any] = defaults | conninfo_to_dict(url)
        except psycopg.Error:  # its message may quote the password
            raise InvalidInput("target: is not a valid postgresql:// URL") from None
        # No prepared statements, since a transaction-mode pooler may not carry them.
        self._settings |= {"autocommit": True, "prepare_threshold": None}
        with _translating():
            self._connect().close()  # a pool would report a wrong password as a time-out
        self._closed = self._is_upgraded = self._needs_begin = False
        self._start()

    def key_id(self) -> bytes | None:
        return self._retrying(key_id_in)

    def initialise(self, key_id: bytes) -> None:
        with self._transaction() as db:
            db.execute("SELECT pg_advisory_xact_lock(%s)", [_STORE_LOCK])
            if key_id_in(db) is None:
                create(db, key_id)

    def find(self, lookup: bytes) -> Listing | None:
        found = self._query(f"SELECT {_LISTING} FROM troth_logs WHERE lookup = %s", lookup)
        return Listing(*found[0]) if found else None

    def listings(self, tenant: bytes | None) -> list[tuple[Listing, bytes | None]]:
        last = "SELECT header FROM troth_entries WHERE log = troth_logs.log ORDER BY position DESC LIMIT 1"
        where, arguments = ("tenant = %s", [tenant]) if tenant else ("tenant = log", [])
        found = self._query(
            f"SELECT {_LISTING}, ({last}) FROM troth_logs WHERE {where} ORDER BY number", *arguments
        )
        return [(Listing(*row[:4]), row[4]) for row in found]

    def unlisted(self) -> list[bytes]:
        listed = "SELECT log FROM troth_logs WHERE tenant IN (SELECT log FROM troth_logs)"
        return [log for (log,) in self._query(f"SELECT log FROM troth_entries EXCEPT {listed}")]

    def read(self, cursors: Sequence[tuple[bytes, int]]) -> list[Row]:
        one, other, *_ = *cursors, (None, 0)
        return [Row(*row) for row in self._query("SELECT * FROM troth_read(%s, %s, %s, %s)", *one, *other)]

    def read_since(self, heads: Sequence[Head]) -> list[Row]:
        (one, at, _), (other, other_at, _), *_ = *heads, Head(b"", 0, None)
        found = self._query(_SINCE, one, at, other, other_at, one, at - 1, other, other_at - 1)
        return after_heads(heads, [Row(*row) for row in found])

    def page(self, log: bytes, after: int, limit: int) -> list[Row]:
        query = "SELECT * FROM troth_entries WHERE log = %s AND position > %s ORDER BY position LIMIT %s"
        return [Row(*row) for row in self._query(query, log, after, limit)]

    def append(self, commits: Iterable[Commit], key_id: bytes, new_key_id: bytes | None = None) -> None:
        self._upgrade()
        try:
            self._append(commits, key_id, new_key_id)
        except StoreError as error:
            if not (self._is_upgraded and isinstance(error.__cause__, psycopg.errors.UndefinedFunction)):
                raise
            self._is_upgraded = False  # the database has gone back to before its upgrade
            raise WriteConflict from error

    def _append(self, commits: Iterable[Commit], key_id: bytes, new_key_id: bytes | None) -> None:
        if isinstance(commits, list) and len(commits) == 1 and commits[0].rows and not new_key_id:
            return self._append_one(commits[0], key_id)
        with self._transaction() as db:
            for commit in commits:
                # A restore may write more logs than the server has locks for, and nobody else can see them.
                _store(db, commit, key_id, lock=bool(commit.blanks))
            if new_key_id:
                db.execute("UPDATE troth SET key_id = %s", [new_key_id])
        return None

    @contextmanager
    def exclusive(self, log: bytes | None) -> Iterator[None]:
        if log is None:
            self._upgrade()  # it needs the lock that is about to be taken
        with self._connection() as db:
            _begin(db)
            self._held.connection = db
            try:
                if log:  # in the order that writers take them
                    db.execute("SELECT pg_advisory_xact_lock_shared(%s)", [_STORE_LOCK])
                db.execute("SELECT pg_advisory_xact_lock(%s)", [_lock_of(log) if log else _STORE_LOCK])
                yield
            finally:
                self._held.connection = None
                if not db.broken:
                    db.rollback()

    def tips(self, lookups: Sequence[bytes]) -> dict[bytes, int]:
        query = "SELECT lookup, troth_tip(log) FROM troth_logs WHERE lookup = ANY(%b::bytea[])"
        return dict(self._query(query, list(lookups)))

    def wait(self, cursors: Sequence[tuple[bytes, int]], timeout: float) -> None:
        self._restart_after_fork()
        with self._listener.subscription([log for log, _ in cursors]) as woken:
            for log, _ in cursors:
                with suppress(WriteConflict):  # someone else has just done the same
                    self._query(_WATCH, log)
            if not (cursors and self.read(cursors)):
                woken.wait(min(timeout, self._listener.poll_seconds))

    def vectors(self, log: bytes) -> list[bytes]:
        rows = self._query(f"SELECT sealed FROM troth_vectors WHERE log = %s AND NOT {_IS_SNAPSHOT}", log)
        return [sealed for (sealed,) in rows]

    def save_vectors(self, log: bytes, tip: int, sealed: Sequence[bytes], replace: bool) -> bool:
        with self.exclusive(log), self._transaction() as db:
            if db.execute("SELECT troth_tip(%s)", [log]).fetchall() != [(tip,)]:
                return False
            if replace:
                db.execute(f"DELETE FROM troth_vectors WHERE log = %s AND NOT {_IS_SNAPSHOT}".encode(), [log])
            _add_vectors(db, log, sealed)
            return True

    def snapshot(self, log: bytes) -> bytes | None:
        found = self._query(f"SELECT sealed FROM troth_vectors WHERE log = %s AND {_IS_SNAPSHOT}", log)
        return found[0][0][len(SNAPSHOT) :] if found else None

    def save_snapshot(self, head: Head, sealed: bytes) -> bool:
        with self.exclusive(head.log), self._transaction() as db:
            if db.execute("SELECT troth_ends_at(%s, %s, %s)", head).fetchall() != [(True,)]:
                return False
            db.execute(f"DELETE FROM troth_vectors WHERE log = %s AND {_IS_SNAPSHOT}".encode(), [head.log])
            _add_vectors(db, head.log, [SNAPSHOT + sealed])
            return True

    def scrub(self) -> bool:
        return True  # only VACUUM FULL would, and that locks everyone out; the receipt says so

    def close(self) -> None:
        self._closed = True
        self._release()

    def _upgrade(self) -> None:
        """On a connection of its own, so that a commit that loses its race can't roll it back."""
        if self._is_upgraded:
            return
        if self._query("SELECT 1 FROM troth WHERE format < %s", FORMAT):
            with _translating(), self._connect() as db, _committing(db):
                db.execute("SELECT pg_advisory_xact_lock(%s)", [_STORE_LOCK])
                upgrade(db)
        self._is_upgraded = True

    def _append_one(self, commit: Commit, key_id: bytes) -> None:
        """If the connection drops, it finds out whether the commit landed, so that none is made twice."""
        tries = 0

        def attempt(db: Connection) -> None:
            nonlocal tries
            tries += 1
            if not (commit.listing or commit.blanks or self._needs_begin or self._held_connection()):
                try:
                    return _store(db, commit, key_id, lock=True)  # one statement, and so one round trip
                except _WrongIsolation:
                    self._needs_begin = True
            with _committing(db):
                return _store(db, commit, key_id, lock=True)

        try:
            self._retrying(attempt)
        except WriteConflict:
            last = commit.rows[-1]
            if tries == 1 or [row.header for row in self.page(last.log, last.position - 1, 1)] != [
                last.header
            ]:
                raise

    def _query(self, query: str, *arguments: object) -> list[tuple[Any, ...]]:
        return self._retrying(lambda db: db.execute(query.encode(), arguments, binary=True).fetchall())

    def _retrying(self, work: Callable[[Connection], R]) -> R:
        deadline = time.monotonic() + RETRY_SECONDS
        while True:
            try:
                with self._connection() as db:
                    return work(db)
            except Unavailable as error:
                has_waited = isinstance(error.__cause__, psycopg.errors.LockNotAvailable)
                if has_waited or self._held_connection() or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        self._query("SELECT 1")  # weeds out connections that a restart has broken
        with self._connection() as db, _committing(db):
            yield db

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        if self._closed:
            raise StoreError("this memory is closed; open a new one")
        self._restart_after_fork()
        with _translating():
            if held := self._held_connection():
                yield held
                return
            db = self._pool.getconn(RETRY_SECONDS)
            try:
                yield db
            finally:
                self._pool.putconn(db)

    def _held_connection(self) -> Connection | None:
        return getattr(self._held, "connection", None)

    def _connect(self) -> Connection:
        return psycopg.connect(**self._settings)

    def _restart_after_fork(self) -> None:
        if self._process != os.getpid():
            self._start()

    def _start(self) -> None:
        # A short reconnect time-out keeps the pool's back-off short; a call that needs one asks again.
        self._pool = ConnectionPool(
            kwargs=self._settings, min_size=1, max_size=_POOL_SIZE, reconnect_timeout=4, open=True
        )
        store = weakref.proxy(self)  # or the finalizer below would keep the store alive
        self._listener = Listener(
            partial(psycopg.connect, **self._settings),
            lambda token: store._query("SELECT pg_notify('troth', %s)", token),
        )
        self._held = threading.local()
        self._process = os.getpid()
        # It also runs at exit, while the pool's threads can still be joined.
        self._release = weakref.finalize(self, _release, self._process, self._listener, self._pool)


def _release(process: int, listener: Listener, pool: ConnectionPool[Any]) -> None:
    if process == os.getpid():  # a forked child leaves its parent's sockets alone
        listener.close()
        pool.close()


def _store(db: Connection, commit: Commit, key_id: bytes, lock: bool) -> None:
    for table in ("troth_entries", "troth_logs", "troth_vectors") if commit.discards else ():
        db.execute(f"DELETE FROM {table} WHERE log = ANY(%s)".encode(), [list(commit.discards)])
    columns = [[getattr(row, name) for row in commit.rows] for name in ("header", "body", "signature")]
    conditions = [
        commit.log,
        _lock_timeout(),
        _STORE_LOCK,
        _lock_of(commit.log) if lock else None,
        commit.after,
        commit.follows,
        *(commit.rules or (None, None, None)),
    ]
    call = "SELECT troth_commit(%s, %s, %s, %s, %s, %s, %s, %s, %s, %b::bytea[], %b::bytea[], %b::bytea[])"
    [(is_stored,)] = db.execute(call, [*conditions, *columns]).fetchall()
    if is_stored is None:
        raise _WrongIsolation
    if not is_stored:
        raise WriteConflict
    if listing := commit.listing:
        if key_id_in(db) != key_id:
            raise WriteConflict
        if commit.after == 0:
            db.execute(f"INSERT INTO troth_logs ({_LISTING}) VALUES (%s, %s, %s, %s)", listing)
        else:
            db.execute(
                "UPDATE troth_logs SET (tenant, lookup, sealed) = (%s, %s, %s) WHERE log = %s",
                [*listing[1:], listing.log],
            )
    if commit.blanks:
        blank = "UPDATE troth_entries SET body = NULL WHERE log = %s AND position BETWEEN %s AND %s"
        db.cursor().executemany(blank, [(commit.log, first, last) for first, last in commit.blanks])
        db.execute("DELETE FROM troth_vectors WHERE log = %s", [commit.log])
        _add_vectors(db, commit.log, commit.kept_vectors)


def _add_vectors(db: Connection, log: bytes, sealed: Sequence[bytes]) -> None:
    if sealed:
        db.execute("INSERT INTO troth_vectors SELECT %s, unnest(%b::bytea[])", [log, list(sealed)])


def _lock_of(log: bytes) -> int:
    return int.from_bytes(log[:8], signed=True)


def _lock_timeout() -> str:
    return f"{round(LOCK_SECONDS * 1000)}ms"


def _begin(db: Connection) -> None:
    db.execute(f"BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '{_lock_timeout()}'".encode())


@contextmanager
def _committing(db: Connection) -> Iterator[None]:
    """Begins a transaction, or joins the one that `exclusive` began, and ends it."""
    if db.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
        _begin(db)
    try:
        yield
    except BaseException:
        if not db.broken:
            db.rollback()
        raise
    db.commit()


@contextmanager
def _translating() -> Iterator[None]:
    try:
        yield
    except _RACES as error:
        raise WriteConflict from error
    except psycopg.errors.LockNotAvailable as error:
        raise Unavailable(
            f"PostgreSQL has been locked by another process for {LOCK_SECONDS:g} s; try again"
        ) from error
    except psycopg.Error as error:
        cause = " ".join(str(error).split())
        # No state means no connection; classes 08 and 57 are a lost one, and a server that is stopping.
        if isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08")[:2] in ("08", "57"):
            raise Unavailable(f"PostgreSQL can't be reached ({cause})") from error
        raise StoreError(f"PostgreSQL refused the request ({cause})") from error
