"""What can befall a store behind Troth's back, on SQLite and on PostgreSQL alike."""

import sqlite3
from contextlib import closing, contextmanager

import psycopg

from tests.faults.harness import is_postgres

COLUMNS = ["header", "body", "signature", "sealed"]
_TABLES = {"logs": "log, tenant, lookup, sealed", "entries": "log, position, header, body, signature"}


@contextmanager
def editing(target):
    """Gives a function that runs SQL in one transaction. Tables are written as {logs} and {entries}."""
    prefix, mark = ("troth_", "%s") if is_postgres(target) else ("", "?")
    with closing((psycopg if is_postgres(target) else sqlite3).connect(target)) as db:

        def run(statement, *arguments):
            named = statement.format(**{name: prefix + name for name in _TABLES}).replace("?", mark)
            cursor = db.execute(named, arguments)
            return cursor.fetchall() if cursor.description else None

        yield run
        db.commit()


def rows_of(target):
    with editing(target) as sql:
        return {table: sql(f"SELECT {columns} FROM {{{table}}}") for table, columns in _TABLES.items()}


def put_back(target, rows):
    """Takes the store back to when `rows_of` was called, as a failover or a restore would."""
    with editing(target) as sql:
        for table, columns in _TABLES.items():
            sql(f"DELETE FROM {{{table}}}")
            for row in rows[table]:
                sql(f"INSERT INTO {{{table}}} ({columns}) VALUES ({', '.join('?' * len(row))})", *row)


def flip(target, log, column, pick):
    """Flips one bit in a column of a log's entry, or of its listing. `pick` says which."""
    log = bytes.fromhex(log)
    table, key = (
        ("{logs}", "log") if column in ("sealed", "lookup", "tenant", "log") else ("{entries}", "position")
    )
    with editing(target) as sql:
        found = sql(f"SELECT {key}, {column} FROM {table} WHERE log = ? ORDER BY 1", log)
        found = [(place, bytearray(data)) for place, data in found if data and any(data)]
        place, data = found[pick % len(found)]
        data[pick // len(found) % len(data)] ^= 1 << pick % 8
        sql(f"UPDATE {table} SET {column} = ? WHERE log = ? AND {key} = ?", bytes(data), log, place)
