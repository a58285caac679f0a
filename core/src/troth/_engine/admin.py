"""What the holder of the master key can do to a whole store: rotate the key, back up, replay a dump."""

from collections.abc import Iterator
from pathlib import Path

from troth._engine.incidents import Incidents
from troth._engine.tenant import announce_key
from troth._ledger.chain import CorruptLog, Header
from troth._ledger.dump import DumpReader
from troth._ledger.keys import KeyFile, MasterKey, from_environment, key_id_of
from troth._ledger.ledger import Ledger
from troth._ledger.log import Log
from troth._ledger.sqlite import SqliteStore
from troth._ledger.sqlite_connection import IN_MEMORY
from troth._ledger.store import Commit
from troth._model.errors import InvalidInput, WrongKey
from troth._model.times import FOREVER


def rotate(ledger: Ledger, new_key: str, now: int) -> None:
    """Wraps every log's keys afresh, in one transaction. Entries keep their old signatures."""
    new, store = MasterKey(new_key, "new_key"), ledger.store
    if new.id == ledger.master.id:
        raise InvalidInput("new_key: is the key that the store has now")
    with store.exclusive(None):
        ledger.check_key()
        if ledger.key_file:
            ledger.key_file.stage(ledger.master, new_key)
        store.append(list(_rewrapped(ledger, new, now)), ledger.master.id, new.id)
    if ledger.key_file:
        with store.exclusive(None):  # so as not to promote a key that another rotation has only staged
            ledger.key_file.promote(store.key_id())
    store.scrub()


def _rewrapped(ledger: Ledger, new: MasterKey, now: int) -> Iterator[Commit]:
    for tenant, _ in ledger.store.listings(None):
        for listing, last in ledger.store.listings(tenant.log):
            try:
                old = Log.unwrap(ledger.master, listing)
            except CorruptLog as damage:
                Incidents().note_damage(listing.log, damage)
                continue
            is_sound = _go_to_end(ledger, old, last)
            is_rule_log = listing.log == tenant.log
            end = old.chain.position
            log = old.rewrapped(
                new, ledger.tenant_lookup(old.secrets.tenant, new) if is_rule_log else listing.lookup
            )
            if not end:  # it has no entries left to sign or to read
                continue
            # The new entry makes every other process fail its next write, and find that its key is stale.
            commit = announce_key(log, now).commit if is_rule_log and is_sound else Commit(log.id, end)
            yield commit._replace(listing=log.listing())


def _go_to_end(ledger: Ledger, log: Log, last: bytes | None) -> bool:
    """Moves the log to its last entry. False if that is damaged; its keys are still needed for repair."""
    header = Header.unpack(last)
    if header and 0 < header.position < FOREVER:
        rows = ledger.store.page(log.id, header.position - 1, 2)
        if [row[1:3] for row in rows] == [(header.position, last)]:
            log.chain.resume(last)
            return True
    log.chain.position = max((row.position for row in ledger.rows(log.id)), default=0)
    return False


def back_up(ledger: Ledger, draft: Path) -> None:
    if not isinstance(ledger.store, SqliteStore):
        raise InvalidInput(
            "target: is PostgreSQL; back it up with pg_dump, or with `troth export --all-users`"
        )
    ledger.store.copy_to(draft)


def ledger_for_replay(path: Path) -> tuple[Ledger, str]:
    """An empty store in memory under the dump's master key, and the name of the dump's tenant."""
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        reader = DumpReader(lines)
        section = next(reader.sections(), None)
    key_id = key_id_of(bytes.fromhex(reader.heading.public_key))
    master = from_environment() or KeyFile.beside(path, key_id).load(key_id)
    if master.id != key_id or section is None:
        raise WrongKey(f"{master.source} is not the master key that sealed {path}")
    store = SqliteStore(IN_MEMORY)
    store.initialise(master.id)
    return Ledger(store, master), Log.unwrap(master, section.listing).secrets.tenant
