"""Finds, creates and upgrades a store's tables in PostgreSQL."""

from pathlib import Path
from typing import Any

import psycopg

from troth._ledger.store import FORMAT
from troth._model.errors import StoreError

Connection = psycopg.Connection[tuple[Any, ...]]

# The catalogue table, because to_regclass may not see a table that was made while this waited for a lock.
_SCHEMAS = "SELECT schemaname, schemaname = ANY(current_schemas(false)) FROM pg_tables WHERE tablename = %s"
_PATH_IS_DEFAULT = (
    "SELECT 1 FROM pg_settings WHERE name = 'search_path' AND source IN ('default', 'configuration file')"
)


def key_id_in(db: Connection) -> bytes | None:
    """None if no schema on the search path holds a store."""
    if not any(is_on_path for _, is_on_path in db.execute(_SCHEMAS, ["troth"])):
        return None
    for version, key_id in db.execute("SELECT format, key_id FROM troth"):
        if version > FORMAT:
            raise StoreError(
                f"this database has format {version}, newer than this Troth's {FORMAT}; upgrade Troth"
            )
        return bytes(key_id)
    raise StoreError("this database's troth table is empty; restore it from a dump")


def create(db: Connection, key_id: bytes) -> None:
    others = db.execute(_SCHEMAS, ["troth"]).fetchall()
    if others and db.execute(_PATH_IS_DEFAULT).fetchall():
        raise StoreError(
            f"this database has a Troth store in the schema {others[0][0]}, which this role doesn't search "
            "or may not use. Add ?options=-csearch_path%3DSCHEMA to the URL, with that schema to open "
            "that store, or with another to make a second one"
        )
    db.execute(Path(__file__).with_name("postgres_schema.sql").read_bytes())
    db.execute("INSERT INTO troth VALUES (1, %s)", [key_id])
    upgrade(db)


def upgrade(db: Connection) -> None:
    """Call it in a transaction that holds the store's lock."""
    if not db.execute("SELECT 1 FROM troth WHERE format < %s", [FORMAT]).fetchall():
        return
    # New functions go beside the tables, even if the role has a schema of its own.
    db.execute(
        "SELECT set_config('search_path', relnamespace::regnamespace::text, true)"
        " FROM pg_class WHERE oid = 'troth'::regclass"
    )
    try:
        db.execute(Path(__file__).with_name("postgres_format_2.sql").read_bytes())
    except psycopg.errors.InsufficientPrivilege as error:
        raise StoreError(
            f"this store must be upgraded to format {FORMAT}, which only the role that owns its tables "
            "may do; make one write as that role"
        ) from error
